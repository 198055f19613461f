"""The pytest plugin behind checks: their fixtures, and what each kind of exception means."""

import traceback
from collections.abc import Generator
from typing import TYPE_CHECKING, Any

import pytest
from msgspec.structs import replace

from grader.base.errors import GraderError
from grader.judge.api.answers import UNFORESEEN, show
from grader.judge.api.declaration import MARK, declared
from grader.judge.api.recording import Recording, recording_of
from grader.judge.api.student import Student
from grader.judge.api.transcript import Transcript
from grader.judge.session.differences import with_difference
from grader.judge.session.explain import contrast, tidy
from grader.judge.session.failed import CheckFailed
from grader.judge.session.messages import Verdict
from grader.judge.session.python_errors import odd_answer
from grader.judge.session.session import Session
from grader.scores.result import Failure
from grader.text import shorten

if TYPE_CHECKING:
    from grader.judge.bridge.link import Link

RELATIONS = {
    "!=": "anything but",
    "<": "less than",
    "<=": "at most",
    ">": "more than",
    ">=": "at least",
    "in": "one of",
    "not in": "none of",
    "is not": "anything but",
}


class ChecksPlugin:
    def __init__(self) -> None:
        self.session: Session | None = None
        self.loaded_dataset: Any = None
        self.link: Link | None = None  # that of the ordinary tests, if those are being run
        self._transcript: Transcript | None = None
        self._comparison: Failure | None = None
        self._answer = ""  # in that comparison, as diagnosis compares it
        self._declared: dict[str, Any] = {}

    def pytest_configure(self, config: pytest.Config) -> None:
        config.addinivalue_line("markers", f"{MARK}: set by grader.check")

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        self._transcript = self._comparison = None
        self._declared = declared(item)

    @pytest.fixture
    def student(self) -> Student:
        """The submission, running in a process of its own."""
        seconds, speed = self._declared.get("seconds"), self._declared.get("speed", False)
        self._transcript = Transcript(self.open_session(), seconds, speed, self.link)
        return Student(self._transcript)

    @pytest.fixture
    def dataset(self) -> Any:
        """What the course's `load` made of the exercise's dataset."""
        return self.loaded_dataset

    @property
    def replayed(self) -> bool:
        return bool(self._transcript and self._transcript.replayed)

    @property
    def recording(self) -> Recording:
        """What the check that has just run asked of the student's code."""
        if not (transcript := self._transcript):
            return Recording()
        return recording_of(transcript.lines) if self.used_stand_ins else transcript.recording

    @property
    def used_stand_ins(self) -> bool:
        return bool(self._transcript and self._transcript.lines.has_operations)

    def open_session(self) -> Session:
        assert self.session
        return self.session

    @pytest.hookimpl(tryfirst=True)
    def pytest_assertrepr_compare(self, op: str, left: Any, right: Any) -> None:
        """Keep both sides of a failed `assert`, before pytest's own look at them adds lines."""
        if not (transcript := self._transcript):
            return
        if (
            op in ("==", "!=")
            and right is transcript.lines.last
            and left is not transcript.lines.last
        ):
            left, right = right, left
        expected = f"{RELATIONS.get(op, '')} {show(right)}".strip()
        if op in ("in", "not in") and right is transcript.lines.last:
            expected, left = f"something {'with' if op == 'in' else 'without'} {show(left)}", right
        odd = (
            odd_answer(right, left, show(left), bool(transcript.lines.output)) if op == "==" else ""
        )
        failure = Failure(odd, (), *contrast(expected, show(left)), about_python=bool(odd))
        self._answer = failure.actual
        failure = with_difference(failure, right, left) if op == "==" else failure
        self._comparison = transcript.lines.with_call(failure)

    @pytest.hookimpl(wrapper=True)
    def pytest_pyfunc_call(self) -> Generator[None, Any, Any]:
        try:
            result = yield
        except CheckFailed:
            raise
        except BaseException as error:
            if not (failed := self._failure(error)):
                raise
            raise failed from None
        transcript = self._transcript
        if transcript and (
            failed := transcript.link and transcript.link.fatal or transcript.too_slow
        ):
            raise failed
        return result

    def _failure(self, error: BaseException) -> CheckFailed | None:
        """For an error of the student's code, or an assertion that failed."""
        if not (transcript := self._transcript):
            return None
        if transcript.link and (raised := transcript.link.errors.get(id(error))):
            return transcript.raised(raised)
        is_assertion = isinstance(error, AssertionError | pytest.fail.Exception)
        return self._assertion_failed(transcript, error) if is_assertion else None

    def verdict(self, error: BaseException) -> Verdict:
        """What an exception from a check means. Raises `GraderError` if the fault is ours."""
        transcript = self._transcript
        if isinstance(error, CheckFailed):
            return error.verdict
        if failed := self._failure(error):
            return failed.verdict
        if transcript and transcript.answered and isinstance(error, UNFORESEEN):
            reason = (
                "The check could not use this answer. Compare its type and form with the handout."
            )
            failure = Failure(reason, (), *contrast("", show(transcript.lines.last)))
            return Verdict("failed", transcript.lines.with_call(failure), check_raised=True)
        if isinstance(error, GraderError):
            raise error
        frames = traceback.extract_tb(error.__traceback__)
        where = "".join(f" ({frame.filename}, line {frame.lineno})" for frame in frames[-1:])
        raise GraderError(f"A check raised {type(error).__name__}: {error}{where}")

    def _assertion_failed(self, transcript: Transcript, error: BaseException) -> CheckFailed:
        """Only the author's message is kept of pytest's text, which quotes the check."""
        message = f"\n{error}".partition("\nassert ")[0].strip()
        message = shorten(tidy(message.replace("DID NOT RAISE", "It did not raise")), 1000)
        failure, transcript.recording.own_logic = self._comparison, True
        if not failure:
            failure = transcript.lines.with_call(
                Failure("", (), *contrast("", show(transcript.lines.last)))
            )
            message = message or "That is not what the handout asks for."
        wrong = [f"{failure.call[-1:]} {self._answer if self._comparison else failure.actual}"]
        return CheckFailed("failed", replace(failure, reason=message or failure.reason), wrong)
