"""Each student across the exercises, with their total."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timezone
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Literal

from grader.base.errors import UserError
from grader.classroom.class_list import has_class_list
from grader.classroom.exercise_state import counts_in_term
from grader.classroom.gradebook.single import ZERO, read_grades
from grader.classroom.lti.course import tied_course
from grader.course.settings import Settings
from grader.lms.gradebook.plain_csv import Grade
from grader.lms.roster.member import ClassMember
from grader.lms.roster.people import People
from grader.record.record import Record
from grader.scores.result import Points, Result, exact, rounded
from grader.scores.totals import Part, Total, total
from grader.text import listed

# "missing" counts as 0. "pending" and "held back" leave the total open. The rest do not count.
State = Literal["graded", "missing", "pending", "held back", "excused", "not due", "not in class"]
_LOW, _LATEST = Fraction(1, 2), 3


@dataclass(frozen=True)
class GradebookChoices:
    """Flags, which come before course.toml."""

    weights: Mapping[str, Points] = field(default_factory=dict)  # by exercise
    drop_lowest: int | None = None
    out_of: Points | None = None
    late_penalty: bool = True
    zeros: bool = False  # for missing work, in an LMS's file and the plain one too


@dataclass(frozen=True)
class Column:
    name: str  # the exercise's
    title: str
    out: Path
    max_points: Points
    out_of: Points  # what its scores are scaled to
    weight: Fraction
    lms_title: str | None
    grades: list[Grade]


@dataclass(frozen=True)
class Cell:
    column: Column
    state: State
    result: Result | None = None

    @cached_property
    def score(self) -> Points | None:
        """Scaled to the column's `out_of`."""
        if self.state != "graded" or not self.result:
            return 0 if self.state == "missing" else None
        factor = exact(self.column.out_of) / (exact(self.column.max_points) or 1)
        return rounded(exact(self.result.score) * factor)

    @property
    def is_low(self) -> bool:
        return self.score is not None and self.score < _LOW * exact(self.column.out_of)


@dataclass(frozen=True)
class Line:
    student: ClassMember
    cells: list[Cell]
    so_far: Total  # of the cells that have a score

    @property
    def waits_for(self) -> list[str]:
        cells = (cell for cell in self.cells if cell.state in ("pending", "held back"))
        return [cell.column.name for cell in cells if cell.column.weight]

    @property
    def percent(self) -> Points | None:
        """The total, once no grade that counts is still to come."""
        return None if self.waits_for else self.so_far.percent

    @property
    def slip_days_left(self) -> int | None:
        days = (cell.result.slip_days for cell in self.cells if cell.result)
        return min((one.left for one in days if one), default=None)

    @cached_property
    def behind(self) -> str:
        """Why the student seems to be falling behind. Empty if they do not."""
        latest = [cell for cell in self.cells if cell.score is not None][-_LATEST:]
        if len(low := [cell for cell in latest if cell.is_low]) > 1:
            parts = (
                f"{c.column.name} {'missing' if c.state == 'missing' else 'under half'}"
                for c in low
            )
            return ", ".join(parts)
        percent = self.so_far.percent
        return f"{percent}% so far" if percent is not None and percent < 100 * _LOW else ""


@dataclass(frozen=True)
class Gradebook:
    columns: list[Column]
    lines: list[Line]
    drop_lowest: int

    @cached_property
    def names(self) -> Counter[str]:
        return Counter(line.student.name for line in self.lines)

    @property
    def rule(self) -> str:
        weights = ", ".join(f"{c.name} {rounded(c.weight)}" for c in self.columns)
        text = f"The total is a weighted mean. Weights: {weights}."
        if self.drop_lowest:
            text += f" Dropped for each student: the {self.drop_lowest} that would cost them most."
        return text


def read_gradebook(
    records: Sequence[Record], settings: Settings, choices: GradebookChoices
) -> Gradebook:
    columns, people = _columns(records, settings, choices), People()
    cells: list[dict[int, Cell]] = []
    numbers: dict[Path, dict[str, int]] = {}  # for each term, by id
    now = datetime.now(timezone.utc)
    for record, column in zip(records, columns, strict=True):
        if record.term.path not in numbers:
            numbers[record.term.path] = people.add(record.term.people())
        counts, own = counts_in_term(record), numbers[record.term.path]
        cells.append({})
        for student, result in column.grades:
            due = record.deadline(student) if result.status == "missing" else None
            state = _state(result, due, now) if counts or result.status != "missing" else "not due"
            cells[-1][own[student.id]] = Cell(column, state, result)
    absent = [Cell(c, _if_absent(record, now)) for record, c in zip(records, columns, strict=True)]
    drop = settings.gradebook.drop_lowest if choices.drop_lowest is None else choices.drop_lowest
    lines = []
    for number, student in enumerate(people.students):
        row = [found.get(number, otherwise) for found, otherwise in zip(cells, absent, strict=True)]
        parts = [
            Part(
                c.column.name,
                c.result.score if c.result else 0,
                c.column.max_points,
                c.column.weight,
            )
            for c in row
            if c.score is not None
        ]
        lines.append(Line(student, row, total(parts, drop)))
    return Gradebook(columns, sorted(lines, key=lambda line: line.student.id), drop)


def _columns(
    records: Sequence[Record], settings: Settings, choices: GradebookChoices
) -> list[Column]:
    names = [record.blank.exercise for record in records]
    if twice := [
        str(r.out) for r, name in zip(records, names, strict=True) if names.count(name) > 1
    ]:
        raise UserError(
            f"These hold the same exercise: {listed(twice)}. Leave out the one that does not "
            "count, or remove it from the term."
        )
    if unknown := set(choices.weights) - set(names):
        raise UserError(f"--weight names {min(unknown)!r}. Name one of these: {listed(names, 50)}.")
    weights = {name: choices.weights.get(name, settings.of(name).weight) for name in names}
    lacking = [name for name in names if weights[name] is None]
    if 0 < len(lacking) < sum(weights[name] != 0 for name in names):
        raise UserError(
            f"Some exercises have a weight, and these have none: {listed(lacking, 50)}. Give "
            "each one, with --weight NAME=N or under [exercises.NAME] in course.toml."
        )
    columns = []
    for record, name in zip(records, names, strict=True):
        grades, own = read_grades(record, choices.late_penalty, choices.zeros), settings.of(name)
        if not (grades or tied_course(record.term)):
            raise UserError(f"Nobody is in the class of {record.out}. Run `grader batch` on it.")
        most, weight = grades[0][1].max_points if grades else record.full_marks, weights[name]
        out_of = rounded(exact(choices.out_of or own.out_of or most))
        share = exact(out_of if weight is None else weight)
        columns.append(
            Column(name, record.blank.title, record.out, most, out_of, share, own.column, grades)
        )
    return columns


def _state(result: Result, due: datetime | None, now: datetime) -> State:
    if result.status == "grader_error" or (result.status == "missing" and result.attention):
        return "held back"
    if result.status == "graded" and result.notes == (ZERO,):
        return "missing"
    return "not due" if due and due > now else result.status


def _if_absent(record: Record, now: datetime) -> State:
    """Without a roster, a class is only those who handed something in."""
    rules = record.rules
    if has_class_list(record.term):
        return "not in class"
    return "not due" if rules.deadline and rules.deadline > now else "missing"
