"""Running the student's code again, for evidence on why its checks failed."""

import ast
import contextlib
import re
from collections.abc import Collection, Sequence

from msgspec.structs import replace

from grader.course.mistakes import make_mistake
from grader.judge.api.suite import SuiteRun, SuiteRunner
from grader.judge.explain.blame import Blame
from grader.judge.explain.causes import NoneGiver
from grader.judge.explain.cells import CellBlame
from grader.judge.explain.mistakes import KnownMistakes, Named
from grader.judge.explain.nones import none_givers
from grader.judge.explain.replays import Replays
from grader.judge.explain.shrinking import shorter_example
from grader.judge.explain.walking import with_steps
from grader.judge.locate.program import Program
from grader.judge.locate.repair import Repairer
from grader.judge.locate.right_programs import Solutions
from grader.judge.locate.stage import Task
from grader.judge.locate.trials import OutOfTime
from grader.judge.locate.versions import Version
from grader.judge.session.messages import Repair, Verdict
from grader.sandbox.inside.trials import OUT_OF_STEPS
from grader.scores.result import Cause

_GLANCE_STEPS = 2000  # enough to see which functions a call runs
_NEARLY_ALL = 0.9  # a second bug may change a few of a mistake's wrong answers
_COMPARE_STEPS = 100_000


class Knowledge:
    """What every inquiry needs of the exercise. A judge prepares it once."""

    def __init__(self, suite: SuiteRunner) -> None:
        self.suite, self._exercise = suite, suite.resources.exercise
        self.solutions, self.mistakes = Solutions(suite), KnownMistakes(self._exercise)
        self._wrong_answers: dict[str, dict[str, frozenset[int]]] = {}

    def mistake(self, id: str) -> Program:
        exercise = self._exercise
        files = make_mistake(exercise, self.mistakes.by_id[id])
        return Program({n: files[n] for n in exercise.solution_files if n.endswith(".py")})

    def functions_with(self, id: str) -> set[str]:
        """Those of the reference that a known mistake changes."""
        known = self.solutions.words.solutions
        return {
            function.name
            for function in self.mistake(id).code.functions
            if all(
                ast.dump(f.node) != ast.dump(function.node)
                for f in known.get(function.name, [])[:1]
            )
        }

    def wrong_answers(self, id: str) -> dict[str, frozenset[int]]:
        """The hashes of a known mistake's wrong answers, by check."""
        if id not in self._wrong_answers:
            skipped = {c.id: Verdict("passed") for c in self.suite.checks if c.uses_dataset}
            run = self.suite.run(
                make_mistake(self._exercise, self.mistakes.by_id[id]), known=skipped
            )
            self._wrong_answers[id] = {check: v.answers for check, v in run.verdicts.items()}
        return self._wrong_answers[id]


class Inquiry:
    def __init__(self, knowledge: Knowledge, run: SuiteRun, locate: bool) -> None:
        self._knowledge, self._run = knowledge, run
        self._after_a_skip = _after_a_skip(run)
        self._replays = Replays(knowledge.suite, run, Program(_own_files(run)), locate)
        self.cells = CellBlame(knowledge.suite, run)
        self._repaired: Program | None = None
        self._searches: list[Version] = []
        self.repaired_verdicts: dict[str, Verdict] = {}  # only their symptoms may be used

    def repair(
        self, checks: Collection[str], thorough: bool, explained: Collection[str]
    ) -> list[Repair]:
        """The arguments are those of a `Task`."""
        if not (program := self._replays.program).files:
            return []
        apart = {*self._after_a_skip, *self.cells.without_functions}
        checks = [check for check in checks if check not in apart]
        task = Task(self._knowledge.suite, self._knowledge.solutions, checks, thorough, explained)
        repairer = Repairer(task, self._run, program)
        repairs, self._searches = repairer.find(), repairer.roots
        if repairs:
            self._repaired = repairer.proved.program
            self.repaired_verdicts = repairer.proved.run.verdicts
        return repairs

    def includes(self, mistake: str) -> bool:
        """Whether the student gives the mistake's wrong answers, in every check that it fails.

        A check that stops at its first wrong answer may have stopped at one from another bug.
        """
        own = self._run.verdicts
        return all(
            len(answers) < 2 or len(answers & own[check].answers) >= _NEARLY_ALL * len(answers)
            for check, answers in self._knowledge.wrong_answers(mistake).items()
        )

    def functions_with(self, mistake: str) -> set[str]:
        """Without the names of their classes."""
        return {name.rpartition(".")[2] for name in self._knowledge.functions_with(mistake)}

    def same_answers(self, checks: Sequence[str], mistakes: Collection[str]) -> dict[str, str]:
        """For each check, a known mistake that gives the same wrong answer to its failing call."""
        found, replays = {}, self._replays
        checks = [c for c in checks if c in replays.shown and not replays.shown[c].test]
        own = replays.measure(checks, _COMPARE_STEPS)
        for mistake in mistakes if own else ():
            theirs = replays.measure(checks, _COMPARE_STEPS, self._knowledge.mistake(mistake))
            for check in own.keys() & theirs.keys():
                if own[check].outcome == theirs[check].outcome != OUT_OF_STEPS:
                    found[check] = mistake
        return found

    def functions(self, checks: Sequence[str]) -> dict[str, frozenset[str]]:
        """By check: those that its failing call runs."""
        code = self._replays.code
        return {
            check: frozenset(f.name for f in code.functions_run(run.lines) if f)
            for check, run in self._replays.measure(checks, _GLANCE_STEPS).items()
        }

    def none_givers(self, checks: Sequence[str]) -> dict[str, NoneGiver]:
        return none_givers(self._replays, checks)

    def with_place(self, cause: Cause, named: Named) -> Cause:
        """Where no line is known to be wrong, say which function is."""
        if cause.line and cause.checks[0] in self._after_a_skip:
            return replace(cause, place="stop")
        if cause.kind == "none" or (cause.line and cause.place in ("line", "cell")):
            return cause
        ids = [id for id, checks in named.items() if cause.checks[0] in checks]
        blame = Blame(self._replays, self._knowledge.solutions, self._searches)
        cause = blame.placed(cause, set[str]().union(*map(self._knowledge.functions_with, ids)))
        if not cause.line and (cell := self.cells.by_function(cause.checks[0])):
            told = (
                cell.told.replace("this check", "the first of these checks")
                if cause.checks[1:]
                else cell.told
            )
            return replace(cause, file=cell.file, line=cell.line, explanation=told, place="cell")
        return cause

    def with_shorter_example(self, cause: Cause) -> Cause:
        with contextlib.suppress(OutOfTime):
            if cause.kind in ("unexplained", "error"):
                example = shorter_example(self._replays, self._knowledge.solutions, cause.checks[0])
                return replace(cause, example=example)
        return cause

    def with_steps(self, causes: Sequence[Cause]) -> list[Cause]:
        return with_steps(self._replays, causes, self._repaired)


def _after_a_skip(run: SuiteRun) -> set[str]:
    """The checks that stopped at a name which a skipped statement sets. A note names its line."""
    lost, code = run.session.skipped_names, run.session.explain.code
    nodes = code.nodes() if lost else ()
    uses = {(file, n.lineno) for file, n in nodes if isinstance(n, ast.Name) and n.id in lost}
    errors = {c: v.failure for c, v in run.verdicts.items() if v.failure and v.status == "error"}
    return {check for check, failure in errors.items() if (failure.file, failure.line) in uses}


def _own_files(run: SuiteRun) -> dict[str, bytes]:
    """The files to hand in, and the student's other modules that those may import."""
    code, exercise = run.session.explain.code, run.session.exercise
    found: dict[str, bytes] = {}
    waiting = list(exercise.solution_files)
    while waiting:
        if (file := waiting.pop(0)) in code.trees and file not in found:
            found[file] = run.files[file]
            imports = (
                n for n in ast.walk(code.trees[file]) if isinstance(n, ast.Import | ast.ImportFrom)
            )
            words = set(re.findall(r"\w+", " ".join(map(ast.unparse, imports))))
            waiting += [n for n in code.trees if words & set(n.removesuffix(".py").split("/"))]
    return found
