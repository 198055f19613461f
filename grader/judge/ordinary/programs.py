"""As much of a `Popen` as tests use, for a program that runs in the sandbox."""

import io
import signal
import subprocess
import sys
from typing import Any

from grader.judge.ordinary.dialogue import KILLED, Dialogue, Programs
from grader.judge.ordinary.shell import Step
from grader.sandbox.inside.messages import INTERRUPT

_OUTPUTS = {"stdout": "out", "stderr": "errors"}  # Popen's name, and that in `Progress`


class _Input(io.RawIOBase):
    def __init__(self, dialogue: Dialogue) -> None:
        self._dialogue = dialogue

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._dialogue.type(bytes(data).decode("utf-8", "replace"))
        return len(data)

    def close(self) -> None:
        self._dialogue.close_input()
        super().close()


class _Output(io.RawIOBase):
    def __init__(self, dialogue: Dialogue, field: str) -> None:
        self._dialogue, self._field, self._taken = dialogue, field, 0
        self._unread = io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not (size := self._unread.readinto(buffer)):
            progress = self._dialogue.settle()
            if text := self.take():
                self._unread = io.BytesIO(text.encode("utf-8", "replace"))
            elif progress.code is not None:
                break
            else:
                self._dialogue.await_more(progress, "more output")
        return size

    def take(self) -> str:
        """What has been printed since the last time."""
        text: str = getattr(self._dialogue.so_far, self._field)[self._taken :]
        self._taken += len(text)
        return text


class Program:
    def __init__(
        self, programs: Programs, steps: list[Step], args: Any, options: dict[str, Any]
    ) -> None:
        self.args, self.pid = args, 0
        self.returncode: int | None = None
        self._options = options
        self._is_text = any(map(options.get, ("text", "universal_newlines", "encoding", "errors")))
        mixes_errors = options.get("stderr") == subprocess.STDOUT
        self._dialogue = Dialogue(programs, steps, options, mixes_errors)
        self._outputs = {name: _Output(self._dialogue, field) for name, field in _OUTPUTS.items()}
        self._input = _Input(self._dialogue)  # kept, since dropping it would close it
        self.stdin = self._pipe("stdin", self._input)
        self.stdout = self._pipe("stdout", io.BufferedReader(self._outputs["stdout"]))
        self.stderr = self._pipe("stderr", io.BufferedReader(self._outputs["stderr"]))
        if not self.stdin:
            source: Any = options.get("stdin")
            self._type_all(source.read() if hasattr(source, "read") else None)

    def __enter__(self) -> "Program":
        return self

    def __exit__(self, *error: object) -> None:
        self._dialogue.close_input()
        if not error[0]:
            self.wait()

    def poll(self) -> int | None:
        self.returncode = self._dialogue.settle().code
        for name, output in self._outputs.items():
            place: Any = self._options.get(name)
            if place is None:
                getattr(sys, name).write(output.take())
            elif hasattr(place, "write") and (text := output.take()):
                place.write(text if isinstance(place, io.TextIOBase) else text.encode("utf-8"))
                place.flush()
        return self.returncode

    def wait(self, timeout: float | None = None) -> int:
        while (code := self.poll()) is None:
            if timeout is not None:
                raise subprocess.TimeoutExpired(self.args, timeout)
            self._dialogue.await_more(self._dialogue.so_far, "it to end")
        return code

    def communicate(self, input: Any = None, timeout: float | None = None) -> tuple[Any, Any]:
        self._type_all(input)
        self.wait(timeout)
        return self.stdout and self.stdout.read(), self.stderr and self.stderr.read()

    def send_signal(self, number: int) -> None:
        if self.poll() is None and number == signal.SIGINT:
            self._dialogue.type(INTERRUPT)
        else:
            self._dialogue.kill(-number)

    def terminate(self) -> None:
        self.send_signal(signal.SIGTERM)

    def kill(self) -> None:
        self.send_signal(-KILLED)

    def _pipe(self, name: str, stream: Any) -> Any:
        if self._options.get(name) != subprocess.PIPE:
            return None
        if not self._is_text:
            return stream
        is_input = name == "stdin"
        newline = "\n" if is_input else None
        return io.TextIOWrapper(stream, "utf-8", "replace", newline, write_through=is_input)

    def _type_all(self, given: Any) -> None:
        is_text = isinstance(given, str)
        self._dialogue.type(given if is_text else bytes(given or b"").decode("utf-8", "replace"))
        self._dialogue.close_input()
