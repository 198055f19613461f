"""The student bundle: the starter, and the runner in a hidden folder that intake ignores."""

import sys

from grader.author.leaks import require_no_leak
from grader.author.packing import STUDENT_RUNNER, requirements, runner_files, template, zipped
from grader.base.errors import UserError
from grader.course.exercise import Exercise
from grader.course.settings import Settings
from grader.course.starter import starter_files, style_files


def student_bundle(exercise: Exercise, settings: Settings) -> bytes:
    files = starter_files(exercise, f"3.{sys.version_info.minor}") | style_files(settings.style)
    if any(name.split("/")[0] in ("grader", "grader.py") for name in files):
        raise UserError(f"{exercise.folder}: a bundle needs the name `grader`. Rename that file.")
    submit = " and ".join(f"`{name}`" for name in exercise.manifest.submit).encode("utf-8")
    files |= runner_files(STUDENT_RUNNER, ".grader")
    files |= {
        "README.md": template("bundle/README.md.in").replace(b"@SUBMIT@", submit)
        + files["README.md"].removeprefix(b"\xef\xbb\xbf"),
        "conftest.py": template("bundle/conftest.py.in"),
        "grader.py": template("bundle/grader.py.in"),
        ".grader/requirements.txt": requirements(STUDENT_RUNNER, exercise),
    }
    require_no_leak(exercise, files)
    return zipped(files)
