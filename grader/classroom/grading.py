"""Grading whatever in the record still needs it. Each grade is saved as it arrives."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from importlib.metadata import version
from typing import Protocol

from grader.classroom.classroom import Classroom
from grader.classroom.publishing import publish_student
from grader.course.exercise import Exercise
from grader.grading.grader import grading_key
from grader.grading.style import REASONS, style_findings
from grader.intake.submission import Submission
from grader.judge.session.options import Options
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
    by_id = {student.id: (student, digest) for student, digest in pending}
    styles: dict[str, tuple[StyleFinding, ...]] = {}

    def work() -> Iterator[tuple[Submission, Person]]:
        for start in range(0, len(pending), _CHUNK):
            chunk = {s.person: record.submission(d) for s, d in pending[start : start + _CHUNK]}
            found = style_findings(classroom.exercise, chunk.values())
            for (person, submission), findings in zip(chunk.items(), found, strict=True):
                styles[person.id] = findings
                yield submission, person

    progress(0, len(pending))
    for done, result in enumerate(grader.grade_all(work()), 1):
        student, digest = by_id[result.student.id]
        with record.transaction():
            record.save_grade(digest, key, result, styles.pop(student.id))
            publish_student(record, student)
        progress(done, len(pending))
    return len(pending)
