"""The outbox's lane to the LMS. It sends one grade at a time, and tries until each has gone.

What is unsent is in the record, so a kill loses nothing. It has a thread of its own, so that a slow
LMS holds up no mail.
"""

import logging
import threading
import time
from contextlib import suppress
from dataclasses import dataclass

from msgspec.structs import replace

from grader.base.errors import UserError
from grader.classroom.current import CurrentTerm
from grader.classroom.lti.class_list import add_sure_identities
from grader.classroom.lti.course import add_early_columns, add_listed_columns, columns_of
from grader.classroom.lti.grades import NO_ACCOUNT, deliver, parcel_for, view_of
from grader.classroom.lti.setting_up import services_for
from grader.lms.lti.calling import LmsError, Outage
from grader.lms.lti.keys import keys_at
from grader.lms.lti.services import Services
from grader.record.record import Record
from grader.record.term import Term

log = logging.getLogger(__name__)

_IDLE_SECONDS, _ROUND_SECONDS = 0.5, 2
_LONGEST_PAUSE, _LONGEST_WAIT = 60, 1800  # seconds: for the whole LMS, and for one refused grade
_LISTING_SECONDS, _EAGER_SECONDS = 600, 5  # between looks at the LMS's columns
_APART_SECONDS = 1.05  # Moodle refuses a second score within a second
_REST = 3  # after working out a score, it rests this many times as long, so pages stay quick


@dataclass
class _Turn:
    number: int  # as `Deliveries.unsent` gave it
    tries: int = 0
    not_before: float = 0


class GradeOutbox:
    """One thread calls `run`. Any other may call `hurry` and `expect_columns`."""

    def __init__(self, term: Term, current: CurrentTerm, stop: threading.Event) -> None:
        self._term, self._current, self._stop = term, current, stop
        self._services: Services | None = None
        self._turns: dict[tuple[int, int], _Turn] = {}  # by exercise and person, oldest first
        self._views: dict[int, object] = {}
        self._outages, self._lacks_accounts = 0, False
        self._resume_at = self._listed_at = self._matched_at = -float("inf")
        self._eager_until, self._keys_at, self.listing_problem = 0.0, -float("inf"), ""
        self.problem = ""  # why nothing is going out

    def hurry(self) -> None:
        """Try again at once, whatever failed."""
        self._resume_at = self._listed_at = self._matched_at = -float("inf")

    def expect_columns(self) -> None:
        """An LMS makes them only when the instructor saves its own form."""
        self._eager_until = time.monotonic() + _LISTING_SECONDS

    def run(self) -> None:
        has_more = True
        while not self._stop.wait(0 if has_more else _IDLE_SECONDS):
            has_more = False
            try:
                if (services := self._connect()) and time.monotonic() >= self._resume_at:
                    has_more = self._send_some(services)
                    self._read_lists(services)
            except UserError as error:
                self._pause(error)

    def _connect(self) -> Services | None:
        if not (course := self._current.lms_course):
            self._services, self.problem, self.listing_problem = None, "", ""
            return None
        old, new = self._services, services_for(self._term, self._current.settings, course)
        if not old or (old.registration, old.course, old.key.id) != (
            new.registration,
            course,
            new.key.id,
        ):
            self._services = new
            self.hurry()
        return self._services

    def _pause(self, error: UserError) -> None:
        if (problem := f"Grades wait to go to the LMS. {error}") != self.problem:
            log.warning("%s", problem)
        asked = error.wait if isinstance(error, Outage) else 0
        self._resume_at = time.monotonic() + max(asked, _backed_off(self._outages, _LONGEST_PAUSE))
        self.problem, self._outages = problem, self._outages + 1

    def _send_some(self, services: Services) -> bool:
        """Return whether more can be done at once. A grade that has failed waits behind others."""
        records, version = self._look(), self._term.version
        due = [pair for pair in self._turns.items() if pair[1].not_before <= time.monotonic()]
        end, done = time.monotonic() + _ROUND_SECONDS, dict[int, dict[int, int]]()
        try:
            for (id, person), turn in sorted(due, key=lambda pair: pair[1].tries):
                if self._stop.is_set() or time.monotonic() > end or self._term.version != version:
                    return True
                if self._send(records[id], person, turn, services):
                    done.setdefault(id, {})[person] = turn.number
        finally:
            for id, numbers in done.items():
                records[id].deliveries.settle(numbers)
        return False

    def _look(self) -> dict[int, Record]:
        """Give a turn to each score that may have changed. Return the exercises with a column."""
        add_early_columns(self._term)
        records = {record.id: record for record in self._term.records() if columns_of(record)}
        for id, record in records.items():
            if self._views.get(id) != (view := view_of(record)):
                record.deliveries.look_again()
                self._views[id] = view
        unsent = {
            (id, person): number
            for id, record in records.items()
            for person, number in record.deliveries.unsent().items()
        }
        kept = {seat: turn for seat, turn in self._turns.items() if unsent.get(seat) == turn.number}
        self._turns = kept | {seat: _Turn(n) for seat, n in unsent.items() if seat not in kept}
        if not self._turns:
            self._outages, self.problem = 0, ""
        return records

    def _send(self, record: Record, person: int, turn: _Turn, services: Services) -> bool:
        """Return whether nothing is left to send for them."""
        started = time.thread_time()
        if not (student := record.student(person)):
            return True
        grade, parcel = parcel_for(record, services.course, student)
        old = record.deliveries.of(person)
        self._lacks_accounts |= grade.why_not == NO_ACCOUNT
        if not parcel.columns:
            if old.problem != (problem := NO_ACCOUNT if grade.why_not == NO_ACCOUNT else ""):
                record.deliveries.save(person, replace(old, problem=problem))
            self._stop.wait(_REST * (time.thread_time() - started))
            return True
        if 0 <= time.time() - old.time < _APART_SECONDS:
            return False
        try:
            deliver(record, student, parcel, services)
        except LmsError as error:
            is_outage = isinstance(error, Outage)
            wait = _backed_off(turn.tries, _LONGEST_PAUSE if is_outage else _LONGEST_WAIT)
            turn.tries, turn.not_before = turn.tries + 1, time.monotonic() + wait
            if is_outage:
                raise
            return False
        self._outages, self.problem = 0, ""
        return parcel.score is not None  # one that was taken back may be due to another account

    def _read_lists(self, services: Services) -> None:
        """Launches tell of columns and accounts too, so grades go on if a list is refused."""
        now, gap = time.monotonic(), _LISTING_SECONDS
        if now >= self._listed_at + (_EAGER_SECONDS if now < self._eager_until else gap):
            self._listed_at = now
            try:
                add_listed_columns(self._term, services.columns())
                self.listing_problem = ""
            except LmsError as error:
                self._listed_at += error.wait if isinstance(error, Outage) else 0
                self.listing_problem = f"The LMS's columns cannot be listed. {error}"
        if now >= self._keys_at + gap:  # so that no launch has to wait for them
            self._keys_at = now
            with suppress(LmsError):
                keys_at(services.registration.keys_url).fetch()
        if self._lacks_accounts and now >= self._matched_at + _LONGEST_PAUSE:
            self._matched_at = now
            with suppress(LmsError):
                site, members = self._current.settings.site, services.members()
                add_sure_identities(self._term, site, services.course, members)
                self._lacks_accounts = False


def _backed_off(tries: int, longest: float) -> float:
    return float(min(2 ** min(tries, 16), longest))
