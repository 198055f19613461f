"""Slow is not wrong, unless the handout asks for speed."""

import pytest
from slowing import SLEEP, WORK, slowed

from grader.course.course import Course
from grader.course.mistakes import load_mistakes, make_mistake
from grader.grading.grader import Grader
from grader.intake.submission import Submission
from grader.judge.session.options import Options
from grader.report.render import render_text
from grader.scores.result import Person

EXERCISES = Course.open().exercises()


def graded(exercise, solutions, wait, jobs):
    def work(name):
        files = solutions[name]
        slow = {file: slowed(files[file], wait) for file in exercise.solution_files}
        return Submission(files | slow), Person(name)

    with Grader(exercise, Options(locate=False), jobs) as grader:
        return {result.student.id: result for result in grader.grade_all(map(work, solutions))}


@pytest.mark.slow
@pytest.mark.parametrize("exercise", EXERCISES, ids=lambda exercise: exercise.name)
def test_every_correct_solution_gets_full_marks_at_5_ms_a_call(exercise):
    solutions = {"reference": exercise.reference(), **exercise.correct_solutions()}
    results = graded(exercise, solutions, SLEEP, jobs=len(solutions))
    assert {name: result.causes for name, result in results.items()} == dict.fromkeys(solutions, ())


@pytest.mark.slow
def test_slow_poker_on_a_busy_machine_is_told_apart_from_wrong_poker():
    exercise = Course.open().exercise("poker_hand")
    mistakes = {m.id: make_mistake(exercise, m) for m in load_mistakes(exercise).mistake[::28]}
    results = graded(exercise, {"right": exercise.reference(), **mistakes}, WORK, jobs=4)
    right = results.pop("right")
    assert right.points == 60 and 0 < right.rows_run < right.rows_total
    assert f"tried on {right.rows_run:,} of" in " ".join(render_text(right).split())
    assert results and all(result.points < 60 for result in results.values())
