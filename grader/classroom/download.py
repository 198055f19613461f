"""Bringing a download into the record: its students, their work, and what could not be matched."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from grader.base.errors import Refused
from grader.base.text import listed, plural, printable
from grader.classroom.classroom import Classroom
from grader.classroom.enrolment import enrol
from grader.classroom.handing_in import hand_in, share_with_new_members
from grader.classroom.notices import Notice, notices, save_notices
from grader.course.exercise import Exercise
from grader.intake.submission import Submission, prepare
from grader.lms.download.download import Download, StudentUpload
from grader.lms.download.reading import IGNORE, RECEIPT, read_class
from grader.lms.roster.member import ClassMember, folded
from grader.lms.roster.roster import Roster
from grader.record.record import Attempt, Record
from grader.scores.rules import Arrival, Rules

_STALE_TIME = (
    "Lateness is not known: their files have changed, but their time in the grading worksheet has "
    "not. Download the worksheet again and give it with --roster, or record the time with "
    "`grader adjust OUT STUDENT --submitted TIME`."
)


@dataclass(frozen=True)
class DownloadChoices:
    """The flags of `grader batch` that are about the download."""

    matches: Mapping[str, str]  # remembered for later runs
    git: bool | None  # remembered for this download; None if the flag was not given
    replace: bool  # work from other downloads no longer counts
    same_term: bool = False  # what looks like a new term is not one


@dataclass
class DownloadSummary:
    """What the instructor should be told about one download."""

    format: str
    uploads: int
    via_git: bool
    remarks: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def take_in(classroom: Classroom, path: Path, choices: DownloadChoices) -> DownloadSummary:
    """Enrol the students of the download at `path`, and hand in their work."""
    record, rules = classroom.record, classroom.record.rules
    origin = printable(str(path.resolve()))
    cloned = record.fact("cloned", dict[str, bool], {})
    via_git = cloned.get(origin, False) if choices.git is None else choices.git
    record.set_fact("cloned", cloned | {origin: via_git})
    roster, groups, roster_warnings = classroom.read_class_list()
    matches = _remembered_matches(record, roster) | dict(choices.matches)
    record.set_fact("matches", matches)
    if choices.replace:
        save_notices(record, [])
        for student in record.students():
            record.withdraw(student.id)

    skip = [record.out, *map(Path, rules.rosters)]
    skip += [Path(rules.groups)] if rules.groups else []
    outdated, replaced = [], []
    with read_class(
        *(path, roster, rules.zone, matches),
        skip=skip,
        required=classroom.exercise.manifest.submit,
        groups=groups,
        fingerprint=partial(_code_in, classroom.exercise),
    ) as download:
        if rules.due or rules.section_due:
            download.require_times()
        enrolment_remarks = _enrol(record, download, roster, origin)
        for upload in download.uploads:
            arrival = Arrival(upload.submitted_at, upload.marked_late, via_git, upload.time_doubt)
            attempt = Attempt("", "", arrival, origin, _source(upload.entries), upload.serial)
            before = record.attempt(upload.student.id)
            if not _hand_in(classroom, upload, attempt):
                outdated.append(upload.student.label)
            elif _is_other_work(before, record.attempt(upload.student.id)):
                replaced.append(upload.student.label)
    share_with_new_members(record)
    _update_warnings(record, download, origin, matches)

    remarks = _note_ignored(record, download)
    if outdated:
        remarks.append(
            f"Later work from elsewhere still counts for: {listed(outdated)}. "
            "To count this download alone, add --replace."
        )
    remarks += roster_warnings
    remarks += _remarks(download, rules, via_git) + enrolment_remarks
    count = len({upload.entries for upload in download.uploads}) + len(download.unmatched)
    summary = DownloadSummary(download.format, count, via_git, remarks)
    if replaced:
        summary.warnings.append(
            f"This download replaces the earlier work of {plural(len(replaced), 'student')}: "
            f"{listed(replaced)}. If it is the wrong one, grade the right one again with --replace."
        )
    return summary


def _is_other_work(before: Attempt | None, now: Attempt | None) -> bool:
    """A file that the instructor corrected in the same download is no news to them."""
    if not (before and now and before.digest) or before.digest == now.digest:
        return False
    return (before.origin, before.arrival.time) != (now.origin, now.arrival.time)


def _code_in(exercise: Exercise, upload: StudentUpload) -> object:
    try:
        return prepare(exercise, upload.load()).sources(exercise)
    except Refused as error:
        return str(error)


def _remembered_matches(record: Record, roster: Roster | None) -> dict[str, str]:
    """The --match flags of earlier runs. One that names a student's old id gets their new one."""
    matches = record.fact("matches", dict[str, str], {})
    unknown = {key: who for key, who in matches.items() if roster and not roster.holders(who)}
    if roster and unknown:
        everyone = Roster(record.students(former_too=True))
        for key, who in unknown.items():
            if (old := everyone.find(who)) and (new := roster.successor(old)):
                matches[key] = new.id
    return matches


def _enrol(record: Record, download: Download, roster: Roster | None, origin: str) -> list[str]:
    """Update the class list, and withdraw work that is no longer in this download.

    Work from another download still counts, so late work can come in a download of its own.
    """
    owners = {_source(upload.entries): upload.student for upload in download.uploads}
    in_download = owners.keys() | {_source(entry.entries) for entry in download.unmatched}

    def has_work_elsewhere(student: ClassMember) -> bool:
        attempt = record.attempt(student.id)
        return bool(attempt and attempt.origin != origin and attempt.source not in in_download)

    def successor(student: ClassMember) -> ClassMember | None:
        attempt = record.attempt(student.id)
        by_id = roster.successor(student) if roster else None
        owner = owners.get(attempt.source) if attempt else None
        return by_id or (owner if owner and not (owner.group and student.group) else None)

    present = {upload.student.id: upload.student for upload in download.uploads}
    absent = {entry.student.id: entry.student for entry in download.absent}
    if roster is None:
        others = (student for student in record.students() if student.id not in present)
        absent = {student.id: student for student in others if has_work_elsewhere(student)} | absent
    source = "roster" if roster else "download"
    remarks = enrol(record, [*present.values(), *absent.values()], successor, source)
    kept = {student.id for student in absent.values() if has_work_elsewhere(student)}
    for id in absent.keys() - kept:
        record.withdraw(id)
    if kept:
        count = plural(len(kept), "student")
        remarks.append(f"Work from an earlier download still counts for {count}.")
    return remarks


def _hand_in(classroom: Classroom, upload: StudentUpload, attempt: Attempt) -> bool:
    record, exercise, submission = classroom.record, classroom.exercise, None
    try:
        submission = prepare(exercise, upload.load())
    except Refused as error:
        attempt = replace(attempt, refusal=printable(str(error)))
    if submission and _has_stale_time(record, exercise, upload, submission):
        attempt = replace(attempt, arrival=replace(attempt.arrival, doubt=_STALE_TIME))
    return hand_in(record, upload.student.id, attempt, submission, live=False)


def _update_warnings(
    record: Record, download: Download, origin: str, matches: Mapping[str, str]
) -> None:
    """Store this download's warnings. Another download's stay until they are settled."""
    present = {upload.student.id for upload in download.uploads}
    settled = {folded(key) for key, who in matches.items() if who.casefold() == IGNORE}
    settled |= {folded(entry.key) for entry in download.uploads + download.unmatched}
    kept = [
        notice
        for notice in notices(record)
        if notice.origin not in ("", origin)
        and folded(notice.key) not in settled
        and not (notice.candidates and present.issuperset(notice.candidates))
    ]
    new = [
        Notice(origin, printable(entry.message), entry.key, tuple(s.id for s in entry.candidates))
        for entry in download.unmatched
    ]
    save_notices(record, kept + new)
    for upload in download.uploads:
        record.set_attention(upload.student.id, upload.attention)
    still_in_doubt = {id for notice in kept for id in notice.candidates}
    for entry in download.absent:
        if entry.attention or entry.student.id not in still_in_doubt:
            record.set_attention(entry.student.id, entry.attention)


def _note_ignored(record: Record, download: Download) -> list[str]:
    ignored: dict[str, list[str]] = {}
    for item in download.ignored:
        ignored.setdefault(printable(item.reason), []).append(printable(item.entry))
    record.set_fact("ignored", ignored)
    return [
        f"Left out ({why}): {plural(len(names), 'file') if why == RECEIPT else listed(names, 3)}."
        for why, names in ignored.items()
    ]


def _has_stale_time(
    record: Record, exercise: Exercise, upload: StudentUpload, submission: Submission
) -> bool:
    """Whether the files have changed while their time, which comes from a roster, has not."""
    if upload.submitted_at is None or upload.student.submitted_at is None:
        return False
    attempts = record.attempts(upload.student.id)
    first = next((a for a in attempts if a.digest and a.arrival.time == upload.submitted_at), None)
    if first is None or first.digest == submission.digest:
        return False
    return record.submission(first.digest).sources(exercise) != submission.sources(exercise)


def _remarks(download: Download, rules: Rules, via_git: bool) -> list[str]:
    remarks = [*download.warnings]
    untimed = [upload for upload in download.uploads if upload.submitted_at is None]
    by_hand = "`grader adjust OUT STUDENT --submitted TIME` records a time that you trust."
    if marked := sum(bool(upload.marked_late) for upload in untimed):
        count = plural(marked, "submission")
        remarks.append(f"Canvas marks {count} late, with no time: that counts 1 day. {by_hand}")
    # One with a doubt is explained under "Needs your attention".
    unknown = sum(upload.marked_late is None and not upload.time_doubt for upload in untimed)
    if rules.due and unknown:
        remarks.append(
            f"No trustworthy time for {plural(unknown, 'submission')}, so no late penalty: "
            f"students can set the dates of files and commits. {by_hand}"
        )
    elif not rules.due and (download.lacks_zone or len(untimed) < len(download.uploads)):
        flags = "--due" if rules.zone else "--due and --timezone"
        remarks.append(f"Nobody counts as late until you set a due date, with {flags}.")
    if not rules.rosters:
        remarks.append("Add --roster FILE for names and addresses, and to see who is missing.")
    if not via_git and download.format == "Git clones":
        remarks.append("If you cloned these repositories yourself, add --git for the Git credit.")
    return remarks


def _source(entries: tuple[str, ...]) -> str:
    return printable("\n".join(entries))
