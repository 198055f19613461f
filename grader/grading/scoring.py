"""From the judge's verdicts to a `Result`. The checks and the maximum come from the suite."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction

from msgspec import UNSET
from msgspec.structs import replace

from grader.course.exercise import Exercise
from grader.judge.session.messages import Check, JobResult, Verdict, earned
from grader.scores.result import (
    Category,
    CheckResult,
    Diagnosis,
    Failure,
    Feedback,
    Person,
    Points,
    Result,
    Status,
    rounded,
)

_NOT_RUN = Verdict("not_run")


def ungraded(
    exercise: Exercise,
    person: Person,
    status: Status = "missing",
    reason: str = "",
    attention: str = "",
) -> Result:
    """A result without a grade. `reason` is for the student, `attention` for the instructor."""
    return Result(
        exercise=exercise.name,
        title=exercise.manifest.title,
        student=person,
        status=status,
        points=0,
        max_points=exercise.max_points,
        score=0,
        categories=tuple(Category(n, 0, most) for n, most in exercise.categories.items()),
        problem=Failure(reason) if reason else None,
        attention=attention,
        seed=exercise.manifest.seed,
    )


def score(
    blank: Result,
    checks: Sequence[Check],
    outcome: JobResult,
    diagnoses: Mapping[Diagnosis, Iterable[str]],
    feedback: Feedback,
) -> Result:
    """Fill in a result from `ungraded`. `diagnoses` gives the checks that each one explains."""
    verdicts = {check: outcome.verdicts.get(check.id, _NOT_RUN) for check in checks}
    points_of = {check: earned(check, verdict) for check, verdict in verdicts.items()}
    categories = [
        Category(
            category.name,
            _total(points_of[check] for check in checks if check.category == category.name),
            _total(check.points for check in checks if check.category == category.name),
        )
        for category in blank.categories
    ]
    results = []
    for check, verdict in verdicts.items():
        told = " ".join(
            d.explanation for d, explained in diagnoses.items() if check.id in explained
        )
        results.append(_check_result(check, verdict, points_of[check], told, feedback))
    remarks = [v.failure.reason for v in verdicts.values() if v.status == "passed" and v.failure]
    points = _total(points_of.values())
    return replace(
        blank,
        status="graded",
        points=points,
        score=points,
        max_points=_total(check.points for check in checks),
        categories=tuple(categories),
        checks=tuple(results),
        diagnoses=tuple(diagnoses),
        problem=outcome.problem,
        notes=(*blank.notes, *outcome.notes, *remarks),
        feedback=feedback,
        attention=outcome.attention,
        rows_run=outcome.rows[0],
        rows_total=outcome.rows[1],
    )


def _check_result(
    check: Check,
    verdict: Verdict,
    got: Fraction,
    diagnosis: str,
    feedback: Feedback,
) -> CheckResult:
    points = rounded(got), rounded(check.points)
    result = CheckResult(check.id, check.title, check.category, verdict.status, *points)
    result = replace(result, hidden=check.hidden, visibility=check.visibility or UNSET)
    result = replace(result, instead=check.instead or UNSET)
    if verdict.status == "passed":
        return result
    failure = verdict.failure
    if verdict.status == "not_run":
        reason = failure.reason if failure else "Not run: your code could not be loaded."
        return replace(result, failure=failure, message=reason)
    if check.hidden and feedback == "hints":
        failure, diagnosis = None, ""
    parts = [diagnosis, failure.as_text() if failure else ""]
    parts += [f"Hint: {hint}" for hint in check.hints[:1] if not (failure and failure.about_python)]
    message = "\n".join(part for part in parts if part)
    return replace(result, failure=failure, diagnosis=diagnosis, hints=check.hints, message=message)


def _total(points: Iterable[Fraction]) -> Points:
    return rounded(sum(points, Fraction(0)))
