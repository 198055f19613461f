"""Opening an exercise on the site, closing it or hiding it, and changing its rules."""

from dataclasses import dataclass, field
from pathlib import Path

from grader.classroom.classroom import RuleFlags, open_classroom
from grader.classroom.following import follow_settings
from grader.classroom.opening import Opening, State, opening_of, set_opening
from grader.classroom.origins import Origins, find_origins
from grader.classroom.publishing import publish_reports
from grader.judge.session.options import Options
from grader.record.locks import Lock, following, grading_alone, is_grading
from grader.record.record import Record, is_out
from grader.scores.result import Feedback


@dataclass(frozen=True, kw_only=True)
class OpenRequest:
    exercise: str
    course: Path | None
    out: Path
    state: State | None = None  # None keeps what was set before, as for the next three
    rules: RuleFlags = field(default_factory=dict)
    attempts_per_day: int | None = None  # 0 for no limit
    feedback: Feedback | None = None
    same_term: bool = False


def open_exercise(request: OpenRequest) -> list[str]:
    """Enrol the class, and set what it may do. Return warnings, and last a line on the rules."""
    origins = find_origins(request.exercise, request.course, request.out)
    warnings: list[str] = []
    has_flags = any(value is not None for value in request.rules.values())
    # A robot holds its OUT for days, and follows the settings by itself.
    if has_flags or not (is_out(request.out) and is_grading(request.out)):
        warnings = _enrol(request, origins, grading_alone)
    with Record.open(request.out) as record, record.transaction():
        old, limit = opening_of(record), request.attempts_per_day
        new = Opening(request.state or old.state, old.attempts_per_day if limit is None else limit)
        set_opening(record, new, request.feedback)
        return [*warnings, f"{record.blank.title} is {new.state}. {record.rules.describe_due()}"]


def take_in_settings(request: OpenRequest) -> list[str]:
    """For a site whose settings changed. Return warnings, or raise `Busy` if a command grades."""
    return _enrol(request, find_origins(request.exercise, request.course, request.out), following)


def _enrol(request: OpenRequest, origins: Origins, lock: Lock) -> list[str]:
    with open_classroom(
        request.out, origins.exercise, Options(), origins.course, lock
    ) as classroom:
        roster, warnings = follow_settings(classroom, request.rules, request.same_term)
        publish_reports(classroom.record, roster.students)
    return warnings
