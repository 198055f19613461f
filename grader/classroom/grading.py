"""Grading whatever in the record still needs it. Each grade is saved as it arrives."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from importlib.metadata import version
from typing import Protocol

from msgspec.structs import replace

from grader.classroom.classroom import Classroom
from grader.classroom.publishing import publish_student
from grader.course.exercise import Exercise
from grader.grading.grader import grading_key
from grader.grading.style import REASONS, style_findings
from grader.intake.submission import Submission
from grader.judge.session.options import Options
from grader.lms.roster.member import ClassMember
from grader.scores.result import Person, Result, StyleFinding

_CHUNK = 32  # submissions for one run of ruff, and so in memory at once


class AnyGrader(Protocol):
    """A `Grader` on this machine, or a `Cluster`."""

    def check_reference(self) -> None: ...

    def grade_all(self, work: Iterable[tuple[Submission, Person]]) -> Iterator[Result]: ...


def grade_key(exercise: Exercise, options: Options) -> str:
    """Changes whenever the same files could get other points or other style findings."""
    parts = (grading_key(exercise, options), version("ruff"), REASONS)
    return hashlib.sha256(repr(parts).encode("utf-8")).hexdigest()


def has_ungraded_work(classroom: Classroom) -> bool:
    return bool(classroom.record.pending(grade_key(classroom.exercise, classroom.options)))


def grade_pending(
    classroom: Classroom,
    grader: AnyGrader,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> int:
    """Grade and publish all work that has no current grade, and return how much that was.

    Call `grader.check_reference()` first.
    """
    record, key = classroom.record, grade_key(classroom.exercise, classroom.options)
    pending = record.pending(key)
    if not pending:
        return 0
    record.expire_grades(key)
    sharing: dict[tuple[str, str], list[ClassMember]] = defaultdict(list)
    for student, digest in pending:  # a group's work is graded once
        sharing[f"/{student.group}" if student.group else student.id, digest].append(student)
    by_id = {members[0].id: (members, digest) for (_, digest), members in sharing.items()}
    firsts = [(members[0].person, digest) for members, digest in by_id.values()]
    styles: dict[str, tuple[StyleFinding, ...]] = {}

    def work() -> Iterator[tuple[Submission, Person]]:
        for start in range(0, len(firsts), _CHUNK):
            chunk = {person: record.submission(d) for person, d in firsts[start : start + _CHUNK]}
            found = style_findings(classroom.exercise, chunk.values())
            for (person, submission), findings in zip(chunk.items(), found, strict=True):
                styles[person.id] = findings
                yield submission, person

    progress(0, len(firsts))
    for done, result in enumerate(grader.grade_all(work()), 1):
        (members, digest), style = by_id[result.student.id], styles.pop(result.student.id)
        with record.transaction():
            for member in members:
                record.save_grade(digest, key, replace(result, student=member.person), style)
                publish_student(record, member)
        progress(done, len(firsts))
    return len(pending)
