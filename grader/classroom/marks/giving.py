"""Giving marks and comments. They are for the work, so each member of a group gets them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from grader.base.errors import UserError
from grader.base.text import listed, printable, shorten, source_lines
from grader.lms.roster.member import ClassMember, letters_only
from grader.record.marking_log import MarkingLog
from grader.record.record import Record
from grader.scores.marking import Note, code_version
from grader.scores.result import Comment, Points, Result

MAX_COMMENT = 5000  # characters


class Seen(NamedTuple):
    """What a marker had before them."""

    revision: int  # of the student's marks and comments
    version: str  # of the code


@dataclass(frozen=True)
class Marks:
    """What one marker does to one student's work."""

    points: Mapping[str, Points] = field(default_factory=dict)  # by criterion
    comments: Sequence[Comment] = ()  # one with a line and no file is on the main file
    remove: Sequence[int] = ()  # the numbers of marks and comments
    confirm: bool = False  # what was said of earlier code holds for today's
    seen: Seen | None = None  # None for the work as it is now


def seen_now(record: Record, student: ClassMember) -> Seen | None:
    """None if the student has no work to mark."""
    attempt = record.attempts.counting(student)
    if not (attempt and attempt.digest):
        return None
    version = code_version(record.attempts.submission(attempt.digest).hashes())
    return Seen(record.marking.revision(student), version)


def sharing_work(record: Record, student: ClassMember) -> list[ClassMember]:
    """The student, and those of their group who have the same files."""
    members = record.members(student)
    digests = [
        attempt and attempt.digest for attempt in (record.attempts.counting(m) for m in members)
    ]
    return [member for member, digest in zip(members, digests, strict=True) if digest == digests[0]]


def unmarked(record: Record, students: Iterable[ClassMember]) -> list[ClassMember]:
    """Those of `students` who lack a mark for some criterion."""
    log, rubric = record.marking, record.rules.rubric.keys()
    return [student for student in students if rubric and rubric - log.of(student).marks.keys()]


def alike(record: Record, group: str) -> list[tuple[ClassMember, Result]]:
    """The students whose wrong answers have the hash `group`."""
    found = [(s, r) for s, r in record.results() if r.wrong_answers == group.strip().lower() != ""]
    if not found:
        raise UserError(
            f"Nobody gives the wrong answers {group!r}. {record.out / 'index.html'} has each "
            'group\'s id under "Same wrong answers".'
        )
    return found


def criterion_named(rubric: Mapping[str, Points], text: str) -> str:
    """The rubric's criterion. The start of its name will do."""
    if not rubric:
        raise UserError(
            "The exercise has no rubric. Give it one in course.toml, under "
            "[exercises.NAME.rubric], and run `grader batch` again."
        )
    key = letters_only(text)
    found = [name for name in rubric if name == text or letters_only(name) == key]
    found = found or [name for name in rubric if key and letters_only(name).startswith(key)]
    if text not in rubric and len(found) != 1:
        raise UserError(f"{text!r} is not one criterion of the rubric: {listed(rubric, 30)}.")
    return text if text in rubric else found[0]


def store_marks(record: Record, students: Sequence[ClassMember], marks: Marks, author: str) -> int:
    """Store the marks for `students`, who share their work, and return how many notes are new.

    `marks.seen` and the numbers in `marks.remove` are about the first student.
    """
    log, first, rubric = record.marking, students[0], record.rules.rubric
    with record.term.transaction():
        if (now := seen_now(record, first)) is None:
            raise UserError(
                f"{first.label} has no work to mark. Give a score with `grader adjust --set`."
            )
        seen = marks.seen or now
        files = _files(record, first, seen.version)
        wanted = [*_mark_notes(log, first, rubric, marks.points, seen)]
        wanted += [Note("comment", seen.version, comment=_placed(c, files)) for c in marks.comments]
        known = log.of(first, seen.revision).notes
        if lacking := set(marks.remove) - known.keys():
            raise UserError(f"{first.label} has no mark or comment #{min(lacking)}.")
        unwanted, count = [known[number] for number in marks.remove], 0
        for student in students:
            marking = log.of(student)
            gone = [number for number, note in marking.notes.items() if note in unwanted]
            renewed = []
            for number, note in marking.outdated(seen.version, rubric).items():
                if marks.confirm and number not in gone:
                    gone.append(number)
                    comment = note.comment and _moved(note.comment, files)
                    renewed.append(replace(note, version=seen.version, comment=comment))
            kept = [note for number, note in marking.notes.items() if number not in gone]
            notes = [Note("removal", removes=number) for number in gone]
            notes += [note for note in dict.fromkeys(renewed + wanted) if note not in kept]
            for note in notes:
                log.add(student, note, author)
            count += len(notes)
        return count


def release_marks(record: Record, is_released: bool, author: str) -> None:
    """Whether students see their marks and comments before they are mailed."""
    with record.term.transaction():
        if record.facts.set("marks released", is_released):
            verb = "Released" if is_released else "Withheld"
            record.term.history.add(author, f"{verb} the marks of {record.name}.")


def saved_comments(record: Record) -> list[str]:
    """Those that markers have kept, to give again."""
    return record.facts.get("_saved comments", list[str], [])


def save_comment(record: Record, text: str, keep: bool = True) -> None:
    text = _placed(Comment(text), {}).text
    with record.term.transaction():
        others = [saved for saved in saved_comments(record) if saved != text]
        record.facts.set("_saved comments", [*others, text] if keep else others)


def _mark_notes(
    log: MarkingLog,
    student: ClassMember,
    rubric: Mapping[str, Points],
    points: Mapping[str, Points],
    seen: Seen,
) -> Iterator[Note]:
    then, now = log.of(student, seen.revision).marks, log.of(student)
    for text, mark in points.items():
        name = criterion_named(rubric, text)
        if not 0 <= mark <= rubric[name]:
            raise UserError(f"{name!r} cannot have {mark} points. Give 0 to {rubric[name]}.")
        if now.marks.get(name) not in (then.get(name), mark, None):
            raise UserError(
                f"Meanwhile, {log.author(now.number_of(name))} has given {student.label} "
                f"{now.marks[name]} for {name!r}. Look at the marks again before you change that."
            )
        yield Note("mark", seen.version, name, mark)


def _files(record: Record, student: ClassMember, version: str) -> dict[str, list[str]]:
    """The lines of each file, in the attempt that has this version of the code."""
    for digest in dict.fromkeys(
        a.digest for a in reversed(record.attempts.of(student)) if a.digest
    ):
        submission = record.attempts.submission(digest)
        if code_version(submission.hashes()) == version:
            return {name: source_lines(data) for name, data in submission.files.items()}
    raise UserError(f"{student.label} never handed in the code that these marks are for.")


def _placed(comment: Comment, files: Mapping[str, list[str]]) -> Comment:
    text = printable("\n".join(comment.text.strip().splitlines()))
    if not 0 < len(text) <= MAX_COMMENT:
        raise UserError(f"A comment needs some text, and at most {MAX_COMMENT:,} characters.")
    if comment.line is None:
        return Comment(text)
    file = comment.file or next(iter(files))
    if file not in files:
        raise UserError(f"The work has no file {file!r}. Name one of these: {listed(files)}.")
    if not 1 <= comment.line <= len(files[file]):
        raise UserError(f"{file} has no line {comment.line}. Give 1 to {len(files[file])}.")
    return Comment(text, file, comment.line, _quote(files[file][comment.line - 1]))


def _moved(comment: Comment, files: Mapping[str, list[str]]) -> Comment:
    """A comment on earlier code goes to the nearest line that is still the same, or to none."""
    lines = enumerate(files.get(comment.file or "", ()), 1)
    same = [number for number, line in lines if comment.code and _quote(line) == comment.code]
    return replace(
        comment, line=min(same, key=lambda n: abs(n - (comment.line or 0)), default=None)
    )


def _quote(line: str) -> str:
    return shorten(printable(line.strip()), 200)
