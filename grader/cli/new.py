"""`grader new`."""

from pathlib import Path

import click

from grader.author.new import is_course, new_course, new_exercise
from grader.base.errors import UserError
from grader.base.text import one_line
from grader.cli.shared import course_option
from grader.practice.command import own_command, quoted


@click.command()
@click.argument("words", nargs=-1, metavar="course DIR | exercise NAME")
@course_option
def command(words: tuple[str, ...], course: Path | None) -> None:
    """Make a course or an exercise, built and ready to edit. Nothing is overwritten.

    \b
    grader new course DIR                  a course with one sample exercise
    grader new exercise NAME --course DIR  an exercise, and the course if need be
    """
    if len(words) == 1 and words[0] not in ("course", "exercise"):
        words = ("exercise" if course else "course", *words)
    match words:
        case ["course", folder]:
            course = Path(folder)
            exercise = new_course(course)
        case ["course"] if course:
            exercise = new_course(course)
        case ["exercise", name]:
            # Never the bundled course by default: an upgrade would take the work away.
            if not (course or is_course(Path())):
                raise UserError(
                    "This folder is not a course. Say where the exercise belongs with "
                    "--course DIR, which is made if it does not exist."
                )
            exercise = new_exercise(course := course or Path(), name)
        case _:
            raise click.UsageError("Say what to make: `course DIR` or `exercise NAME`.")

    where = f"{exercise.name} --course {one_line(quoted(course))}"
    parts = {
        "README.md": "the handout",
        exercise.manifest.submit[0]: "the reference solution",
        "exercise.toml": "the points, and what students get",
        "checks/": "the public and the hidden checks",
        "mistakes.toml": "mistakes that must lose points",
        "correct/": "other solutions that must get full marks",
    }
    made = one_line(str(course / "solutions" / exercise.name))
    click.echo(f"Made {made}, a small exercise on leap years for you to rewrite:\n")
    for part, purpose in parts.items():
        click.echo(f"  {part:{max(map(len, parts))}}  {purpose}")
    click.echo("\nAfter each change:\n")
    for step in ("build", "verify"):
        click.echo(f"  {own_command()} {step} {where}")
