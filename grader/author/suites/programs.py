"""The programs on which the judge and a suite's own runner are compared."""

import ast
from typing import NamedTuple

from grader.author.mutate import Mutant, mutants
from grader.base.cells import written_back
from grader.course.exercise import Exercise
from grader.course.stubs import Definition
from grader.grading.cells import text_in_cells
from grader.judge.api.cases import spread

NONSENSE = 'code that answers "banana"'
MOST_MUTANTS, USUAL_MUTANTS, FEWEST_MUTANTS = 12, 6, 2


class Program(NamedTuple):
    name: str
    files: dict[str, bytes]


def wrong_programs(exercise: Exercise, most_mutants: int) -> list[Program]:
    if exercise.by_cells:
        return _wrong_notebooks(exercise, most_mutants)
    reference = exercise.reference()
    code = {n: reference[n].decode("utf-8-sig") for n in exercise.solution_files if n[-3:] == ".py"}
    nonsense = {file: _nonsense(exercise, file).encode("utf-8") for file in code}
    made = [mutant for file, source in code.items() for mutant in mutants(file, source)]
    return [
        Program(NONSENSE, reference | nonsense),
        Program(
            "the starter", {name: text.encode("utf-8") for name, text in exercise.stubs.items()}
        ),
        *(
            Program(
                f"the solution with one change ({mutant.file}, line {mutant.line}: {mutant.name})",
                reference | {mutant.file: _with_first_line(code[mutant.file], mutant.source)},
            )
            for mutant in _some(made, most_mutants)
        ),
    ]


def _some(made: list[Mutant], count: int) -> list[Mutant]:
    """Fewer mutants are always some of the same ones, so what `verify` accepts covers them."""
    places = spread(range(len(made)), MOST_MUTANTS)
    places = list(dict.fromkeys([*places[1::6], *places[1::2], *places]))
    return [made[number] for number in sorted(places[:count])]


def _wrong_notebooks(exercise: Exercise, most_mutants: int) -> list[Program]:
    """Only the statements that the starter lacks are changed."""
    reference, nonsense, made = exercise.reference(), {}, list[Mutant]()
    for file in exercise.by_cells:
        tree = ast.parse(source := reference[file].decode("utf-8"))
        given = set(map(ast.dump, ast.parse(exercise.stubs[file]).body))
        answers = [node for node in tree.body if ast.dump(node) not in given]
        lines = {n for node in answers for n in range(node.lineno, (node.end_lineno or 0) + 1)}
        made += mutants(file, source, lines)
        for node in (node for answer in answers for node in ast.walk(answer)):
            if isinstance(node, ast.FunctionDef) and not node.name.startswith("__"):
                node.body = [ast.Return(ast.Constant("banana"))]
            elif isinstance(node, ast.Assign):
                node.value = ast.Constant("banana")
        nonsense[file] = written_back(tree, source).encode("utf-8")
    programs = [Program(NONSENSE, reference | nonsense)]
    for mutant in _some(made, most_mutants):
        change = (
            f"{mutant.file}, line {mutant.line}: {mutant.name.removeprefix(f'{mutant.file}: ')}"
        )
        name = f"the solution with one change ({text_in_cells(change, reference)})"
        programs.append(Program(name, reference | {mutant.file: mutant.source.encode("utf-8")}))
    return programs


def _nonsense(exercise: Exercise, file: str) -> str:
    tree = ast.parse(exercise.made_stubs[file])
    for node in ast.walk(tree):
        if isinstance(node, Definition) and isinstance(node.body[-1], ast.Raise):
            is_silent = node.name in ("__init__", "__init_subclass__", "__post_init__")
            # An object that equals everything is another matter: here it never passes.
            answer = None if is_silent else False if node.name == "__eq__" else "banana"
            node.body[-1] = ast.Return(ast.Constant(answer))
    ending = 'print("banana")' if file in exercise.manifest.scripts else ""
    source = exercise.reference()[file].decode("utf-8-sig")
    return _with_first_line(source, f"{ast.unparse(tree)}\n{ending}\n").decode("utf-8")


def _with_first_line(original: str, source: str) -> bytes:
    """A test may start the file as ./name.py."""
    first = original.partition("\n")[0] + "\n" if original.startswith("#!") else ""
    return (first + source).encode("utf-8")
