"""Which grade the LMS should have for a student, and getting it there."""

import time
from collections.abc import Sequence
from datetime import datetime, timezone
from typing import Literal, NamedTuple

from msgspec.structs import replace

from grader.classroom.exercise_state import opening_of
from grader.classroom.lti.course import columns_of, drop_column, identities, note_step
from grader.classroom.showing import shown_to
from grader.classroom.timetable import sight_of
from grader.lms.lti.calling import LmsError, Outage
from grader.lms.lti.services import Services
from grader.lms.lti.values import LmsCourse, Score
from grader.lms.roster.member import ClassMember
from grader.record.deliveries import Delivery
from grader.record.ledger import Passback
from grader.record.record import Record
from grader.scores.lateness import latest
from grader.scores.result import Result

NO_ACCOUNT = "Their LMS account is not known yet. Fetch the class list."


class Grade(NamedTuple):
    """What the LMS should have."""

    score: Score | None = None
    why_not: str = ""
    takes_back: bool = False  # an earlier grade is wrong now. Otherwise that stands meanwhile


class Parcel(NamedTuple):
    """What has to be sent for one student."""

    subject: str
    score: Score | None
    columns: Sequence[str]  # that lack it


class Standing(NamedTuple):
    student: ClassMember
    delivery: Delivery
    grade: Grade
    state: Literal["sent", "waiting", "failed", "none"]


def view_of(record: Record) -> object:
    """It changes whenever students come to see more or less, as when an exercise closes."""
    return sight_of(record), record.marks_released, _is_hidden(record)


def grade_for(record: Record, student: ClassMember) -> Grade:
    """Only a whole grade that the student can see. An LMS would scale a part up to full marks."""
    if _is_hidden(record):
        return Grade(why_not="The exercise is hidden.")
    shown = shown_to(record, student, summary=True)
    if shown.state == "nothing":
        return Grade(why_not="Nothing is handed in.", takes_back=True)
    if not (result := shown.result):
        return Grade(
            why_not="It needs attention." if shown.state == "held" else "It is not graded yet."
        )
    if result.status == "excused":
        return Grade(why_not="Excused. Mark that in the LMS too.", takes_back=True)
    if result.status == "pending" and not record.marks_released:
        return Grade(why_not="The marks are not released.", takes_back=True)
    if result.status == "pending":
        return Grade(why_not="It waits for marks.")
    if result.max_points < record.full_marks and (
        result.max_points < record.result(student, for_student=True, summary=True).max_points
    ):
        return Grade(why_not="Some checks are not shown to students yet.", takes_back=True)
    return Grade(_score(record, student, result))


def parcel_for(record: Record, course: LmsCourse, student: ClassMember) -> tuple[Grade, Parcel]:
    """Only a change is sent, since each score overwrites a grade that was typed in the LMS."""
    grade, old = grade_for(record, student), record.deliveries.of(student.key)
    identity = identities(record.term, course).of_person(student.key)
    if identity and identity.user.is_staff:
        grade = Grade(why_not="Staff are never graded.")
    elif grade.score and not identity:
        grade = Grade(why_not=NO_ACCOUNT)
    subject = identity.user.subject if identity else ""
    if old.score and old.subject != subject and not _is_overwritten(record, course, old.subject):
        return grade, Parcel(old.subject, None, columns_of(record))  # it went to the wrong account
    if not (grade.score or (grade.takes_back and old.subject == subject != "")):
        return grade, Parcel(subject, None, [])
    have = old.columns if old.subject == subject and _is_same(old.score, grade.score) else ()
    lacking = [column for column in columns_of(record) if column not in have]
    return grade, Parcel(subject, grade.score, lacking)


def deliver(record: Record, student: ClassMember, parcel: Parcel, services: Services) -> None:
    """Note how it went for each column. Raises `LmsError` if one that is there lacks it still."""
    done = [column for column in columns_of(record) if column not in parcel.columns]
    errors = []
    for column in parcel.columns:
        try:
            if _send(record, column, parcel, services):
                done.append(column)
                sent = Delivery(parcel.subject, parcel.score, tuple(done), time.time())
                remark = _capping(column, parcel, services)
                with record.term.transaction():
                    record.deliveries.save(student.key, replace(sent, remark=remark))
                    record.term.ledger.add(record.name, student, Passback(sent.time))
                note_step(record.term, "grade")
        except LmsError as error:
            errors.append(error)
            if isinstance(error, Outage):
                break
    if errors:
        old = record.deliveries.of(student.key)
        # After an outage, nobody knows whether the LMS took it.
        sure = tuple(done) if isinstance(errors[-1], Outage) else old.columns
        record.deliveries.save(student.key, replace(old, columns=sure, problem=str(errors[-1])))
        raise errors[-1]


def standings(record: Record, course: LmsCourse) -> list[Standing]:
    """For the whole class, those who need a look first."""
    found, deliveries = [], record.deliveries.all()
    for student in record.students():
        (grade, parcel), old = parcel_for(record, course, student), deliveries[student.key]
        state: Literal["sent", "waiting", "failed", "none"] = "none"
        if parcel.columns:
            state = "failed" if old.problem else "waiting"
        elif grade.why_not == NO_ACCOUNT and columns_of(record):
            state = "failed"
        elif grade.score and columns_of(record):
            state = "sent"
        elif grade.score:
            grade = Grade(why_not="The exercise has no column in the LMS.")
        found.append(Standing(student, old, grade, state))
    return sorted(found, key=lambda one: (one.state != "failed", not one.delivery.remark))


def _is_overwritten(record: Record, course: LmsCourse, subject: str) -> bool:
    """Whether that account has been sent the grade of the student whose it is now."""
    known = identities(record.term, course).of_subject(subject)
    return bool(known and known.person and record.deliveries.of(known.person).subject == subject)


def _is_hidden(record: Record) -> bool:
    return opening_of(record).at(record.rules, time.time()) == "hidden"


def _score(record: Record, student: ClassMember, result: Result) -> Score:
    """Canvas deducts for a time after its due date. So unless lateness is left to it, late work
    is dated at the class's due date: extensions, slip days and our deduction are in the score."""
    attempt, submitted = record.attempts.counting(student), None
    if attempt:
        recorded = latest(record.changes(student, attempt), "submitted")
        submitted = recorded.time if recorded else attempt.arrival.time
    is_late = result.late and not record.rules.late.percent_per_day
    dues = [record.rules.deadline, record.rules.for_sections(student.sections).deadline]
    limits = [datetime.now(timezone.utc), *(() if is_late else filter(None, dues))]
    submitted = submitted and min(submitted, *limits, key=datetime.timestamp)
    return Score(max(result.score, 0), result.max_points, submitted, is_late)


def _is_same(old: Score | None, new: Score | None) -> bool:
    """Handing in again for the same score changes nothing. Ceasing to be late does."""
    if not (old and new):
        return old is new
    return (old.points, old.most) == (new.points, new.most) and old.is_late <= new.is_late


def _send(record: Record, column: str, parcel: Parcel, services: Services) -> bool:
    """False if the column has been deleted."""
    try:
        services.send(column, parcel.subject, parcel.score)
    except LmsError as error:
        if error.status not in (404, 410) or services.has_column(column):
            raise
        drop_column(record, column)
        return False
    return True


def _capping(column: str, parcel: Parcel, services: Services) -> str:
    """Moodle cuts a score down to the column's maximum, and does not say so."""
    if not (score := parcel.score) or score.points <= score.most:
        return ""
    try:
        share = services.share_held(column, parcel.subject)
    except LmsError:
        share = None
    if share is None:
        return "That is above the maximum, and the LMS may have capped it."
    held = share * score.most
    return f"The LMS has capped it at {held:.6g}." if held < score.points - 0.005 else ""
