"""Grading one upload outside a class: from its path to its score."""

from pathlib import Path

from grader.errors import Refused
from grader.grading import Grader, Progress
from grader.intake.submission import prepare
from grader.intake.upload import read_upload
from grader.policy import Arrival, Rules, apply_policy
from grader.policy.style import style_findings
from grader.result import Person, Result
from grader.scoring import ungraded


def grade_upload(
    grader: Grader,
    path: Path,
    person: Person,
    rules: Rules,
    arrival: Arrival,
    progress: Progress | None = None,
) -> Result:
    exercise = grader.exercise
    try:
        submission = prepare(exercise, read_upload(path))
    except Refused as refusal:
        return ungraded(exercise, person, reason=str(refusal), attention=str(refusal))
    [style] = style_findings(exercise, [submission])
    return apply_policy(grader.grade(submission, person, progress), style, rules, arrival)
