"""`--full`: a table large enough for two student processes to share."""

import pytest
import toy

from grader.intake.submission import Submission
from grader.scores.result import Person

FILES = {
    "exercise.toml": toy.MANIFEST.replace("submit =", 'dataset = "sides"\nsubmit ='),
    "../../datasets/sides.py": "def load(path, full): return range(102_000 if full else 10)",
    "checks/test_hidden.py": '''
        from functools import cache
        from grader import Cases, check

        @cache
        def table(sides):
            return Cases(inputs={"n": sides}, expect={"perimeter($n, 0)": [2 * n for n in sides]})

        @check(points=4, category="Perimeter")
        def test_all(student, dataset):
            """Every side."""
            student.expect_all(table(dataset))
    ''',
}


@pytest.fixture(scope="module")
def full(grader_for):
    return grader_for(FILES, full=True)


def with_fault(side, fault):
    return toy.RIGHT.replace("return 2", f"if width == {side}:\n        {fault}\n    return 2")


@pytest.mark.parametrize(
    "fault", ["return 0", "1 / 0", pytest.param("while True: pass", marks=pytest.mark.slow)]
)
@pytest.mark.parametrize("side", [3999, 4000, 101_999])
def test_one_bad_row_is_found_in_either_process(full, side, fault):
    result = full(with_fault(side, fault))
    assert (result.points, result.checks[1].failure.call[-1]) == (6, f"perimeter({side}, 0)")


def test_the_sample_leaves_it_out(grader_for):
    assert grader_for(FILES)(with_fault(4000, "return 0")).points == 10


def test_progress_is_reported_up_to_the_end(full):
    seen = []
    submission = Submission({"shapes.py": toy.RIGHT.encode()})
    assert full.grader.grade(submission, Person("x"), lambda *told: seen.append(told)).points == 10
    assert seen == sorted(seen) and seen[0][0] < 10_000 and seen[-1] == (102_000, 102_000)
