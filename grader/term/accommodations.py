"""Accommodations: extra time that a student has all term. Each is entered once."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from grader.base.errors import UserError
from grader.base.text import one_line, plural
from grader.classroom.allowances import settle
from grader.classroom.publishing import take_score_changes
from grader.lms.roster.member import ClassMember
from grader.lms.roster.people import People
from grader.lms.roster.roster import Roster, read_rosters
from grader.record.record import Record
from grader.record.term_record import Accommodation, TermRecord
from grader.term.term import open_term, require_term, term_settings


@dataclass(frozen=True, kw_only=True)
class AccommodationRequest:
    student: str | None = None
    days: int = 0
    slip_days: int = 0
    start: date | None = None
    reason: str = ""
    end: bool = False
    rosters: Sequence[Path] = ()
    course: Path | None = None
    author: str = ""


def accommodate(term: Path, request: AccommodationRequest) -> list[str]:
    """Grant or end an accommodation, if that is asked for. Say which scores that changes."""
    require_term(term)
    is_grant = bool(request.days or request.slip_days)
    if is_grant and request.end:
        raise UserError("Give either --end, or --days and --slip-days.")
    if (request.reason or request.start) and not (is_grant or request.end):
        raise UserError("Say what to grant, with --days or --slip-days.")
    if (is_grant or request.end) and request.student is None:
        raise UserError("Name the student: grader accommodate TERM STUDENT ...")
    lines: list[str] = []
    if is_grant or request.end:
        with open_term(term) as records:
            _store(term, _student(term, records, request), request)
            settle(term, records)
            for record in records:
                lines += [
                    f"{record.blank.exercise}: {one_line(c.student.label)}: {c.before} -> {c.after}"
                    for c in take_score_changes(record, record.students())
                ]
    return lines


def _student(term: Path, records: Sequence[Record], request: AccommodationRequest) -> ClassMember:
    people = People()
    for record in records:
        people.add(record.students())
    if rosters := request.rosters or term_settings([term], records, request.course).rosters:
        people.add(read_rosters(map(Path, rosters)).students)
    if not people.students:
        raise UserError(
            f"{term} has no class yet. Give the class list with --roster FILE, or put `rosters` "
            "in course.toml."
        )
    return Roster(people.students).require(request.student or "")


def _store(term: Path, student: ClassMember, request: AccommodationRequest) -> None:
    term.mkdir(parents=True, exist_ok=True)
    with TermRecord(term) as stored, stored.transaction():
        people = People()
        own = people.add([student])[student.id]
        earlier = [
            past
            for past in stored.accommodations()
            if not past.ended and own in people.add([past.accommodation.student]).values()
        ]
        if request.end and not earlier:
            raise UserError(f"{student.label} has no accommodation to end.")
        for past in earlier:
            stored.end_accommodation(past.number)
        if not request.end:
            grant = (request.reason, request.days, request.slip_days, request.start)
            stored.add_accommodation(Accommodation(student, *grant), request.author)


def listing(term: Path) -> list[str]:
    """The accommodations in force, and then the others."""
    history = []
    if TermRecord.exists(term):
        with TermRecord(term) as stored:
            history = [(describe(p.accommodation), p.ended) for p in stored.accommodations()]
    lines = [text for text, ended in history if not ended]
    if others := [f"  {text}, ended {ended[:10]}" for text, ended in history if ended]:
        lines += ["No longer in force:", *others]
    return lines or ["No accommodations."]


def describe(one: Accommodation) -> str:
    parts = []
    if one.days:
        since = f" due from {one.start} on" if one.start else ""
        parts.append(f"{plural(one.days, 'more day')} for each exercise{since}")
    if one.slip_days:
        parts.append(plural(one.slip_days, "more slip day"))
    reason = f" ({one.reason})" if one.reason else ""
    return one_line(f"{one.student.label}: {' and '.join(parts)}{reason}")
