"""Finding how the instructor runs the tests: from which folder, and with which file as the work."""

import ast
import posixpath
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec

from msgspec.structs import replace

from grader.author.suites.own_runner import OwnRun, run_own
from grader.author.suites.recognising import (
    Files,
    is_marked,
    text_of,
    without_solution_mark,
    without_starter_mark,
)
from grader.course.suite import Adopted
from grader.intake.layout import imports_in
from grader.judge.session.code import parse


@dataclass(frozen=True)
class Layout:
    suite: Adopted
    files: Files  # with the solution where the tests expect the student's work
    run: OwnRun
    sources: dict[str, str] = field(default_factory=dict)  # by that place: where it was copied from

    @property
    def works(self) -> bool:
        return bool(self.run.passed) and not (self.run.errors or self.run.failed)


def find_layout(suite: Adopted, files: Files) -> Layout:
    """The first in which the solution passes, or else the one in which it comes nearest."""
    tried: list[Layout] = []
    names = [name.removeprefix("checks/") for name in suite.files]
    common = posixpath.commonpath([posixpath.dirname(name) for name in names] or [""])
    starts = (
        [suite.start] if suite.commands else [suite.start, "", posixpath.dirname(common), common]
    )
    for start in dict.fromkeys(starts):
        for sources in _placements(files, names, start):
            placed = {**files, **{place: files[source] for place, source in sources.items()}}
            guess = replace(suite, start=start, root=_import_root(placed, names, start))
            found, run = run_as_instructor(guess, placed)
            tried.append(Layout(found, placed, run, sources))
            if tried[-1].works or not run.has_ended:
                return tried[-1]
    return max(tried, key=lambda layout: (len(layout.run.passed), len(layout.run.tests)))


def run_as_instructor(suite: Adopted, files: Files) -> tuple[Adopted, OwnRun]:
    """Also gives the suite with the files and tests that the runner has found."""
    if suite.commands:
        runs = [run_own(suite, files, command.run) for command in suite.commands]
        commands = (
            replace(c, tests=(*r.tests,)) for c, r in zip(suite.commands, runs, strict=True)
        )
        suite, run = replace(suite, commands=tuple(commands)), _joined(runs)
    else:
        run = run_own(suite, files, ["pytest"]) if suite.settings else OwnRun()
        run = run if run.tests or run.errors else run_own(suite, files)
    found = [test.partition("::")[0] for test in (*run.tests, *run.deselected)]
    used = dict.fromkeys(f"checks/{name}" for name in (*found, *filter(None, run.errors)))
    return replace(suite, files=tuple(used)), run


def _joined(runs: Sequence[OwnRun]) -> OwnRun:
    lists = ("deselected", "read", "imported", "commands", "written")
    return replace(
        OwnRun(),
        tests={name: test for run in runs for name, test in run.tests.items()},
        errors={name: why for run in runs for name, why in run.errors.items()},
        seconds=sum(run.seconds for run in runs),
        megabytes=max(run.megabytes for run in runs),
        has_ended=all(run.has_ended for run in runs),
        **{name: tuple(x for run in runs for x in getattr(run, name)) for name in lists},
    )


def _placements(files: Files, tests: list[str], start: str) -> Iterator[dict[str, str]]:
    """The folder as it is, and with the instructor's copies where the student's files belong."""
    code = [name for name in files if name.endswith(".py") and name not in tests]
    sources: dict[str, str] = {}
    for name in (name for name in code if is_marked(name) and without_starter_mark(name) == name):
        plain = without_solution_mark(name)
        base = posixpath.basename(plain)
        twins = [n for n in code if posixpath.basename(n) == base and not is_marked(n)]
        if plain == name:  # as `solution.py` is
            place = _stood_for(name, files, tests, start)
        elif plain in files or len(twins) == 1:
            place = plain if plain in files else twins[0]
        else:
            place = plain if "/" in plain else posixpath.join(start, plain)
        if place and place not in tests and files.get(place) != files[name]:
            sources.setdefault(place, name)
    is_lacking = any(
        place not in files and _stem(place) in _modules(files, tests) for place in sources
    )
    yield from [sources, {}] if is_lacking else [{}, sources] if sources else [{}]


def _stood_for(name: str, files: Files, tests: list[str], start: str) -> str:
    """The module that the tests import, and that is missing or defines the same names."""
    for module in _modules(files, tests):
        found = [n for n in files if _stem(n) == module and n.endswith(".py") and n != name]
        if found and _defined(files[found[0]]) & _defined(files[name]):
            return found[0]
        if not (found or module == _stem(name) or _is_library(module) or _folders(files, module)):
            return posixpath.join(start, f"{module}.py")
    return ""


def _import_root(files: Files, tests: list[str], start: str) -> str:
    """A folder such as "src", if the tests import what is in it by its bare name."""
    near = {"", start, *map(posixpath.dirname, tests)}
    for module in _modules(files, tests):
        folders = _folders(files, module)
        if folders and near.isdisjoint(folders) and not _is_library(module):
            return min(folders, key=lambda folder: (is_marked(f"{folder}/"), len(folder)))
    return ""


def _folders(files: Files, module: str) -> set[str]:
    """Those that hold a module or a package of that name."""
    pattern = re.compile(rf"(?:(.*?)/)?{re.escape(module)}(?:/.*)?\.py")
    return {found[1] or "" for name in files if (found := pattern.fullmatch(name))}


def _modules(files: Files, tests: list[str]) -> list[str]:
    texts = (re.sub(r"(?m)^[ \t]*>>> ", "", text_of(files, name)) for name in tests)
    found = (i for text in texts for i in imports_in(text) if not i.level)
    paths = (path for i in found for path in ([i.package] if i.package else i.paths()))
    return list(dict.fromkeys(path[0] for path in paths if path))


def _is_library(module: str) -> bool:
    if module in sys.stdlib_module_names or module == "grader":
        return True
    spec = find_spec(module) if module.isidentifier() else None
    return bool(spec and "-packages" in str(spec.origin))


def _defined(source: bytes) -> set[str]:
    body = tree.body if (tree := parse(source)) else []
    return {node.name for node in body if isinstance(node, ast.FunctionDef | ast.ClassDef)}


def _stem(name: str) -> str:
    return posixpath.splitext(posixpath.basename(name))[0]
