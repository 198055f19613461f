"""Finding and reading submissions in a folder that a student can change at any moment.

Every path is opened one step at a time without following links, and a file is read only while
it is exactly the one that was listed. So its content is never newer than the time it is given.
"""

import contextlib
import fcntl
import hashlib
import itertools
import os
import signal
import stat
import sys
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from grader.base.errors import Refused
from grader.intake import inbox as layout
from grader.intake.upload import ARCHIVE, MAX_FILES, MAX_FOLDER_DEPTH, Entry, gather, is_junk
from grader.text import one_line, shorten

_UNFINISHED = (".part", ".filepart", ".partial", ".crdownload", "~")
_COPIED_TOGETHER = 2  # seconds
_CLOSED = "it is closed to the robot. Open it with `chmod -R g+rX`, or use `grader submit`"

Listing = dict[str, os.stat_result]  # by relative path; a closed folder is also there with a "/"


class Changed(Exception):
    """The files changed after they were listed."""


@dataclass(frozen=True)
class InboxItem:
    """One submission as it lies in the inbox."""

    inbox: Path
    folder: str  # relative to the inbox
    name: str  # of a zip or a subfolder; empty for the files that lie loose in the folder
    listing: Listing
    folder_changed: float = 0
    problem: str = ""

    @property
    def source(self) -> str:
        return ascii(f"{self.folder}/{self.name}")[1:-1]

    @property
    def signature(self) -> str:
        facts = sorted((name, _identity(info)) for name, info in self.listing.items())
        return hashlib.sha256(ascii((facts, self.problem)).encode()).hexdigest()

    @property
    def changed(self) -> float:
        """The latest ctime. Writing, renaming and linking all set it, and nothing sets it back."""
        return _latest(self.listing) or self.folder_changed

    @property
    def written(self) -> float:
        """The latest mtime. It tells a new copy from a `chmod`, and is no proof of time."""
        return max((info.st_mtime for info in self._files().values()), default=0)

    @property
    def commit(self) -> str:
        """The commit that was pushed, if this is a push."""
        pushed = "/" in self.folder and layout.PUSHED.fullmatch(self.name)
        return pushed["commit"] if pushed else ""

    @property
    def whole(self) -> bool:
        """Whether it appeared in one step."""
        return bool(self.commit or layout.SUBMITTED.fullmatch(self.name))

    def without(self, names: Collection[str]) -> "InboxItem":
        return replace(
            self, listing={n: info for n, info in self.listing.items() if n not in names}
        )

    def being_written(self) -> bool:
        """Whether a program has a file open for writing. Only root and the owner can tell."""
        if sys.platform == "linux":
            for name in self._files():
                try:
                    with _opened(self.inbox, f"{self.folder}/{name}") as file:
                        fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)  # the default would kill
                        fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
                except BlockingIOError:
                    return True
                except OSError:
                    continue
        return False

    def read(self, student: int | None) -> dict[str, bytes]:
        """The upload of the user `student`. Raises `Refused` or `Changed`."""
        if self.problem:
            raise Refused(self.problem)
        home = os.lstat(self.inbox / self.folder.partition("/")[0])
        staff = {0, os.geteuid(), self.inbox.stat().st_uid}
        students = {student, home.st_uid} - staff
        entries = []
        for name, info in self._files().items():
            if name.endswith("/"):
                raise Refused(f"{shorten(one_line(name), 120)} cannot be read: {_CLOSED}.")
            # A second name for a file of the staff's could be a way to read it.
            if info.st_uid not in students and (info.st_uid not in staff or info.st_nlink > 1):
                raise Refused(
                    f"{shorten(one_line(name), 120)} is a link, or belongs to another user. "
                    "Copy your own file into the inbox."
                )
            shown = "push.zip" if self.commit else name
            read = partial(self._read, name, info)
            entries.append(Entry(shown, info.st_size, read, link=not stat.S_ISREG(info.st_mode)))
        upload = gather(entries)
        if self.whole:
            return {name.partition("/")[2] or name: data for name, data in upload.items()}
        return upload

    def _files(self) -> Listing:
        listed = self.listing.items()
        return {n: info for n, info in listed if n[-1] == "/" or not stat.S_ISDIR(info.st_mode)}

    def _read(self, name: str, listed: os.stat_result) -> bytes:
        try:
            with _opened(self.inbox, f"{self.folder}/{name}") as descriptor:
                if _identity(os.fstat(descriptor)) != _identity(listed):
                    raise Changed
                with open(descriptor, "rb", closefd=False) as file:
                    data = file.read(listed.st_size)
                if _identity(os.fstat(descriptor)) != _identity(listed):
                    raise Changed
        except PermissionError:
            raise OSError(0, _CLOSED) from None
        except OSError as error:
            raise Changed from error
        if self.commit and not data.endswith(self.commit.encode()):  # as `git archive` signs it
            raise OSError(0, "it did not come from a push")
        return data


def find_items(inbox: Path, folder: str, required: Collection[str]) -> list[InboxItem]:
    """Each zip is one submission, as is each subfolder with a required file, and all the rest."""
    item = partial(InboxItem, inbox, folder)
    listing: Listing = {}
    with _opened(inbox, folder, os.O_DIRECTORY) as descriptor:
        changed = os.fstat(descriptor).st_ctime
        try:
            _list(descriptor, "", listing, itertools.count())
        except Refused as error:
            return [item("", {}, changed, str(error))]

    groups: dict[str, Listing] = {}
    for name, info in listing.items():
        groups.setdefault(name.partition("/")[0], {})[name] = info
    main = _latest({name: listing[name] for name in required if name in listing})
    items = []
    loose: Listing = {}
    for name, group in groups.items():
        is_zip = ARCHIVE.search(name) and stat.S_ISREG(group[name].st_mode)
        holds_work = any(path.rpartition("/")[2] in required for path in group if "/" in path)
        # An `old` folder that came along with the work is not a later attempt.
        if is_zip or (holds_work and abs(_latest(group) - main) > _COPIED_TOGETHER):
            items.append(item(name, group))
        else:
            loose |= group
    # Beside other submissions, a stray README is none.
    rest = item("", loose, changed)
    endings = ("/", *(os.path.splitext(name)[1] for name in required)) if items else ""
    if any(name.lower().endswith(endings) for name in rest._files()):
        items.append(rest)
    return items


def _list(descriptor: int, prefix: str, listing: Listing, looked_at: Iterator[int]) -> None:
    with os.scandir(descriptor) as entries:
        for entry in entries:
            if next(looked_at) > MAX_FILES or prefix.count("/") > MAX_FOLDER_DEPTH:
                raise Refused(
                    f"Your inbox folder holds more than {MAX_FILES:,} files, or folders that are "
                    "nested too deeply. Delete what is not your work."
                )
            if is_junk(entry.name) or entry.name.endswith(_UNFINISHED):
                continue
            name = prefix + entry.name
            try:
                listing[name] = entry.stat(follow_symlinks=False)
                if stat.S_ISDIR(listing[name].st_mode):
                    with _closing(_open(entry.name, os.O_DIRECTORY, descriptor)) as inner:
                        listing[name] = os.fstat(inner)
                        _list(inner, name + "/", listing, looked_at)
                        if _identity(os.fstat(inner)) != _identity(listing[name]):
                            raise Changed
            except (FileNotFoundError, NotADirectoryError):
                raise Changed from None
            except PermissionError:
                listing[name + "/"] = listing.get(name) or os.fstat(descriptor)


@contextlib.contextmanager
def _opened(inbox: Path, path: str, flags: int = 0) -> Iterator[int]:
    *folders, last = path.split("/")
    with contextlib.ExitStack() as stack:
        parent = stack.enter_context(_closing(os.open(inbox, os.O_RDONLY | os.O_DIRECTORY)))
        for name in folders:
            parent = stack.enter_context(_closing(_open(name, os.O_DIRECTORY, parent)))
        yield stack.enter_context(_closing(_open(last, flags, parent)))


def _open(name: str, flags: int, parent: int) -> int:
    return os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | flags, dir_fd=parent)


@contextlib.contextmanager
def _closing(descriptor: int) -> Iterator[int]:
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _identity(info: os.stat_result) -> tuple[int, ...]:
    return info.st_ino, info.st_mode, info.st_size, info.st_ctime_ns


def _latest(listing: Listing) -> float:
    return max((info.st_ctime for info in listing.values()), default=0)
