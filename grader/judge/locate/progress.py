"""Telling whether an edit has got past one bug, though its probe still fails."""

from grader.judge.locate.edits.source import Candidate
from grader.judge.locate.probes import Probe, is_crash
from grader.judge.locate.trials import Measured
from grader.sandbox.inside.trials import OUT_OF_STEPS

# Edits that may be right even if they only end an error, since a second bug can hide behind it.
REPAIRS = {"spelling", "unknown_name", "self", "not_called", "import", "none", "brackets"}
REPAIRS |= {"super", "input_text", "never_set", "own_method", "hides_built_in", "each_item"}
_RETURNS = {"no_return", "print", "none", "return_in_loop"}  # likewise, if they change the answer
# These can end an error by leaving its line out.
SKIPS = {"extra", "returned", "jump", "missing_case", "condition", "branch", "extra_return"}
MOVES = {"indentation", "return_in_loop", "placement", "case_order", "no_else"}
# These say by themselves that their line is at fault.
CERTAIN = REPAIRS - {"input_text", "brackets"} | _RETURNS
CERTAIN |= {"rebound", "last_item", "part_for_item", "def_name", "quotes", "braces"}
CERTAIN |= {"falls_off", "alias", "changed_in_loop", "invisible", "comma"}
CERTAIN |= {"never_called", "not_raised", "stuck", "unused", "assign", "text_order", "swap"}
LIKELY = 3.0  # the most that a likely edit costs


def got_past(edit: Candidate, probe: Probe, old: Measured, new: Measured) -> bool:
    if new.outcome == OUT_OF_STEPS:
        return False
    if probe.test and edit.cost < LIKELY and _got_further(old.outcome, new.outcome):
        return True
    if edit.kind in _RETURNS and new.outcome != old.outcome and not is_crash(new.outcome):
        return edit.kind == "return_in_loop" or old.outcome.endswith('{"value":null}]')
    if edit.kind in REPAIRS and old.raised and new.steps > old.steps + edit.new.count("\n"):
        return True
    if (edit.file, edit.line) not in old.error_at[-1:] or edit.kind in SKIPS | MOVES:
        return False
    is_other = new.outcome != old.outcome and (edit.kind in REPAIRS or not new.raised)
    return is_other or new.steps > old.steps + 2


def is_no_better(old: Measured, new: Measured) -> bool:
    """A quick test, which most edits meet."""
    if new.outcome == old.outcome:
        return new.steps <= old.steps or not old.raised
    return new.outcome == OUT_OF_STEPS or (new.raised and not is_crash(old.outcome))


def does_less(old: Measured, new: Measured) -> bool:
    """Whether the code now ends before the point at which it raised an error."""
    return old.raised and new.steps < old.steps - 2


def _got_further(before: str, after: str) -> bool:
    """Whether a test has made more calls than it did."""
    counts = [outcome[1:].partition(",")[0] for outcome in (before, after)]
    return all(map(str.isdigit, counts)) and int(counts[1]) > int(counts[0])
