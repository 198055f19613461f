"""Looking at an instructor's folder: which files are tests, the solution, and what that needs."""

import ast
import contextlib
import posixpath
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib import metadata

from grader.base.errors import UserError
from grader.base.text import decode, listed
from grader.course.stubs import Public
from grader.intake.layout import imports_in, module_files

_TEST_NAME = re.compile(r"(?i)(^|/)(tests?([_-].*)?|.*[_-]tests?|test[A-Z]\w*)\.(py|txt|rst|md)$")
_HAS_TESTS = re.compile(r"(?m)^[ \t]*(async )?def test|^[ \t]*>>> ")
_HELPER_NAME = re.compile(r"(?i)test|helper|util|fixture|data|^setup\.py|^run_|^__main__")
_TEST_LIBRARIES = {"pytest", "unittest", "gradescope_utils", "grader", "hypothesis"}


@dataclass(frozen=True)
class Survey:
    """Paths are those in the instructor's folder."""

    tests: list[str]
    submit: list[str]
    given: list[str]  # helpers and data that the solution needs
    root: str  # a folder such as "src" that holds the solution, and is no package
    packages: list[str]


def survey(files: dict[str, bytes], submit: Sequence[str]) -> Survey:
    code = {name: decode(data)[0] for name, data in files.items() if name.endswith(".py")}
    chosen = [found for name in submit for found in _named(files, name)]
    texts = {n: decode(files[n])[0] for n in files if _TEST_NAME.search(n) or "tests/" in n}
    tests = [
        name
        for name, text in texts.items()
        if _HAS_TESTS.search(text) and name not in chosen and not name.endswith("conftest.py")
        if _TEST_NAME.search(name) or "def test" in text
    ]
    chosen = chosen or _guess_solution(code, {name: texts[name] for name in tests})
    needed, waiting = dict.fromkeys(chosen), list(chosen)
    while waiting:
        name = waiting.pop()
        waiting += [n for n in _imported(name, code.get(name, ""), code) if n not in needed]
        needed |= dict.fromkeys(waiting)
    text = "\n".join(code.get(name, "") for name in needed)
    data = [n for n in files if n not in code and n not in tests and _is_mentioned(n, text)]
    given = [name for name in (*needed, *data) if name not in chosen]
    return Survey(tests, chosen, given, _root(chosen, code, text), _packages(text, code))


def public_names(source: str, tests: str) -> Public:
    """The stubs of a starter: what the tests use. Constants that they use are kept."""
    stubs, keep = [], []
    for node in ast.parse(source).body:
        names = [n.id for t in getattr(node, "targets", ()) for n in [t] if isinstance(n, ast.Name)]
        name = getattr(node, "name", names[0] if names else "")
        if not name or not (re.search(rf"\b{name}\b", tests) or _has_examples(node)):
            continue
        if isinstance(node, ast.ClassDef):
            methods = [
                m for m in node.body if isinstance(m, ast.FunctionDef | ast.AsyncFunctionDef)
            ]
            stubs += [name, *[f"{name}.*"] * any(map(_is_public, methods))]
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            stubs.append(name)
        elif isinstance(getattr(node, "value", None), ast.Constant):
            keep.append(name)
    return Public(tuple(dict.fromkeys(stubs)), tuple(dict.fromkeys(keep)))


def is_script(source: str) -> bool:
    """Whether importing it would start to ask or print."""
    definitions = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
    body = ast.parse(source).body
    loose = [node for node in body if not isinstance(node, definitions)]
    text = "\n".join(ast.unparse(node) for node in loose if "__name__" not in ast.unparse(node))
    return len(loose) == len(body) and bool(re.search(r"\b(input|print)\(|sys\.(stdin|argv)", text))


def _is_public(method: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
    return not method.name.startswith("_") or method.name.endswith("__")


def _has_examples(node: ast.AST) -> bool:
    return ">>> " in ast.unparse(node)


def _named(files: dict[str, bytes], name: str) -> list[str]:
    name = posixpath.normpath(name.replace("\\", "/"))
    found = [n for n in files if n == name or (n.startswith(f"{name}/") and n.endswith(".py"))]
    if not found:
        raise UserError(f"--submit names {name}, which is not in that folder. Correct the name.")
    return found


def _guess_solution(code: dict[str, str], tests: dict[str, str]) -> list[str]:
    """The modules that the tests import or run, without those that only help the tests."""
    others = {
        name: text
        for name, text in code.items()
        if name not in tests and not _TEST_LIBRARIES & set(_libraries(text))
    }
    sources = {n: text for n, text in (code | tests).items() if n in tests or "conftest" in n}
    used = {n for name, text in sources.items() for n in _imported(name, text, others)}
    used |= {n for n in others if any(_is_mentioned(n, text) for text in tests.values())}
    used = used if tests else {name for name, text in others.items() if ">>> " in text}
    tested = {re.sub(r"(?i)^test[_-]?|[_-]?tests?$", "", _stem(name)) for name in tests}
    named = {name for name in used if _stem(name) in tested}
    likely = {
        n for n in used if not _HELPER_NAME.search(posixpath.basename(n)) and "tests/" not in n
    }
    for found in (named, likely, used):
        packages = {
            n.split("/")[0] if f"{n.split('/')[0]}/__init__.py" in code else n for n in found
        }
        if len(packages) == 1 or (found and found is named):
            return sorted(n for n in others if n in packages or n.split("/")[0] in packages)
    seen = f"The tests use {listed(sorted(used))}." if used else "The tests import none of them."
    raise UserError(
        f"It is not clear which files students hand in. {seen} Name each with --submit FILE."
    )


def _stem(name: str) -> str:
    return posixpath.splitext(posixpath.basename(name))[0]


def _is_mentioned(name: str, text: str) -> bool:
    """Whether a text in quotes names the file, or its module."""
    pattern = re.escape(posixpath.basename(name)).replace(r"\.py", r"(\.py)?")
    return bool(re.search(rf"""['"/ ]{pattern}['"]""", text)) and not name.endswith("__init__.py")


def _imported(name: str, text: str, code: dict[str, str]) -> Iterator[str]:
    """The files of `code` that a file imports, wherever in the folder they are."""
    for found in imports_in(re.sub(r"(?m)^[ \t]*>>> ", "", text)):
        package = name.split("/")[: -found.level] if found.level else []
        for path in found.paths():
            for end in range(1, len(package + path) + 1):
                endings = tuple(f"/{file}" for file in module_files((package + path)[:end]))
                matches = sorted((n for n in code if f"/{n}".endswith(endings)), key=len)
                yield from matches[:1]


def _libraries(text: str) -> list[str]:
    absolute = (found for found in imports_in(text) if not found.level)
    return [
        p[0]
        for found in absolute
        for p in ([found.package] if found.package else found.paths())
        if p
    ]


def _root(submit: list[str], code: dict[str, str], text: str) -> str:
    folder = posixpath.commonpath([posixpath.dirname(name) for name in submit])
    while f"{folder}/__init__.py" in submit:
        folder = posixpath.dirname(folder)
    return "" if folder.split("/")[0] in _libraries(text) else folder


def _packages(text: str, code: dict[str, str]) -> list[str]:
    """The installed distributions that the solution imports."""
    own = {part.removesuffix(".py") for name in code for part in name.split("/")}
    modules = set(_libraries(text)) - own - sys.stdlib_module_names
    found = set()
    for module in modules:
        with contextlib.suppress(metadata.PackageNotFoundError):
            # Python 3.10 does not list every distribution, but most have their module's name.
            names = metadata.packages_distributions().get(module)
            found.add(names[0] if names else metadata.metadata(module)["Name"])
    return sorted(found)
