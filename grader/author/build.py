"""Writing what is made from `solutions/<exercise>/`: the starter, and the diagnoses."""

import shutil

import msgspec

from grader import diagnosis
from grader.errors import UserError
from grader.exercise import FORMAT, PUBLIC_MANIFEST, Exercise, PublicManifest, text_digest
from grader.grading import Grader
from grader.judge.messages import Job
from grader.mistakes import Mistake, load_mistakes, make_mistake
from grader.storage import read_tree, write_file

_CONFTEST = '''"""Lets pytest, and your editor's test button, run the checks in `checks/`."""

from importlib.util import find_spec
from pathlib import Path


def pytest_configure(config):
    if find_spec("grader"):
        from grader.practice.plain_pytest import register

        register(config, Path(__file__).parent)
'''


def starter_files(exercise: Exercise) -> dict[str, bytes]:
    """All that a student receives. Nothing gets in that `exercise.toml` does not list."""
    manifest, folder = exercise.manifest, exercise.folder
    if not (folder / "README.md").is_file():
        raise UserError(f"{folder} has no README.md. Write the handout there.")
    digests = {name: text_digest(data) for name, data in exercise.given.items()}
    public = PublicManifest(FORMAT, exercise.name, manifest, exercise.stubs, digests)
    return {
        **{name: (folder / name).read_bytes() for name in ("README.md", *manifest.public_checks)},
        **exercise.given,
        **{name: stub.encode("utf-8") for name, stub in exercise.stubs.items()},
        "conftest.py": _CONFTEST.encode("utf-8"),
        PUBLIC_MANIFEST: msgspec.json.format(msgspec.json.encode(public)) + b"\n",
    }


def stale_files(exercise: Exercise) -> list[str]:
    """The files of `starter/` that are not as `write_starter` would leave them."""
    wanted, found = (
        {name: text_digest(data) for name, data in files.items()}
        for files in (starter_files(exercise), read_tree(exercise.starter_folder))
    )
    return sorted(name for name in wanted | found if wanted.get(name) != found.get(name))


def write_starter(exercise: Exercise) -> list[str]:
    files = starter_files(exercise)
    if exercise.starter_folder.exists():
        shutil.rmtree(exercise.starter_folder)
    for name, data in files.items():
        write_file(exercise.starter_folder / name, data)
    return sorted(files)


def signatures(grader: Grader) -> dict[str, diagnosis.Signature]:
    """Run the checks on each known mistake, and note its wrong answers."""
    exercise = grader.exercise

    def observe(mistake: Mistake) -> tuple[str, diagnosis.Signature]:
        suite, outcome = grader.run(Job(make_mistake(exercise, mistake), student_tests=False))
        if outcome.problem:
            raise UserError(
                f"{exercise.folder / 'mistakes.toml'}: the `edits` of {mistake.id!r} give code "
                f"that cannot be loaded. Correct them.\n{outcome.problem.as_text()}"
            )
        return mistake.id, diagnosis.signature(suite.checks, outcome.verdicts)

    mistakes = load_mistakes(exercise).mistake
    found = dict(grader.pool.each(observe, mistakes))
    return {mistake.id: found[mistake.id] for mistake in mistakes}


def write_diagnoses(grader: Grader) -> int:
    found = signatures(grader)
    write_file(grader.exercise.folder / diagnosis.FILE, diagnosis.dump_signatures(found))
    return len(found)
