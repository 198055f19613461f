"""Functions whose body is only `pass`, `...` or a docstring. They count as not implemented."""

import ast
from collections.abc import Iterable

from grader.course.exercise import Exercise
from grader.judge.session.code import Code, Function, is_empty


def empty_functions(exercise: Exercise, code: Code) -> list[Function]:
    """The functions that the student has to write, and has left empty."""
    empty = [f for f in code.functions if f.file in exercise.solution_files and is_empty(f.node)]
    if not empty:
        return []
    starter = Code({name: stub.encode("utf-8") for name, stub in exercise.stubs.items()})
    to_write = {function.name for function in starter.functions if not is_empty(function.node)}
    if exercise.course:  # where the reference does nothing, doing nothing is right
        to_write -= {f.name for f in Code(exercise.reference()).functions if is_empty(f.node)}
    return [f for f in empty if f.name in to_write and not _is_abstract(f.node)]


def raising(functions: Iterable[Function], code: Code) -> dict[str, bytes]:
    """The functions' files, with `raise NotImplementedError` in each. No line number changes."""
    changed: dict[str, list[bytes]] = {}
    for file, _, node in functions:
        lines = changed.setdefault(file, code.files[file].splitlines(keepends=True))
        last = node.body[-1]
        is_return = isinstance(last, ast.Return)
        end, joint = (last.col_offset, b"") if is_return else (last.end_col_offset, b"; ")
        number = (last.end_lineno or 0) - 1
        lines[number] = lines[number][:end] + joint + b"raise NotImplementedError\n"
    return {file: b"".join(lines) for file, lines in changed.items()}


def _is_abstract(node: ast.FunctionDef) -> bool:
    return any("abstract" in ast.unparse(decorator) for decorator in node.decorator_list)
