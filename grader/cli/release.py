"""`grader release`."""

from pathlib import Path

import click

from grader.author.bundle import student_bundle
from grader.author.gradescope import autograder_zip
from grader.author.leaks import answers_given
from grader.cli.shared import course_option
from grader.course import Course
from grader.errors import UserError
from grader.result import Feedback
from grader.settings import load_settings
from grader.storage import write_file
from grader.text import printable


@click.command()
@click.argument("name", metavar="EXERCISE")
@click.option(
    "--to",
    type=click.Path(dir_okay=False, path_type=Path),
    required=True,
    metavar="FILE.zip",
    help="The zip to write.",
)
@click.option("--gradescope", is_flag=True, help="Write an autograder for Gradescope instead.")
@click.option(
    "--feedback",
    type=click.Choice(["full", "hints"]),
    help="With --gradescope: for hidden checks, a failing call (full, the default) or the hint.",
)
@course_option
def command(
    name: str, to: Path, gradescope: bool, feedback: Feedback | None, course: Path | None
) -> None:
    """Write the bundle that students download, or a Gradescope autograder."""
    opened = Course.open(course)
    exercise, settings = opened.exercise(name), load_settings(course)
    if to.suffix.lower() != ".zip":
        raise UserError(f"--to names {to}. Give a name that ends in .zip.")
    if to.resolve().is_relative_to(exercise.folder):
        raise UserError(f"{to} would become part of the exercise. Write it to another folder.")
    if feedback and not gradescope:
        raise UserError("--feedback is for hidden checks, and a bundle has none. Add --gradescope.")
    if gradescope:
        data = autograder_zip(exercise, settings, feedback or "full")
        advice = (
            "It holds the solutions: never give it to students. Upload it under Configure "
            f"Autograder, and set the assignment's autograder points to {exercise.max_points}."
        )
    else:
        data = student_bundle(exercise, settings)
        advice = (
            "Give it to students. They need only Python, and its README.md tells them the rest."
        )
        for other in dict.fromkeys(answers_given(exercise, opened)):
            advice += (
                f"\nIt holds the answer to {other}: wait until that is past its last late day."
            )
    write_file(to, data)
    click.echo(printable(f"Wrote {to} ({len(data) / 1000:,.0f} kB).\n{advice}"))
