"""What a report is made from, apart from the words that a release uses for it."""

import hashlib
from pathlib import Path

from grader.base.files import read_tree
from grader.scores.result import Result


def report_facts(result: Result, templates: Path | None) -> str:
    """A hash of the grade, the work and the instructor's templates. Mail logs hold such hashes."""
    facts = (
        (result.status, result.score, result.max_points, result.files, result.feedback),
        [(check.id, check.points) for check in result.checks if check.points != check.max_points],
        [(a.kind, a.points, a.reason if a.kind == "manual" else "") for a in result.adjustments],
        read_tree(templates) if templates else {},
    )
    more = [part for part in (result.comments, result.slip_days) if part]
    text = ascii((*facts, *more)).replace(", cell=UNSET)", ")")  # logs are older than that field
    return hashlib.sha256(text.encode("ascii")).hexdigest()
