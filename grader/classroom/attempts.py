"""Answering attempts one by one, as they come in.

An attempt, its grade and its email are stored together or not at all.
"""

import logging
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import cached_property
from pathlib import Path

import msgspec

from grader.base.due_dates import local_zone, show_time
from grader.base.errors import UserError
from grader.base.text import plural
from grader.classroom.allowances import settle_around
from grader.classroom.classroom import Classroom
from grader.classroom.grading import grade_key
from grader.classroom.handing_in import hand_in
from grader.classroom.publishing import publish_student, take_score_changes
from grader.grading.grader import Grader
from grader.grading.style import style_findings
from grader.lms.roster.member import ClassMember
from grader.mail.message import Email, Mailbox, plain_page
from grader.mail.reports import report_email
from grader.record.attempt_queue import AttemptQueue, QueuedAttempt, QueueStatus
from grader.record.mail_log import MailLog
from grader.record.record import Attempt, Record
from grader.scores.result import Result
from grader.scores.rules import Arrival

log = logging.getLogger("grader.robot")

# How many emails about attempts that were not graded one student gets in a day. Without a limit,
# one student could use up all that the mail provider allows.
_EMAILS_A_DAY: dict[QueueStatus, int] = {"over_limit": 1, "refused": 10, "repeat": 3}


@dataclass(frozen=True)
class Attempts:
    classroom: Classroom
    queue: AttemptQueue
    mail_log: MailLog | None  # None where students read the answer on the site
    grader: Grader
    origin: str  # the inbox, or the site
    templates: Path | None
    attempts_per_day: int | None
    stop: threading.Event

    @property
    def record(self) -> Record:
        return self.classroom.record

    @cached_property
    def _key(self) -> str:
        return grade_key(self.classroom.exercise, self.classroom.options)

    def answer(self, student: ClassMember, number: int, queued: QueuedAttempt) -> None:
        """The attempts of one student, or of one group, must be answered one at a time."""
        current = self.record.attempt(student.id)
        limit = self.attempts_per_day
        if queued.refusal:
            with self.record.transaction():
                counts = hand_in(self.record, student.id, self._attempt(queued), None, live=True)
                kept = "" if counts else " Your earlier work still counts."
                self._decline(student, number, queued, "refused", queued.refusal + kept)
        elif current and self._repeats(student, current, queued):
            text = "These are the same files as in your last graded attempt, which still counts."
            self._decline(student, number, queued, "repeat", text)
        elif limit and self._count_that_day(student, queued, "graded") >= limit:
            text = (
                f"You have reached the limit of {plural(limit, 'attempt')} a day, so your last "
                "graded attempt still counts. Nothing more that you hand in today will be graded "
                f"or answered. Hand it in again after midnight ({self._zone})."
            )
            self._decline(student, number, queued, "over_limit", text)
        else:
            try:
                self._grade(student, number, queued)
            except Exception as error:  # one submission must not stop the robot at every start
                self.queue.finish(number, "error")
                log.error("%s: grader error, not mailed: %s", student.id, error)
        members = self.record.members(student)
        for member in members:
            publish_student(self.record, member)
        take_score_changes(self.record, members)  # the log has shown the change

    def _grade(self, student: ClassMember, number: int, queued: QueuedAttempt) -> None:
        submission = self.queue.submission(number)
        checked = self.grader.grade(submission, student.person)
        [style] = style_findings(self.classroom.exercise, [submission])
        if self.stop.is_set():  # the signal may have hit the student's process too
            return
        with self.record.transaction():
            attempt, answers = self._attempt(queued), []
            for member in self.record.members(student):
                counts = hand_in(self.record, member.id, attempt, submission, live=True)
                own = msgspec.structs.replace(checked, student=member.person)
                self.record.save_grade(submission.digest, self._key, own, style)
                result = self.record.result(member, attempt=attempt, released_only=True)
                answers.append((member, result, counts))
            if checked.status == "grader_error":
                self.queue.finish(number, "error")
                log.error("%s: grader error, not mailed: %s", student.id, checked.attention)
                return
            self.queue.finish(number, "graded")
            for member, result, counts in answers:
                self._report(member, queued, result, counts)
        if any(result.slip_days and result.slip_days.spent for _, result, _ in answers):
            try:
                settle_around(self.record)
            except UserError as error:
                log.warning("Later exercises do not know of these slip days yet. %s", error)

    def _report(
        self, student: ClassMember, queued: QueuedAttempt, result: Result, counts: bool
    ) -> None:
        log.info("%s: %s/%s", student.id, result.score, result.max_points)
        if result.attention:
            log.warning("%s: report held back: %s", student.id, result.attention)
            text = "Your instructor will look at it before you get a report."
            self._notify(student, queued, "received", " ".join([*why_held(result), text]))
        elif self.mail_log and (to := _mailbox(student)):
            email = report_email(result, to, self.templates, self._note(student, queued, counts))
            self._queue_email(email if counts else msgspec.structs.replace(email, digest=""))

    def _attempt(self, queued: QueuedAttempt) -> Attempt:
        arrival = Arrival(time=queued.moment, via_git=bool(queued.commit))
        source = queued.commit or queued.source
        return Attempt(queued.digest, queued.refusal, arrival, self.origin, source)

    def _repeats(self, student: ClassMember, current: Attempt, queued: QueuedAttempt) -> bool:
        """Whether this attempt has the files that already count, and could not score higher."""
        return (
            current.digest == queued.digest
            and (current.arrival.via_git or not queued.commit)
            and bool(current.arrival.time and current.arrival.time < queued.moment)
            and self.record.result(student).has_points
        )

    def _decline(
        self,
        student: ClassMember,
        number: int,
        queued: QueuedAttempt,
        status: QueueStatus,
        why: str,
    ) -> None:
        with self.record.transaction():
            if self._count_that_day(student, queued, status) < _EMAILS_A_DAY[status]:
                self._notify(student, queued, "not graded", why)
            self.queue.finish(number, status)
        log.info("%s: not graded: %s", student.id, queued.refusal or status.replace("_", " "))

    def _notify(self, student: ClassMember, queued: QueuedAttempt, headline: str, why: str) -> None:
        if self.mail_log and (to := _mailbox(student)):
            subject = f"{self.classroom.exercise.manifest.title}: {headline}"
            text = f"{subject}\n\n{why}\n\nYour work was {self._receipt(queued)}.\n"
            self._queue_email(Email(student.id, to, subject, text, plain_page(text)))

    def _queue_email(self, email: Email) -> None:
        assert self.mail_log
        packed = msgspec.msgpack.encode(email)
        self.mail_log.add(
            email.student, email.to.address, email.digest, email.basis, "queued", packed
        )

    def _note(self, student: ClassMember, queued: QueuedAttempt, counts: bool) -> str:
        attempt = len(self._times(student, "graded"))
        note = f"Attempt {attempt}, {self._receipt(queued)}."
        if not counts:
            note += " A later attempt is the one that counts."
        if self.attempts_per_day:
            left = self.attempts_per_day - self._count_that_day(student, queued, "graded")
            note += f" {plural(left, 'attempt')} left that day."
        return note

    def _receipt(self, queued: QueuedAttempt) -> str:
        commit = f" as commit {queued.commit[:7]}" if queued.commit else ""
        return f"received {show_time(queued.moment, self._zone)}{commit}"

    def _count_that_day(
        self, student: ClassMember, queued: QueuedAttempt, status: QueueStatus
    ) -> int:
        return count_that_day(self._times(student, status), queued.time, self.record.rules.zone)

    def _times(self, student: ClassMember, status: QueueStatus) -> list[float]:
        """A group shares its graded attempts, and so their daily limit."""
        members = self.record.members(student) if status == "graded" else [student]
        return [time for member in members for time in self.queue.times(member.id, status)]

    @property
    def _zone(self) -> tzinfo:
        return self.record.rules.zone or local_zone()


def count_that_day(times: Iterable[float], moment: float, zone: tzinfo | None) -> int:
    day = datetime.fromtimestamp(moment, zone).date()
    return sum(datetime.fromtimestamp(time, zone).date() == day for time in times)


def why_held(result: Result) -> list[str]:
    """As much as a student may be told of why their work needs attention."""
    return [note for note in result.notes if note in result.attention]


def _mailbox(student: ClassMember) -> Mailbox | None:
    try:
        return Mailbox.checked(student.name, student.email)
    except ValueError as error:
        log.warning(
            "%s: not mailed: %s. Correct the roster, then run `grader mail`.", student.id, error
        )
        return None
