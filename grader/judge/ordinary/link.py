"""The judge's end of the bridge to one student process. Nothing that comes back is trusted."""

import os
import random
import sys
import threading
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from grader.base.text import shorten
from grader.judge.ordinary import standins
from grader.judge.ordinary.lending import Lender
from grader.judge.ordinary.lines import Lines
from grader.judge.ordinary.patches import Patches
from grader.judge.ordinary.sizes import require_modest
from grader.judge.ordinary.standins import Mirror, StudentModule, is_stand_in
from grader.judge.session.explain import tidy
from grader.judge.session.failed import CheckFailed
from grader.judge.session.session import Session
from grader.sandbox.inside import wire
from grader.sandbox.inside.bridge import RESUME
from grader.sandbox.inside.crossing import CannotCross, Crossing
from grader.sandbox.inside.folders import Folder
from grader.sandbox.inside.tools import module_name
from grader.sandbox.process import Raised, Stopped
from grader.scores.result import CheckStatus, Failure

_SERVE = "__tools__.extra['bridge'].serve()"
_MOST_RECEIVED = 64 * 1024 * 1024  # from one process, since the judge keeps what it is sent
_Message = tuple[Literal["value", "raised", "callback", "refused"], str, str, Any]
_TRUSTING = {
    "eq": "asks the solution whether two of its objects are equal",
    "contains": "hands the solution the value that it looks for",
    "source": "looks at how the code is written",
}
_BY_NAME = (types.BuiltinFunctionType, types.FunctionType, type, types.ModuleType)


class Link(Crossing):
    def __init__(self, session: Session, folder: Path, patches: Patches) -> None:
        exercise = session.exercise
        given = [module_name(name) for name in exercise.given if name.endswith(".py")]
        super().__init__(0, str(folder), given)
        self.session, self.files, self.lines = session, Folder(str(folder)), Lines()
        self.seconds: float | None = None  # for one call, if the test names its own limit
        self.stubs_may_raise = False  # whether a test may be waiting for NotImplementedError
        self.errors: dict[int, Raised] = {}  # by the id() of the stand-in
        self.fatal: CheckFailed | None = None  # how the test ends, whatever it does next
        self.missing: CheckFailed | None = None  # a name that was looked for in vain
        self.unsafe = ""  # why the test may be asking for something that is not allowed
        self.trusting = ""  # how the test takes the student's word for something
        self.calls = 0
        self.last: Any = None
        self.output = ""
        self._patches, self._lender, self._lock = patches, Lender(folder), threading.RLock()
        self._process, self._received, self._depth = session.process, 0, 0
        self._modules: dict[int, Any] = {}  # by the id() of a `StudentModule`: its stand-in
        self._is_open = False

    @property
    def is_alive(self) -> bool:
        return self._process is not None and self.session.process is self._process

    def start_test(self, seconds: float | None) -> None:
        self.lines.start_test()
        self.missing, self.trusting = None, ""
        self.seconds, self.fatal, self.unsafe, self.last, self.output = seconds, None, "", None, ""
        self._patches.seeds[:] = [self.session.exercise.manifest.seed]
        random.setstate(random.Random(self.session.exercise.manifest.seed).getstate())

    def note_unsafe(self, why: str) -> None:
        self.unsafe = self.unsafe or why

    def stands_for(self, module: StudentModule, stand_in: Any) -> None:
        self._modules[id(module)] = stand_in

    def ask(self, operation: str, *operands: Any, quietly: bool = False) -> Any:
        """Have the student's side do something. An error there is raised here."""
        if operation == "repr" and self.lines.is_writing:
            return self.lines.name(operands[0])
        with self._lock:
            is_shown = not (quietly or self._depth or self._unpacking or self.lines.is_writing)
            is_shown = is_shown and not self.lines.is_closed
            is_shown = is_shown and not (operation in ("repr", "hash") and _is_for_a_message())
            source = self.lines.source(operation, operands) if is_shown else ""
            if source:
                self.lines.add(source)
            self.trusting = self.trusting or (_TRUSTING.get(operation, "") if is_shown else "")
            self._depth += 1
            try:
                kind, value, details, size = self._exchange(operation, operands)
            except CannotCross as refusal:
                self.note_unsafe(str(refusal))
                raise self.fail("error", Failure(shorten(tidy(str(refusal)), 300))) from None
            finally:
                self._depth -= 1
            if kind == "raised":
                if source:
                    self.lines.raised(type(value).__name__)
                raise self._raised(value, details)
            if source:
                self.last = value
                self.lines.answered(operation, value, size)
        is_coroutine = is_stand_in(value) and type(value).__name__ == "coroutine"
        return standins.awaited(value) if is_coroutine else value

    def fail(self, status: CheckStatus, failure: Failure) -> CheckFailed:
        self.fatal = self.fatal or CheckFailed(status, self.with_call(failure))
        return self.fatal

    def with_call(self, failure: Failure) -> Failure:
        lines = "\n".join(self.lines.with_imports()).split("\n") if self.lines.shown else []
        if len(lines) > 30:
            lines[10:-19] = [f"# ... and {len(lines) - 29} more lines"]
        call = tuple(shorten(tidy(line), 1000) for line in lines)
        output = "\n".join(tidy(self.output[:400]).rstrip().split("\n")[:8])
        return replace(failure, call=call, output=output)

    def encode(self, value: Any) -> Any:
        return super().encode(self._modules.get(id(value), value))

    def describe(self, value: Any) -> Any:
        self.lines.can_repeat = False
        if name := self._shared_name(value):
            return ["name", *name]
        if isinstance(value, type) and issubclass(value, BaseException):
            bases = [base for base in value.__bases__ if issubclass(base, BaseException)]
            return ["error class", value.__name__, [*map(self.encode, bases)]]
        if isinstance(value, BaseException):
            # The message of a failed `assert` in a callback would give the expected value away.
            is_verdict = isinstance(value, AssertionError) or not isinstance(value, Exception)
            return [
                "error",
                self.encode(type(value)),
                self.encode(() if is_verdict else value.args),
            ]
        if isinstance(value, Mirror) or is_stand_in(value):
            raise CannotCross("It makes a subclass of a class of the solution's.")
        self._lender.require_lendable(value)
        return ["object"]

    def stand_in(self, description: Any) -> Any:
        match description:
            case ["class", [str(module), str(name)], list(bases), bool(by_identity)]:
                if found := standins.real_class(module, name) or self.given_class(module, name):
                    return found
                bases = [base for base in map(self.decode, bases) if isinstance(base, type)]
                if name in ("KeyboardInterrupt", "GeneratorExit") and module == "builtins":
                    bases = [Exception]
                return standins.mirror(self, module[:200], name[:200], bases, by_identity)
            case ["error", kind, arguments, str(text)]:
                return standins.error(self.decode(kind), self.decode(arguments), text)
            case ["object", kind, plain, member]:
                kind, plain = self.decode(kind), self.decode(plain)
                if isinstance(kind, Mirror):
                    return standins.instance(kind, plain)
                if member and kind.__module__ in self.given:
                    return kind.__members__[member]
                return self._odd_object(kind, plain)
        raise ValueError("not a description")

    def _odd_object(self, kind: type, plain: Any) -> Any:
        """An object of a class that the judge has too, but that does not cross by value."""
        bases = [type(plain)] if plain is not None else []
        return standins.instance(
            standins.mirror(self, kind.__module__, kind.__name__, bases, False), plain
        )

    def _shared_name(self, value: Any) -> tuple[str, str] | None:
        """Where the student's side has its own copy of a function, class or module."""
        if is_stand_in(value):
            return None
        is_member = type(value).__module__ in self.given and hasattr(type(value), "__members__")
        if isinstance(value, types.ModuleType):
            module, name = value.__name__, ""
        elif is_member:
            module, name = type(value).__module__, f"{type(value).__qualname__}.{value.name}"
        elif isinstance(value, (*_BY_NAME, types.MethodDescriptorType)):
            module = getattr(getattr(value, "__objclass__", value), "__module__", None) or ""
            name = value.__qualname__
            is_bound = not isinstance(getattr(value, "__self__", sys), types.ModuleType)
            module = "" if is_bound or "<" in name else module
        else:
            return None
        library = module.partition(".")[0]
        is_shared = library in (*sys.stdlib_module_names, "numpy", "pandas") or module in self.given
        return (module, name) if is_shared else None

    def _exchange(self, operation: str, operands: tuple[Any, ...]) -> tuple[str, Any, Any, int]:
        if not self._is_open:
            self._is_open = True
            self._run(f"__tools__.extra['open_bridge']({sorted(self.given)!r})", "null", 0)
        if operation in ("call", "program"):
            self._send_named_files(operands[1:])
        patches, seeds = self._patches.current(), self._patches.take_seeds()
        here = os.path.relpath(os.getcwd(), self.files.path)
        here = "." if here.startswith("..") else here
        if patches or here != "." or self.files.is_in_use:
            self.lines.can_repeat = False
        request = (operation, *operands), self.files.changes(), here, seeds, patches
        source, text, began = _SERVE, self.pack(request), self.session.all_seconds
        while True:
            reply = self._run(source, wire.dumps(text), self.session.all_seconds - began)
            kind, value, details, size = self._read(reply)
            if kind != "callback":
                return kind, value, details, size
            source, text = RESUME, self._answer(value, details)

    def _run(self, source: str, data: str, spent: float) -> Any:
        if not self.is_alive:
            raise self.fail("error", Failure("Your code had been stopped before this call."))
        limit, self.calls = self.session.call_limit(self.seconds), self.calls + 1
        try:
            if spent > limit:
                self.session.close()
                raise Stopped("call", [])
            reply = self.session.run(source, limit, data=data)
        except Stopped as stop:
            self.session.close()
            raise self.fail(*self.session.explain.stopped(stop, limit)) from None
        if reply.error:
            if "Forbidden" not in reply.error.types:
                self.session.close()
            raise self.fail(*self.session.explain.raised(reply.error))
        return reply.value

    def _read(self, reply: Any) -> tuple[str, Any, Any, int]:
        try:
            kind, text, output, details = msgspec.convert(reply, _Message)
            if kind == "refused":
                raise CannotCross(text)
            self._received += len(text)
            value, files, errors = self.unpack(text)
            require_modest(value, self._received > _MOST_RECEIVED)
            self.files.apply(files, keep_private=True)
            sys.stderr.write(errors)
            if kind == "raised":
                details = msgspec.convert(details, Raised)
                assert isinstance(value, BaseException)
        except CannotCross:
            self.session.close()  # the two sides no longer agree on what they share
            raise
        except RecursionError:
            self.session.close()
            raise CannotCross("A value is nested too deeply to be passed.") from None
        except Exception:
            self.session.close()
            raise self.fail(*self.session.explain.stopped(Stopped("bad_reply", []), 0)) from None
        if output:
            sys.stdout.write(output)
            self.output = (self.output + output)[:400]
        return kind, value, details, len(text)

    def _answer(self, request: Any, place: Any) -> str:
        """Do what the student's code asks of one of the test's objects."""
        try:
            operation, target, *others = request
            # In `1 + thing`, the test's object comes second.
            lent = (
                target if self.is_lent(target) or operation == "call" or not others else others[0]
            )
            is_attribute = operation in ("getattr", "setattr", "delattr", "exit", "enter")
            if not self.is_lent(target if is_attribute else lent) or self._shared_name(lent):
                raise TypeError("that is not one of the test's objects")
            do = self._in_frame(place, lambda: self._lender.do(operation, target, *others))
            return self.pack((False, do(), self.files.changes()))
        except CannotCross as refusal:
            self.note_unsafe(str(refusal))
            return self.pack((True, TypeError("the test cannot pass that to your code"), ()))
        except CheckFailed:
            self.session.close()
            raise
        except BaseException as error:  # such as a failed `assert` in a callback
            return self.pack((True, error, self.files.changes()))

    def _in_frame(self, place: Any, work: Callable[[], Any]) -> Callable[[], Any]:
        """A test may look at the stack to see who is calling. It finds the student's function."""
        match place:
            case [str(file), str(name)] if name.isidentifier() and file in self.session.files:
                code = (lambda work: work()).__code__.replace(co_name=name, co_filename=f"<{file}>")
                caller = types.FunctionType(code, {})
                return lambda: caller(work)
        return work

    def _raised(self, error: BaseException, details: Raised) -> BaseException:
        self.errors[id(error)] = details
        is_stub = details.types[0] == "NotImplementedError" and not self.stubs_may_raise
        if is_stub or {"InputRequested", "MemoryError", "Forbidden"} & set(details.types):
            return self.fail(*self.session.explain.raised(details))
        return error

    def _send_named_files(self, arguments: Any, depth: int = 0) -> None:
        """A file that a test names in a call is one that the student's code may read."""
        if type(arguments) in (tuple, list) and depth < 3:
            for item in arguments[:50]:
                self._send_named_files(item, depth + 1)
        elif isinstance(arguments, Path) or (type(arguments) is str and 0 < len(arguments) < 300):
            name = (
                os.path.relpath(os.path.join(os.getcwd(), arguments), self.files.path)
                if "\0" not in str(arguments)
                else "."
            )
            if self.files.private and not name.startswith("."):
                self.files.send(name.replace(os.sep, "/"))


def _is_for_a_message() -> bool:
    """Whether a library is calling, as pytest does to word a failure."""
    frame: Any = sys._getframe(2)
    while frame.f_globals.get("__name__") in (
        standins.__name__,
        "grader.sandbox.inside.operations",
    ):
        frame = frame.f_back
    library = str(frame.f_globals.get("__name__")).partition(".")[0]
    return library in sys.stdlib_module_names or library in ("_pytest", "grader")
