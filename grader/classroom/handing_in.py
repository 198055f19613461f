"""Storing an attempt, and deciding whether it is the one that counts."""

from grader.intake.submission import Submission
from grader.record.record import Attempt, Record


def hand_in(
    record: Record, student: str, attempt: Attempt, submission: Submission | None, live: bool
) -> bool:
    """Store an attempt, and return whether it now counts.

    A `live` attempt is answered at once, as by the robot. Any other comes from a download.
    """
    counts = _replaces(attempt, record.attempt(student), live)
    record.add_attempt(student, attempt, submission, counts)
    return counts


def _replaces(new: Attempt, current: Attempt | None, live: bool) -> bool:
    """The later attempt counts, whichever of the two was read first."""
    if current is None or current.refusal:
        return True
    if live and new.refusal:  # the student is told, and can hand in again
        return False
    if not live and new.origin == current.origin:  # the instructor has corrected the download
        return True
    if new.arrival.time and current.arrival.time:
        return new.arrival.time >= current.arrival.time
    return not 0 < new.serial < current.serial


def share_with_new_members(record: Record) -> None:
    """Give the group's work to whoever has joined the group since it was handed in."""
    for student in record.students():
        if student.group and not record.attempt(student.id):
            theirs = (record.attempt(member.id) for member in record.members(student))
            if attempt := next(filter(None, theirs), None):
                record.add_attempt(student.id, attempt, None)
