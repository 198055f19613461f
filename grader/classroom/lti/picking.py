"""The exercises that an instructor picks from inside the LMS."""

from collections.abc import Sequence
from typing import NamedTuple

from grader.base.errors import UserError
from grader.classroom.changes import Asker
from grader.classroom.current import CurrentTerm
from grader.classroom.exercise_state import opening_of
from grader.classroom.lti.course import columns_of, note_step, record_for
from grader.classroom.opening import OpenRequest, open_exercise
from grader.classroom.rules.sources import course_with
from grader.course.settings import Settings
from grader.lms.lti.links import Link
from grader.record.record import Record
from grader.record.term import Term


class Choice(NamedTuple):
    name: str  # of its OUT, or of an exercise that the term lacks
    title: str
    state: str  # empty if the term lacks it
    has_column: bool = False


def choices(term: Term, current: CurrentTerm) -> list[Choice]:
    own = [
        Choice(live.name, live.title, live.state, bool(columns_of(term.record(live.id))))
        for live in current.exercises.values()
    ]
    others = (one for one in current.available() if one.name not in current.exercises)
    return own + [Choice(one.name, one.manifest.title, "") for one in others]


def pick(
    term: Term, current: CurrentTerm, names: Sequence[str], opens: bool, asker: Asker
) -> list[Link]:
    """Those that the term lacks are added. With `opens`, those that are hidden are opened."""
    offered = {one.name for one in choices(term, current)}
    if unknown := [name for name in names if not (name in offered or record_for(term, name))]:
        raise UserError(f"There is no exercise {unknown[0]!r}. Choose from the list.")
    records = [_in_term(term, current, name, opens, asker) for name in dict.fromkeys(names)]
    if records:
        note_step(term, "picked")
    return [_link(record, current.settings) for record in records]


def _in_term(term: Term, current: CurrentTerm, name: str, opens: bool, asker: Asker) -> Record:
    record = record_for(term, name)
    if record and not (opens and opening_of(record).state == "hidden"):
        return record
    request = OpenRequest(
        exercise=record.blank.exercise if record else name,
        out=record.out if record else current.new_out(name),
        course=None if record else course_with(current.own_course, name),
        state="open" if opens else None,
        reads_class_list=False,
    )
    record, _ = open_exercise(term, request, asker)
    return term.record(record.id)


def _link(record: Record, settings: Settings) -> Link:
    """It has the exercise's own name if it can, since that still holds in next term's copy."""
    name, own = record.blank.exercise, settings.of(record.blank.exercise)
    first = record_for(record.term, name)
    return Link(
        name if first and first.id == record.id else record.name,
        record.blank.title,
        own.column or record.blank.title,
        own.out_of or record.full_marks,
    )
