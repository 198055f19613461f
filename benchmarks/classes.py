"""The parts that grade a whole class.

`peers` and `scale` grade the peers' load as one `batch`. `regrade` grades the mixed class again,
and is a median of 3. In a batch, the student process uses about three times the judge's CPU.

`robot` drops 5 files into the inbox, makes 5 pushes, and then drops 100 at once, which a `batch`
grades too. A drop waits a second for the copy to end.
"""

from collections.abc import Iterator
from statistics import median

from benchmarks import load
from benchmarks.lab import Lab
from benchmarks.meter import Failed, measure
from benchmarks.peers import GRADESCOPE, OTTER, PEERS, PYTEST
from benchmarks.table import Row
from grader.course.course import Course

_SHARE_OF_CPU = {PYTEST.name: 1 / 2, OTTER.name: 1 / 15, GRADESCOPE.name: 1}


def peers(lab: Lab) -> Iterator[Row]:
    students = lab.write_class([load.EXERCISE.reference()], 10)
    bare = load.bare(load.test_bodies(lab.hands))
    alone = measure([(bare, student) for student in students]).cpu / len(students)
    yield Row("The load with no grader, CPU", alone, detail="with the interpreter's start")
    ours = lab.ours
    yield Row("Ours, CPU a submission", ours.cpu, detail=f"wall {ours.wall:.3f} s; {ours}")
    for peer in PEERS:
        try:
            theirs = lab.peer(peer)
        except Failed as failure:
            yield Row(peer.name, None, detail=str(failure)[-200:])
            continue
        detail = f"wall {theirs.wall:.3f} s; {theirs}"
        yield Row(f"{peer.name}, CPU a submission", theirs.cpu, detail=detail)
        what, most = f"Our CPU against {peer.name}", _SHARE_OF_CPU.get(peer.name)
        yield Row(what, ours.cpu / theirs.cpu, "×", most, "a stretch goal" * (peer is GRADESCOPE))


def suite(lab: Lab) -> Iterator[Row]:
    exercise = Course.open().exercise("poker_hand")
    bare = lab.peer(PYTEST)
    yield Row("pytest on the peers' load, wall a student", bare.wall, detail=str(bare))
    mixed, _ = lab.mixed_class
    alike, _ = lab.batch(exercise, [exercise.reference()], max(lab.students // 3, 2))
    for kind, ours in (("half with mistakes", mixed), ("all the reference", alike)):
        what = f"`poker_hand`, {kind}, against that"
        yield Row(what, ours.wall / bare.wall, "×", 1.2, str(ours))


def regrade(lab: Lab) -> Iterator[Row]:
    first, command = lab.mixed_class
    seconds = median(measure([command]).wall for _ in range(3))
    yield Row(f"A second batch of {first.students}, unchanged", seconds, most=3)


def scale(lab: Lab) -> Iterator[Row]:
    small = lab.ours
    large, _ = lab.batch(load.EXERCISE, [load.EXERCISE.reference()], 10 * lab.students, memory=True)
    what = f"Time for {large.students:,} students against {small.students}"
    yield Row(what, large.usage.wall / small.usage.wall, "×", 10, f"{large}; {small}")
    for timing in (small, large):
        yield Row(f"Peak memory, {timing.students:,} students", timing.usage.megabytes, "MB", 500)


def robot(lab: Lab) -> Iterator[Row]:
    from benchmarks.robot import measure

    figures = measure(crowd=4, repeats=1) if lab.quick else measure()
    for what, seconds in figures.items():
        yield Row(f"To the mail: {what}", seconds, most=None if "at once" in what else 3)
    exercise = Course.open().exercise("poker_hand")
    solutions = [exercise.reference(), *exercise.correct_solutions().values()]
    batch, _ = lab.batch(exercise, solutions, 4 if lab.quick else 100)
    [crowd] = (seconds for what, seconds in figures.items() if "at once" in what)
    yield Row("That crowd against a batch of it", crowd / batch.usage.wall, "×", 1.2, str(batch))
