"""Bringing a class's download into the record: who is in the class, and which work counts."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from grader.errors import Refused
from grader.exercise import Exercise
from grader.intake.submission import Submission, prepare
from grader.lms.download import RECEIPT, read_class
from grader.lms.handin import Download, Handin
from grader.lms.roster import Roster, read_rosters
from grader.lms.student import Student, listed
from grader.policy import Arrival, Rules
from grader.record import Attempt, Record
from grader.text import plural, printable

_STALE_TIME = (
    "Lateness is not known: their files have changed, but their time in the grading worksheet has "
    "not. Download the worksheet again and give it with --roster, or record the time with "
    "`grader adjust OUT STUDENT --submitted TIME`."
)


@dataclass
class Intake:
    """What the instructor should be told about one download."""

    format: str = ""
    handins: int = 0
    via_git: bool = False
    remarks: list[str] = field(default_factory=list)


def take_in(
    record: Record,
    exercise: Exercise,
    path: Path,
    matches: Mapping[str, str],
    git: bool | None,
    alone: bool = False,
) -> Intake:
    """Record the download at `path`. `matches` and `git` are remembered for later runs.

    With `alone`, work from other downloads no longer counts.
    """
    rules, origin = record.rules, printable(str(path.resolve()))
    cloned = record.fact("cloned", dict[str, bool], {})
    intake = Intake(via_git=cloned.get(origin, False) if git is None else git)
    record.set_fact("cloned", cloned | {origin: intake.via_git})
    matches = record.fact("matches", dict[str, str], {}) | dict(matches)
    record.set_fact("matches", matches)
    roster = _roster(record, rules, intake.remarks)
    for student in record.students() if alone else ():
        record.withdraw(student.id)
    before = [(student, record.attempt(student.id)) for student in record.students()]

    skip = [record.out, *map(Path, rules.rosters)]
    required, newer = exercise.manifest.submit, []
    with read_class(path, roster, rules.zone, matches, skip=skip, required=required) as download:
        if rules.due:
            download.require_times()
        for handin in download.handins:
            record.enrol(handin.student, handin.attention)
            arrival = Arrival(
                handin.submitted_at, handin.marked_late, intake.via_git, handin.time_doubt
            )
            attempt = Attempt("", "", arrival, origin, _source(handin.entries), handin.serial)
            if _superseded(attempt, record.attempt(handin.student.id)):
                newer.append(handin.student.label)
            else:
                _hand_in(record, exercise, handin, attempt)
    for absent in download.absent:
        record.enrol(absent.student, absent.attention)
    record.set_fact("notices", [printable(unplaced.message) for unplaced in download.unplaced])

    ignored: dict[str, list[str]] = {}
    for item in download.ignored:
        ignored.setdefault(printable(item.reason), []).append(printable(item.entry))
    record.set_fact("ignored", ignored)

    for why, names in ignored.items():
        shown = plural(len(names), "file") if why == RECEIPT else listed(names, 3)
        intake.remarks.append(f"Left out ({why}): {shown}.")
    if newer:
        intake.remarks.append(
            f"Later work from elsewhere still counts for: {listed(newer)}. "
            "To count this download alone, add --replace."
        )
    intake.format, intake.handins = download.format, len(download.handins + download.unplaced)
    intake.remarks += roster.warnings if roster else ()
    intake.remarks += _remarks(download, rules, intake.via_git)
    intake.remarks += _reconcile(record, before, download, roster, origin)
    return intake


def _roster(record: Record, rules: Rules, remarks: list[str]) -> Roster | None:
    before = record.fact("rosters read", tuple[str, ...], ())
    lost = [name for name in rules.rosters if not Path(name).exists()]
    if lost and rules.rosters == before:
        return Roster(record.students(), [f"{lost[0]} is gone, so the class list stays as it was."])
    if dropped := [Path(name).name for name in before if name not in rules.rosters]:
        remarks.append(
            f"No longer used as a roster: {listed(dropped)}. "
            "To join rosters, give --roster once for each."
        )
    record.set_fact("rosters read", rules.rosters)
    return read_rosters(map(Path, rules.rosters), rules.zone) if rules.rosters else None


def _superseded(attempt: Attempt, current: Attempt | None) -> bool:
    """Reading an old download again must not undo a later attempt from another one."""
    if current is None or current.refusal or current.origin == attempt.origin:
        return False
    if attempt.arrival.time and current.arrival.time:
        return attempt.arrival.time < current.arrival.time
    return 0 < attempt.serial < current.serial


def _hand_in(record: Record, exercise: Exercise, handin: Handin, attempt: Attempt) -> None:
    try:
        submission = prepare(exercise, handin.load())
    except Refused as error:
        record.hand_in(handin.student.id, replace(attempt, refusal=printable(str(error))), None)
        return
    if _has_stale_time(record, exercise, handin, submission):
        attempt = replace(attempt, arrival=replace(attempt.arrival, doubt=_STALE_TIME))
    record.hand_in(handin.student.id, attempt, submission)


def _has_stale_time(
    record: Record, exercise: Exercise, handin: Handin, submission: Submission
) -> bool:
    """A time that comes from a roster was true of the files that it first came with."""
    if handin.submitted_at is None or handin.student.submitted_at is None:
        return False
    attempts = record.attempts(handin.student.id)
    first = next((a for a in attempts if a.digest and a.arrival.time == handin.submitted_at), None)
    if first is None or first.digest == submission.digest:
        return False
    return record.submission(first.digest).sources(exercise) != submission.sources(exercise)


def _remarks(download: Download, rules: Rules, via_git: bool) -> list[str]:
    remarks = [*download.warnings]
    untimed = [handin for handin in download.handins if handin.submitted_at is None]
    by_hand = "`grader adjust OUT STUDENT --submitted TIME` records a time that you trust."
    if marked := sum(bool(handin.marked_late) for handin in untimed):
        count = plural(marked, "submission")
        remarks.append(f"Canvas marks {count} late, with no time: that counts 1 day. {by_hand}")
    # One with a doubt is explained under "Needs your attention".
    unknown = sum(handin.marked_late is None and not handin.time_doubt for handin in untimed)
    if rules.due and unknown:
        remarks.append(
            f"No trustworthy time for {plural(unknown, 'submission')}, so no late penalty: "
            f"students can set the dates of files and commits. {by_hand}"
        )
    elif not rules.due and (download.lacks_zone or len(untimed) < len(download.handins)):
        flags = "--due" if rules.zone else "--due and --timezone"
        remarks.append(f"Nobody counts as late until you set a due date, with {flags}.")
    if not rules.rosters:
        remarks.append("Add --roster FILE for names and addresses, and to see who is missing.")
    if not via_git and download.format == "Git clones":
        remarks.append("If you cloned these repositories yourself, add --git for the Git credit.")
    return remarks


def _reconcile(
    record: Record,
    before: list[tuple[Student, Attempt | None]],
    download: Download,
    roster: Roster | None,
    origin: str,
) -> list[str]:
    """Settle those who were known before and have no work in this download.

    Work from another download stands, so late work can come in a download of its own.
    """
    owners = {_source(handin.entries): handin.student for handin in download.handins}
    in_doubt = {_source(unplaced.entries) for unplaced in download.unplaced}
    present = {handin.student.id for handin in download.handins}
    listed = {absent.student.id for absent in download.absent}
    known = {student.id for student, _ in before}
    kept, remarks = 0, []
    for student, attempt in before:
        if student.id in present:
            continue
        source = attempt.source if attempt else None
        stands = bool(attempt and attempt.origin != origin)
        stands = stands and source not in owners and source not in in_doubt
        if student.id in listed or (stands and roster is None):
            kept += stands
            if attempt and not stands:
                record.withdraw(student.id)
            continue
        # A roster that is added or completed gives the same people new ids.
        heir = (roster and roster.successor(student)) or owners.get(source or "")
        if heir and heir.id not in known:
            record.unenrol(student.id, heir.id)
            now = record.attempt(heir.id)
            if attempt and stands and (now is None or _superseded(now, attempt)):
                record.hand_in(heir.id, attempt, None)
        else:
            record.unenrol(student.id)
            where = "roster" if roster else "download"
            remarks.append(f"{student.label} is no longer in the {where}, and was taken off.")
    if kept:
        remarks.append(f"Work from an earlier download still counts for {plural(kept, 'student')}.")
    return remarks


def _source(entries: tuple[str, ...]) -> str:
    return printable("\n".join(entries))
