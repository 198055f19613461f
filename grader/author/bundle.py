"""The student bundle: the starter, and the runner in a hidden folder that intake ignores."""

import sys

from grader.author.leaks import require_no_leak
from grader.author.packing import STUDENT_RUNNER, requirements, runner_files, template, zipped
from grader.base.errors import UserError
from grader.course.exercise import Exercise
from grader.course.settings import Settings
from grader.course.starter import starter_files, style_files

_CHECKS = b"The checks fail at first, and name the next thing to do."
_NO_CHECKS = b"The command only says whether your code loads: there are no public checks."
_NOTEBOOK = b"""

Open the notebook in Jupyter or VS Code, and save it before each check. You can also check from a
cell, with `!python -m grader check`. If you work in Colab, choose File, Download, Download .ipynb,
and put that file in this folder, in place of the old one."""
_HINT = b", and `grader hint` helps when you are stuck"


def student_bundle(exercise: Exercise, settings: Settings) -> bytes:
    files = starter_files(exercise, f"3.{sys.version_info.minor}") | style_files(settings.style)
    if any(name.split("/")[0] in ("grader", "grader.py") for name in files):
        raise UserError(f"{exercise.folder}: a bundle needs the name `grader`. Rename that file.")
    submit = " and ".join(f"`{name}`" for name in exercise.to_hand_in).encode("utf-8")
    _require_starter_compiles(exercise)
    has_checks = any(exercise.check_files(public_only=True))
    preface = template("bundle/README.md.in").replace(b"@SUBMIT@", submit)
    preface = preface.replace(b"@CHECKS@", _CHECKS if has_checks else _NO_CHECKS)
    preface = preface.replace(b"@HINT@", _HINT if has_checks else b"")
    preface = preface.replace(b"@NOTEBOOK@", _NOTEBOOK if exercise.notebooks else b"")
    files |= runner_files(STUDENT_RUNNER, ".grader")
    files |= {
        "README.md": preface + files["README.md"].removeprefix(b"\xef\xbb\xbf"),
        "conftest.py": template("bundle/conftest.py.in"),
        "grader.py": template("bundle/grader.py.in"),
        ".grader/requirements.txt": requirements(STUDENT_RUNNER, exercise),
    }
    require_no_leak(exercise, files)
    return zipped(files)


def _require_starter_compiles(exercise: Exercise) -> None:
    accepted = exercise.manifest.suite.accepted if exercise.manifest.suite else ()
    for name, data in exercise.own_starter.items():
        is_code = name.endswith(".py") and name not in exercise.notebooks
        if is_code and (key := f"does not compile: {name}") not in accepted:
            try:
                compile(data, name, "exec", dont_inherit=True)
            except (SyntaxError, ValueError) as error:
                raise UserError(
                    f"Nothing was written: {exercise.starter_folder / name} does not compile: "
                    f'{error}. Correct it. If students are meant to, add "{key}" to `accepted` '
                    "under [suite] in exercise.toml."
                ) from error
