"""Keeping a file that an instructor has uploaded."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path

from flask import g, request

from grader.base.errors import UserError
from grader.classroom.changes import NotMade
from grader.lms.roster.member import safe_id
from grader.web.context import UPLOADS, term


def save_upload(field: str, parent: Path) -> Path:
    """Into a new folder below `parent`, under its own name, which can tell its format."""
    file = request.files.get(field)
    if not (file and file.filename):
        raise UserError("No file was chosen. Choose one first.")
    parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix=f"{date.today()}-", dir=parent))
    name = Path(file.filename.replace("\\", "/"))
    path = folder / (safe_id(name.stem) + (name.suffix if name.suffix[1:].isalnum() else "")[:10])
    file.save(path)
    return path


def was_sent(field: str) -> bool:
    return bool(request.files.get(field) or request.form.get(f"kept-{field}"))


@contextmanager
def kept_upload(field: str) -> Iterator[Path]:
    """The file of this request, or the one that was kept while its change was shown.

    It stays in the term, unless it is found to be bad.
    """
    if kept := request.form.get(f"kept-{field}"):
        if not (path := find_kept(Path(kept))):
            raise UserError("That upload is gone. Choose the file again.")
    else:
        path = save_upload(field, term().folder / UPLOADS).resolve()
    g.kept_uploads[f"kept-{field}"] = f"{path.parent.name}/{path.name}"
    try:
        yield path
    except UserError as error:
        if not (kept or isinstance(error, NotMade)):
            shutil.rmtree(path.parent)
        raise


def find_kept(path: Path) -> Path | None:
    """By the last two parts of its path, so also after the term has moved."""
    home = term().folder / UPLOADS
    found = home.joinpath(*path.parts[-2:]).resolve()
    return found if found.is_file() and found.parent.parent == home.resolve() else None
