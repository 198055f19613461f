"""The calls that one check makes, recorded as lines that a student can paste into Python."""

import re
import textwrap
from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from grader.base.errors import GraderError
from grader.base.text import shorten
from grader.judge.api.proxy import Proxy, show
from grader.judge.api.recording import Call, Recording
from grader.judge.session.explain import contrast, tidy
from grader.judge.session.failed import CheckFailed, failure_class
from grader.judge.session.python_errors import odd_answer
from grader.judge.session.session import Session
from grader.sandbox.process import Frames, Raised, Reply, Stopped
from grader.scores.result import CheckStatus, Failure

_MAX_LINES = 40


class Transcript:
    def __init__(self, session: Session, seconds: float | None, speed: bool = False) -> None:
        """With `speed`, the limit for a call is a speed that the handout asks for."""
        self.session, self.seconds, self._speed = session, seconds, speed
        self.too_slow: CheckFailed | None = None  # how the check ends if all its answers are right
        self.answered = False
        self.replayed = False  # whether a failure has been tried again in a new process
        self.lines: list[str] = []
        self.recording = Recording()
        self.last: Any = None
        self.output = ""
        self._fresh = True

    @property
    def limit(self) -> float:
        limit = self.session.call_limit(self.seconds)
        return self.session.overtime(limit) if self._speed else limit

    def send(self, source: str, **request: Any) -> Reply:
        """Run source without recording it. Raises `Stopped`."""
        fresh, self._fresh = self._fresh, False
        reply = self.session.run(source, self.limit, fresh=fresh, **request)
        self.answered = True
        self.output = reply.output
        return reply

    def ask(self, source: str, shown_as: str | None = None, **request: Any) -> Reply:
        """Record a line and run it. Fails the check if that raises or is killed."""
        self.lines.append(source if shown_as is None else shown_as)
        recording = self.recording
        recording.calls.append(Call(source, request.get("constructed", False)))
        is_expected = len(recording.calls) - 1 in recording.expectations
        had_own_logic, recording.own_logic = recording.own_logic, True
        limit, began, samples = self.limit, self.session.all_seconds, len(self.session.samples)
        try:
            reply = self.send(source, **request)
        except Stopped as stop:
            raise self.stopped(stop, limit) from None
        if self._speed and not self.too_slow:
            self._note_speed(self.session.all_seconds - began, self.session.samples[samples:])
        if is_expected or not (reply.error or reply.handle or reply.value is not None):
            recording.own_logic = had_own_logic
        if reply.error:
            raise self._raised(source, reply.error)
        return reply

    def evaluate(
        self,
        source: str,
        lookup: bool = False,
        constructed: bool = False,
        named: bool = True,
        sent: str | None = None,
    ) -> Any:
        """Like `ask`, but gives a plain value or a proxy. `sent` is run in place of `source`."""
        source = textwrap.dedent(source).strip("\n").rstrip()
        reply = self.ask(sent or source, source, constructed=constructed)
        self.last = reply.value
        if handle := reply.handle:
            name = handle.name
            if lookup and handle.role != "object":
                name = self.lines.pop()  # a method reads better by its own name
            self.last = Proxy(self, name, tidy(handle.text), handle.role == "class")
            if named and name == handle.name:
                self._name_the_result(source, name)
        return self.last

    def peek(self, source: str) -> Any:
        """A plain value that the report need not show being asked for."""
        output, value = self.output, self.ask(source).value
        self.lines.pop()
        self.output = output
        return value

    def stopped(self, stop: Stopped, limit: float) -> CheckFailed:
        self.output = ""
        status, failure = self.session.explain.stopped(stop, limit)
        if stop.cause == "budget":
            busiest = self.session.explain.busiest(self.session.samples)
            failure = replace(failure, reason=failure.reason + busiest)
        return self.failed(status, failure)

    def mismatch(self, expected: Any, actual: Any, wrong: Iterable[str]) -> CheckFailed:
        reason = odd_answer(expected, actual, show(actual), bool(self.output))
        failure = Failure(reason, (), *contrast(show(expected), show(actual)))
        return self.failed("failed", replace(failure, about_python=bool(reason)), wrong)

    def failed(
        self, status: CheckStatus, failure: Failure, wrong: Iterable[str] = ()
    ) -> CheckFailed:
        return CheckFailed(status, self.with_call(failure), wrong)

    def wrong_answer(self, answer: str) -> list[str]:
        """One wrong answer to the latest line, as diagnosis compares it."""
        return [f"{self.lines[-1:]} {answer}"]

    def with_call(self, failure: Failure) -> Failure:
        lines = "\n".join(self.lines).split("\n") if self.lines else []
        if len(lines) > _MAX_LINES:
            lines[10 : 10 - _MAX_LINES] = [f"# ... and {len(lines) - _MAX_LINES} more lines"]
        call = [shorten(tidy(line), 1000) for line in (*self._imports(lines), *lines)]
        output = "\n".join(tidy(self.output[:400]).rstrip().split("\n")[:8])
        return replace(failure, call=tuple(call), output=output)

    def _note_speed(self, seconds: float, samples: list[Frames]) -> None:
        if seconds > (allowed := self.seconds or self.session.limits.call_seconds):
            reason = (
                f"Your answer is right but too slow. This call took {seconds:.1f} s, and the "
                f"handout allows {allowed:g} s.{self.session.explain.busiest(samples)}"
            )
            self.too_slow = self.failed("timeout", Failure(reason))

    def _name_the_result(self, source: str, name: str) -> None:
        if "\n" not in source and not source.isidentifier():
            self.lines[-1] = f"{name} = {source}"
        else:
            self.lines.append(f"{name} = _")

    def _imports(self, lines: list[str]) -> list[str]:
        text = "\n".join(lines)
        used = set(re.findall(r"(?<![\w.])\w+", text))
        used |= self.session.exercise.stubbed_names if "eval(" in text else set()
        imports: dict[str, list[str]] = {}
        for name, line in self.session.exercise.names.items():
            if name in used and not re.search(rf"import .*\b{name}\b", text):
                module, _, what = line.rpartition("import ")
                imports.setdefault(module, []).append(what)
        return [f"{module}import {', '.join(names)}" for module, names in imports.items()]

    def _raised(self, source: str, error: Raised) -> CheckFailed:
        if "SyntaxError" in error.types:
            try:
                compile(source, "<check>", "exec")
            except SyntaxError as fault:
                raise GraderError(f"A check sent source that is not Python: {source!r}") from fault
        status, failure = self.session.explain.raised(error)
        for name, why in self.session.missing.items():
            if error.types[0] == "NameError" and repr(name) in error.text:
                failure = why
        wrong = self.wrong_answer(error.types[0]) if status == "error" else ()
        failed = failure_class(error.types)(status, self.with_call(failure), wrong)
        failed.raised, failed.text = error.types, error.text
        return failed
