"""Keeping a file that an instructor has uploaded."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path

from flask import request

from grader.base.errors import UserError
from grader.lms.roster.member import safe_id
from grader.web.context import term

FOLDER = "site-uploads"  # in the term


def save_upload(field: str, parent: Path) -> Path:
    """Into a new folder below `parent`, under its own name, which can tell its format."""
    file = request.files.get(field)
    if not (file and file.filename):
        raise UserError("No file was chosen. Choose one first.")
    parent.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix=f"{date.today()}-", dir=parent))
    name = Path(file.filename.replace("\\", "/"))
    path = folder / (safe_id(name.stem) + (name.suffix if name.suffix[1:].isalnum() else "")[:10])
    file.save(path)
    return path


@contextmanager
def checked_upload(field: str) -> Iterator[Path]:
    """Keep the file in the term, unless it is found to be bad. Errors call it by its name."""
    path = save_upload(field, term().folder / FOLDER).resolve()
    try:
        yield path
    except UserError as error:
        shutil.rmtree(path.parent)
        raise UserError(str(error).replace(str(path), path.name)) from error
