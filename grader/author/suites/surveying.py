"""Telling the solution from its helpers and from the tests', by what a run of the tests used."""

import ast
import contextlib
import posixpath
import re
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib import metadata

from grader.author.suites.layouts import Layout
from grader.author.suites.recognising import (
    is_among_tests,
    is_marked,
    text_of,
    without_solution_mark,
    without_starter_mark,
)
from grader.base.errors import UserError
from grader.intake.layout import imports_in, module_files
from grader.judge.session.code import is_text, parse
from grader.text import listed

_HELPER_NAME = re.compile(r"(?i)test|helper|util|fixture|data|config|const|^setup\.py|^run_|grade")
_TEST_LIBRARIES = re.compile(r"(?m)^(import|from) (pytest|unittest|gradescope_utils|hypothesis)\b")
_RUNS_OTHERS = re.compile(r"(?m)^\s*(import|from) (importlib|runpy|subprocess)\b")
_ON_GRADESCOPE = re.compile(r"/autograder/submission/(\S+?\.py)|check_submitted_files\(([^)]*)")
_TOOLS = re.compile(
    r"(?i)pytest.*|gradescope.*|flake8.*|pylint|black|ruff|mypy|jupyter.*|ipy.*|pip"
    r"|iniconfig|pluggy|packaging|pyparsing|tomli|exceptiongroup|nbconvert|nbformat"
    r"|otter-grader|nbgrader|okpy|check50|nose"
)
SAYS_GIVEN = re.compile(
    r"(?i)(do not|don't|no need to|should not|not need to) (modify|edit|change|touch|submit)"
    r" (anything in )?this (file|module)|this (file|module) is (provided|given)"
)

_NOT_WORK = re.compile(r"(?i)\.pyc?$|readme|expected|\.(ini|cfg|toml)$")
_MOST_WISHED = 12
_NOTHING_USED = (
    "The tests use no other Python file. If they are in one file with the solution, move them to "
    "a file of their own."
)


@dataclass(frozen=True)
class Survey:
    """Paths are those in the instructor's folder."""

    submit: list[str]
    given: list[str]  # helpers and data that the solution needs
    for_tests: list[str]  # the other modules that the tests use
    replaceable: list[str]  # the given modules that no test imports
    folders: list[str]  # those outside the root from which the solution imports
    root: str  # a folder such as "src" that holds the solution
    packages: list[str]
    packages_of_tests: list[str]
    unsure: list[str]  # the modules that the tests use, and that students may be writing too


def survey(layout: Layout, submit: Sequence[str]) -> Survey:
    uses = _Uses(layout)
    chosen = [found for name in submit for found in _named(layout, name)] or uses.solution()
    if not submit:
        chosen = uses.with_their_packages(chosen)
    needed = uses.reached_from(chosen)
    text = "\n".join(uses.code.get(name, "") for name in needed)
    tests = "\n".join(text_of(layout.files, name) for name in uses.tests)
    read = {name for reader, name in layout.run.read if reader in needed}
    data = [
        name
        for name in layout.files
        if not name.endswith(".py") and name not in (*uses.tests, *chosen)
        if _is_mentioned(name, text) or (name in read and not _is_mentioned(name, tests))
    ]
    modules = [name for name in needed if name not in chosen and not _is_empty(layout.files[name])]
    for_tests = [name for name in uses.reached_from(uses.tests) if name not in needed]
    of_the_tests = uses.reached_from(uses.tests, apart_from=chosen)
    endings = {
        file for i in imports_in(text) if not i.level for p in i.paths() for file in module_files(p)
    }
    found = ((name, end) for name in modules for end in endings if name.endswith(f"/{end}"))
    folders = {name.removesuffix(f"/{end}") for name, end in found if name not in endings}
    packages = packages_for(text, uses.code, text_of(layout.files, "requirements.txt"))
    of_tests = (
        _packages("\n".join(uses.code.get(name, "") for name in for_tests), uses.code) - packages
    )
    return Survey(
        *(chosen, modules + data, [name for name in for_tests if name not in uses.tests]),
        [name for name in modules if name not in of_the_tests],
        sorted(folders, key=len),
        _root({name: uses.code.get(name, "") for name in chosen}, modules, text),
        sorted(packages),
        sorted(name for name in of_tests if not _TOOLS.fullmatch(name)),
        [name for name in uses.candidates if name not in chosen],
    )


class _Uses:
    """Which Python file uses which."""

    def __init__(self, layout: Layout) -> None:
        self._layout, files, run = layout, layout.files, layout.run
        self.code = {name: text_of(files, name) for name in files if name.endswith(".py")}
        listed_tests = [name.removeprefix("checks/") for name in layout.suite.files]
        started = " ".join(run.commands)
        self._started = [name for name in self.code if _is_mentioned(name, started)]
        self._seen = {*run.imported, *(name for _, name in run.read)} & self.code.keys()
        # With --doctest-modules, the solution is among the files that hold tests.
        tests = [n for n in listed_tests if n not in self.code or not self._has_only_examples(n)]
        self._with_examples = [name for name in listed_tests if name not in tests]
        self.candidates: list[str] = []  # for handing in, where nothing declares the files
        self.tests = tests + [name for name in self._seen if name.endswith("conftest.py")]

    def _has_only_examples(self, name: str) -> bool:
        text = self.code[name]
        return ">>> " in text and not re.search(r"def test|TestCase|def load_tests", text)

    def used_by(self, name: str) -> list[str]:
        text = text_of(self._layout.files, name)
        known = self.code if not self._seen or self._started else self._seen
        found = [*imported_files(name, text, known)]
        found += [n for reader, n in self._layout.run.read if reader == name and n in self.code]
        if name in self.tests or _RUNS_OTHERS.search(text):
            found += self._started
        return [other for other in dict.fromkeys(found) if other != name]

    def reached_from(self, names: Sequence[str], apart_from: Collection[str] = ()) -> list[str]:
        found, waiting = dict.fromkeys(names), list(names)
        while waiting:
            name = waiting.pop(0)
            above = (f"{name[: slash.start()]}/__init__.py" for slash in re.finditer("/", name))
            near = [*self.used_by(name), *(other for other in above if other in self._seen)]
            waiting += [n for n in near if n not in found and n not in (*self.tests, *apart_from)]
            found |= dict.fromkeys(waiting)
        return list(found)

    def solution(self) -> list[str]:
        """By the firmest evidence that there is."""
        direct = self._directly_used()
        named = [name for name in direct if self._is_named_by_a_test_file(name)]
        declared = [name for name in direct if self._is_asked_for(name)]
        declared = declared or [name for name in direct if self._has_twin(name)]
        plain = [name for name in direct if not is_marked(name)] or direct
        likely = [name for name in plain if not _HELPER_NAME.search(posixpath.basename(name))]
        firm = declared or [name for name in named if name in plain]
        tested = [name for name in likely if self._is_named_by_a_test(name)]
        found = list(dict.fromkeys([*firm, *tested])) if firm else likely or plain[:2]
        if not found or (not firm and not likely and len(plain) > 1):
            seen = f"The tests use {listed(direct)}." if direct else _NOTHING_USED
            raise UserError(
                f"It is not clear which files students hand in. {seen} "
                "Name each with --submit FILE."
            )
        found += self._for_other_tests(found, likely or plain)
        if not declared:
            self.candidates = [name for name in likely if not SAYS_GIVEN.search(self.code[name])]
            found += [name for name in self.candidates if self._is_tested_alone(name, found)]
        return sorted(set(found))

    def _is_tested_alone(self, name: str, chosen: list[str]) -> bool:
        """Whether a test runs the file, names it or uses it, and none of `chosen` with it."""
        if not set(chosen).isdisjoint(self.reached_from([name])):
            return False
        quoted = re.compile(rf"""['"/]{re.escape(posixpath.basename(name))}['"]""")
        if name in self._started or any(quoted.search(self.code.get(t, "")) for t in self.tests):
            return True
        own, others = self._names_of([name]), self._names_of([n for n in chosen if n != name])
        shared = set[str]()
        for conftest in (test for test in self.tests if test.endswith("conftest.py")):
            shared |= _words(parse(self._layout.files[conftest]))
        return any(
            used & (own - others) and others.isdisjoint(used | shared)
            for test in self.tests
            for used in _words_of_each_test(parse(self._layout.files[test]))
        )

    def _names_of(self, files: list[str]) -> set[str]:
        """The words by which a test can reach them."""
        defined = r"(?m)^(?:(?:async )?def |class |(?=\w+ *=))(\w+)"
        names = {word for file in files for word in re.findall(defined, self.code.get(file, ""))}
        names |= {part for file in files for part in file.removesuffix(".py").split("/")}
        text = "\n".join(self.code.get(test, "") for test in self.tests)
        return names | {new for old, new in re.findall(r"(\w+) as (\w+)", text) if old in names}

    def _for_other_tests(self, chosen: list[str], likely: list[str]) -> Iterator[str]:
        """A test file that uses none of `chosen` is about some other file that is handed in."""
        readers = defaultdict(set)
        for reader, name in self._layout.run.read:
            readers[name].add(reader)
        for test in self.tests:
            used = self.reached_from([test])
            if (
                test.endswith("conftest.py")
                or not set(chosen).isdisjoint(used)
                or self._conftests_use(chosen)
            ):
                continue
            text, others = self.code.get(test, ""), self.reached_from(chosen)
            if any(_is_mentioned(name, text) for name in chosen):
                continue
            yield from (name for name in likely if name in used and name not in others)
            own = (
                name for name in readers if readers[name] == {test} and name in self._layout.files
            )
            if not set(likely).intersection(used):
                yield from (n for n in own if not _NOT_WORK.search(n) and not is_among_tests(n))

    def _conftests_use(self, chosen: list[str]) -> bool:
        conftests = [name for name in self.tests if name.endswith("conftest.py")]
        return not set(chosen).isdisjoint(self.reached_from(conftests))

    def with_their_packages(self, chosen: list[str]) -> list[str]:
        """A package is one piece of work, with the modules that its own modules import."""
        packages = {
            folder
            for folder in map(posixpath.dirname, chosen)
            if f"{folder}/__init__.py" in self.code and folder not in ("src", "lib")
        }
        inside = [n for n in self.reached_from(chosen) if posixpath.dirname(n) in packages]
        inside = [n for n in inside if not _HELPER_NAME.search(posixpath.basename(n))]
        found = dict.fromkeys([*chosen, *inside])
        return sorted(name for name in found if not _is_empty(self._layout.files[name])) or chosen

    def _directly_used(self) -> list[str]:
        """By the tests or by their helpers. A package stands for what it imports."""
        found, seen, waiting = list(self._with_examples), set(self.tests), list(self.tests)
        while waiting:
            for name in self.used_by(waiting.pop(0)):
                if name not in seen:
                    seen.add(name)
                    is_passed_through = self._is_helper(name) or _only_imports(
                        name, self.code[name]
                    )
                    (waiting if is_passed_through else found).append(name)
        return found or [name for name in seen - set(self.tests) if self._may_be_work(name)]

    def _is_helper(self, name: str) -> bool:
        if self._is_asked_for(name):
            return False
        text = self.code[name]
        return bool(
            is_among_tests(name) or _TEST_LIBRARIES.search(text) or _RUNS_OTHERS.search(text)
        )

    def _may_be_work(self, name: str) -> bool:
        return not _only_imports(name, self.code[name]) and not is_among_tests(name)

    def _is_asked_for(self, name: str) -> bool:
        """Whether Gradescope's scripts name it, or a solution had to be put in its place."""
        files = self._layout.files
        texts = (text_of(files, n) for n in files if n in self.tests or "run_autograder" in n)
        asked = " ".join("".join(words) for text in texts for words in _ON_GRADESCOPE.findall(text))
        is_asked = re.search(rf"(?<![\w-]){re.escape(posixpath.basename(name))}", asked)
        return not is_marked(name) and bool(is_asked or name in self._layout.sources)

    def _has_twin(self, name: str) -> bool:
        """Whether the folder has a starter or a solution of it, with another text."""
        base, text = posixpath.basename(name), self.code[name].split()
        plain = {
            n: without_solution_mark(without_starter_mark(n)) for n in self.code if is_marked(n)
        }
        twins = [other for other in plain if posixpath.basename(plain[other]) == base]
        differs = any(self.code[twin].split() != text for twin in twins)
        return differs and base != "__init__.py" and not is_marked(name)

    def _is_named_by_a_test_file(self, name: str) -> bool:
        stems = (
            re.sub(r"(?i)^tests?[_-]?|[_-]?test(s|er|cases)?$", "", _stem(test))
            for test in self.tests
        )
        stem = _stem(name).casefold()
        return any(f"{other.casefold()}_".startswith(f"{stem}_") for other in stems)

    def _is_named_by_a_test(self, name: str) -> bool:
        """Whether a test is called after the file, or after something that it defines."""
        text = self.code[name]
        functions = re.findall(r"(?m)^def (\w{3,})", text)
        methods = ["", "s", *re.findall(r"(?m)^[ \t]+def (\w+)", text)]
        owners = [_stem(name), *re.findall(r"(?m)^class (\w+)", text)]
        whole = {_letters(f"test{owner}{method}") for owner in owners for method in methods}
        starts = tuple(_letters(f"test{function}") for function in functions)
        names = (_letters(n) for test in self._layout.run.tests for n in test.split("::")[1:])
        return any(name in whole or name.startswith(starts) for name in names)


def _words(tree: ast.AST | None) -> set[str]:
    """Its names, and the modules that its texts may name."""
    found = set()
    for node in ast.walk(tree) if tree else ():
        if isinstance(node, ast.Name):
            found.add(node.id)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            found.add(posixpath.basename(node.value).partition(".")[0])
    return found


def _words_of_each_test(tree: ast.Module | None) -> Iterator[set[str]]:
    """With those of its file's fixtures and helpers."""
    top = tree.body if tree else []
    parts = [p for node in top for p in (node.body if isinstance(node, ast.ClassDef) else [node])]
    tests = [part for part in parts if getattr(part, "name", "").startswith("test")]
    shared = set[str]().union(*(_words(part) for part in parts if part not in tests))
    return (_words(test) | shared for test in tests)


def _named(layout: Layout, name: str) -> list[str]:
    name = posixpath.normpath(name.replace("\\", "/"))
    name = next((place for place, source in layout.sources.items() if source == name), name)
    found = [n for n in layout.files if n == name or (n.startswith(f"{name}/") and n[-3:] == ".py")]
    if not found:
        raise UserError(f"--submit names {name}, which is not in that folder. Correct the name.")
    return found


def _is_empty(source: bytes) -> bool:
    return bool((tree := parse(source)) and all(map(is_text, tree.body)))


def _only_imports(name: str, text: str) -> bool:
    tree = parse(text.encode("utf-8")) if name.endswith("__init__.py") else None
    return bool(tree) and not re.search(r"(?m)^(def|class) ", text)


def _letters(name: str) -> str:
    return name.replace("_", "").casefold()


def _stem(name: str) -> str:
    return posixpath.splitext(posixpath.basename(name))[0]


def _is_mentioned(name: str, text: str) -> bool:
    """Whether a text in quotes names the file, or its module."""
    pattern = re.escape(posixpath.basename(name)).replace(r"\.py", r"(\.py)?")
    return bool(re.search(rf"""['"/\\ ]{pattern}['" ]""", text)) and not name.endswith(
        "__init__.py"
    )


def imported_files(name: str, text: str, code: Collection[str]) -> Iterator[str]:
    """The files of `code` that a file imports, wherever in the folder they are."""
    here = posixpath.dirname(name)
    for found in imports_in(re.sub(r"(?m)^[ \t]*>>> ", "", text)):
        package = name.split("/")[: -found.level] if found.level else []
        for path in found.paths():
            for end in range(1, len(package + path) + 1):
                endings = tuple(f"/{file}" for file in module_files((package + path)[:end]))
                matches = (other for other in code if f"/{other}".endswith(endings))
                yield from sorted(matches, key=lambda n: (posixpath.dirname(n) != here, len(n)))[:1]


def libraries_in(text: str) -> set[str]:
    absolute = (found for found in imports_in(text) if not found.level)
    paths = (p for found in absolute for p in ([found.package] if found.package else found.paths()))
    return {path[0] for path in paths if path}


def _root(submit: dict[str, str], modules: list[str], text: str) -> str:
    """The folder of the solution, or else the one above its package."""
    folder = posixpath.commonpath([posixpath.dirname(name) for name in submit])
    for name, source in submit.items():
        if level := max((found.level for found in imports_in(source)), default=0):
            folder = posixpath.commonpath([folder, "/".join(name.split("/")[: -1 - level])])
    while f"{folder}/__init__.py" in (*submit, *modules):
        folder = posixpath.dirname(folder)
    parts = folder.split("/")
    imported = [place for place, part in enumerate(parts) if part in libraries_in(text)]
    return "/".join(parts[: imported[0]]) if imported else folder


def packages_for(text: str, code: Collection[str], requirements: str) -> set[str]:
    """The installed ones that the text imports, or that requirements.txt lists."""
    wished = re.findall(r"(?m)^([\w.-]+)", requirements)
    wished = wished if len(wished) <= _MOST_WISHED else []  # a list of all that was installed
    return _packages(text, code) | installed_packages(n for n in wished if not _TOOLS.fullmatch(n))


def _packages(text: str, code: Collection[str]) -> set[str]:
    """The installed distributions that the text imports."""
    own = {part.removesuffix(".py") for name in code for part in name.split("/")}
    modules = libraries_in(text) - own - sys.stdlib_module_names - {"grader"}
    # Python 3.10 does not list every distribution, but most have their module's name.
    known = metadata.packages_distributions() if modules - {"pytest", "gradescope_utils"} else {}
    return installed_packages(known.get(module, [module])[0] for module in modules)


def installed_packages(names: Iterable[str]) -> set[str]:
    found = set()
    for name in names:
        with contextlib.suppress(metadata.PackageNotFoundError):
            found.add(metadata.metadata(name)["Name"])
    return found
