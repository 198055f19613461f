"""What both kinds of release are made of: the runner, its requirements, and a zip."""

import io
import zipfile
from collections.abc import Collection, Mapping
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

import grader
from grader.exercise import Exercise
from grader.storage import read_tree
from grader.tomlfile import read_toml

_PROJECT = "cards-and-dice"
_PACKAGE = Path(grader.__file__).resolve().parent
# `bundled` is a whole course, and `author` has the solution of the sample exercise.
_NEVER_SHIPPED = {"bundled", "author", "__pycache__"}
# Only for rosters, mail, due dates and progress bars.
_NOT_NEEDED = {"css-inline", "python-calamine", "rich", "tzdata"}


def template(name: str) -> bytes:
    """One of our files, with LF line ends however it was checked out."""
    return (_PACKAGE / "author" / "templates" / name).read_bytes().replace(b"\r\n", b"\n")


def runner_files(prefix: str) -> dict[str, bytes]:
    """This very copy of the grader, as the package `grader` below `prefix`."""
    files: dict[str, bytes] = {}
    for path in _PACKAGE.iterdir():
        if path.is_dir() and path.name not in _NEVER_SHIPPED and not path.name.startswith("."):
            files |= {f"{path.name}/{name}": data for name, data in read_tree(path).items()}
        elif path.suffix == ".py":
            files[path.name] = path.read_bytes()
    return {f"{prefix}/grader/{n}": data.replace(b"\r\n", b"\n") for n, data in files.items()}


def requirements(exercise: Exercise) -> bytes:
    """For pip: what grading one submission needs. Never the grader itself, which is shipped."""
    needed = [
        need
        for need in map(Requirement, _dependencies())
        if need.name not in _NOT_NEEDED and "extra" not in str(need.marker)
    ]
    needed += map(Requirement, exercise.manifest.packages)
    return "".join(sorted(f"{need}\n" for need in needed)).encode("utf-8")


def _dependencies() -> list[str]:
    """Those of this very copy: from the wheel's metadata beside it, or else from the checkout."""
    for installed in metadata.distributions(name=_PROJECT, path=[str(_PACKAGE.parent)]):
        return installed.requires or []
    return list(read_toml(_PACKAGE.parent / "pyproject.toml")["project"]["dependencies"])


def zipped(files: Mapping[str, bytes], executable: Collection[str] = ()) -> bytes:
    """The same files always give the same bytes."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name in sorted(files):
            entry = zipfile.ZipInfo(name, (2020, 1, 1, 12, 0, 0))
            entry.create_system = 3  # Unix, or the permissions would be ignored
            entry.external_attr = (0o100755 if name in executable else 0o100644) << 16
            archive.writestr(entry, files[name], zipfile.ZIP_DEFLATED)
    return data.getvalue()
