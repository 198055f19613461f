"""The look-alikes of one class, among themselves and in other classes, and their page."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from grader.base.errors import UserError
from grader.base.files import write_file
from grader.classroom.rules.sources import exercise_of
from grader.classroom.similar.ranking import THRESHOLD, Index
from grader.classroom.similar.shapes import is_readable, shapes
from grader.classroom.terms import is_out, open_records
from grader.course.exercise import Exercise
from grader.lms.roster.member import ClassMember
from grader.record.record import Record
from grader.report.code import CodeFile, graded_file
from grader.report.pages import render_page

PAGE = "similar.html"
SIDE_BY_SIDE = 40  # pairs on the page
_LISTED = 1000


@dataclass(frozen=True)
class Work:
    """One hand-in. That of a group stands under its first member."""

    record: Record
    student: ClassMember
    digest: str
    is_other_class: bool

    @property
    def label(self) -> str:
        group = f", group {self.student.group}" if self.student.group else ""
        other = f", in {self.record.out}" if self.is_other_class else ""
        return f"{self.student.name or self.student.id}{group}{other}"


class LookAlike(NamedTuple):
    first: Work
    second: Work
    similarity: float


class Comparison:
    def __init__(self, records: Sequence[Record], exercise: Exercise) -> None:
        """Pairs have at least one hand-in from the first record."""
        self._exercise = exercise
        self.works = [work for r in records for work in _works(r, r is not records[0])]
        given = {n: d.decode("utf-8", "replace") for n, d in exercise.given.items()}
        handed_out = {n: text for n, text in (exercise.stubs | given).items() if n.endswith(".py")}
        self._handed_out = {shape.key for shape in shapes(handed_out, exercise.given_names)}

    @cached_property
    def _index(self) -> Index:
        return Index(map(self._keys, self.works))

    def unreadable(self) -> list[Work]:
        """The class's work that could not be compared with valid code."""
        own = (work for work in self.works if not work.is_other_class)
        return [work for work in own if not is_readable(self._sources(work))]

    def look_alikes(self, threshold: float = THRESHOLD) -> list[LookAlike]:
        """The most alike first."""
        pairs = sorted(self._index.pairs(threshold), key=lambda p: (-p.similarity, p))
        found = (LookAlike(self.works[p.first], self.works[p.second], p.similarity) for p in pairs)
        return [pair for pair in found if _is_of_interest(pair.first, pair.second)]

    def side_by_side(self, pair: LookAlike) -> list[list[CodeFile]]:
        """Both programs, with the lines marked whose code the other has too."""
        common = self._keys(pair.first) & self._keys(pair.second)
        common = {key for key in common if self._index.weight(key)}
        sides = []
        for sources in map(self._sources, (pair.first, pair.second)):
            found = shapes(sources, self._exercise.given_names)
            marked = {(s.file, line) for s in found if s.key in common for line in s.lines}
            sides.append(
                [
                    graded_file(name, text.encode("utf-8"), {n for f, n in marked if f == name})
                    for name, text in sources.items()
                ]
            )
        return sides

    def _sources(self, work: Work) -> dict[str, str]:
        return work.record.attempts.submission(work.digest).sources(self._exercise)

    def _keys(self, work: Work) -> set[int]:
        found = shapes(self._sources(work), self._exercise.given_names)
        return {shape.key for shape in found} - self._handed_out


def find_similar(
    out: Path, others: Sequence[Path], course: Path | None, threshold: float = THRESHOLD
) -> tuple[list[LookAlike], list[str]]:
    """Rank the look-alikes, and write their page into `out`. Also name whose code is unreadable."""
    if not is_out(out):
        raise UserError(f"{out} holds no grades. Name the --out folder of one exercise.")
    with open_records([out, *others], as_terms=False) as opened:
        name = opened[0].blank.exercise
        records = [record for record in opened if record.blank.exercise == name]
        for path in map(Path.resolve, others):
            if not any(path in (r.out.resolve(), r.out.resolve().parent) for r in records):
                raise UserError(f"{path} holds no work on {name}. Name an OUT or term that does.")
        comparison = Comparison(records, exercise_of(records[0], course))
        pairs = comparison.look_alikes(threshold)
        unreadable = [work.label for work in comparison.unreadable()]
        page = render_page(
            "similar.html.j2",
            title=records[0].blank.title,
            compared=len(comparison.works),
            threshold=threshold,
            unreadable=unreadable,
            count=len(pairs),
            pairs=pairs[:_LISTED],
            sides=[comparison.side_by_side(pair) for pair in pairs[:SIDE_BY_SIDE]],
        )
    write_file(out / PAGE, page, private=True)
    return pairs, unreadable


def _works(record: Record, is_other_class: bool) -> Iterator[Work]:
    shared = set()
    for student in record.students():
        attempt = record.attempts.counting(student)
        if attempt and attempt.digest and (student.group, attempt.digest) not in shared:
            shared |= {(student.group, attempt.digest)} if student.group else set()
            yield Work(record, student, attempt.digest, is_other_class)


def _is_of_interest(first: Work, second: Work) -> bool:
    """Not partners, not a student who repeats the course, and not two from other classes."""
    one, other = first.student, second.student
    if not second.is_other_class:
        return not (one.group and one.group == other.group)
    return not first.is_other_class and (one.id, one.name) != (other.id, other.name)
