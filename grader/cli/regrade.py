"""`grader regrade`: grade a class again, without its download."""

from pathlib import Path

import click

from grader.classroom.changes import Asker
from grader.cli.asking import print_account
from grader.cli.batch import finish, grading_bar
from grader.cli.shared import course_option, jobs_option, sandbox_options, user_name
from grader.sandbox.limits import SandboxMode
from grader.service.commands import regrade
from grader.service.graders import Graders


@click.command()
@click.argument("out", type=click.Path(path_type=Path))
@jobs_option
@sandbox_options
@course_option
def command(out: Path, jobs: int | None, sandbox: SandboxMode | None, course: Path | None) -> None:
    """Grade the work in OUT with today's checks, and the grading flags of the last run."""
    asker = Asker(user_name(), says_yes=True)  # it reads neither a class list nor a download
    done = regrade(out, course, sandbox or "required", asker, Graders(jobs), grading_bar)
    print_account(done.account)
    finish(done, out)
