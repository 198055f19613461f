"""The exceptions with which a check fails."""

import builtins
import zlib
from collections.abc import Iterable, Sequence
from functools import cache

import pytest

from grader.judge.session.messages import Verdict
from grader.scores.result import CheckStatus, Failure


class CheckFailed(pytest.fail.Exception):  # type: ignore[misc, name-defined]
    """Ends a check. `except Exception` in the check does not swallow it."""

    def __init__(self, status: CheckStatus, failure: Failure, wrong: Iterable[str] = ()) -> None:
        super().__init__(failure.as_text(), pytrace=False)
        hashes = [zlib.crc32(answer.encode("utf-8", "replace")) for answer in wrong]
        symptom = (len(hashes), sum(hashes)) if hashes else None
        self.verdict = Verdict(status, failure, symptom, answers=frozenset(hashes))
        self.raised: Sequence[str] = ()  # the class and bases of the student's exception
        self.text = ""  # and its message


def failure_class(raised: Sequence[str]) -> type[CheckFailed]:
    """A `CheckFailed` that `pytest.raises` takes for the student's built-in exception."""
    for name in raised:
        base = vars(builtins).get(name)
        if isinstance(base, type) and issubclass(base, Exception):
            try:
                return _both(name)
            except TypeError:
                continue
    return CheckFailed


@cache
def _both(name: str) -> type[CheckFailed]:
    fields = {"__str__": lambda self: self.text}  # which `match=` looks at
    kind: type[CheckFailed] = type(name, (CheckFailed, vars(builtins)[name]), fields)
    str(kind("error", Failure()))  # raises TypeError for classes that need special arguments
    return kind
