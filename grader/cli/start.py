"""`grader start`."""

import os
from pathlib import Path

import click

from grader.author.build import starter_files
from grader.cli.shared import course_option
from grader.course import Course
from grader.errors import UserError
from grader.exercise import PUBLIC_MANIFEST, read_public_manifest, text_digest
from grader.practice.command import own_command, quoted
from grader.practice.workplace import style_files
from grader.settings import load_settings
from grader.storage import write_file
from grader.text import plural, printable


@click.command()
@click.argument("name", metavar="EXERCISE")
@click.argument(
    "folder", metavar="[DIR]", type=click.Path(file_okay=False, path_type=Path), required=False
)
@course_option
def command(name: str, folder: Path | None, course: Path | None) -> None:
    """Copy the starter's files into DIR, by default a new folder named after the exercise.

    No file is ever overwritten. To get a fresh copy of one, remove it and start again.
    """
    exercise = Course.open(course).exercise(name)
    folder = folder or Path("." if _started(Path()) == name else name)
    if (other := _started(folder)) not in (None, name):
        raise UserError(f"{folder} holds your work on {other}. Give {name} a folder of its own.")
    files = starter_files(exercise) | style_files(load_settings(course).style)
    new = [file for file in files if not os.path.lexists(folder / file)]
    for file in new:
        write_file(folder / file, files[file])

    lines = [f"Copied {plural(len(new), 'file')} into {folder.resolve()}"]
    if kept := [file for file in files if not _holds(folder / file, files[file])]:
        lines.append(f"Kept your own {', '.join(kept)}.")
    lines.append(
        f"\nRead README.md, and write your code in {' and '.join(exercise.manifest.submit)}."
    )
    lines.append("To see how far you are, and what to do next:\n")
    lines += [f"  cd {quoted(folder)}"] if folder.resolve() != Path.cwd() else []
    click.echo(printable("\n".join([*lines, f"  {own_command()} check"])))


def _started(folder: Path) -> str | None:
    return read_public_manifest(folder).name if (folder / PUBLIC_MANIFEST).exists() else None


def _holds(path: Path, data: bytes) -> bool:
    return path.is_file() and text_digest(path.read_bytes()) == text_digest(data)
