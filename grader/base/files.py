"""Reading and writing files. A file that is replaced is never seen half written."""

import contextlib
import errno
import os
import re
import threading
import time
from collections.abc import Mapping
from pathlib import Path

NO_ROOM = (errno.ENOSPC, getattr(errno, "EDQUOT", errno.ENOSPC))
# Names that Windows keeps for devices, whatever their extension.
DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[\d¹²³]) *(\.|$)", re.IGNORECASE)
_PAUSES = (0.02, 0.1, 0.3, 1.0)


def write_file(path: Path, content: str | bytes, private: bool = False) -> None:
    """Replace `path` in one step. Text is written as UTF-8 with its line ends untouched.

    Only its owner can read a `private` file.
    """
    data = content.encode("utf-8") if isinstance(content, str) else content
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.getpid()}-{threading.get_ident()}.tmp")
    try:
        draft.touch(0o600 if private else 0o666)
        draft.write_bytes(data)
        replace_file(draft, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error  # not the draft's name
    finally:
        draft.unlink(missing_ok=True)


def replace_file(draft: Path, path: Path) -> None:
    """On Windows, a virus scanner or an indexer may hold either file for a moment."""
    for pause in _PAUSES if os.name == "nt" else ():
        with contextlib.suppress(PermissionError):
            return os.replace(draft, path)
        time.sleep(pause)
    os.replace(draft, path)


def write_tree(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write files, named by relative paths that the caller has checked, below `folder`."""
    for name, data in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            path.write_bytes(data)
        except OSError as error:  # a full disk's error names no file
            raise OSError(error.errno, error.strerror, str(path)) from error


def read_tree(folder: Path) -> dict[str, bytes]:
    """Read a trusted folder by relative path, leaving out caches and hidden files."""
    files = {}
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder)
        if path.is_file() and not any(p[0] == "." or p == "__pycache__" for p in name.parts):
            files[name.as_posix()] = path.read_bytes()
    return files
