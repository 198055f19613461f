"""Putting a download's work into the queue, as `grader batch` and the site's page Grade do."""

import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from grader.base.errors import UserError
from grader.classroom.changes import Account, Asker
from grader.classroom.downloads.reading import ClassState, Incoming, read_download
from grader.classroom.downloads.taking import Taking
from grader.classroom.exercise_state import last_options, remember_options
from grader.classroom.grading import grade_key, queue_outdated
from grader.classroom.rules.changing import changing_exercise
from grader.classroom.rules.in_force import RulesRequest, put_in_force
from grader.classroom.rules.sources import exercise_of
from grader.course.exercise import Exercise
from grader.intake.inbox import LABEL
from grader.judge.explain.diagnosis import outdated_warning
from grader.judge.session.options import Options
from grader.record.record import Record
from grader.record.term import Term
from grader.scores.rules import Rules
from grader.text import plural, printable

_TRIES = 3


@dataclass(frozen=True, kw_only=True)
class DownloadRequest:
    rules: RulesRequest
    path: Path
    origin: str = ""  # where it was when it was first read, if it has moved since
    matches: Mapping[str, str] = field(default_factory=dict)  # remembered for later runs
    git: bool | None = None  # remembered for this download; None if the flag was not given
    replace: bool = False  # work from other downloads no longer counts
    same_term: bool = False  # what looks like a new term is not one
    options: Options | None = None  # None keeps those of the last run


@dataclass(frozen=True)
class Taken:
    record: Record
    account: Account
    found: str  # a line on what the download holds
    queued: int  # students


class _ClassChanged(Exception):
    pass


def queue_download(
    term: Term,
    request: DownloadRequest,
    asker: Asker,
    before_grading: Callable[[Exercise, Options], None] = lambda exercise, options: None,
) -> Taken:
    """If there will be work to grade, `before_grading` is called first, and may refuse."""
    for _ in range(_TRIES):
        with tempfile.TemporaryDirectory(prefix="grader-download-") as scratch:
            try:
                return _queue(term, request, asker, before_grading, Path(scratch))
            except _ClassChanged:
                continue
    raise UserError("The class list or the rules changed while the download was read. Try again.")


def _queue(
    term: Term,
    request: DownloadRequest,
    asker: Asker,
    before_grading: Callable[[Exercise, Options], None],
    scratch: Path,
) -> Taken:
    """The slow part, reading the files, comes between two short transactions."""
    origin = request.origin or printable(str(request.path.resolve()))
    with term.trial():
        record = put_in_force(term, request.rules, Account(""))
        assert record
        _refuse_inbox(record, request.path, origin)
        state, exercise, options = (
            ClassState.of(record),
            exercise_of(record),
            _options(record, request, []),
        )
        cloned = record.facts.get("cloned", dict[str, bool], {})
        key = grade_key(exercise, options)
        is_outdated, graded = (
            bool(record.outdated(key)),
            record.attempts.graded_digests(key),
        )
    via_git = cloned.get(origin, False) if request.git is None else request.git
    skip = [record.out, *(other.out for other in term.records(None) if other.out != term.folder)]
    incoming = read_download(
        request.path, origin, exercise, state, request.matches, via_git, skip, scratch
    )
    if is_outdated or any(one.digest and one.digest not in graded for one in incoming.attempts):
        before_grading(exercise, options)

    what = f"Took in the download {request.path.name} for {record.name}."
    with changing_exercise(term, request.rules, asker, what, request.same_term) as (
        record,
        account,
    ):
        if ClassState.of(record) != state:
            raise _ClassChanged
        record.set_rules(replace(record.rules, worksheets=incoming.worksheets))
        if via_git or origin in cloned:
            record.facts.set("cloned", cloned | {origin: via_git})
        Taking(record, exercise, incoming, account).take_in(request.matches, request.replace)
        account.notes += _remarks(incoming, record.rules, via_git, state.has_list)
        queued = queue_outdated(record, exercise, _options(record, request, account.notes))
        account.warnings += filter(None, [outdated_warning(exercise)])
    download = incoming.download
    count = len({upload.entries for upload in download.uploads}) + len(download.unmatched)
    found = f"Found {plural(count, 'submission')} ({download.format})"
    found += ", with the Git credit" if via_git else ""
    return Taken(record, account, f"{found}. {record.rules.describe_due()}", queued)


def _options(record: Record, request: DownloadRequest, notes: list[str]) -> Options:
    if request.options is None:
        return last_options(record)
    notes += remember_options(record, request.options, {})
    return last_options(record, request.options.sandbox)


def _refuse_inbox(record: Record, path: Path, origin: str) -> None:
    if record.out == path.resolve():
        raise UserError("--out is the folder of submissions. Give the results one of their own.")
    if record.facts.get("inbox", str, "") == origin or (path / LABEL).is_file():
        raise UserError(
            f"{path} is a robot's inbox, and only the robot knows the order and times of what is "
            "in it. Grade it with `grader robot --once`."
        )


def _remarks(incoming: Incoming, rules: Rules, via_git: bool, has_list: bool) -> list[str]:
    download = incoming.download
    remarks = [*incoming.warnings, *download.warnings]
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
    if not (has_list or rules.worksheets):
        remarks.append("Add --roster FILE for names and addresses, and to see who is missing.")
    if not via_git and download.format == "Git clones":
        remarks.append("If you cloned these repositories yourself, add --git for the Git credit.")
    return remarks
