"""Finding which function gave the None that made a check fail."""

import ast
from collections.abc import Sequence

from grader.judge.explain.causes import NoneGiver
from grader.judge.explain.replays import FunctionRun, Replays
from grader.judge.locate.edits.habits import call_name
from grader.judge.session.code import Code, is_init
from grader.scores.result import Failure

_MOST_CHECKS = 16


def none_givers(replays: Replays, checks: Sequence[str]) -> dict[str, NoneGiver]:
    """A check whose failure shows no None gets only a giver that another check has shown."""
    failures = {check: replays.run.verdicts[check].failure or Failure() for check in checks}
    showing = [c for c, one in failures.items() if one.actual == "None" or "NoneType" in one.reason]
    if not showing:
        return {}
    checks = [*dict.fromkeys([*showing, *checks])][:_MOST_CHECKS]
    found = {
        check: giver
        for check, runs in replays.each(checks, replays.runs).items()
        if (giver := _last_giver(replays.code, runs, failures[check].actual == "None"))
    }
    sure = {found[check].function for check in showing if check in found}
    return {check: giver for check, giver in found.items() if giver.function in sure}


def _last_giver(code: Code, runs: Sequence[FunctionRun], is_the_answer: bool) -> NoneGiver | None:
    last_call = max((run.number for run in runs if not run.depth), default=0)
    for run in reversed(runs):
        function = code.function_at(run.file, run.last_line)
        if not (run.gave_none and function and function.node.name == run.function):
            continue
        last = _statement_at(code, run.file, run.last_line)
        is_meant = isinstance(last, ast.Return) and isinstance(last.value, ast.Constant)
        if run.caller:
            is_used = _uses(_statement_at(code, *run.caller), run.function) and not is_meant
        else:
            is_used = is_the_answer and run.number == last_call
        if is_used and not is_init(function):
            calls = (n for n in ast.walk(function.node) if isinstance(n, ast.Call))
            prints = any(call_name(n) == "print" and n.lineno in run.lines for n in calls)
            how = "returns" if isinstance(last, ast.Return) else "prints" if prints else "ends"
            return NoneGiver(run.file, function.name, run.last_line, how)
    return None


def _statement_at(code: Code, file: str, line: int) -> ast.stmt | None:
    """The innermost."""
    nodes = (n for name, n in code.nodes() if name == file and isinstance(n, ast.stmt))
    around = [node for node in nodes if node.lineno <= line <= (node.end_lineno or 0)]
    return around[-1] if around else None


def _uses(statement: ast.stmt | None, function: str) -> bool:
    """Whether the statement calls the function for its answer."""
    calls = [n for n in ast.walk(statement) if isinstance(n, ast.Call)] if statement else []
    thrown_away = statement.value if isinstance(statement, ast.Expr) else None
    return any(call_name(call) == function and call is not thrown_away for call in calls)
