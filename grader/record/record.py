"""One exercise of a term, as it is stored. Scores are worked out on reading, never stored."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from grader.lms.roster.member import ClassMember
from grader.record.adjustment_log import AdjustmentLog
from grader.record.attempts import Attempt, AttemptLog
from grader.record.counting import contenders, which_counts
from grader.record.database import as_json
from grader.record.deliveries import Deliveries
from grader.record.facts import Facts, raise_version
from grader.record.mail_log import MailLog
from grader.record.marking_log import MarkingLog
from grader.record.queue import Task
from grader.record.regrade_log import RegradeLog
from grader.record.results import allowance_of, result_of
from grader.record.schema import CHANGED
from grader.scores.hiding import Sight
from grader.scores.lateness import lateness, own_deadline
from grader.scores.marking import Item
from grader.scores.result import Points, Result, exact, rounded
from grader.scores.rules import FIRST_WORK, Change, Rules

if TYPE_CHECKING:
    from grader.record.term import Term

_SEATED = "FROM seats JOIN people ON key = person WHERE exercise = ? AND enrolled AND NOT left_out"


class Seat(Struct, frozen=True, omit_defaults=True):
    """What is known of one person on one exercise alone."""

    table_group: str = ""  # from the table of groups
    lms_group: str = ""  # from a download or its worksheet
    lms_ids: dict[str, str] = {}  # as a download has them
    entries: tuple[str, ...] = ()  # of downloads, that the instructor has said are theirs
    is_carried_over: bool = False  # from an earlier term, as it seems


class Written(NamedTuple):
    """The report files that were last written for one person."""

    folder: str | None
    stamp: str | None  # a hash of them
    score: str | None
    stale: int = 0


class Record:
    """It reads the exercise's rules once, so do not keep one for long without `forget`."""

    def __init__(self, term: "Term", id: int, name: str) -> None:
        self.term, self.id = term, id
        self.out: Path = term.folder if term.is_lone else term.folder / name
        self.name = self.out.name if term.is_lone else name
        self.facts, self.attempts = Facts(term, id), AttemptLog(term, id)
        self.adjustments, self.marking = AdjustmentLog(term, id), MarkingLog(term, id)
        self.regrades, self.mail = RegradeLog(term, id), MailLog(term, id, self.name)
        self.deliveries = Deliveries(term, id)

    @cached_property
    def blank(self) -> Result:
        """The result of handing in nothing."""
        query = "SELECT value FROM facts WHERE exercise = ? AND name = '_blank'"
        return self.term.decoded(self.term.value(query, self.id), Result)

    @cached_property
    def rules(self) -> Rules:
        return self.facts.get("rules", Rules, Rules())

    @property
    def full_marks(self) -> Points:
        """Of the checks and the rubric together."""
        return rounded(sum(map(exact, self.rules.rubric.values()), exact(self.blank.max_points)))

    def forget(self) -> None:
        """Read the rules anew when they are next needed."""
        for name in ("blank", "rules", "earlier", "marks_released", "items"):
            vars(self).pop(name, None)

    def without_late_penalty(self) -> "Record":
        """The same exercise, for reading scores from which lateness takes nothing."""
        other = Record(self.term, self.id, self.name)
        other.rules = replace(self.rules, late=replace(self.rules.late, percent_per_day=0))
        return other

    def set_rules(self, rules: Rules) -> None:
        self.forget()
        if self.facts.set("rules", rules):
            self.term.score_changed(exercise=None if rules.late.slip_days else self.id)

    @cached_property
    def earlier(self) -> list["Record"]:
        """The exercises that spend slip days before this one."""
        own = self.rules.order(self.name)
        return [one for one in self.term.records() if one.rules.order(one.name) < own]

    @cached_property
    def marks_released(self) -> bool:
        return self.facts.get("marks released", bool, False)

    @cached_property
    def items(self) -> dict[int, Item]:
        """The rubric's, by id."""
        return {item.id: item for item in self.facts.get("items", list[Item], [])}

    @property
    def is_removed(self) -> bool:
        return bool(self.term.value("SELECT removed FROM exercises WHERE id = ?", self.id))

    def set_removed(self, removed: bool) -> None:
        if removed != self.is_removed:
            self.term.execute("UPDATE exercises SET removed = ? WHERE id = ?", removed, self.id)
            self.term.score_changed()
            raise_version(self.term)

    def rename(self, name: str) -> None:
        self.term.execute("UPDATE exercises SET out = ? WHERE id = ?", name, self.id)
        raise_version(self.term)

    def students(self) -> list[ClassMember]:
        """The class, each with their group on this exercise, in order of id."""
        return self._students("ORDER BY id")

    def student(self, key: int) -> ClassMember | None:
        """None for one who is not in the class."""
        return next(iter(self._students("AND person = ?", key)), None)

    def has_id(self, id: str) -> bool:
        """Whether someone in the class has it, in any letter case."""
        return bool(self._students("AND id = ? COLLATE NOCASE", id))

    def with_work(self) -> list[ClassMember]:
        """The students who have files that count, in order of id."""
        has_files = "(SELECT state FROM attempts WHERE id = seats.attempt) != 'refused'"
        return self._students(f"AND {has_files} ORDER BY id")

    def with_more_time(self) -> list[ClassMember]:
        """Those who have an extension or an accommodation."""
        granted = "SELECT person FROM accommodations WHERE ended IS NULL UNION SELECT person FROM "
        granted += (
            "adjustments WHERE exercise = ?1 AND undone IS NULL AND change LIKE '%extension%'"
        )
        return self._students(f"AND person IN ({granted})")

    def members(self, student: ClassMember) -> list[ClassMember]:
        """The student, and then the others of their group."""
        others = "AND team = ? AND person != ? ORDER BY id", student.group, student.key
        return [student, *(self._students(*others) if student.group else ())]

    def seats(self) -> dict[int, Seat]:
        """By person, in the class or not."""
        rows = self.term.execute("SELECT person, seat FROM seats WHERE exercise = ?", self.id)
        return {key: self.term.decoded(text, Seat) for key, text in rows}

    def seat(self, student: ClassMember) -> Seat:
        query = "SELECT seat FROM seats WHERE exercise = ? AND person = ?"
        return self.term.decoded(self.term.value(query, self.id, student.key), Seat)

    def set_seat(self, student: ClassMember, **changes: Any) -> None:
        """After a change of a group, call `regroup`."""
        if (new := replace(old := self.seat(student), **changes)) != old:
            self._set(student, "seat", as_json(new))

    def regroup(self) -> None:
        """The table of groups comes first, then a download's groups, then the class list's."""
        team = """coalesce(
            json_extract(seat, '$.table_group'), json_extract(seat, '$.lms_group'),
            (SELECT json_extract(member, '$.group') FROM people WHERE key = person), '')"""
        differs = f"WHERE exercise = ? AND team != {team}"
        if self.term.value(f"SELECT 1 FROM seats {differs}", self.id):
            self.term.execute(f"UPDATE seats SET team = {team} {differs}", self.id)
            raise_version(self.term)
            self.score_changed()

    def attention(self, student: ClassMember) -> str:
        """Why the instructor has to look at a student, apart from their result."""
        query = "SELECT attention FROM seats WHERE exercise = ? AND person = ?"
        return self.term.value(query, self.id, student.key) or ""

    def set_attention(self, student: ClassMember, reason: str) -> None:
        if reason != self.attention(student):
            self._set(student, "attention", reason)
            self.score_changed(student)

    def take_in(self, student: ClassMember | None = None) -> None:
        """Let the exercise count for one, or all, who were not in it when OUTs became a term."""
        where = "WHERE exercise = ? AND person = coalesce(?, person) AND left_out"
        if self.term.value(f"SELECT 1 FROM seats {where}", self.id, student and student.key):
            update = f"UPDATE seats SET left_out = 0, {CHANGED} {where}"
            self.term.execute(update, self.id, student and student.key)
            raise_version(self.term)

    def recount(self, student: ClassMember) -> Attempt | None:
        """Work out anew which attempt counts. Call it after a change of the student's shares."""
        before, running = self.attempts.counting(student), contenders(self, student)
        new = which_counts(self, student, running)
        for attempt in running:
            if attempt.state == "waiting" and not attempt.task:
                self.term.queue.add(attempt.id, Task.DOWNLOAD)
        if (new and new.id) != (before and before.id):
            self._set(student, "attempt", new and new.id)
            rules = self.rules.for_sections(student.sections)
            if any(one and lateness(rules, one.arrival).days for one in (before, new)):
                self.term.slip_days_changed(student.key)
            for member in self.members(student):
                self.score_changed(member)
        return new

    def outdated(self, key: str) -> list[Attempt]:
        """The attempts that count or could, and have no grade under `key`."""
        found = {one.id: one for student in self.students() for one in contenders(self, student)}
        keys = self.attempts.keys()
        return [
            one
            for id, one in sorted(found.items())
            if one.state != "refused" and (one.state != "graded" or keys.get(id) != key)
        ]

    def changes(self, student: ClassMember, attempt: Attempt) -> list[Change]:
        """The adjustments in force that belong to the student, or to this attempt."""
        changes, own = self.adjustments.in_force(student).values(), {attempt.digest}
        if any(FIRST_WORK in change.works for change in changes):
            first = next((one.digest for one in self.attempts.of(student) if one.digest), "")
            own |= {FIRST_WORK} if first == attempt.digest else set()
        return [change for change in changes if not change.works or own & {*change.works}]

    def score_changed(self, student: ClassMember | None = None) -> None:
        self.term.score_changed(student.key if student else None, self.id)

    def move(self, old: ClassMember, new: ClassMember) -> None:
        """Give one person's adjustments and marks on this exercise to another."""
        for table in ("adjustments", "marking"):
            update = f"UPDATE {table} SET person = ? WHERE person = ? AND exercise = ?"
            self.term.execute(update, new.key, old.key, self.id)
        self.term.score_changed(new.key)

    def files(self, student: ClassMember) -> dict[str, bytes]:
        """Those of the attempt that counts."""
        attempt = self.attempts.counting(student)
        return self.attempts.submission(attempt.digest).files if attempt and attempt.digest else {}

    def handed_in(self, student: ClassMember) -> dict[str, bytes]:
        """The same, with a notebook in place of the Python file that was made from it."""
        attempt = self.attempts.counting(student)
        digest = attempt and attempt.digest
        return self.attempts.submission(digest).handed_in if digest else {}

    def deadline(self, student: ClassMember) -> datetime | None:
        """When this student's work is due, with all that they have been granted."""
        changes = list(self.adjustments.in_force(student).values())
        allowance = allowance_of(self, student)
        return own_deadline(self.rules.for_sections(student.sections), changes, allowance)

    def result(
        self,
        student: ClassMember,
        attempt: Attempt | None = None,
        *,
        for_student: bool = False,
        summary: bool = False,
        sight: Sight | None = None,
    ) -> Result:
        """See `result_of`."""
        return result_of(self, student, attempt, for_student, summary, sight)

    def results(self, summary: bool = False) -> Iterator[tuple[ClassMember, Result]]:
        """Every student's final result, one at a time, in order of id."""
        return ((student, self.result(student, summary=summary)) for student in self.students())

    def written(self, which: str = "1") -> dict[int, Written]:
        """By person, in the class or not."""
        query = "SELECT person, folder, stamp, score, stale FROM seats WHERE exercise = ?"
        rows = self.term.execute(f"{query} AND {which}", self.id)
        return {key: Written(*rest) for key, *rest in rows}

    def stale_seats(self) -> dict[int, int]:
        """By person, a number that rises whenever their result may have changed."""
        return {key: written.stale for key, written in self.written("stale").items()}

    def due_reports(self, everyone: bool) -> dict[int, Written]:
        """The stale ones, or else `everyone`'s, except where the work is about to be graded."""
        waits = f"(SELECT 1 FROM attempts WHERE id = seats.attempt AND task >= {Task.DOWNLOAD:d})"
        return self.written(f"{'1' if everyone else 'stale'} AND {waits} IS NULL")

    def set_written(self, done: Sequence[tuple[int, Written]]) -> None:
        """Each `stale` is as it was read, so that a change since then is not forgotten."""
        with self.term.transaction():
            for key, written in done:
                query = "SELECT stamp FROM seats WHERE exercise = ? AND person = ?"
                if self.term.value(query, self.id, key) != written.stamp:
                    self.overview_changed()
                self.term.execute(
                    "UPDATE seats SET folder = ?, stamp = ?, score = ?, "
                    "stale = (stale != ?) * stale WHERE exercise = ? AND person = ?",
                    *(*written, self.id, key),
                )

    @property
    def stale(self) -> int:
        """Not 0 while the overview and grades.csv are behind the record."""
        return int(self.term.value("SELECT stale FROM exercises WHERE id = ?", self.id))

    def set_fresh(self, stale: int) -> None:
        update = "UPDATE exercises SET stale = 0 WHERE id = ? AND stale = ? AND stale"
        self.term.execute(update, self.id, stale)

    def overview_changed(self) -> None:
        self.term.execute("UPDATE exercises SET stale = stale + 1 WHERE id = ?", self.id)

    def _students(self, rest: str, *values: object) -> list[ClassMember]:
        rows = self.term.execute(f"SELECT member, key, team {_SEATED} {rest}", self.id, *values)
        decoded = self.term.decoded
        return [replace(decoded(text, ClassMember), key=k, group=group) for text, k, group in rows]

    def _set(self, student: ClassMember, column: str, value: object) -> None:
        update = f"UPDATE seats SET {column} = ? WHERE exercise = ? AND person = ?"
        self.term.execute(update, value, self.id, student.key)
