"""Running another grader's own command, on code that is made from the instructor's solution."""

import contextlib
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from grader.author.importers.draft import Files
from grader.author.suites.own_runner import run_command
from grader.base.files import write_tree

_MOST_SECONDS = 600


def installed(command: str) -> str | None:
    """Its path, if it is beside the grader or on the PATH."""
    places = [os.path.dirname(sys.executable), *os.get_exec_path()]
    return shutil.which(command, path=os.pathsep.join(places))


@contextlib.contextmanager
def folder_of(files: Files) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        write_tree(folder := Path(temporary).resolve() / "copy", files)
        folder.mkdir(exist_ok=True)
        yield folder


def run(command: Sequence[str], folder: Path) -> str:
    """The end of what it printed. Its own Python comes first on its PATH."""
    return run_command(command, b"", folder, folder.parent, _MOST_SECONDS) or ""
