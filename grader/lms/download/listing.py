"""The files of a class's folder or zip, named from its top and not yet read."""

import os
import unicodedata
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from grader.base.errors import UserError
from grader.intake.upload import (
    MAX_BYTES,
    Entry,
    folder_entries,
    is_folder,
    is_junk,
    open_zip,
    zip_entries,
    zip_name,
)


@dataclass(frozen=True)
class Listing:
    files: list[Entry]
    # The folders directly below a prefix, empty ones too, and whether each has a .git.
    folders_in: Callable[[str], dict[str, bool]]
    prefix: str = ""
    opens_zips: bool = True  # not in a zip that was itself opened so, as one can hold itself

    def folders(self) -> dict[str, bool]:
        return self.folders_in(self.prefix)

    def inside(self, name: str) -> "Listing":
        """What the folder or zip called `name` holds. Nothing, if it is neither."""
        if file := next((file for file in self.files if file.name == name), None):
            return _inner_zip(file) if self.opens_zips else _NOTHING
        top = f"{name}/"
        files = [replace(f, name=f.name[len(top) :]) for f in self.files if f.name.startswith(top)]
        return replace(self, files=files, prefix=self.prefix + top)


_NOTHING = Listing([], lambda prefix: {})


@contextmanager
def open_listing(path: Path, skip: Iterable[Path] = ()) -> Iterator[Listing]:
    """`skip` names files and folders that are not work, should they lie inside `path`."""
    if path.is_dir():
        yield _folder_listing(path.resolve(), {other.resolve() for other in skip})
        return
    try:
        archive = zipfile.ZipFile(path)
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror or error}.") from error
    except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
        raise UserError(
            f"{path} is neither a folder nor a complete zip. If it is a download, fetch it again. "
            "For one student's file, use `grader grade`."
        ) from error
    with archive:
        yield _zip_listing(archive)


def _zip_listing(archive: zipfile.ZipFile) -> Listing:
    names = [_normal(zip_name(info)) for info in archive.infolist()]
    files = [replace(entry, name=_normal(entry.name)) for entry in zip_entries(archive)]
    return Listing(files, lambda prefix: _zip_folders(names, prefix))


def _inner_zip(file: Entry) -> Listing:
    """It may be a student's, so it is opened only within a student's limits."""
    if file.name.lower().endswith(".zip") and not file.link and file.size <= MAX_BYTES:
        with suppress(Exception):  # Whatever is wrong with it is told when it is graded.
            return replace(_zip_listing(open_zip(file.read())), opens_zips=False)
    return _NOTHING


def _folder_listing(root: Path, skip: set[Path]) -> Listing:
    inner = [path.relative_to(root) for path in skip if root in path.parents]
    skipped = tuple(f"{_normal(path.as_posix())}/" for path in inner)
    files = [replace(entry, name=_normal(entry.name)) for entry in folder_entries(root)]
    on_disk = {"": root}

    def folders_in(prefix: str) -> dict[str, bool]:
        found = {}
        for path in sorted(on_disk[prefix].iterdir()):
            if is_folder(path) and not is_junk(path.name) and path not in skip:
                on_disk[f"{prefix}{_normal(path.name)}/"] = path
                found[_normal(path.name)] = os.path.lexists(path / ".git")
        return found

    return Listing([f for f in files if not f"{f.name}/".startswith(skipped)], folders_in)


def _zip_folders(names: list[str], prefix: str) -> dict[str, bool]:
    found: dict[str, bool] = {}
    for name in names:
        top, slash, rest = name.removeprefix(prefix).partition("/")
        if name.startswith(prefix) and slash and not is_junk(top):
            found[top] = found.get(top, False) or rest.partition("/")[0] == ".git"
    return found


def _normal(name: str) -> str:
    name = name.encode("utf-8", "replace").decode("utf-8")
    return unicodedata.normalize("NFC", name).removeprefix("./")
