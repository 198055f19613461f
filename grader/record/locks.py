"""Letting only one process at a time do one kind of work in a folder."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from grader.base.errors import UserError


class Busy(UserError):
    """Another process holds the lock, so a later try may succeed."""


@contextmanager
def sole_owner(folder: Path, doing: str, wait: float = 0) -> Iterator[None]:
    """The lock goes when its process does. With `wait` at -1, wait for as long as it takes."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / f".{doing}.lock", mode=0o600, thread_local=False)
    try:
        lock.acquire(wait, poll_interval=0.02)
    except filelock.Timeout:
        message = f"Another grader command is {doing} in {folder}. Wait for it to end, or stop it."
        raise Busy(message) from None
    except (NotImplementedError, OSError) as error:
        if isinstance(error, OSError) and error.errno != errno.ENOLCK:
            raise
        raise UserError(
            f"Files cannot be locked in {folder}, as on some network drives. Use a folder on a "
            "local disk."
        ) from error
    try:
        yield
    finally:
        lock.release()
