"""A whole term: exporting it, and writing all its reports again."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from benchmarks.lab import GRADER, Lab
from benchmarks.meter import Failed, measure
from benchmarks.table import Row
from grader.lms.roster.member import ClassMember
from grader.record.record import Record
from grader.scores.rules import Arrival, LatePolicy, Rules

_EXERCISES = 10


def term(lab: Lab) -> Iterator[Row]:
    examples = Path(__file__).parents[1] / "examples/class"
    batch = [*GRADER, "batch", "poker_hand", str(examples), "--out", str(out := lab.folder())]
    measure([(batch, lab.scratch)])
    small, large = (2, 4) if lab.quick else (100, 1000)
    terms = {size: _write_term(out, lab.folder(), size) for size in (small, large)}
    for what, command in {
        "Writing every report": ["term", "."],
        "Republishing, unchanged": ["term", "."],
        "Exporting": ["export", ".", "--to", "grades.csv", "--drop-lowest", "2"],
    }.items():
        few, many = (measure([([*GRADER, *command], t)], memory=True) for t in terms.values())
        size = f"{_EXERCISES} exercises of {large:,} students"
        detail = f"{many.wall:.1f} s against {few.wall:.1f} s"
        yield Row(f"{what}: {size}, against {small}", many.wall / few.wall, "×", 11, detail)
        yield Row(f"{what}: peak memory", many.megabytes, "MB", 500)
    if len((terms[large] / "grades.csv").read_bytes().splitlines()) != large + 1:
        raise Failed("The term's table lacks students.")
    for folder in terms.values():
        shutil.rmtree(folder)


def _write_term(graded: Path, folder: Path, size: int) -> Path:
    """The example class's real results, dealt out to invented students. Some are late."""
    with Record.open(graded) as source:
        attempts = [source.attempt(student.id) for student in source.students()]
        work = [source.submission(attempt.digest) for attempt in attempts]
        results, blank = [result for _, result in source.results()], source.blank
    for week in range(_EXERCISES):
        name, late = f"week{week}", LatePolicy(slip_days=3)
        rules = Rules(due=f"2026-10-{week + 1:02}", timezone="UTC", late=late)
        with Record.create(folder / name, replace(blank, exercise=name)) as new, new.transaction():
            new.set_fact("rules", rules)
            for number in range(size):
                student, kind = ClassMember(f"s{number}"), (number + week) % len(work)
                time = rules.moment(f"2026-10-{week + 1 + (number + week) % 4 // 3:02}")
                new.enrol(student)
                new.add_attempt(
                    student.id, replace(attempts[kind], arrival=Arrival(time)), work[kind]
                )
                result = replace(results[kind], student=student.person, exercise=name)
                new.save_grade(work[kind].digest, "key", result, ())
    return folder
