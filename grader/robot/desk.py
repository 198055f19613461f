"""Answering one arrival. Its attempt, grade and letter are recorded together or not at all."""

import logging
import threading
from dataclasses import dataclass
from datetime import date, datetime, timezone, tzinfo
from pathlib import Path

import msgspec

from grader.deliver.mail.letters import report_letter
from grader.deliver.mail.message import Letter, Mailbox, plain_page
from grader.exercise import Exercise
from grader.grading import Grader
from grader.intake.submission import Submission
from grader.lms.student import Student
from grader.policy import Arrival
from grader.policy.style import style_findings
from grader.policy.times import show_time
from grader.publish import publish_student, take_moves
from grader.record import Attempt, Record
from grader.record.arrivals import Arrivals, Handed, Outcome
from grader.record.ledger import Ledger
from grader.text import plural

log = logging.getLogger(__name__)

# So that a flood of them cannot use up the provider's daily limit.
_NOTICES_A_DAY: dict[Outcome, int] = {"over_limit": 1, "refused": 10, "repeat": 3}


@dataclass(frozen=True)
class Desk:
    exercise: Exercise
    record: Record
    arrivals: Arrivals
    ledger: Ledger
    pool: Grader
    key: str
    origin: str
    templates: Path | None
    attempts_per_day: int | None
    stop: threading.Event

    def answer(self, student: Student, number: int, handed: Handed) -> None:
        """One student's arrivals must be answered one at a time."""
        current = self.record.attempt(student.id)
        limit = self.attempts_per_day
        if handed.refusal:
            with self.record.transaction():
                self._hand_in(handed, None)
                self._restore(student, current, handed)
                kept = " Your earlier work still counts." if current and current.digest else ""
                self._decline(student, number, handed, "refused", handed.refusal + kept)
        elif current and self._repeats(student, current, handed):
            text = "These are the same files as in your last graded attempt, which still counts."
            self._decline(student, number, handed, "repeat", text)
        elif limit and self._count_that_day(handed, "graded") >= limit:
            text = (
                f"You have reached the limit of {plural(limit, 'attempt')} a day, so your last "
                "graded attempt still counts. Nothing more that you hand in today will be graded "
                f"or answered. Hand it in again after midnight ({self._zone})."
            )
            self._decline(student, number, handed, "over_limit", text)
        else:
            try:
                self._grade(student, number, handed, current)
            except Exception as error:  # one submission must not stop the robot at every start
                self.arrivals.settle(number, "error")
                log.error("%s: grader error, not mailed: %s", student.id, error)
        publish_student(self.record, student)
        take_moves(self.record, [student])  # the log has told of it

    def _grade(
        self, student: Student, number: int, handed: Handed, current: Attempt | None
    ) -> None:
        submission = self.arrivals.submission(number)
        checked = self.pool.grade(submission, student.person)
        [style] = style_findings(self.exercise, [submission])
        if self.stop.is_set():  # the signal may have hit the student's process too
            return
        with self.record.transaction():
            self._hand_in(handed, submission)
            self.record.save_grade(submission.digest, self.key, checked, style)
            result = self.record.result(student)
            counts = not self._restore(student, current, handed)
            if result.status == "grader_error":
                self.arrivals.settle(number, "error")
                log.error("%s: grader error, not mailed: %s", student.id, result.attention)
                return
            self.arrivals.settle(number, "graded")
            log.info("%s: %s/%s", student.id, result.score, result.max_points)
            if result.attention:
                log.warning("%s: report held back: %s", student.id, result.attention)
                text = "Your instructor will look at it before you get a report."
                self._notify(student, handed, "received", text)
            elif to := _mailbox(student):
                letter = report_letter(result, to, self.templates, self._note(handed, counts))
                self._queue(letter if counts else msgspec.structs.replace(letter, digest=""))

    def _hand_in(self, handed: Handed, submission: Submission | None) -> None:
        arrival = Arrival(time=handed.moment, via_git=bool(handed.commit))
        source = handed.commit or handed.source
        attempt = Attempt("", handed.refusal, arrival, self.origin, source)
        self.record.hand_in(handed.student, attempt, submission)

    def _restore(self, student: Student, before: Attempt | None, handed: Handed) -> bool:
        """Neither a refused upload nor an older one displaces work that was graded."""
        if not (before and before.digest):
            return False
        if handed.refusal or (before.arrival.time and before.arrival.time > handed.moment):
            self.record.hand_in(student.id, before, None)
            return True
        return False

    def _repeats(self, student: Student, current: Attempt, handed: Handed) -> bool:
        """Whether this attempt could earn nothing that the one which counts has not."""
        return (
            current.digest == handed.digest
            and (current.arrival.via_git or not handed.commit)
            and bool(current.arrival.time and current.arrival.time < handed.moment)
            and self.record.result(student).status == "graded"
        )

    def _decline(
        self, student: Student, number: int, handed: Handed, outcome: Outcome, why: str
    ) -> None:
        with self.record.transaction():
            if self._count_that_day(handed, outcome) < _NOTICES_A_DAY[outcome]:
                self._notify(student, handed, "not graded", why)
            self.arrivals.settle(number, outcome)
        log.info("%s: not graded: %s", student.id, handed.refusal or outcome.replace("_", " "))

    def _notify(self, student: Student, handed: Handed, headline: str, why: str) -> None:
        if to := _mailbox(student):
            subject = f"{self.exercise.manifest.title}: {headline}"
            text = f"{subject}\n\n{why}\n\nYour work was {self._receipt(handed)}.\n"
            self._queue(Letter(student.id, to, subject, text, plain_page(text)))

    def _queue(self, letter: Letter) -> None:
        packed = msgspec.msgpack.encode(letter)
        self.ledger.add(letter.student, letter.to.address, letter.digest, "queued", packed)

    def _note(self, handed: Handed, counts: bool) -> str:
        attempt = len(self.arrivals.times(handed.student, "graded"))
        note = f"Attempt {attempt}, {self._receipt(handed)}."
        if not counts:
            note += " A later attempt is the one that counts."
        if self.attempts_per_day:
            left = self.attempts_per_day - self._count_that_day(handed, "graded")
            note += f" {plural(left, 'attempt')} left that day."
        return note

    def _receipt(self, handed: Handed) -> str:
        commit = f" as commit {handed.commit[:7]}" if handed.commit else ""
        return f"received {show_time(handed.moment, self._zone)}{commit}"

    def _count_that_day(self, handed: Handed, outcome: Outcome) -> int:
        zone = self.record.rules.zone

        def day(moment: float) -> date:
            return datetime.fromtimestamp(moment, zone).date()

        return sum(day(t) == day(handed.time) for t in self.arrivals.times(handed.student, outcome))

    @property
    def _zone(self) -> tzinfo:
        return self.record.rules.zone or datetime.now().astimezone().tzinfo or timezone.utc


def _mailbox(student: Student) -> Mailbox | None:
    try:
        return Mailbox.checked(student.name, student.email)
    except ValueError as error:
        log.warning(
            "%s: not mailed: %s. Correct the roster, then run `grader mail`.", student.id, error
        )
        return None
