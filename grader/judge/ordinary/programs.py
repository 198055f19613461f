"""A test's `python FILE`, run in the sandbox in place of a process of its own."""

import codecs
import contextlib
import io
import os
import re
import runpy
import shlex
import subprocess
import sys
import traceback
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from grader.judge.bridge.link import Link
from grader.judge.bridge.standins import is_stand_in
from grader.judge.ordinary.workfolder import WorkFolder
from grader.sandbox.inside.messages import Patch
from grader.sandbox.inside.surroundings import swap

_PYTHON = re.compile(r"(?i)(python[\d.]*|py)(\.exe)?")
_SIGNS = re.compile(r"[|&;<>()]+")


@dataclass
class Command:
    script: Path
    arguments: list[str] = field(default_factory=list)
    folder: Path = Path()
    typed: str | None = None  # if the command line itself gives the input
    output_to: Path | None = None
    joins_errors: bool = False


def read_command(command: Any, folder: Any, is_shell: bool) -> Command | None:
    """None unless it runs a Python file, with at most a pipe into it and plain redirections."""
    found = Command(Path(), folder=Path(os.path.abspath(folder or ".")))
    if not isinstance(command, str | bytes | Path):
        words = [os.fsdecode(word) for word in command]
        return read_command(words[0], folder, True) if is_shell else _with_script(found, words)
    text = os.fsdecode(command)
    found.joins_errors = "2>&1" in text
    text = re.sub(r"2>&1|2> */dev/null", "", text)
    splitter = shlex.shlex(text.replace("\\", "/") if os.name == "nt" else text, None, True, True)
    splitter.whitespace_split, splitter.commenters = True, ""
    try:
        return _with_script(found, _without_shell_words(found, list(splitter)))
    except (ValueError, OSError, IndexError):
        return None


def _without_shell_words(found: Command, words: list[str]) -> list[str]:
    if words[0] == "cd" and words[2] in ("&&", ";"):
        found.folder, words = found.folder / words[1], words[3:]
    if "|" in words:
        (tool, *given), words = words[: words.index("|")], words[words.index("|") + 1 :]
        if tool == "cat":
            found.typed = "".join((found.folder / n).read_text(encoding="utf-8") for n in given)
        elif tool in ("echo", "printf"):
            text = " ".join(word for word in given if word not in ("-e", "-n"))
            text = codecs.decode(text.encode("latin-1", "backslashreplace"), "unicode_escape")
            found.typed = text if tool == "printf" or "-n" in given else f"{text}\n"
        else:
            raise ValueError(tool)
    while len(words) > 2 and words[-2] in ("<", ">", "<<<"):
        *words, sign, last = words
        if sign == ">":
            found.output_to = found.folder / last
        else:
            is_text = sign == "<<<"
            found.typed = f"{last}\n" if is_text else (found.folder / last).read_text("utf-8")
    if any(map(_SIGNS.fullmatch, words)):
        raise ValueError("more of the shell than is read here")
    return words


def _with_script(found: Command, words: list[str]) -> Command | None:
    if words[:1] == ["timeout"]:
        words = words[2:]
    if words and os.path.basename(words[0]) == "env":
        words = words[1:]
    if words and _PYTHON.fullmatch(os.path.basename(words[0])):
        words = words[1:]
        while words[:1] in (["-u"], ["-B"], ["-3"]):
            words = words[1:]
        if words[:1] == ["-m"] and words[1:]:
            path = words[1].replace(".", "/")
            is_package = (found.folder / path).is_dir()
            words = [f"{path}/__main__.py" if is_package else f"{path}.py", *words[2:]]
    if not words or not words[0].endswith(".py"):
        return None
    found.script, found.arguments = Path(os.path.abspath(found.folder / words[0])), words[1:]
    return found


class Program:
    """As much of a `Popen` as tests use, with all the input given at once."""

    def __init__(
        self, link: Link, folder: WorkFolder, command: Command, args: Any, options: dict[str, Any]
    ) -> None:
        self.args, self.returncode, self.pid = args, None, 0
        self._link, self._folder, self._command, self._options = link, folder, command, options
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
        command = self._command
        source: Any = self._options.get("stdin")
        typed = source.read() if hasattr(source, "read") else given or self.stdin.getvalue()
        typed = typed if isinstance(typed, str) else typed.decode("utf-8", "replace")
        self.returncode, out, errors = self._run(typed if command.typed is None else command.typed)
        if command.joins_errors or self._options.get("stderr") == subprocess.STDOUT:
            out, errors = out + errors, ""
        if command.output_to:
            command.output_to.write_text(out, encoding="utf-8")
            out = ""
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

    def _run(self, typed: str) -> tuple[Any, str, str]:
        link, command = self._link, self._command
        assert link.around
        variables = link.around.patches.variables(self._options.get("env") or {})
        before, undo = os.getcwd(), swap(variables)
        os.chdir(command.folder)
        try:
            if not (file := self._folder.file_at(command.script)):
                return _run_own_script(command, typed)
            if file not in link.session.files:
                raise link.fail("error", link.session.explain.undefined(file, ""))
            link.lines.can_repeat = False
            code, out, errors = link.ask("program", file, typed, tuple(command.arguments))
            if type(code) is not int or is_stand_in(out) or is_stand_in(errors):
                raise TypeError("that is not what a program gives")
            link.lines.last = out
            return code, out, errors
        finally:
            os.chdir(before)
            swap(undo)


def _run_own_script(command: Command, typed: str) -> tuple[Any, str, str]:
    """One of the instructor's. It runs in the judge, and its imports get stand-ins."""
    out, errors, code = io.StringIO(), io.StringIO(), 0
    patches: list[Patch] = [(sys, "stdout", out), (sys, "stderr", errors)]
    patches += [(sys, "stdin", io.StringIO(typed)), (sys, "argv", ["", *command.arguments])]
    with contextlib.ExitStack() as stack:
        stack.callback(swap, swap(patches))
        try:
            runpy.run_path(str(command.script), run_name="__main__")
        except SystemExit as stop:
            code = stop.code if isinstance(stop.code, int) else int(stop.code is not None)
        except Exception:
            code = 1
            errors.write(traceback.format_exc(limit=0))
    return code, out.getvalue(), errors.getvalue()
