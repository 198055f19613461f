"""What an instructor decides: the class's rules, and exceptions for one student."""

import functools
import itertools
import math
import re
from collections.abc import Sequence
from datetime import date, datetime
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from msgspec import Meta, Struct
from msgspec.structs import replace

from grader.base.due_dates import named_zone, parse_time, show_time
from grader.base.errors import UserError
from grader.scores.result import Points

Percent = Annotated[float, Meta(ge=0, le=100)]
Count = Annotated[int, Meta(ge=0, le=100_000)]
Counts = Literal["latest", "best"]  # which attempt


class LatePolicy(Struct, frozen=True, forbid_unknown_fields=True):
    percent_per_day: Percent = 10.0
    max_percent: Percent = 100.0
    grace_minutes: Count = 0
    slip_days: Count = 0  # each student's free late days for the whole term


class StylePolicy(Struct, frozen=True, forbid_unknown_fields=True):
    free_findings: Count = 3  # up to this many are only notes
    min_percent: Percent = 10.0  # for one more than that
    step_percent: Percent = 1.0  # for each further one
    max_percent: Percent = 20.0
    ignore: tuple[str, ...] = ()  # ruff codes, or their beginnings


class GitPolicy(Struct, frozen=True, forbid_unknown_fields=True):
    percent: Percent = 5.0


class SlipPolicy(Struct, frozen=True, forbid_unknown_fields=True):
    max_percent: Percent = 100.0  # of the exercise's points: the most that one small slip costs

    @property
    def gives_credit(self) -> bool:
        return self.max_percent < 100


class Rules(Struct, frozen=True, kw_only=True, dict=True):
    """All that turns one exercise's points into scores, and the rosters of its class."""

    due: str = ""  # as it was written; empty if there is none
    opens: str = ""
    closes: str = ""
    counts: Counts = "latest"
    timezone: str = ""
    section_due: dict[str, str] = {}  # by section, where it is not `due`
    rosters: tuple[str, ...] = ()  # absolute paths
    worksheets: tuple[str, ...] = ()  # Moodle's, which say who handed in this exercise, and when
    groups: str = ""  # the absolute path of the table of groups
    rubric: dict[str, Points] = {}  # what people mark, and the most points for each
    late: LatePolicy = LatePolicy()
    style: StylePolicy = StylePolicy()
    git: GitPolicy = GitPolicy()
    slips: SlipPolicy = SlipPolicy()

    @functools.cached_property
    def zone(self) -> ZoneInfo | None:
        return named_zone(self.timezone) if self.timezone else None

    @functools.cached_property
    def deadline(self) -> datetime | None:
        """The last second that is on time."""
        return self.moment(self.due) if self.due else None

    @functools.cached_property
    def opening(self) -> datetime | None:
        """The first second of the day or minute that is named."""
        if not self.opens:
            return None
        last = self.moment(self.opens)
        is_day = (last.hour, last.minute) == (23, 59) and "59" not in self.opens
        return last.replace(hour=0, minute=0, second=0) if is_day else last.replace(second=0)

    @functools.cached_property
    def closing(self) -> datetime | None:
        """The last second in which the class can hand in."""
        return self.moment(self.closes) if self.closes else None

    def check_times(self) -> None:
        for own in self.by_section.values():
            _ = own.deadline
        named = {"opens": self.opening, "is due": self.deadline, "closes": self.closing}
        times = [(what, time) for what, time in named.items() if time]
        for (first, start), (second, end) in itertools.pairwise(times):
            if self.zone and end < start:
                raise UserError(
                    f"The exercise {second} {show_time(end, self.zone)}, which is before it "
                    f"{first} ({show_time(start, self.zone)}). Change one of the two."
                )
        _ = self.zone

    @functools.cached_property
    def by_section(self) -> "dict[str, Rules]":
        """The rules of each section that has its own due date."""
        dates = self.section_due.items()
        return {name: replace(self, due=due, section_due={}) for name, due in dates}

    def for_sections(self, sections: Sequence[str]) -> "Rules":
        """The rules for a student of these sections. Of several own dates, the latest counts."""
        own = [rules for name, rules in self.by_section.items() if is_in_section(name, sections)]
        return max(own, key=lambda rules: rules.moment(rules.due).timestamp()) if own else self

    def order(self, name: str) -> tuple[float, str]:
        """An exercise's place in the term: by due date, and last if it has none."""
        return self.deadline.timestamp() if self.deadline else math.inf, name

    def moment(self, text: str) -> datetime:
        """Read a date and time in the class's zone."""
        if self.zone is None:
            raise UserError(
                f"{text!r} needs a named time zone. Give `grader batch` or `grader open` one, as "
                'in --timezone America/Los_Angeles, or set timezone = "..." in course.toml.'
            )
        return parse_time(text, self.zone)

    def describe_due(self) -> str:
        text = "No due date."
        if self.deadline and self.zone:
            text = f"Due {show_time(self.deadline, self.zone)} ({self.zone})."
        for name, own in self.by_section.items():
            if own.deadline and own.zone:
                text += f" Section {name}: {show_time(own.deadline, own.zone)}."
        for verb, time in (("Opens", self.opening), ("Closes", self.closing)):
            if time and self.zone:
                text += f" {verb} {show_time(time, self.zone)}."
        return text


def is_in_section(name: str, sections: Sequence[str]) -> bool:
    """Canvas puts all of a student's sections in one cell, as in "A, B, and C"."""
    gap = r"\s*[,;]\s*(?:and )?| and "
    wanted = re.escape(" ".join(name.split()))
    return any(re.search(f"(?i)(^|{gap}){wanted}($|{gap})", cell) for cell in sections)


class Arrival(Struct, frozen=True, omit_defaults=True):
    """When and how work came in, by evidence that the student cannot set."""

    time: datetime | None = None  # with its zone
    marked_late: bool | None = None  # None where the LMS marks nobody
    via_git: bool = False
    doubt: str = ""  # why a time that should be known is lacking, or may be wrong


FIRST_WORK = "first"  # among `works`: whatever comes in first


class Change(Struct, frozen=True, omit_defaults=True):
    """One `grader adjust`. Points add up. Of each other kind, the latest counts."""

    kind: Literal["points", "extension", "submitted", "set", "excused", "accepted", "pick"]
    reason: str
    points: Points = 0
    days: int = 0  # an extension has either this or `time`
    time: datetime | None = None
    is_grade: bool = False  # the points were given while there was nothing to grade
    concern: str = ""  # what was accepted: see `adjustments.concern_of`
    # The digests of the work that it belongs to. With none, it belongs to the student. A pick has
    # the names of the attempts that there were to choose from, the chosen one first.
    works: tuple[str, ...] = ()


class Accommodation(Struct, frozen=True, omit_defaults=True):
    """Extra time that one student has all term."""

    reason: str  # for staff only
    days: int = 0  # more for each exercise
    slip_days: int = 0  # more for the term
    start: date | None = None  # exercises that are due before this day do not get `days`


class Allowance(Struct, frozen=True, omit_defaults=True):
    """What the term grants one student on one exercise."""

    days: int = 0  # of their accommodation
    slip_days: int | None = None  # those left after earlier exercises. None if there never were any
