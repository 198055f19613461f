"""Running the real checks on edited code. Only they decide what a report may claim."""

from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import product
from typing import NamedTuple

from msgspec.structs import replace

from grader.judge.api.suite import SuiteRun, SuiteRunner
from grader.judge.locate.edits.source import Candidate
from grader.judge.locate.program import Program
from grader.judge.session.messages import Check, Repair, Slip, Verdict
from grader.scores.result import Edit

Stop = Callable[[Check, Verdict], bool]
_MOST_RIVALS = 2
_HABITS = {"default", "class_state", "print", "super", "input_text", "text_order", "alias", "self"}


class Change(NamedTuple):
    program: Program  # before it
    edit: Candidate
    rivals: Sequence[Candidate] = ()
    failing: Collection[str] = ()  # checks that are known to fail after it


_Group = tuple[list[Change], set[str]]


class Proved(NamedTuple):
    """A version of the code that passes all that the student's did, and how it was reached."""

    program: Program
    run: SuiteRun
    path: Sequence[Change] = ()


def run_checks(
    suite: SuiteRunner, base: SuiteRun, program: Program, skipped: Collection[str], stop: Stop
) -> SuiteRun:
    """A `skipped` check that ran into a limit in `base` is not run again."""
    known = {id: v for id, v in base.verdicts.items() if v.status == "timeout" and id in skipped}
    return suite.run(base.files | program.files, stop, known)


def passes(suite: SuiteRunner, base: SuiteRun, program: Program, checks: Collection[str]) -> bool:
    """Whether the program passes all of these checks. No other is run."""
    known = {id: verdict for id, verdict in base.verdicts.items() if id not in checks}

    def fails(check: Check, verdict: Verdict) -> bool:
        return check.id in checks and verdict.status != "passed"

    return set(checks) <= suite.run(base.files | program.files, fails, known).passed


def proved_with(
    suite: SuiteRunner, start: Proved, edit: Candidate, wanted: str = ""
) -> Proved | None:
    """The next version, if the edit fixes a check and breaks none. It must fix the `wanted` one."""
    edited, base = start.program.with_edit(edit), start.run
    needed = {*base.passed, wanted}

    def fails(check: Check, verdict: Verdict) -> bool:
        return check.id in needed and verdict.status != "passed"

    run = run_checks(suite, base, edited, base.verdicts.keys() - needed, fails)
    is_whole = len(run.verdicts) == len(base.verdicts)
    if is_whole and base.passed < run.passed and (not wanted or wanted in run.passed):
        return Proved(edited, run, (*start.path, Change(start.program, edit)))
    return None


def repairs_of(suite: SuiteRunner, first: Proved, last: Proved) -> list[Repair]:
    """Say which checks each edit fixes. Edits that fix none alone share one repair."""
    repairs: list[Repair] = []
    groups, left = _groups(suite, first, last)
    for changes, fixed in groups:
        checks = tuple(id for id in last.run.verdicts if id in fixed)
        slips = [_slip(change.program, change.edit, checks[0]) for change in changes]
        earlier = tuple(slip for repair in repairs for slip in repair.slips)

        def is_enough(edits: Iterable[Edit], checks: Collection[str] = fixed) -> bool:
            program: Program | None = first.program
            for edit in edits:
                program = program and program.with_lines(edit)
            return bool(program and passes(suite, first.run, program, checks))

        after = earlier if earlier and not is_enough(slip.edit for slip in slips) else ()
        others = changes[0].rivals[:_MOST_RIVALS] if len(changes) == 1 else ()
        rivals = (
            replace(_slip(changes[0].program, e, checks[0]).edit, is_rival=True) for e in others
        )
        proved = tuple(rival for rival in rivals if is_enough([*(s.edit for s in after), rival]))
        repairs.append(Repair(tuple(slips), checks, after, proved))
    if repairs:
        beyond = tuple(change.program.describe(change.edit) for change in left)
        repairs[-1] = replace(repairs[-1], beyond=beyond)
    return repairs


def _groups(suite: SuiteRunner, first: Proved, last: Proved) -> tuple[list[_Group], list[Change]]:
    """Changes, with the checks that they fix. Then the last changes, which fix none."""
    groups: list[_Group] = []
    changes, passed = [], first.run.passed
    for number, change in enumerate(last.path, 1):
        changes.append(change)
        run = last.run
        if number < len(last.path):
            edited = change.program.with_edit(change.edit)
            run = _run_after(suite, first.run, edited, set(change.failing) - passed)
        if passed < run.passed <= last.run.passed:
            fixed = run.passed - passed
            while any(_is_one_bug(a, b) for group in groups for a in group[0] for b in changes):
                earlier, checks = groups.pop()
                changes, fixed = [*earlier, *changes], checks | fixed
            groups.append((changes, fixed))
            changes, passed = [], run.passed
    return groups, changes


def _run_after(suite: SuiteRunner, base: SuiteRun, program: Program, failing: set[str]) -> SuiteRun:
    """Checks that are `failing` in any case, or that ran into a limit, keep their old verdicts."""
    known = {id: v for id, v in base.verdicts.items() if id in failing or v.status == "timeout"}
    is_known = known.keys() | base.passed == base.verdicts.keys()
    return base if is_known else suite.run(base.files | program.files, known=known)


def _is_one_bug(one: Change, other: Change) -> bool:
    """Whether they are on the same or neighbouring lines, or put right the same mistake."""
    slips = [_slip(change.program, change.edit, "") for change in (one, other)]
    lines = [slip.lines for slip in slips]
    is_near = any(abs(a - b) <= 1 for a, b in product(*lines))
    texts = {
        (c.edit.kind, c.program.files[c.edit.file][c.edit.start : c.edit.end], c.edit.new)
        for c in (one, other)
    }
    is_same = len(texts) == 1 or one.edit.kind == other.edit.kind in _HABITS
    return one.edit.file == other.edit.file and (is_near or is_same)


def _slip(program: Program, edit: Candidate, check: str) -> Slip:
    more = (program.line_in(program.original, edit.file, line) for line in edit.more_lines)
    function = program.code.function_at(edit.file, edit.line)
    described = replace(program.describe(edit), check=check)
    return Slip(
        edit.kind, described, edit.borrowed, function.node.name if function else "", tuple(more)
    )
