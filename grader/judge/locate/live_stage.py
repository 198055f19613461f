"""The search on whole tests."""

import math
from collections.abc import Collection

from grader.judge.api.suite import SuiteRun
from grader.judge.locate.probes import PASSED, Probe, whole_tests
from grader.judge.locate.program import Evidence
from grader.judge.locate.proving import Proved, proved_with
from grader.judge.locate.rehearsal import Rehearsal
from grader.judge.locate.stage import SLOW_STEPS, Stage, Task
from grader.judge.locate.trials import Measured, Trials
from grader.judge.locate.versions import Version, evidence_of
from grader.sandbox.inside.trials import OUT_OF_STEPS

_SUITE_EDITS = 16


class LiveStage(Stage):
    def __init__(self, task: Task, start: Proved, trials: Trials, budget: int) -> None:
        super().__init__(task, start, trials, budget)
        self._not_alone: dict[Probe, Measured] = {}  # they need what earlier tests leave behind
        self._rehearsal = Rehearsal(task.suite, task.solutions, start.run)

    def find(self, failing: Collection[str]) -> Proved:
        """Tests that cannot run alone get only the likeliest edits, each with the whole suite."""
        found = super().find(failing)
        if found is not self._start or not self._not_alone:
            return found
        self._trials.close()
        root, first = self.search.root, [*self._not_alone][:1]
        seen = Version(root.program, targets=first, measured=root.measured | self._not_alone)
        seen.passes = root.passes | dict.fromkeys(self._not_alone, False)
        ratings = evidence_of(seen).suspicion
        for function in filter(None, root.program.code.functions_run(ratings)):
            numbers = range(function.node.body[0].lineno, (function.node.end_lineno or 0) + 1)
            ratings = {(function.file, n): 1 for n in numbers} | ratings  # alone, it may stop early
        likely = next(self._edits(root.program, Evidence(ratings, {})))
        edits = sorted(likely, key=lambda edit: edit.cost)[:_SUITE_EDITS]
        proofs = (proved_with(self._suite, found, e, first[0].check) for e in edits if not e.parts)
        return next(filter(None, proofs), found)

    def _list_edits(self, version: Version) -> None:
        """All at once: to list them takes less time than a few runs of a test."""
        super()._list_edits(version)
        while version.batch_cost < math.inf:
            version.add_batch()
        self._trials.close()
        self._rehearsal.reorder(version)

    def _probes(
        self, run: SuiteRun, failing: Collection[str], checks: Collection[str]
    ) -> list[Probe]:
        self._add_models(run)
        probes = whole_tests(run, failing, checks)
        kinds = [self._suite.is_ordinary(probe.test) for probe in (*self.search.limits, *probes)]
        return [probe for probe in probes if self._suite.is_ordinary(probe.test) == kinds[0]]

    def _add(self, probes: list[Probe]) -> None:
        is_first = not self.search.limits
        right = self._right_runs([probe for probe in probes if probe.failed])
        needs = {probe: run.steps for probe, run in right.items()}
        limit = min(100_000 + 10 * max(needs.values(), default=0), SLOW_STEPS)
        for probe, run in self._measure(probes, limit, SLOW_STEPS).items():
            has_ended = run.outcome != OUT_OF_STEPS
            is_spoilt = probe in right and right[probe].outcome != PASSED
            if is_spoilt or (is_first and (run.outcome == PASSED) == probe.failed):
                self._not_alone |= {probe: run} if probe.failed else {}
            elif has_ended or (run.lines and probe in needs):
                steps = max(needs.get(probe, 0), run.steps * has_ended)
                self.search.add_probe(probe, 10_000 + 5 * steps, run)
