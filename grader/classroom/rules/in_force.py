"""Putting course.toml, the rosters and a command's flags in force, for the whole term at once.

For each rule, a flag or an edit of the file replaces what came before.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from msgspec.structs import asdict, replace

from grader.base.errors import UserError
from grader.classroom.changes import Account
from grader.classroom.class_list import follow_rosters
from grader.classroom.exercise_state import opening_of, set_opening
from grader.classroom.grading import retry_closed
from grader.classroom.groups import follow_table, regroup
from grader.classroom.marks.rubric import RubricChoices, follow_rubric
from grader.classroom.rules.sources import course_of, course_with, settings_of
from grader.course.course import Course
from grader.course.exercise import Exercise
from grader.course.overrides import Overrides
from grader.course.settings import FILE, Settings
from grader.grading.scoring import ungraded
from grader.lms.roster.roster import is_worksheet
from grader.record.facts import Facts
from grader.record.opening import record_in
from grader.record.record import Record
from grader.record.recovering import catch_up
from grader.record.term import Term
from grader.scores.result import Person
from grader.scores.rules import GitPolicy, Rules, is_in_section

RuleFlags = Mapping[str, Any]  # fields of `Rules`; a value is None if its flag was not given
_POLICY = ("late", "style", "git", "slips", "rubric", "section_due")  # no flag sets these


@dataclass(frozen=True, kw_only=True)
class RulesRequest:
    out: Path | None = None  # with `exercise`: the one that the command is about. It may be new
    exercise: str = ""
    course: Path | None = None
    flags: RuleFlags = field(default_factory=dict)
    reads_class_list: bool = True
    has_download: bool = False
    rubric: RubricChoices | None = None  # for `out`
    settings: Settings | None = None  # as course.toml is about to have them


def put_in_force(term: Term, request: RulesRequest, account: Account) -> Record | None:
    """Within a `change`. Return the record of `request.out`. Call `write_back` after it."""
    settings = request.settings or settings_of(term, request.course)
    flags = _sorted_rosters({k: v for k, v in request.flags.items() if v is not None}, request)
    is_other_file = _note_file(term, settings, account)
    own = _own_record(term, request, account) if request.out else None
    records = [own if own and own.id == one.id else one for one in term.records()]
    classes = {record.id: record.students() for record in records}

    old = term_rules(term)
    shared = ("timezone", "rosters") if request.reads_class_list else ("timezone",)
    stated = {name: getattr(settings, name) for name in shared} if settings.path else {}
    whole = replace(old, **_edits(term.facts, stated, is_other_file) | _only(flags, shared))
    _ = whole.zone
    term.facts.set("rules", whole)
    if old.timezone not in ("", whole.timezone):
        account.lines.append(
            f"The time zone changes from {old.timezone} to {whole.timezone or 'none'}."
        )
    if request.reads_class_list:
        follow_rosters(term, whole.rosters, old.rosters, account, "rosters" in flags)

    for record in records:
        was = record.rules
        given = flags if record is own else _only(flags, ["timezone"])
        try:
            exercise = _exercise(record, request.course, settings, record is own)
            _follow_file(record, exercise, settings, given, whole, record is own, is_other_file)
            follow_rubric(record, was.rubric, request.rubric if record is own else None, account)
            if record.rules.opens not in ("", was.opens) and opening_of(record).state == "hidden":
                set_opening(record, replace(opening_of(record), state="open"))
            follow_table(record, was.groups, account, "groups" in given)
        except UserError as error:
            if record is own or "timezone" in flags:
                raise
            account.warnings.append(f"{record.name}: {error}")
    for record in records:
        regroup(record, classes[record.id], account)
        retry_closed(record)
    if own:
        account.notes += _unused_sections(own)
    if request.reads_class_list and settings.path:
        term.facts.set("_files followed", files_stamp(term))
    if term.facts.get("_unplaced", bool, False):
        catch_up(term, everything=True)
    return own


def term_rules(term: Term) -> Rules:
    """Those that are the whole term's: the time zone and the rosters."""
    return term.facts.get("rules", Rules, Rules())


def files_stamp(term: Term) -> list[int]:
    """It changes whenever course.toml or a roster is saved."""
    files = [term.facts.path("_settings"), *map(Path, term_rules(term).rosters)]
    return [file.stat().st_mtime_ns for file in files if file and file.is_file()]


def _sorted_rosters(flags: dict[str, Any], request: RulesRequest) -> dict[str, Any]:
    """Moodle's worksheets belong to a download, and all other rosters to the term."""
    if not request.has_download or not (rosters := flags.pop("rosters", None)):
        return flags
    worksheets = tuple(name for name in rosters if is_worksheet(Path(name)))
    others = tuple(name for name in rosters if name not in worksheets)
    return flags | {"worksheets": worksheets} | ({"rosters": others} if others else {})


def _note_file(term: Term, settings: Settings, account: Account) -> bool:
    """Return whether the settings are from another file than the last time."""
    last, path = term.facts.path("_settings"), settings.path and settings.path.resolve()
    if path:
        term.facts.set_path("_settings", path)
        if Path(FILE).is_file() and Path(FILE).resolve() != path and not term.is_lone:
            account.notes.append(f"The term's settings are in {path}, so ./{FILE} is not used.")
    return path != last


def _own_record(term: Term, request: RulesRequest, account: Account) -> Record:
    assert request.out
    out = request.out.resolve()
    if record := record_in(term, out):
        if request.exercise not in ("", record.blank.exercise):
            known = record.blank.exercise
            raise UserError(
                f"{request.out} holds the grades for {known}. Choose another --out folder."
            )
        if record.is_removed:
            record.set_removed(False)
            account.lines.append(f"{record.name} is in the term again.")
        return record
    exercise = Course.open(request.course).exercise(request.exercise)
    record = term.add_record(out.name)
    record.facts.set("_blank", ungraded(exercise, Person("")))
    record.set_rules(Rules(timezone=term_rules(term).timezone))
    return record


def _exercise(record: Record, course: Path | None, settings: Settings, is_own: bool) -> Exercise:
    name = record.blank.exercise
    course = (course if is_own else course_with(course, name)) or course_of(record)
    exercise = Course.open(course).exercise(name)
    kept = record.facts.get("overrides", Overrides, Overrides())
    exercise = exercise.overridden(settings.overrides(exercise) if settings.path else kept)
    record.facts.set_path("course", course)
    record.facts.set("overrides", exercise.overrides)
    if record.facts.set("_blank", ungraded(exercise, Person(""))):
        record.forget()
        record.score_changed()
    return exercise


def _follow_file(
    record: Record,
    exercise: Exercise,
    settings: Settings,
    flags: dict[str, Any],
    whole: Rules,
    is_own: bool,
    is_other_file: bool,
) -> None:
    stated = asdict(settings.rules(exercise)) if settings.path else {}
    stated = {
        name: value for name, value in stated.items() if name not in ("rosters", "worksheets")
    }
    stated["rubric"] = exercise.rubric
    if exercise.manifest.git_credit is False:
        stated["git"] = GitPolicy(0)
    seen = record.facts.get("_seen", Rules, Rules())
    edits = _edits(record.facts, stated, is_other_file)
    if is_own and not is_other_file:
        edits |= _only(stated, _POLICY)
    elif not is_own and record.facts.get("_has own policy", bool, False):
        # It was a lone OUT. Becoming part of a term is no reason for its scores to move.
        edits = _only(edits, ["due", "opens", "closes", "groups"])
    rules = replace(record.rules, **edits | flags | {"rosters": whole.rosters})
    try:
        rules.check_times()
    except UserError:
        record.facts.set("_seen", seen)
        raise
    if record.facts.get("_has own policy", bool, False):
        record.facts.set("_has own policy", False)
    record.set_rules(rules)


def _edits(facts: Facts, stated: dict[str, Any], is_other_file: bool) -> dict[str, Any]:
    """What the file says that it did not say before. Another file's silence changes nothing."""
    seen, unset = facts.get("_seen", Rules, Rules()), Rules()
    facts.set("_seen", replace(seen, **stated))
    return {
        name: value
        for name, value in stated.items()
        if value != getattr(seen, name) and not (is_other_file and value == getattr(unset, name))
    }


def _only(values: Mapping[str, Any], names: Collection[str]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name in names}


def _unused_sections(record: Record) -> list[str]:
    students = record.students() if record.rules.section_due else []
    return [
        f"Nobody is in the section {name!r}, so its due date is not used. Spell it as a roster "
        'does in its column "Section".'
        for name in record.rules.section_due
        if students and not any(is_in_section(name, student.sections) for student in students)
    ]
