"""Opening a class for grading, and putting its rules and rosters in force."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msgspec.structs import asdict, replace

from grader.base.text import listed
from grader.course.exercise import Exercise
from grader.course.settings import Settings
from grader.grading.scoring import ungraded
from grader.judge.session.options import Options
from grader.lms.roster.roster import Roster, read_rosters
from grader.mail.reports import recognise_old_reports, templates_folder
from grader.record.locks import sole_owner
from grader.record.record import Record
from grader.scores.result import Person
from grader.scores.rules import Rules

RuleFlags = Mapping[str, Any]  # fields of `Rules`; a value is None if its flag was not given


@dataclass(frozen=True)
class Classroom:
    """A class that this process alone is grading."""

    record: Record
    exercise: Exercise
    options: Options
    course: Path | None  # the --course folder

    def adopt_settings(self, settings: Settings, flags: RuleFlags) -> None:
        from_file = settings.rules(self.exercise) if settings.path else None
        with self.record.transaction():
            adopt_rules(self.record, from_file, flags)
            self.record.set_fact("course", str(self.course.resolve()) if self.course else "")

    def read_roster(self) -> Roster | None:
        """The class list from the rosters in force, with warnings. None if there are no rosters."""
        record, rules = self.record, self.record.rules
        before = record.fact("rosters read", tuple[str, ...], ())
        lost = [name for name in rules.rosters if not Path(name).exists()]
        if lost and rules.rosters == before:
            warning = f"{lost[0]} is gone, so the class list stays as it was."
            return Roster(record.students(), [warning])
        record.set_fact("rosters read", rules.rosters)
        if not rules.rosters:
            return None
        roster = read_rosters(map(Path, rules.rosters), rules.zone)
        if dropped := [Path(name).name for name in before if name not in rules.rosters]:
            warning = (
                f"No longer used as a roster: {listed(dropped)}. "
                "To join rosters, give --roster once for each."
            )
            return Roster(roster.students, [warning, *roster.warnings])
        return roster

    def dropped_flags(self, others: dict[str, bool] | None = None) -> list[str]:
        """Warn of each grading flag that the last run had and this one lacks."""
        given = (others or {}) | {
            "--full": self.options.full,
            "--dataset": self.options.dataset is not None,
            "--feedback hints": self.options.feedback == "hints",
        }
        before = self.record.fact("flags", dict[str, bool], {})
        self.record.set_fact("flags", before | given)
        dropped = [flag for flag in given if before.get(flag) and not given[flag]]
        return [f"The last run used {flag}, and this one does not." for flag in dropped]


@contextmanager
def open_classroom(
    out: Path, exercise: Exercise, options: Options, course: Path | None
) -> Iterator[Classroom]:
    """Open or start the class in `out`. Only one process at a time can."""
    with sole_owner(out), Record.create(out, ungraded(exercise, Person(""))) as record:
        recognise_old_reports(record, templates_folder(course))
        yield Classroom(record, exercise, options, course)


def adopt_rules(record: Record, from_file: Rules | None, flags: RuleFlags) -> Rules:
    """Store the rules. For each one, a flag or an edit of course.toml replaces what came before.

    `from_file` is None if there is no course.toml.
    """
    seen = record.fact("course.toml", Rules, Rules())
    edits = {k: v for k, v in asdict(from_file or seen).items() if v != getattr(seen, k)}
    rules = replace(record.rules, **edits | {k: v for k, v in flags.items() if v is not None})
    _ = rules.zone, rules.deadline  # Refuse a bad one before it is stored.
    with record.transaction():
        record.set_fact("course.toml", from_file or seen)
        record.set_fact("rules", rules)
    return rules
