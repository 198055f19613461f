"""Measuring and removing a scratch folder, whatever student code has done to it."""

import contextlib
import itertools
import os
import sys
from pathlib import Path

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
