"""Reading a file, folder or zip into memory. Nothing that a student names is written to disk."""

import io
import os
import re
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from grader.base.errors import Refused
from grader.base.text import one_line, shorten

MB = 1024 * 1024
MAX_BYTES = 50 * MB
MAX_FILES = 2000
MAX_ZIP_DEPTH = 3
MAX_FOLDER_DEPTH = 30
# Counts junk too: a zipped virtual environment is large, and no reason to refuse.
_MAX_ZIP_RECORDS = 50_000

_JUNK = {"__macosx", "__pycache__", "site-packages", "node_modules", "venv"}
_JUNK |= {"thumbs.db", "desktop.ini"}
_DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError)


@dataclass(frozen=True)
class Entry:
    """One file that has not been read yet. `link` also stands for pipes and devices."""

    name: str
    size: int
    read: Callable[[], bytes]
    link: bool = False


def read_upload(path: Path) -> dict[str, bytes]:
    """The files of one student by relative name, with zips opened and junk left out."""
    return gather(folder_entries(path) if is_folder(path) else [file_entry(path, path.name)])


def gather(entries: Iterable[Entry]) -> dict[str, bytes]:
    """Read entries within the limits, or raise `Refused`."""
    upload = _Upload()
    upload.add(entries, prefix="", depth=0)
    return upload.files


def is_folder(path: Path) -> bool:
    return stat.S_ISDIR(path.lstat().st_mode)


def is_junk(name: str) -> bool:
    """Whether a path is, or lies in, something that tools leave behind."""
    return any(
        part.lower() in _JUNK or (part.startswith(".") and part not in (".", ".."))
        for part in name.split("/")
    )


def file_entry(path: Path, name: str) -> Entry:
    info = path.lstat()
    read = partial(_read_file, path, info.st_size)
    return Entry(name, info.st_size, read, link=not stat.S_ISREG(info.st_mode))


def folder_entries(folder: Path, prefix: str = "") -> Iterator[Entry]:
    """Every file below a folder, without following links."""
    try:
        if prefix.count("/") > MAX_FOLDER_DEPTH:
            raise OSError(0, "its folders are nested too deeply")
        paths = sorted(folder.iterdir())
    except OSError as error:
        yield Entry(prefix or folder.name, 0, partial(_fail, error))
        return
    for path in paths:
        name = prefix + path.name
        if is_junk(path.name):
            continue
        if not is_folder(path):
            yield file_entry(path, name)
        elif not os.path.lexists(path / "pyvenv.cfg"):
            yield from folder_entries(path, name + "/")


def open_zip(data: bytes) -> zipfile.ZipFile:
    """Raises `Refused` for a zip whose mere listing would take long."""
    if data.count(b"PK\x01\x02") > _MAX_ZIP_RECORDS:
        raise _too_large()
    return zipfile.ZipFile(io.BytesIO(data))


def zip_entries(archive: zipfile.ZipFile) -> Iterator[Entry]:
    named = [(zip_name(info), info) for info in archive.infolist()]
    suffix = "/pyvenv.cfg"
    environments = tuple(name[: 1 - len(suffix)] for name, _ in named if name.endswith(suffix))
    for name, info in named:
        if name.endswith("/") or is_junk(name) or name.startswith(environments[:10]):
            continue
        link = stat.S_ISLNK(info.external_attr >> 16)
        yield Entry(name, info.file_size, partial(_read_member, archive, info), link)


class _Upload:
    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        self.count = self.size = 0

    def add(self, entries: Iterable[Entry], prefix: str, depth: int) -> None:
        for entry in entries:
            name = prefix + _inside(entry.name)
            data = self._read(entry, name)
            if name.lower().endswith(".zip") and self._unzip(name, data, depth):
                continue
            if self.files.setdefault(name, data) != data:
                raise Refused(f"Two different files are called {_shown(name)}. Hand in only one.")

    def _read(self, entry: Entry, name: str) -> bytes:
        if entry.link:
            raise Refused(f"{_shown(name)} is a link, not a file. Hand in the file itself.")
        self.count += 1
        self.size += entry.size
        if self.count > MAX_FILES or self.size > MAX_BYTES:
            raise _too_large()
        try:
            return entry.read()
        except (OSError, *_DAMAGED) as error:
            cause = getattr(error, "strerror", None) or "the zip is damaged or has a password"
            raise Refused(f"{_shown(name)} cannot be read: {cause}. Hand it in again.") from error

    def _unzip(self, name: str, data: bytes, depth: int) -> bool:
        """Add a zip's files. A broken zip is left as a stray file, since it may not matter."""
        if depth == MAX_ZIP_DEPTH:
            raise Refused(f"{_shown(name)} is inside too many zips. Zip your folder only once.")
        try:
            archive = open_zip(data)
        except _DAMAGED:
            return False
        with archive:
            self.add(zip_entries(archive), f"{name}/", depth + 1)
        return True


def _too_large() -> Refused:
    return Refused(
        f"The submission is too large: the limit is {MAX_BYTES // MB} MB and {MAX_FILES:,} files, "
        "unpacked. Hand in only the files that the handout asks for."
    )


def _inside(name: str) -> str:
    """The name in a normal form, provided that it stays inside its folder."""
    name = name.replace("\\", "/")
    parts = [part for part in name.split("/") if part not in ("", ".")]
    if ".." in parts or not parts or re.match("/|[A-Za-z]:/", name):
        raise Refused(f"The path {_shown(name)} leaves the submission's folder. Zip it again.")
    return unicodedata.normalize("NFC", "/".join(parts)).encode("utf-8", "replace").decode("utf-8")


def _shown(name: str) -> str:
    return shorten(one_line(name), 120)


def zip_name(info: zipfile.ZipInfo) -> str:
    """Many tools write UTF-8 names without setting the flag that says so."""
    name = info.filename
    if not info.flag_bits & 0x800:
        try:
            name = name.encode("cp437").decode("utf-8")
        except UnicodeError:
            name = info.filename
    return unicodedata.normalize("NFC", name.replace("\\", "/"))


def _read_member(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> bytes:
    # Only these two methods can be unpacked without trusting the size that the zip claims.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise OSError(0, "the zip uses an unusual compression method instead of Deflate")
    with archive.open(info) as member:
        return member.read(info.file_size)


def _read_file(path: Path, size: int) -> bytes:
    flags = sum(getattr(os, flag, 0) for flag in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))
    with open(os.open(path, os.O_RDONLY | flags), "rb") as file:
        return file.read(size) or b""


def _fail(error: OSError) -> bytes:
    raise error
