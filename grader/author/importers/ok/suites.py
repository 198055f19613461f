"""The tests that an assignment for ok names, each with the suites that count."""

import ast
import fnmatch
import posixpath
import re
import textwrap
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from grader.author.importers.draft import Files
from grader.author.importers.ok.files import read_test_dict
from grader.author.suites.leaving_out import in_points
from grader.author.suites.recognising import text_of
from grader.author.suites.starters import parsed
from grader.base.errors import UserError
from grader.base.tomlfile import convert
from grader.course.stubs import Definition
from grader.judge.ordinary.imported.transcripts import CASE, SET_UP, TEAR_DOWN
from grader.sandbox.inside.tools import module_name
from grader.text import listed

_QUIZZES = ("concept", "wwpp")  # which have no points, unless they say so
_PROMPT = re.compile(r"(\s*)(>>>|\.\.\.) ")


class Settings(Struct, frozen=True):
    src: Sequence[str]
    tests: dict[str, str]  # by a pattern of files, or `file:name`: the kind of test
    default_tests: Sequence[str] = ()


class _Case(Struct, frozen=True):
    code: str = ""
    hidden: bool = False
    locked: bool = False


class _Suite(Struct, frozen=True):
    type: str
    cases: Sequence[_Case] = ()
    scored: bool | None = None
    setup: str = ""
    teardown: str = ""


class _File(Struct, frozen=True):
    name: str
    points: Annotated[float, Meta(ge=0, le=10**6)] = 1
    suites: Sequence[_Suite] = ()


class Suite(NamedTuple):
    """Its open and its hidden cases, each as a text for the fixture `runner`, or empty."""

    points: Fraction
    open: str
    hidden: str = ""


class OkTest(NamedTuple):
    name: str  # as `ok -q` takes it
    title: str
    suites: Sequence[Suite]
    why_not: str = ""  # if some of its points cannot be carried over
    file: str = ""  # if it is not a docstring


def read_tests(settings: Settings, files: Files) -> list[OkTest]:
    found: dict[str, OkTest] = {}
    for pattern, kinds in settings.tests.items():
        pattern, _, function = pattern.removeprefix("./").partition(":")
        names = (n for n in sorted(files) if n.count("/") == pattern.count("/"))
        for name in (n for n in names if fnmatch.fnmatchcase(n, pattern) and "__init__" not in n):
            for kind in kinds.split(","):
                key = posixpath.splitext(posixpath.basename(name))[0]
                if kind == "doctest":
                    found |= {test.name: test for test in _docstrings(files, name, function)}
                elif not settings.default_tests or key in settings.default_tests:
                    other = OkTest(
                        key,
                        key,
                        (),
                        f"It is a test of the kind {kind}, which cannot run here. It was worth 1 "
                        "point.",
                    )
                    found[key] = _of_file(files, name, key) if kind == "ok_test" else other
    if unknown := [name for name in settings.default_tests if name not in found]:
        raise UserError(
            f"The .ok file lists {listed(unknown)} under `default_tests`, and the folder has no "
            "such test. "
            "Add it, or take it off that list. Nothing was made."
        )
    return [found[name] for name in dict.fromkeys(settings.default_tests or found)]


def _of_file(files: Files, file: str, name: str) -> OkTest:
    if "ENCRYPTED FILE FOLLOWS" in (text := text_of(files, file))[:100]:
        return OkTest(
            name,
            name,
            (),
            "Its file is encrypted, points and all. Adopt your own copy of the tests.",
        )
    test = convert(read_test_dict(file, text), _File, file)
    scored = [s for s in test.suites if s.scored or (s.scored is None and s.type not in _QUIZZES)]
    points, suites, reasons = Fraction(str(test.points)) / max(len(scored), 1), [], []
    for suite in scored:
        where = f"Suite {test.suites.index(suite) + 1} ({in_points(points)})"
        if locked := [str(n) for n, case in enumerate(suite.cases, 1) if case.locked]:
            reasons.append(
                f"{where} has locked cases: {listed(locked)}. Adopt the unlocked tests to bring "
                "it back."
            )
        elif suite.type != "doctest":
            reasons.append(f"{where} is of the kind {suite.type}, which cannot run here.")
        else:
            open, hidden = (
                [c.code for c in suite.cases if c.hidden == is_so] for is_so in (False, True)
            )
            suites.append(
                Suite(points, _text(suite, open or [""] * (not hidden)), _text(suite, hidden))
            )
    is_telling = test.name.strip().lower() not in ("", "question", "test")
    return OkTest(
        name, test.name if is_telling else name, suites, " ".join(reasons) if points else "", file
    )


def _text(suite: _Suite, cases: Sequence[str]) -> str:
    parts = [(SET_UP, suite.setup), *((CASE, case) for case in cases), (TEAR_DOWN, suite.teardown)]
    lines = (
        f"{heading}\n{textwrap.dedent(text).strip()}\n"
        for heading, text in parts
        if text.strip() or heading == CASE
    )
    return "".join(lines) if cases else ""


def _docstrings(files: Files, file: str, wanted: str) -> Iterator[OkTest]:
    """Every function, class and method is a test of one point, even without examples."""
    found = dict(_definitions(parsed(file, text_of(files, file)).body, ""))
    if wanted and wanted not in found:
        raise UserError(
            f"The .ok file names {wanted}, which {file} does not define. Correct one of them."
        )
    for name in [wanted] if wanted else found:
        start = _Suite("doctest", setup=f">>> from {module_name(file)} import *")
        yield OkTest(
            name, name, [Suite(Fraction(1), _text(start, ["\n".join(_examples(found[name]))]))]
        )


def _definitions(body: list[ast.stmt], owner: str) -> Iterator[tuple[str, str]]:
    for node in body:
        if isinstance(node, Definition):
            yield owner + node.name, ast.get_docstring(node, clean=False) or ""
        elif isinstance(node, ast.Assign) and isinstance(node.value, ast.Lambda):
            yield owner + ast.unparse(node.targets[0]), ""
        if isinstance(node, ast.ClassDef):
            yield from _definitions(node.body, f"{owner}{node.name}.")


def _examples(docstring: str) -> Iterator[str]:
    """Its lines from each prompt to the next empty line. ok drops one that ends in three dots."""
    indent = None
    for line in docstring.split("\n"):
        if prompt := _PROMPT.match(line):
            indent = len(prompt[1]) if indent is None else indent
            yield line.lstrip()
        elif not line.strip():
            indent = None
        elif indent is not None and not line.endswith("..."):
            yield line[indent:]
