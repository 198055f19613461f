"""The result of grading one student. Every report, email and gradebook is made from it.

`Result` is also the format of result.json: each field is a key.
"""

import math
import re
from decimal import Decimal
from fractions import Fraction
from typing import Literal

import msgspec
from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import replace

from grader.base.cells import line_name

FORMAT = 1

Points = int | float
# Only "graded" is a grade. "pending" work has been checked, and waits for a person's marks.
Status = Literal["graded", "missing", "grader_error", "pending", "excused"]
CheckStatus = Literal["passed", "failed", "not_implemented", "error", "timeout", "not_run"]
CauseKind = Literal[
    "edit", "known_mistake", "none", "error", "not_implemented", "tests", "unexplained"
]
Feedback = Literal["full", "hints"]
Visibility = Literal["after_due_date", "after_published", "hidden"]  # as on Gradescope


def rounded(value: Fraction) -> Points:
    """Round to two places, halves away from zero. Whole numbers become ints."""
    cents = math.floor(abs(value) * 100 + Fraction(1, 2)) * (-1 if value < 0 else 1)
    return cents // 100 if cents % 100 == 0 else cents / 100


def exact(points: Points) -> Fraction:
    """The decimal number that `points` is written as, free of binary error."""
    return Fraction(str(points))


def read_points(text: str) -> Points | None:
    """A number as people or spreadsheets write it, with at most two decimals. Otherwise None."""
    number = text.strip().replace("\N{MINUS SIGN}", "-").replace(",", ".")
    if re.fullmatch(r"[+-]?[0-9](\.[0-9]{1,20})?[eE][+-]?[0-9]{1,2}", number):
        number = f"{Decimal(number).normalize():f}"
    is_number = re.fullmatch(r"[+-]?([0-9]{1,6}(\.[0-9][0-9]?)?|\.[0-9][0-9]?)", number)
    return rounded(Fraction(number)) if is_number else None


class Person(Struct, frozen=True):
    id: str
    name: str = ""
    email: str = ""


class Failure(Struct, frozen=True, omit_defaults=True):
    """What went wrong, in the parts that a report lays out. Any part may be empty."""

    reason: str = ""
    call: tuple[str, ...] = ()  # lines to paste into Python
    expected: str = ""
    actual: str = ""
    traceback: str = ""  # the student's frames only
    output: str = ""  # the start of what the call printed
    file: str = ""  # with `line`: where the error is, or where the code was stopped
    line: int = 0
    about_python: bool = False  # the fault is in using Python, so the exercise's hints do not fit
    typed: tuple[str, ...] = ()  # the lines that answer the call's `input()`
    difference: str = ""  # how `actual` differs from `expected`
    returned: str = ""  # the call's answer, if the check compared something else

    def parts(self) -> list[tuple[str, str]]:
        """The labelled values that stand below the call."""
        typed = "\n".join(line or "(only Enter)" for line in self.typed)
        labelled = [("typed", typed), ("expected", self.expected), ("got", self.actual)]
        labelled += [("differs", self.difference), ("returned", self.returned)]
        labelled += [("printed", self.output)]
        return [(label, text) for label, text in labelled if text]

    def as_text(self) -> str:
        lines = [*self.call]
        lines += [f"{label:9}" + text.replace("\n", "\n" + " " * 9) for label, text in self.parts()]
        return "\n".join(part for part in (*lines, self.traceback, self.reason) if part)


class CheckResult(Struct, frozen=True):
    id: str
    title: str
    category: str
    status: CheckStatus
    points: Points
    max_points: Points
    message: str = ""  # diagnosis, failure and first hint as one plain text
    hidden: bool = False
    failure: Failure | None = None
    hints: tuple[str, ...] = ()  # from general to specific
    diagnosis: str = ""
    visibility: Visibility | UnsetType = UNSET
    instead: str | UnsetType = UNSET  # `@hide_errors`: what students read in place of its failure


class Category(Struct, frozen=True):
    name: str
    points: Points
    max_points: Points


class Diagnosis(Struct, frozen=True):
    """A known mistake whose wrong answers the submission shares."""

    id: str
    explanation: str


class CodeLine(Struct, frozen=True):
    number: int
    text: str
    marked: bool = False


class Step(Struct, frozen=True):
    """One step of a walk-through. Line 0 is a remark, such as on steps that are left out."""

    line: int
    text: str


class Edit(Struct, frozen=True):
    """A change to the student's code that made checks pass. It is for staff only.

    A result's edits apply in order, but for the rivals.
    """

    file: str
    line: int
    before: str
    after: str
    check: str = ""  # one of those that it helps to pass
    is_rival: bool = False  # it does as well as another edit, and is not made with the others
    cell: int | None = None  # as in `Cause`


class Cause(Struct, frozen=True):
    """One reason for lost points. The first of its checks has the call that shows it."""

    checks: tuple[str, ...]
    points: Points
    explanation: str
    file: str | None = None
    line: int | None = None
    proved: bool = False  # a small edit at the line made these checks pass, and broke none
    kind: CauseKind = "unexplained"
    small_slip: bool = False  # one edit was enough, and it took nothing from our solutions
    hint: str = ""
    code: tuple[CodeLine, ...] = ()  # the student's lines around `line`
    walk: tuple[Step, ...] = ()  # steps of the failing call
    cell: int | None = None  # if `file` is a notebook. `line` then counts within that cell
    # What `line` is: the wrong line, only where the code stopped, or in the function or cell.
    place: Literal["line", "stop", "function", "cell"] = "line"
    function: str = ""  # that is at fault, or likeliest to be, if no line is known to be wrong
    example: Failure | None = None  # a shorter call that goes wrong too

    @property
    def line_name(self) -> str:
        return line_name(self.line, self.cell)


class StyleFinding(Struct, frozen=True):
    file: str
    line: int
    code: str
    reason: str


class Comment(Struct, frozen=True):
    """What a person wrote about the work."""

    text: str
    file: str | None = None
    line: int | None = None  # None if it is on the whole, or if the code has changed since
    code: str = ""  # that line, as it was then
    cell: int | UnsetType = UNSET  # as in `Cause`

    @property
    def typed_place(self) -> str:
        """As a marker types it: "bet.py:12", or "hw.ipynb:3:2" for line 2 of cell 3."""
        return ":".join(str(part) for part in (self.file, self.cell, self.line) if part)

    @property
    def line_name(self) -> str:
        return line_name(self.line, self.cell or None)


class SlipDays(Struct, frozen=True):
    spent: int  # on this exercise
    left: int  # after it


class Adjustment(Struct, frozen=True):
    kind: Literal["slip", "style", "git", "late", "manual"]
    points: Points
    reason: str  # ends with the arithmetic

    @property
    def label(self) -> str:
        return {
            "slip": "Credit for a small slip",
            "style": "Style and practices",
            "git": "Submission through Git",
            "late": "Lateness",
            "manual": "Change by the instructor",
        }[self.kind]

    @property
    def signed_points(self) -> str:
        return f"{self.points:+}" if self.points else "0"


class Result(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    exercise: str
    title: str
    student: Person
    status: Status
    points: Points  # what the checks and marks earned
    max_points: Points
    score: Points  # `points`, after the adjustments
    late: bool = False  # whether the work counts as late
    categories: tuple[Category, ...] = ()
    checks: tuple[CheckResult, ...] = ()
    causes: tuple[Cause, ...] = ()  # costliest first. Each check that did not pass is in just one
    adjustments: tuple[Adjustment, ...] = ()
    diagnoses: tuple[Diagnosis, ...] = ()
    style: tuple[StyleFinding, ...] = ()
    problem: Failure | None = None  # one cause that stopped all checks, such as a syntax error
    attention: str = ""  # why the instructor has to look; empty when there is no need
    notes: tuple[str, ...] = ()  # for the student: what was forgiven, and other remarks
    feedback: Feedback = "full"
    files: dict[str, str] = {}  # name: SHA-256 of the file as graded, in UTF-8
    seed: int = 0
    versions: dict[str, str] = {}
    protections: tuple[str, ...] = ()
    rows_run: int = 0  # of the checks' tables. Slow code does not get to them all
    rows_total: int = 0
    group: str = ""  # its name
    slip_days: SlipDays | None = None
    unmarked: tuple[Category, ...] = ()  # of the rubric. What is marked is among `categories`
    comments: tuple[Comment, ...] = ()
    # The last three are for staff: in the record, but not in result.json.
    edits: tuple[Edit, ...] | UnsetType = UNSET
    wrong_answers: str | UnsetType = UNSET  # a hash of those that no known mistake explains
    wrong_by_check: tuple[str, ...] | UnsetType = UNSET  # the same, with a hash for each check

    @property
    def has_points(self) -> bool:
        """Whether there are points to show, final or not."""
        return self.status in ("graded", "pending")

    @property
    def all_notes(self) -> tuple[str, ...]:
        """`notes`, and one on the rows that there was no time for."""
        slow = (
            f"Your code is slow, so it was tried on {self.rows_run:,} of the checks' "
            f"{self.rows_total:,} rows of examples. Leaving the others out costs no points."
        )
        return (*self.notes, slow) if self.rows_run < self.rows_total else self.notes

    def brief(self) -> "Result":
        """Without what only a report needs, so that a whole term fits in memory."""
        long = dict.fromkeys(("checks", "causes", "style", "comments", "notes", "categories"), ())
        return replace(self.for_student(), **long, problem=None, files={}, versions={})

    def for_student(self) -> "Result":
        return replace(self, edits=UNSET, wrong_answers=UNSET, wrong_by_check=UNSET)

    def to_json(self, with_edits: bool = False) -> str:
        shown = replace(self.for_student(), edits=self.edits if with_edits else UNSET)
        return msgspec.json.format(msgspec.json.encode(shown)).decode("utf-8") + "\n"

    @classmethod
    def from_json(cls, text: str | bytes) -> "Result":
        return msgspec.json.decode(text, type=cls)
