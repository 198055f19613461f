"""One run of the benchmarks: invented classes, and measurements that several parts share.

Each student's file ends in a different comment, so no grade is reused. A figure for each student
is the class's time, divided by its size.
"""

import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from benchmarks import load
from benchmarks.meter import Command, Failed, Usage, measure
from benchmarks.peers import Peer
from benchmarks.robot import own_work
from grader.base.files import write_tree
from grader.course.course import Course
from grader.course.exercise import Exercise
from grader.course.mistakes import load_mistakes, make_mistake
from grader.judge.process.pool import usable_cores
from grader.scores.result import Result

GRADER = [sys.executable, "-m", "grader"]
Files = dict[str, bytes]


@dataclass(frozen=True)
class Timing:
    """What it took to grade a class."""

    usage: Usage
    students: int

    @property
    def cpu(self) -> float:
        return self.usage.cpu / self.students

    @property
    def wall(self) -> float:
        return self.usage.wall / self.students

    def __str__(self) -> str:
        return f"{self.students:,} students: {self.usage.wall:.1f} s, {self.usage.cpu:.1f} s of CPU"


@dataclass
class Lab:
    scratch: Path
    environments: Path
    quick: bool
    notes: list[str] = field(default_factory=list)
    refactory: Path | None = None  # that data set's `data` folder
    brafar: Path | None = None  # a checkout of LinnaX7/brafar-python
    exercism: Path | None = None  # a checkout of exercism/python
    _peers: dict[str, Timing] = field(default_factory=dict)

    @property
    def students(self) -> int:
        return 4 if self.quick else 300

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def write_class(self, solutions: Sequence[Files], size: int) -> list[Path]:
        folder = self.folder()
        students = [folder / f"s{number}" for number in range(size)]
        for number, student in enumerate(students):
            write_tree(student, own_work(list(solutions), number))
        return students

    def batch(
        self,
        exercise: Exercise,
        solutions: Sequence[Files],
        size: int,
        memory: bool = False,
        sandbox: str = "native",
    ) -> tuple[Timing, Command]:
        """Time a first `batch --no-locate`, check its grades, and give the command to repeat it."""
        students, out = self.write_class(solutions, size), self.folder()
        arguments = [*GRADER, "batch", exercise.name, str(students[0].parent), "--out", str(out)]
        command = (
            [*arguments, "--sandbox", sandbox, "--no-locate", "--course", str(exercise.course)],
            self.scratch,
        )
        usage = measure([command], memory=memory)
        correct = [exercise.reference(), *exercise.correct_solutions().values()]
        for number, student in enumerate(students):
            right = solutions[number % len(solutions)] in correct
            require_grade(out / "students" / student.name, right)
        return Timing(usage, size), command

    def peer(self, peer: Peer) -> Timing:
        """A process for each student, one on each core, after one run to warm the caches."""
        if peer.name not in self._peers:
            home = self.environments / peer.name
            self.notes.append(f"Peer: {peer.install(home)}.")
            command = peer.set_up(home, self.folder(), self.hands)
            size = usable_cores() * max(self.students // peer.share // usable_cores(), 1)
            first, *students = self.write_class([load.EXERCISE.reference()], 1 + size)
            measure([(command, first)])
            usage = measure([(command, student) for student in students], usable_cores())
            for student in students:
                peer.require_full_marks(student)
            self._peers[peer.name] = Timing(usage, size)
        return self._peers[peer.name]

    @cached_property
    def hands(self) -> Path:
        load.write_hands(path := self.scratch / "hands.txt")
        return path

    @cached_property
    def ours(self) -> Timing:
        """Our batch on the peers' load, after a small one to warm the caches."""
        solutions = [load.EXERCISE.reference()]
        self.batch(load.EXERCISE, solutions, 1)
        return self.batch(load.EXERCISE, solutions, self.students, memory=True)[0]

    @cached_property
    def mixed_class(self) -> tuple[Timing, Command]:
        exercise = Course.open().exercise("poker_hand")
        return self.batch(exercise, mixed_solutions(exercise), self.students)


def mixed_solutions(exercise: Exercise) -> list[Files]:
    """Correct solutions and known mistakes, alternately."""
    right = [exercise.reference(), *exercise.correct_solutions().values()]
    wrong = [make_mistake(exercise, mistake) for mistake in load_mistakes(exercise).mistake]
    return [one for n, files in enumerate(wrong) for one in (right[n % len(right)], files)]


def require_grade(reports: Path, right: bool = True) -> None:
    """Full marks if the work is right and fewer if not, in the sandbox, with reports written."""
    result = Result.from_json((reports / "result.json").read_bytes())
    if result.status != "graded" or (result.points == result.max_points) != right:
        kind = "correct" if right else "wrong"
        raise Failed(f"A {kind} {result.exercise} is {result.status} with {result.points} points.")
    if not {"landlock", "wasm"} & set(result.protections):
        raise Failed("The sandbox was off.")
    if not all((reports / name).exists() for name in ("report.html", "report.txt")):
        raise Failed("A report is missing.")
