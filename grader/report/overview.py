"""The class overview: one static page. It keeps only what it shows, so a class may be large."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple
from urllib.parse import quote

from msgspec.structs import replace

from grader.report.pages import render_page
from grader.scores.lateness import NO_TIME
from grader.scores.result import Cause, CheckResult, Edit, Points, Result, Status, exact, rounded
from grader.text import one_line, plural, shorten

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
    group: str = ""
    has_work: bool = False
    comments: tuple[str, ...] = ()  # on the whole

    @property
    def label(self) -> str:
        return one_line(f"{self.name} ({self.id})" if self.name not in ("", self.id) else self.id)

    @property
    def state(self) -> str:
        if self.status == "grader_error":
            return "held back"
        if self.status == "missing":
            return "not graded" if self.attention else "missing"
        return "late" if self.late and self.status == "graded" else self.status


class CauseRow(NamedTuple):
    cause: Cause
    title: str  # of its first check
    edits: list[Edit]


class Alike(NamedTuple):
    """Students who give the same wrong answers, for no known reason."""

    id: str
    example: CheckResult
    rows: list[Row]


def gives_answers_of(result: Result, other: Result) -> bool:
    """Whether it has all the wrong answers that no known mistake explains in `other`, or more."""
    if not other.wrong_by_check:  # it was graded by an earlier release
        return result.wrong_answers == other.wrong_answers
    return {*other.wrong_by_check} <= {*(result.wrong_by_check or ())}


def _unexplained_check(result: Result) -> CheckResult:
    """The failed check that best shows the wrong answers."""
    leads = [cause.checks[0] for cause in result.causes if cause.kind != "known_mistake"]
    failed = [check for check in result.checks if check.status in ("failed", "error")]
    return min(failed, key=lambda check: (check.id not in leads, bool(check.diagnosis)))


def _cause_row(cause: Cause, result: Result) -> CauseRow:
    marked = {line.number for line in cause.code if line.marked and cause.proved}
    here = (e for e in result.edits or () if (e.file, e.cell) == (cause.file, cause.cell))
    edits = [edit for edit in here if edit.line in marked]
    title = next(check.title for check in result.checks if check.id == cause.checks[0])
    brief = replace(
        cause, explanation=shorten(cause.explanation, 400), code=(), walk=(), hint="", example=None
    )
    return CauseRow(brief, title, edits)


class Overview:
    def __init__(
        self, blank: Result, due: str, notices: Sequence[str], ignored: Mapping[str, list[str]]
    ) -> None:
        """`notices` are about work that is no one student's. `ignored` has entries by reason."""
        self.blank, self.due, self.notices, self.ignored = blank, due, notices, ignored
        self.rows: list[Row] = []
        self.names: Counter[str] = Counter()
        self.tried: Counter[tuple[str, str, str]] = Counter()  # by category, id and title
        self.passed: Counter[tuple[str, str, str]] = Counter()
        self.mistakes: dict[str, list[Row]] = defaultdict(list)
        self.causes: list[tuple[Row, list[CauseRow]]] = []
        self.untimed: list[Row] = []
        self.max_points = blank.max_points  # with the rubric's, once a result is added
        self.mistake_ids: dict[str, str] = {}  # by explanation
        self._alike: dict[str, tuple[CheckResult, frozenset[str]]] = {}  # an example, and answers
        self._giving: dict[str, set[int]] = defaultdict(set)  # the rows that have each answer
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
            group=result.group,
            has_work=bool(result.files),
            comments=tuple(one.text for one in result.comments if not one.file),
        )
        self.rows.append(row)
        self.names[row.name] += 1
        self.max_points = result.max_points
        if not (result.has_points and result.files):
            return
        if id := result.wrong_answers:
            answers = frozenset(result.wrong_by_check or [id])
            self._alike.setdefault(id, (_unexplained_check(result), answers))
            for answer in answers:
                self._giving[answer].add(len(self.rows) - 1)
        for check in result.checks:
            key = (check.category, check.id, check.title)
            self.tried[key] += 1
            self.passed[key] += check.status == "passed"
        for diagnosis in result.diagnoses:
            self.mistakes[diagnosis.explanation].append(row)
            self.mistake_ids[diagnosis.explanation] = diagnosis.id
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
    def pending(self) -> list[Row]:
        return [row for row in self.rows if row.status == "pending"]

    @cached_property
    def alike(self) -> list[Alike]:
        """The groups with more than one hand-in, the largest first."""
        groups = []
        for id, (example, answers) in self._alike.items():
            giving = set.intersection(*(self._giving[answer] for answer in answers))
            groups.append(Alike(id, example, [self.rows[index] for index in sorted(giving)]))
        groups.sort(key=lambda group: -len(group.rows))
        return [g for g in groups if len({(r.group, r.group or r.id) for r in g.rows}) > 1]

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
        top = exact(self.max_points) or 1
        found = Counter(
            min(math.floor(exact(row.score) * _BANDS / top), _BANDS - 1) for row in self.graded
        )
        return [found[band] for band in range(_BANDS)]

    def summary(self) -> str:
        graded, missing = len(self.graded), len(self.missing)
        text = f"{plural(len(self.rows), 'student')}: {graded:,} graded, {missing:,} missing"
        pending, excused = len(self.pending), sum(row.status == "excused" for row in self.rows)
        text += f", {pending:,} waiting for marks" if pending else ""
        text += f", {excused:,} excused" if excused else ""
        if others := len(self.rows) - graded - missing - pending - excused:
            text += f", {others:,} in need of attention"
        if average := self.averages():
            text += f". Median {average['median']}, mean {average['mean']}"
            text += f", out of {self.max_points}"
        return f"{text}."

    @property
    def rates(self) -> dict[str, list[tuple[str, str, int, int]]]:
        """By category, the hardest first: each check's id, title, passes and tries."""
        rates: dict[str, list[tuple[str, str, int, int]]] = {key[0]: [] for key in self.tried}
        for key, tried in sorted(self.tried.items(), key=lambda item: self.passed[item[0]]):
            rates[key[0]].append((key[1], key[2], self.passed[key], tried))
        return rates

    @property
    def commonest_mistakes(self) -> list[tuple[str, list[Row]]]:
        return sorted(self.mistakes.items(), key=lambda item: (-len(item[1]), item[0]))

    def shared_comments(self, rows: Sequence[Row]) -> dict[str, int]:
        """The comments that more than one of these students have, or the only one, and how many."""
        counts = Counter(text for row in rows for text in dict.fromkeys(row.comments))
        return {text: count for text, count in counts.items() if count > 1 or not rows[1:]}

    def render(self) -> str:
        def address(row: Row, page: str) -> str:
            return f"students/{quote(row.id, safe='')}/{page}.html"

        return render_page("overview.html.j2", overview=self, address=address, plain=str)
