"""The calls that one check makes, recorded as lines that a student can paste into Python."""

import contextlib
import textwrap
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from grader.base.errors import GraderError
from grader.judge.api.answers import NotAValue, show
from grader.judge.api.recording import Call, Recording
from grader.judge.bridge.lines import Lines
from grader.judge.session.differences import with_difference
from grader.judge.session.explain import contrast, tidy
from grader.judge.session.failed import CheckFailed, failure_class
from grader.judge.session.python_errors import odd_answer
from grader.judge.session.session import Session
from grader.sandbox.process import Handle, Raised, Reply, Stopped
from grader.scores.result import CheckStatus, Failure

if TYPE_CHECKING:
    from grader.judge.bridge.link import Link


class Transcript:
    def __init__(
        self,
        session: Session,
        seconds: float | None,
        speed: bool = False,
        link: "Link | None" = None,
    ) -> None:
        """With `speed`, the limit for a call is a speed that the handout asks for.

        An ordinary test has a `link` already. A check gets one with its first object.
        """
        self.session, self.seconds, self._speed, self.link = session, seconds, speed, link
        self.too_slow: CheckFailed | None = None  # how the check ends if all its answers are right
        self.answered = False
        self.replayed = False  # whether a failure has been tried again in a new process
        self.lines = link.lines if link else Lines(session.exercise)
        self.recording = Recording()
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
        self.lines.output = reply.output
        return reply

    def ask(self, source: str, shown_as: str | None = None, **request: Any) -> Reply:
        """Record a line and run it. Fails the check if that raises or is killed."""
        self.lines.shown.append(source if shown_as is None else shown_as)
        self.lines.can_repeat &= shown_as is None
        recording = self.recording
        recording.calls.append(Call(source))
        is_expected = len(recording.calls) - 1 in recording.expectations
        had_own_logic = recording.own_logic
        recording.own_logic |= not is_expected
        limit = self.limit
        try:
            with self._timed():
                reply = self.send(source, **request)
        except Stopped as stop:
            raise self.stopped(stop, limit) from None
        if not (reply.error or reply.handle or reply.value is not None):
            recording.own_logic = had_own_logic
        if reply.error:
            _require_python(source, reply.error)
            raise self.raised(reply.error)
        return reply

    def evaluate(self, source: str, lookup: bool = False, named: bool = True) -> Any:
        """Like `ask`, but gives a plain value or a stand-in."""
        source, lines = textwrap.dedent(source).strip("\n").rstrip(), self.lines
        reply = self.ask(source)
        if not (handle := reply.handle):
            lines.last = lines.answers[len(lines.shown) - 1] = reply.value
            return reply.value
        lines.last, name = self._fetch(handle), handle.name
        if lookup and handle.role != "object":
            name = lines.shown.pop()  # a function reads better by its own name
        elif named:
            self._name_the_result(source, name)
        lines.call_it(lines.last, name)
        return lines.last

    def stopped(self, stop: Stopped, limit: float) -> CheckFailed:
        self.lines.output = ""
        status, failure = self.session.explain.stopped(stop, limit)
        if stop.cause == "budget":
            busiest = self.session.explain.busiest(self.session.samples)
            failure = replace(failure, reason=failure.reason + busiest)
        return self.failed(status, failure)

    def mismatch(self, expected: Any, actual: Any, wrong: Iterable[str]) -> CheckFailed:
        reason = odd_answer(expected, actual, show(actual), bool(self.lines.output))
        failure = Failure(reason, (), *contrast(show(expected), show(actual)))
        failure = with_difference(failure, expected, actual)
        return self.failed("failed", replace(failure, about_python=bool(reason)), wrong)

    def failed(
        self, status: CheckStatus, failure: Failure, wrong: Iterable[str] = ()
    ) -> CheckFailed:
        return CheckFailed(status, self.lines.with_call(failure), wrong)

    def wrong_answer(self, answer: str) -> list[str]:
        """One wrong answer to the latest line, as diagnosis compares it."""
        return [f"{self.lines.shown[-1:]} {answer}"]

    def raised(self, error: Raised) -> CheckFailed:
        status, failure = self.session.explain.raised(error)
        for name, why in self.session.missing.items():
            if error.types[0] == "NameError" and repr(name) in error.text:
                failure = why
        wrong = self.wrong_answer(error.types[0]) if status == "error" else ()
        failed = failure_class(error.types)(status, self.lines.with_call(failure), wrong)
        failed.raised, failed.text = error.types, error.text
        return failed

    def _fetch(self, handle: Handle) -> Any:
        if self.session.is_playback:
            return NotAValue(tidy(handle.text))
        if not (self.link and self.link.is_alive):
            from grader.judge.bridge.link import Link  # most checks never need it

            self.link = Link(self.session, self.session.exercise.folder / "checks", self.lines)
            self.link.limit, self.link.timed = lambda: self.limit, self._timed
        return self.link.ask("variable", handle.name, quietly=True)

    @contextlib.contextmanager
    def _timed(self) -> Iterator[None]:
        session = self.session
        began, samples = session.seconds + session.pace.spent, len(session.samples)
        yield
        seconds = session.seconds + session.pace.spent - began
        allowed = self.seconds or session.limits.call_seconds
        if self._speed and not self.too_slow and seconds > allowed:
            reason = (
                f"Your answer is right but too slow. This call took {seconds:.1f} s, and the "
                f"handout allows {allowed:g} s.{session.explain.busiest(session.samples[samples:])}"
            )
            self.too_slow = self.failed("timeout", Failure(reason))

    def _name_the_result(self, source: str, name: str) -> None:
        if "\n" not in source and not source.isidentifier():
            self.lines.shown[-1] = f"{name} = {source}"
        else:
            self.lines.shown.append(f"{name} = _")
            self.lines.can_repeat = False


def _require_python(source: str, error: Raised) -> None:
    if "SyntaxError" in error.types:
        try:
            compile(source, "<check>", "exec")
        except SyntaxError as fault:
            raise GraderError(f"A check sent source that is not Python: {source!r}") from fault
