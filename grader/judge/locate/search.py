"""Searching for up to three edits that make the most probes pass, and make none fail."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import islice, zip_longest

from grader.judge.locate.edits.source import Candidate
from grader.judge.locate.live import got_further
from grader.judge.locate.probes import FRESH, Probe
from grader.judge.locate.program import Line, Program
from grader.judge.locate.trials import Measured, Trials
from grader.judge.locate.versions import Version, suspicion
from grader.sandbox.inside.trials import OUT_OF_STEPS

MAX_EDITS = 3
_BRANCHES = (4, 2, 1)  # how many first, second and third edits are followed up
_LIKELY = 3.0  # edits up to this cost are tried, and followed up, before any others
_TARGETS = 3  # failing probes that each edit is first tried on
_TARGET_STEPS = 1500  # further targets are added only while they are this cheap
_FIRM_PROBES = 12  # that must pass through an edited line, if some others there still fail
_TRUSTED = 6  # probes passed, after which the real checks judge an edit that runs out of steps
_RIVAL_COST = 2.5  # how much less likely than the best edit a rival may be
_RIVAL_PROBES = 40
_CHUNK = 60  # edits in one request
_SPARE_STEPS = 4000  # added to each limit for an edit that has fixed something
_MEASURE_STEPS = 250_000  # for measuring one version
_CONFIRM_STEPS = 120_000  # for trying one promising edit on the other probes


class Search:
    def __init__(
        self,
        trials: Trials,
        program: Program,
        edits: Callable[[Program, Mapping[Line, float]], list[Candidate]],
        judge: Callable[[Probe, str], bool],
        budget: int,
        thorough: bool,
        explained: Collection[str],
    ) -> None:
        """`budget` is in steps. Unless the search is `thorough`, unlikely edits get few of them.

        Known mistakes account for the `explained` checks, so those may go on failing.
        """
        self.budget, self._thorough, self._explained = budget, thorough, explained
        self.root = Version(program)
        self.limits: dict[Probe, int] = {}  # the probes in use, each with the steps it may take
        self._trials, self._edits, self._judge = trials, edits, judge

    def add_probe(self, probe: Probe, limit: int, measured: Measured) -> None:
        self.limits[probe] = limit
        self._note(self.root, probe, measured)

    def best(self) -> Version:
        """The best version that the budget can find. That is the root if no edit helps."""
        best = self._deepen(self.root, _LIKELY, self.budget)
        if best.failing and self._thorough:
            best = self._better(best, self._deepen(self.root, math.inf, self.budget))
        elif best.failing or len(best.path) > 1:  # one less likely edit may do it all
            until = min(self.budget, self._trials.steps + self.budget // 5)
            self._find_children(self.root, math.inf, until)
            best = self._better(best, *self._ranked(self.root)[:1])
        return best

    def rivals(self, best: Version, steps: int) -> Iterator[list[Version]]:
        """For each of its edits: likely ones on other lines that fix the same probes."""
        version = self.root
        for _, edit in best.path:
            until = self._trials.steps + steps // len(best.path)
            yield [] if edit.kind in _CERTAIN else [*self._rivals(version, edit, until)]
            version = version.children[edit]

    def _rivals(self, version: Version, edit: Candidate, until: int) -> Iterator[Version]:
        best, lines = version.children[edit], {edit.line, *edit.more_lines}
        targets = [probe for probe in version.targets if best.passes.get(probe)][:1]
        wanted = [
            probe for probe, passes in best.passes.items() if passes and probe in version.passes
        ]
        waiting = [
            other
            for other in version.edits or ()
            if other.cost <= edit.cost + min(max(edit.cost, 0.5), _RIVAL_COST)
            and other.file == edit.file
            if other in version.children or other[:4] not in version.tried
            if other.kind != "off_by_one"
            or other.line > edit.line  # a value's last step is likelier
            if other.kind in _MOVES or not ("\n" in other.new or other.parts)
        ]
        waiting.sort(key=lambda other: other.cost - _RIVAL_COST * (other.kind == edit.kind))
        while targets and self._trials.steps < until:
            if not (waiting := [other for other in waiting if other.line not in lines]):
                return
            limits, left = [self.limits[targets[0]]], until - self._trials.steps
            results = self._trials.try_edits(
                version.program, waiting[:_CHUNK], targets, limits, left
            )
            for other, [outcome] in zip(waiting, results, strict=False):
                if other.line not in lines and self._judge(targets[0], outcome):
                    rival = Version(
                        version.program.with_edit(other), (*version.path, (version.program, other))
                    )
                    self._try_on(version, {other: rival}, wanted[:_RIVAL_PROBES])
                    if not rival.failing:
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
            is_likely = edit.cost <= (_LIKELY if edit.borrowed else _LIKELY + 1)
            if edit.kind not in _REPAIRS and not (is_likely and is_firm):
                return False
        return True

    def _deepen(self, version: Version, dearest: float, until: int) -> Version:
        depth = len(version.path)
        if not version.failing or depth == MAX_EDITS:
            return self._better(version)
        # Some of the steps are kept for the edits that may have to follow.
        share = 1 if depth == MAX_EDITS - 1 else 0.6
        steps = self._trials.steps
        self._find_children(version, dearest, steps + int(share * (until - steps)))
        best, seen = self._better(version), set()
        for child in self._ranked(version):
            if (effect := (frozenset(child.failing), child.outcomes)) in seen:
                continue
            seen.add(effect)
            best = self._better(best, self._deepen(child, dearest, until))
            if not best.failing or len(seen) == _BRANCHES[depth]:
                break
        if best.failing and not seen:  # nothing to follow up, so the rest can be spent here
            self._find_children(version, dearest, until)
            best = self._better(best, *self._ranked(version)[:1])
        return best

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

    def _find_children(self, version: Version, dearest: float, until: int) -> None:
        """Try edits until one makes every probe pass, or the steps reach `until`."""
        for chunk in self._chunks(version, dearest, until):
            targets = version.targets
            limits = [self.limits[probe] for probe in targets]
            left = min(until - self._trials.steps, 200_000)
            results = self._trials.try_edits(version.program, chunk, targets, limits, left)
            hopeful = {}
            for edit, outcomes in zip(chunk, results, strict=False):
                version.tried.add(edit[:4])
                if self._helps(version, edit, outcomes):
                    child = Version(
                        version.program.with_edit(edit), (*version.path, (version.program, edit))
                    )
                    child.outcomes = tuple(outcomes)
                    self._record(version, child, targets, outcomes)
                    child.refuted |= (
                        bool(version.path) or edit.borrowed
                    ) and not child.program.is_modest
                    hopeful[edit] = child
            self._confirm(version, hopeful)

    def _chunks(self, version: Version, dearest: float, until: int) -> Iterator[list[Candidate]]:
        while self._trials.steps < until and all(
            child.failing for child in self._ranked(version)[:1]
        ):
            if version.edits is None:
                self._prepare(version)
            waiting = (
                e for e in version.edits or () if e.cost <= dearest and e[:4] not in version.tried
            )
            if not (chunk := list(islice(waiting, _CHUNK))):
                return
            yield chunk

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
        version.edits = self._edits(version.program, suspicion(version)) if failing else []
        for program, edit in version.path:
            if edit.kind not in _REPAIRS:  # a second try at a line would only fit it to the probes
                done = version.program.changed_since(program, edit.file)
                version.edits = [
                    e
                    for e in version.edits
                    if e.file != edit.file
                    or not any(e.start < d.stop and d.start < e.end for d in done)
                ]
        self._trials.steps += 100 * len(version.edits)

    def _helps(self, version: Version, edit: Candidate, outcomes: list[str]) -> bool:
        """Whether a target now passes, or has got past one bug and may be showing another."""
        for probe, outcome in zip(version.targets, outcomes, strict=True):
            before = version.measured[probe]
            if outcome == before.outcome:
                continue
            if self._judge(probe, outcome):
                return True
            if len(version.path) == MAX_EDITS - 1 or outcome == OUT_OF_STEPS:
                continue
            if probe.test and got_further(before.outcome, outcome) and edit.cost < _LIKELY:
                return True
            if edit.kind in _RETURNS and not _is_crash(outcome):
                return edit.kind == "return_in_loop" or before.outcome.endswith('{"value":null}]')
            if (edit.file, edit.line) in before.error_at[-1:] and edit.kind not in _SKIPS:
                return edit.kind in _REPAIRS or not _is_crash(outcome)
        return False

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
            version.children[edit] = child

    def _try_on(
        self, version: Version, children: dict[Candidate, Version], probes: Sequence[Probe]
    ) -> None:
        edits = [edit for edit, child in children.items() if not child.refuted] if probes else []
        limits = [self.limits[probe] + _SPARE_STEPS for probe in probes]
        while edits:
            results = self._trials.try_edits(version.program, edits, probes, limits, _CONFIRM_STEPS)
            for edit, outcomes in zip(edits, results, strict=False):
                self._record(version, children[edit], probes, outcomes)
            edits = edits[len(results) :]

    def _record(
        self, version: Version, child: Version, probes: Sequence[Probe], outcomes: list[str]
    ) -> None:
        for place, (probe, outcome) in enumerate(zip(probes, outcomes, strict=True)):
            if outcome == OUT_OF_STEPS and not child.failing and len(child.passes) >= _TRUSTED:
                # The limit comes from the wrong program, which may do far less than a right one.
                child.passes |= dict.fromkeys(probes[place:], True)
                break
            child.passes[probe] = not child.refuted and self._judge(probe, outcome)
            child.crashes += not child.passes[probe] and _is_crash(outcome)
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
            version.crashes += not version.passes[probe] and _is_crash(measured.outcome)


# Edits that may be right even if they only end an error, since a second bug can hide behind it.
_REPAIRS = {"spelling", "unknown_name", "self", "not_called", "import", "none", "brackets"}
_REPAIRS |= {"super", "input_text"}
_RETURNS = {"no_return", "print", "none", "return_in_loop"}  # likewise, if they change the answer
_SKIPS = {"extra", "returned", "jump", "missing_case", "condition", "placement", "indentation"}
_MOVES = {"indentation", "return_in_loop", "placement", "case_order"}
# These say by themselves that their line is at fault.
_CERTAIN = _REPAIRS | _RETURNS | {"falls_off", "alias", "changed_in_loop", "invisible", "comma"}
_CERTAIN |= {"never_called", "not_raised", "stuck", "unused", "assign", "text_order"}


def _is_crash(outcome: str) -> bool:
    return outcome == OUT_OF_STEPS or '{"error":' in outcome
