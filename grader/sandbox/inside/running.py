"""The ways in which a test has the student's files run: by import, or by `exec`."""

import builtins
import importlib
import os
import sys
from types import ModuleType
from typing import Any

from grader.sandbox.inside import notebook
from grader.sandbox.inside.tools import Tools, module_name
from grader.sandbox.inside.unpatched import BUILTINS

__builtins__ = BUILTINS


class Running:
    def __init__(self, tools: Tools) -> None:
        self._tools = tools

    def imported(self, file: str) -> ModuleType:
        module = sys.modules.get(name := module_name(file))
        is_loaded = getattr(module, "__file__", None) == self._tools.path(file)
        return module if module and is_loaded else self.loaded_anew(file, name, {})

    def reloaded(self, module: ModuleType, file: str) -> ModuleType:
        vars(module)["__builtins__"] = vars(builtins)
        notebook.run(self._tools.compile(file), vars(module))
        return module

    def loaded_anew(self, file: str, name: str, names: dict[str, Any]) -> ModuleType:
        """A new module, which the student's other files then get too, unless it is "__main__"."""
        own, module = module_name(file), ModuleType(name)
        package, _, last = own.rpartition(".")
        module.__file__, module.__package__ = self._tools.path(file), package
        if file.endswith("/__init__.py"):
            module.__path__, module.__package__ = [os.path.dirname(module.__file__)], own
        if name != "__main__":
            if package:
                setattr(importlib.import_module(package), last, module)
            sys.modules[own] = module
        vars(module).update(self._tools.rules.hidden_classes | names)
        try:
            return self.reloaded(module, file)
        except BaseException:
            if sys.modules.get(own) is module:
                del sys.modules[own]
            raise

    def evaluated(self, source: str, names: tuple[tuple[str, Any], ...]) -> Any:
        return eval(source, {"__builtins__": builtins} | self._tools.names | dict(names))

    def executed(self, source: str | None, file: str, names: dict[str, Any]) -> None:
        """`source` is the test's own version of `file`, or None for the file as it is."""
        path = self._tools.path(file) if file else "<string>"
        flags = self._tools.flags
        code = self._tools.compile(file) if source is None else compile(source, path, "exec", flags)
        names["__builtins__"] = builtins
        if "__file__" in names and file:
            names["__file__"] = path
        try:
            notebook.run(code, names)
        finally:
            names.pop("__builtins__", None)

    def extended(self, module: ModuleType, source: str) -> None:
        """With code that a test has appended to the module's file."""
        exec(compile(source, "<appended>", "exec"), vars(module))
