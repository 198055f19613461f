"""From failed checks to proved edits. Each way of searching starts where the last one ended."""

import contextlib
from collections.abc import Collection

from grader.judge.api.suite import SuiteRun
from grader.judge.locate.edits.ideas import state_edits
from grader.judge.locate.live import LiveTrials
from grader.judge.locate.live_stage import LiveStage
from grader.judge.locate.program import Program
from grader.judge.locate.proving import Proved, proved_with, repairs_of
from grader.judge.locate.stage import Stage, Task
from grader.judge.locate.trials import OutOfTime, Trials
from grader.judge.locate.versions import Version
from grader.judge.session.messages import Repair
from grader.sandbox.process import Stopped

# The budget, in steps. A larger program has more edits, and dearer ones.
_BASE_STEPS = 290_000
_STEPS_A_LINE = 20_000
_STEPS_A_SQUARE = 1500  # times the square of the lines
_UNAIDED_STEPS = 1_500_000  # divided by the right solutions, whose lines shorten a search
_MOST_STEPS = 14_000_000
_LIVE_STEPS = 2_500_000
_SECOND_TRY = 5  # tests that were tried as recorded calls get this many times fewer steps
_STATE_EDITS = 3


class Repairer:
    def __init__(self, task: Task, run: SuiteRun, program: Program) -> None:
        self._task = task
        self._first = self.proved = Proved(program, run)
        self.roots: list[Version] = []  # of each search: what it saw, and the edits that helped

    def find(self) -> list[Repair]:
        suite, files = self._task.suite, self._first.run.files
        self._try_state_edits()
        if failing := self._failing():
            self._search(Stage, Trials(suite.resources, files), self._budget(), failing)
        cases = self.proved.run.cases
        if tests := [c for c in self._failing() if any(case.name for case in cases.get(c, ()))]:
            tried = {probe.check for root in self.roots for probe in root.failing}
            new = [check for check in tests if check not in tried]
            is_cheap = not (new and self._task.thorough)
            budget = _LIVE_STEPS // _SECOND_TRY if is_cheap else _LIVE_STEPS
            self._search(LiveStage, LiveTrials(suite, files), budget, tests)
        return repairs_of(suite, self._first, self.proved)

    def _budget(self) -> int:
        lines, solutions = self.proved.program.size, len(self._task.solutions.files)
        for_size = _BASE_STEPS + _STEPS_A_LINE * lines + _STEPS_A_SQUARE * lines**2
        return min(for_size + _UNAIDED_STEPS // max(solutions, 1), _MOST_STEPS)

    def _failing(self) -> list[str]:
        verdicts = self.proved.run.verdicts
        return [c for c, v in verdicts.items() if c in self._task.checks and v.went_wrong]

    def _try_state_edits(self) -> None:
        """What one call leaves behind shows only in the real checks, in their real order."""
        for number in range(_STATE_EDITS):
            program, _, path = self.proved
            edits = [edit for source in program.sources for edit in state_edits(source)]
            if not (self._failing() and (edits := edits[number - len(path) :])):
                return
            self.proved = proved_with(self._task.suite, self.proved, edits[0]) or self.proved

    def _search(
        self, kind: type[Stage], trials: Trials, budget: int, failing: Collection[str]
    ) -> None:
        """If the process dies or uses up its time, what was proved before still stands."""
        stage = kind(self._task, self.proved, trials, budget)
        self.roots.append(stage.search.root)
        with contextlib.closing(trials), contextlib.suppress(Stopped, OutOfTime):
            self.proved = stage.find(failing)
