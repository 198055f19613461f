"""The programs on which the judge and a suite's own runner are compared."""

import ast
from typing import NamedTuple, TypeVar

from grader.author.mutate import mutants
from grader.base.cells import CELL_MARK, TEST_MARK
from grader.course.exercise import Exercise
from grader.course.stubs import Definition
from grader.judge.api.cases import spread
from grader.sandbox.inside.cells import split

T = TypeVar("T")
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


def _some(made: list[T], count: int) -> list[T]:
    """Fewer mutants are always some of the same ones, so what `verify` accepts covers them."""
    places = spread(range(len(made)), MOST_MUTANTS)
    places = list(dict.fromkeys([*places[1::6], *places[1::2], *places]))
    return [made[number] for number in sorted(places[:count])]


def _wrong_notebooks(exercise: Exercise, most_mutants: int) -> list[Program]:
    """Only the cells with answers change, and every cell keeps its marks."""
    reference, nonsense, made = exercise.reference(), {}, []
    for file in exercise.by_cells:
        cells = [text for _, text in split(reference[file].decode("utf-8"), CELL_MARK)]
        starter = [text for _, text in split(exercise.stubs[file], CELL_MARK)]
        given = {ast.dump(node) for text in starter for node in ast.parse(text).body}
        answers = {
            n: t for n, t in enumerate(cells) if set(map(ast.dump, ast.parse(t).body)) - given
        }
        nonsense[file] = _with_cells(
            cells, {n: _bananas(text, given) for n, text in answers.items()}
        )
        made += [
            (file, cells, n, one) for n, text in answers.items() for one in mutants(file, text)
        ]
    programs = [Program(NONSENSE, reference | nonsense)]
    for file, cells, number, mutant in _some(made, most_mutants):
        where = cells[number].partition("\n")[0].removeprefix(CELL_MARK)
        name = (
            f"the solution with one change (cell {where}: {mutant.name.removeprefix(f'{file}: ')})"
        )
        programs.append(
            Program(name, reference | {file: _with_cells(cells, {number: mutant.source})})
        )
    return programs


def _with_cells(cells: list[str], changes: dict[int, str]) -> bytes:
    def changed(old: str, new: str) -> str:
        first, *others = old.split("\n")
        return "\n".join([first, new, *(line for line in others if line.startswith(TEST_MARK)), ""])

    texts = (changed(text, changes[n]) if n in changes else text for n, text in enumerate(cells))
    return "".join(texts).encode("utf-8")


def _bananas(cell: str, given: set[str]) -> str:
    tree = ast.parse(cell)
    for node in (node for top in tree.body if ast.dump(top) not in given for node in ast.walk(top)):
        if isinstance(node, ast.FunctionDef) and not node.name.startswith("__"):
            node.body = [ast.Return(ast.Constant("banana"))]
        elif isinstance(node, ast.Assign):
            node.value = ast.Constant("banana")
    return ast.unparse(tree)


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
