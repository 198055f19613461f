"""`grader robot`: grade and mail work as it arrives."""

import logging
import sys
from pathlib import Path
from typing import Any

import click

from grader.batch import batch_key, grade_pending
from grader.cli.batch import class_options, dropped_flags
from grader.cli.mail import mail_options, mail_settings, read_sender, read_server, stop_on_signal
from grader.cli.shared import course_option, grading_options, jobs_option
from grader.course import Course
from grader.deliver.mail.courier import Courier
from grader.deliver.mail.letters import report_letter, templates_folder
from grader.deliver.mail.smtp import Connection
from grader.errors import UserError
from grader.grading import Grader
from grader.lms.roster import Roster, read_rosters
from grader.lms.student import listed
from grader.options import Options
from grader.record import Record, sole_owner
from grader.record.arrivals import Arrivals
from grader.record.ledger import Ledger
from grader.result import Person
from grader.robot import layout
from grader.robot.classroom import NO_ROSTER, Classroom
from grader.robot.desk import Desk
from grader.robot.outbox import Outbox
from grader.robot.setup import set_up
from grader.scoring import ungraded
from grader.settings import load_settings
from grader.text import one_line, plural, printable

log = logging.getLogger("grader.robot")
_FOLDER = click.Path(file_okay=False, resolve_path=True, path_type=Path)


@click.command()
@click.argument("name", metavar="EXERCISE")
@click.option("--inbox", required=True, type=_FOLDER, help="Where students hand in.")
@click.option("--out", type=_FOLDER, help="The folder for this exercise's grades and reports.")
@click.option("--setup", is_flag=True, help="Make the inbox and its Git repositories, and exit.")
@click.option("--once", is_flag=True, help="Answer what has arrived, and exit.")
@click.option(
    "--attempts-per-day", type=click.IntRange(min=1), metavar="N", help="Default: no limit."
)
@click.option(
    "--settle",
    type=click.FloatRange(min=0),
    default=1.0,
    metavar="SECONDS",
    help="How long copied files must lie unchanged. Default: 1.",
)
@class_options
@mail_options
@jobs_option
@grading_options
@course_option
def command(
    name: str,
    inbox: Path,
    out: Path | None,
    setup: bool,
    once: bool,
    attempts_per_day: int | None,
    settle: float,
    flags: dict[str, Any],
    mail_flags: dict[str, Any],
    jobs: int | None,
    options: Options,
    course: Path | None,
) -> None:
    """Watch an inbox with one folder a student, and grade and mail each new submission."""
    if sys.platform == "win32":
        raise UserError("The robot needs Unix file permissions. Run it on Linux, or in WSL.")
    from grader.robot.inbox import Inbox
    from grader.robot.service import Robot

    exercise = Course.open(course).exercise(name)
    settings = load_settings(course)
    if setup:
        if not (rosters := flags["rosters"] or settings.rosters):
            raise UserError(NO_ROSTER)
        return _set_up(inbox, exercise.name, read_rosters(map(Path, rosters)))
    if out is None or out.is_relative_to(inbox):
        raise UserError("Give the results a folder outside the inbox, with --out DIR.")
    layout.require_inbox(inbox, exercise.name)
    mail = mail_settings(course, mail_flags)
    server, sender, templates = read_server(mail), read_sender(mail), templates_folder(course)
    blank = ungraded(exercise, Person(""))
    report_letter(blank, sender.mailbox, templates)  # a broken template stops us here
    _start_log()

    out.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (
        sole_owner(out),
        Record.create(out, blank) as record,
        Grader(exercise, options, jobs) as pool,
    ):
        classroom = Classroom(record, exercise, course)
        roster = classroom.read(flags)
        record.set_fact("course", str(course.resolve()) if course else "")
        record.set_fact("inbox", printable(str(inbox)))
        limit = attempts_per_day or settings.robot.attempts_per_day
        for remark in dropped_flags(record, options, {"--attempts-per-day": bool(limit)}):
            log.warning("%s", remark)
        _guard(inbox, out, roster)
        pool.require_sound()
        if regraded := grade_pending(record, exercise, options, pool):
            log.info("Regraded %s. `grader mail` sends what changed.", plural(regraded, "student"))

        arrivals, ledger = Arrivals(record), Ledger(record)
        key = batch_key(exercise, options)
        with stop_on_signal() as stop:
            desk = Desk(
                exercise, record, arrivals, ledger, pool, key, str(inbox), templates, limit, stop
            )
            outbox = Outbox(Courier(Connection(server), sender, ledger), out, stop)
            robot = Robot(Inbox(inbox, exercise, arrivals, settle), desk, outbox, classroom, roster)
            size = plural(len(roster.students), "student")
            log.info("Watching %s for %s. %s", inbox, size, record.rules.describe_due())
            robot.run(once)

        undelivered = ledger.undelivered()
        if undelivered:
            log.warning("Mail that is not confirmed as sent: %s.", ", ".join(undelivered))
        flagged = [student.label for student, result in record.results() if result.attention]
        if flagged:
            log.warning("In need of your attention: %s.", listed(flagged))
        log.info("Stopped. Overview: %s", out / "index.html")
        unwell = undelivered or record.notices or flagged
    click.get_current_context().exit(1 if once and unwell else 0)


def _set_up(inbox: Path, exercise: str, roster: Roster) -> None:
    for warning in roster.warnings:
        click.echo(f"Note: {one_line(warning)}")
    without = [
        folder.name for folder, has_login in set_up(inbox, exercise, roster) if not has_login
    ]
    click.echo(
        f"{inbox} has a folder and a Git repository for {plural(len(roster.students), 'student')}."
        "\nThey hand in by one of:\n"
        f"  grader submit --inbox {inbox}\n"
        f"  scp FILE USERNAME@SERVER:{inbox}/USERNAME/\n"
        f"  git push USERNAME@SERVER:{inbox}/USERNAME.git HEAD:main"
    )
    if without:
        click.echo(
            f"No login on this machine, so only you can open their folders: {', '.join(without)}. "
            "Run this again once they have one."
        )
    if closed := next((p for p in inbox.parents if not p.stat().st_mode & 0o011), None):
        click.echo(f"Students cannot get through {closed}. Open it with chmod o+x, or move away.")


def _guard(inbox: Path, out: Path, roster: Roster) -> None:
    """Where students have logins, one must not reach another's work."""
    if any(layout.account(student) for student in roster.students):
        if out.stat().st_mode & 0o007:
            out.chmod(out.stat().st_mode & 0o7700)
            log.warning("%s holds everyone's work, so it is now closed to other users.", out)
        if inbox.stat().st_mode & 0o002:
            log.warning("Anyone can make or swap folders in %s. Run --setup to close it.", inbox)


def _start_log() -> None:
    class OneLine(logging.Formatter):
        def format(self, record: logging.LogRecord) -> str:
            return one_line(super().format(record))

    handler = logging.StreamHandler(sys.stdout)
    handler.setFormatter(OneLine("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    log.addHandler(handler)
    log.setLevel(logging.INFO)
