"""The student's program after some edits, and what the probes have shown of it."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from grader.judge.locate.edits.batches import BATCH_COSTS
from grader.judge.locate.edits.source import Candidate, Line
from grader.judge.locate.probes import Probe
from grader.judge.locate.program import Evidence, Program
from grader.judge.locate.progress import REPAIRS
from grader.judge.locate.trials import Measured
from grader.sandbox.inside.trials import RAISED


@dataclass(eq=False)
class Version:
    program: Program
    path: "tuple[tuple[Program, Candidate], ...]" = ()  # each edit, with what it was made to
    passes: dict[Probe, bool] = field(default_factory=dict)
    measured: dict[Probe, Measured] = field(default_factory=dict)
    nearness: dict[Probe, float] = field(default_factory=dict)  # 1 for a probe that passes
    crashes: int = 0  # probes that raise an error
    children: "dict[Candidate, Version]" = field(default_factory=dict)  # the edits that help
    edits: list[Candidate] | None = None  # to try on it, the likeliest first
    tried: int = 0  # of those
    batches: Iterator[list[Candidate]] = iter(())  # of edits, still to be added
    listed: int = 0  # batches that have been added
    rehearsed: dict[Candidate, tuple[str, ...]] = field(default_factory=dict)  # outcomes, by edit
    useless: set[tuple[str, ...]] = field(default_factory=set)  # those that show no gain
    effects: Counter[object] = field(default_factory=Counter)  # of the edits that help
    targets: list[Probe] = field(default_factory=list)
    effect: object = None  # how the probes that it was first tried on ended
    does_less: bool = False  # whether its last edit got round an error by not going so far
    gain: float = 0  # in nearness, by its last edit
    assumed: list[Probe] = field(default_factory=list)  # in `passes`, but not tried yet
    refuted: bool = False  # its last edit makes a probe or a check fail

    @property
    def failing(self) -> list[Probe]:
        return [probe for probe, passes in self.passes.items() if not passes]

    @property
    def failing_checks(self) -> set[str]:
        """Those of the probes that have been seen to fail."""
        return {probe.check for probe in self.failing if probe not in self.assumed}

    @property
    def next_cost(self) -> float:
        """That of the next edit to try."""
        edits = self.edits or ()
        return min(edits[self.tried].cost if self.tried < len(edits) else math.inf, self.batch_cost)

    @property
    def batch_cost(self) -> float:
        """That of the next batch."""
        return BATCH_COSTS[self.listed] if self.listed < len(BATCH_COSTS) else math.inf

    @cached_property
    def ends(self) -> list[list[str]]:
        """For each target: the outcomes which show that an edit is of no use to the later ones.

        One is its old outcome, if those run the same lines. One is any error, if it raises none
        now, or if they all raise theirs at the same place.
        """
        found, runs = [], [self.measured[probe] for probe in self.targets]
        needs_a_value = all(probe.needs_a_value for probe in self.targets)
        for place, run in enumerate(runs):
            is_alike = not run.raised and all(later.lines == run.lines for later in runs[place:])
            is_lost = not run.raised or all(
                later.error_at == run.error_at for later in runs[place:]
            )
            found.append([run.outcome] * is_alike + [RAISED] * (is_lost and needs_a_value))
        return found

    def child(self, edit: Candidate) -> "Version":
        return Version(self.program.with_edit(edit), (*self.path, (self.program, edit)))

    def may_do_as_well(self, other: Candidate, edit: Candidate) -> bool:
        """By their rehearsals. If `other` is the likelier edit, any effect of it is worth a try."""
        mine, theirs = self.rehearsed.get(edit), self.rehearsed.get(other)
        is_likelier = other.cost <= edit.cost and theirs not in self.useless
        return not (mine and theirs) or mine == theirs or is_likelier

    def add_batch(self) -> None:
        self.listed += 1
        self.add_edits(next(self.batches))

    def add_edits(self, edits: list[Candidate]) -> None:
        """Not of lines that it has changed: a second try would only fit them to the probes."""
        for program, edit in self.path:
            if edit.kind not in REPAIRS:
                for done in self.program.changed_since(program, edit.file):
                    edits = [
                        other
                        for other in edits
                        if other.start >= done.stop
                        or other.end <= done.start
                        or other.file != edit.file
                    ]
        old = self.edits or []
        known = {edit[:4] for edit in old}
        waiting = [*old[self.tried :], *(edit for edit in edits if edit[:4] not in known)]
        self.edits = [*old[: self.tried], *sorted(waiting, key=lambda edit: edit.cost)]

    def edits_without(self, place: int) -> list[Candidate]:
        """Those after one of its edits, as they would be without it. Empty if they build on it."""
        program, gone = self.path[place]
        old, new = program.files[gone.file][gone.start : gone.end], gone.new.encode("utf-8")
        shift, rows = len(old) - len(new), old.count(b"\n") - new.count(b"\n")
        start, found = gone.start, []
        for _, edit in self.path[place + 1 :]:
            if edit.file != gone.file:
                found.append(edit)
            elif edit.end <= start:
                start += len(edit.new.encode("utf-8")) - (edit.end - edit.start)
                found.append(edit)
            elif edit.start >= start + len(new):
                edit = edit._replace(start=edit.start + shift, end=edit.end + shift)
                more = tuple(line + rows for line in edit.more_lines)
                found.append(edit._replace(line=edit.line + rows, more_lines=more))
            else:
                return []
        return found

    @property
    def cost(self) -> float:
        return sum(e.cost + 1 + e.borrowed * len(e.more_lines) for _, e in self.path)

    @property
    def rank(self) -> tuple[int, int, float]:
        """The lower, the better."""
        return len(self.failing), self.crashes, self.cost


def ochiai(failing: Counter[Line], passing: Counter[Line]) -> dict[Line, float]:
    """Rate lines from 0 to 1, by how many failing and passing probes run each."""
    most = max(failing.values(), default=1)
    return {n: count / math.sqrt(most * (count + passing[n])) for n, count in failing.items()}


def evidence_of(version: Version) -> Evidence:
    kinds: dict[str, set[str]] = {}
    for name, kind in (pair for run in version.measured.values() for pair in run.kinds):
        kinds.setdefault(name, set()).add(kind)
    return Evidence(_suspicion(version), kinds)


def _suspicion(version: Version) -> dict[Line, float]:
    """Rate each line that a target runs. The most suspicious has 1, or more if it raised."""
    runs: dict[bool, Counter[Line]] = {True: Counter(), False: Counter()}
    for probe, measured in version.measured.items():
        runs[version.passes[probe]].update(measured.lines)
    lines = {line for probe in version.targets for line in version.measured[probe].lines}
    ratings = {n: rating for n, rating in ochiai(runs[False], runs[True]).items() if n in lines}
    top = max(ratings.values(), default=1)
    errors = {line for probe in version.targets for line in version.measured[probe].error_at}
    last = {line for probe in version.targets for line in version.measured[probe].last_lines}
    ratings = {n: r / top * (0.8 if last and n not in last else 1) for n, r in ratings.items()}
    return ratings | dict.fromkeys(errors & lines, 1.2)
