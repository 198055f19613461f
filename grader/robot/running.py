"""Starting the robot, and summing up when it stops."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from grader.base.errors import UserError
from grader.base.signals import stop_on_signal
from grader.base.text import listed, plural, printable
from grader.classroom.attempts import Attempts
from grader.classroom.classroom import RuleFlags, open_classroom
from grader.classroom.grading import grade_pending
from grader.classroom.notices import notices, set_inbox_notices
from grader.classroom.origins import find_origins
from grader.grading.diagnosis import outdated_warning
from grader.grading.grader import Grader
from grader.grading.scoring import ungraded
from grader.intake.inbox import require_inbox
from grader.judge.session.options import Options
from grader.lms.roster.roster import Roster
from grader.mail.mailer import Mailer
from grader.mail.reports import report_email, templates_folder
from grader.mail.settings import mail_settings, read_sender, read_server
from grader.mail.smtp import Connection
from grader.record.attempt_queue import AttemptQueue
from grader.record.mail_log import MailLog
from grader.record.record import Record
from grader.robot.accounts import account
from grader.robot.inbox import Inbox
from grader.robot.outbox import Outbox
from grader.robot.service import Robot
from grader.robot.settings_watch import SettingsWatch
from grader.scores.result import Person

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class RobotRequest:
    exercise: str
    course: Path | None
    inbox: Path
    out: Path | None
    rules: RuleFlags
    mail: Mapping[str, Any]  # fields of `MailSettings`
    options: Options
    jobs: int | None
    attempts_per_day: int | None
    settle: float  # how many seconds copied files must stay unchanged
    once: bool
    same_term: bool = False


def run_robot(request: RobotRequest) -> bool:
    """Answer attempts until the robot is stopped. Return whether the instructor is needed."""
    inbox, out = request.inbox, request.out
    if out is None or out.is_relative_to(inbox):
        raise UserError("Give the results a folder outside the inbox, with --out DIR.")
    origins = find_origins(request.exercise, request.course, out)
    course, exercise = origins.course, origins.exercise
    require_inbox(inbox, exercise.name)
    limit = request.attempts_per_day or origins.settings.robot.attempts_per_day
    mail = mail_settings(course, request.mail)
    server, sender, templates = read_server(mail), read_sender(mail), templates_folder(course)
    # A broken template stops the robot here, and not at its first report.
    report_email(ungraded(exercise, Person("")), sender.mailbox, templates)

    out.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (
        open_classroom(out, exercise, request.options, course) as classroom,
        Grader(exercise, classroom.options, request.jobs) as grader,
    ):
        record, settings, origin = classroom.record, SettingsWatch(classroom), printable(str(inbox))
        roster = settings.read(request.rules, request.same_term)
        set_inbox_notices(record, origin, [])
        record.set_fact("inbox", origin)
        for remark in classroom.dropped_flags({"--attempts-per-day": bool(limit)}):
            log.warning("%s", remark)
        if outdated := outdated_warning(exercise):
            log.warning("%s", outdated)
        _protect(inbox, out, roster)
        grader.check_reference()
        if regraded := grade_pending(classroom, grader):
            log.info("Regraded %s. `grader mail` sends what changed.", plural(regraded, "student"))

        queue, mail_log = AttemptQueue(record), MailLog(record)
        with stop_on_signal() as stop:
            attempts = Attempts(classroom, queue, mail_log, grader, origin, templates, limit, stop)
            outbox = Outbox(Mailer(Connection(server), sender, mail_log), out, stop)
            watched = Inbox(inbox, exercise, queue, request.settle)
            robot = Robot(watched, attempts, outbox, settings, roster)
            size = plural(len(roster.students), "student")
            log.info("Watching %s for %s. %s", inbox, size, record.rules.describe_due())
            robot.run(request.once)
        return _sum_up(record, mail_log, origin)


def _sum_up(record: Record, mail_log: MailLog, inbox: str) -> bool:
    if unsent := mail_log.undelivered():
        log.warning("Mail that is not confirmed as sent: %s.", ", ".join(unsent))
    if flagged := [student.label for student, result in record.results() if result.attention]:
        log.warning("In need of your attention: %s.", listed(flagged))
    unsettled = notices(record)
    for notice in unsettled:
        if notice.origin != inbox:  # those about the inbox were logged as they came
            log.warning("%s", notice.message)
    log.info("Stopped. Overview: %s", record.out / "index.html")
    return bool(unsent or flagged or unsettled)


def _protect(inbox: Path, out: Path, roster: Roster) -> None:
    """Where students have logins on this machine, keep each from the others' work."""
    if any(account(student) for student in roster.students):
        if out.stat().st_mode & 0o007:
            out.chmod(out.stat().st_mode & 0o7700)
            log.warning("%s holds everyone's work, so it is now closed to other users.", out)
        if inbox.stat().st_mode & 0o002:
            log.warning("Anyone can make or swap folders in %s. Run --setup to close it.", inbox)
