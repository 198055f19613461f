"""Keeping the files of a test's folder and of the student's folder alike. Both ends use it."""

import re
from os import O_RDWR, O_WRONLY, scandir
from pathlib import Path
from typing import Any

from grader.sandbox.inside.unpatched import BUILTINS

__builtins__ = BUILTINS

Changes = tuple[
    tuple[str, bytes | bool], ...
]  # a name, with its bytes; True: a folder; False: gone

_WRITING = ("os.mkdir", "os.remove", "os.rename", "os.rmdir", "os.truncate", "sqlite3.connect")
_CODE = re.compile(r"(?i)\.(py[cdwz]?|so|pth|dll|dylib)$|(^|/)(__pycache__|pytest\.ini)($|/)")
_PLAIN_PART = re.compile(
    r"(?i)(?!(con|prn|aux|nul|com\d|lpt\d)(\.|$))[^\x00-\x1f\\:]{0,199}[^\x00-\x1f\\:. ]"
)
_MOST_FILES = 2000


def is_writing(event: str, details: tuple[Any, ...]) -> bool:
    """Whether an audit event may change a file."""
    return bool(details[2] & (O_WRONLY | O_RDWR)) if event == "open" else event in _WRITING


class Folder:
    def __init__(self, path: str) -> None:
        self.path = Path(path)
        self.is_in_use = False  # whether anything has been written, so that it is worth a look
        self._seen = self._listing()
        self.private = {name for name, state in self._seen.items() if state}  # never yet sent

    def changes(self) -> Changes:
        if not self.is_in_use:
            return ()
        before, self._seen = self._seen, self._listing()
        names = sorted(n for n in before | self._seen if before.get(n, 0) != self._seen.get(n, 0))
        self.private -= set(names)
        return tuple((name, self._read(name)) for name in names)

    def send(self, name: str) -> None:
        """Have the next `changes` hold this file, or all in this folder."""
        for found in [n for n in self._seen if n == name or n.startswith(f"{name}/")]:
            if found in self.private or not self._seen[found]:
                del self._seen[found]
                self.is_in_use = True

    def withhold(self, names: list[str]) -> None:
        """Keep these new files out of `changes`, until they are sent or written again."""
        listing = self._listing() if names else {}
        self._seen |= (found := {name: listing[name] for name in names if name in listing})
        self.private |= found.keys()

    def apply(self, changes: Changes, keep_private: bool) -> None:
        """No code is ever written, and nothing outside the folder."""
        for name, content in sorted(changes, reverse=True)[:_MOST_FILES]:
            is_plain = all(map(_PLAIN_PART.fullmatch, name.split("/"))) and not _CODE.search(name)
            is_private = keep_private and name.casefold() in map(str.casefold, self.private)
            if is_plain and not is_private:
                self._write(self.path / name, content)
        if changes:
            self._seen = self._listing()

    def _write(self, path: Path, content: bytes | bool) -> None:
        try:
            if content is False:
                path.rmdir() if path.is_dir() else path.unlink()
                return
            (path if content is True else path.parent).mkdir(parents=True, exist_ok=True)
            if type(content) is bytes:
                path.write_bytes(content)
        except OSError:  # the test will find the file missing
            return

    def _read(self, name: str) -> bytes | bool:
        if name not in self._seen:
            return False
        return (self.path / name).read_bytes() if self._seen[name] else True

    def _listing(self) -> dict[str, tuple[int, ...]]:
        """Each file's size and time, and () for each folder."""
        found: dict[str, tuple[int, ...]] = {}
        waiting = [""]
        while waiting and len(found) < _MOST_FILES:
            with scandir(self.path / (prefix := waiting.pop())) as entries:
                for entry in entries:
                    if entry.is_symlink() or _CODE.search(name := prefix + entry.name):
                        continue
                    if entry.is_dir():
                        found[name] = ()
                        waiting.append(f"{name}/")
                    elif entry.is_file():
                        found[name] = entry.stat().st_size, entry.stat().st_mtime_ns
        return found
