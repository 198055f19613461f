"""Accommodations: extra time that a student has all term. Each is entered once."""

from dataclasses import dataclass
from datetime import date

from grader.base.errors import UserError
from grader.classroom.grading import retry_closed
from grader.classroom.publishing import ScoreChange, score_text
from grader.lms.roster.member import ClassMember
from grader.lms.roster.roster import Roster
from grader.record.term import PastAccommodation, Term
from grader.scores.rules import Accommodation
from grader.text import one_line, plural


@dataclass(frozen=True, kw_only=True)
class AccommodationRequest:
    student: str | None = None
    days: int = 0
    slip_days: int = 0
    start: date | None = None
    reason: str = ""
    end: bool = False
    author: str = ""

    @property
    def is_change(self) -> bool:
        """Raises if the parts do not fit together."""
        is_grant = bool(self.days or self.slip_days)
        if is_grant and self.end:
            raise UserError("Give either --end, or --days and --slip-days.")
        if (self.reason or self.start) and not (is_grant or self.end):
            raise UserError("Say what to grant, with --days or --slip-days.")
        if (is_grant or self.end) and self.student is None:
            raise UserError("Name the student: grader accommodate TERM STUDENT ...")
        return is_grant or self.end


def accommodate(term: Term, request: AccommodationRequest) -> list[ScoreChange]:
    """Grant or end an accommodation, and say which scores that changes."""
    if not (people := term.people()):
        raise UserError(
            f"{term.folder} has no class yet. Give the class list with --roster FILE, or put "
            "`rosters` in course.toml."
        )
    student = Roster(people).require(request.student or "")
    new = Accommodation(request.reason, request.days, request.slip_days, request.start)
    with term.transaction():
        if request.end and not term.accommodation(student):
            raise UserError(f"{student.label} has no accommodation to end.")
        before = _scores(term, student)
        term.set_accommodation(student, None if request.end else new, request.author)
        verb = "Took back the accommodation of" if request.end else "Gave an accommodation to"
        term.history.add(request.author, f"{verb} {student.label}.")
        term.settle()
        for record in term.records():
            retry_closed(record)
        after = _scores(term, student).items()
    return [ScoreChange(out, student, before[out], now) for out, now in after if now != before[out]]


def _scores(term: Term, student: ClassMember) -> dict[str, str]:
    seated = ((record, record.student(student.key)) for record in term.records())
    return {r.name: score_text(r.result(own, summary=True)) for r, own in seated if own}


def listing(term: Term) -> list[str]:
    """The accommodations in force, and then the others."""
    history = term.accommodations()
    lines = [describe(past) for past in history if not past.ended]
    if others := [f"  {describe(past)}, ended {past.ended[:10]}" for past in history if past.ended]:
        lines += ["No longer in force:", *others]
    return lines or ["No accommodations."]


def describe(past: PastAccommodation) -> str:
    one, parts = past.accommodation, []
    if one.days:
        since = f" due from {one.start} on" if one.start else ""
        parts.append(f"{plural(one.days, 'more day')} for each exercise{since}")
    if one.slip_days:
        parts.append(plural(one.slip_days, "more slip day"))
    reason = f" ({one.reason})" if one.reason else ""
    return one_line(f"{past.student.label}: {' and '.join(parts)}{reason}")
