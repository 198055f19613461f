"""From a class's download to each student's latest attempt, with every entry accounted for."""

import dataclasses
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime, tzinfo
from pathlib import Path

from msgspec.structs import replace

from grader.base.errors import UserError
from grader.lms.download.contents import Contents, read_contents
from grader.lms.download.download import Absent, Download, Ignored, StudentUpload, Unmatched
from grader.lms.download.formats import DownloadEntry, Submitter
from grader.lms.download.listing import open_listing
from grader.lms.download.matching import Doubt, is_filed_under_another_name, match
from grader.lms.download.sharing import Fingerprint, group_named, share
from grader.lms.roster.groups import Groups
from grader.lms.roster.member import ClassMember, folded
from grader.lms.roster.roster import Roster
from grader.lms.roster.sheet import is_test_student
from grader.text import listed, one_line

IGNORE = "ignore"
MAY_BE_UNMATCHED = "Their work may be unmatched."
RECEIPT, SET_ASIDE = "a receipt", "set aside by --match"
_NO_MOODLE_TIME = (
    "Lateness is not known: Moodle gives times only in the assignment's grading worksheet. "
    "Download it after the submissions and add it with --roster."
)


@contextmanager
def read_class(
    path: Path,
    roster: Roster | None = None,
    zone: tzinfo | None = None,
    matches: Mapping[str, str] | None = None,
    *,
    required: Sequence[str] = (),
    skip: Iterable[Path] = (),
    groups: Groups | None = None,
    fingerprint: Fingerprint = StudentUpload.load,
) -> Iterator[Download]:
    """Open a download. Its uploads can be loaded until the block ends.

    `matches` maps an LMS id or an entry's name to a student, or to "ignore". `required` names the
    files that the exercise asks for, and `skip` paths that are not work even if inside `path`.
    """
    with open_listing(path, skip) as listing:
        contents = read_contents(listing, roster, required)
        if not contents.pieces:
            raise UserError(f"{path} holds no submissions. Check that it is the right download.")
        groups = groups or Groups(roster.students if roster else ())
        yield _assign_entries(contents, roster, zone, matches or {}, groups, fingerprint)


def _assign_entries(
    contents: Contents,
    roster: Roster | None,
    zone: tzinfo | None,
    matches: Mapping[str, str],
    groups: Groups,
    fingerprint: Fingerprint,
) -> Download:
    ignored = list(contents.ignored)
    work, told, warnings = _apply_matches(contents.pieces, matches, ignored)
    uploads, doubts, renamed = [], {}, []
    lacks_zone = False
    known = roster or Roster([])
    of_group = {
        submitter: max(groups.members[group], key=lambda member: bool(member.submitted_at))
        for submitter in work
        if (group := group_named(submitter, told.get(submitter), groups, known))
    }
    matched = match((submitter for submitter in work if submitter not in of_group), roster, told)
    for submitter, found in (matched | of_group).items():
        listed_student = roster and isinstance(found, ClassMember)
        if (
            is_test_student(submitter.name, submitter.key)
            and submitter.system
            and not listed_student
        ):
            ignored += [Ignored(piece.entry, "the LMS's test student") for piece in work[submitter]]
        elif isinstance(found, Doubt):
            doubts[submitter] = found
        else:
            upload, time = _latest(found, work[submitter], zone, ignored)
            pieces = [piece for piece in work[submitter] if piece.file and piece.time]
            times = sorted({piece.time for piece in pieces if piece.time})[:-1]
            earlier = (
                _latest(found, [p for p in pieces if p.time == at], zone, [])[0] for at in times
            )
            upload = dataclasses.replace(upload, earlier=tuple(earlier))
            if submitter in of_group:
                upload = dataclasses.replace(upload, student=found, is_for_group=True)
            uploads.append(upload)
            lacks_zone |= time is not None and upload.submitted_at is None
            is_settled = submitter in told or groups.of(found)
            if not is_settled and is_filed_under_another_name(submitter, found):
                renamed.append(f"{submitter.name} for {found.label}")
    if renamed:
        warnings.append(
            f"Some work is filed under another name than the roster's: {listed(renamed)}. "
            "If that is a group, only this member is graded until you give --groups FILE."
        )
    uploads = list(share(uploads, groups, fingerprint))

    placed = {folded(upload.student.id) for upload in uploads}
    unmatched = [
        _unmatched(submitter, doubt, work[submitter], placed) for submitter, doubt in doubts.items()
    ]
    return Download(
        contents.format,
        tuple(sorted(uploads, key=lambda upload: upload.student.id)),
        tuple(_absent(known, contents.format.lower(), unmatched, placed)),
        tuple(sorted(unmatched, key=lambda item: item.key)),
        tuple(ignored),
        tuple(warnings),
        lacks_zone,
    )


def _apply_matches(
    pieces: list[DownloadEntry], matches: Mapping[str, str], ignored: list[Ignored]
) -> tuple[dict[Submitter, list[DownloadEntry]], dict[Submitter, str], list[str]]:
    """The entries by submitter, the submitters whom --match names, and warnings."""
    exact = {key.strip().rstrip("/"): who.strip() for key, who in matches.items()}
    names = [(p.entry, p.entry.partition("/")[0], p.submitter.key) for p in pieces]
    present = {name for some in names for name in some}
    # Letter case is forgiven, unless it is what tells two entries apart.
    forgiven = {folded(key): key for key in exact if key not in present}
    work, told, used = defaultdict(list), {}, set()
    for piece, some in zip(pieces, names, strict=True):
        keys = [key for n in some if (key := n if n in exact else forgiven.get(folded(n)))]
        used.update(keys)
        if keys and exact[keys[0]].casefold() == IGNORE:
            ignored.append(Ignored(piece.entry, SET_ASIDE))
            continue
        work[piece.submitter].append(piece)
        if keys:
            told[piece.submitter] = exact[keys[0]]
    unused = [key for key in exact if key not in used]
    warnings = [f"--match names nothing in this download: {listed(unused)}."] if unused else []
    return work, told, warnings


def _latest(
    student: ClassMember, pieces: list[DownloadEntry], zone: tzinfo | None, ignored: list[Ignored]
) -> tuple[StudentUpload, datetime | None]:
    """The last attempt that has files, and its time as the LMS gives it."""
    submitter = pieces[0].submitter
    attempts = [piece for piece in pieces if piece.file] or pieces
    last = max(attempts, key=lambda piece: (bool(piece.time), piece.time or datetime.min))
    kept = [piece for piece in attempts if piece.time == last.time]
    for piece in pieces:
        if piece.time != last.time or (not piece.file and last.file):
            ignored.append(Ignored(piece.entry, "an earlier attempt" if piece.file else RECEIPT))

    attention = []
    if last.time and any(piece.time and piece.time > last.time for piece in pieces):
        attention.append("Their last attempt has no files, so the one before it was graded.")
    if len({piece.assignment for piece in pieces}) > 1:
        attention.append("The download has their work for several assignments. Check it.")
    if any(piece.time_doubt for piece in pieces) and len({p.time_doubt for p in pieces}) > 1:
        attention.append("The order of their attempts is not known, as a time cannot be read.")
    time, doubt = last.time, last.time_doubt
    if submitter.system == "moodle":
        time = student.submitted_at
        doubt = "" if time else student.time_doubt or _NO_MOODLE_TIME
    if time and not time.tzinfo:
        time = time.replace(tzinfo=zone)
    if submitter.system:
        student = replace(student, lms_ids={submitter.system: submitter.key} | student.lms_ids)
    upload = StudentUpload(
        replace(
            student,
            name=student.name or ("" if submitter.system != "moodle" else submitter.name),
            email=student.email or submitter.email,
            group=student.group or submitter.group,
        ),
        tuple(piece.entry for piece in kept),
        tuple(piece.file for piece in kept if piece.file),
        submitted_at=time if time and time.tzinfo else None,
        marked_late=any(piece.late for piece in kept) or last.late,
        attention=" ".join(attention),
        time_doubt=doubt,
        serial=max(piece.serial for piece in kept),
        key=submitter.key,
    )
    return upload, time


def _absent(
    roster: Roster, system: str, unmatched: list[Unmatched], placed: set[str]
) -> Iterator[Absent]:
    students = {folded(student.id): student for student in roster.students}
    messages = defaultdict(list)
    for item in unmatched:
        for student in item.candidates:
            students.setdefault(folded(student.id), student)
            messages[folded(student.id)].append(item.message)
    for id, student in students.items():
        if id in placed:
            continue
        namesakes = () if system in student.lms_ids else roster.named(student.name)
        doubles = [s.label for s in namesakes if system in s.lms_ids and folded(s.id) in placed]
        if id in messages:
            yield Absent(student, " ".join([MAY_BE_UNMATCHED, *messages[id][:3]]))
        elif doubles:
            fix = "If so, give the rosters an id or address in common."
            yield Absent(student, f"They may be the same student as {listed(doubles)}. {fix}")
        else:
            yield Absent(student)


def _unmatched(
    submitter: Submitter, doubt: Doubt, pieces: list[DownloadEntry], placed: set[str]
) -> Unmatched:
    candidates = tuple(s for s in doubt.candidates[:50] if folded(s.id) not in placed)
    shown = one_line(pieces[0].entry.partition("/")[0])
    message = f"{shown} was not graded: {doubt.cause}."
    if candidates:
        message += f" It may be from {listed(student.label for student in candidates)}."
    assign, aside = (f"--match {_argument(submitter.key, value)}" for value in ("STUDENT", IGNORE))
    if doubt.has_rival:
        fix = f"{aside} to grade the other, or with {assign} if this is someone else's"
    else:
        export = f"{doubt.export} as a further --roster, or with " if doubt.export else ""
        fix = f"{export}{assign}, giving the student's id, or with {aside}"
    message += f" Run `grader batch` again with {fix}."
    return Unmatched(submitter.key, tuple(piece.entry for piece in pieces), candidates, message)


def _argument(key: str, value: str) -> str:
    """KEY=VALUE, quoted so that pasting it runs nothing that a student put in a name."""
    text = f"{one_line(key)}={value}"
    if re.fullmatch(r"[\w.=@+-]+", text):
        return text
    if re.fullmatch(r"[\w.=@+ ,'()-]+", text):
        return f'"{text}"'
    return "'" + text.replace("'", "'\\''") + "'"
