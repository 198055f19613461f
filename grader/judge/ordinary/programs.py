"""A test's `python FILE`, run in the sandbox in place of a process of its own."""

import contextlib
import io
import os
import runpy
import subprocess
import sys
import traceback
from pathlib import Path
from typing import Any

from grader.judge.bridge.link import Link
from grader.judge.ordinary import shell
from grader.judge.ordinary.shell import Ended, Step
from grader.judge.ordinary.workfolder import WorkFolder
from grader.sandbox.inside.messages import Patch
from grader.sandbox.inside.surroundings import swap


class Program:
    """As much of a `Popen` as tests use, with all the input given at once."""

    def __init__(
        self, link: Link, folder: WorkFolder, steps: list[Step], args: Any, options: dict[str, Any]
    ) -> None:
        self.args, self.pid = args, 0
        self.returncode: int | None = None
        self._link, self._folder, self._steps, self._options = link, folder, steps, options
        self._is_text = any(map(options.get, ("text", "universal_newlines", "encoding", "errors")))
        self._streams: dict[str, Any] = {}
        self.stdin: Any = io.StringIO() if self._is_text else io.BytesIO()
        vars(self.stdin)["close"] = lambda: None  # what was typed is still needed

    def __enter__(self) -> "Program":
        return self

    def __exit__(self, *error: object) -> None:
        if not error[0]:
            self.wait()

    def kill(self) -> None:
        """The sandbox has its own limits, so there is nothing to stop."""

    terminate = kill

    def communicate(self, input: Any = None, timeout: float | None = None) -> tuple[Any, Any]:
        self._finish(input)
        out, errors = (stream and stream.read() for stream in self._streams.values())
        return out, errors

    def wait(self, timeout: float | None = None) -> int | None:
        self._finish(None)
        return self.returncode

    poll = wait

    @property
    def stdout(self) -> Any:
        self._finish(None)
        return self._streams["stdout"]

    @property
    def stderr(self) -> Any:
        self._finish(None)
        return self._streams["stderr"]

    def _finish(self, given: Any) -> None:
        if self._streams:
            return
        self._streams = {"stdout": None, "stderr": None}
        source: Any = self._options.get("stdin")
        typed = source.read() if hasattr(source, "read") else given or self.stdin.getvalue()
        typed = typed if isinstance(typed, str) else typed.decode("utf-8", "replace")
        self.returncode, out, errors = self._run(typed)
        if self._options.get("stderr") == subprocess.STDOUT:
            out, errors = out + errors, ""
        for name, text in (("stdout", out), ("stderr", errors)):
            place: Any = self._options.get(name)
            if place == subprocess.PIPE:
                self._streams[name] = (
                    io.StringIO(text) if self._is_text else io.BytesIO(text.encode())
                )
            elif hasattr(place, "write"):
                place.write(text if isinstance(place, io.TextIOBase) else text.encode("utf-8"))
                place.flush()
            elif place is None:
                getattr(sys, name).write(text)

    def _run(self, typed: str) -> Ended:
        assert (around := self._link.around)
        before, undo = os.getcwd(), swap(around.patches.variables(self._options.get("env") or {}))
        os.chdir(self._options.get("cwd") or ".")
        try:
            return shell.run(self._steps, typed, self._run_script, _run_filter)
        finally:
            os.chdir(before)
            swap(undo)

    def _run_script(self, path: Path, arguments: list[str], typed: str) -> Ended:
        link = self._link
        if not (file := self._folder.file_at(path)):
            return _run_own_script(path, arguments, typed)
        if file not in link.session.files:
            raise link.fail("error", link.session.explain.undefined(file, ""))
        link.lines.runs_file(file, True, {}, arguments, typed)
        ended = Ended(*link.ask("program", file, typed, tuple(arguments)))
        if [*map(type, ended)] != [int, str, str]:
            raise TypeError("that is not what a program gives")
        link.lines.last, link.lines.exit = ended.out, (ended.code, ended.errors)
        link.lines.note_output(ended.out)
        return ended


def _run_filter(words: list[str], typed: str) -> Ended:
    done = subprocess.run(
        words, input=typed, capture_output=True, encoding="utf-8", errors="replace"
    )
    return Ended(done.returncode, done.stdout, done.stderr)


def _run_own_script(path: Path, arguments: list[str], typed: str) -> Ended:
    """One of the instructor's. It runs in the judge, and its imports get stand-ins."""
    out, errors, code = io.StringIO(), io.StringIO(), 0
    patches: list[Patch] = [(sys, "stdout", out), (sys, "stderr", errors)]
    patches += [(sys, "stdin", io.StringIO(typed)), (sys, "argv", ["", *arguments])]
    with contextlib.ExitStack() as stack:
        stack.callback(swap, swap(patches))
        try:
            runpy.run_path(str(path), run_name="__main__")
        except SystemExit as stop:
            code = stop.code if isinstance(stop.code, int) else int(stop.code is not None)
        except Exception:
            code = 1
            errors.write(traceback.format_exc(limit=0))
    return Ended(code, out.getvalue(), errors.getvalue())
