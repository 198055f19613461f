"""Giving a folder with only a solution the ordinary tests that adoption takes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from grader.author.examples.answering import answered
from grader.author.examples.blank import blank_file
from grader.author.examples.reading import FILE, NAMES, Example, read_examples
from grader.author.examples.solution import Solution
from grader.author.examples.writing import HIDDEN, PUBLIC, TOOLS, written_tests
from grader.author.suites.layouts import Layout, run_as_instructor
from grader.author.suites.recognising import Files, is_marked, without_solution_mark
from grader.author.suites.surveying import SAYS_GIVEN
from grader.base.errors import UserError
from grader.course.suite import Adopted


@dataclass(frozen=True)
class Supplied:
    file: Path  # the instructor's examples
    layout: Layout
    submit: list[str]
    public: tuple[str, ...]  # the files of `checks/` that students get
    notes: tuple[str, ...]


def examples_file(files: Files) -> str:
    """Empty if there is none."""
    found = [name for name in files if NAMES.fullmatch(name)]
    if len(found) > 1:
        raise UserError(f"That folder has both {found[0]} and {found[1]}. Keep one, as {FILE}.")
    return found[0] if found else ""


def asked_for_examples(source: Path, files: Files) -> UserError:
    """Writes the file to fill in, and gives the error that says so."""
    solution, path = Solution(files, ()), source / FILE
    if not solution.sources:
        return UserError(f"{source} has no solution and no tests. Put your Python files there.")
    text = blank_file(solution)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        return UserError(
            f"That folder has no tests, and {path} cannot be written: {error.strerror}. Copy the "
            "solution to a folder of your own, and adopt that."
        )
    return UserError(
        f"That folder has no tests, so no exercise was made yet. Wrote {path} for you to fill in. "
        "List some calls or typed input there, and run this command again: your solution supplies "
        "the answers. Or put pytest or unittest files beside it, with names like test_NAME.py."
    )


def supplied(source: Path, files: Files, submit: Sequence[str]) -> Supplied:
    name = examples_file(files)
    if not (examples := read_examples(files[name])):
        raise UserError(
            f"{source / name} lists no example yet, so nothing was made. Write a call such as f(3) "
            "on each line, with no # in front, and run this command again."
        )
    solution = Solution({n: data for n, data in files.items() if n != name}, submit)
    examples = [_with_places(solution, example) for example in examples]
    used = sorted({file for example in examples for file, _ in solution.uses(example).values()})
    found = answered(solution, examples)
    tests = written_tests(solution, found)
    for taken in tests.keys() & files.keys():
        raise UserError(f"The tests that are made need the name {taken}. Rename your file.")
    work = [file for file in used if not SAYS_GIVEN.search(solution.sources[file])] or used
    copies = {without_solution_mark(n): n for n in files if n[-3:] == ".py" and is_marked(n)}
    copies = {place: n for place, n in copies.items() if place != n and place in solution.sources}
    suite = Adopted(tuple(f"checks/{n}" for n in (PUBLIC, HIDDEN) if n in tests))
    placed = {**solution.files, **tests}
    suite, run = run_as_instructor(replace(suite, root=solution.root(work[0])), placed)
    notes = []
    if found.has_state:
        notes.append(
            "Your solution remembers things between calls. So calls with no empty line between "
            "them count as one example, and each example starts afresh."
        )
    if any(re.search(r"(?m)^[ \t]*>>> ", solution.sources[file]) for file in used):
        notes.append(f"The examples in docstrings are not graded, unless you copy them to {name}.")
    steps = [step for example in examples if example.is_public for step in example.steps]
    said = "\n".join(text for step in steps for text in (step.text, *step.typed))
    data = {n for _, n in run.read if n in files and n[-3:] != ".py" and _is_named(n, said)}
    public = tuple(f"checks/{n}" for n in (PUBLIC, TOOLS, *sorted(data))) if steps else ()
    layout = Layout(suite, placed, run, copies)
    return Supplied(source / name, layout, list(submit) or work, public, tuple(notes))


def _is_named(file: str, text: str) -> bool:
    return bool(re.search(rf"(?<![\w-]){re.escape(file)}(?![\w.-])", text))


def _with_places(solution: Solution, example: Example) -> Example:
    """With each program's path in the folder."""
    steps = (
        replace(step, program=(solution.program(step), *step.program[1:])) if step.program else step
        for step in example.steps
    )
    return replace(example, steps=tuple(steps))
