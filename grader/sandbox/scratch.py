"""Making, measuring and removing scratch folders, whatever student code has done to them."""

import contextlib
import itertools
import os
import platform
import sys
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from grader.base.errors import GraderError
from grader.base.files import NO_ROOM
from grader.sandbox.inside.unpatched import BUILTINS

__builtins__ = BUILTINS

MAX_ENTRIES = 4000
_BLOCK = 4096


def is_overfull(folder: Path, pid: int, limit: int) -> bool:
    """Whether the folder, with what the process keeps of deleted files, passes `limit` bytes."""
    size, entries, waiting = _deleted_bytes(folder, pid, limit), 0, [str(folder)]
    while waiting and size <= limit:
        try:
            with os.scandir(waiting.pop()) as listing:
                for entry in listing:
                    if (entries := entries + 1) > MAX_ENTRIES:
                        return True
                    if entry.is_dir(follow_symlinks=False):
                        waiting.append(entry.path)
                    size += entry.stat(follow_symlinks=False).st_size
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:  # made unreadable, or nested too deeply to name
            return True
    return size > limit + _BLOCK * entries


def _deleted_bytes(folder: Path, pid: int, limit: int) -> int:
    if sys.platform != "linux":
        return 0
    size = 0
    with contextlib.suppress(OSError):
        maps = Path(f"/proc/{pid}/maps").read_bytes().splitlines()
        if any(line.endswith(b" (deleted)") and bytes(folder) in line for line in maps):
            return 2 * limit  # its size cannot be seen, so it counts as too much
        for descriptor in Path(f"/proc/{pid}/fd").iterdir():
            with contextlib.suppress(FileNotFoundError):
                info = descriptor.stat()
                size += info.st_size if info.st_nlink == 0 else 0
    return size


def remove(folder: Path) -> None:
    """Like `shutil.rmtree`, but for any depth and any permissions: it flattens as it goes."""
    spare_names = (folder / f"{number}.removing" for number in itertools.count())
    waiting = [folder]
    with contextlib.suppress(OSError):  # Windows may hold a killed process's files a little longer
        while waiting:
            current = waiting.pop()
            for entry in list(os.scandir(current)):
                if not entry.is_dir(follow_symlinks=False):
                    os.unlink(entry.path)
                    continue
                os.chmod(entry.path, 0o700)
                waiting.append(next(name for name in spare_names if not os.path.lexists(name)))
                os.rename(entry.path, waiting[-1])
            if current != folder:
                current.rmdir()
        folder.rmdir()


def own_folder() -> Path:
    """A new temporary folder. If this process is killed, the next one to call this removes it."""
    # The number of a process means nothing on another machine that shares the folder.
    prefix = f"grader-{zlib.crc32(_machine().encode('utf-8', 'replace')):08x}-"
    for old in Path(tempfile.gettempdir()).glob(f"{prefix}*"):
        pid = old.name.removeprefix(prefix).partition("-")[0]
        if pid.isdecimal() and not old.is_symlink() and _is_mine(old) and not _is_running(int(pid)):
            remove(old)
    with needing_room():
        return Path(tempfile.mkdtemp(prefix=f"{prefix}{os.getpid()}-")).resolve()


@contextlib.contextmanager
def temporary_folder() -> Iterator[Path]:
    folder = own_folder()
    try:
        with needing_room():
            yield folder
    finally:
        remove(folder)


def _machine() -> str:
    """Containers count as machines of their own."""
    namespace = Path("/proc/self/ns/pid")
    return platform.node() + (os.readlink(namespace) if namespace.is_symlink() else "")


def _is_mine(path: Path) -> bool:
    with contextlib.suppress(OSError):
        return not hasattr(os, "getuid") or path.lstat().st_uid == os.getuid()
    return False


def _is_running(pid: int) -> bool:
    if sys.platform == "linux":
        return os.path.exists(f"/proc/{pid}")
    import psutil

    return psutil.pid_exists(pid)


@contextlib.contextmanager
def needing_room() -> Iterator[None]:
    """Around work in the temporary folder: say so if that is full."""
    try:
        yield
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        raise GraderError(
            f"The temporary folder {tempfile.gettempdir()} is full. Make room there, or name "
            "another one in the environment variable TMPDIR."
        ) from error
