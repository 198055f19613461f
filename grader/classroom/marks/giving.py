"""Giving marks and comments. They are for the work, so each member of a group gets them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec import UNSET
from msgspec.structs import replace

from grader.base.errors import UserError
from grader.base.ipynb import numbered_lines
from grader.classroom.marks.rubric import former_names
from grader.classroom.progress import followed_line, new_names
from grader.lms.roster.member import ClassMember, letters_only
from grader.record.record import Record
from grader.report.overview import gives_answers_of
from grader.scores.marking import Marking, Note, code_version
from grader.scores.result import Comment, Points, Result
from grader.text import listed, printable, shorten

MAX_COMMENT = 5000  # characters


class Seen(NamedTuple):
    """What a marker had before them."""

    revision: int  # of the student's marks and comments
    version: str  # of the code


@dataclass(frozen=True)
class Marks:
    """What one marker does to one student's work."""

    points: Mapping[str, Points | None] = field(default_factory=dict)  # None empties a criterion
    comments: Sequence[Comment] = ()  # one with a line and no file is on the main file
    remove: Sequence[int] = ()  # the numbers of marks and comments
    confirm: bool = False  # what was said of earlier code holds for today's
    seen: Seen | None = None  # None for the work as it is now
    items: Mapping[int, bool] = field(default_factory=dict)  # by id: whether it applies


class Clash(UserError):
    """Others have changed the same marks since the marker saw them."""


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
    """Those of `students` who lack a mark, or whose code has changed since it was marked."""
    rubric = record.rules.rubric

    def waits(student: ClassMember) -> bool:
        marking = record.marking.of(student)
        if rubric.keys() - marking.marks.keys():
            return True
        attempt = record.attempts.counting(student) if marking.notes else None
        grade = attempt and record.attempts.grade(attempt, summary=True)
        return bool(grade and marking.outdated(code_version(grade.result.files), rubric))

    return list(filter(waits, students))


def alike(record: Record, group: str) -> list[tuple[ClassMember, Result]]:
    """The students who give the wrong answers with the hash `group`, or make that known mistake."""
    results, group = list(record.results()), group.strip()
    exact = [result for _, result in results if result.wrong_answers == group.lower() != ""]
    found = [
        (student, result)
        for student, result in results
        if (exact and gives_answers_of(result, exact[0]))
        or group in [d.id for d in result.diagnoses]
    ]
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
        known, current = log.of(first, seen.revision), log.of(first)
        points = _checked_points(record, marks.points)
        _require_no_clash(record, first, points, known, current)
        if lacking := set(marks.remove) - known.notes.keys():
            raise UserError(f"{first.label} has no mark or comment #{min(lacking)}.")
        unwanted = [known.notes[number] for number in marks.remove]
        if any(note not in current.notes.values() for note in unwanted):
            raise Clash(
                "What you wanted to remove has been removed or changed meanwhile. Look again."
            )
        for id in (id for id, applies in marks.items.items() if applies):
            if (item := record.items.get(id)) is None or item.criterion not in rubric:
                raise UserError("That item is no longer in the rubric. Look at the rubric again.")
            if points.get(item.criterion, current.marks.get(item.criterion)) is None:
                points[item.criterion] = rubric[item.criterion]  # the item is taken from that
        wanted = [Note("mark", seen.version, n, p) for n, p in points.items() if p is not None]
        wanted += [Note("item", seen.version, item=id) for id, on in marks.items.items() if on]
        wanted += [Note("comment", seen.version, comment=_placed(c, files)) for c in marks.comments]
        count = 0
        for student in students:
            marking = log.of(student)
            gone = [
                number
                for number, note in marking.notes.items()
                if note in unwanted
                or (note.kind == "mark" and points.get(note.criterion, 0) is None)
                or (note.item in marks.items and note not in wanted)
            ]
            renewed: dict[Note, str] = {}  # each keeps its author
            for number, note in marking.outdated(seen.version, rubric).items():
                if marks.confirm and number not in gone:
                    gone.append(number)
                    comment = note.comment and followed(record, student, note, seen.version)
                    renewed[replace(note, version=seen.version, comment=comment)] = log.author(
                        number
                    )
            kept = [note for number, note in marking.notes.items() if number not in gone]
            notes = {Note("removal", removes=number): author for number in gone}
            notes |= renewed | dict.fromkeys(wanted, author)
            for note in (note for note in notes if note not in kept):
                log.add(student, note, notes[note])
                count += 1
        return count


def followed(record: Record, student: ClassMember, note: Note, version: str) -> Comment:
    """A comment on earlier code, on its own line in this `version`, or on none."""
    comment = note.comment
    assert comment
    if not (comment.file and comment.line) or note.version == version:
        return comment
    before, after = (files_of(record, student, one) for one in (note.version, version))
    file = new_names(before, after).get(comment.file, comment.file)
    old = numbered_lines(comment.file, before.get(comment.file, b""))
    new = numbered_lines(file, after.get(file, b""))
    spot = comment.cell or None, comment.line
    if spot in old and (
        to := followed_line([*old.values()], [*new.values()], [*old].index(spot) + 1)
    ):
        cell, line = [*new][to - 1]
        return replace(comment, file=file, cell=cell or UNSET, line=line)
    return replace(comment, line=None, cell=UNSET)


def files_of(record: Record, student: ClassMember, version: str) -> dict[str, bytes]:
    """Those of the attempt that has this version of the code. None, if it is no longer theirs."""
    for digest in dict.fromkeys(
        a.digest for a in reversed(record.attempts.of(student)) if a.digest
    ):
        submission = record.attempts.submission(digest)
        if code_version(submission.hashes()) == version:
            return submission.handed_in
    return {}


def comment_on_alike(
    record: Record, group: str, text: str, author: str, removes: bool = False
) -> int:
    """Give one comment to all who share a mistake, or take it back. Return how many they are."""
    students = [student for student, _ in alike(record, group)]
    with record.term.transaction():
        for student in students:
            comments = record.marking.of(student).comments.items()
            own = [n for n, one in comments if one.text == text and not one.file]
            marks = Marks(remove=own) if removes else Marks(comments=[Comment(text)])
            store_marks(record, [student], marks, author)
    return len(students)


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


def _checked_points(
    record: Record, points: Mapping[str, Points | None]
) -> dict[str, Points | None]:
    """By the rubric's own names."""
    rubric, former, checked = record.rules.rubric, former_names(record), {}
    for text, mark in points.items():
        name = criterion_named(rubric, text if text in rubric else former.get(text, text))
        if mark is not None and not 0 <= mark <= rubric[name]:
            raise UserError(f"{name!r} cannot have {mark} points. Give 0 to {rubric[name]}.")
        checked[name] = mark
    return checked


def _require_no_clash(
    record: Record,
    student: ClassMember,
    points: Mapping[str, Points | None],
    then: Marking,
    now: Marking,
) -> None:
    former = former_names(record)
    before = {n if n in record.rules.rubric else former.get(n, n): p for n, p in then.marks.items()}
    clashes = [
        f"{record.marking.author(now.number_of(name))} has given {student.label} "
        f"{now.marks[name]} for {name!r}"
        if name in now.marks
        else f"the mark for {name!r} has been removed"
        for name, mark in points.items()
        if now.marks.get(name) not in (before.get(name), mark)
    ]
    if clashes:
        raise Clash(
            f"Meanwhile, {'; and '.join(clashes)}. Look at the marks again before you change that."
        )


def _files(record: Record, student: ClassMember, version: str) -> dict[str, bytes]:
    if not (files := files_of(record, student, version)):
        raise UserError(f"{student.label} never handed in the code that these marks are for.")
    return files


def _placed(comment: Comment, files: Mapping[str, bytes]) -> Comment:
    text = printable("\n".join(comment.text.strip().splitlines()))
    if not 0 < len(text) <= MAX_COMMENT:
        raise UserError(f"A comment needs some text, and at most {MAX_COMMENT:,} characters.")
    if comment.line is None and not comment.cell:
        return Comment(text)
    file, cell = comment.file or next(iter(files)), comment.cell or None
    line = 1 if comment.line is None else comment.line
    if file not in files:
        raise UserError(f"The work has no file {file!r}. Name one of these: {listed(files)}.")
    lines = numbered_lines(file, files[file])
    cells = max((number or 0 for number, _ in lines), default=0)
    if cell is not None and not cells:
        raise UserError(f"{file} is no notebook, so it has no cells. Give only the line.")
    if cells and not 1 <= (cell or 0) <= cells:
        raise UserError(f"{file} is a notebook. Give a cell from 1 to {cells}, and a line in it.")
    if (cell, line) not in lines:
        where = f"Cell {cell} of {file}" if cell else file
        most = sum(number == cell for number, _ in lines)
        raise UserError(f"{where} has no line {line}. Give 1 to {most}.")
    return Comment(text, file, line, _quote(lines[cell, line]), cell or UNSET)


def _quote(line: str) -> str:
    return shorten(printable(line.strip()), 200)
