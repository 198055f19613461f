"""The student's end of an ordinary test: doing what the test asks, and calling back into it."""

import builtins
import contextlib
import enum
import importlib
import io
import os
import random
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from os import chdir
from types import FunctionType, ModuleType
from typing import Any

from grader.sandbox.inside.crossing import CannotCross, Crossing
from grader.sandbox.inside.folders import Folder, is_writing
from grader.sandbox.inside.operations import OPERATIONS, forwarding_methods
from grader.sandbox.inside.tools import Tools

RESUME = "# the answer to a callback"
_PLAIN_BASES: dict[type, Callable[[Any], Any]] = {
    int: int.__int__,
    float: float.__float__,
    str: str.__str__,
    tuple: lambda value: tuple(tuple.__iter__(value)),
    frozenset: lambda value: frozenset(frozenset.__iter__(value)),
    list: list.copy,
    dict: lambda value: dict(dict.items(value)),
    set: lambda value: set(set.__iter__(value)),
}
_ABSENT = object()


class Bridge(Crossing):
    def __init__(
        self,
        tools: Tools,
        given: list[str],
        ask_judge: Callable[[Any], str],
        describe_error: Callable[[BaseException], dict[str, Any]],
    ) -> None:
        super().__init__(1, tools.folder, given)
        self._tools, self._ask_judge, self._describe_error = tools, ask_judge, describe_error
        self._files, self._lock = Folder(tools.folder), threading.RLock()
        self._loop: Any = None
        methods = forwarding_methods(self._ask)
        methods["__getattribute__"] = self._attribute
        self._remote = type("ObjectOfTheTest", (), methods)
        sys.addaudithook(self._audit)

    def serve(self) -> list[Any]:
        """Answer the request in `tools.data`."""
        try:
            (name, *operands), files, folder, seeds, patches = self.unpack(self._tools.data)
            in_use = tuple(operands) if name == "call" else ()  # the call may change them
            self._files.apply(files, keep_private=False)
            (self._files.path / folder).mkdir(parents=True, exist_ok=True)
            chdir(self._files.path / folder)
            for seed in seeds:
                random.seed(seed)
            try:
                with _patched(patches):
                    result = self._do(name, operands)
            except CannotCross:
                raise
            except BaseException as error:
                return self._message("raised", error, self._describe_error(error), in_use)
            return self._message("value", result, None, in_use)
        except CannotCross as refusal:
            return ["refused", str(refusal), "", None]

    def describe(self, value: Any) -> Any:
        if isinstance(value, type):
            bases = [self.encode(base) for base in value.__bases__]
            name = [str(value.__module__), value.__qualname__]
            own_hash: Any = value.__hash__
            return ["class", name, bases, own_hash is object.__hash__]
        kind = self.encode(type(value))
        if isinstance(value, BaseException):
            return ["error", kind, self._arguments(value), str(value)[:10_000]]
        member = value.name if isinstance(value, enum.Enum) else None
        return ["object", kind, self.encode(_plain(value)), member]

    def stand_in(self, description: Any) -> Any:
        match description:
            case ["name", module, name]:
                found: Any = importlib.import_module(module)
                for part in name.split(".") if name else ():
                    found = getattr(found, part)
                return found
            case ["error class", name, bases]:
                return type(name, tuple(map(self.decode, bases)), {})
            case ["error", kind, arguments]:
                kind, arguments = self.decode(kind), self.decode(arguments)
                is_built_in = kind.__module__ == "builtins"
                return kind(*arguments) if is_built_in else kind.__new__(kind, *arguments)
        return object.__new__(self._remote)

    def _arguments(self, error: BaseException) -> Any:
        named = isinstance(error, OSError) and error.filename and error.strerror
        return self.encode(
            (*error.args, vars(OSError)["filename"].__get__(error)) if named else error.args
        )

    def _do(self, name: str, operands: list[Any]) -> Any:
        first, *others = operands
        if name == "call":
            return first(*others[0], **dict(others[1]))
        if name in ("eq", "ne") and _equals_anything(first):
            return name == "ne"
        if name in OPERATIONS:
            return OPERATIONS[name][0](*operands)
        if name in ("getattr", "setattr", "delattr", "dir", "isinstance"):
            return getattr(builtins, name)(*operands)
        return getattr(self, f"_do_{name}")(*operands)

    def _do_import(self, name: str, again: bool) -> ModuleType:
        if again and name in sys.modules:
            exec(self._tools.compile(self._tools.file_of(name)), vars(sys.modules[name]))
        return importlib.import_module(name)

    def _do_plain(self, value: Any) -> Any:
        return _plain(value)

    def _do_eval(self, source: str, names: tuple[tuple[str, Any], ...]) -> Any:
        return eval(source, self._tools.names | dict(names))

    def _do_await(self, awaitable: Any) -> Any:
        import asyncio

        self._loop = self._loop or asyncio.new_event_loop()
        return self._loop.run_until_complete(awaitable)

    def _do_source(self, value: Any) -> str:
        import inspect

        return inspect.getsource(value)

    def _do_parameters(self, function: FunctionType) -> tuple[tuple[Any, ...], ...]:
        import inspect

        found = inspect.signature(function).parameters.values()
        return tuple((p.name, int(p.kind), *[p.default][: p.default is not p.empty]) for p in found)

    def _do_run(self, file: str, name: str) -> dict[str, Any]:
        """As `runpy` does."""
        names = {"__name__": name, "__file__": self._tools.path(file)}
        exec(self._tools.compile(file), names)
        return {key: value for key, value in names.items() if key != "__builtins__"}

    def _do_program(
        self, file: str, stdin: str, arguments: tuple[str, ...]
    ) -> tuple[int, str, str]:
        """As a process of its own would end: its exit code, its output and its errors."""
        code, errors = 0, io.StringIO()
        with contextlib.redirect_stderr(errors):
            try:
                self._tools.script(file, stdin, list(arguments))
            except SystemExit as stop:
                code = stop.code if isinstance(stop.code, int) else 1
                errors.write("" if isinstance(stop.code, int) else f"{stop.code}\n")
            except Exception:
                code = 1
                errors.write(
                    traceback.format_exc(limit=-1).replace(self._tools.folder + os.sep, "")
                )
        return code, self._tools.console.take(), errors.getvalue()

    def _message(self, kind: str, value: Any, details: Any, in_use: Any = ()) -> list[Any]:
        text = self.pack((value, self._files.changes(), self._tools.console.take_errors()), in_use)
        return [kind, text, self._tools.console.take(), details]

    def _ask(self, name: str, *operands: Any) -> Any:
        """Have the judge do something to one of the test's objects."""
        caller: Any = sys._getframe(1)
        while caller and not caller.f_code.co_filename.startswith(self._tools.folder):
            caller = caller.f_back
        place = caller and [os.path.basename(caller.f_code.co_filename), caller.f_code.co_name]
        with self._lock:
            answer = self._ask_judge(self._message("callback", (name, *operands), place))
            has_raised, value, files = self.unpack(answer)
            self._files.apply(files, keep_private=False)
        if has_raised:
            raise value
        return value

    @property
    def _attribute(self) -> Callable[[Any, str], Any]:
        def attribute(remote: Any, name: str) -> Any:
            return type(remote) if name == "__class__" else self._ask("getattr", remote, name)

        return attribute

    def _audit(self, event: str, details: tuple[Any, ...]) -> None:
        if is_writing(event, details):
            self._files.is_in_use = True


def _plain(value: Any) -> Any:
    """The built-in value that an object of a subclass holds, whatever the subclass overrides."""
    if type(value).__name__ in ("dict_keys", "dict_items") and type(value).__module__ == "builtins":
        with contextlib.suppress(TypeError):
            return frozenset(value)
    bases = (copy(value) for base, copy in _PLAIN_BASES.items() if issubclass(type(value), base))
    return next(bases, None)


def _equals_anything(value: Any) -> bool:
    try:
        return bool(value == _ABSENT)
    except Exception:
        return False


@contextlib.contextmanager
def _patched(patches: tuple[tuple[str, str, Any], ...]) -> Iterator[None]:
    """What the test has replaced in the standard library, such as `input`, holds here too."""
    places: list[Any] = [
        os.environ if module == "os.environ" else vars(importlib.import_module(module))
        for module, _, _ in patches
    ]
    before = [place.get(name, _ABSENT) for place, (_, name, _) in zip(places, patches, strict=True)]
    for place, (_, name, value) in zip(places, patches, strict=True):
        place[name] = value
    try:
        yield
    finally:
        for place, (_, name, _), old in zip(places, patches, before, strict=True):
            place.pop(name, None) if old is _ABSENT else place.__setitem__(name, old)
