"""Choosing the core rows of an exercise's tables, and proving that they are enough."""

from collections import Counter
from collections.abc import Iterable

from grader.author.claim import Claim
from grader.base.files import write_file
from grader.course.core_rows import FILE, dump_core_rows, load_core_rows
from grader.course.exercise import Exercise
from grader.course.mistakes import Mistake, load_mistakes, make_mistake
from grader.grading.grader import Grader
from grader.judge.session.messages import Implementation, Job, JobResult

WrongRows = tuple[str, tuple[int, ...]]  # a table's key, and the rows that one program gets wrong


def loses_points(grader: Grader, files: Implementation, core_only: bool) -> JobResult | None:
    """The outcome up to the first check that costs points, or None if there is no such check."""
    job = Job(files, False, stop_at_first_failure=True, core_only=core_only, note_tables=True)
    suite, outcome = grader.run(job)
    failed = {id for id, verdict in outcome.verdicts.items() if verdict.status != "passed"}
    is_costly = any(check.points and check.id in failed for check in suite.checks)
    return outcome if is_costly or outcome.problem else None


def write_core_rows(grader: Grader, wrong: Iterable[WrongRows]) -> None:
    """Add few rows, so that each of `wrong` has one. Rows that are core already stay so."""
    exercise = grader.exercise
    _, outcome = grader.run(Job(exercise.reference(), student_tests=False, note_tables=True))
    stored = load_core_rows(exercise.folder) or {}
    core = {key: set(stored[key]) for key, _ in outcome.tables if key in stored}
    waiting = sorted({(key, rows) for key, rows in wrong if rows})
    while waiting:
        counts = Counter((key, row) for key, rows in waiting for row in rows)
        key, row = counts.most_common(1)[0][0]
        core.setdefault(key, set()).add(row)
        waiting = [(other, rows) for other, rows in waiting if other != key or row not in rows]
    write_file(exercise.folder / FILE, dump_core_rows({k: list(v) for k, v in core.items()}))


def has_core_rows(exercise: Exercise) -> bool:
    return load_core_rows(exercise.folder) is not None


def core_claim(grader: Grader, wrong_by_mistake: dict[str, Iterable[WrongRows]]) -> Claim:
    """Each known mistake must fail the same checks, and lose points, however slow it is."""
    exercise = grader.exercise

    def fault(mistake: Mistake) -> str:
        if any(rows for _, rows in wrong_by_mistake[mistake.id]):
            return f"{FILE} lacks a row for {mistake.id}. Run `grader build`."
        if not loses_points(grader, make_mistake(exercise, mistake), core_only=True):
            return f"{mistake.id} keeps full marks on the core rows. Catch it in a plain check."
        return ""

    faults = filter(None, grader.pool.each(fault, load_mistakes(exercise).mistake))
    return Claim("the core rows alone catch every known mistake", sorted(faults))
