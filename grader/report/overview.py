"""The class overview: one static page. It keeps only what it shows, so a class may be large."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import jinja2
from msgspec.structs import replace

from grader.base.text import one_line, plural, printable, shorten
from grader.scores.lateness import NO_TIME
from grader.scores.result import Cause, Edit, Points, Result, Status, exact, rounded

_BANDS = 10


class Row(NamedTuple):
    id: str
    name: str
    email: str
    status: Status
    score: Points
    points: Points
    adjustments: list[tuple[str, Points]]
    late: bool
    attention: str

    @property
    def label(self) -> str:
        return one_line(f"{self.name} ({self.id})" if self.name not in ("", self.id) else self.id)

    @property
    def link(self) -> str:
        return f"students/{quote(self.id, safe='')}/report.html"

    @property
    def state(self) -> str:
        if self.status == "grader_error":
            return "held back"
        if self.status == "missing":
            return "not graded" if self.attention else "missing"
        return "late" if self.late else "graded"


class CauseRow(NamedTuple):
    cause: Cause
    title: str  # of its first check
    edits: list[Edit]


def _cause_row(cause: Cause, result: Result) -> CauseRow:
    marked = {line.number for line in cause.code if line.marked and cause.proved}
    edits = [edit for edit in result.edits or () if edit.file == cause.file and edit.line in marked]
    title = next(check.title for check in result.checks if check.id == cause.checks[0])
    brief = replace(cause, explanation=shorten(cause.explanation, 400), code=(), walk=(), hint="")
    return CauseRow(brief, title, edits)


class Overview:
    def __init__(
        self, blank: Result, due: str, notices: Sequence[str], ignored: Mapping[str, list[str]]
    ) -> None:
        """`notices` are about work that is no one student's. `ignored` has entries by reason."""
        self.blank, self.due, self.notices, self.ignored = blank, due, notices, ignored
        self.rows: list[Row] = []
        self.tried: Counter[tuple[str, str, str]] = Counter()  # by category, id and title
        self.passed: Counter[tuple[str, str, str]] = Counter()
        self.mistakes: dict[str, list[Row]] = defaultdict(list)
        self.causes: list[tuple[Row, list[CauseRow]]] = []
        self.untimed: list[Row] = []
        self.stopped: list[tuple[Row, str]] = []

    def add(self, result: Result) -> None:
        person, attention = result.student, result.attention
        for notice in self.notices if attention else ():
            attention = attention.replace(notice, "")  # It is shown once, on its own.
        row = Row(
            *(person.id, person.name, person.email, result.status, result.score, result.points),
            adjustments=[(adjustment.kind, adjustment.points) for adjustment in result.adjustments],
            late=result.late,
            attention=shorten(attention.strip() or result.attention, 1000),
        )
        self.rows.append(row)
        if result.status != "graded" or not result.files:
            return
        for check in result.checks:
            key = (check.category, check.id, check.title)
            self.tried[key] += 1
            self.passed[key] += check.status == "passed"
        for diagnosis in result.diagnoses:
            self.mistakes[diagnosis.explanation].append(row)
        if result.causes:
            self.causes.append((row, [_cause_row(cause, result) for cause in result.causes]))
        if NO_TIME in result.notes:
            self.untimed.append(row)
        if result.problem:
            self.stopped.append((row, shorten(one_line(result.problem.reason), 160)))

    @property
    def attention(self) -> list[Row]:
        return [row for row in self.rows if row.attention or row.status == "grader_error"]

    @property
    def concerns(self) -> dict[str, list[Row]]:
        """Those who need attention, by reason. One cause may touch the whole class."""
        found = defaultdict(list)
        for row in self.attention:
            found[row.attention or "The grader failed. Run the batch again."].append(row)
        return dict(found)

    @property
    def missing(self) -> list[Row]:
        return [row for row in self.rows if row.state == "missing"]

    @property
    def graded(self) -> list[Row]:
        return [row for row in self.rows if row.status == "graded"]

    def averages(self) -> dict[str, Points]:
        if not (scores := [exact(row.score) for row in self.graded]):
            return {}
        return {
            "median": rounded(statistics.median(scores)),
            "mean": rounded(statistics.mean(scores)),
        }

    def bands(self) -> list[int]:
        """How many scores fall in each tenth of the maximum. The last band is open-ended."""
        top = exact(self.blank.max_points) or 1
        found = Counter(
            min(math.floor(exact(row.score) * _BANDS / top), _BANDS - 1) for row in self.graded
        )
        return [found[band] for band in range(_BANDS)]

    def summary(self) -> str:
        graded, missing = len(self.graded), len(self.missing)
        text = f"{plural(len(self.rows), 'student')}: {graded:,} graded, {missing:,} missing"
        if others := len(self.rows) - graded - missing:
            text += f", {others:,} in need of attention"
        if average := self.averages():
            text += f". Median {average['median']}, mean {average['mean']}"
            text += f", out of {self.blank.max_points}"
        return f"{text}."

    def render(self) -> str:
        environment = jinja2.Environment(
            loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
            autoescape=True,
            trim_blocks=True,
            lstrip_blocks=True,
            undefined=jinja2.StrictUndefined,
        )
        environment.filters["plural"] = plural
        rates: dict[str, list[tuple[str, int, int]]] = {key[0]: [] for key in self.tried}
        for key, tried in sorted(self.tried.items(), key=lambda item: self.passed[item[0]]):
            rates[key[0]].append((key[2], self.passed[key], tried))
        page = environment.get_template("overview.html.j2").render(
            overview=self,
            rates=rates,
            mistakes=sorted(self.mistakes.items(), key=lambda item: (-len(item[1]), item[0])),
        )
        return printable(page)
