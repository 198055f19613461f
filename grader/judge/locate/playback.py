"""Judging answers by running a check's own code on them, with no student process."""

from typing import Any

import msgspec

from grader.base.errors import GraderError
from grader.judge.api.suite import SuiteRunner
from grader.judge.locate.probes import Probe, Replies
from grader.judge.session.failed import CheckFailed
from grader.judge.session.session import Session
from grader.sandbox.process import Reply
from grader.scores.result import Failure


class _Playback(Session):
    is_playback = True
    waiting: list[tuple[str, Reply]]

    def run(self, source: str, seconds: float, again: bool = False, **request: Any) -> Reply:
        if not self.waiting or self.waiting[0][0] != source:
            raise CheckFailed("not_run", Failure("The check has gone past the recorded calls."))
        return self.waiting.pop(0)[1]


def play_back(suite: SuiteRunner, passed: set[str], probe: Probe, replies: Replies) -> bool:
    """Whether the check accepts these replies, and so passes or goes on to further calls."""
    assert probe.item
    session = _Playback(suite.resources, {})
    session.passed = passed
    try:
        session.waiting = [
            (call.source, _reply(reply)) for call, reply in zip(probe.calls, replies, strict=True)
        ]
        return suite.run_item(session, probe.item).status in ("passed", "not_run")
    except (msgspec.ValidationError, GraderError):
        return False


def _reply(reply: dict[str, Any]) -> Reply:
    error = reply.get("error") and {"types": reply["error"], "text": "", "frames": [], "column": 0}
    checked = msgspec.convert({"id": 0, "handle": reply.get("handle"), "error": error}, Reply)
    checked.value = reply.get("value")
    return checked
