"""Doing one task from the queue: checking an attempt, finding its wrong line, or replying."""

import logging
import threading
from collections.abc import Sequence

from msgspec.structs import replace

from grader.base.errors import GraderError, UserError
from grader.classroom.current import CurrentExercise
from grader.classroom.grading import sender, store_decline, store_grade, why_declined
from grader.classroom.publishing import publish_reports
from grader.classroom.replies import reply
from grader.grading.scoring import ungraded
from grader.grading.style import style_findings
from grader.record.attempts import Attempt, Grade, Style
from grader.record.queue import Queued, Task
from grader.record.record import Record
from grader.record.term import Term
from grader.scores.result import Person
from grader.scores.standing import as_unsearched
from grader.service.graders import AnyGrader
from grader.text import printable

log = logging.getLogger(__name__)

_CHUNK = 32  # submissions for one run of ruff, and so in memory at once


class Tasks:
    def __init__(self, term: Term, stop: threading.Event) -> None:
        self._term, self._stop, self._has_ended = term, stop, False
        self._styles: dict[tuple[str, int], Style] = {}  # by key and attempt
        self._styling = threading.Lock()

    def end(self) -> None:
        """Store nothing more. The judges are being stopped, which is no student's doing."""
        self._has_ended = True

    def do(
        self,
        queued: Queued,
        live: CurrentExercise,
        grader: AnyGrader,
        coming: Sequence[Queued],
        is_crowded: bool,
    ) -> None:
        """While it `is_crowded`, a hand-in on the site gets its score first, and its line later."""
        record = self._term.record(live.id)
        attempt = record.attempts.get(queued.attempt)
        limit = live.limits.get(attempt.way)
        if queued.task == Task.REPLY:
            return reply(record, queued, live.templates, limit)
        if queued.task == Task.HAND_IN and (state := why_declined(record, attempt, limit)):
            store_decline(record, queued, attempt, state)
            why = attempt.refusal or state.replace("_", " ")
            return log.info("%s: not graded: %s", sender(record, attempt).id, why)
        can_wait = attempt.way == "site" and not live.rules.slips.gives_credit
        puts_off = is_crowded and can_wait and queued.task == Task.HAND_IN and live.options.locate
        grade = self._grade(
            record, attempt, live, grader, coming, live.options.locate and not puts_off
        )
        if (
            self._has_ended or self._stop.is_set()
        ):  # a signal may have hit the student's process too
            return
        store_grade(
            record, queued, attempt, grade, lacks_line=puts_off and bool(grade.result.causes)
        )
        if queued.task == Task.HAND_IN:
            _log(record, attempt, grade)
        if queued.task <= Task.LINE and not is_crowded:
            try:
                publish_reports(record, most=10)
            except UserError as error:
                log.warning("%s", error)

    def _grade(
        self,
        record: Record,
        attempt: Attempt,
        live: CurrentExercise,
        grader: AnyGrader,
        coming: Sequence[Queued],
        locate: bool,
    ) -> Grade:
        try:
            style = self._style(record, attempt, live, coming)
            result = grader.grade(
                record.attempts.submission(attempt.digest), Person(""), locate=locate
            )
        except (UserError, GraderError, OSError):  # these are about more than this attempt
            raise
        except Exception as error:  # one submission must not stop the worker at every start
            reason = "The grader had a fault of its own. Your work has not been graded yet."
            style, result = (
                (),
                ungraded(live.exercise, Person(""), "grader_error", reason, printable(repr(error))),
            )
        result = result if locate else as_unsearched(result)
        return Grade(live.key, style, replace(result, student=Person("")))

    def _style(
        self, record: Record, attempt: Attempt, live: CurrentExercise, coming: Sequence[Queued]
    ) -> Style:
        """One run of ruff also serves the attempts that come next."""
        with self._styling:
            if (live.key, attempt.id) not in self._styles:
                ids = [one.attempt for one in coming if (live.key, one.attempt) not in self._styles]
                some = [
                    attempt,
                    *(one for one in map(record.attempts.get, ids[: _CHUNK - 1]) if one.digest),
                ]
                found = style_findings(
                    live.exercise, (record.attempts.submission(one.digest) for one in some)
                )
                self._styles |= {
                    (live.key, one.id): style for one, style in zip(some, found, strict=True)
                }
            return self._styles.pop((live.key, attempt.id))


def _log(record: Record, attempt: Attempt, grade: Grade) -> None:
    if grade.result.status == "grader_error":
        return log.error(
            "%s: grader error, not mailed: %s", sender(record, attempt).id, grade.result.attention
        )
    for student in record.members(sender(record, attempt)):
        result = record.result(student, attempt, for_student=True, summary=True)
        log.info("%s: %s/%s", student.id, result.score, result.max_points)
        if result.attention:
            log.warning("%s: report held back: %s", student.id, result.attention)
