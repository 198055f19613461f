"""Reading a download for one exercise: whose each entry is, and its files. Nothing is stored."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from grader.base.errors import Refused, UserError
from grader.classroom.class_list import has_class_list
from grader.course.exercise import Exercise
from grader.intake.submission import Submission, prepare
from grader.lms.download.download import Download, StudentUpload
from grader.lms.download.reading import read_class
from grader.lms.roster.groups import Groups
from grader.lms.roster.member import ClassMember
from grader.lms.roster.people import Doubt, completed, recognise, with_free_id
from grader.lms.roster.roster import Roster, is_worksheet, read_rosters
from grader.record.attempts import Attempt, packed
from grader.record.record import Record
from grader.scores.rules import Arrival, Rules
from grader.text import printable

_STALE_TIME = (
    "Lateness is not known: their files have changed, but their time in the grading worksheet has "
    "not. Download the worksheet again and give it with --roster, or record the time with "
    "`grader adjust OUT STUDENT --submitted TIME`."
)


@dataclass(frozen=True)
class ClassState:
    """All of the record that decides whose work an entry is."""

    rules: Rules
    has_list: bool
    students: list[ClassMember]  # with the groups of a table or the class list
    former: list[ClassMember]
    matches: dict[str, str]  # as --match would give them

    @classmethod
    def of(cls, record: Record) -> "ClassState":
        term, seats = record.term, record.seats()
        students = [replace(s, group=seats[s.key].table_group or s.group) for s in term.people()]
        matches = {entry: s.id for s in students for entry in seats[s.key].entries}
        matches |= record.facts.get("matches", dict[str, str], {})
        return cls(record.rules, has_class_list(term), students, term.people(False), matches)


@dataclass
class Incoming:
    origin: str
    download: Download
    attempts: list[Attempt]  # one for each of the download's uploads
    files: Path  # a folder with each packed submission, under its digest
    worksheets: tuple[str, ...]
    on_worksheet: list[ClassMember] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    earlier: list[list[Attempt]] = field(default_factory=list)  # that could count in place of each


def read_download(
    path: Path,
    origin: str,
    exercise: Exercise,
    state: ClassState,
    matches: Mapping[str, str],
    via_git: bool,
    skip: Sequence[Path],
    scratch: Path,
) -> Incoming:
    rules = state.rules
    skip = [*skip, *(Path(n) for n in (*rules.rosters, *rules.worksheets, rules.groups) if n)]
    sheets = _worksheets(path, rules, skip)
    listed = read_rosters(map(Path, sheets), rules.zone)
    students, on_worksheet, doubts = _with_worksheet(state, listed.students)
    with read_class(
        *(path, Roster(students) if state.has_list or sheets else None, rules.zone),
        matches=state.matches | dict(matches),
        skip=skip,
        required=exercise.to_hand_in,
        groups=Groups(students),
        fingerprint=partial(_code_in, exercise),
    ) as download:
        if rules.due or rules.section_due:
            download.require_times()
        attempts = [_attempt(exercise, one, origin, via_git, scratch) for one in download.uploads]
        earlier = [
            [
                _attempt(exercise, one, origin, via_git, scratch)
                for one in _could_count(upload, rules)
            ]
            for upload in download.uploads
        ]
    refused = {one.place: one.refusal for one in attempts if one.refusal}
    if len(refused) > 1 and 5 * len(refused) >= 4 * len({one.place for one in attempts}):
        raise UserError(
            f"{path.name} seems to be another exercise's download, so nothing was changed. For "
            f"{len(refused):,} of its entries the grader says: {next(iter(refused.values()))}"
        )
    kept = tuple(dict.fromkeys((*rules.worksheets, *sheets)))
    return Incoming(
        origin, download, attempts, scratch, kept, on_worksheet, doubts, [*listed.warnings], earlier
    )


def _could_count(upload: StudentUpload, rules: Rules) -> tuple[StudentUpload, ...]:
    """Earlier attempts are read only if the latest one may be late, or if the best counts."""
    due = rules.for_sections(upload.student.sections).deadline
    is_late = due and upload.submitted_at and upload.submitted_at > due
    return upload.earlier if is_late or rules.counts == "best" else ()


def with_time_doubt(
    record: Record,
    exercise: Exercise,
    student: ClassMember,
    upload: StudentUpload,
    attempt: Attempt,
    new: Submission,
) -> Attempt:
    """The files may have changed while their time, which comes from a worksheet, has not."""
    timed = (
        a for a in record.attempts.of(student) if a.digest and a.arrival.time == upload.submitted_at
    )
    first = next(timed, None)
    if first is None or first.digest == attempt.digest:
        return attempt
    if record.attempts.submission(first.digest).written(exercise) == new.written(exercise):
        return attempt
    return replace(attempt, arrival=replace(attempt.arrival, doubt=_STALE_TIME))


def place_of(entries: tuple[str, ...]) -> str:
    return printable("\n".join(entries))


def _worksheets(path: Path, rules: Rules, skip: Sequence[Path]) -> list[str]:
    """The exercise's own, and those among the term's rosters that are about this download."""
    own = [name for name in rules.worksheets if Path(name).is_file()]
    shared = [name for name in rules.rosters if Path(name).is_file() and name not in own]
    if not (shared := [name for name in shared if is_worksheet(Path(name))]):
        return own
    with read_class(path, skip=skip) as download:
        senders = {(u.student.lms_ids.get("moodle"), u.student.name) for u in download.uploads}
    return own + [name for name in shared if senders.intersection(_participants(name))]


def _participants(worksheet: str) -> Iterator[tuple[str | None, str]]:
    for student in read_rosters([Path(worksheet)]).students:
        yield from (
            (student.lms_ids.get("moodle"), n) for n in (student.name, "Participant", student.group)
        )


def _with_worksheet(
    state: ClassState, listed: Sequence[ClassMember]
) -> tuple[list[ClassMember], list[ClassMember], list[Doubt]]:
    """The class with the worksheet's numbers, times and groups; those on it; and any doubts."""
    students, former = {s.id: s for s in state.students}, {s.key for s in state.former}
    known, doubts = recognise(listed, state.students + state.former)
    found = []
    for row, person in zip(listed, known, strict=True):
        if person and person.key in former and state.has_list:
            continue
        if person:
            row = replace(
                completed(person, row),
                submitted_at=row.submitted_at,
                time_doubt=row.time_doubt,
                other_names=(*person.other_names, row.name),
                group=person.group or row.group,
            )
            if person.key not in former:
                del students[person.id]
        found.append(row := with_free_id(row, students.values()) if row.id in students else row)
        students[row.id] = row
    return list(students.values()), found, doubts


def _attempt(
    exercise: Exercise, upload: StudentUpload, origin: str, via_git: bool, scratch: Path
) -> Attempt:
    time = upload.submitted_at
    attempt = Attempt(
        arrival=Arrival(time, upload.marked_late, via_git, upload.time_doubt),
        origin=origin,
        place=place_of(upload.entries),
        serial=upload.serial,
        order=time.timestamp() if time else 0,
    )
    try:
        submission = prepare(exercise, upload.load())
    except Refused as error:
        return replace(attempt, refusal=printable(str(error)), state="refused")
    (scratch / submission.digest).write_bytes(packed(submission))
    return replace(attempt, digest=submission.digest)


def _code_in(exercise: Exercise, upload: StudentUpload) -> object:
    try:
        return prepare(exercise, upload.load()).written(exercise)
    except Refused as error:
        return str(error)
