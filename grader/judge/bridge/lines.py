"""What a check asked of the student's code, as lines that a student can paste into Python."""

import contextlib
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import BuiltinMethodType, MethodType
from typing import Any

from msgspec.structs import replace

from grader.course.exercise import Exercise
from grader.judge.bridge.pasting import (
    FOR_REPRS,
    FOR_SETTING_UP,
    FileRun,
    file_lines,
    for_pasting,
    function_source,
    names_in,
    patch_line,
    table_source,
    typed_lines,
)
from grader.judge.bridge.standins import Mirror, is_stand_in
from grader.judge.session.explain import tidy
from grader.sandbox.inside import wire
from grader.sandbox.inside.folders import Changes
from grader.sandbox.inside.operations import ARITHMETIC, OPERATIONS
from grader.sandbox.inside.tools import module_name
from grader.scores.result import Failure
from grader.text import shorten

_MOST_CALLS = 150  # of one test; then only its last one is kept
_MOST_CHARACTERS = 5000  # of a call, or an answer, that the search for the line is to use
_FEWEST_IN_A_LOOP = 5
_MOST_OUTPUT = 2000  # kept of one line
_SLASH = r"[/\\]{1,2}"


class Lines:
    def __init__(self, exercise: Exercise, tests: Path | None = None) -> None:
        """`tests` is their folder, whose temporary name means nothing to a student."""
        top = re.escape(tests.as_posix()).replace("/", _SLASH) if tests else "(?!)"
        made = rf"tmp{_SLASH}(?:pytest{_SLASH}\w+{_SLASH}|tmp\w{{8}}{_SLASH})?"
        self._place = re.compile(
            rf"{top}(?:{_SLASH}({made})?|(?!\w))|(?<='){made}" if tests else top
        )
        self._exercise, self._tests = exercise, tests
        self.is_writing = False  # while it is, a stand-in's repr is its name
        self._names: dict[int, str] = {}  # by id()
        # By name: the line that brings it.
        self._imports = (FOR_SETTING_UP if tests else {}) | exercise.names
        self._files: dict[str, bytes] = {}  # that the tests have sent, by a student's name for them
        self._replaced: dict[int, tuple[str, Any]] = {}  # by id(): a name, and the test's thing
        self._in_notebook: set[str] = set()  # names that a student can use in a new cell
        self.start_test()

    def start_test(self) -> None:
        self.shown: list[str] = []
        self.answers: dict[int, Any] = {}  # the plain ones, by place in `shown`
        self.errors: dict[int, str] = {}  # the classes of those raised, likewise
        self.typed: dict[int, list[str]] = {}  # likewise
        self.last: Any = None  # the answer to the last line
        self.output = ""  # the start of what was printed
        self.exit: tuple[int, str] | None = None  # of the last program: its code, and its stderr
        self._printed: dict[int, str] = {}  # by place in `shown`
        self._run: FileRun | None = None  # the last
        self._new_files: set[str] = set()
        self._patched: dict[str, None] = {}  # the names of the functions that the test replaces
        self.passed: list[Any] = []  # the arguments of the last call
        self._arguments: list[str] = []  # the line that sets them, if the test did
        self._fakes: dict[str, list[str]] = {}  # by such a name: what its calls gave, as source
        self._definitions: dict[str, None] = {}  # of the test's own functions
        self._used: set[str] = set()
        self.asked = ""  # the test's own line that failed, if it is worth showing
        self.is_closed = False  # once the test has failed
        self.can_repeat = True  # whether those lines alone do what the test did
        self.has_operations = False  # whether any was done to a stand-in, and not sent as source

    @property
    def all_output(self) -> str:
        return "".join(self._printed.values())[: 4 * _MOST_OUTPUT]

    @property
    def has_raised(self) -> bool:
        """Whether the last line did."""
        return len(self.shown) - 1 in self.errors

    @property
    def typed_into(self) -> str:
        """The file that was last run from its start, if the test typed something."""
        return self._run.file if self._run and any(self.typed.values()) else ""

    def note_output(self, text: str) -> None:
        if text:
            place = max(len(self.shown) - 1, 0)
            self._printed[place] = (self._printed.get(place, "") + text)[:_MOST_OUTPUT]
            self.output = (self.output + text)[:400]

    def runs_file(
        self,
        file: str,
        is_main: bool,
        names: Mapping[str, Any],
        arguments: Sequence[str] = (),
    ) -> None:
        """The test runs a file from its start, with these `names` set in it."""
        self.can_repeat = False
        self.add(f"python {file}" if is_main else f"import {module_name(file)}")
        self._run = FileRun(len(self.shown) - 1, file, is_main, tuple(arguments))
        self.typed[self._run.place], self._fakes = [], {}
        for name in names.keys() & {"input", "print"}:
            self.replaces(name, names[name])

    def types(self, lines: Sequence[str]) -> None:
        """More input for the program that was started last."""
        if self._run:
            self.typed.setdefault(self._run.place, []).extend(lines)

    def replaces(self, name: str, value: Any) -> None:
        """The student's code finds one of the test's things under this name."""
        self._replaced[id(value)] = name, value
        if callable(value) and "." in name and not name.startswith(("builtins.", "sys.", ".")):
            self._patched[name] = None
        if name == "sys.argv" and type(value) is list:
            self._arguments = [f"sys.argv = {[self.placeless(str(word)) for word in value]}"]

    def _name_replaced(self, target: Any) -> str:
        owner = target.__self__ if isinstance(target, MethodType | BuiltinMethodType) else target
        return (self._replaced.get(id(target)) or self._replaced.get(id(owner)) or ("", None))[0]

    def is_keyboard(self, target: Any) -> bool:
        """Whether the test types through this thing of its own."""
        return self._name_replaced(target).rpartition(".")[2] in ("input", "stdin")

    def called_back(self, target: Any, values: Any, answer: Any) -> None:
        """The student's code has called one of the test's things."""
        name = self._name_replaced(target)
        last, typed = name.rpartition(".")[2], self.typed.setdefault(len(self.shown) - 1, [])
        if self.is_keyboard(target):
            is_text = type(answer) in (str, int, float) and (answer != "" or last == "input")
            typed += (str(answer).splitlines() or [""]) * (is_text and len(typed) <= _MOST_CALLS)
        elif last == "print":
            self.note_output(
                " ".join(str(v) for v in values if type(v) in (str, int, float)) + "\n"
            )
        elif name and len(self._fakes.setdefault(name, [])) <= _MOST_CALLS:
            self._fakes[name].append(self._text(answer))

    def sent_files(self, changes: Changes, folder: str) -> None:
        """`folder` is the one that the test is in."""
        for name, content in changes:
            name = self.placeless(f"{self._tests and self._tests.as_posix()}/{name}")
            name = name.removeprefix(self.placeless(f"{self._tests}/{folder}/"))
            if type(content) is bytes and content != self._exercise.given.get(name):
                self._files[name] = content
                self._new_files.add(name)
            else:
                self._files.pop(name, None)

    def call_it(self, value: Any, name: str) -> None:
        if is_stand_in(value):
            self._names[id(value)] = name
            self._used.add(name)

    def name(self, value: Any) -> str:
        return self._names.get(id(value), _unnamed(value))

    def imported(self, module: str, name: str, value: Any) -> None:
        """`name` is empty for the module itself."""
        label, top = name or module, module.partition(".")[0]
        if name == top:  # the name alone would hide its module
            label = f"{module}.{name}"
        elif name:
            self._imports[name] = f"from {module} import {name}"
        if name in ("", top):
            self._imports[top] = f"import {module}"
        if is_stand_in(value):
            self._names[id(value)] = label

    def read_variable(self, name: str, value: Any) -> None:
        """The test has looked a name up in the student's notebook."""
        self._in_notebook.add(name)
        if is_stand_in(value):
            self._names[id(value)] = name
            self._used.add(name)
        if not (self.is_closed or callable(value) or name in self.shown):
            self.add(name)
            is_small = not is_stand_in(value) and sys.getsizeof(value) < _MOST_CHARACTERS
            self.answered("variable", value, 0 if is_small else _MOST_CHARACTERS)

    def source(self, operation: str, operands: tuple[Any, ...]) -> str:
        """Empty for what is not worth a line."""
        first, *others = operands
        if operation == "call":
            self.passed = [*others[0], *(value for _, value in others[1])]
            named = (f"{name}={self._text(value)}" for name, value in others[1])
            return f"{self._text(first)}({', '.join([*map(self._text, others[0]), *named])})"
        if operation == "setattr" and is_stand_in(first) and callable(others[1]):
            if not is_stand_in(others[1]):
                self.replaces(f"{self.name(first)}.{others[0]}", others[1])
            if type(first).__name__ == "module":  # a patch, or its end
                self.can_repeat = False
                return ""
        if operation in ("getattr", "setattr"):
            value = "".join(f" = {self._text(new)}" for new in others[1:])
            return f"{self._text(first)}.{others[0]}{value}"
        if operation == "await":
            return f"asyncio.run({self._text(first)})"
        if operation not in OPERATIONS:
            return ""
        texts = [*map(self._text, operands)]
        return OPERATIONS[operation][1].replace("{*}", "{all}").format(*texts, all=", ".join(texts))

    def add(self, source: str) -> None:
        if len(self.shown) >= _MOST_CALLS:
            self.shown[_MOST_CALLS - 1 :] = ["# ... and more lines"]
            self.typed.pop(_MOST_CALLS, None)
            self._printed.pop(_MOST_CALLS, None)
            self.can_repeat = False
        self.shown.append(source)

    def answered(self, operation: str, value: Any, size: int) -> None:
        """Give a name to an object that came back, or keep a plain answer for the search."""
        self.last = value
        if value is None and operation == "call" and self._repeats():
            return
        if not is_stand_in(value):
            if size < _MOST_CHARACTERS and operation != "setattr":
                with contextlib.suppress(wire.NotPlain, RecursionError):
                    self.answers[len(self.shown) - 1] = wire.decode(wire.encode(value))
        elif operation == "getattr" and (isinstance(value, Mirror) or _is_function(value)):
            self._names[id(value)] = self.shown.pop()
        elif self._names.get(id(value)) not in self._used and not _is_in_place(operation):
            stem = re.sub(r"\W|(?<=[a-z])(?=[A-Z])", "_", type(value).__name__[:40]).lower()
            name = next(f"{stem}{n}" for n in range(1, 10**9) if f"{stem}{n}" not in self._used)
            if len(self._used) < _MOST_CALLS:
                self._used.add(name)
            self._names[id(value)], self.shown[-1] = name, f"{name} = {self.shown[-1]}"

    def _repeats(self) -> bool:
        """Make a loop of a call that is made again and again, and that gives and prints nothing."""
        last, call = len(self.shown) - 1, self.shown[-1]
        loop = re.fullmatch(r"for _ in range\((\d+)\):\n    (.*)", self.shown[last - 1])
        is_longer = loop and loop[2] == call
        first = last - 1 if is_longer else last - _FEWEST_IN_A_LOOP + 1
        places = range(first, last + 1)
        if first < 0 or not (is_longer or set(self.shown[first:]) == {call}):
            return False
        if any(self.typed.get(n) or n in self._printed or n in self.errors for n in places):
            return False
        if any(self.answers.get(n) is not None for n in places):
            return False
        count = int(loop[1]) + 1 if loop and is_longer else _FEWEST_IN_A_LOOP
        self.shown[first:] = [f"for _ in range({count}):\n    {call}"]
        self.answers = {n: answer for n, answer in self.answers.items() if n < first}
        return True

    def raised(self, kind: str) -> None:
        self.errors[len(self.shown) - 1] = kind

    def imports(self, lines: Sequence[str] | None = None) -> list[str]:
        """Those that the lines need, and do not make themselves."""
        lines = self.shown if lines is None else lines
        text = "\n".join(line[:2000] for line in lines if not line.startswith("python "))
        words = names_in(text) | (self._exercise.stubbed_names if "eval(" in text else set())
        found: dict[str, list[str]] = {}
        for name, line in self._imports.items():
            if name in words and not re.search(rf"import .*\b{name}\b", text):
                module, _, what = line.rpartition("import ")
                found.setdefault(module, []).append(what)
        return [f"{module}import {', '.join(names)}" for module, names in found.items()]

    def with_call(self, failure: Failure) -> Failure:
        """With what the student can do to see the failure, and what was typed and printed."""
        first, run = 0, self._run
        lines = dict(enumerate(self.shown))
        if run and run.place in lines:  # what came before is another run of the program
            first = run.place
        elif self._tests and self.typed.get(last := len(lines) - 1):
            first = 0 if names_in(lines[last]) & self._used else last
        lines = {
            place: f"# raises {self.errors[place]}: {line}"
            if place in self.errors and place < len(self.shown) - 1
            else line
            for place, line in lines.items()
            if place >= first
        }
        typed = [text for place in lines for text in self.typed.get(place, ())]
        call = [self.placeless(line) for line in lines.values()]
        if self._tests:
            call = self._repeatable(call, " ".join([*call, *typed]))
        call = "\n".join([*self.imports(call), *call]).split("\n") if call else []
        printed = [text for place, text in self._printed.items() if place >= first]
        output = "".join(printed) if self._tests else self.output
        output = "\n".join(tidy(self.placeless(output[:400])).rstrip().split("\n")[:8])
        return replace(
            failure,
            reason=self.placeless(failure.reason),
            call=for_pasting(call, bool(self._tests), self._in_notebook),
            output="" if _is_within(output, failure.actual) else output,
            typed=typed_lines([*map(self.placeless, typed)]),
        )

    def sketch(self) -> tuple[str, ...]:
        """The last line, and those that it needs, for a student process to run by itself."""
        last, run = len(self.shown) - 1, self._run
        lines = [self.placeless(line) for line in self.shown if not line.startswith("python ")]
        if run and run.place == last:
            as_main = f"__tools__.script({run.file!r}, '', {[*run.arguments]}) and None"
            as_module = f"exec(__tools__.compile({run.file!r}), dict(__name__=__name__))"
            lines = [as_main if run.is_main else as_module]
        if lines and not re.match(r"\w+ = |for ", lines[-1]):
            typed = self.typed.get(last) or [t for some in self.typed.values() for t in some]
            before = lines[:-1] if names_in(lines[-1]) & self._used else []
            call = f"__tools__.typing({[*map(self.placeless, typed)]}, lambda: {lines[-1]})"
            lines = [*before, call]
        files = (file_lines(n, self._files[n], _MOST_CHARACTERS) for n in [*self._files][-4:])
        lines[:0] = [line for some in files for line in some if line[0] != "<"] if lines else ()
        return *self.imports(lines), *lines

    def _repeatable(self, call: list[str], words: str) -> list[str]:
        """With the files, functions and patches that the test had set up."""
        named = (name for name in self._files if name in self._new_files or name in words)
        paths = {f"../{name}" if f"../{name}" in words else name: name for name in named}
        files = [line for path in paths for line in file_lines(path, self._files[paths[path]])]
        files = [*dict.fromkeys(files)]
        patches = [patch_line(name, answers) for name, answers in self._fakes.items()]
        unused = (
            n for n in self._patched if n not in self._fakes and not n.endswith(("input", "print"))
        )
        patches += [
            f"# The test replaces {name}, and the code did not call that."
            for name in (() if self.has_raised else unused)
        ]
        before = [*files, *self._definitions, *patches, *self._arguments] if call else []
        if run := self._run:
            call[:1] = run.lines(is_alone=not before and len(call) == 1)
        return [*before, *call]

    def placeless(self, text: str) -> str:
        """With paths as they are inside the tests' folder, or inside a test's temporary one."""
        return self._place.sub(lambda found: "" if found[0][-1] in "/\\" else ".", text)

    @property
    def is_repeatable(self) -> bool:
        return self.can_repeat and all(len(line) <= _MOST_CHARACTERS for line in self.shown)

    def _text(self, value: Any) -> str:
        if is_stand_in(value):
            text = self.name(value)
        elif type(value) in (list, tuple, set, dict) and len(value) > _MOST_CHARACTERS:
            text = f"<a {type(value).__name__} of {len(value):,} items>"
        elif type(value).__name__ in ("DataFrame", "Series"):  # their repr is not source
            text = table_source(value)
            self._imports["pd"] = "import pandas as pd"
        elif callable(value) and hasattr(value, "__name__"):
            text, definition = function_source(value)
            self._definitions |= {definition: None} if definition and self._tests else {}
        else:
            self.is_writing = True
            try:
                with _all_digits():
                    text = shorten(repr(value), _MOST_CHARACTERS + 1)
                text = re.sub(r"\b(Posix|Windows)Path\((?=['\"])", "Path(", text)
            except (RecursionError, ValueError):
                text = f"<a {type(value).__name__}>"
            finally:
                self.is_writing = False
        if not is_stand_in(value):
            self._imports |= {n: FOR_REPRS[n] for n in names_in(text) & FOR_REPRS.keys()}
        return text


def _is_within(output: str, answer: str) -> bool:
    """Whether the answer that is shown is that output already."""
    return bool(output) and answer in (output, repr(output), repr(output + "\n"))


def _unnamed(value: Any) -> str:
    return str(value.__name__) if isinstance(value, Mirror) else f"<{type(value).__name__} object>"


def _is_in_place(operation: str) -> bool:
    """Such as `+=`, which is a statement, and so cannot be given a name."""
    return operation.startswith("i") and operation[1:] in ARITHMETIC


def _all_digits() -> contextlib.AbstractContextManager[Any]:
    numpy = sys.modules.get("numpy")
    return numpy.printoptions(precision=17, linewidth=10**6) if numpy else contextlib.nullcontext()


def _is_function(value: Any) -> bool:
    return type(value).__name__ in ("function", "method", "builtin_function_or_method")
