"""Lost points that may come from the grading machine: its Python, or a module that it lacks."""

import re
import sys
from collections.abc import Mapping
from typing import NamedTuple

from msgspec.structs import replace

from grader.course.exercise import Exercise
from grader.grading.style import REASONS, lint
from grader.intake.submission import Submission
from grader.sandbox.confinement import WASM_PYTHON
from grader.scores.result import Result
from grader.text import listed, printable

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
    for (file, text), linted in zip(sources.items(), lint([*sources.values()]), strict=True):
        errors = [e for e in linted or () if e.code not in REASONS and e.holds_for(minor)]
        if not errors:
            found += _newer_names(file, text, minor)[:1]
        elif all(error.needed_python for error in errors):  # otherwise no Python could read it
            needed = max(error.needed_python for error in errors)
            found.append(Newer(file, errors[0].location.row, needed))
    return found


def _newer_names(file: str, text: str, minor: int) -> list[Newer]:
    found = []
    for version in range(minor + 1, max(_NEWER_NAMES) + 1):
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
        # A name that was put together as the code ran could spell out a hidden input.
        code = "\n".join(submission.sources(exercise).values())
        named = dict.fromkeys(name if name in code else "a module" for name in modules)
        found.append(
            f"The code imports {listed(named)}, which is neither allowed in this exercise nor "
            "among the files that were handed in."
        )
    if not found:
        return result
    attention = " ".join(filter(None, [result.attention, *found, "The work may be right."]))
    return replace(result, notes=(*result.notes, *found), attention=attention)
