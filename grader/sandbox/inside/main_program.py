"""Running a file as a process of its own would run, but in this one."""

import contextlib
import importlib
import io
import os
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from io import FileIO
from types import ModuleType
from typing import Any

from grader.sandbox.inside.keyboard import Abandoned, Keyboard
from grader.sandbox.inside.messages import Script, Typed
from grader.sandbox.inside.tools import Tools
from grader.sandbox.inside.unpatched import BUILTINS

__builtins__ = BUILTINS

# The exit code, or None if it waits for input; its output and errors since the last time; and
# the exception that ended it, as `sandbox.process.Raised`.
Progress = tuple[int | None, str, str, dict[str, Any] | None]


class MainProgram:
    def __init__(
        self,
        tools: Tools,
        pause: Callable[[Progress], Typed | None],
        describe_error: Callable[[BaseException], dict[str, Any]],
    ) -> None:
        """`pause` tells the judge how far the program has come, and gives what is typed next."""
        self._tools, self._pause, self._describe_error = tools, pause, describe_error

    def run(
        self,
        fields: tuple[Any, ...],
        typed: tuple[Any, ...],
        arguments: tuple[str, ...],
        mixes_errors: bool,
    ) -> Progress:
        tools, script, errors = self._tools, Script(*fields), io.StringIO()
        stderr = sys.stdout if mixes_errors else errors

        def progress(code: int | None, raised: dict[str, Any] | None = None) -> Progress:
            said = errors.getvalue()
            errors.truncate(errors.seek(0))
            return code, tools.console.take(), said, raised

        keyboard = Keyboard(Typed(*typed), lambda: self._pause(progress(None)), tools.folder)
        code, raised, said, tracer = 0, None, "", sys.gettrace()
        with contextlib.redirect_stderr(stderr), self._own_modules_forgotten(), _beside(script):
            try:
                with _libraries_restored(script.source or "", tools.folder):
                    self._start(script, arguments, keyboard)
            except SystemExit as stop:
                code = stop.code & 0xFF if isinstance(stop.code, int) else 1
                said = "" if isinstance(stop.code, int) else f"{stop.code}\n"
            except (Exception, KeyboardInterrupt) as error:
                said = traceback.format_exc(limit=-1).replace(tools.folder + os.sep, "")
                code, raised = 1, self._describe_error(error)
            finally:
                keyboard.is_over = True
                if keyboard.is_abandoned:
                    sys.settrace(tracer)
                    raise Abandoned
        _, out, before, _ = progress(code)
        return (
            (code, out + said, "", raised) if mixes_errors else (code, out, before + said, raised)
        )

    def _start(self, script: Script, arguments: tuple[str, ...], keyboard: Keyboard) -> None:
        tools, file = self._tools, script.file
        if script.source is None:
            parts = [tools.compile(file)]
        else:
            parts = [compile(script.source, tools.path(file), "exec", tools.flags)]
        if script.appended:
            parts.append(compile(script.appended, tools.path("<appended>"), "exec"))
        tools.run_main(parts, [file, *arguments], io.BufferedReader(keyboard))

    @contextlib.contextmanager
    def _own_modules_forgotten(self) -> Iterator[None]:
        def take() -> dict[str, ModuleType]:
            files = {n: getattr(m, "__dict__", {}).get("__file__") for n, m in sys.modules.items()}
            own = (n for n, file in files.items() if str(file).startswith(self._tools.folder))
            return {name: sys.modules.pop(name) for name in own if name != "__main__"}

        before, argv = take(), sys.argv
        try:
            yield
        finally:
            take()
            sys.modules.update(before)
            sys.argv = argv


@contextlib.contextmanager
def _beside(script: Script) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        for name, content in script.beside:
            os.makedirs(os.path.dirname(path := os.path.abspath(name)), exist_ok=True)
            with FileIO(path, "w") as file:
                file.write(content)
            stack.callback(_remove, path)
        if script.beside:
            importlib.invalidate_caches()
            stack.callback(setattr, sys, "path", sys.path)
            sys.path = [os.getcwd(), *sys.path]
        yield


def _remove(path: str) -> None:
    with contextlib.suppress(OSError):
        os.remove(path)


@contextlib.contextmanager
def _libraries_restored(source: str, folder: str) -> Iterator[None]:
    """A test's script may set `random.randint`, say. The next program must find the real one."""
    before = []
    for name in dict.fromkeys(re.findall(r"(?m)^\s*(\w+)\.\w+ *=[^=]", source)):
        is_imported = re.search(rf"(?m)^\s*import [\w, ]*\b{name}\b", source)
        is_library = not any(os.path.exists(f"{top}/{name}.py") for top in (folder, "."))
        if is_imported and is_library:
            with contextlib.suppress(Exception):
                names = vars(importlib.import_module(name))
                before.append((names, dict(names)))
    try:
        yield
    finally:
        for names, real in before:
            names.update(real)
