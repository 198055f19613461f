"""`grader build`."""

from pathlib import Path

import click

from grader.author.build import write_diagnoses, write_starter
from grader.base.text import plural
from grader.cli.shared import course_option, jobs_option
from grader.course.course import Course


@click.command()
@click.argument("name", metavar="[EXERCISE]", required=False)
@click.option("--starter-only", is_flag=True, help="Do not run the known mistakes again.")
@jobs_option
@course_option
def command(name: str | None, starter_only: bool, jobs: int | None, course: Path | None) -> None:
    """Write starter/ and diagnoses.json from solutions/, for one exercise or for all."""
    for exercise in Course.open(course).chosen(name):
        click.echo(f"{exercise.name}\n  starter/ holds: {', '.join(write_starter(exercise))}")
        for file, public in exercise.manifest.starter.items():
            kept = f"; whole: {', '.join(public.keep)}" if public.keep else ""
            click.echo(f"  {file} has stubs: {', '.join(public.stubs) or 'none'}{kept}")
        if not starter_only:
            known = write_diagnoses(exercise, jobs)
            click.echo(f"  diagnoses.json knows {plural(known, 'mistake')}")
