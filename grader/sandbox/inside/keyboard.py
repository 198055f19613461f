"""The input of a program that a test talks to. It waits for the test's next line."""

import io
import sys
from collections import deque
from collections.abc import Callable
from types import FrameType
from typing import Any, NoReturn

from grader.sandbox.inside.messages import END_OF_INPUT, INTERRUPT, Typed
from grader.sandbox.inside.unpatched import BUILTINS

__builtins__ = BUILTINS


class Abandoned(BaseException):
    """Ends a program that was waiting for input when the test went on to something else."""


class Keyboard(io.RawIOBase):
    def __init__(self, typed: Typed, wait: Callable[[], Typed | None], folder: str) -> None:
        """`wait` gives None if no more will come. The program's files are in `folder`."""
        self._wait, self._folder = wait, folder
        self._keys: deque[memoryview | int] = deque()
        self.is_abandoned = self.is_over = False
        self._add(typed)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not (self._keys or self._is_closed):
            if self.is_abandoned or not (typed := self._wait()):
                self._abandon()
            self._add(typed)
        keys = self._keys.popleft() if self._keys else END_OF_INPUT
        if keys == INTERRUPT:
            raise KeyboardInterrupt
        if isinstance(keys, int):
            return 0
        size = min(len(buffer), len(keys))
        buffer[:size] = keys[:size]
        if size < len(keys):
            self._keys.appendleft(keys[size:])
        return size

    def _add(self, typed: Typed) -> None:
        self._keys += (memoryview(k.encode()) if isinstance(k, str) else k for k in typed.keys)
        self._is_closed = typed.is_closed

    def _abandon(self) -> NoReturn:
        self.is_abandoned = True
        frame: FrameType | None = sys._getframe()
        while frame:
            if frame.f_code.co_filename.startswith(self._folder):
                _Stopper(self, frame)
            frame = frame.f_back
        raise Abandoned


class _Stopper:
    """A tracer that lets no further line run. Else `except:` in a loop would ask again for ever."""

    def __init__(self, keyboard: Keyboard, frame: FrameType) -> None:
        self._keyboard, self._frame = keyboard, frame
        sys.settrace(lambda *event: None)
        frame.f_trace = self

    def __call__(self, frame: FrameType, event: str, argument: Any) -> None:
        if event == "line":
            raise Abandoned

    def __del__(self) -> None:
        """Python drops a tracer that has raised, and an outer `except:` may still be to come."""
        if not self._keyboard.is_over and self._frame.f_trace is None:
            _Stopper(self._keyboard, self._frame)
