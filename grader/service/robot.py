"""The robot: a service whose attempts come from an inbox, and are answered by mail.

- New work gets the report, with the attempt's number and time.
- An upload that is no attempt, two versions of a file, or a link does not count. The student is
  told why, up to 10 times a day.
- The files that already count, submitted or pushed again, get a notice up to 3 times a day. They
  are no new attempt, unless the push adds the Git credit.
- A file that was touched but not changed gets no answer.
- Work over the daily limit, or after the student's closing time, gets one notice a day.
- A grader error gets no email. It is held back, and tried again at the next start.
"""

import logging
import time
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from threading import Event
from typing import Any

from grader.base.errors import GraderError, UserError
from grader.base.signals import stop_on_signal
from grader.classroom.changes import Asker
from grader.classroom.class_list import NO_ROSTER, has_class_list
from grader.classroom.current import CurrentTerm
from grader.classroom.downloads.notices import notices, set_inbox_notices
from grader.classroom.exercise_state import last_options, opening_of, remember_options, set_feedback
from grader.classroom.grading import queue_outdated
from grader.classroom.rules.changing import changing_exercise
from grader.classroom.rules.in_force import RulesRequest
from grader.classroom.rules.sources import exercise_of, settings_of, templates_of
from grader.intake.inbox import require_inbox
from grader.judge.explain.diagnosis import outdated_warning
from grader.judge.session.options import Options
from grader.mail.message import Sender
from grader.mail.reports import report_email
from grader.mail.server import Server
from grader.mail.settings import mail_settings, read_sender, read_server
from grader.record.locks import sole_owner
from grader.record.record import Record
from grader.record.term import Term
from grader.service.commands import term_for
from grader.service.graders import Graders
from grader.service.inbox.accounts import account
from grader.service.inbox.polling import Inbox
from grader.service.service import Service
from grader.text import listed, plural, printable

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.2
_REST = 20  # polling rests this many times as long as it took, so that grading keeps the cores


@dataclass(frozen=True, kw_only=True)
class RobotRequest:
    rules: RulesRequest
    inbox: Path
    mail: Mapping[str, Any]  # fields of `MailSettings`
    options: Options
    jobs: int | None
    attempts_per_day: int | None
    settle: float  # how many seconds copied files must stay unchanged
    once: bool
    same_term: bool = False
    shows_hidden: bool = False  # `--feedback full` was given


def run_robot(request: RobotRequest, asker: Asker) -> bool:
    """Answer attempts until the robot is stopped. Return whether the instructor is needed."""
    rules, origin = request.rules, printable(str(request.inbox))
    if rules.out is None or rules.out.is_relative_to(request.inbox):
        raise UserError("Give the results a folder outside the inbox, with --out DIR.")
    require_inbox(request.inbox, rules.exercise)
    with (
        term_for(rules.out, rules.exercise, rules.course) as term,
        sole_owner(rules.out, "watching"),
        closing(Graders(request.jobs)) as graders,
    ):
        record, mail = _set_up(term, request, origin, asker)
        exercise, options = exercise_of(record), last_options(record, request.options.sandbox)
        if outdated := outdated_warning(exercise):
            log.warning("%s", outdated)
        _protect(request.inbox, record)
        graders.get_ready(exercise, options)
        if count := queue_outdated(record, exercise, options):
            log.info(
                "Grading %s again. `grader mail` sends what changes.", plural(count, "student")
            )
        with closing(CurrentTerm(term, options.sandbox)) as current, stop_on_signal() as stop:
            service = Service(term, current, graders, mail, record.id)
            size = plural(len(record.students()), "student")
            log.info("Watching %s for %s. %s", request.inbox, size, record.rules.describe_due())
            with service.running():
                _watch(service, record, request, origin, stop)
        if service.has_failed:
            raise GraderError("The robot had a fault of its own. Nothing is lost: start it again.")
        return _sum_up(term.record(record.id), origin)


def _set_up(
    term: Term, request: RobotRequest, origin: str, asker: Asker
) -> tuple[Record, tuple[Server, Sender]]:
    """After an error, nothing has changed."""
    rules, what = request.rules, f"Started the robot on {request.inbox.name}."
    settings = settings_of(term, rules.course)
    mail = mail_settings(settings, request.mail)
    server, sender = read_server(mail), read_sender(mail)
    limit = request.attempts_per_day or settings.robot.attempts_per_day or 0
    with changing_exercise(term, rules, asker, what, request.same_term) as (record, told):
        if not has_class_list(term):
            raise UserError(NO_ROSTER)
        # A broken template stops the robot here, and not at its first report.
        report_email(record.blank, sender.mailbox, templates_of(record))
        set_inbox_notices(record, origin, [])
        record.facts.set("inbox", origin)
        record.facts.set("inbox limit", limit)
        record.facts.set("was open", True)
        told.warnings += remember_options(
            record, request.options, {"--attempts-per-day": bool(limit)}
        )
        if request.shows_hidden or (
            opening_of(record).state == "hidden" and request.options.feedback == "full"
        ):
            set_feedback(record, "full" if request.shows_hidden else "later")
    for line in told.summary() + told.notes + told.warnings:
        log.warning("%s", line.strip())
    return record, (server, sender)


def _watch(
    service: Service, record: Record, request: RobotRequest, origin: str, stop: Event
) -> None:
    inbox, collect_at, unsettled = Inbox(request.inbox, record, request.settle), 0.0, None
    problems: list[str] = []
    while not (stop.is_set() or service.stop.is_set()):
        if not (live := service.current.exercises.get(record.name)):
            raise UserError(f"{record.name} is no longer in the term.")
        if (started := time.monotonic()) >= collect_at:
            unsettled = inbox.collect(live.exercise, live.students)
            service.worker.wake()
            if problems != (problems := list(inbox.problems.values())):
                set_inbox_notices(record, origin, problems)
            rest = min(max(_POLL_SECONDS, _REST * (time.monotonic() - started)), 1)
            collect_at = time.monotonic() + (
                rest if unsettled is None else min(rest, max(unsettled, 0.05))
            )
        if request.once and (problem := service.worker.problems.get(record.name)):
            raise problem.error
        if request.once and unsettled is None and not record.term.queue.count(record.id):
            return service.finish_mail(stop)
        service.look(0.05)


def _sum_up(record: Record, inbox: str) -> bool:
    if unsent := record.mail.undelivered():
        log.warning("Mail that is not confirmed as sent: %s.", ", ".join(one.id for one in unsent))
    if flagged := [s.label for s, result in record.results(summary=True) if result.attention]:
        log.warning("In need of your attention: %s.", listed(flagged))
    for notice in (open_notices := notices(record)):
        if notice.origin != inbox:  # those about the inbox were logged as they came
            log.warning("%s", notice.message)
    log.info("Stopped. Overview: %s", record.out / "index.html")
    return bool(unsent or flagged or open_notices)


def _protect(inbox: Path, record: Record) -> None:
    """Where students have logins on this machine, keep each from the others' work."""
    out = record.out
    if any(map(account, record.students())):
        if out.stat().st_mode & 0o007:
            out.chmod(out.stat().st_mode & 0o7700)
            log.warning("%s holds everyone's work, so it is now closed to other users.", out)
        if inbox.stat().st_mode & 0o002:
            log.warning("Anyone can make or swap folders in %s. Run --setup to close it.", inbox)
