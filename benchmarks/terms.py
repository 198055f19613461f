"""A whole term: how its commands and pages grow with the class.

The example class's results are dealt out to invented students with slip days. Each page is a
median of 3, just after the site's start, while it checks every report.
"""

import shutil
import statistics
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from benchmarks.lab import GRADER, Lab
from benchmarks.meter import Failed, measure, tree_size
from benchmarks.robot import write_roster
from benchmarks.serving import Person, link, record_of, serving
from benchmarks.table import Row
from grader.base.files import write_file
from grader.classroom.terms import open_out
from grader.course.course import Course
from grader.record.attempts import Attempt, packed
from grader.scores.rules import Arrival

_EXERCISES, _ATTEMPTS = 10, 5
_COMMANDS = {
    "Writing every report": "term .",
    "Republishing, unchanged": "term .",
    "Exporting": "export . --to grades.csv --drop-lowest 2",
    "One adjustment": "adjust week0 s0 --days 1 --reason Ill",
}
_OWN, _STAFF = "/exercises/week9", "/staff/exercises/week9"
_PAGES = {
    0: ("/", _OWN, f"{_OWN}/report"),
    None: (
        *("/staff/", "/staff/term", "/staff/settings", "/staff/late-work", _STAFF),
        *(f"{_STAFF}/{page}" for page in ("students/s0", "mark/s0", "grade", "mail", "groups")),
    ),
}


def term(lab: Lab) -> Iterator[Row]:
    examples = Path(__file__).parents[1] / "examples/class"
    batch = [*GRADER, "batch", "poker_hand", str(examples), "--out", str(out := lab.folder())]
    measure([(batch, lab.scratch)])
    small, large = (2, 4) if lab.quick else (100, 1000)
    terms = [_write_term(out, lab.folder(), size) for size in (small, large)]
    peaks = []
    for what, command in _COMMANDS.items():
        few, many = (measure([([*GRADER, *command.split()], t)], memory=True) for t in terms)
        detail = f"{many.wall:.1f} s against {few.wall:.1f} s"
        yield Row(
            f"{what}: {large:,} students against {small}", many.wall / few.wall, "×", 11, detail
        )
        peaks.append(many.megabytes)
    if len((terms[1] / "grades.csv").read_bytes().splitlines()) != large + 1:
        raise Failed("The term's table lacks students.")
    (quick, _), (slow, megabytes) = map(_time_pages, terms)
    page = max(slow, key=lambda page: slow[page] / quick[page])
    detail = f"`{page}`: {slow[page]:.2f} s against {quick[page]:.2f} s"
    yield Row(
        f"The page that grows most, of {len(slow)}", slow[page] / quick[page], "×", 11, detail
    )
    yield Row("Peak memory of any command, or the site", max(*peaks, megabytes), "MB", 500)
    for folder in terms:
        shutil.rmtree(folder)


def _time_pages(term: Path) -> tuple[dict[str, float], float]:
    times, sizes = {}, []
    with serving(term) as pid:
        for who, pages in _PAGES.items():
            person = Person(link(term, who))
            for page in pages:
                times[page] = statistics.median(person.time_page(page) for _ in range(3))
                sizes.append(tree_size(pid, with_root=True))
    return times, max(sizes) / 1e6


def _write_term(graded: Path, folder: Path, size: int) -> Path:
    """The example class's real results, dealt out to invented students. Some are late."""
    with open_out(graded) as source:
        log = source.attempts
        attempts = [one for student in source.with_work() if (one := log.counting(student))]
        work = [(one, packed(log.submission(one.digest)), log.grade(one)) for one in attempts]
    write_roster(folder, size)
    write_file(
        folder / "course.toml", 'timezone = "UTC"\nrosters = ["roster.csv"]\nlate.slip_days = 3\n'
    )
    exercise = Course.open().exercise("poker_hand")
    shutil.copytree(exercise.course / "datasets", folder / "datasets")
    for week in range(_EXERCISES):
        name = f"week{week}"
        shutil.copytree(exercise.folder, folder / "solutions" / name)
        shutil.copytree(exercise.course / "starter/poker_hand", folder / "starter" / name)
        opening = ["open", name, "--out", name, "--course", ".", "--due", f"2026-10-{week + 1:02}"]
        measure([([*GRADER, *opening], folder)])
    with record_of(folder) as stored, stored.transaction():
        for week, record in enumerate(stored.records()):
            for number, student in enumerate(record.students()):
                time = record.rules.moment(f"2026-10-{week + 1 + (number + week) % 4 // 3:02}")
                for turn in range(_ATTEMPTS):
                    model, files, grade = work[(number + week + turn) % len(work)]
                    new = Attempt(model.digest, "", Arrival(time), "site", place=f"{number}-{turn}")
                    new = record.attempts.add(replace(new, by=student.key), files)
                    assert grade
                    result = replace(grade.result, exercise=record.name)
                    record.attempts.save_grade(new, grade._replace(result=result))
                    record.attempts.share(new, student)
                record.recount(student)
    return folder
