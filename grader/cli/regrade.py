"""`grader regrade`: grade a class again, without its download."""

from pathlib import Path

import click

from grader.classroom.batch import regrade_class
from grader.cli.batch import print_summary
from grader.cli.shared import course_option, jobs_option, progress_bar, sandbox_options
from grader.sandbox.limits import SandboxMode


@click.command()
@click.argument("out", type=click.Path(path_type=Path))
@jobs_option
@sandbox_options
@course_option
def command(out: Path, jobs: int | None, sandbox: SandboxMode | None, course: Path | None) -> None:
    """Grade the work in OUT with today's checks, and the grading flags of the last run."""
    done = regrade_class(out, course, sandbox or "required", jobs, lambda: progress_bar("Grading"))
    print_summary(done.overview, done.graded, done.changes, out)
    click.get_current_context().exit(1 if done.overview.attention or done.overview.notices else 0)
