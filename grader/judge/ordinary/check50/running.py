"""`check50.run`. A wait that check50 ends by the clock ends here when the program wants input."""

import numbers
import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from pexpect import EOF, TIMEOUT

from grader.judge.ordinary import shell
from grader.judge.ordinary.check50.errors import Failure, Mismatch, Missing
from grader.judge.ordinary.check50.own_tests import OwnTests
from grader.judge.ordinary.check50.place import Place
from grader.judge.ordinary.check50.scripts import holds_answers
from grader.judge.ordinary.dialogue import Dialogue, Finder
from grader.judge.ordinary.failures import NO_INPUT_LEFT, not_printed
from grader.judge.ordinary.shell import Step
from grader.judge.ordinary.terminal import Terminal
from grader.sandbox.inside.messages import COMMAND, Script
from grader.scores import result
from grader.text import shorten

E = TypeVar("E", bound=Failure)

_LEAST_SECONDS = 3
_PYTEST = re.compile(r"(python[\d.]* +-m +)?pytest ([^|;&<>]*)")
_PYTHON_C = re.compile(r"(?s)python[\d.]* +-c +(.*)")
_NO_PROMPT = "The check waits for a prompt before it types, and your program printed none."
_NOT_REJECTED = "Your program should have asked again after this input, but it ended."


def decimal(number: Any) -> str:
    """A pattern for this number, as long as it is not part of another."""
    before = "" if str(number).startswith("-") else r"(?<![-\d])"
    return before + re.escape(str(number)) + r"(?!\.?\d)"


class Run:
    def __init__(self, command: str, env: Mapping[str, str] | None = None) -> None:
        self._place = place = Place.now()
        self._tests: OwnTests | None = None
        steps, find = self._read(command.strip())
        dialogue = Dialogue(place.programs, steps, {"env": env}, True, find)
        self.process = Terminal(dialogue, {"encoding": "utf-8", "echo": False})

    def stdin(
        self, line: Any, str_line: Any = None, prompt: bool = True, timeout: float = 3
    ) -> "Run":
        if prompt and self._expect(re.compile("(?s).+"), timeout):
            raise self._told(Failure("expected prompt for input, found none"), _NO_PROMPT)
        self.process.sendeof() if line is EOF else self.process.sendline(line)
        return self

    def stdout(
        self,
        output: Any = None,
        str_output: Any = None,
        regex: bool = True,
        timeout: float = 3,
        show_timeout: bool = False,
    ) -> Any:
        if output is None:
            self._wait(timeout)
            return self._unread.lstrip("\n")
        if output is EOF:
            self._wait(timeout)
            if self._unread:
                raise Mismatch(EOF, self._unread)
            return self
        output = output.read() if hasattr(output, "read") else output
        wanted = str(output if str_output is None else str_output)
        is_pattern = regex and str_output is None and not isinstance(output, numbers.Number)
        text = str(output).replace("\n", "\r\n")
        if isinstance(output, numbers.Number):
            text = decimal(output)
        elif not regex:
            text = re.escape(text)
        if ending := self._expect(re.compile(text, re.DOTALL), timeout):
            error = (Mismatch if ending is EOF else Missing)(wanted, self._unread)
            error.report = not_printed(self._place.link, wanted, is_pattern, self._unread)
            raise error
        return self

    def reject(self, timeout: float = 1) -> "Run":
        if not self._expect(EOF, timeout):
            raise self._told(Failure("expected program to reject input"), _NOT_REJECTED)
        return self

    def exit(self, code: int | None = None, timeout: float = 5) -> Any:
        self._wait(timeout)
        if code is None:
            return self.exitcode
        if self.exitcode != code:
            error = Failure(f"expected exit code {code}, not {self.exitcode}")
            codes = f"exit code {code}", f"exit code {self.exitcode}"
            error.report = result.Failure("Exit code 0 means that all went well.", (), *codes)
            if self._tests and self._tests.failure:
                error.report = self._tests.failure
            raise error
        return self

    def kill(self) -> "Run":
        self.process.dialogue.kill()
        return self

    @property
    def _unread(self) -> str:
        return str(self.process.before).replace("\r\n", "\n")

    def _wait(self, timeout: float) -> None:
        if self._expect(EOF, timeout):
            error = Failure("timed out while waiting for program to exit")
            raise self._told(error, NO_INPUT_LEFT) from TIMEOUT(timeout)
        self.exitcode = self.process.exitstatus

    def _expect(self, pattern: Any, seconds: float) -> Any:
        """None if it is found. Otherwise EOF, or TIMEOUT for a program that waits for input."""
        link, endings = self._place.link, [None, EOF, TIMEOUT]
        usual, link.limit = (
            link.limit,
            lambda: link.session.call_limit(max(seconds, _LEAST_SECONDS)),
        )
        try:
            found = self.process.expect_list(
                [pattern, *(e for e in endings[1:] if e is not pattern)]
            )
        finally:
            link.limit = usual
        self._place.crash = self.process.dialogue.so_far.raised
        return TIMEOUT if found and pattern is EOF else endings[found]

    def _told(self, error: E, reason: str) -> E:
        error.report = result.Failure(reason)
        return error

    def _read(self, command: str) -> tuple[list[Step], Finder]:
        place = self._place
        if found := _PYTEST.fullmatch(command):
            self._tests = OwnTests(place, shlex.split(found[2]))
            return [Step(";", script="pytest")], self._tests.run
        if found := _PYTHON_C.fullmatch(command):
            source, *arguments = shlex.split(found[1])
            if not (holds_answers(source) or {*arguments} & {"|", ">", "<", "&&", ";"}):
                script = place.with_files(Script(COMMAND, source), " ".join(arguments))
                return [Step(";", arguments, script=COMMAND)], lambda *given: script
        steps = shell.read_steps(command, True)
        paths = shell.scripts(steps, Path())
        if not steps or not all(p.is_file() or place.programs.folder.file_at(p) for p in paths):
            place.refuse(f"It starts another program: `{shorten(command, 80)}`.")
        return steps, place.find
