"""Making an exercise from another grader's assignment."""

import importlib.util
import sys
from fractions import Fraction
from pathlib import Path

from grader.author.adoption import (
    Adoption,
    adopting_grader,
    require_fairness,
    require_points,
    total_earned,
)
from grader.author.build import write_starter
from grader.author.importers.comparing import compare
from grader.author.importers.draft import Assignment, Files
from grader.author.importers.writing import Writing, name_in_pytest
from grader.author.new import next_place, room_for
from grader.author.suites.leaving_out import in_points
from grader.author.suites.programs import USUAL_MUTANTS
from grader.author.suites.recognising import text_of
from grader.author.suites.surveying import libraries_in
from grader.base.errors import GraderError
from grader.base.files import write_file, write_tree
from grader.base.ipynb import notebook_name
from grader.course.course import Course
from grader.course.exercise import Exercise
from grader.grading.cells import text_in_cells
from grader.judge.session.messages import Job, JobResult
from grader.sandbox.inside.frontend import PACKAGES
from grader.scores.result import Failure
from grader.text import listed, one_line, plural, shorten


def import_assignment(course: Path, name: str, assignment: Assignment, original: Files) -> Adoption:
    with room_for(course, name) as folder:
        writing, order = Writing(name, assignment, original), next_place(Course.open(course))
        left_out = dict(assignment.left_out)
        _require_points(assignment, left_out)
        write_tree(folder, writing.files())
        write_tree(course / "starter" / name, writing.own_starter())

        def write_manifest(seconds: float | None) -> Exercise:
            write_file(folder / "exercise.toml", writing.manifest(order, left_out, seconds))
            return Course.open(course).exercise(name)

        with adopting_grader(write_manifest(None)) as grader:
            outcome = grader.run(Job(grader.exercise.reference(), verdicts_only=True))[1]
            if outcome.problem:
                raise GraderError(f"The solution cannot be loaded:\n{outcome.problem.as_text()}")
            left_out |= _failed(assignment, outcome)
        _require_points(assignment, left_out)
        with adopting_grader(
            exercise := write_manifest(outcome.seconds + outcome.crossing_seconds)
        ) as grader:
            suite, outcome = grader.run(Job(exercise.reference(), verdicts_only=True))
            comparison = compare(grader, assignment, USUAL_MUTANTS)
        require_fairness(comparison, exercise.to_hand_in)
        write_starter(exercise)
        notes = [
            *assignment.notes,
            *(text_in_cells(note, exercise.reference()) for note in outcome.notes),
        ]
        if assignment.rubric:
            notes.append(f"People mark these, by the rubric: {listed(assignment.rubric)}")
        if not (writing.handout or assignment.cells):
            notes.append(
                "The handout, README.md, only names the files to hand in. Write the task there."
            )
        points = total_earned(suite.checks, outcome)
        return Adoption(exercise, suite.checks, points, left_out, comparison, [], (), tuple(notes))


def _failed(assignment: Assignment, outcome: JobResult) -> dict[str, str]:
    """The tests that the solution does not pass. If those are most, it is no solution."""
    found: dict[str, str] = {}
    lost = Fraction(0)
    for test in assignment.tests:
        if (verdict := outcome.verdicts[test.id]).status != "passed":
            told = text_in_cells(_summary(verdict.failure or Failure()), assignment.solution)
            why = (
                outcome.unusable.get(name_in_pytest(test)) or f"The solution fails it here: {told}"
            )
            why = told if verdict.status == "not_run" else why
            found[name_in_pytest(test)] = f"{why} It was worth {in_points(test.points)}."
            lost += test.points
    if 2 * lost > sum(test.points for test in assignment.tests):
        first, why = next(iter(found.items()))
        cause = "They cannot all be run here." if outcome.unusable else _likely_cause(assignment)
        raise GraderError(
            f"The solution fails {plural(len(found), 'test')} of {len(assignment.tests)}, so "
            f"nothing was made. {cause} The first is {first.partition('::')[2]}. {why}"
        )
    return found


def _summary(failure: Failure) -> str:
    """On one line."""
    parts = [f"At `{shorten(line, 100)}`:" for line in failure.call[-1:]]
    parts += [f"expected `{failure.expected}`,"] * bool(failure.expected)
    parts += [f"got `{failure.actual}`."] * bool(failure.actual)
    parts += [f"{failure.file}, line {failure.line}:"] * bool(failure.line)
    text = " ".join(parts).replace("\n", "\\n")
    return one_line(f"{shorten(text, 300)} {shorten(failure.reason, 300)}").rstrip(".") + "."


def _likely_cause(assignment: Assignment) -> str:
    files = {**assignment.given, **assignment.solution}
    if lacking := _lacking_modules(files):
        return (
            f"It imports {listed(lacking)}. Install that beside the grader with pip, and try again."
        )
    if assignment.advice:
        return assignment.advice
    first = next(iter(assignment.solution))
    first = notebook_name(first) if first in assignment.cells else first
    return f"If {first} is only the starter, put your solved copy in its place."


def _lacking_modules(files: Files) -> list[str]:
    texts = (text_of(files, name) for name in files if name.endswith(".py"))
    own = {part.removesuffix(".py") for name in files for part in name.split("/")}
    wanted = libraries_in("\n".join(texts)) - own - sys.stdlib_module_names - set(PACKAGES)
    return sorted(name for name in wanted if not importlib.util.find_spec(name))


def _require_points(assignment: Assignment, left_out: dict[str, str]) -> None:
    require_points(
        [t.points for t in assignment.tests if name_in_pytest(t) not in left_out], left_out
    )
