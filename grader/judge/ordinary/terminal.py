"""A program in the sandbox as pexpect would show it: on a terminal."""

import contextlib
import re
import signal
from collections.abc import Iterator
from typing import Any

from pexpect import EOF, TIMEOUT
from pexpect.spawnbase import SpawnBase

from grader.judge.ordinary.dialogue import Dialogue
from grader.sandbox.inside.messages import END_OF_INPUT, INTERRUPT

_ALL = 10**9


class Terminal(SpawnBase):  # type: ignore[misc]
    """A wait times out at once if the program is waiting for input, and otherwise never."""

    exitstatus: int | None
    signalstatus: int | None

    def __init__(self, dialogue: Dialogue, options: dict[str, Any]) -> None:
        """`options` are those of `pexpect.spawn`."""
        names = ("timeout", "searchwindowsize", "logfile", "encoding", "codec_errors")
        super().__init__(maxread=_ALL, **{n: options[n] for n in names if n in options})
        self.dialogue, self.echo = dialogue, options.get("echo", True)
        self.closed, self.delayafterread, self.pid = False, None, 0
        self._taken, self._unread = 0, b""

    def __str__(self) -> str:
        """pexpect adds this to the message of each of its errors."""
        return ""

    def expect_list(self, patterns: Any, timeout: Any = -1, *others: Any, **named: Any) -> Any:
        with self._noting([getattr(pattern, "pattern", None) for pattern in patterns], True):
            return super().expect_list(patterns, None, *others, **named)

    def expect_exact(self, patterns: Any, timeout: Any = -1, *others: Any, **named: Any) -> Any:
        with self._noting(patterns if isinstance(patterns, list) else [patterns], False):
            return super().expect_exact(patterns, None, *others, **named)

    def read_nonblocking(self, size: int = 1, timeout: Any = None) -> Any:
        is_alive = self.isalive()
        data, self._unread = self._unread[:size], self._unread[size:]
        if not data:
            self.flag_eof = not is_alive
            raise TIMEOUT("It waits for input.") if is_alive else EOF("It has ended.")
        text = self._decoder.decode(data, final=False)
        self._log(text, "read")
        return text

    def isalive(self) -> bool:
        code, out, *_ = self.dialogue.settle()
        self._show(out[self._taken :])
        self._taken = max(self._taken, len(out))
        self.terminated = code is not None
        if code is not None:
            self.exitstatus, self.signalstatus = (code, None) if code >= 0 else (None, -code)
        return code is None

    def send(self, keys: str | bytes) -> int:
        text = _as_text(keys)
        self._log(self._coerce_send_string(keys), "send")
        for part in re.split("([\x03\x04])", text.replace("\r", "\n")):
            if part in (chr(END_OF_INPUT), chr(INTERRUPT)):
                self.dialogue.type(ord(part))
            elif part:
                if self.echo and self.isalive():
                    self._show(part)
                self.dialogue.type(part)
        return len(keys)

    write = send

    def sendline(self, line: str | bytes = "") -> int:
        return self.send(line + "\n" if isinstance(line, str) else line + b"\n")

    def sendcontrol(self, letter: str) -> int:
        return self.send(chr(ord(letter.upper()) & 0x1F))

    def sendeof(self) -> None:
        self.dialogue.type(END_OF_INPUT)

    def sendintr(self) -> None:
        self.dialogue.type(INTERRUPT)

    def setecho(self, state: bool) -> None:
        self.echo = state

    def eof(self) -> bool:
        return bool(self.flag_eof)

    def wait(self) -> int | None:
        while self.isalive():
            self.dialogue.await_more(self.dialogue.so_far, "it to end")
        return self.exitstatus

    def kill(self, number: int) -> None:
        self.sendintr() if number == signal.SIGINT else self.dialogue.kill(-number)

    def terminate(self, force: bool = False) -> bool:
        self.isalive()
        self.dialogue.kill(-1)  # as by SIGHUP
        return not self.isalive()

    def close(self, force: bool = True) -> None:
        self.closed = self.terminate()

    def __exit__(self, *error: object) -> None:
        self.dialogue.kill(-1) if error[0] else self.close()

    @contextlib.contextmanager
    def _noting(self, wanted: list[Any], is_pattern: bool) -> Iterator[None]:
        """Keep what the test was waiting for with its error, for the report."""
        try:
            yield
        except (EOF, TIMEOUT) as error:
            if texts := [_as_text(one) for one in wanted if isinstance(one, str | bytes)]:
                error.grader_wanted = texts[0], is_pattern, _as_text(self.before)
            raise

    def _show(self, text: str) -> None:
        self._unread += text.replace("\n", "\r\n").encode("utf-8", "replace")


def _as_text(text: str | bytes) -> str:
    return text if isinstance(text, str) else text.decode("utf-8", "replace")
