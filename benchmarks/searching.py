"""Grading wrong work with and without the search for the line.

The points must agree.
"""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.claims import untrue_claims
from benchmarks.lab import GRADER, Files, Lab
from benchmarks.meter import Failed, measure
from grader.base.files import write_tree
from grader.classroom.terms import open_out
from grader.course.exercise import Exercise
from grader.grading.grader import Grader
from grader.record.opening import is_out
from grader.scores.result import Result

# Batches start here, so that the code that reads their record is the code that wrote it.
_CHECKOUT = Path(__file__).resolve().parents[1]


@dataclass(frozen=True)
class Graded:
    results: dict[str, Result]  # from the record, so with their edits
    files: dict[str, Files]  # as they were graded
    seconds: float  # of CPU
    untrue: dict[str, list[str]] = field(default_factory=dict)  # claims that the reports make


def search(lab: Lab, exercise: Exercise, work: Mapping[str, Files]) -> Graded:
    """The time is what the search added to grading."""
    found, plain = batch(lab, exercise, work), batch(lab, exercise, work, "--no-locate")
    if changed := [id for id, r in found.results.items() if r.points != plain.results[id].points]:
        raise Failed(f"The search changed the points of {changed}.")
    with Grader(exercise) as grader:

        def check(id: str) -> tuple[str, list[str]]:
            return id, [*untrue_claims(grader, found.files[id], found.results[id])]

        untrue = dict(grader.pool.each(check, found.results))
    for id, claims in untrue.items():
        print("".join(f"Untrue of {id}: {claim}\n" for claim in claims), end="", file=sys.stderr)
    return Graded(found.results, found.files, found.seconds - plain.seconds, untrue)


def batch(lab: Lab, exercise: Exercise, work: Mapping[str, Files], *flags: str) -> Graded:
    download, out = lab.folder(), lab.folder()
    ids = {f"s{n}": id for n, id in enumerate(list(work)[: 2 if lab.quick else None])}
    for number, (name, id) in enumerate(ids.items()):
        mark = f"\n# Number {number}\n".encode()  # so that no grade is reused
        write_tree(download / name, {file: data + mark for file, data in work[id].items()})
    arguments = [*GRADER, "batch", exercise.name, str(download), "--out", str(out), *flags]
    arguments += ["--course", str(exercise.course)]
    # The exit code 1 only says that some of this work needs an instructor's attention.
    usage = measure([(["sh", "-c", '"$@" || [ $? = 1 ]', "sh", *arguments], _CHECKOUT)])
    if not is_out(out):
        raise Failed(f"The batch of {exercise.name} graded nothing.")
    with open_out(out) as record:
        by_name = {student.id: student for student in record.students()}
        students = {id: by_name[name] for name, id in ids.items()}
        results = {id: record.result(student) for id, student in students.items()}
        files = {id: record.files(student) for id, student in students.items()}
    return Graded(results, files, usage.cpu)
