"""Making a known mistake from the wrong answers that several students share."""

from pathlib import Path

from grader.author.learning import learn_mistake
from grader.classroom.marks.giving import alike
from grader.classroom.rules.sources import exercise_of
from grader.classroom.terms import open_out
from grader.intake.submission import Submission


def add_mistake(out: Path, group: str, id: str, explanation: str, course: Path | None) -> Path:
    """The best member's code is its example. Return the folder that holds that."""
    with open_out(out) as record:
        exercise, members = exercise_of(record, course), alike(record, group)
        student, result = max(members, key=lambda member: member[1].points)
        sources = Submission(record.files(student)).sources(exercise)
    shared = (c.text for c in result.comments if all(c in r.comments for _, r in members))
    return learn_mistake(exercise, sources, id, explanation or next(shared, ""))
