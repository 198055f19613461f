"""Extensions and changes made by hand. They stay in force through every regrade."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from msgspec.structs import replace

from grader.base.due_dates import show_time
from grader.base.errors import UserError
from grader.classroom.exercise_state import feedback_of, was_open
from grader.classroom.grading import retry_closed
from grader.classroom.marks.giving import Marks, store_marks
from grader.classroom.publishing import score_text
from grader.classroom.timetable import is_over
from grader.lms.roster.groups import Groups
from grader.lms.roster.member import ClassMember
from grader.lms.roster.roster import Roster
from grader.record.attempts import Attempt
from grader.record.counting import contenders
from grader.record.record import Record
from grader.record.results import allowance_of
from grader.scores.adjustments import concern_of
from grader.scores.marking import CODE_CHANGED
from grader.scores.result import Points, Result
from grader.scores.rules import FIRST_WORK, Change, Rules
from grader.text import one_line, plural


@dataclass(frozen=True)
class AdjustRequest:
    student: str | None  # an id, username, address or name, or the name of a group
    days: int | None = None
    due: str | None = None
    submitted: str | None = None
    points: Points | None = None
    reason: str = ""
    undo: int | None = None
    score: Points | None = None  # in place of all else
    excuse: bool = False
    accept: bool = False  # the score stands, although the work needs attention
    pick: int | None = None  # the number of the attempt that is to count
    attempt: int | None = None  # that of the one which `points` and `submitted` belong to
    for_student: bool = False  # `points` hold for any attempt, later ones too
    whole_group: bool = False
    history: bool = False  # also list what was taken back, and who did what when
    author: str = ""


@dataclass
class AdjustResult:
    listing: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    changed: list[tuple[str, Result]] = field(default_factory=list)  # with a line on each score


def adjust(record: Record, request: AdjustRequest) -> AdjustResult:
    """Make the changes that are asked for, if any."""
    done, rules, students = AdjustResult(), record.rules, record.students()
    if request.student is not None:
        students = whom(record, request.student, request.whole_group)
    wanted = [_changes(rules.for_sections(student.sections), request) for student in students]
    if any(wanted) or request.accept or request.pick or request.undo is not None:
        if request.student is None:
            raise UserError("Name the student: grader adjust OUT STUDENT ...")
        with record.term.transaction():
            was_shown = was_open(record) and is_over(record)
            before = [score_text(record.result(student, summary=True)) for student in students]
            if request.undo is not None:
                _undo(record, students, request.undo, request.author)
            for student, changes in zip(students, wanted, strict=True):
                done.remarks += _store(
                    record, student, _placed(record, student, changes, request), request.author
                )
                record.term.settle()
                retry_closed(record)
                if request.accept:
                    _accept(record, student, request)
        if was_shown and not is_over(record) and feedback_of(record) == "later":
            done.remarks.append(
                "They can hand in again. The class could see the hidden checks' answers since the "
                "close, and those are hidden again now."
            )
        for student, old in zip(students, before, strict=True):
            new = score_text(result := record.result(student))
            score = f"{old} -> {new}" if old != new else f"still {new}"
            done.changed.append((f"{one_line(student.label)}: {score}", result))
    elif request.reason:
        raise UserError(
            "Say what to change, with --days, --due, --submitted, --points, --set, --pick or "
            "--excuse."
        )
    done.listing = _listing(record, students, request.history)
    return done


def whom(record: Record, key: str, whole_group: bool) -> list[ClassMember]:
    """The student that a user typed, or the members of their group, or of the group so named."""
    roster = Roster(record.students())
    groups = Groups(roster.students)
    if not (roster.holders(key) or roster.named(key)) and (group := groups.named(key)):
        return groups.members[group]
    student = roster.require(key)
    return record.members(student) if whole_group else [student]


def _changes(rules: Rules, request: AdjustRequest) -> list[Change]:
    if request.days and request.due:
        raise UserError("Give an extension with either --days or --due.")
    changes, reason = [], request.reason
    if request.days:
        changes.append(Change("extension", reason, days=request.days))
    if request.due:
        time = rules.moment(request.due)
        if rules.deadline and time.timestamp() <= rules.deadline.timestamp():
            raise UserError(f"An extension must end after the class's date. {rules.describe_due()}")
        changes.append(Change("extension", reason, time=time))
    if request.submitted:
        if not rules.due:
            raise UserError("The class has no due date. Run `grader batch` with --due first.")
        changes.append(Change("submitted", reason, time=rules.moment(request.submitted)))
    if request.points is not None:
        changes.append(Change("points", reason, points=request.points))
    if request.score is not None:
        if request.score < 0 or request.points is not None:
            raise UserError("Give --set a score of 0 or more, and leave out --points.")
        changes.append(Change("set", reason, points=request.score))
    if request.excuse:
        changes.append(Change("excused", reason))
    if (changes or request.pick) and not reason:
        raise UserError('Add the reason, which the student will see: --reason "..."')
    return changes


def _placed(
    record: Record, student: ClassMember, changes: list[Change], request: AdjustRequest
) -> Iterator[Change]:
    """Each change with the work that it belongs to."""
    attempts, counts = record.attempts.of(student), record.attempts.counting(student)

    def numbered(number: int) -> Attempt:
        if not (0 < number <= len(attempts) and attempts[number - 1].digest):
            raise UserError(
                f"{student.label} has no attempt {number} with files. They have "
                f"{plural(len(attempts), 'attempt')}, numbered from 1."
            )
        return attempts[number - 1]

    named = numbered(request.attempt) if request.attempt else None
    for change in changes:
        if change.kind == "submitted":
            work = named or next(iter(contenders(record, student)), None)
            change = replace(change, works=((work and work.digest) or FIRST_WORK,))
        elif change.kind == "points" and (work := named or counts) and work.digest:
            # Else an attempt that is there already would take over, and undo a deduction.
            works = attempts if change.points < 0 and not named else [work]
            digests = tuple(dict.fromkeys(one.digest for one in works if one.digest))
            change = replace(change, works=() if request.for_student else digests)
        elif change.kind == "points":
            change = replace(change, is_grade=True)
        yield change
    if request.pick:
        names = dict.fromkeys(one.name for one in (numbered(request.pick), *attempts))
        yield Change("pick", request.reason, works=tuple(names))


def _accept(record: Record, student: ClassMember, request: AdjustRequest) -> None:
    result = record.result(student)
    if not result.has_points:
        raise UserError(f"{student.label} has no score to accept. Set one, or excuse them.")
    if CODE_CHANGED in result.attention:  # else the student would not see the marks that count
        store_marks(record, [student], Marks(confirm=True), request.author)
        result = record.result(student)
    if result.attention:
        change = Change("accepted", request.reason or "It stands", concern=concern_of(result))
        list(_store(record, student, [change], request.author))


def _undo(record: Record, students: list[ClassMember], number: int, author: str) -> None:
    """Take back one adjustment, and the same one of each other student here."""
    log = record.adjustments
    changes = {n: (s, change) for s in students for n, change in log.in_force(s).items()}
    if number not in changes:
        raise UserError(
            f"{students[0].label} has no adjustment #{number}. `grader adjust OUT` lists them."
        )
    for other, (student, change) in changes.items():
        if replace(change, works=()) == replace(changes[number][1], works=()) and (
            other == number or student != changes[number][0]
        ):
            log.undo(student, other)
            what = f"{record.name}: took back adjustment {other}, of {student.label}."
            record.term.history.add(author, what)


def _store(
    record: Record, student: ClassMember, changes: Iterable[Change], author: str
) -> Iterator[str]:
    """Store the changes, and yield a remark on each that repeats or replaces an earlier one."""
    for change in changes:
        earlier = record.adjustments.in_force(student)
        if change in earlier.values():
            yield "That is recorded already, and counts once."
            continue
        new = record.adjustments.add(student, change, author)
        what = f"{student.label}: {describe(record, student, change)} ({change.reason})"
        record.term.history.add(author, f"{record.name}: {what}.")
        for number, old in earlier.items():
            is_same_work = not (old.works and change.works) or bool({*old.works} & {*change.works})
            repeated = replace(old, is_grade=change.is_grade, works=change.works) == change
            is_renewed = repeated or old.kind == change.kind != "points"
            if is_renewed and (is_same_work or FIRST_WORK in old.works):
                yield f"This replaces #{number}."
                record.adjustments.undo(student, number, new)
            elif old.kind in ("set", "excused") and change.kind != "excused":
                yield f"It moves no score until #{number} is taken back (--undo {number})."


def _listing(record: Record, students: list[ClassMember], history: bool) -> list[str]:
    current, ended = [], []
    for student in students:
        label = one_line(student.label)
        for past in record.adjustments.history(student):
            what = describe(record, student, past.change)
            line = f"#{past.number}  {label}: {what} ({past.change.reason})"
            if history:
                line += f", made {past.recorded[:10]} by {one_line(past.author) or 'someone'}"
            if past.replaced_by:
                ended.append(f"  {line}, replaced by #{past.replaced_by}")
            elif not past.undone:
                current.append(line)
            elif history:
                ended.append(f"  {line}, taken back {past.undone[:10]}")
        if days := allowance_of(record, student).days:
            current.append(f"    {label}: accommodation of {plural(days, 'day')}, for the term")
    return (current or ["No adjustments."]) + (["No longer in force:", *ended] if ended else [])


def describe(record: Record, student: ClassMember, change: Change) -> str:
    """With the attempt that it belongs to, if the student has others."""
    attempts = record.attempts.of(student) if change.works else []
    if change.kind == "pick":
        numbers = [n for n, one in enumerate(attempts, 1) if one.name == change.works[0]]
        return f"attempt {numbers[0]} counts" if numbers else "an attempt that is gone counts"
    text = _describe(change, record.rules)
    own = [str(n) for n, one in enumerate(attempts, 1) if one.digest in change.works]
    if change.kind == "points" and not (change.works or change.is_grade):
        return f"{text} on any attempt"
    return f"{text} on attempt {', '.join(own)}" if 0 < len(own) < len(attempts) else text


def _describe(change: Change, rules: Rules) -> str:
    if change.kind == "points":
        return f"{change.points:+} points"
    if change.kind == "accepted":
        return "needs no more attention"
    if change.kind in ("set", "excused"):
        return "excused" if change.kind == "excused" else f"score set to {change.points}"
    if change.time is None:
        return f"extension of {plural(change.days, 'day')}"
    time = show_time(change.time, rules.zone) if rules.zone else change.time.isoformat()
    return f"extension to {time}" if change.kind == "extension" else f"submitted {time}"
