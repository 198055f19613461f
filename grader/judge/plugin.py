"""The pytest plugin behind checks: their fixtures, and what each kind of exception means."""

import traceback
from collections.abc import Generator
from typing import Any

import pytest
from msgspec.structs import replace

from grader.errors import GraderError
from grader.judge.answers import UNFORESEEN
from grader.judge.declaration import MARK, declared
from grader.judge.dialogue import Dialogue
from grader.judge.explain import contrast, tidy
from grader.judge.failed import CheckFailed
from grader.judge.messages import Verdict
from grader.judge.proxy import show
from grader.judge.session import Session
from grader.judge.student import Student
from grader.result import Failure
from grader.text import shorten

_RELATIONS = {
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
        self._dialogue: Dialogue | None = None
        self._comparison: Failure | None = None
        self._seconds: float | None = None

    def pytest_configure(self, config: pytest.Config) -> None:
        config.addinivalue_line("markers", f"{MARK}: set by grader.check")

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        self._dialogue = self._comparison = None
        self._seconds = declared(item).get("seconds")

    @pytest.fixture
    def student(self) -> Student:
        """The submission, running in a process of its own."""
        self._dialogue = Dialogue(self.open_session(), self._seconds)
        return Student(self._dialogue)

    @pytest.fixture
    def dataset(self) -> Any:
        """What the course's `load` made of the exercise's dataset."""
        return self.loaded_dataset

    @property
    def replayed(self) -> bool:
        return bool(self._dialogue and self._dialogue.replayed)

    def open_session(self) -> Session:
        assert self.session
        return self.session

    @pytest.hookimpl(tryfirst=True)
    def pytest_assertrepr_compare(self, op: str, left: Any, right: Any) -> None:
        """Keep both sides of a failed `assert`, before pytest's own look at them adds lines."""
        if not (dialogue := self._dialogue):
            return
        if op in ("==", "!=") and right is dialogue.last and left is not dialogue.last:
            left, right = right, left
        expected = f"{_RELATIONS.get(op, '')} {show(right)}".strip()
        if op in ("in", "not in") and right is dialogue.last:
            expected, left = f"something with{'out' * (op != 'in')} {show(left)}", right
        self._comparison = dialogue.with_call(Failure("", (), *contrast(expected, show(left))))

    @pytest.hookimpl(wrapper=True)
    def pytest_pyfunc_call(self) -> Generator[None, Any, Any]:
        try:
            return (yield)
        except CheckFailed:
            raise
        except (AssertionError, pytest.fail.Exception) as error:
            if not self._dialogue:
                raise
            raise self._assertion_failed(self._dialogue, error) from None

    def verdict(self, error: BaseException) -> Verdict:
        """What an exception from a check means. Raises `GraderError` if the fault is ours."""
        dialogue = self._dialogue
        if isinstance(error, CheckFailed):
            return error.verdict
        if dialogue and isinstance(error, AssertionError | pytest.fail.Exception):
            return self._assertion_failed(dialogue, error).verdict
        if dialogue and dialogue.answered and isinstance(error, UNFORESEEN):
            reason = (
                "The check could not use this answer. Compare its type and form with the handout."
            )
            failure = Failure(reason, (), *contrast("", show(dialogue.last)))
            return Verdict("failed", dialogue.with_call(failure), puzzled=True)
        if isinstance(error, GraderError):
            raise error
        frames = traceback.extract_tb(error.__traceback__)
        where = "".join(f" ({frame.filename}, line {frame.lineno})" for frame in frames[-1:])
        raise GraderError(f"A check raised {type(error).__name__}: {error}{where}")

    def _assertion_failed(self, dialogue: Dialogue, error: BaseException) -> CheckFailed:
        """Only the author's message is kept of pytest's text, which quotes the check."""
        message = f"\n{error}".partition("\nassert ")[0].strip()
        message = shorten(tidy(message.replace("DID NOT RAISE", "It did not raise")), 1000)
        failure = self._comparison
        if not failure:
            failure = dialogue.with_call(Failure("", (), *contrast("", show(dialogue.last))))
            message = message or "That is not what the handout asks for."
        wrong = [f"{failure.call[-1:]} {failure.actual}"]
        return CheckFailed("failed", replace(failure, reason=message), wrong)
