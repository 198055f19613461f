"""Checking that the public checks work with only the files that students get."""

import posixpath
import re
import tempfile
from pathlib import Path

from grader.base.errors import GraderError, UserError
from grader.base.files import read_tree, write_tree
from grader.course.exercise import Exercise
from grader.course.starter import starter_files
from grader.grading.grader import Grader
from grader.judge.session.messages import Job
from grader.judge.session.options import Options
from grader.text import decode, listed


def require_public_checks_work(exercise: Exercise) -> None:
    if problem := public_checks_problem(exercise):
        raise UserError(f"Nothing was written. {problem}")


def public_checks_problem(exercise: Exercise) -> str:
    """A helper may hold answers, so it is never shipped unasked."""
    lacking = _probably_needed(exercise)
    if not (lacking or exercise.check_files(public_only=True)[1]):
        return ""
    if not (failure := _first_failure(exercise)):
        return ""
    guess = f" Probably: {listed(lacking)}." if lacking else ""
    return (
        "With only the files that students get, your solution fails the public checks. List what "
        f"they need under `public_checks` in {exercise.folder / 'exercise.toml'}, if students may "
        f"see it.{guess}\n{failure}"
    )


def _first_failure(exercise: Exercise) -> str:
    reference = exercise.reference()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary).resolve()
        write_tree(folder, starter_files(exercise) | reference)
        options = Options(practice=True, sandbox="preferred", locate=False)
        try:
            with Grader(Exercise.from_student_folder(folder), options, jobs=1) as grader:
                outcome = grader.run(Job(reference, student_tests=False, verdicts_only=True))[1]
        except GraderError as fault:
            return str(fault).replace(str(folder / "x")[:-1], "")
    failures = (
        f"{id}: {verdict.failure.as_text()}"
        for id, verdict in outcome.verdicts.items()
        if verdict.failure and verdict.status not in ("passed", "not_run")
    )
    return next(failures, "")


def _probably_needed(exercise: Exercise) -> list[str]:
    """The unlisted files that a public one names, and those that pytest reads by itself."""
    manifest = exercise.manifest
    files = {f"checks/{n}": data for n, data in read_tree(exercise.folder / "checks").items()}
    found = [name for name in manifest.public_checks if name in files]
    settings = f"checks/{manifest.suite.settings}" if manifest.suite else ""
    for user in found:
        text = decode(files[user])[0] if user.endswith(".py") else ""
        for name in (name for name in files if name not in found):
            folder, base = posixpath.split(name)
            module = re.escape(base.removesuffix(".py"))
            is_imported = re.search(rf"(?m)^\s*(from|import) [\w., ]*\b{module}\b", text)
            is_named = is_imported if base.endswith(".py") else base in text
            is_implied = base in ("conftest.py", "__init__.py") or name == settings
            if is_named or (is_implied and user.startswith(f"{folder}/")):
                found.append(name)
    return [name for name in found if name not in manifest.public_checks]
