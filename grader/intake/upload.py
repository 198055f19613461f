"""Reading a file, folder or archive into memory. No name of a student's is written to disk."""

import bz2
import gzip
import io
import lzma
import os
import re
import stat
import tarfile
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from grader.base.errors import Refused
from grader.text import one_line, shorten

T = TypeVar("T")
MB = 1024 * 1024
MAX_BYTES = 50 * MB
MAX_FILES = 2000
MAX_ZIP_DEPTH = 3
MAX_FOLDER_DEPTH = 30
# Counts junk too: a zipped virtual environment is large, and no reason to refuse.
_MAX_ZIP_RECORDS = 50_000
_MAX_TAR_BYTES, _MAX_TARS = 3 * MAX_BYTES, 10
ARCHIVE = re.compile(r"(?i)\.(zip|tgz|tar([-_ (]+\d+\)?)?(\.(gz|bz2|xz))?)$")
_COMPRESSED: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open}
_COMPRESSED[b"\xfd7zXZ"] = lzma.open

_JUNK = {"__macosx", "__pycache__", "site-packages", "node_modules", "venv"}
_JUNK |= {"thumbs.db", "desktop.ini"}
_DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError)
_DAMAGED_TAR = (*_DAMAGED, tarfile.TarError, lzma.LZMAError, OSError)


@dataclass(frozen=True)
class Entry:
    """One file that has not been read yet. `link` also stands for pipes and devices."""

    name: str
    size: int
    read: Callable[[], bytes]
    link: bool = False


def read_upload(path: Path) -> dict[str, bytes]:
    """The files of one student by relative name, with archives opened and junk left out."""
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
    for name, info in _without_junk(named):
        link = stat.S_ISLNK(info.external_attr >> 16)
        yield Entry(name, info.file_size, partial(_read_member, archive, info), link)


def _tar_entries(data: bytes) -> list[Entry]:
    """A tar has no index, so it is unpacked, up to a limit, before it is listed."""
    for start, opener in _COMPRESSED.items():
        if data.startswith(start):
            with opener(io.BytesIO(data)) as packed:
                data = packed.read(_MAX_TAR_BYTES + 1)
            break
    if len(data) > _MAX_TAR_BYTES:
        raise _too_large()
    archive = tarfile.open(fileobj=io.BytesIO(data), mode="r:", encoding="utf-8")  # noqa: SIM115
    members = list(islice(archive, _MAX_ZIP_RECORDS + 1))
    if len(members) > _MAX_ZIP_RECORDS:
        raise _too_large()

    def read(member: tarfile.TarInfo) -> bytes:
        file = archive.extractfile(member)
        return file.read(member.size) if file else b""

    named = [(member.name, member) for member in members if not member.isdir()]
    return [
        Entry(name, max(member.size, 0), partial(read, member), link=not member.isreg())
        for name, member in _without_junk(named)
    ]


def _without_junk(named: list[tuple[str, T]]) -> Iterator[tuple[str, T]]:
    suffix = "/pyvenv.cfg"
    environments = tuple(name[: 1 - len(suffix)] for name, _ in named if name.endswith(suffix))
    for name, member in named:
        if not (name.endswith("/") or is_junk(name) or name.startswith(environments[:10])):
            yield name, member


class _Upload:
    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        self.count = self.size = self.tars = 0

    def add(self, entries: Iterable[Entry], prefix: str, depth: int) -> None:
        for entry in entries:
            name = prefix + _inside(entry.name)
            data = self._read(entry, name)
            if ARCHIVE.search(name) and self._unzip(name, data, depth):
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
        except _DAMAGED_TAR as error:
            cause = getattr(error, "strerror", None) or "the zip is damaged or has a password"
            raise Refused(f"{_shown(name)} cannot be read: {cause}. Hand it in again.") from error

    def _unzip(self, name: str, data: bytes, depth: int) -> bool:
        """Add an archive's files. A broken one is left as a stray file, since it may not matter."""
        if depth == MAX_ZIP_DEPTH:
            raise Refused(f"{_shown(name)} is inside too many zips. Zip your folder only once.")
        try:
            if name.lower().endswith(".zip"):
                entries = list(zip_entries(open_zip(data)))
            else:
                self.tars += 1
                if self.tars > _MAX_TARS:
                    raise _too_large()
                entries = _tar_entries(data)
        except _DAMAGED_TAR:
            return False
        self.add(entries, f"{name}/", depth + 1)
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
