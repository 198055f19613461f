"""`grader robot`: grade and mail work as it arrives."""

import sys
from pathlib import Path
from typing import Any

import click

from grader.base.errors import UserError
from grader.classroom.changes import Asker
from grader.classroom.rules.in_force import RulesRequest
from grader.cli.asking import asks_first
from grader.cli.class_flags import class_options
from grader.cli.mail_flags import mail_options
from grader.cli.shared import course_option, grading_options, jobs_option, start_log
from grader.judge.session.options import Options
from grader.service.inbox.setup import NewInbox, make_inbox
from grader.text import one_line, plural

_DETAILS = """
Each student has a folder in the inbox, named after their id or username. There, each zip is one
upload, and so is each subfolder with a required file. The remaining files together are one more.
An extra file among them is left out if the code never mentions its name. So a note that is copied
in later makes no new, late attempt.

The robot polls, so network folders work too; raise --settle for a slow one. Run by root, it also
waits up to 30 s for a file that is still open. --once exits with 1 if anything in OUT needs you.

Days end at midnight in --timezone, or else the server's zone. Students take turns, and each gets
one core at a time. So with --jobs at 2 or more, one student cannot delay the others.

On SIGTERM or Ctrl-C, the robot finishes the email that it is sending, and exits. The next start
continues the work, also after a kill or a power cut. An unconfirmed email then becomes "unknown".
If the checks were edited, the next start regrades the attempts that count, and `grader mail` sends
what changed.

While mail cannot be sent, the robot keeps grading. It tries every 15 s if the server is down, and
every 15 minutes if the login fails or the provider's daily limit is reached.
"""

_FOLDER = click.Path(file_okay=False, resolve_path=True, path_type=Path)


@click.command(epilog=_DETAILS)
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
@asks_first
def command(
    asker: Asker,
    name: str,
    inbox: Path,
    out: Path | None,
    setup: bool,
    once: bool,
    same_term: bool,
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
    from grader.service.robot import RobotRequest, run_robot  # needs Unix

    if setup:
        return _print_setup(inbox, make_inbox(inbox, name, course, flags["rosters"]))
    start_log("grader")
    source = click.get_current_context().get_parameter_source("feedback")
    request = RobotRequest(
        rules=RulesRequest(out=out, exercise=name, course=course, flags=flags),
        inbox=inbox,
        mail=mail_flags,
        options=options,
        jobs=jobs,
        attempts_per_day=attempts_per_day,
        settle=settle,
        once=once,
        same_term=same_term,
        shows_hidden=options.feedback == "full"
        and source is not click.core.ParameterSource.DEFAULT,
    )
    needs_attention = run_robot(request, asker)
    click.get_current_context().exit(1 if once and needs_attention else 0)


def _print_setup(inbox: Path, made: NewInbox) -> None:
    for warning in made.warnings:
        click.echo(f"Note: {one_line(warning)}")
    click.echo(
        f"{inbox} has a folder and a Git repository for {plural(made.students, 'student')}."
        "\nThey hand in by one of:\n"
        f"  grader submit --inbox {inbox}\n"
        f"  scp FILE USERNAME@SERVER:{inbox}/USERNAME/\n"
        f"  git push USERNAME@SERVER:{inbox}/USERNAME.git HEAD:main"
    )
    if made.without_login:
        click.echo(
            "No login on this machine, so only you can open their folders: "
            f"{', '.join(made.without_login)}. Run this again once they have one."
        )
    if closed := made.closed_parent:
        click.echo(f"Students cannot get through {closed}. Open it with chmod o+x, or move away.")
