"""The files that a student receives to start an exercise with."""

import json

import msgspec
from msgspec import to_builtins

from grader.base.errors import UserError
from grader.course import settings
from grader.course.exercise import FORMAT, PUBLIC_MANIFEST, Exercise, PublicManifest, text_digest
from grader.course.overrides import Overrides
from grader.scores.rules import StylePolicy

STYLE_FILE = "checks/style.toml"
_CONFTEST = '''"""Lets pytest, and your editor's test button, run the checks in `checks/`."""

from importlib.util import find_spec
from pathlib import Path


def pytest_configure(config):
    if find_spec("grader"):
        from grader.practice.plain_pytest import register

        register(config, Path(__file__).parent)
'''


def starter_files(exercise: Exercise, python: str | None = None) -> dict[str, bytes]:
    """All that a student receives. Nothing gets in that `exercise.toml` does not list.

    `python` is the version that grades it, unless the exercise states one.
    """
    manifest, folder = exercise.manifest, exercise.folder
    if not (folder / "README.md").is_file():
        raise UserError(f"{folder} has no README.md. Write the handout there.")
    if python and not manifest.python:
        manifest = msgspec.structs.replace(manifest, python=python)
    digests = {name: text_digest(data) for name, data in exercise.given.items()}
    public = PublicManifest(FORMAT, exercise.name, manifest, exercise.stubs, digests)
    if exercise.overrides != Overrides():
        public = msgspec.structs.replace(public, overrides=exercise.overrides)
    return {
        **{name: (folder / name).read_bytes() for name in ("README.md", *manifest.public_checks)},
        **exercise.given,
        **{name: stub.encode("utf-8") for name, stub in exercise.stubs.items()},
        "conftest.py": _CONFTEST.encode("utf-8"),
        PUBLIC_MANIFEST: msgspec.json.format(msgspec.json.encode(public)) + b"\n",
    }


def style_files(policy: StylePolicy) -> dict[str, bytes]:
    """The file that holds the course's style rules. There is none for the default rules."""
    lines = [f"{key} = {json.dumps(value)}" for key, value in to_builtins(policy).items()]
    text = "\n".join([f"format = {settings.FORMAT}", "", "[style]", *lines, ""])
    return {} if policy == StylePolicy() else {STYLE_FILE: text.encode("utf-8")}
