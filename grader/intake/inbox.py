"""The names and the label file of a robot's inbox, which the robot and `grader submit` share."""

import re
import secrets
import time
from pathlib import Path

import msgspec
from msgspec import Struct

from grader.base.errors import UserError
from grader.base.files import write_file
from grader.base.formats import require_format

FORMAT = 1
LABEL = ".inbox.json"
PUSHES = "pushes"  # in a repository: one zip for each push, written by its hook
# Zips with these names appear in one step, so there is no need to wait for them to settle.
SUBMITTED = re.compile(r"submitted-\d{8}-\d{6}-[0-9a-f]{8}\.zip")
PUSHED = re.compile(r"(?P<commit>[0-9a-f]{40,64})-[\d-]+\.zip")


class _Label(Struct):
    format: int
    exercise: str = ""


def new_zip_name() -> str:
    return f"submitted-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(4)}.zip"


def write_label(inbox: Path, exercise: str) -> None:
    write_file(inbox / LABEL, msgspec.json.encode(_Label(FORMAT, exercise)))
    (inbox / LABEL).chmod(0o644)


def require_inbox(inbox: Path, exercise: str | None) -> None:
    """Check that `inbox` takes `exercise`. One that was made by hand has no label and takes any."""
    if not inbox.is_dir():
        raise UserError(
            f"There is no inbox at {inbox}. Check the path. "
            "An instructor makes one with `grader robot --setup`."
        )
    try:
        label = msgspec.json.decode((inbox / LABEL).read_bytes(), type=_Label)
    except FileNotFoundError:
        return
    except msgspec.DecodeError:
        raise UserError(f"{inbox / LABEL} is damaged. The inbox's owner can delete it.") from None
    require_format(label.format, FORMAT, inbox / LABEL)
    if exercise and label.exercise != exercise:
        raise UserError(
            f"{inbox} is the inbox for {label.exercise}, not for {exercise}. "
            "Each exercise has an inbox of its own."
        )
