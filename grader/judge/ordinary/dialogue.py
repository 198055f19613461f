"""A test's `python FILE`, run in the sandbox in place of a process of its own.

The program runs only when the test looks at it, and then until it ends or waits for input. So
nothing depends on the clock. One program can wait at a time. If a test comes back to an earlier
one, that is run again from its start, with all that was typed.
"""

import contextlib
import io
import os
import runpy
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from grader.judge.bridge.link import Link
from grader.judge.ordinary import shell
from grader.judge.ordinary.imports import StudentImports
from grader.judge.ordinary.shell import Ended, Step
from grader.judge.ordinary.workfolder import WorkFolder
from grader.judge.session.failed import CheckFailed
from grader.sandbox.inside.messages import (
    COMMAND,
    END_OF_INPUT,
    INTERRUPT,
    RESUME,
    Patch,
    Script,
    Typed,
)
from grader.sandbox.inside.surroundings import swap
from grader.sandbox.process import Raised, Stopped
from grader.scores.result import Failure

KILLED = -9
_KEYS = {
    END_OF_INPUT: "(end of input: Ctrl+D, or on Windows Ctrl+Z and Enter)",
    INTERRUPT: "(Ctrl+C)",
}
_STUCK = (
    "Your program is waiting for input, while the test is waiting for {}. Look for an input() too "
    "many, or for a line that is not printed or does not end."
)


class Progress(NamedTuple):
    code: int | None  # None while it waits for input
    out: str = ""
    errors: str = ""
    raised: Raised | None = None


# What a file is run as: a program in the sandbox, the path of a script to run in the judge, or
# what has come of it already.
Finder = Callable[[Path, list[str], Typed], Script | Path | Progress]


class Programs:
    """Those of one run of a suite."""

    def __init__(self, link: Link, folder: WorkFolder, imports: StudentImports) -> None:
        self.link, self.folder, self.imports = link, folder, imports
        self.waiting: Dialogue | None = None  # in the sandbox
        self.changed = threading.Condition(link.lock)  # for a test's thread that reads the output
        self.are_over = False

    def end(self) -> None:
        with self.changed:
            self.are_over = True
            self.changed.notify_all()

    def find(self, path: Path, arguments: list[str], typed: Typed) -> Script | Path:
        if not (file := self.folder.file_at(path)):
            return path
        if file not in self.link.session.files:
            raise self.link.fail("error", self.link.session.explain.undefined(file, ""))
        return Script(file)


class Dialogue:
    def __init__(
        self,
        programs: Programs,
        steps: list[Step],
        options: Mapping[str, Any],
        mixes_errors: bool,
        find: Finder | None = None,
    ) -> None:
        """`options` may have Popen's `cwd` and `env`."""
        self._programs, self._link, self._steps = programs, programs.link, steps
        self._folder = os.path.abspath(options.get("cwd") or ".")
        self._variables = dict(options.get("env") or {})
        self._find, self._thread = find or programs.find, threading.get_ident()
        self._can_wait = shell.is_interactive(steps)
        self._mixes_errors = mixes_errors or (self._can_wait and "<>" in steps[-1].redirections)
        self._keys: list[str | int] = []
        self._is_closed = self._has_reader = False
        self._test = self._link.tests_ended
        self._sent: Typed | None = None
        self.so_far = Progress(None)

    def type(self, keys: str | int) -> None:
        with self._programs.changed:
            self._keys += [keys] if keys else []
            if self._has_reader:  # so that a failure is raised here, and ends the test
                self.settle()
            self._programs.changed.notify_all()

    def close_input(self) -> None:
        with self._programs.changed:
            self._is_closed = True
            self._programs.changed.notify_all()

    def kill(self, code: int = KILLED) -> None:
        with self._programs.changed:
            if self.so_far.code is None:
                self.so_far = self.so_far._replace(code=code)
            self._programs.changed.notify_all()

    def settle(self) -> Progress:
        """Let it run until it has ended, or waits for input that has not been typed."""
        with self._programs.changed:
            typed, sent = self._typed, self._sent
            if threading.get_ident() == self._thread:
                self._test = self._link.tests_ended
            elif self._test == self._link.tests_ended:
                self._has_reader = True
            elif typed != sent:  # a thread that has outlived its test must not disturb the next
                self.kill()
            if self.so_far.code is None and typed != sent:
                self._sent = typed
                with self._in_its_place():
                    more = sent and self._resume(typed._replace(keys=typed.keys[len(sent.keys) :]))
                    self.so_far = more or self._start(typed)
                code, out, errors, raised = self.so_far
                said = out if self._mixes_errors and raised else errors
                lines = self._link.lines
                lines.last, lines.exit = out, None if code is None else (code, said)
                self._programs.changed.notify_all()
            return self.so_far

    def await_more(self, seen: Progress, what: str) -> None:
        """The test cannot go on without `what`. Only another of its threads could still type."""
        programs = self._programs
        if threading.get_ident() == self._thread:
            raise self._link.fail("failed", Failure(_STUCK.format(what)))
        with programs.changed:
            while self.so_far is seen and self._sent == self._typed and not programs.are_over:
                programs.changed.wait()
            if programs.are_over:
                self.kill()

    @property
    def _typed(self) -> Typed:
        return Typed(tuple(self._keys), self._is_closed)

    @contextlib.contextmanager
    def _in_its_place(self) -> Iterator[None]:
        assert (around := self._link.around)
        before, undo = os.getcwd(), swap(around.patches.variables(self._variables))
        try:
            os.chdir(self._folder)
            yield
        except CheckFailed:
            self.kill()
            raise
        finally:
            os.chdir(before)
            swap(undo)

    def _resume(self, typed: Typed) -> Progress | None:
        if self._programs.waiting is not self:
            return None
        self._link.lines.types(_as_lines(typed))
        if not (more := self._ask(RESUME, None, tuple(typed))):
            return None
        return more._replace(
            out=self.so_far.out + more.out, errors=self.so_far.errors + more.errors
        )

    def _start(self, typed: Typed) -> Progress:
        last = Progress(0)

        def run_script(path: Path, arguments: list[str], text: str) -> Ended:
            nonlocal last
            given = typed if self._can_wait else Typed((text,) if text else (), True)
            last = self._run_script(path, arguments, given)
            return Ended(last.code or 0, last.out, last.errors)

        ended = shell.run(self._steps, _as_text(typed), run_script, _run_filter)
        code = None if last.code is None else ended.code
        if self._mixes_errors:
            return Progress(code, ended.out + ended.errors, "", last.raised)
        return Progress(code, ended.out, ended.errors, last.raised)

    def _run_script(self, path: Path, arguments: list[str], typed: Typed) -> Progress:
        script, lines = self._find(path, arguments, typed), self._link.lines
        mixes_errors = self._mixes_errors and self._can_wait
        if isinstance(script, Progress):
            return script
        if isinstance(script, Path):
            with self._programs.imports.anew():
                return _run_own_script(script, arguments, typed, mixes_errors)
        code = [script.source or ""] if script.file == COMMAND else []
        lines.runs_file(script.file, True, {}, [*code, *arguments])
        lines.types(_as_lines(typed))
        operands = tuple(script), tuple(typed), tuple(arguments), mixes_errors
        return self._ask("program", *operands) or self._refuse_reply()

    def _ask(self, operation: str, *operands: Any) -> Progress | None:
        self._programs.waiting = None
        if (reply := self._link.ask(operation, *operands)) is None:
            return None
        try:
            progress = msgspec.convert(reply, Progress)
        except msgspec.ValidationError:
            return self._refuse_reply()
        self._programs.waiting = self if progress.code is None else None
        self._link.lines.note_output(progress.out)
        return progress

    def _refuse_reply(self) -> Progress:
        session = self._link.session
        session.close()
        raise self._link.fail(*session.explain.stopped(Stopped("bad_reply", []), 0))


def _as_text(typed: Typed) -> str:
    return "".join(keys for keys in typed.keys if isinstance(keys, str))


def _as_lines(typed: Typed) -> list[str]:
    text = "".join(k if isinstance(k, str) else f"{_KEYS[k]}\n" for k in typed.keys)
    return text.splitlines()


def _run_filter(words: list[str], typed: str) -> Ended:
    done = subprocess.run(
        words, input=typed, capture_output=True, encoding="utf-8", errors="replace"
    )
    return Ended(done.returncode, done.stdout, done.stderr)


class _Input(io.StringIO):
    """Calls `run_out` when a script reads past the end."""

    run_out: Callable[[], None]

    def readline(self, size: int | None = -1, /) -> str:  # type: ignore[override]
        if not (line := super().readline(-1 if size is None else size)):
            self.run_out()
        return line


def _run_own_script(path: Path, arguments: list[str], typed: Typed, mixes_errors: bool) -> Progress:
    """One of the instructor's. It runs in the judge, and its imports get stand-ins.

    It cannot wait there. If it wants more input, what it does from then on is not counted.
    """
    out, errors, stdin, code = io.StringIO(), io.StringIO(), _Input(_as_text(typed)), 0
    stderr, waits = out if mixes_errors else errors, list[Progress]()
    stdin.run_out = lambda: waits.append(Progress(None, out.getvalue(), errors.getvalue()))
    patches: list[Patch] = [(sys, "stdout", out), (sys, "stderr", stderr)]
    patches += [(sys, "stdin", stdin), (sys, "argv", ["", *arguments])]
    patches += [(sys, "path", [*sys.path, str(path.parent)])]
    with contextlib.ExitStack() as stack:
        stack.callback(swap, swap(patches))
        try:
            runpy.run_path(str(path), run_name="__main__")
        except SystemExit as stop:
            code = stop.code if isinstance(stop.code, int) else int(stop.code is not None)
            stderr.write(f"{stop.code}\n" if isinstance(stop.code, str) else "")
        except Exception:
            code = 1
            stderr.write(traceback.format_exc(limit=0))
    if waits and not (typed.is_closed or END_OF_INPUT in typed.keys):
        return waits[0]
    return Progress(code, out.getvalue(), errors.getvalue())
