"""Letting only one process at a time grade, or mail, in an OUT folder."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from pathlib import Path

from grader.base.errors import UserError

_SITE_SECONDS = 900  # how long a site may take to step aside

Lock = Callable[[Path], AbstractContextManager[None]]


class Busy(UserError):
    """Another process holds the lock, so a later try may succeed."""


@contextmanager
def sole_owner(out: Path, name: str = "grading", wait: float = 0.2) -> Iterator[None]:
    """Be the only process to do `name` in `out`. The lock goes when its process does."""
    out.mkdir(parents=True, exist_ok=True)
    path = _lock_file(out, name)
    path.touch()
    # SQLite's file locks work alike on every system.
    with closing(sqlite3.connect(path, timeout=wait, isolation_level=None)) as lock:
        try:
            _take(lock)
        except sqlite3.DatabaseError as error:
            raise _why_not(path, name, error) from error
        yield


@contextmanager
def grading_alone(out: Path) -> Iterator[None]:
    """For a command. A site steps aside for it, once the attempts in its hands are answered."""
    with ExitStack() as locks:
        # Try before waiting, or a disk without locks would be reported only after the long wait.
        try:
            locks.enter_context(sole_owner(out))
        except Busy:
            if not _lock_file(out, "following").exists():
                raise
            with sole_owner(out, "following", _SITE_SECONDS):
                locks.enter_context(sole_owner(out))
        locks.enter_context(sole_owner(out, "answering", _SITE_SECONDS))
        yield


@contextmanager
def following(out: Path) -> Iterator[None]:
    """For a site, while it takes in new settings. Nobody asked for that, so a command waits."""
    with (
        sole_owner(out, "following", _SITE_SECONDS),
        sole_owner(out),
        sole_owner(out, "answering", _SITE_SECONDS),
    ):
        yield


def answering(out: Path) -> AbstractContextManager[None]:
    """For a site, while it answers attempts. It starts on none while `is_grading`."""
    return sole_owner(out, "answering", wait=0)


def is_grading(out: Path) -> bool:
    """Whether a command grades in `out`, or waits to."""
    path = _lock_file(out, "grading")
    if not path.exists():
        return False
    try:
        with closing(sqlite3.connect(path, timeout=0)) as lock:
            # Only read, or two who ask at the same moment would take each other for a command.
            lock.execute("PRAGMA user_version")
    except sqlite3.DatabaseError:
        return True
    return False


def _lock_file(out: Path, name: str) -> Path:
    return out / f".{name}.lock"


def _take(lock: sqlite3.Connection) -> None:
    lock.execute("PRAGMA journal_mode = OFF")
    lock.execute("BEGIN EXCLUSIVE")


def _why_not(path: Path, name: str, error: sqlite3.DatabaseError) -> UserError:
    if not isinstance(error, sqlite3.OperationalError):
        return UserError(
            f"{path} should be an empty file, but it is not. Delete it, and try again."
        )
    # SQLite says "locked" on a disk without locks too, so try a file that nobody else knows.
    fresh = path.with_name(f".{os.getpid()}.lock")
    try:
        with closing(sqlite3.connect(fresh, timeout=0, isolation_level=None)) as lock:
            _take(lock)
    except sqlite3.Error as again:
        return UserError(
            f"Files cannot be locked in {path.parent} ({again}), as on some network drives. "
            "Use a folder on a local disk."
        )
    finally:
        fresh.unlink(missing_ok=True)
    return Busy(
        f"Another grader command is {name} in {path.parent}. Wait for it to end, or stop it."
    )
