"""Putting what happened in the student process into words that a beginner can act on."""

import ast
import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import groupby

from grader.course.exercise import Exercise
from grader.judge.session.code import Code
from grader.judge.session.python_errors import Adviser, closest
from grader.sandbox.process import Frame, Heartbeat, Raised, Stopped
from grader.scores.result import CheckStatus, Failure
from grader.text import printable, shorten

_VALUE_WIDTH = 300
_FRAMES_SHOWN = 6
_FLOOD_BYTES = 1_000_000
NEEDS_OTHER_CALLS = (
    "These lines go wrong only after other calls in the same program. Look for data that all "
    "your objects share: a list in the class body, a default argument or a global."
)
_ADVICE = {
    "InputRequested": "Your code waits for input(), but nobody is there to type.",
    "SystemExit": "Your code tried to end the program.",
    "MemoryError": "Your code ran out of memory. Look for a list that never stops growing.",
    "RecursionError": "Your code went more calls deep than Python allows. Either it never "
    "reaches the case that stops it, or it needs too many calls to get there.",
    "ModuleNotFoundError": "Only the standard library, the given code, packages that the handout "
    "names and files that you hand in can be imported. Capital letters matter.",
    "FileNotFoundError": "Only files that you hand in are there, and capital letters matter.",
    "PermissionError": "Graded code cannot use other folders, the network or other programs.",
}


def tidy(text: str) -> str:
    """Student text, safe to show and the same on every run."""
    return printable(re.sub(r"(?<= at 0x)[0-9a-fA-F]{6,}", "...", text))


def unquoted(shown: str) -> str:
    """A text that a failure shows, much as it was."""
    return shown.replace("\\n", "\n").strip("'\"")


def contrast(expected: str, actual: str) -> tuple[str, str]:
    """Two values, shortened around their first difference."""
    if max(len(expected), len(actual)) > _VALUE_WIDTH:
        start = max(0, len(os.path.commonprefix([expected, actual])) - _VALUE_WIDTH // 3)
        end = start + _VALUE_WIDTH
        expected, actual = (
            ("..." if start else "") + text[start:end] + ("..." if len(text) > end else "")
            for text in (expected, actual)
        )
    return tidy(expected), tidy(actual)


class Explainer:
    """Explains errors with lines from the judge's copy of the student's own files."""

    def __init__(self, own_files: Mapping[str, bytes], exercise: Exercise) -> None:
        self._files, self._exercise, self._limits = own_files, exercise, exercise.manifest.limits
        tests = exercise.manifest.tests
        names = sorted(own_files, key=lambda name: name not in exercise.solution_files)
        self.code = Code({n: own_files[n] for n in names if not (tests and n == tests.file)})

    def raised(self, error: Raised) -> tuple[CheckStatus, Failure]:
        kind, frames = error.types[0], self.own(error.frames)
        if kind == "NotImplementedError" and frames:
            file, line, function = frames[-1]
            what = "The code" if function == "<module>" else f"{shorten(function, 60)}()"
            where = f"{what} in {file}, line {line},"
            reason = tidy(f"{where} is not implemented yet.")
            return "not_implemented", Failure(reason, file=file, line=line)
        if kind == "Forbidden" and error.text.rpartition(".")[2] in self._forbidden():
            file, line, _ = frames[-1] if frames else ("", 0, "")
            reason = f"This uses `{tidy(error.text)}`, which the exercise rules out."
            return "error", Failure(
                reason, (), "", "", self._traceback(frames), "", file, line, True
            )
        summary = shorten(f"{kind}: {error.text}" if error.text else kind, 400)
        advice = next((_ADVICE[name] for name in error.types if name in _ADVICE), "")
        if kind in ("InputRequested", "MemoryError"):
            summary = ""
        if kind in ("MemoryError", "RecursionError"):
            frames = list(dict.fromkeys(frames))  # how deep it came depends on the machine
        file, line, _ = frames[-1] if frames else ("", 0, "")
        plain = Adviser(self.code, self._exercise.given_names, file, line).advice(kind, error.text)
        if plain:
            advice, file, line = plain.text, plain.file or file, plain.line or line
        reason = tidy("\n".join(part for part in (summary, shorten(advice, 400)) if part))
        traceback = self._traceback(frames, error.column)
        return "error", Failure(
            reason, traceback=traceback, file=file, line=line, about_python=bool(plain)
        )

    def _forbidden(self) -> list[str]:
        return [name.rpartition(".")[2] for name in self._exercise.manifest.forbid or ()]

    def undefined(self, file: str, name: str) -> Failure:
        """Why the name that the exercise asks for cannot be imported."""
        if file not in self._files:
            return Failure(f"{self._exercise.name_for(file)} was not handed in.")
        body = tree.body if (tree := self.code.trees.get(file)) else []
        lines = {n.name: n.lineno for n in body if isinstance(n, ast.FunctionDef | ast.ClassDef)}
        reason = f"{file} does not define {name}."
        if other := closest(name, lines.keys() - self._exercise.names.keys()):
            reason += f" You wrote `{tidy(other)}`. Did you mean `{name}`?"
            return Failure(reason, file=file, line=lines[other], about_python=True)
        return Failure(f"{reason} Check the spelling and the capital letters.", about_python=True)

    def stopped(self, stop: Stopped, seconds: float) -> tuple[CheckStatus, Failure]:
        limits = self._limits
        reason = {
            "call": f"Your code was stopped after {seconds:g} s. Look for a loop that never ends, "
            "or for work that is done over and over.",
            "budget": "Your code was stopped because it used up the time allowed. It is too slow, "
            "though it may be right. Look for work that is done over and over.",
            "memory": f"Your code was stopped because it used more than {limits.memory_mb} MB "
            "of memory.",
            "scratch": f"Your code was stopped because it wrote more than {limits.scratch_mb} MB "
            "of files, or too many.",
            "threads": "Your code was stopped because it started too many threads.",
            "exit": "Your code ended Python before it gave an answer.",
            "crash": "Your code crashed Python.",
            "bad_reply": "Your code was stopped because it interfered with the grader.",
        }[stop.cause]
        if stop.cause == "call" and stop.beats and stop.beats[-1].printed > _FLOOD_BYTES:
            reason += " It had printed over a million characters."
        frames = self._stuck_at(stop.beats) if stop.cause == "call" else self.own(stop.crash_frames)
        status: CheckStatus = "timeout" if stop.cause in ("call", "budget") else "error"
        file, line, _ = frames[-1] if frames else ("", 0, "")
        return status, Failure(reason, traceback=self._traceback(frames), file=file, line=line)

    def busiest(self, samples: Sequence[Sequence[Frame]]) -> str:
        """A sentence on the student's function that ran most often, with a space before it."""
        places = (own[-1][:2] for frames in samples if (own := self.own(frames)))
        counts = Counter(filter(None, (self.code.function_at(*place) for place in places)))
        if not counts:
            return ""
        function = counts.most_common(1)[0][0]
        where = f"{function.name}() in {function.file}, line {function.node.lineno}"
        return tidy(f" More time went into {where}, than into any other of your functions.")

    def own(self, frames: Sequence[Frame]) -> list[Frame]:
        named = [(file.replace("\\", "/"), line, function) for file, line, function in frames]
        return [frame for frame in named if frame[0] in self._files and frame[0].endswith(".py")]

    def _stuck_at(self, beats: Sequence[Heartbeat]) -> list[Frame]:
        """The calls that the later samples share, ending at the loop that they go round in."""
        stacks = [self.own(beat.frames) for beat in beats[len(beats) // 4 :]]
        shared: list[Frame] = []
        for level in zip(*stacks, strict=False):
            file, _, function = level[0]
            if any((frame[0], frame[2]) != (file, function) for frame in level):
                break
            lines = sorted({frame[1] for frame in level})
            if len(lines) > 1 or len(shared) + 1 == min(map(len, stacks)):
                return [*shared, (file, self._loop_around(file, lines[0], lines[-1]), function)]
            shared.append(level[0])
        return shared

    def _loop_around(self, file: str, first: int, last: int) -> int:
        """The nearest `while` around these lines, else the nearest `for`, else `first`."""
        lines = self._lines(file)
        inside = min((_indent(line) for line in lines[first:last] if line.strip()), default=999)
        loops: dict[str, int] = {}
        for number in range(min(first, len(lines)), 0, -1):
            line = lines[number - 1]
            if line.strip() and _indent(line) < inside:
                inside = _indent(line)
                keyword = re.split(r"\W", line.strip(), maxsplit=1)[0]
                if keyword == "def":
                    break
                loops.setdefault(keyword, number)
        return loops.get("while") or loops.get("for") or first

    def _traceback(self, frames: Sequence[Frame], column: int = 0) -> str:
        shown = []
        for file, number, function in [frame for frame, _ in groupby(frames)][-_FRAMES_SHOWN:]:
            inside = f", in {shorten(function, 60)}" if function not in ("", "<module>") else ""
            shown.append(f"{file}, line {number}{inside}")
            lines = self._lines(file)
            if 0 < number <= len(lines) and (line := lines[number - 1]).strip():
                shown.append(f"    {shorten(line.strip(), 160)}")
                if not function and _indent(line) < column <= len(line) + 1 < 160:
                    shown.append(" " * (3 + column - _indent(line)) + "^")
        return tidy("\n".join(shown))

    def _lines(self, file: str) -> list[str]:
        return self._files[file].decode("utf-8", "replace").split("\n")


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
