"""Choosing the steps that a report shows of a failing call."""

import re
from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from grader.judge.explain.replays import WALK_STEPS, FunctionRun, Replays
from grader.judge.locate.live import PassesAlone
from grader.judge.locate.probes import Probe
from grader.judge.locate.program import Program
from grader.judge.locate.trials import Trials
from grader.judge.session.code import SCRIPT, Function
from grader.judge.session.explain import NEEDS_OTHER_CALLS, tidy, unquoted
from grader.sandbox.inside.walks import spell
from grader.sandbox.process import Text
from grader.scores.result import Cause, Failure, Step
from grader.text import shorten

MAX_WALK_STEPS = 12
_ALONE = (
    "A test that fails here passes when it runs by itself. Does your code keep something from "
    "one call to the next, such as a variable outside its functions?"
)
_GAP = (0, "...")
_Steps = Annotated[list[tuple[int, Text]], Meta(max_length=500)]


def with_steps(replays: Replays, causes: Sequence[Cause], repaired: Program | None) -> list[Cause]:
    """Steps are shown, so they come from a process that has seen only the student's code."""
    # Alone, a call that fails only after others would end in the right answer.
    failures = {c.checks[0]: replays.run.verdicts[c.checks[0]].failure or Failure() for c in causes}
    by_check = {c.checks[0]: c for c in causes if failures[c.checks[0]].reason != NEEDS_OTHER_CALLS}
    functions = {
        check: replays.code.function_at(cause.file or "", cause.line or 0)
        for check, cause in by_check.items()
    }

    def runs_of(trials: Trials, probe: Probe, program: Program | None) -> list[FunctionRun]:
        function = functions[probe.check]
        return replays.runs(trials, probe, function.node.name if function else "", program)

    def walk(trials: Trials, probe: Probe) -> Cause:
        cause = by_check[probe.check]
        try:
            runs = runs_of(trials, probe, None)
        except PassesAlone:
            if cause.proved or replays.run.verdicts[probe.check].status == "timeout":
                return cause
            return replace(cause, explanation=f"{cause.explanation} {_ALONE}".strip())
        if not runs:
            return cause
        last = next((run for run in reversed(runs) if not run.depth), runs[-1])
        run = _choose(runs, edited.get(probe.check, []), functions[probe.check], cause, last)
        numbers = [run.number] if run is last else [run.number, last.number]
        data, kind = {"runs": numbers, "limit": WALK_STEPS}, tuple[bool, list[_Steps]]
        is_whole, (steps, *more) = trials.observe("follow", replays.program, probe, data, kind)
        ending = [_ending(last, some) for some in more if some and run.file == last.file]
        if last.function == SCRIPT:
            ending = [step for step in ending if step[1].startswith(("prints", "raises"))]
        if not is_whole:  # they would end in something else than the answer that is shown
            if replays.run.verdicts[probe.check].status != "timeout":
                return cause
            ending = []
        raised = re.match(r"(?:\w+\(\): )?raises (\w+)", [(0, ""), *steps, *ending][-1][1])
        if raised and probe.test and raised[1] not in failures[probe.check].as_text():
            return cause  # it needs what an earlier test leaves behind
        focus = cause.line or 0
        if cause.kind == "unexplained" and (found := _wrong_print(steps, failures[probe.check])):
            focus, told = found
            cause = replace(cause, explanation=f"{cause.explanation} {told}")
        shown = _shortened(steps, focus, MAX_WALK_STEPS - len(ending))
        steps = [*shown, *ending]
        if cause.kind != "none" and "None" not in failures[probe.check].as_text():
            steps = [
                (line, text.replace(" ends without a return", " ends")) for line, text in steps
            ]
        cause = replace(cause, walk=_tidied(steps))
        if cause.kind == "error" and not cause.line:  # the wrong kind of thing was returned here
            cause = replace(cause, file=last.file, line=last.last_line, place="stop")
        return cause

    proved = [check for check, cause in by_check.items() if repaired and cause.proved]
    proved = [check for check in proved if not _runs_once(replays, check, functions[check])]
    edited = replays.each(proved, lambda trials, probe: runs_of(trials, probe, repaired))
    walked = replays.each([*by_check], walk)
    return [walked.get(cause.checks[0], cause) for cause in causes]


def _runs_once(replays: Replays, check: str, function: Function | None) -> bool:
    """Whether only the check's one call names it. Then there is no run to choose."""
    if not (function and not function.owner and (probe := replays.shown.get(check))):
        return False
    name, code = function.node.name, "\n".join(replays.program.texts.values())
    calls = [call.source for call in probe.calls if name in call.source]
    return code.count(name) == len(calls) == 1 and calls[0].rfind(name) == 0


def _wrong_print(steps: list[tuple[int, str]], failure: Failure) -> tuple[int, str] | None:
    """The line that printed the first of the rows which are not expected, and words for it."""
    wanted, given = (unquoted(text).split("\n") for text in (failure.expected, failure.actual))
    row = next((row for row in given if row.strip() not in map(str.strip, wanted)), "")
    lines = {line for line, text in steps if text.partition("; ")[0] == f"prints {spell(row)}"}
    if not (failure.difference and row and len(lines) == 1):
        return None
    [line] = lines
    return line, f"Line {line} prints the first row that is not expected. Work back from there."


def _ending(run: FunctionRun, steps: list[tuple[int, str]]) -> tuple[int, str]:
    """The last step of the run that gave the answer."""
    line, text = steps[-1]
    is_named = run.function == SCRIPT or f"{run.function}(" in text
    return line, text if is_named else f"{run.function}(): {text}"


def _choose(
    runs: list[FunctionRun],
    edited: list[FunctionRun],
    function: Function | None,
    cause: Cause,
    last: FunctionRun,
) -> FunctionRun:
    """The run to show: of the cause's function, the first that the repair changes."""
    lines = range(function.node.lineno, (function.node.end_lineno or 0) + 1) if function else ()
    own = [run for run in runs if run.file == cause.file and run.last_line in lines]
    if not own:  # the one that does the most
        inner = (run for run in reversed(runs) if run.number >= last.number)
        return (
            last if cause.line or cause.kind == "error" else max(inner, key=lambda r: len(r.lines))
        )
    alike = [run for run in runs if run.function == own[0].function]
    after = (run for run in edited if run.function == own[0].function)
    changed = [a for a, b in zip(alike, after, strict=False) if a.result != b.result and a in own]
    return (changed[:1] or [run for run in own if cause.line in run.lines] or own)[-1]


def _shortened(steps: list[tuple[int, str]], line: int, most: int) -> list[tuple[int, str]]:
    """Keep the start, the steps up to the first run of `line`, and the end."""
    kept = set(range(len(steps)))
    if len(steps) > most:
        focus = next((n for n, step in enumerate(steps) if step[0] == line), 3)
        near = sorted(kept, key=lambda n: min(abs(n - focus + 1), 1.5 * (len(steps) - 1 - n)))
        kept = {0, *near[: most - 3]}
    return [s if n in kept else _GAP for n, s in enumerate(steps) if n in kept or n - 1 in kept]


def _tidied(steps: list[tuple[int, str]]) -> tuple[Step, ...]:
    texts = ((line, re.sub(r"\s*\n\s*", " ", tidy(text))) for line, text in steps)  # blanks count
    return tuple(Step(max(line, 0), shorten(text, 150)) for line, text in texts)
