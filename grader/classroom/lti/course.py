"""Which LMS course the term is tied to, which columns it has there, and what has worked."""

from collections.abc import Mapping
from typing import Any, Literal, cast

from msgspec.structs import replace

from grader.classroom.changes import Asker
from grader.course.settings import Registration, Settings
from grader.lms.lti.values import LmsCourse
from grader.record.database import now
from grader.record.identities import Identities
from grader.record.record import Record
from grader.record.term import Term

Step = Literal["picked", "class list", "student", "grade"]


def tied_course(term: Term) -> LmsCourse | None:
    return term.facts.get("lms course", cast(Any, LmsCourse | None), None)


def registration_of(course: LmsCourse, settings: Settings) -> Registration | None:
    """None if course.toml does not list it, or lacks the course's deployment."""
    own = (one for one in settings.lti if one.key == (course.issuer, course.client_id))
    return next((one for one in own if course.deployment in one.deployments), None)


def identities(term: Term, course: LmsCourse) -> Identities:
    return Identities(term, course.platform)


def is_account_of(term: Term, course: LmsCourse | None, subject: str, person: int) -> bool:
    """A student's session from the LMS lasts only while this holds."""
    known = identities(term, course).of_subject(subject) if course else None
    return bool(known and known.person == person and known.user.role == "student")


def tie(term: Term, course: LmsCourse) -> None:
    """Also keeps up with the course's title and services. Not every launch names them all."""
    old = tied_course(term) or course
    whole = replace(
        course,
        title=course.title or old.title,
        members_url=course.members_url or old.members_url,
        columns_url=course.columns_url or old.columns_url,
        scopes=tuple(sorted({*course.scopes, *old.scopes})),
    )
    term.facts.set("lms course", whole)


def untie(term: Term, asker: Asker) -> None:
    """Students and their work stay. Those who were staff only through the LMS are so no more."""
    with term.transaction():
        if not (course := tied_course(term)):
            return
        for one in (known := identities(term, course)).all():
            if one.user.is_staff or one.waits:
                known.save(replace(one.user, role="other"), one.person)
        for record in term.records(None):
            record.facts.set("_lms columns", [])
            record.deliveries.forget(everything=True)
        term.facts.set("lms course", None)
        term.facts.set("_lms steps", {})
        term.facts.set("_lms early columns", {})
        term.history.add(asker.name, f"Untied the term from {course.title or course.id}.")


def record_for(term: Term, name: str) -> Record | None:
    """By the name in a link: that of an OUT, or else of an exercise."""
    records = sorted(term.records(), key=lambda record: (record.name != name, record.id))
    return next((one for one in records if name in (one.name, one.blank.exercise)), None)


def columns_of(record: Record) -> list[str]:
    """Their addresses. An exercise that was picked twice has two."""
    return record.facts.get("_lms columns", list[str], [])


def failed_count(record: Record) -> int:
    """How many of its grades are stuck."""
    return record.deliveries.failed() if columns_of(record) else 0


def add_column(record: Record, column: str) -> None:
    """It is taken from any other exercise, since a link can be edited."""
    if _path(column) in map(_path, columns_of(record)):
        return
    with record.term.transaction():
        for other in record.term.records(None):
            drop_column(other, column)
        record.facts.set("_lms columns", [*columns_of(record), column])
        record.deliveries.look_again()


def drop_column(record: Record, column: str) -> None:
    with record.term.transaction():
        kept = [one for one in columns_of(record) if _path(one) != _path(column)]
        if record.facts.set("_lms columns", kept):
            record.deliveries.look_again()


def add_listed_columns(term: Term, listed: Mapping[str, str]) -> None:
    """`listed` has an exercise's name for each address. What a launch has said comes first."""
    known = {_path(column) for record in term.records(None) for column in columns_of(record)}
    for column, name in listed.items():
        if _path(column) not in known and (record := record_for(term, name)):
            add_column(record, column)


def note_column(term: Term, name: str, column: str) -> None:
    """A launch has named both. A link that was made by hand may come before its exercise."""
    if record := record_for(term, name):
        add_column(record, column)
    elif name:
        with term.transaction():
            term.facts.set("_lms early columns", _early_columns(term) | {column: name})


def add_early_columns(term: Term) -> None:
    """Those whose exercise has been added since."""
    if any(record_for(term, name) for name in _early_columns(term).values()):
        with term.transaction():
            add_listed_columns(term, early := _early_columns(term))
            left = {column: name for column, name in early.items() if not record_for(term, name)}
            term.facts.set("_lms early columns", left)


def steps_done(term: Term) -> dict[str, str]:
    """When each first worked."""
    return term.facts.get("_lms steps", dict[str, str], {})


def note_step(term: Term, step: Step) -> None:
    if step not in steps_done(term):
        with term.transaction():
            term.facts.set("_lms steps", {step: now()} | steps_done(term))


def _early_columns(term: Term) -> dict[str, str]:
    return term.facts.get("_lms early columns", dict[str, str], {})


def _path(column: str) -> str:
    """Canvas answers under several host names."""
    return column.split("/", 3)[-1]
