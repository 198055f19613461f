"""`grader submit`: hand work in to a robot's inbox."""

import getpass
import hashlib
import io
import os
import zipfile
from datetime import datetime
from pathlib import Path

import click

from grader.cli.shared import course_option
from grader.errors import Refused, UserError
from grader.exercise import PUBLIC_MANIFEST, Exercise
from grader.intake.submission import prepare
from grader.intake.upload import read_upload
from grader.robot import layout
from grader.storage import write_file
from grader.text import one_line


@click.command()
@click.argument(
    "path", type=click.Path(exists=True, resolve_path=True, path_type=Path), default="."
)
@click.option(
    "--inbox",
    type=click.Path(resolve_path=True, path_type=Path),
    envvar="GRADER_INBOX",
    show_envvar=True,
    metavar="DIR",
    help="The inbox that your instructor named.",
)
@click.option("--student", metavar="ID", help="Your folder in the inbox. Default: your login.")
@course_option
def command(path: Path, inbox: Path | None, student: str | None, course: Path | None) -> None:
    """Hand in PATH, by default the current folder, and print a receipt."""
    if inbox is None:
        raise UserError("Say where to hand in, with --inbox DIR. Your instructor has the path.")
    has_manifest = (path / PUBLIC_MANIFEST).is_file()
    exercise = Exercise.from_student_folder(path) if has_manifest else None
    if exercise and (inbox / exercise.name / layout.LABEL).is_file():
        inbox /= exercise.name
    layout.require_inbox(inbox, exercise.name if exercise else None)
    target = _own_folder(inbox, student) / layout.new_zip_name()
    files = _work(path, exercise)

    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    try:
        write_file(target, data.getvalue())
    except OSError as error:
        raise UserError(
            f"Nothing was handed in: cannot write to {target.parent} ({error.strerror}). "
            "Try again, and tell your instructor if it still fails."
        ) from error

    received = datetime.fromtimestamp(target.stat().st_ctime).astimezone()
    click.echo(f"Handed in at {received:%Y-%m-%d %H:%M:%S %Z}, by the server's clock.")
    click.echo(f"Receipt: {one_line(str(target))}")
    for name, content in sorted(files.items()):
        digest = hashlib.sha256(content).hexdigest()[:12]
        click.echo(f"  {one_line(name)}  {len(content):,} bytes  SHA-256 {digest}")
    for name in exercise.manifest.submit if exercise else ():
        if name not in files:
            click.echo(f"Note: {name} is missing, and will earn nothing.")
    click.echo("Your report will come by mail.")


def _work(path: Path, exercise: Exercise | None) -> dict[str, bytes]:
    """The files to hand in. What the robot would refuse is refused here, at once."""
    try:
        files = read_upload(path)
        if exercise:
            files = prepare(exercise, files).files
            files = {n: files[n] for n in files if not n.startswith(("checks/", "README.md"))}
        elif path.is_dir() and not any(n.endswith(".py") and "/" not in n for n in files):
            raise Refused(f"{path} holds no Python file. Go to the folder with your work.")
    except Refused as error:
        raise UserError(f"Nothing was handed in. {error}") from error
    return files


def _own_folder(inbox: Path, student: str | None) -> Path:
    folders = [path for path in inbox.iterdir() if path.is_dir() and path.suffix != ".git"]
    login = student or getpass.getuser()
    found = [path for path in folders if path.name.casefold() == login.casefold()]
    if not found and not student:
        found = [path for path in folders if os.access(path, os.W_OK)]
    if len(found) != 1:
        raise UserError(
            f"{inbox} has no folder for {login}. Give your folder's name, which is mostly your "
            "username, with --student, or ask your instructor to add you."
        )
    return found[0]
