"""Queueing an exercise's work again, after its checks or its rules have changed."""

from collections.abc import Callable
from pathlib import Path

from grader.classroom.changes import Account, Asker
from grader.classroom.exercise_state import last_options
from grader.classroom.grading import grade_key, queue_outdated
from grader.classroom.rules.changing import changing_exercise
from grader.classroom.rules.in_force import RulesRequest, put_in_force
from grader.classroom.rules.sources import exercise_of
from grader.course.exercise import Exercise
from grader.judge.session.options import Options
from grader.record.record import Record
from grader.sandbox.limits import SandboxMode


def queue_regrade(
    record: Record,
    course: Path | None,
    sandbox: SandboxMode,
    asker: Asker,
    before_grading: Callable[[Exercise, Options], None] = lambda exercise, options: None,
) -> tuple[Record, Account, int]:
    """Also return for how many students. `before_grading` is called if there are any."""
    term, options = record.term, last_options(record, sandbox)
    rules = RulesRequest(out=record.out, course=course, reads_class_list=False)
    with term.trial():
        exercise = exercise_of(put_in_force(term, rules, Account("")) or record)
    if record.outdated(grade_key(exercise, options)):
        before_grading(exercise, options)
    with changing_exercise(term, rules, asker, f"Graded {record.name} again.") as (record, account):
        count = queue_outdated(record, exercise, options)
    return record, account, count
