"""Lost points that may come from the grading machine: its Python, or a module that it lacks."""

import contextlib
import re
import subprocess
import sys
from collections.abc import Mapping
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from grader.base.text import listed, printable
from grader.course.exercise import Exercise
from grader.grading.ruff import NEWEST, run_ruff
from grader.intake.submission import Submission
from grader.sandbox.confinement import WASM_PYTHON
from grader.scores.result import Result

_NO_MODULE = re.compile(r"ModuleNotFoundError: No module named '([\w.]{1,80})'")
# Useful names that the standard library gained after Python 3.10, by the version that added them.
_NEWER_NAMES = {
    11: "typing.Self typing.Never typing.assert_never typing.NotRequired typing.Required "
    "typing.LiteralString enum.StrEnum enum.verify enum.member enum.nonmember datetime.UTC "
    "math.cbrt math.exp2 operator.call contextlib.chdir",
    12: "itertools.batched typing.override math.sumprod random.binomialvariate",
    13: "copy.replace typing.ReadOnly typing.TypeIs warnings.deprecated math.fma",
    14: "functools.Placeholder operator.is_none operator.is_not_none heapq.heapify_max",
}


class Newer(NamedTuple):
    file: str
    line: int
    minor: int  # of the Python 3 that it needs

    def __str__(self) -> str:
        return printable(f"{self.file}, line {self.line}, needs Python 3.{self.minor} or later")


def newer_python(sources: Mapping[str, str], minor: int) -> list[Newer]:
    """The first thing in each file that Python 3.`minor` lacks, and that a later one has."""
    found = []
    with contextlib.suppress(subprocess.SubprocessError, msgspec.DecodeError):
        diagnostics = run_ruff(list(sources.values()), minor, "--select=E9") if sources else []
        for (file, text), messages in zip(sources.items(), diagnostics, strict=True):
            added = [re.search(r"added in Python 3\.(\d+)", each.message) for each in messages]
            if messages and all(added):  # otherwise no Python could read the file
                needed = max(int(version[1]) for version in added if version)
                found.append(Newer(file, messages[0].location.row, needed))
            elif not messages:
                found += _newer_names(file, text, minor)[:1]
    return found


def _newer_names(file: str, text: str, minor: int) -> list[Newer]:
    found = []
    for version in range(minor + 1, NEWEST + 1):
        for module, name in (each.split(".") for each in _NEWER_NAMES[version].split()):
            use = rf"(?m)^from {module} import (\([^)]*|.*)\b{name}\b|^[^#\n]*\b{module}\.{name}\b"
            if name in text and (match := re.search(use, text)):
                found.append(Newer(file, text.count("\n", 0, match.end()) + 1, version))
    return found


def with_attention(result: Result, exercise: Exercise, submission: Submission) -> Result:
    """Name such a cause to the student, and ask the instructor to look."""
    failures = [result.problem, *(c.failure for c in result.checks if c.status == "error")]
    text = "\n".join(failure.as_text() for failure in failures if failure)
    if not text:
        return result
    text, found = "\n".join([text, *result.notes]), []
    if re.search(r"SyntaxError|cannot import name|AttributeError: module '", text):
        minor = WASM_PYTHON if "wasm" in result.protections else sys.version_info.minor
        for newer in newer_python(submission.sources(exercise), minor):
            found.append(f"{newer}, and this work was graded with Python 3.{minor}.")
    if modules := sorted(set(_NO_MODULE.findall(text))):
        found.append(
            f"The code imports {listed(modules)}, which is neither allowed in this exercise nor "
            "among the files that were handed in."
        )
    is_deep = any(b"setrecursionlimit" in data for data in submission.files.values())
    if is_deep and "wasm" in result.protections and "Stack overflow" in text:
        found.append("This work was graded as WebAssembly, where recursion cannot go as deep.")
    if not found:
        return result
    attention = " ".join(filter(None, [result.attention, *found, "The work may be right."]))
    return replace(result, notes=(*result.notes, *found), attention=attention)
