"""The student's end of the bridge: doing what a test asks, and calling back into the test."""

import enum
import importlib
import os
import sys
import threading
import types
import typing
from collections.abc import Callable, Container, Iterator
from functools import partial
from itertools import islice
from os import chdir
from typing import Any

from grader.sandbox.inside.cells import Cells
from grader.sandbox.inside.crossing import CannotCross, Crossing
from grader.sandbox.inside.examples import run_case
from grader.sandbox.inside.folders import Folder, is_writing
from grader.sandbox.inside.keyboard import Abandoned
from grader.sandbox.inside.main_program import MainProgram, Progress
from grader.sandbox.inside.messages import RESUME, Answer, Request, Typed
from grader.sandbox.inside.operations import OPERATIONS, protocols_of
from grader.sandbox.inside.plain import built_in_part, equal_plain_value
from grader.sandbox.inside.remotes import remote, signature_parts
from grader.sandbox.inside.running import Running
from grader.sandbox.inside.surroundings import ABSENT, Surroundings, swap
from grader.sandbox.inside.tools import Tools
from grader.sandbox.inside.unpatched import BUILTINS

__builtins__ = BUILTINS

_MOST_COPIED = 300_000  # items
Message = dict[str, Any]  # the fields of `sandbox.process.Crossed`


class Bridge(Crossing):
    def __init__(
        self,
        tools: Tools,
        given: list[str],
        ask_judge: Callable[[Message], str],
        await_input: Callable[[Message], str | None],
        describe_error: Callable[[BaseException], dict[str, Any]],
    ) -> None:
        super().__init__(1, tools.folder, given)
        self._tools, self._ask_judge, self._describe_error = tools, ask_judge, describe_error
        self._files, self._lock = Folder(tools.folder), threading.RLock()
        self._surroundings = Surroundings(self._ask)
        self._loop: Any = None
        self._await_input = await_input
        running = Running(tools)
        cells = Cells(tools)
        self._operations: dict[str, Callable[..., Any]] = {
            **{name: function for name, (function, _) in OPERATIONS.items()},
            **{name: BUILTINS[name] for name in ("getattr", "setattr", "delattr", "dir")},
            "call": lambda function, values, named: function(*values, **dict(named)),
            "variable": lambda name: tools.namespace[name],
            "variables": lambda owner: tuple(
                p for p in vars(owner).items() if p[0] != "__builtins__"
            ),
            "subclass": _subclass,
            "super": super,
            "items": _next_items,
            "plain": equal_plain_value,
            "await": self._await,
            "source": lambda value: importlib.import_module("inspect").getsource(value),
            "signature": signature_parts,
            "hints": lambda value: typing.get_type_hints(value),
            "case": partial(run_case, tools, describe_error),
            "traced": _traced,
            "pyplot": lambda name, *values: getattr(
                importlib.import_module("matplotlib.pyplot"), name
            )(*values),
            "notebook": cells.begin,
            "cell": cells.run,
            "import": running.imported,
            "reload": running.reloaded,
            "load": running.loaded_anew,
            "eval": running.evaluated,
            "exec": running.executed,
            "extend": running.extended,
            "program": MainProgram(tools, self._pause, describe_error).run,
            RESUME: lambda *typed: None,  # no program is waiting any more
        }

    def serve(self, packed: str) -> Message:
        try:
            request = Request(*self.unpack(packed))
            operation, operands = request.operation, request.operands
            in_use = operands if operation in ("call", "exec") else ()  # it may change them
            self._files.apply(request.files, keep_private=False)
            if request.folder != ".":
                (self._files.path / request.folder).mkdir(parents=True, exist_ok=True)
            chdir(self._files.path / request.folder)
            try:
                with self._surroundings.of(request), self._tools.traced():
                    if operation in ("eq", "ne") and _equals_anything(operands[0]):
                        result = operation == "ne"
                    else:
                        result = self._operations[operation](*operands)
            except (CannotCross, Abandoned):
                raise
            except BaseException as error:
                raised = self._describe_error(error)
                return self._message("raised", error, in_use) | {"raised": raised}
            return self._message("value", result, in_use)
        except CannotCross as refusal:
            return {"kind": "refused", "packed": str(refusal)}

    def follow_reload(self, paths: Container[str]) -> None:
        """Have the judge's stand-ins for these files' modules, classes and functions mean the
        ones that have just been loaded."""
        for number, old in list(self.objects.items()):
            is_module = type(old) is types.ModuleType
            if not (is_module or type(old) is types.FunctionType or isinstance(old, type)):
                continue
            module = sys.modules.get(old.__name__ if is_module else old.__module__)
            if getattr(module, "__file__", None) in paths:
                new = module if is_module else vars(module).get(old.__qualname__, old)
                self._number_of.pop(id(old), None)
                self._number_of.setdefault(id(new), number)
                self.objects[number] = new

    def audit(self, event: str, details: tuple[Any, ...]) -> None:
        if is_writing(event, details):
            self._files.is_in_use = True

    def describe(self, value: Any) -> Any:
        if hint := self._hint(value):
            return hint
        if isinstance(value, type):
            bases = [self.encode(base) for base in value.__bases__]
            name = [str(value.__module__), value.__qualname__]
            own_hash: Any = value.__hash__
            return ["class", name, bases, own_hash is object.__hash__, protocols_of(value)]
        kind = self.encode(type(value))
        if isinstance(value, BaseException):
            return ["error", kind, self._arguments(value), str(value)[:10_000]]
        member = value.name if isinstance(value, enum.Enum) else None
        return ["object", kind, self.encode(built_in_part(value)), member]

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
        return remote(self._ask, *description[1:])

    def _library_value(self, value: Any) -> tuple[str, list[Any]] | None:
        """A notebook's data may be too large to copy. Then a test gets a stand-in for it."""
        is_a_table = type(value).__name__ in ("DataFrame", "Series", "ndarray")
        if self._tools.cell_mark and is_a_table and getattr(value, "size", 0) > _MOST_COPIED:
            return None
        return super()._library_value(value)

    def _hint(self, value: Any) -> Any:
        """A type hint such as `list[int]`, as what stands before the brackets and inside them."""
        kind = type(value)
        if kind.__module__ not in ("typing", "types", "collections.abc"):
            return None
        origin, name = typing.get_origin(value), getattr(value, "_name", None)
        parts = (getattr(part, "__forward_arg__", part) for part in getattr(value, "__args__", ()))
        if origin in (typing.Union, types.UnionType):
            return ["hint", "Union", self.encode(tuple(parts))]
        if issubclass(kind, types.GenericAlias):
            return ["hint", self.encode(origin), self.encode(tuple(parts))]
        return ["hint", name, self.encode(tuple(parts))] if name in typing.__all__ else None

    def _arguments(self, error: BaseException) -> Any:
        named = isinstance(error, OSError) and error.filename and error.strerror
        return self.encode(
            (*error.args, vars(OSError)["filename"].__get__(error)) if named else error.args
        )

    def _await(self, awaitable: Any) -> Any:
        import asyncio

        self._loop = self._loop or asyncio.new_event_loop()
        return self._loop.run_until_complete(awaitable)

    def _message(self, kind: str, value: Any, in_use: Any = ()) -> Message:
        console, packed = self._tools.console, self.pack((value, self._files.changes()), in_use)
        printed = {"output": console.take(), "errors": console.take_errors()}
        return {"kind": kind, "packed": packed, **printed}

    def _ask(self, operation: str, *operands: Any) -> Any:
        """Have the judge do something to one of the test's objects."""
        with self._lock, self._tools.traced(on=False):
            around = self._surroundings
            redo, was_running, around.is_running = swap(around.undo), around.is_running, False
            around.undo = []
            try:
                question = self._message("callback", (operation, *operands))
                answer = Answer(*self.unpack(self._ask_judge(question | self._caller())))
                self._files.apply(answer.files, keep_private=False)
            finally:
                around.undo, around.is_running = swap(redo), was_running
        if answer.outcome == "raised":
            raise answer.value
        if answer.outcome == "call":
            return answer.value(*operands[1], **dict(operands[2]))
        return answer.value

    def _pause(self, progress: Progress) -> Typed | None:
        """End the operation while its program goes on waiting. The next one may resume it."""
        if broken := self._tools.rules.broken:
            raise broken
        with self._lock, self._tools.traced(on=False):
            if (packed := self._await_input(self._message("value", progress))) is None:
                return None
            request = Request(*self.unpack(packed))
            self._files.apply(request.files, keep_private=False)
            self._tools.operations += 1
        return Typed(*request.operands[1])

    def _caller(self) -> Message:
        frame: Any = sys._getframe(2)
        while frame and not frame.f_code.co_filename.startswith(self._tools.folder):
            frame = frame.f_back
        code = frame and frame.f_code
        return {"caller": [os.path.basename(code.co_filename), code.co_name]} if code else {}


def _subclass(name: str, bases: tuple[type, ...], fields: tuple[Any, ...]) -> type:
    body = {key: wrap(*parts) if wrap else parts[0] for key, wrap, parts in fields}
    return types.new_class(name, bases, exec_body=lambda names: names.update(body))


def _traced(function: Any, values: tuple[Any, ...], named: tuple[tuple[str, Any], ...]) -> Any:
    """A test may count calls in what the module `trace` prints."""
    import trace

    before = sys.gettrace()
    try:
        return trace.Trace(count=False).runfunc(function, *values, **dict(named))
    finally:
        sys.settrace(before)


def _next_items(iterator: Iterator[Any], count: int) -> tuple[Any, ...]:
    return tuple(islice(iterator, count))


def _equals_anything(value: Any) -> bool:
    try:
        return bool(value == ABSENT)
    except Exception:
        return False
