"""The programs on which the judge and a suite's own runner are compared."""

import ast
from typing import NamedTuple

from grader.author.mutate import mutants
from grader.course.exercise import Exercise
from grader.course.stubs import Definition
from grader.judge.api.cases import spread

NONSENSE = 'code that answers "banana"'
MOST_MUTANTS, USUAL_MUTANTS, FEWEST_MUTANTS = 12, 6, 2


class Program(NamedTuple):
    name: str
    files: dict[str, bytes]


def wrong_programs(exercise: Exercise, most_mutants: int) -> list[Program]:
    reference = exercise.reference()
    code = {n: reference[n].decode("utf-8-sig") for n in exercise.solution_files if n[-3:] == ".py"}
    nonsense = {file: _nonsense(exercise, file).encode("utf-8") for file in code}
    made = [mutant for file, source in code.items() for mutant in mutants(file, source)]
    # Fewer mutants are always some of the same ones, so what `verify` accepts covers them.
    places = spread(range(len(made)), MOST_MUTANTS)
    places = list(dict.fromkeys([*places[1::6], *places[1::2], *places]))
    chosen = [made[number] for number in sorted(places[:most_mutants])]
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
            for mutant in chosen
        ),
    ]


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
