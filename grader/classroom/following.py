"""Putting today's course.toml and rosters in force for a class that has no download to read."""

from collections.abc import Callable
from pathlib import Path

from grader.base.errors import UserError
from grader.classroom.allowances import settle_around
from grader.classroom.classroom import Classroom, RuleFlags
from grader.classroom.enrolment import enrol
from grader.classroom.handing_in import share_with_new_members
from grader.classroom.new_term import Before
from grader.classroom.origins import settings_of
from grader.lms.roster.roster import Roster

NO_ROSTER = "This needs the class list. Give --roster FILE, or `rosters` in course.toml."


def follow_settings(
    classroom: Classroom,
    flags: RuleFlags,
    same_term: bool = False,
    before_reading: Callable[[list[Path | str | None]], None] = lambda files: None,
) -> tuple[Roster, list[str]]:
    """Adopt the rules and enrol the class, with warnings. After an error, nothing has changed."""
    record = classroom.record
    with record.transaction():
        before, settings = Before(record), settings_of(record, classroom.course)
        classroom.adopt_settings(settings, flags)
        before_reading([settings.path, *record.rules.rosters, record.rules.groups])
        roster, _, warnings = classroom.read_class_list()
        if roster is None:
            raise UserError(NO_ROSTER)
        warnings += enrol(record, roster.students, roster.successor)
        share_with_new_members(record)
        warnings += before.flag_carried_over(same_term)
        if settings.path and settings.overrides(classroom.exercise) != classroom.exercise.overrides:
            warnings.append("Changes to the exercise in course.toml count after a restart.")
    settle_around(record)
    return roster, warnings
