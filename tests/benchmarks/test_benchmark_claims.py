"""Every edit that the search proves on the benchmark's bugs is made, and its claims are checked."""

import pytest
import toy
from msgspec.structs import replace

from benchmarks.claims import untrue_claims
from benchmarks.planted_bugs import FOLDER, bugs_in
from grader.course.course import Course
from grader.grading.grader import Grader
from grader.intake.submission import Submission
from grader.scores.result import Person


def test_an_edit_that_does_not_do_what_is_said_is_found_out(grade):
    source = toy.RIGHT.replace("width * height", "width + height")
    result, files = grade(source), {"shapes.py": source.encode()}
    assert not list(untrue_claims(grade.grader, files, result))
    idle = replace(result, edits=(replace(result.edits[0], after="    return 0"),))
    assert list(untrue_claims(grade.grader, files, idle)) == [
        "Line 10 does not make ['test_area'] pass."
    ]


@pytest.mark.slow
@pytest.mark.parametrize("folder", ["heldout", "tune"])
@pytest.mark.parametrize("exercise", Course.open().exercises(), ids=lambda exercise: exercise.name)
def test_every_claim_about_the_planted_bugs_is_true(exercise, folder):
    proofs = 0
    with Grader(exercise, jobs=1) as grader:
        for bug in bugs_in(FOLDER / folder, exercise):
            result = grader.grade(Submission(bug.files), Person("invented"))
            assert not list(untrue_claims(grader, bug.files, result)), bug.id
            proofs += sum(cause.proved for cause in result.causes)
    assert proofs
