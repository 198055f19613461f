"""The parts that measure how well reports find the cause, on work that we did not write."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from benchmarks import planted_bugs
from benchmarks.lab import GRADER, Files, Lab
from benchmarks.meter import Failed, measure
from benchmarks.planted_bugs import Bug, bugs_in, code_causes, marked_lines
from benchmarks.refactory import FILE, programs, write_exercise
from benchmarks.table import Row
from grader.base.files import write_tree
from grader.course.course import Course
from grader.course.exercise import Exercise
from grader.report.render import render_text
from grader.scores.result import Result

_QUESTIONS = {"held out": "45", "tuned on": "123"}
_BUGS = {"held out": "heldout", "tuned on": "tune"}
_MOST_LINES = 70


@dataclass(frozen=True)
class Searched:
    """Results, and the CPU time that the search added to grading them."""

    results: dict[str, Result]
    seconds: float


def refactory(lab: Lab) -> Iterator[Row]:
    assert lab.refactory
    correct: list[Result] = []
    for name, numbers in _QUESTIONS.items():
        failing, seconds, shares = [], 0.0, []
        for number in numbers:
            question = lab.refactory / f"question_{number}"
            exercise = write_exercise(question, lab.folder())
            wrong, right = (
                {id: {FILE: text} for id, text in programs(question, kind).items()}
                for kind in ("wrong", "correct")
            )
            searched = _search(lab, exercise, wrong)
            lost = [r for r in searched.results.values() if r.points < r.max_points]
            shares.append(f"question {number}: {sum(map(_has_proof, lost))} of {len(lost)}")
            failing, seconds = failing + lost, seconds + searched.seconds
            correct += _batch(lab, exercise, right)[0].values()
        is_judged = name == "held out"
        what = f"{name.capitalize()}: "
        found = [_has_proof(result) for result in failing]
        yield _share(f"{what}a proved line", found, 60 if is_judged else None, "; ".join(shares))
        whole = [all(cause.proved for cause in result.causes) for result in failing]
        yield _share(f"{what}every failure is proved", whole)
        yield Row(f"{what}CPU of the search, mean", seconds / len(failing), most=0.5)
    full_marks = [result.status == "graded" and not result.causes for result in correct]
    yield _share("Correct programs with full marks", full_marks, 100)


def bugs(lab: Lab) -> Iterator[Row]:
    for name, folder in _BUGS.items():
        graded: list[tuple[Bug, Result]] = []
        seconds = 0.0
        for exercise in Course.open().exercises():
            planted = {bug.id: bug for bug in bugs_in(planted_bugs.FOLDER / folder, exercise)}
            searched = _search(lab, exercise, {id: bug.files for id, bug in planted.items()})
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


def _search(lab: Lab, exercise: Exercise, work: Mapping[str, Files]) -> Searched:
    results, seconds = _batch(lab, exercise, work)
    plain, plain_seconds = _batch(lab, exercise, work, "--no-locate")
    if changed := [id for id in results if results[id].points != plain[id].points]:
        raise Failed(f"The search changed the points of {changed}.")
    return Searched(results, seconds - plain_seconds)


def _batch(
    lab: Lab, exercise: Exercise, work: Mapping[str, Files], *flags: str
) -> tuple[dict[str, Result], float]:
    """The results, and the CPU time of the whole batch."""
    download, out = lab.folder(), lab.folder()
    ids = list(work)[: 2 if lab.quick else None]
    for number, id in enumerate(ids):
        mark = f"\n# Number {number}\n".encode()  # so that no grade is reused
        write_tree(download / f"s{number}", {n: data + mark for n, data in work[id].items()})
    arguments = [*GRADER, "batch", exercise.name, str(download), "--out", str(out), *flags]
    arguments += ["--course", str(exercise.course)]
    # The exit code 1 only says that some of this work needs an instructor's attention.
    usage = measure([(["sh", "-c", '"$@" || [ $? = 1 ]', "sh", *arguments], lab.scratch)])
    files = (out / f"students/s{number}/result.json" for number in range(len(ids)))
    results = [Result.from_json(file.read_bytes()) for file in files]
    return dict(zip(ids, results, strict=True)), usage.cpu
