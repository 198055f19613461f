"""The student's stdin and stdout: real text streams, with nothing behind them."""

import contextlib
import io
import sys
from typing import Any

from grader.sandbox.inside.unpatched import BUILTINS

__builtins__ = BUILTINS

KEPT_BYTES = 1024 * 1024


class InputRequested(BaseException):
    """Not an `Exception`, so that a loop which asks again after bad input lets it through."""


class _Keyboard(io.RawIOBase):
    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        raise InputRequested("nobody is there to answer input()")


class _Screen(io.RawIOBase):
    """Keeps the start of what is written, and counts the rest."""

    def __init__(self) -> None:
        self.kept = bytearray()
        self.size = 0

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 1

    def close(self) -> None:
        """Stay open when student code wraps the stream anew and drops the old wrapper."""

    def write(self, data: Any) -> int:
        self.kept += data[: KEPT_BYTES - len(self.kept)]
        self.size += len(data)
        return len(data)


class Console:
    def __init__(self) -> None:
        self.screen, self._errors = _Screen(), _Screen()
        self._streams: tuple[Any, ...] = ()

    def reset(self) -> None:
        """Empty the screen, and undo what student code did to the streams."""
        self.text()
        if self._streams != (sys.stdin, sys.stdout, sys.stderr):
            streams = (
                io.BufferedReader(_Keyboard()),
                io.BufferedWriter(self.screen),
                io.BufferedWriter(self._errors),
            )
            self._streams = tuple(
                io.TextIOWrapper(stream, "utf-8", "backslashreplace", "\n") for stream in streams
            )
            sys.stdin, sys.stdout, sys.stderr = self._streams
        self.screen.kept.clear()
        self._errors.kept.clear()
        self.screen.size = 0

    def text(self) -> str:
        """What has been printed since the last reset."""
        try:
            sys.stdout.flush()
        except (ValueError, AttributeError, OSError):
            self._streams = ()
        return self.screen.kept.decode("utf-8", "replace")

    def take(self) -> str:
        """What has been printed, which is then forgotten."""
        text = self.text()
        self.screen.kept.clear()
        return text

    def take_errors(self) -> str:
        with contextlib.suppress(ValueError, AttributeError, OSError):
            sys.stderr.flush()
        text = self._errors.kept.decode("utf-8", "replace")
        self._errors.kept.clear()
        return text
