"""Finding a shorter call than the check's own on which the code goes wrong too."""

import contextlib

from grader.judge.api.answers import show
from grader.judge.explain.replays import Replays
from grader.judge.locate.examples import examples_in, inputs_of
from grader.judge.locate.probes import probes_from, read_replies
from grader.judge.locate.right_programs import Solutions
from grader.judge.locate.trials import Trials
from grader.judge.session.differences import with_difference
from grader.judge.session.explain import contrast
from grader.scores.result import Failure

_CALLS, _CALL_STEPS, _ALL_STEPS = 60, 5000, 40_000


def shorter_example(replays: Replays, solutions: Solutions, check: str) -> Failure | None:
    """It is made of parts of that check's input alone, so it is as secret as that."""
    run, shown = replays.run, replays.shown.get(check)
    if not (shown and shown.calls and solutions.files):
        return None
    probes = probes_from(run, run.verdicts)
    inputs = inputs_of(probes)
    own = [e for p in probes if p.check == check and p.failed for e in [*examples_in(p)][-1:]]
    same = [e for e in own if _squeezed(e.calls[-1].source) == _squeezed(shown.calls[-1].source)]
    if not (same and same[0].function in inputs):
        return None
    shorter = solutions.probes(inputs[same[0].function].shorter(same[0], _CALLS), None)
    if not shorter:
        return None
    with contextlib.closing(Trials(replays.suite.resources, run.files)) as trials:
        limits = [_CALL_STEPS] * len(shorter)
        runs = trials.measure(replays.program, shorter, limits, _ALL_STEPS, looks=False)
    for probe, measured in zip(shorter, runs, strict=False):
        replies = read_replies(measured.outcome, len(probe.calls))
        if (
            replies
            and "value" in replies[-1]
            and not probe.passes(measured.outcome, lambda *_: False)
        ):
            [(expected, _)], actual = probe.expectations.values(), replies[-1]["value"]
            call = tuple(call.source for call in probe.calls)
            failure = Failure("", call, *contrast(show(expected), show(actual)))
            return with_difference(failure, expected, actual)
    return None


def _squeezed(source: str) -> str:
    return source.replace(" ", "").replace('"', "'")
