"""The judge's end of the bridge to one student process. Nothing that comes back is trusted."""

import contextlib
import math
import sys
import threading
import types
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from grader.judge.bridge import standins
from grader.judge.bridge.clock import Exchange
from grader.judge.bridge.frames import asking_library, place_in_tests
from grader.judge.bridge.lending import Lender, real_function_behind
from grader.judge.bridge.lines import Lines
from grader.judge.bridge.sizes import require_modest
from grader.judge.bridge.standins import is_stand_in
from grader.judge.bridge.surroundings import Surroundings
from grader.judge.bridge.values import Values
from grader.judge.session.explain import tidy
from grader.judge.session.failed import CheckFailed
from grader.judge.session.session import Session
from grader.sandbox.inside import wire
from grader.sandbox.inside.crossing import CannotCross
from grader.sandbox.inside.messages import Answer, Kind, Patch, Request
from grader.sandbox.inside.surroundings import swap
from grader.sandbox.inside.unpatched import BUILTINS
from grader.sandbox.process import Crossed, Raised, Reply, Stopped
from grader.scores.result import CheckStatus, Failure
from grader.text import shorten

__builtins__ = BUILTINS

_MOST_RECEIVED = 64 * 1024 * 1024  # from one process, since the judge keeps what it is sent
_ONE_BY_ONE = 1000  # items of an iterator. Then they come in batches
_BATCH, _MOST_ITEMS = 5000, 2_000_000
_ENDING = {"InputRequested", "MemoryError", "Forbidden", "OutOfSteps"}  # no test may catch these
_RUNNING = {"load", "reload", "exec"}  # a file, for which `Lines.runs_file` has added a line
_METHODS = (types.MethodType, types.BuiltinMethodType)
_MOST_EMPTY_READS = 1000  # so that such a loop need not run until its time is up
_KEEPS_ASKING = (
    "Your code went on asking for input after the last line that the test types, so it was "
    "stopped. Look at how its loop should end. A plain `except:` also catches the end of the input."
)
_TRUSTING = {
    "eq": "asks the solution whether two of its objects are equal",
    "contains": "hands the solution the value that it looks for",
    "source": "looks at how the code is written",
}


class Link:
    def __init__(
        self,
        session: Session,
        tests: Path,
        lines: Lines,
        around: Surroundings | None = None,
        given: Collection[str] = (),
    ) -> None:
        """`tests` is their folder. Both sides have their own copy of the `given` modules."""
        self.session, self.lines, self.around, self.tests = session, lines, around, str(tests)
        self.values = Values(self, given)
        self.limit: Callable[[], float] = lambda: session.call_limit(None)  # for one call
        self.alarm = math.inf  # on the student's clock: when the test's own time limit is up
        self.timed: Callable[[], AbstractContextManager[None]] = contextlib.nullcontext
        self.stubs_may_raise = False  # whether a test may be waiting for NotImplementedError
        self.errors: dict[int, Raised] = {}  # by the id() of the exception in the judge
        self.last_raised: Raised | None = None
        self.fatal: CheckFailed | None = None  # how the test ends, whatever it does next
        self.missing: CheckFailed | None = None  # a name that was looked for in vain
        self.unsafe = ""  # why the test may be asking for something that is not allowed
        self.trusting = ""  # how the test takes the student's word for something
        self.has_no_input_left = False  # whether the test's stand-in for input() has run out
        self.calls = self.calls_with_values = self.tests_ended = 0
        self.callback: tuple[Any, ...] | None = None  # what the student's code is having done
        self._lender, self.lock = Lender(tests), threading.RLock()
        self._process, self._received, self._depth = session.process, 0, 0
        self._taken: dict[int, tuple[int, list[Any]]] = {}  # by iterator: how many, and spare ones
        self._empty_reads = 0  # of the test's input after its end, in this call
        self._is_open, self._alarm_seconds = False, 0.0
        self._folder = "."  # the test's current one

    @property
    def is_alive(self) -> bool:
        return self._process is not None and self.session.process is self._process

    def start_test(self) -> None:
        self.lines.start_test()
        self.missing, self.fatal, self.trusting, self.unsafe = None, None, "", ""
        self.has_no_input_left = False

    def set_alarm(self, seconds: float) -> None:
        """A test's own time limit goes by the student's clock, so a busy machine fails nobody."""
        self.alarm = self.session.seconds + seconds if seconds else math.inf
        self._alarm_seconds = seconds

    def end_test(self) -> None:
        """A test that has given up waiting for its thread leaves the student's code running."""
        self.set_alarm(0)
        if self._depth and self._process:
            self._process.interrupt()
            with self.lock:
                self.session.close()
        with self.lock:
            self.tests_ended += 1

    def note_unsafe(self, why: str) -> None:
        self.unsafe = self.unsafe or why

    def require_lendable(self, value: Any) -> None:
        self._lender.require_lendable(value)

    def require_passable(self, value: Any) -> None:
        """Raises `CannotCross` for a library's object, before a failed message can end the test."""
        if not (is_stand_in(value) or self.values.name_of(value) or self.values.is_data(value)):
            self.require_lendable(value)

    def may_hand_over(self, operation: str, *other_names: Any) -> bool:
        """Whether the student's side may be given the test's values here. See `Handovers`."""
        place = place_in_tests(self.tests), operation
        return self.session.handovers.allows((place, *other_names))

    def ask(self, operation: str, *operands: Any, quietly: bool = False) -> Any:
        """Have the student's side do something. An error there is raised here."""
        if operation == "repr" and self.lines.is_writing:
            return self.lines.name(operands[0])
        if operation == "next" and (spare := self._spare_items(operands[0])):
            return spare.pop()
        with self.lock:
            # The bridge itself needs the real `open`, `sorted` and so on.
            patches = self.around.patches.in_place() if self.around else []
            redo = swap(self.around.patches.undoing(patches)) if self.around and patches else []
            # To rebuild an answer, it may read a library's files, which no callback may.
            callback, self.callback = self.callback, None
            self._depth += 1
            try:
                value = self._ask(operation, operands, quietly, redo)
            finally:
                self._depth -= 1
                self.callback = callback
                swap(redo)
        is_coroutine = is_stand_in(value) and type(value).__name__ == "coroutine"
        return standins.awaited(value) if is_coroutine else value

    def fail(self, status: CheckStatus, failure: Failure) -> CheckFailed:
        self.fatal = self.fatal or CheckFailed(status, self.lines.with_call(failure))
        return self.fatal

    def _ask(
        self, operation: str, operands: tuple[Any, ...], quietly: bool, patches: list[Patch]
    ) -> Any:
        lines, source = self.lines, ""
        self.calls_with_values += operation in ("call", "program", "setattr") and _has_values(
            operands
        )
        is_aside = quietly or self._depth > 1 or self.values.is_unpacking or lines.is_writing
        if not (is_aside or lines.is_closed or _is_for_a_message(operation)):
            self.trusting = self.trusting or _TRUSTING.get(operation, "")
            if source := lines.source(operation, operands):
                lines.add(source)
                lines.has_operations = True
        try:
            with self.timed():
                reply, value = self._exchange(operation, operands, patches)
        except CannotCross as refusal:
            self.note_unsafe(str(refusal))
            raise self.fail("error", Failure(shorten(tidy(str(refusal)), 300))) from None
        if reply.raised:
            if source or (operation in _RUNNING and not (is_aside or lines.is_closed)):
                lines.raised(type(value).__name__)
            raise self._raised(value, reply.raised)
        if source:
            lines.answered(operation, value, len(reply.packed))
        return value

    def _spare_items(self, iterator: Any) -> list[Any]:
        """A test that has taken a great many items is not asking whether they are made lazily."""
        count, spare = self._taken.get(id(iterator), (0, []))
        if count > _MOST_ITEMS:
            reason = f"This gave more than {_MOST_ITEMS:,} items. It seems to have no end."
            self.session.close()
            raise self.fail("timeout", Failure(reason))
        if count >= _ONE_BY_ONE and not spare:
            spare = [*reversed(tuple(self.ask("items", iterator, _BATCH, quietly=True)))]
        self._taken[id(iterator)] = count + 1, spare
        return spare

    def _exchange(
        self, operation: str, operands: tuple[Any, ...], patches: list[Patch]
    ) -> tuple[Crossed, Any]:
        if not self._is_open:
            self._is_open = True
            opening = f"__tools__.extra['open_bridge']({sorted(self.values.given)!r})"
            self._send("source", opening, "null", Exchange(self.session, self.limit()))
        request = Request(operation, operands)
        if around := self.around:
            everything = patches + around.patches.of_the_process()
            request = around.request(operation, operands, everything)
            if everything or request.folder != "." or around.files.is_in_use:
                self.lines.can_repeat = False
            self._folder = request.folder
            self.lines.sent_files(request.files, self._folder)
            for owner, name, value in everything:
                self.lines.replaces(f"{getattr(owner, '__name__', '')}.{name}", value)
        exchange = Exchange(self.session, self.limit())
        kind: Kind = "operation"
        self._empty_reads = 0
        packed = self.values.pack(tuple(request))
        while True:
            reply, value = self._read(self._send(kind, operation, wire.dumps(packed), exchange))
            if reply.kind != "callback":
                return reply, value
            if self._empty_reads > _MOST_EMPTY_READS:
                self.session.close()
                raise self.fail("error", Failure(_KEEPS_ASKING))
            exchange.callbacks += 1
            kind, packed = "answer", self._answer(value, reply.caller, patches)

    def _send(self, kind: Kind, source: str, data: str, exchange: Exchange) -> Reply:
        if not self.is_alive:
            raise self.fail("error", Failure("Your code had been stopped before this call."))
        session, limit = self.session, self.limit()
        left = max(self.alarm - session.seconds, 0)
        self.calls += 1
        if exchange.is_over:
            session.close()
            session.count_timeout(limit)
            reason = (
                f"Your code was stopped after it had used what the test gave it "
                f"{exchange.callbacks:,} times. Look for a loop that never ends, or for work that "
                "is done over and over."
            )
            raise self.fail("timeout", Failure(reason))
        try:
            if exchange.is_over_budget:
                raise Stopped("budget", [])
            reply = session.run(
                source, min(limit, left), again=kind == "answer", data=data, kind=kind
            )
        except Stopped as stop:
            session.close()
            seconds = limit if limit <= left else self._alarm_seconds
            raise self.fail(*session.explain.stopped(stop, seconds)) from None
        finally:
            exchange.count()
        if reply.error:
            if "Forbidden" not in reply.error.types:
                session.close()
            raise self.fail(*session.explain.raised(reply.error))
        return reply

    def _read(self, message: Reply) -> tuple[Crossed, Any]:
        try:
            assert (reply := message.crossed)
            if reply.kind == "refused":
                raise CannotCross(reply.packed)
            self._received += len(reply.packed)
            value, files = self.values.unpack(reply.packed)
            require_modest(value, self._received > _MOST_RECEIVED)
            if self.around:
                self.around.files.apply(files, keep_private=True)
            assert (reply.kind == "raised") == bool(reply.raised)
            assert isinstance(value, BaseException) or not reply.raised
        except CannotCross:
            self.session.close()  # the two sides no longer agree on what they share
            raise
        except RecursionError:
            self.session.close()
            raise CannotCross("A value is nested too deeply to be passed.") from None
        except Exception:
            self.session.close()
            raise self.fail(*self.session.explain.stopped(Stopped("bad_reply", []), 0)) from None
        for stream, text in ((sys.stdout, reply.output), (sys.stderr, reply.errors)):
            if text:
                stream.write(text)
        self.lines.note_output(reply.output)
        return reply, value

    def _answer(self, request: Any, caller: tuple[str, str] | None, patches: list[Patch]) -> str:
        """Do what the student's code asks of one of the test's objects."""
        try:
            outcome, value = self._do(request, caller, patches)
            if self.around:
                self.around.send_named_files(value)
            return self._packed(Answer(outcome, value))
        except CannotCross as refusal:
            self.note_unsafe(str(refusal))
            return self._packed(
                Answer("raised", TypeError("the test cannot pass that to your code"))
            )
        except CheckFailed:
            self.session.close()
            raise
        except BaseException as error:  # such as a failed `assert` in a callback
            return self._packed(Answer("raised", error))

    def _packed(self, answer: Answer) -> str:
        files = self.around.files.changes() if self.around else ()
        self.lines.sent_files(files, self._folder)
        return self.values.pack(tuple(answer._replace(files=files)))

    def _do(
        self, request: Any, caller: tuple[str, str] | None, patches: list[Patch]
    ) -> tuple[Any, Any]:
        operation, target, *others = request
        if self.around and operation in ("warn", "log"):
            if operation == "warn":
                self.around.warn(target, others[0], others[1], self.session.files)
            else:
                self.around.log(target, *others)
            return "value", None
        # In `1 + thing`, the test's object comes second.
        is_on_first = operation in ("call", "getattr", "setattr", "delattr", "exit") or not others
        if not (
            self.values.is_lent(target) or (not is_on_first and self.values.is_lent(others[0]))
        ):
            raise TypeError("that is not one of the test's objects")
        real = real_function_behind(target, self.values.name_of) if operation == "call" else None
        outer, self.callback, undo = self.callback, (target, *others), swap(patches)
        try:
            with real.left_out() if real else contextlib.nullcontext():
                value = self._in_frame(caller, lambda: self._lender.do(operation, target, *others))
        except (StopIteration, IndexError, EOFError):
            self.has_no_input_left |= any(n == "input" and v is target for _, n, v in patches)
            self._empty_reads += self.lines.is_keyboard(target)
            raise
        finally:
            self.callback = outer
            swap(undo)
        if real and value is real:
            return "call", real.function
        if operation in ("call", "next"):
            self.lines.called_back(target, others and others[0], value)
            is_the_end = type(value) is str and not value and isinstance(target, _METHODS)
            self._empty_reads += is_the_end and self.lines.is_keyboard(target)
        return "value", value

    def _in_frame(self, caller: tuple[str, str] | None, work: Callable[[], Any]) -> Any:
        """A test may look at the stack to see who is calling. It finds the student's function."""
        if caller and caller[1].isidentifier() and caller[0] in self.session.files:
            code = _call.__code__.replace(co_name=caller[1], co_filename=f"<{caller[0]}>")
            return types.FunctionType(code, {})(work)
        return work()

    def _raised(self, error: BaseException, details: Raised) -> BaseException:
        self.errors[id(error)] = self.last_raised = details
        is_stub = details.types[0] == "NotImplementedError" and not self.stubs_may_raise
        if is_stub or _ENDING & set(details.types):
            return self.fail(*self.session.explain.raised(details))
        return error


def _has_values(operands: tuple[Any, ...]) -> bool:
    return not all(type(operand) is tuple and not operand for operand in operands[1:])


def _call(work: Callable[[], Any]) -> Any:
    return work()


def _is_for_a_message(operation: str) -> bool:
    """Whether a library is asking, as pytest does to word a failure."""
    if operation == "getattr":  # as `mock.patch` does, to see if a function is async
        return asking_library() in ("inspect", "asyncio", "unittest")
    if operation not in ("repr", "hash"):
        return False
    library = asking_library()
    return library in sys.stdlib_module_names or library in ("_pytest", "grader")
