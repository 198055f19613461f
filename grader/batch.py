"""Grading whatever in the record still needs it. Each grade is saved as it arrives."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from importlib.metadata import version
from typing import Protocol

from grader.exercise import Exercise
from grader.grading import grading_key
from grader.intake.submission import Submission
from grader.options import Options
from grader.policy.style import REASONS, style_findings
from grader.publish import publish_student
from grader.record import Record
from grader.result import Person, Result, StyleFinding

_CHUNK = 32  # submissions for one run of ruff, and so in memory at once


class Pool(Protocol):
    """Where the checks run: this machine's cores, or a cluster."""

    def require_sound(self) -> None: ...

    def grade_all(self, work: Iterable[tuple[Submission, Person]]) -> Iterator[Result]: ...


def batch_key(exercise: Exercise, options: Options) -> str:
    """Changes whenever the same files could get other points or other style findings."""
    parts = (grading_key(exercise, options), version("ruff"), REASONS)
    return hashlib.sha256(repr(parts).encode("utf-8")).hexdigest()


def grade_pending(
    record: Record,
    exercise: Exercise,
    options: Options,
    pool: Pool,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> int:
    """Grade and publish the work that has no sound, current grade, and return how much that was.

    The caller has made sure of the reference.
    """
    key = batch_key(exercise, options)
    pending = record.pending(key)
    if not pending:
        return 0
    record.expire_grades(key)
    by_id = {student.id: (student, digest) for student, digest in pending}
    styles: dict[str, tuple[StyleFinding, ...]] = {}

    def work() -> Iterator[tuple[Submission, Person]]:
        for start in range(0, len(pending), _CHUNK):
            chunk = {s.person: record.submission(d) for s, d in pending[start : start + _CHUNK]}
            found = style_findings(exercise, chunk.values())
            for (person, submission), findings in zip(chunk.items(), found, strict=True):
                styles[person.id] = findings
                yield submission, person

    progress(0, len(pending))
    for done, result in enumerate(pool.grade_all(work()), 1):
        student, digest = by_id[result.student.id]
        with record.transaction():
            record.save_grade(digest, key, result, styles.pop(student.id))
            publish_student(record, student)
        progress(done, len(pending))
    return len(pending)
