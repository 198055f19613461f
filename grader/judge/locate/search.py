"""Searching for up to three edits that make the most probes pass, and make none fail."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import zip_longest

from grader.judge.locate.bypass import is_fair
from grader.judge.locate.edits.batches import BATCH_COSTS
from grader.judge.locate.edits.source import Candidate
from grader.judge.locate.lessons import Lessons
from grader.judge.locate.probes import FRESH, Probe, is_crash
from grader.judge.locate.program import Program
from grader.judge.locate.progress import (
    CERTAIN,
    LIKELY,
    MOVES,
    REPAIRS,
    SKIPS,
    does_less,
    got_past,
    is_no_better,
)
from grader.judge.locate.trials import UNFINISHED, Measured, Trials
from grader.judge.locate.turns import MAX_EDITS, UNLIKELY, next_turn
from grader.judge.locate.versions import Version
from grader.sandbox.inside.trials import OUT_OF_STEPS

_FEWER_SHARE = 5  # one in this many steps may go on looking for a smaller repair
_ALIKE = 2  # edits that are kept of those which only change the answers in the same way
_TARGETS = 3  # failing probes that each edit is first tried on
_TARGET_STEPS = 1500  # further targets are added only while they are this cheap
_FIRM_PROBES = 12  # that must pass through an edited line, if some others there still fail
_TRUSTED = 6  # probes passed, after which the real checks judge an edit that runs out of steps
_RIVAL_COST = 1.5  # how much less likely than the best edit a rival may be
_ANY_RIVAL = 2.0  # an edit that costs no more is likely enough in any case
_RIVAL_PROBES = 40
_FIRST_CHUNK, _CHUNK = 12, 28  # edits in one request
_LISTING_STEPS = 100  # for each edit that is listed
_VERSION_STEPS = 20_000  # for reading a version
_SPARE_STEPS = 2500  # added to each limit for an edit that has fixed something
_MEASURE_STEPS = 250_000  # for measuring one version
_CONFIRM_STEPS = 120_000  # for trying one promising edit on the other probes


class Search:
    def __init__(
        self,
        trials: Trials,
        program: Program,
        list_edits: Callable[[Version], None],
        judge: Callable[[Probe, str], bool],
        budget: int,
        thorough: bool,
        explained: Collection[str],
    ) -> None:
        """`budget` is in steps. Unless the search is `thorough`, unlikely edits get few of them.

        `list_edits` gives a version its batches of edits, and adds at least the first.
        Known mistakes account for the `explained` checks, so those may go on failing.
        """
        self.budget, self._thorough, self._explained = budget, thorough, explained
        self.root, self.lessons = Version(program), Lessons()
        self.limits: dict[Probe, int] = {}  # the probes in use, each with the steps it may take
        self._trials, self._list_edits, self._judge = trials, list_edits, judge

    def add_probe(self, probe: Probe, limit: int, measured: Measured) -> None:
        self.limits[probe] = limit
        self._note(self.root, probe, measured)

    def best(self) -> Version:
        """The best version that the budget can find. That is the root if no edit helps."""
        root, trials = self.root, self._trials
        while (best := self._best_below(root)).failing and trials.steps < self.budget:
            if not (version := next_turn(root, self._thorough)):
                break
            self._try_next(version, self.budget)
        self._try_with_fewer(best)
        best = self._best_below(root)
        is_wide = len(best.path) > 1 or any(e.borrowed and e.more_lines for _, e in best.path)
        if is_wide or (best.failing and not self._thorough):
            until = min(self.budget, trials.steps + self.budget // _FEWER_SHARE)
            dearest = math.inf if best.failing else min(best.cost - 1, UNLIKELY)
            while trials.steps < until and root.next_cost < dearest:  # one edit may do it all
                self._try_next(root, until)
                if any(not child.failing for child in self._ranked(root)[:1]):
                    break
        return self._best_below(root)

    def try_last(self, edits: list[Candidate], steps: int) -> None:
        """Some more edits of the root, with steps of their own."""
        root, until = self.root, self._trials.steps + steps
        root.edits, root.listed = (root.edits or [])[: root.tried], len(BATCH_COSTS)
        root.add_edits(edits)
        while self._trials.steps < until and root.next_cost < math.inf:
            self._try_next(root, until)
            if any(not child.failing for child in self._ranked(root)[:1]):
                break

    def rivals(self, best: Version, steps: int) -> Iterator[list[Version]]:
        """For each of its edits: likely ones on other lines that fix the same probes."""
        version = self.root
        for _, edit in best.path:
            until = self._trials.steps + steps // len(best.path)
            is_certain = edit.kind in CERTAIN or edit.more_lines
            yield [] if is_certain else [*self._rivals(version, edit, until)]
            version = version.children[edit]

    def _rivals(self, version: Version, edit: Candidate, until: int) -> Iterator[Version]:
        best, lines = version.children[edit], {edit.line, *edit.more_lines}
        targets = [probe for probe in version.targets if best.passes.get(probe)][:1]
        wanted = [
            probe for probe, passes in best.passes.items() if passes and probe in version.passes
        ]
        dearest = min(max(edit.cost + _RIVAL_COST, _ANY_RIVAL), max(edit.cost, LIKELY))
        waiting = [
            other
            for place, other in enumerate(version.edits or ())
            if other.cost <= dearest and other.file == edit.file
            if not version.program.adds(other)
            if version.may_do_as_well(other, edit)
            if other in version.children or place >= version.tried
            if other.kind != "off_by_one"
            or other.line > edit.line  # a value's last step is likelier
            if other.kind in MOVES or not ("\n" in other.new or other.parts)
        ]
        waiting.sort(key=lambda other: other.cost - _RIVAL_COST * (other.kind == edit.kind))
        while targets and self._trials.steps < until:
            if not (waiting := [other for other in waiting if other.line not in lines]):
                return
            limits, left = [self.limits[targets[0]]], until - self._trials.steps
            results = self._trials.try_edits(
                version.program, waiting[:_CHUNK], targets, limits, left
            )
            for other, [run] in zip(waiting, results, strict=False):
                if other.line not in lines and self._judge(targets[0], run.outcome):
                    rival = version.child(other)
                    self._try_on(version, {other: rival}, wanted[:_RIVAL_PROBES])
                    if not rival.failing and is_fair(version.program, other, rival.program):
                        lines.add(other.line)
                        yield rival
            waiting = waiting[len(results) :]

    def passes_with(self, version: Version, edits: Sequence[Candidate]) -> bool:
        """Whether any one of these further edits leaves the version's probes passing."""
        children = {edit: Version(version.program) for edit in edits}
        self._try_on(version, children, [p for p, passes in version.passes.items() if passes][:24])
        return any(not child.refuted for child in children.values())

    def _better(self, *versions: Version) -> Version:
        """The best of those that are convincing. The root always is."""
        return min(
            (v for v in (self.root, *versions) if self._is_convincing(v)), key=lambda v: v.rank
        )

    def _is_convincing(self, version: Version) -> bool:
        """Edits that leave some probes failing could be luck.

        They count only if they fix a whole check, and nearly all probes that run their lines pass.
        """
        root = self.root
        if version is root or not version.failing:
            return True
        still = {probe.check for probe in version.failing}
        if FRESH in still or not {probe.check for probe in root.failing} - still - {FRESH}:
            return False
        for program, edit in version.path:
            line = edit.file, program.line_in(root.program, edit.file, edit.line)
            through = [probe for probe, run in root.measured.items() if line in run.lines]
            through = through or list(root.measured)  # the edit is to a constant or a `def`
            through = [
                p for p in through if version.passes.get(p) or p.check not in self._explained
            ]
            right = sum(version.passes.get(probe, False) for probe in through)
            is_firm = right == len(through) >= 3 or right >= max(_FIRM_PROBES, 0.8 * len(through))
            is_likely = edit.cost <= (LIKELY if edit.borrowed else LIKELY + 1)
            if edit.kind not in REPAIRS and not (is_likely and is_firm):
                return False
        return True

    def _try_with_fewer(self, best: Version) -> None:
        """An edit that seemed to help may not be needed. Its line would then be blamed wrongly."""
        before = self.root
        for place, (_, gone) in enumerate(best.path):
            version = before
            for edit in best.edits_without(place):
                if edit not in version.children:
                    self._confirm(version, {edit: version.child(edit)})
                child = version.children[edit]
                while not child.refuted and self._catch_up(version, child):
                    pass
                version = child
            before = before.children[gone]

    def _best_below(self, version: Version) -> Version:
        edited = (
            child for child in version.children.values() if child.children and not child.refuted
        )
        return self._better(version, *self._ranked(version)[:1], *map(self._best_below, edited))

    def _ranked(self, version: Version) -> list[Version]:
        """The children that help, best first. The best is first tried on every probe."""
        while True:
            live = (child for child in version.children.values() if not child.refuted)
            ranked = sorted(live, key=lambda child: child.rank)
            if not ranked or not self._catch_up(version, ranked[0]):
                return ranked

    def _catch_up(self, version: Version, child: Version) -> bool:
        """Try a child on the probes that it has not met yet. False if there are none."""
        if new := [*child.assumed, *(p for p in version.passes if p not in child.passes)]:
            child.assumed = []
            self._try_on(version, {child.path[-1][1]: child}, new)
        elif unknown := [probe for probe in self.limits if probe not in version.passes]:
            self._measure(version, unknown)
            version.passes |= {p: self.root.passes[p] for p in unknown if p not in version.passes}
            return True
        return bool(new)

    def _try_next(self, version: Version, until: int) -> None:
        """Try some more of a version's edits, and keep those that help as its children."""
        if version.edits is None:
            return self._prepare(version)
        if version.next_cost == version.batch_cost:
            return self._add_edits(version, Version.add_batch)
        targets, limits = version.targets, [self.limits[probe] for probe in version.targets]
        chunk = version.edits[version.tried :][: min(_FIRST_CHUNK + version.tried // 2, _CHUNK)]
        left = min(until - self._trials.steps, 200_000)
        hopeful = {}
        results = self._trials.try_edits(
            version.program, chunk, targets, limits, left, version.ends
        )
        for edit, runs in zip(chunk, results, strict=False):
            version.tried += 1
            effect = self._effect(version, edit, runs)
            self.lessons.note(version, edit, runs[0], bool(effect))
            if effect:
                version.effects[effect] += 1
                child = hopeful[edit] = version.child(edit)
                child.effect = effect
                child.does_less = does_less(version.measured[targets[0]], runs[0])
                ran = next((n for n, run in enumerate(runs) if run is UNFINISHED), len(runs))
                ran = ran if ran and runs[ran - 1].outcome != OUT_OF_STEPS else len(runs)
                self._record(version, child, targets[:ran], runs[:ran])
                self._try_on(version, {edit: child}, targets[ran:])  # those that were left out
                child.refuted |= not is_fair(version.program, edit, child.program)
        self._confirm(version, hopeful)

    def _prepare(self, version: Version) -> None:
        """Choose the probes to try first, and list the edits of the lines that they run."""
        unmeasured = [probe for probe in self.limits if probe not in version.measured]
        self._measure(version, sorted(unmeasured, key=lambda p: version.passes.get(p, True)))
        measured = version.measured
        failing = sorted(
            (probe for probe in version.failing if probe in measured),
            key=lambda probe: (bool(probe.item), self.limits[probe]),
        )
        unexplained = (p for p in failing if p.check not in self._explained)
        failing = list(unexplained) or failing
        # Probes that run other lines may fail for other reasons.
        paths = {frozenset(measured[probe].lines): probe for probe in reversed(failing)}
        varied = [probe for probe in failing if probe in paths.values()]
        cheap = [p for p in (*varied, *failing) if measured[p].steps < _TARGET_STEPS and not p.item]
        most = 1 if failing and failing[0].test else _TARGETS
        version.targets = list(dict.fromkeys([*failing[:1], *cheap]))[:most]
        version.edits, version.listed = [], 0 if failing else len(BATCH_COSTS)
        if failing:
            self._trials.steps += _VERSION_STEPS
            self._add_edits(version, self._list_edits)

    def _add_edits(self, version: Version, add: Callable[[Version], None]) -> None:
        before = len(version.edits or ())
        add(version)
        self._trials.steps += _LISTING_STEPS * (len(version.edits or ()) - before)

    def _effect(self, version: Version, edit: Candidate, runs: list[Measured]) -> object:
        """None unless a target now passes, or has got past one bug and may be showing another."""
        pairs = [
            (p, version.measured[p], run) for p, run in zip(version.targets, runs, strict=True)
        ]
        if all(p.needs_a_value and is_no_better(old, new) for p, old, new in pairs):
            return None
        effect = tuple((run.outcome, run.raised and run.steps) for run in runs)
        if any(new.outcome != old.outcome and self._judge(p, new.outcome) for p, old, new in pairs):
            return effect
        if len(version.path) == MAX_EDITS - 1 or version.effects[effect] >= _ALIKE:
            return None
        gain = sum(p.nearness(new.outcome) - p.nearness(old.outcome) for p, old, new in pairs)
        is_nearer = gain > 0.02 and edit.cost < LIKELY + 1.5 and edit.kind not in SKIPS
        return effect if is_nearer or any(got_past(edit, *pair) for pair in pairs) else None

    def _confirm(self, version: Version, hopeful: dict[Candidate, Version]) -> None:
        """Try hopeful edits on more and more probes. Those that break one are dropped early."""
        passing = [probe for probe, passes in version.passes.items() if passes]
        failing = [probe for probe in version.failing if probe not in version.targets]
        mixed = [probe for pair in zip_longest(passing, failing) for probe in pair if probe]
        mixed.sort(key=lambda probe: bool(probe.item))
        self._try_on(version, hopeful, mixed[:6])
        self._try_on(version, hopeful, mixed[6:24])
        for edit, child in sorted(hopeful.items(), key=lambda pair: pair[1].rank):
            best = min(version.children.values(), key=lambda c: (c.refuted, c.rank), default=None)
            if not (best and not best.refuted and best.rank[:2] <= child.rank[:2]):
                self._try_on(version, {edit: child}, mixed[24:])
            # Until a probe has been tried, it counts as it did before the edit.
            child.assumed = [probe for probe in mixed if probe not in child.passes]
            child.passes |= {probe: version.passes[probe] for probe in child.assumed}
            gains = [near - version.nearness.get(p, near) for p, near in child.nearness.items()]
            child.gain = sum(gains) / max(len(gains) - len(child.nearness.keys() & passing), 1)
            version.children[edit] = child

    def _try_on(
        self, version: Version, children: dict[Candidate, Version], probes: Sequence[Probe]
    ) -> None:
        edits = [edit for edit, child in children.items() if not child.refuted] if probes else []
        limits = [self.limits[probe] + _SPARE_STEPS for probe in probes]
        while edits:
            results = self._trials.try_edits(version.program, edits, probes, limits, _CONFIRM_STEPS)
            for edit, runs in zip(edits, results, strict=False):
                self._record(version, children[edit], probes, runs)
            edits = edits[len(results) :]

    def _record(
        self, version: Version, child: Version, probes: Sequence[Probe], runs: list[Measured]
    ) -> None:
        outcomes = [run.outcome for run in runs]
        for place, (probe, outcome) in enumerate(zip(probes, outcomes, strict=True)):
            if outcome == OUT_OF_STEPS and not child.failing and len(child.passes) >= _TRUSTED:
                # The limit comes from the wrong program, which may do far less than a right one.
                child.passes |= dict.fromkeys(probes[place:], True)
                break
            child.passes[probe] = not child.refuted and self._judge(probe, outcome)
            child.nearness[probe] = 1 if child.passes[probe] else probe.nearness(outcome)
            child.crashes += not child.passes[probe] and is_crash(outcome)
            child.refuted |= version.passes[probe] and not child.passes[probe]

    def _measure(self, version: Version, probes: list[Probe]) -> None:
        limits = [self.limits[probe] for probe in probes]
        runs = (
            self._trials.measure(version.program, probes, limits, _MEASURE_STEPS) if probes else []
        )
        for probe, measured in zip(probes, runs, strict=False):
            self._note(version, probe, measured)

    def _note(self, version: Version, probe: Probe, measured: Measured) -> None:
        version.measured[probe] = measured
        if probe not in version.passes:
            version.passes[probe] = self._judge(probe, measured.outcome)
            version.crashes += not version.passes[probe] and is_crash(measured.outcome)
        version.nearness[probe] = 1 if version.passes[probe] else probe.nearness(measured.outcome)
