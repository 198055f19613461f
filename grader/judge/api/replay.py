"""Turning the wrong answers to `Cases` into one call that reproduces the fault."""

from typing import Any

from msgspec.structs import replace

from grader.judge.api.answers import Describe, NotAValue, Same, matches
from grader.judge.api.bulk import run_cases
from grader.judge.api.cases import Cases
from grader.judge.api.transcript import Transcript
from grader.judge.session.explain import NEEDS_OTHER_CALLS, tidy
from grader.judge.session.failed import CheckFailed


def expect_all(transcript: Transcript, cases: Cases, same: Same | None, symptom: Describe) -> None:
    run = run_cases(transcript, cases)
    if not run.errors and not any(run.wrong[text] for text in cases.expressions):
        return
    rows = cases.rows if isinstance(cases.rows, range) else set(cases.rows)
    wrong = [
        (row, place, answer)
        for place, text in enumerate(cases.expressions)
        for row, answer in run.wrong[text].items()
        if row in rows and not matches(cases.expect[text][row], answer, same)
    ]
    symptoms = [f"{row} {cases.expressions[n]} {symptom(answer)}" for row, n, answer in wrong]
    symptoms += [f"{row} {kind}" for row, kind in run.errors.items()]
    wrong += [(row, -1, NotAValue(tidy(kind))) for row, kind in run.errors.items()]
    if wrong:
        transcript.recording.tables[-1].wrong_rows = sorted({row for row, _, _ in wrong})
        row, place, answer = min(wrong, key=lambda found: found[:2])
        # A run ends early after many errors, so the simplest row may not have had its turn.
        failed = _replay(transcript, cases, min(rows), -1, same) if run.errors else None
        failed = failed or _replay(transcript, cases, row, place, same)
        verdict = (
            failed or _needs_other_calls(transcript, cases, row, max(place, 0), answer)
        ).verdict
        assert verdict.failure
        told = symptoms if verdict.status in ("failed", "error") else ()
        transcript.replayed = True
        raise CheckFailed(verdict.status, verdict.failure, told)


def _replay(
    transcript: Transcript, cases: Cases, row: int, place: int, same: Same | None
) -> CheckFailed | None:
    """Run one row line by line in a new process, to be sure that the lines shown go wrong.

    The expression at `place`, or each one for -1, is tried alone, then all of the table's in turn.
    """
    earlier, recording = transcript.lines.shown, transcript.recording
    suspects = cases.expressions if place < 0 else cases.expressions[place : place + 1]
    for texts in dict.fromkeys([*zip(suspects), cases.whole.expressions]):
        transcript.lines.shown, recording.calls = list(earlier), list(recording.tables[-1].before)
        if not earlier:
            transcript.session.use_new_process()
        try:
            if cases.setup:
                transcript.ask(cases.source(cases.setup, row))
            for text in texts:
                expected = cases.expect[text][row]
                answer = transcript.evaluate(cases.source(text, row), named=False)
                if text in cases.expressions and not matches(expected, answer, same):
                    return transcript.mismatch(expected, answer, ())
        except CheckFailed as failed:
            return failed
    transcript.lines.shown, recording.calls = earlier, []
    return None


def _needs_other_calls(
    transcript: Transcript, cases: Cases, row: int, place: int, answer: Any
) -> CheckFailed:
    text = cases.expressions[place]
    transcript.lines.shown += [cases.source(part, row) for part in (cases.setup, text) if part]
    failure = transcript.mismatch(cases.expect[text][row], answer, ()).verdict.failure
    assert failure
    return CheckFailed("failed", replace(failure, reason=NEEDS_OTHER_CALLS))
