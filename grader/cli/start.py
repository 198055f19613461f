"""`grader start`."""

from pathlib import Path

import click

from grader.cli.shared import course_option
from grader.practice.command import own_command, quoted
from grader.practice.start import start_exercise
from grader.text import plural, printable

_DETAILS = """
If the current folder holds this exercise already, that is the default DIR. A folder that holds
another exercise is refused.

A course's own [style] settings are written to checks/style.toml, so that `grader check` deducts as
grading does.
"""


@click.command(epilog=_DETAILS)
@click.argument("name", metavar="EXERCISE")
@click.argument(
    "folder", metavar="[DIR]", type=click.Path(file_okay=False, path_type=Path), required=False
)
@course_option
def command(name: str, folder: Path | None, course: Path | None) -> None:
    """Copy the starter's files into DIR, by default a new folder named after the exercise.

    No file is ever overwritten. To get a fresh copy of one, remove it and start again.
    """
    started = start_exercise(name, folder, course)
    folder = started.folder
    lines = [f"Copied {plural(started.copied, 'file')} into {folder.resolve()}"]
    if started.kept:
        lines.append(f"Kept your own {', '.join(started.kept)}.")
    lines.append(f"\nRead README.md, and write your code in {' and '.join(started.to_write)}.")
    lines.append("To see how far you are, and what to do next:\n")
    lines += [f"  cd {quoted(folder)}"] if folder.resolve() != Path.cwd() else []
    click.echo(printable("\n".join([*lines, f"  {own_command(folder)} check"])))
