"""What an instructor decides: the class's rules, and exceptions for one student."""

import functools
from datetime import datetime
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from msgspec import Meta, Struct

from grader.base.due_dates import named_zone, parse_time, show_time
from grader.base.errors import UserError
from grader.scores.result import Points

Percent = Annotated[float, Meta(ge=0, le=100)]
Count = Annotated[int, Meta(ge=0, le=100_000)]


class LatePolicy(Struct, frozen=True, forbid_unknown_fields=True):
    percent_per_day: Percent = 10.0
    max_percent: Percent = 100.0
    grace_minutes: Count = 0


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


class Rules(Struct, frozen=True, kw_only=True, dict=True):
    """All that turns one exercise's points into scores, and the rosters of its class."""

    due: str = ""  # as it was written; empty if there is none
    timezone: str = ""
    rosters: tuple[str, ...] = ()  # absolute paths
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

    def moment(self, text: str) -> datetime:
        """Read a date and time in the class's zone."""
        if self.zone is None:
            raise UserError(
                f"{text!r} needs a named time zone. Give `grader batch` one, as in "
                '--timezone America/Los_Angeles, or set timezone = "..." in course.toml.'
            )
        return parse_time(text, self.zone)

    def describe_due(self) -> str:
        if self.deadline is None or self.zone is None:
            return "No due date."
        return f"Due {show_time(self.deadline, self.zone)} ({self.zone})."


class Arrival(Struct, frozen=True, omit_defaults=True):
    """When and how work came in, by evidence that the student cannot set."""

    time: datetime | None = None  # with its zone
    marked_late: bool | None = None  # None where the LMS marks nobody
    via_git: bool = False
    doubt: str = ""  # why a time that should be known is lacking, or may be wrong


class Change(Struct, frozen=True, omit_defaults=True):
    """One `grader adjust`. Points add up; of extensions and of times, the latest counts."""

    kind: Literal["points", "extension", "submitted"]
    reason: str
    points: Points = 0
    days: int = 0  # an extension has either this or `time`
    time: datetime | None = None
    is_grade: bool = False  # the points were given while there was nothing to grade
