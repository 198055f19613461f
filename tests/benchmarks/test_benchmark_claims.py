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
    [claim] = untrue_claims(grade.grader, files, idle)
    assert claim.startswith("After line 10, ['test_area'] fail.")


def test_a_check_that_waited_and_then_fails_is_not_said_to_pass(grader_for):
    hidden = toy.HIDDEN.replace("points=4,", 'points=4, needs=["test_area"],')
    grade = grader_for({"checks/test_hidden.py": hidden})
    source = toy.RIGHT.replace("width * height", "width + height")
    source = source.replace("2 * (width + height)", "len(str(width)) ** 3")
    result = grade(source)
    assert "makes 1 of these checks pass" in result.causes[0].explanation
    assert not list(untrue_claims(grade.grader, {"shapes.py": source.encode()}, result))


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
