"""What an importer makes of another grader's assignment."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from grader.course.suite import Cells

Files = Mapping[str, bytes]
# Runs the other grader on a student's files, and gives the points of each `Test.part`.
# It gives None if that grader did not get to its end.
OwnRunner = Callable[[Files], dict[str, float] | None]


@dataclass(frozen=True)
class Test:
    """Becomes one pytest function, and so one check."""

    id: str  # the function's name: see `unique_id`
    part: str  # what the other grader gives points for. Several tests may share one
    title: str
    category: str
    points: Fraction
    is_public: bool
    body: Sequence[str]  # its lines
    fixtures: Sequence[str] = ()  # its parameters
    needs: Sequence[str] = ()  # the ids of the earlier tests that have to pass first
    hint: str = ""
    instead: str = ""  # all that students read of a hidden test's failure
    files: Files = field(default_factory=dict)  # for `checks/`. Students get a public test's
    head: Sequence[str] = ()  # lines for the top of its file, such as imports


@dataclass(frozen=True)
class Assignment:
    grader: str  # the other grader's name
    solution: Files  # the files to hand in. A notebook is given as the Python file made from it
    tests: Sequence[Test]  # in the order in which they run
    starter: Files = field(default_factory=dict)  # where there is none, one is made of stubs
    given: Files = field(default_factory=dict)  # what the student's code can use
    scripts: Collection[str] = ()  # of `solution`: those that are not imported before the tests
    head: Sequence[str] = ()  # lines for the top of each file of tests, such as imports
    cells: Mapping[str, Cells] = field(default_factory=dict)  # if tests run among a notebook's
    call_seconds: int = 10  # the other grader's limit for one statement or cell
    packages: Collection[
        str
    ] = ()  # installed ones that are open to students, beyond the solution's
    apart_from: Collection[str] = ()  # the folder's files that are no part of the assignment
    left_out: Mapping[str, str] = field(default_factory=dict)  # by part: why, and its points
    rubric: Mapping[str, Fraction] = field(default_factory=dict)  # what people mark
    notes: Sequence[str] = ()  # for the instructor
    advice: str = ""  # if the solution fails most tests, and the importer knows a likely reason
    own_runner: OwnRunner | None = None  # None if the other grader is not installed


def unique_id(name: str, tests: Sequence[Test]) -> str:
    """A function's name that none of `tests` has, even where capitals do not count."""
    stem = "test_" + re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_")[:50].removeprefix("test_")
    taken = {test.id.casefold() for test in tests}
    ids = (stem, *(f"{stem}_{number}" for number in range(2, len(tests) + 2)))
    return next(id for id in ids if id.casefold() not in taken)
