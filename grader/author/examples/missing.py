"""Finding the mutants of the solution that its examples do not notice."""

import ast
import math
from typing import NamedTuple

from grader.author.core import loses_points
from grader.author.mutate import Mutant, mutants
from grader.course.exercise import Exercise
from grader.course.overrides import Overrides
from grader.grading.grader import Grader
from grader.judge.api.cases import spread
from grader.judge.session.options import Options


class Missed(NamedTuple):
    mutants: list[Mutant]
    tried: int
    made: int


def missed_mutants(exercise: Exercise, most: int, slowest_seconds: float) -> Missed:
    reference = exercise.reference()
    code = {n: reference[n].decode("utf-8-sig") for n in exercise.solution_files if n[-3:] == ".py"}
    plain = {file: _without_wording(source) for file, source in code.items()}
    every = (mutant for file, source in code.items() for mutant in mutants(file, source))
    made = [mutant for mutant in every if _without_wording(mutant.source) != plain[mutant.file]]
    if not (chosen := [made[n] for n in spread(range(len(made)), most)]):
        return Missed([], 0, len(made))
    # Many mutants loop for ever, and need not be given as long as a student.
    hurried = Overrides(limits={"call_seconds": math.ceil(0.5 + 10 * slowest_seconds)})
    with Grader(exercise.overridden(hurried), Options(sandbox="preferred", locate=False)) as grader:

        def survivor(mutant: Mutant) -> Mutant | None:
            files = reference | {mutant.file: mutant.source.encode("utf-8")}
            return None if loses_points(grader, files, core_only=False) else mutant

        found = set(grader.pool.each(survivor, chosen))
    return Missed([mutant for mutant in chosen if mutant in found], len(chosen), len(made))


def _without_wording(source: str) -> str:
    """Prompts and the messages of exceptions are the student's own choice."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        match node:
            case ast.Raise(exc=ast.Call() as call) | (ast.Call(func=ast.Name("input")) as call):
                call.args = []
    return ast.dump(tree)
