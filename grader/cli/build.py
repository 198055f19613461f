"""`grader build`."""

from pathlib import Path

import click

from grader.author.build import add_rows_for_mutants, write_diagnoses, write_starter
from grader.author.public_checks import require_public_checks_work
from grader.cli.shared import course_option, jobs_option
from grader.course.course import Course
from grader.text import plural

_DETAILS = """
diagnoses.json holds each known mistake's wrong answers, hashed.

A table's core rows are the ones that always run, however slow a solution is. They are four rows,
evenly apart, and those that are added so that each known mistake still fails the same checks.
Later builds keep the rows that --mutate adds. `grader verify` proves that they are enough. Until
core_rows.json is written, every row has to run.

If you forget to build after an edit, reports may not name the known mistakes. Grading warns of
this, unless the first release built the exercise. A mistake that `grader mistake` made holds a
student's code, so building and verifying then need the sandbox.
"""


@click.command(epilog=_DETAILS)
@click.argument("name", metavar="[EXERCISE]", required=False)
@click.option("--starter-only", is_flag=True, help="Do not run the known mistakes again.")
@click.option("--mutate", is_flag=True, help="Also find core rows that catch the mutants. Slow.")
@jobs_option
@course_option
def command(
    name: str | None, starter_only: bool, mutate: bool, jobs: int | None, course: Path | None
) -> None:
    """Write starter/, diagnoses.json and core_rows.json, for one exercise or for all."""
    for exercise in Course.open(course).chosen(name):
        require_public_checks_work(exercise)
        click.echo(f"{exercise.name}\n  starter/ holds: {', '.join(write_starter(exercise))}")
        for file, public in exercise.manifest.starter.items():
            if (shipped := exercise.name_for(file)) in exercise.own_starter:
                click.echo(f"  {shipped} is your own starter, and was left as it is")
                continue
            kept = f"; whole: {', '.join(public.keep)}" if public.keep else ""
            click.echo(f"  {file} has stubs: {', '.join(public.stubs) or 'none'}{kept}")
        if not starter_only and (known := write_diagnoses(exercise, jobs)):
            click.echo(f"  diagnoses.json knows {plural(known, 'mistake')}")
        if mutate:
            added = add_rows_for_mutants(exercise, jobs)
            click.echo(f"  core_rows.json gained rows for {plural(added, 'mutant')}")
