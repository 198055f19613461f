"""Handing work in to a robot's inbox."""

import getpass
import io
import os
import re
import zipfile
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from grader.base.errors import Refused, UserError
from grader.base.files import write_file
from grader.course.exercise import PUBLIC_MANIFEST, Exercise
from grader.intake import inbox as layout
from grader.intake.submission import prepare
from grader.intake.upload import read_upload


@dataclass(frozen=True)
class Receipt:
    zip: Path
    time: datetime  # by the server's clock
    files: dict[str, bytes]
    missing: list[str]  # files that the exercise asks for


def submit(path: Path, inbox: Path, student: str | None) -> Receipt:
    """Zip the work at `path` into the student's folder of the inbox."""
    has_manifest = (path / PUBLIC_MANIFEST).is_file()
    exercise = Exercise.from_student_folder(path) if has_manifest else None
    if exercise and (inbox / exercise.name / layout.LABEL).is_file():
        inbox /= exercise.name
    layout.require_inbox(inbox, exercise.name if exercise else None)
    target = _own_folder(inbox, student) / layout.new_zip_name()
    files, missing = _work(path, exercise)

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
    return Receipt(target, received, files, missing)


def _work(path: Path, exercise: Exercise | None) -> tuple[dict[str, bytes], list[str]]:
    """The files to hand in, and those that are missing. What the robot would refuse is refused."""
    missing = []
    try:
        files = read_upload(path)
        if exercise:
            submission = prepare(exercise, files)
            lacking = (name for name in exercise.manifest.submit if name not in submission.files)
            files, missing = submission.handed_in, [*map(exercise.name_for, lacking)]
            files = {n: files[n] for n in files if not n.startswith(("checks/", "README.md"))}
        elif path.is_dir() and not any(re.fullmatch(r"[^/]*\.(py|ipynb)", n) for n in files):
            raise Refused(
                f"{path} holds no Python file or notebook. Go to the folder with your work."
            )
    except Refused as error:
        raise UserError(f"Nothing was handed in. {error}") from error
    return files, missing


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
