"""Opening a class for grading, and putting its rules and rosters in force."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msgspec.structs import asdict, replace

from grader.base.text import listed
from grader.classroom.opening import keeping_hints, remember_options
from grader.classroom.origins import remember
from grader.course.exercise import Exercise
from grader.course.settings import Settings
from grader.grading.scoring import ungraded
from grader.judge.session.options import Options
from grader.lms.roster.groups import Groups, read_groups
from grader.lms.roster.roster import Roster, read_rosters
from grader.mail.reports import recognise_old_reports, templates_folder
from grader.record.locks import Lock, grading_alone
from grader.record.record import Record
from grader.scores.result import Person
from grader.scores.rules import Rules, is_in_section

RuleFlags = Mapping[str, Any]  # fields of `Rules`; a value is None if its flag was not given


@dataclass(frozen=True)
class Classroom:
    """A class that this process alone is grading."""

    record: Record
    exercise: Exercise
    options: Options
    course: Path | None  # None for the bundled course

    def adopt_settings(self, settings: Settings, flags: RuleFlags) -> None:
        from_file = settings.rules(self.exercise) if settings.path else None
        with self.record.transaction():
            adopt_rules(self.record, from_file, {**flags, "rubric": self.exercise.rubric})
            remember(self.record, self.course, settings, self.exercise)

    def read_class_list(self) -> tuple[Roster | None, Groups, list[str]]:
        """The roster if there is one, the groups, and warnings."""
        record, roster = self.record, self._read_roster()
        path, warnings = record.rules.groups, list(roster.warnings if roster else ())
        members = [student for student in (roster.students if roster else ()) if student.group]
        if path and path == record.fact("groups read", str, "") and not Path(path).exists():
            members = [student for student in record.students() if student.group]
            warnings.append(f"{path} is gone, so the groups stay as they were.")
        elif path:
            former = Roster(record.students(former_too=True))
            listed_members, more = read_groups(Path(path), roster, former)
            members, warnings = members + listed_members, warnings + more
        record.set_fact("groups read", path)
        groups = {student.id: student for student in members}
        if roster is None:
            return None, Groups(groups.values()), warnings
        roster = Roster(replace(s, group=groups.get(s.id, s).group) for s in roster.students)
        for name in record.rules.section_due:
            if not any(is_in_section(name, student.sections) for student in roster.students):
                warnings.append(
                    f"Nobody is in the section {name!r}, so its due date is not used. Spell it "
                    'as a roster does in its column "Section".'
                )
        return roster, Groups(roster.students), warnings

    def _read_roster(self) -> Roster | None:
        """The class list from the rosters in force, with warnings. None if there are no rosters."""
        record, rules = self.record, self.record.rules
        before = record.fact("rosters read", tuple[str, ...], ())
        lost = [name for name in rules.rosters if not Path(name).exists()]
        if lost and rules.rosters == before:
            warning = f"{lost[0]} is gone, so the class list stays as it was."
            kept = record.students()
            if record.fact("groups read", str, ""):  # that table is read anew
                kept = [replace(student, group="") for student in kept]
            return Roster(kept, [warning])
        record.set_fact("rosters read", rules.rosters)
        if not rules.rosters:
            return None
        roster = read_rosters(map(Path, rules.rosters), rules.zone)
        in_use = {Path(name).name for name in rules.rosters}  # perhaps in a copy of their folder
        if dropped := [Path(name).name for name in before if Path(name).name not in in_use]:
            warning = (
                f"No longer used as a roster: {listed(dropped)}. "
                "To join rosters, give --roster once for each."
            )
            return Roster(roster.students, [warning, *roster.warnings])
        return roster

    def dropped_flags(self, others: dict[str, bool] | None = None) -> list[str]:
        """Warn of each grading flag that the last run had and this one lacks."""
        dropped = remember_options(self.record, self.options, others or {})
        return [f"The last run used {flag}, and this one does not." for flag in dropped]


@contextmanager
def open_classroom(
    out: Path, exercise: Exercise, options: Options, course: Path | None, lock: Lock = grading_alone
) -> Iterator[Classroom]:
    """Open or start the class in `out`. Only one process at a time can."""
    with lock(out), Record.create(out, ungraded(exercise, Person(""))) as record:
        recognise_old_reports(record, templates_folder(course))
        yield Classroom(record, exercise, keeping_hints(record, options), course)


def adopt_rules(record: Record, from_file: Rules | None, flags: RuleFlags) -> Rules:
    """Store the rules. For each one, a flag or an edit of course.toml replaces what came before.

    `from_file` is None if there is no course.toml.
    """
    seen = record.fact("course.toml", Rules, Rules())
    edits = {k: v for k, v in asdict(from_file or seen).items() if v != getattr(seen, k)}
    rules = replace(record.rules, **edits | {k: v for k, v in flags.items() if v is not None})
    for own in (rules, *rules.by_section.values()):
        _ = own.zone, own.deadline  # Refuse a bad one before it is stored.
    with record.transaction():
        record.set_fact("course.toml", from_file or seen)
        record.set_fact("rules", rules)
    return rules
