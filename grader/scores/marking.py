"""Marks and comments: what people say of the work, added to what the checks found."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from grader.scores.result import Category, Comment, Points, Result, exact, rounded
from grader.text import listed

CODE_CHANGED = (
    "The code has changed since it was marked. Mark it again, or keep the marks and comments "
    "with `grader mark OUT STUDENT --confirm`."
)


class Note(Struct, frozen=True, omit_defaults=True):
    """One thing that a marker did. Notes are only ever added, so the history is whole."""

    kind: Literal["mark", "comment", "item", "removal"]
    version: str = ""  # the `code_version` that the marker saw
    criterion: str = ""
    points: Points = 0
    comment: Comment | None = None
    removes: int = 0  # the number of an earlier note
    item: int = 0  # its id


class Item(Struct, frozen=True):
    """A named deduction from one criterion. Notes hold only its id, so its value can change."""

    id: int
    criterion: str
    text: str
    points: Points  # that it takes away


def code_version(hashes: Mapping[str, str]) -> str:
    """A short name for one state of a student's files."""
    return hashlib.sha256(ascii(sorted(hashes.items())).encode("ascii")).hexdigest()[:8]


@dataclass
class Marking:
    """The marks and comments that are in force for one student."""

    notes: dict[int, Note] = field(default_factory=dict)  # by number, oldest first

    @classmethod
    def replay(cls, history: Iterable[tuple[int, Note]]) -> "Marking":
        marking = cls()
        for number, note in history:
            if note.kind == "removal":
                marking.notes.pop(note.removes, None)
                continue
            if note.kind == "mark":
                marking.notes.pop(marking.number_of(note.criterion), None)
            marking.notes[number] = note
        return marking

    @classmethod
    def full(cls, rubric: Mapping[str, Points]) -> "Marking":
        return cls({n: Note("mark", "", *mark) for n, mark in enumerate(rubric.items())})

    @property
    def items(self) -> dict[int, int]:
        """By id, the numbers of the notes that apply them."""
        return {note.item: number for number, note in self.notes.items() if note.item}

    @property
    def marks(self) -> dict[str, Points]:
        return {n.criterion: n.points for n in self.notes.values() if n.kind == "mark"}

    @property
    def comments(self) -> dict[int, Comment]:
        return {number: note.comment for number, note in self.notes.items() if note.comment}

    def number_of(self, criterion: str) -> int:
        """The number of the note that holds a mark, or 0."""
        notes = self.notes.items()
        return next((k for k, n in notes if n.kind == "mark" and n.criterion == criterion), 0)

    def outdated(self, version: str, rubric: Mapping[str, Points]) -> dict[int, Note]:
        """The notes that were written about other code than `version`."""
        return {
            number: note
            for number, note in self.notes.items()
            if note.version != version and (note.kind != "mark" or note.criterion in rubric)
        }


def with_marking(
    result: Result, rubric: Mapping[str, Points], marking: Marking, items: Iterable[Item] = ()
) -> Result:
    """Add the rubric's points and the comments. While any mark is lacking, it is pending."""
    if not (rubric or marking.notes):
        return result
    result = replace(result, max_points=_sum([result.max_points, *rubric.values()]))
    if result.status != "graded":
        return result
    marks, outdated = marking.marks, marking.outdated(code_version(result.files), rubric)
    marked = [Category(n, min(marks[n], most), most) for n, most in rubric.items() if n in marks]
    unmarked = tuple(Category(name, 0, most) for name, most in rubric.items() if name not in marks)
    concerns = [result.attention, CODE_CHANGED if outdated else ""]
    if above := [category.name for category in marked if marks[category.name] > category.points]:
        concerns.append(f"A mark is above the rubric's maximum. Mark again: {listed(above)}.")
    comments = [replace(c, line=None) if n in outdated else c for n, c in marking.comments.items()]
    applied = [
        one for one in items if one.id in marking.items and one.points and one.criterion in marks
    ]
    comments[:0] = [Comment(f"{one.criterion}: {one.text} (-{one.points})") for one in applied]
    for index, one in enumerate(marked):
        taken = (-item.points for item in applied if item.criterion == one.name)
        marked[index] = replace(one, points=max(_sum([one.points, *taken]), 0))
    points = _sum([result.points, *(category.points for category in marked)])
    return replace(
        result,
        status="pending" if unmarked else "graded",
        points=points,
        score=points,
        categories=(*result.categories, *marked),
        unmarked=unmarked,
        comments=tuple(sorted(comments, key=lambda c: (c.file or "", c.cell or 0, c.line or 0))),
        attention=" ".join(filter(None, concerns)),
    )


def _sum(points: Iterable[Points]) -> Points:
    return rounded(sum(map(exact, points), Fraction(0)))
