"""The public checks warn students of every known mistake that costs many points."""

import json
from pathlib import Path

import pytest

from grader.course import Course
from grader.grading.grader import Grader
from grader.judge.session.options import Options

COURSE = Course.open(Path(__file__).resolve().parents[2])


def points_lost(checks, failed):
    """Checks that need a lost check are lost too.

    diagnoses.json leaves out the checks on a dataset, so count those as lost.
    """
    lost = set(failed)
    for check in checks:
        if check.uses_dataset or lost.intersection(check.needs):
            lost.add(check.id)
    return sum(check.points for check in checks if check.id in lost)


@pytest.mark.parametrize("name", COURSE.exercise_names())
def test_a_mistake_that_passes_the_public_checks_costs_at_most_a_quarter(name):
    exercise = COURSE.exercise(name)
    grader = Grader(exercise, Options(sandbox="preferred", locate=False), jobs=1)
    with grader, grader.pool.judge() as judge:
        checks = judge.suite.checks
    public = {check.id for check in checks if not check.hidden}
    mistakes = json.loads((exercise.folder / "diagnoses.json").read_bytes())["mistakes"]
    costly = [
        mistake
        for mistake, failed in mistakes.items()
        if public.isdisjoint(failed) and points_lost(checks, failed) > exercise.max_points / 4
    ]
    assert costly == []
