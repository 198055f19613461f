"""Helpers that the judge's source calls as `__tools__`: loading, bulk runs, doctests, scripts."""

import ast
import builtins
import contextlib
import io
import os
import sys
from collections.abc import Callable, Iterator
from functools import cache
from io import FileIO  # by name, since a test may patch `open` while a file is imported
from itertools import islice
from time import perf_counter
from types import CodeType, ModuleType
from typing import IO, Any

from grader.sandbox.inside import frontend, notebook, pinning, wire
from grader.sandbox.inside.console import Console
from grader.sandbox.inside.folders import Folder
from grader.sandbox.inside.forbidding import Rules

_SLICE_SECONDS = 0.1  # after which a bulk run pauses, so that the judge can look at its speed


def short_repr(value: Any) -> str:
    """Describe an object without running the student's `__repr__`, which may be the fault."""
    kind = type(value)
    if kind.__module__ in ("decimal", "numpy") or value is NotImplemented:
        return repr(value)[:200]
    return f"<{kind.__name__} object>"


def module_name(file: str) -> str:
    return file.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


@cache
def _compiled(line: str) -> CodeType:
    return compile(line, "<check>", "exec")


class Tools:
    def __init__(self, console: Console, beat: Callable[[], None], extra: dict[str, Any]) -> None:
        self.console, self.beat, self.extra = console, beat, extra
        self.folder = os.getcwd()
        self.names: dict[str, Any] = {}  # what each check starts with
        self.namespace: dict[str, Any] = {}
        self.edited: dict[str, CodeType] = {}  # by file: code to run in place of the file's
        self.edited_texts: dict[str, str] = {}  # likewise, for a file that is run by cells
        self.cell_mark = ""  # starts the line above each cell of a notebook
        self.flags = 0  # for compiling the student's files
        self.rules = Rules(self.folder, ())
        self.tracer: Any = None  # for the student's code, while a test is run again to watch it
        self.operations = 0  # that were run under it
        self.escaped: Exception | None = None  # from the last of them
        self.reset(None)

    def reset(self, data: Any) -> None:
        self.data = data  # the plain value that came with the request
        self.step: Callable[[], int] = lambda: 0  # how far a request of many parts has come

    @contextlib.contextmanager
    def traced(self, on: bool = True) -> Iterator[None]:
        """Turn `tracer` on for one operation, or off for a callback."""
        if not (tracer := self.tracer):
            yield
            return
        before = sys.gettrace()
        self.operations += on
        sys.settrace(tracer if on else None)
        try:
            yield
        except Exception as error:
            self.escaped = error if on else None
            raise
        else:
            self.escaped = None
        finally:
            sys.settrace(before)

    def pin_hashes(self) -> None:
        pinning.pin_hashes(self.folder)

    def be_like_jupyter(self, cell_mark: str) -> None:
        if not self.cell_mark:
            self.flags, self.cell_mark = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, cell_mark
            frontend.install()

    def load(self, file: str, before_line: int | None) -> None:
        """Import a file, keeping what it defined even if it fails.

        With `before_line`, statements that reach that line are left out. 0 stands for all
        that follow the last definition.
        """
        code = self.compile(file) if before_line is None else self._start_of(file, before_line)
        if module := self._new_module(file):
            notebook.run(code, vars(module))

    def failing_statements(self, file: str) -> list[list[Any]]:
        """Import a notebook's file, and go on after each error."""
        module = self._new_module(file)
        return notebook.failing(self._read(file), self.path(file), vars(module)) if module else []

    def _new_module(self, file: str) -> ModuleType | None:
        """An empty one. None if the file has been imported."""
        name = module_name(file)
        package, _, last = name.rpartition(".")
        if package and package not in sys.modules:
            __import__(package)
        if name in sys.modules:
            return None
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = self.path(file)
        if file.endswith("/__init__.py"):
            module.__path__ = [os.path.dirname(module.__file__)]
        module.__package__ = name if file.endswith("/__init__.py") else package
        if package:
            setattr(sys.modules[package], last, module)
        sys.argv = [file]
        vars(module).update(self.rules.hidden_classes)
        return module

    def compile(self, file: str) -> CodeType:
        """Straight from the text: by way of a syntax tree, a long `elif` chain is too deep."""
        return self.edited.get(file) or self._code(self._read(file), file)

    def _code(self, source: str | ast.Module, file: str) -> CodeType:
        code: CodeType = compile(source, self.path(file), "exec", self.flags)
        return code

    def _start_of(self, file: str, before_line: int) -> CodeType:
        tree = ast.parse(self._read(file), self.path(file))
        if before_line == 0:
            kinds = ast.ClassDef | ast.FunctionDef
            ends = [node.end_lineno or 0 for node in tree.body if isinstance(node, kinds)]
            before_line = max(ends, default=0) + 1
        tree.body = [node for node in tree.body if (node.end_lineno or 0) < before_line]
        return self._code(tree, file)

    def text(self, file: str) -> str:
        return self.edited_texts.get(file) or self._read(file)

    def _read(self, file: str) -> str:
        with FileIO(self.path(file)) as source:
            return source.read().decode("utf-8")

    def bind(self, modules: list[str], imports: dict[str, str]) -> list[str]:
        """Gather the names for checks, and return those that could not be imported."""
        built_in = vars(builtins)
        for name in modules:
            if module := sys.modules.get(name):
                # A student's own names, which `eval(repr(x))` may need, never hide a built-in.
                self.names |= {k: v for k, v in vars(module).items() if k not in built_in}
                self.names.setdefault(name, module)
        missing = []
        for name, line in imports.items():
            try:
                exec(_compiled(line), self.names)
            except BaseException:
                missing.append(name)
        return missing

    def bulk(
        self, source: str, width: int, announce: bool, start: int, most_errors: int
    ) -> dict[str, Any]:
        """Run the loop that `source` defines over the columns in `data`, from row `start`.

        Returns one column of answers for each of its `width` expressions. Rows that raised, and
        answers that cannot cross, hold None there and are listed apart.
        """
        scope = dict(self.namespace)
        exec(compile(source, "<check>", "exec"), scope)
        answers: list[Any] = []
        errors: list[list[Any]] = []
        self.step = lambda: start + len(answers) // width
        rows = islice(zip(*self.data, strict=True), start, None)
        each = self._announced(rows) if announce else rows
        add = answers.append if width == 1 else answers.extend
        began, count, paused = perf_counter(), 1, False
        while len(errors) < most_errors and (before := self.step()) < len(self.data[0]):
            now = perf_counter()
            if paused := bool(answers) and now - began > _SLICE_SECONDS:
                break
            try:
                scope["__loop__"](islice(each, count), add)
                if self.rules.broken and not errors:  # the student's code has swallowed it
                    del answers[-width:]
                    raise self.rules.broken
            except BaseException as error:
                errors.append([self.step(), type(error).__name__])
                answers += [None] * width
                if isinstance(error, MemoryError):  # each one takes long
                    break
            if self.step() == before:
                break
            count = min(2 * count, 512) if perf_counter() - now < _SLICE_SECONDS / 10 else 1
        objects = []
        try:
            wire.encode(answers)
        except (wire.NotPlain, RecursionError):
            for index, answer in enumerate(answers):
                try:
                    wire.encode(answer)
                except (wire.NotPlain, RecursionError):
                    objects.append([*divmod(index, width), short_repr(answer)])
                    answers[index] = None
        columns = [answers[column::width] for column in range(width)]
        return {"columns": columns, "errors": errors, "objects": objects, "paused": paused}

    def example(self, source: str) -> list[str]:
        """Run one doctest example. Returns all its output, and that without the student's own."""
        shown = io.StringIO()

        def show(*values: Any, **options: Any) -> None:
            line = io.StringIO()
            print(*values, **{**options, "file": line})
            shown.write(line.getvalue())
            sys.stdout.write(line.getvalue())

        self.namespace["print"] = show
        sys.displayhook = lambda value: None if value is None else show(repr(value))
        try:
            exec(compile(source, "<check>", "single"), self.namespace)
        finally:
            sys.displayhook = sys.__displayhook__
            self.namespace.pop("print", None)
        return [self.console.text(), shown.getvalue()]

    def script(self, file: str, stdin: str, arguments: list[str]) -> str:
        """Run a file as `python file arguments < stdin` would, and return what it printed."""
        self.run_main([self.compile(file)], [file, *arguments], io.BytesIO(stdin.encode("utf-8")))
        return self.console.text()

    def typing(self, lines: list[str], call: Callable[[], Any]) -> tuple[Any, ...]:
        """Make a call while these lines are typed, without their prompts.

        Returns its answer, what it printed, and the start of each file that it wrote.
        """
        real, waiting, folder = builtins.input, iter(lines), Folder(self.folder)
        old, folder.is_in_use = {*folder.private}, True
        vars(builtins)["input"] = lambda prompt="": next(waiting)
        try:
            answer = call()
        finally:
            builtins.input = real
            files = [(name, data) for name, data in folder.changes() if type(data) is bytes]
            for name in {name for name, _ in files} - old:
                os.remove(self.path(name))
        return answer, self.console.text(), [ascii(file)[:1000] for file in files]

    def run_main(self, parts: list[CodeType], argv: list[str], stdin: IO[bytes]) -> None:
        module = sys.modules["__main__"] = ModuleType("__main__")
        module.__file__ = self.path(argv[0])
        sys.argv, sys.stdin = argv, io.TextIOWrapper(stdin, encoding="utf-8")
        try:
            for code in parts:
                notebook.run(code, vars(module))
        except SystemExit as stop:
            if stop.code not in (None, 0):
                raise

    def _announced(self, rows: Iterator[Any]) -> Iterator[Any]:
        for row in rows:
            self.beat()
            yield row

    def file_of(self, module: str) -> str:
        stem = module.replace(".", "/")
        return f"{stem}/__init__.py" if os.path.isdir(self.path(stem)) else f"{stem}.py"

    def path(self, file: str) -> str:
        return os.path.join(self.folder, file)
