"""The part that measures how well reports find the cause of planted bugs."""

import sys
from collections.abc import Iterator, Sequence

from benchmarks import planted_bugs
from benchmarks.lab import Lab
from benchmarks.planted_bugs import Bug, bugs_in, code_causes, marked_lines
from benchmarks.searching import search
from benchmarks.table import Row
from grader.course.course import Course
from grader.report.render import render_text
from grader.scores.result import Result

_BUGS = {"held out": "heldout", "tuned on": "tune"}
_MOST_LINES = 70


def bugs(lab: Lab) -> Iterator[Row]:
    for name, folder in _BUGS.items():
        graded: list[tuple[Bug, Result]] = []
        seconds = 0.0
        for exercise in Course.open().exercises():
            planted = {bug.id: bug for bug in bugs_in(planted_bugs.FOLDER / folder, exercise)}
            searched = search(lab, exercise, {id: bug.files for id, bug in planted.items()})
            graded += [(planted[id], result) for id, result in searched.results.items()]
            seconds += searched.seconds
        for bug, result in graded:
            _print_claims(bug, result)
        yield from _bug_rows(f"{name.capitalize()}: ", graded, is_judged=name == "held out")
        yield Row(f"{name.capitalize()}: CPU of the search, mean", seconds / len(graded), most=2)


def _bug_rows(what: str, graded: list[tuple[Bug, Result]], is_judged: bool) -> Iterator[Row]:
    def target(percent: int) -> int | None:
        return percent if is_judged else None

    yield _share(f"{what}lose points", [bool(code_causes(r)) for _, r in graded], 100)
    slips = [_is_located(bug, result) for bug, result in graded if bug.is_slip]
    yield _share(f"{what}slips located", slips, target(85))
    either = [_is_located(bug, result) or bool(result.diagnoses) for bug, result in graded]
    yield _share(f"{what}located or named", either, target(90))
    short = [
        len(code_causes(result)) == 1 and render_text(result).count("\n") <= _MOST_LINES
        for _, result in graded
    ]
    yield _share(f"{what}one cause, in at most {_MOST_LINES} lines", short, target(85))
    elsewhere = [_has_proof(result) and not _is_located(bug, result) for bug, result in graded]
    yield _share(f"{what}proved at another line than the planted one", elsewhere)


def _print_claims(bug: Bug, result: Result) -> None:
    """Whether an explanation is true takes a reader, so each is printed beside its bug."""
    print(f"{result.exercise} {bug.id}, lines {sorted(bug.lines)}: {bug.what}", file=sys.stderr)
    for cause in code_causes(result):
        print(f"    {cause.kind}, line {cause.line}: {cause.explanation}", file=sys.stderr)


def _has_proof(result: Result) -> bool:
    return any(cause.proved for cause in result.causes)


def _is_located(bug: Bug, result: Result) -> bool:
    return any(marked_lines(cause) & bug.lines for cause in code_causes(result))


def _share(what: str, found: Sequence[bool], least: int | None = None, detail: str = "") -> Row:
    detail = detail or f"{sum(found):,} of {len(found):,}"
    return Row(what, 100 * sum(found) / max(len(found), 1), "%", None, detail, least)
