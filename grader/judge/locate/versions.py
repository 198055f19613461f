"""The student's program after some edits, and what the probes have shown of it."""

import math
from collections import Counter
from dataclasses import dataclass, field

from grader.judge.locate.edits.source import Candidate
from grader.judge.locate.probes import Probe
from grader.judge.locate.program import Line, Program
from grader.judge.locate.trials import Measured


@dataclass(eq=False)
class Version:
    program: Program
    path: "tuple[tuple[Program, Candidate], ...]" = ()  # each edit, with what it was made to
    passes: dict[Probe, bool] = field(default_factory=dict)
    measured: dict[Probe, Measured] = field(default_factory=dict)
    crashes: int = 0  # probes that raise an error
    children: "dict[Candidate, Version]" = field(default_factory=dict)  # the edits that help
    tried: set[tuple[str, int, int, str]] = field(default_factory=set)
    edits: list[Candidate] | None = None
    targets: list[Probe] = field(default_factory=list)
    outcomes: tuple[str, ...] = ()  # of the probes that it was first tried on
    assumed: list[Probe] = field(default_factory=list)  # in `passes`, but not tried yet
    refuted: bool = False  # its last edit makes a probe or a check fail

    @property
    def failing(self) -> list[Probe]:
        return [probe for probe, passes in self.passes.items() if not passes]

    @property
    def rank(self) -> tuple[int, int, float]:
        """The lower, the better."""
        return len(self.failing), self.crashes, sum(edit.cost + 1 for _, edit in self.path)


def suspicion(version: Version) -> dict[Line, float]:
    """Rate each line that a target runs, by the share of failing and passing probes that run it.

    This is the Ochiai measure, scaled so that the most suspicious line has 1.
    """
    runs: dict[bool, Counter[Line]] = {True: Counter(), False: Counter()}
    for probe, measured in version.measured.items():
        runs[version.passes[probe]].update(measured.lines)
    lines = {line for probe in version.targets for line in version.measured[probe].lines}
    ratings = {n: runs[False][n] / math.sqrt(runs[False][n] + runs[True][n]) for n in lines}
    top = max(ratings.values(), default=1)
    errors = {line for probe in version.targets for line in version.measured[probe].error_at}
    last = {line for probe in version.targets for line in version.measured[probe].last_lines}
    ratings = {n: r / top * (0.8 if last and n not in last else 1) for n, r in ratings.items()}
    return ratings | dict.fromkeys(errors & lines, 1.2)
