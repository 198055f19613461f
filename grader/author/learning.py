"""Turning a class's common wrong answers into a known mistake."""

import ast
import json
import re
import shutil
from pathlib import Path

from grader.author.build import write_diagnoses
from grader.base.errors import UserError
from grader.base.files import write_file, write_tree
from grader.course.course import bundled_folder
from grader.course.exercise import Exercise
from grader.course.mistakes import load_mistakes
from grader.grading.grader import Grader
from grader.judge.explain import diagnosis
from grader.judge.session.messages import Job
from grader.judge.session.options import Options
from grader.text import decode

_DEFINITIONS = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)


def learn_mistake(exercise: Exercise, sources: dict[str, str], id: str, explanation: str) -> Path:
    """Keep a student's code as the mistake's example, and return the folder that holds it."""
    if not explanation:
        raise UserError('Say what reports should tell students, with --explanation "...".')
    exercise = as_authored(exercise)
    folder = exercise.folder / "wrong" / id
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,49}", id):
        raise UserError(f"{id!r} cannot name a mistake. Use small letters, digits, - and _.")
    if folder.exists() or id in (mistake.id for mistake in load_mistakes(exercise).mistake):
        raise UserError(
            f"{exercise.name} has a mistake called {id!r} already. Choose another name."
        )
    tests = exercise.manifest.tests
    files = {n: _without_prose(t) for n, t in sources.items() if not (tests and n == tests.file)}
    _require_new(exercise, files)
    _add(exercise, folder, files, explanation)
    return folder


def as_authored(exercise: Exercise) -> Exercise:
    """Without course.toml's changes, for a command that adds to it. A bundled one is refused."""
    if exercise.course == bundled_folder():
        raise UserError(
            f"An upgrade would undo a change to the bundled {exercise.name}. Make it your own with "
            f"`grader copy {exercise.name} --course DIR`, then add that --course here."
        )
    return Exercise.from_course(exercise.folder.parents[1], exercise.name)


def _without_prose(source: str) -> bytes:
    """Comments and docstrings are where students write their names. Doctests are kept."""
    try:
        tree = ast.parse(source)
    except SyntaxError:
        return b""
    for node in ast.walk(tree):
        if isinstance(node, _DEFINITIONS) and (text := ast.get_docstring(node)):
            examples = text[text.index(">>>") :] if ">>>" in text else ""
            node.body[0] = ast.Expr(ast.Constant(examples)) if examples else ast.Pass()
    return f"{ast.unparse(tree)}\n".encode()


def _require_new(exercise: Exercise, files: dict[str, bytes]) -> None:
    with Grader(exercise, Options(), jobs=1) as grader:
        suite, outcome = grader.run(Job(exercise.reference() | files, student_tests=False))
    signature = diagnosis.signature(suite.checks, outcome.verdicts)
    if outcome.problem or not signature or not all(signature.values()):
        raise UserError(
            "This work gives no steady wrong answers to recognise it by. Write the mistake as "
            f"`edits` in {exercise.folder / 'mistakes.toml'}."
        )
    for id, known in diagnosis.load_signatures(exercise).items():
        if known == signature:
            raise UserError(f"These are the wrong answers of {id!r}, which is known already.")


def _add(exercise: Exercise, folder: Path, files: dict[str, bytes], explanation: str) -> None:
    path = exercise.folder / "mistakes.toml"
    before = path.read_bytes() if path.exists() else b""
    fields = {"id": folder.name, "explanation": explanation, "example": f"wrong/{folder.name}"}
    entry = "".join(f"{k} = {json.dumps(v, ensure_ascii=False)}\n" for k, v in fields.items())
    try:
        write_tree(folder, files)
        write_file(path, f"{decode(before)[0].rstrip()}\n\n[[mistake]]\n{entry}".lstrip())
        write_diagnoses(exercise, None)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        write_file(path, before)
        raise
