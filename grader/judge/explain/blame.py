"""Saying which function is at fault, where no edit has proved a line."""

import ast
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from msgspec.structs import replace

from grader.judge.explain.causes import UNEXPLAINED
from grader.judge.explain.replays import WALK_STEPS, Replays
from grader.judge.explain.swapping import swapped
from grader.judge.locate.edits.source import Line
from grader.judge.locate.program import Program
from grader.judge.locate.proving import passes
from grader.judge.locate.right_programs import Solutions
from grader.judge.locate.versions import Version, ochiai
from grader.judge.session.code import Function
from grader.sandbox.inside.trials import OUT_OF_STEPS
from grader.scores.result import Cause

_MOST_SWAPS = 5  # for one cause
_ENDLESS_STEPS = 20_000  # for a call that will not end in any case
_MODELS = 4  # solutions from which a function may be taken
_HELPED, _KNOWN = 1.5, 1.0  # what each kind of evidence weighs. The probes' lines weigh up to 1


class Blame:
    def __init__(self, replays: Replays, solutions: Solutions, searches: Sequence[Version]) -> None:
        self._replays, self._solutions, self._searches = replays, solutions, searches
        self._code, self._swaps_left = replays.code, _MOST_SWAPS

    def placed(self, cause: Cause, known: Collection[str]) -> Cause:
        """`known` names the functions in which the known mistakes that explain it are made."""
        check = cause.checks[0]
        is_endless = self._replays.run.verdicts[check].status == "timeout"
        limit = _ENDLESS_STEPS if is_endless else WALK_STEPS
        run = self._replays.measure([check], limit).get(check)
        ran = self._code.functions_run(run.lines if run else ())
        weights = self._weights(cause, known)
        suspects = sorted(filter(None, ran), key=lambda function: -weights[function.name])
        if not (run and suspects):
            return cause
        first = suspects[0]
        if is_sure := len(ran) == 1 and run.outcome != OUT_OF_STEPS:
            told = f"Of your functions, a failing example runs only `{first.name}`."
        elif mended := self._innermost_swap(suspects, check):
            which = "one of these checks" if cause.checks[1:] else "this check"
            helpers = [f for f in self._called_by(mended, suspects) if not self._swap(f)]
            first, is_sure = next(f for f in suspects if f in (mended, *helpers)), True
            told = f"With a right `{mended.name}` in place of yours, {which} passes."
            if first != mended:
                told += f" Start with `{first.name}`, which yours relies on."
        elif self._is_mostly_a_script(run.lines):
            return cause
        else:
            told = f"Start with `{first.name}`, the likeliest of the functions that are run."
        if cause.kind == "error" and not is_sure:
            return cause
        stopped_in = self._code.function_at(cause.file or "", cause.line or 0)
        if cause.kind == "error" and stopped_in == first:
            return replace(cause, function=first.name)
        before = cause.explanation.replace(UNEXPLAINED, "") if is_sure else cause.explanation
        text = (
            f"{told} {before.strip()}"
            if cause.kind == "unexplained" and is_sure
            else f"{before} {told}"
        )
        cause = replace(cause, explanation=text.strip(), place="function", function=first.name)
        return replace(cause, file=first.file, line=first.node.lineno)

    def _is_mostly_a_script(self, lines: Sequence[Line]) -> bool:
        """Then no function is a likelier place than the lines outside them."""
        outside = sum(not self._code.function_at(*line) for line in lines)
        return outside > len(lines) / 2

    def _weights(self, cause: Cause, known: Collection[str]) -> dict[str, float]:
        """How likely each function is, by the search's probes and edits, and the known mistakes."""
        weights: dict[str, float] = {}
        runs: dict[bool, Counter[Line]] = {True: Counter(), False: Counter()}
        helped: dict[str, float] = defaultdict(float)
        for root in self._searches:
            failing = [probe for probe in root.failing if probe.check in cause.checks]
            for probe, measured in root.measured.items():
                if root.passes[probe] or probe in failing:
                    runs[root.passes[probe]].update(measured.lines)
            for edit, child in root.children.items():
                fixed = sum(child.passes.get(probe, False) for probe in failing)
                if function := self._code.function_at(edit.file, edit.line):
                    worth = fixed / max(len(failing), 1) * (0.1 if child.refuted else 1)
                    helped[function.name] = max(helped[function.name], worth)
        ratings = ochiai(runs[False], runs[True])
        for function in self._code.functions:
            numbers = range(function.node.lineno, (function.node.end_lineno or 0) + 1)
            rating = max(ratings.get((function.file, n), 0) for n in numbers)
            size = min(len(list(ast.walk(function.node))), 400) / 2000
            weights[function.name] = rating + _HELPED * helped[function.name] + size
        for name in known:
            weights[name] = weights.get(name, 0) + _KNOWN
        return weights

    def _innermost_swap(self, suspects: Sequence[Function], check: str) -> Function | None:
        """A function whose swap makes the check pass, while that of none which it calls does."""
        replays = self._replays
        if replays.run.verdicts[check].status == "timeout":  # each wrong guess would take as long
            return None
        for place, function in enumerate(suspects):
            if self._swaps_left and (program := self._swap(function)):
                self._swaps_left -= 1
                if passes(replays.suite, replays.run, program, [check]):
                    inner = self._called_by(function, suspects)
                    later = [other for other in suspects[place + 1 :] if other in inner]
                    return self._innermost_swap(later, check) or function
        return None

    def _swap(self, function: Function) -> Program | None:
        trees = (trees.get(function.file) for trees in self._solutions.words.trees[:_MODELS])
        found = (swapped(self._replays.program, function, tree) for tree in trees if tree)
        is_own = function.file in self._replays.program.files
        return next(filter(None, found), None) if is_own else None

    def _called_by(self, function: Function, among: Sequence[Function]) -> list[Function]:
        """Those that it names, and those that they name."""
        found = [function]
        for caller in found:
            nodes = ast.walk(caller.node)
            names = {getattr(node, "id", None) or getattr(node, "attr", None) for node in nodes}
            found += [other for other in among if other.node.name in names and other not in found]
        return found[1:]
