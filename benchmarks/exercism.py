"""Exercism's Python track as a course: each exercise's own tests, unchanged.

The figures are for `exercism/python` at 9eb657d4. Each exercise is adopted with no `--submit`. Its
example counts only if no test is left out as unsafe. The generated starter, and an object that
equals everything, are graded too. For every eighth, a `batch` of examples is timed against one
pytest each.
"""

import json
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.lab import Lab
from benchmarks.meter import measure
from benchmarks.table import Row
from grader.author.adopting import adopt
from grader.base.errors import GraderError, UserError
from grader.base.files import read_tree, write_tree
from grader.course.course import Course
from grader.grading.grader import Grader
from grader.intake.submission import Submission
from grader.judge.process.pool import usable_cores
from grader.judge.session.options import Options
from grader.scores.result import Person

_CLASS = 30  # students in each timed batch
_TIMED = 8  # every this-many-th exercise is timed
_ALWAYS_EQUAL = """
class Anything:
    def __init__(self, *values, **named): pass
    def __eq__(self, other): return True
    def __ne__(self, other): return False
    def __hash__(self): return 0
    def __call__(self, *values, **named): return self
    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)
        return self
    def __getitem__(self, key): return self
    def __iter__(self): return iter([self])
    def __contains__(self, item): return True
    def __sub__(self, other): return 0
    __rsub__ = __sub__
"""


def exercism(lab: Lab) -> Iterator[Row]:
    assert lab.exercism
    folders = sorted(
        path.parents[1] for path in lab.exercism.glob("exercises/*/*/.meta/config.json")
    )
    sources = {f.name: _with_example(f, lab) for f in folders[: 2 if lab.quick else None]}
    course = lab.folder()
    with ThreadPoolExecutor(usable_cores()) as threads:
        tried = threads.map(lambda name: try_exercise(course, name, sources[name]), sources)
        full = dict(zip(sources, tried, strict=True))
    for number, what in enumerate(("example solutions", "starters", "always-equal objects")):
        names = [name for name, marks in full.items() if marks[number]]
        odd = sorted(set(full) - set(names)) if number == 0 else names
        detail = f"{len(names)} of {len(full)}" + "".join(f"; {name}" for name in odd[:5])
        target = {"least": 100} if number == 0 else {"most": 0}
        share = 100 * len(names) / len(full)
        yield Row(f"Exercism: {what} with full marks", share, "%", detail=detail, **target)
    ours = bare = 0.0
    timed = [name for name in full if full[name][0]][::_TIMED]
    for name in timed:
        exercise, size = Course.open(course).exercise(name), 2 if lab.quick else _CLASS
        ours += lab.batch(exercise, [exercise.reference()], size)[0].usage.cpu
        command = [sys.executable, "-m", "pytest", "-q", "-pno:cacheprovider"]
        students = lab.write_class([read_tree(sources[name])], size)
        bare += measure([(command, student) for student in students], usable_cores()).cpu
    detail = f"{len(timed)} exercises, {size} students each: {ours:.0f} s against {bare:.0f} s"
    yield Row("Exercism: our batches' CPU against bare pytest", ours / bare, "×", 0.65, detail)


def _with_example(folder: Path, lab: Lab) -> Path:
    """A copy of the exercise in which the example solution has replaced the track's stub."""
    names = json.loads((folder / ".meta/config.json").read_bytes())["files"]
    files = {name: data for name, data in read_tree(folder).items() if name.endswith(".py")}
    example = names.get("example") or names["exemplar"]
    files[names["solution"][0]] = (folder / example[0]).read_bytes()
    write_tree(copy := lab.folder(), files)
    return copy


def try_exercise(course: Path, name: str, source: Path) -> tuple[bool, bool, bool]:
    """Who gets full marks: the example, with no test left out as unsafe; the starter; the cheat."""
    try:
        adoption = adopt(course, name, source, ())
    except (GraderError, UserError) as error:
        print(f"{name}: {error}", file=sys.stderr)
        return False, False, False
    exercise = adoption.exercise
    unsafe = {test: why for test, why in adoption.left_out.items() if "skips it" not in why}
    if unsafe:
        print(f"{name}: {unsafe}", file=sys.stderr)
    names = exercise.names.keys() - {"Fraction"}
    cheat = _ALWAYS_EQUAL + "".join(f"{name} = Anything()\n" for name in names)
    work = [
        exercise.reference(),
        {file: stub.encode() for file, stub in exercise.stubs.items()},
        dict.fromkeys(exercise.stubs, cheat.encode()),
    ]
    with Grader(exercise, Options(locate=False), jobs=1) as grader:
        results = [grader.grade(Submission(files), Person("")) for files in work]
    for result in results:
        if result.status != "graded":
            print(f"{name}: {result.attention}", file=sys.stderr)
    example, starter, equal = (result.points == result.max_points for result in results)
    return example and not unsafe, starter, equal
