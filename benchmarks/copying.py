"""Disguised copies among independent solutions: how many we find, and how many copydetect does.

A program makes the copies: it renames, adds comments, changes the layout and reorders functions.
For half, it also swaps branches and the sides of comparisons, and adds variables. A class is an
exercise's correct solutions with one copy at a time, or 200 correct Refactory programs with 60
copies. Only questions 1 to 3 were tuned on.

The figure is the share of copies that score above all, or all but 1%, of the other pairs, with
ties shared out. The target is copydetect's best of six settings, with the same starter: a shortest
match of 15, 25 or 50, and either of its scores. Many of Refactory's short programs are the same,
by chance or by copying, and count as false alarms.

The part `similar` grades rewritten `poker_hand` solutions, and then compares them.
"""

import json
import random
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path

from benchmarks import load, refactory
from benchmarks.disguises import disguise
from benchmarks.lab import GRADER, Lab
from benchmarks.meter import Failed, measure
from benchmarks.peers import install
from benchmarks.table import Row
from grader.classroom.similar.ranking import THRESHOLD, Index
from grader.classroom.similar.shapes import shapes
from grader.course import Course
from grader.course.exercise import Exercise

TUNED, HELD_OUT = "123", "45"  # Refactory's questions
_NOISE = (15, 25, 50)  # copydetect's shortest match; 25 is its default
_KINDS = ("renamed and reordered", "also rewritten")


@dataclass
class Scores:
    independent: list[float] = field(default_factory=list)
    copies: dict[str, list[float]] = field(default_factory=lambda: {kind: [] for kind in _KINDS})

    def found(self, kind: str, false_alarms: float) -> float:
        """The percentage of copies that are listed when that share of the other pairs is.

        Of the pairs that tie at the bar, the same part is counted for both.
        """
        allowed, copies = int(false_alarms * len(self.independent)), self.copies[kind]
        bar = sorted(self.independent)[-1 - allowed]
        tied = (allowed - sum(s > bar for s in self.independent)) / self.independent.count(bar)
        return 100 * (sum(s > bar for s in copies) + tied * copies.count(bar)) / len(copies)


class Class:
    def __init__(self, exercise: Exercise, programs: list[str], copied: Sequence[int], seed: int):
        """The programs numbered in `copied` each get one copy, of each kind in turn."""
        self.exercise, self.size, rng = exercise, len(programs), random.Random(seed)
        self.programs, self.copies = list(programs), {}
        for turn, number in enumerate(copied, seed):
            self.copies[number, len(self.programs)] = _KINDS[turn % 2]
            self.programs.append(disguise(programs[number], exercise.given_names, rng, turn % 2))
        given = [data.decode() for name, data in exercise.given.items() if name.endswith(".py")]
        self.starter = [*exercise.stubs.values(), *given]

    def ours(self) -> dict[tuple[int, int], float]:
        def keys(*texts: str) -> set[int]:
            found = shapes(
                {str(n): text for n, text in enumerate(texts)}, self.exercise.given_names
            )
            return {shape.key for shape in found}

        known = keys(*self.starter)
        index = Index(keys(program) - known for program in self.programs)
        return {(pair.first, pair.second): pair.similarity for pair in index.pairs(0)}

    def theirs(self, python: Path, noise: int) -> dict[tuple[int, int], list[float]]:
        script = Path(__file__).with_name("copydetect_scores.py")
        data = json.dumps(["\n".join(self.starter), self.programs, noise]).encode()
        run = subprocess.run([python, "-I", script], input=data, capture_output=True)
        if run.returncode:
            raise Failed(run.stderr.decode("utf-8", "replace")[-500:])
        pairs = combinations(range(len(self.programs)), 2)
        return dict(zip(pairs, json.loads(run.stdout), strict=True))

    def add_to(self, scores: Scores, found: dict[tuple[int, int], float]) -> None:
        scores.independent += (found.get(pair, 0) for pair in combinations(range(self.size), 2))
        for pair, kind in self.copies.items():
            scores.copies[kind].append(found.get(pair, 0))


def course_classes() -> Iterator[Class]:
    """Each exercise's correct solutions, with a copy of each in turn."""
    for exercise in Course.open().exercises():
        solutions = [exercise.reference(), *exercise.correct_solutions().values()]
        programs = [files[exercise.solution_files[0]].decode() for files in solutions]
        for seed in range(2 * len(programs)):
            yield Class(exercise, programs, [seed // 2], seed)


def refactory_classes(lab: Lab, questions: str) -> Iterator[Class]:
    size, copies = (20, 4) if lab.quick else (200, 60)
    for number in questions:
        question = lab.refactory / f"question_{number}"
        exercise = refactory.write_exercise(question, lab.folder())
        programs = [data.decode() for data in refactory.programs(question, "correct").values()]
        chosen = random.Random(number).sample(programs, size)
        yield Class(exercise, chosen, range(copies), int(number))


def copying(lab: Lab) -> Iterator[Row]:
    home = lab.environments / "copydetect"
    lab.notes.append(f"Peer: {install(home, ('copydetect',))}.")
    sets = {"Our solutions": (list(course_classes())[: 2 if lab.quick else None], 0.0)}
    if lab.refactory:
        sets["Refactory, tuned"] = list(refactory_classes(lab, TUNED)), 0.01
        sets["Refactory, held out"] = list(refactory_classes(lab, HELD_OUT)), 0.01
    for name, (classes, rate) in sets.items():
        ours, theirs = Scores(), {(k, pick): Scores() for k in _NOISE for pick in (min, max)}
        for one in classes:
            one.add_to(ours, one.ours())
            for noise in _NOISE:
                found = one.theirs(home / "bin/python", noise)
                for pick in (min, max):
                    one.add_to(theirs[noise, pick], {p: pick(both) for p, both in found.items()})
        alarms = sum(score >= THRESHOLD for score in ours.independent) / len(ours.independent)
        for kind, scores in ours.copies.items():
            best = max(setting.found(kind, rate) for setting in theirs.values())
            listed = sum(score >= THRESHOLD for score in scores) / len(scores)
            detail = f"{len(scores)} copies. At our threshold: {listed:.0%}, and {alarms:.2%} of "
            detail += f"{len(ours.independent):,} other pairs"
            what = f"{name}, {kind}: found at {rate:.0%} false alarms"
            yield Row(what, ours.found(kind, rate), "%", detail=detail, least=best)


def similar(lab: Lab) -> Iterator[Row]:
    """Each student has a rewritten solution, so that many pairs share much."""
    exercise, rng = Course.open().exercise("poker_hand"), random.Random(1)
    solutions = [exercise.reference(), *exercise.correct_solutions().values()]
    name, size = exercise.solution_files[0], 4 if lab.quick else 1000
    work = [
        files | {name: disguise(files[name].decode(), exercise.given_names, rng, True).encode()}
        for files in rng.choices(solutions, k=size)
    ]
    download, out = lab.write_class(work, size)[0].parent, lab.folder()
    batch = [*GRADER, "batch", load.EXERCISE.name, str(download), "--out", str(out), "--no-locate"]
    batch += ["--course", str(load.EXERCISE.course)]
    graded = measure([(batch, lab.scratch)])
    compared = measure([([*GRADER, "similar", str(out)], lab.scratch)], memory=True)
    detail = f"{compared.wall:.1f} s and {compared.megabytes:.0f} MB, against {graded.wall:.1f} s"
    what = f"`similar` on {size:,} submissions, against grading them on the peers' load"
    yield Row(what, compared.wall / graded.wall, "×", 1, detail)
