"""The files that a student receives to start an exercise with."""

import json

import msgspec
from msgspec import to_builtins
from msgspec.structs import replace

from grader.base.errors import UserError
from grader.course import settings
from grader.course.exercise import PUBLIC_MANIFEST, Exercise, PublicManifest, text_digest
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
    """All that a student receives. Nothing of the exercise gets in unless `exercise.toml` lists it.

    `python` is the version that grades it, unless the exercise states one.
    """
    manifest, folder = exercise.manifest, exercise.folder
    if not (folder / "README.md").is_file():
        raise UserError(f"{folder} has no README.md. Write the handout there.")
    if python and not manifest.python:
        manifest = replace(manifest, python=python)
    if manifest.suite:
        cells = {file: replace(one, before_each="") for file, one in exercise.by_cells.items()}
        suite = replace(manifest.suite, accepted=(), copies={}, unsure=(), cells=cells)
        if suite.imported_from:  # a reason may quote a hidden test
            suite = replace(suite, left_out=dict.fromkeys(suite.left_out, ""))
        manifest = replace(manifest, suite=suite)
    copied = {name: (folder / name).read_bytes() for name in manifest.public_checks}
    copied |= exercise.given
    made = {
        "README.md": (folder / "README.md").read_bytes(),
        **copied,
        **{name: stub.encode("utf-8") for name, stub in exercise.made_stubs.items()},
        "conftest.py": _CONFTEST.encode("utf-8"),
    }
    made = {name: data for name, data in made.items() if name not in exercise.notebooks}
    own = {n: data for n, data in exercise.own_starter.items() if n not in exercise.notebooks}
    for name in sorted(own.keys() & copied.keys()):
        if text_digest(own[name]) != text_digest(copied[name]):
            raise UserError(
                f"{exercise.starter_folder / name} has been changed, but grading uses "
                f"{folder / name}. Make the change there too, or delete the starter's copy."
            )
    own = {name: data for name, data in own.items() if name not in copied}
    digests = {name: text_digest(data) for name, data in exercise.fixed.items()}
    public = PublicManifest(manifest.format, exercise.name, manifest, exercise.stubs, digests)
    if exercise.notebooks:
        public = replace(public, notebooks=exercise.notebooks)
    if exercise.overrides != Overrides():
        public = replace(public, overrides=exercise.overrides)
    if manifest.suite:
        public = replace(public, built={n: text_digest(d) for n, d in made.items() if n not in own})
    return made | own | {PUBLIC_MANIFEST: msgspec.json.format(msgspec.json.encode(public)) + b"\n"}


def style_files(policy: StylePolicy) -> dict[str, bytes]:
    """The file that holds the course's style rules. There is none for the default rules."""
    lines = [f"{key} = {json.dumps(value)}" for key, value in to_builtins(policy).items()]
    text = "\n".join([f"format = {settings.FORMAT}", "", "[style]", *lines, ""])
    return {} if policy == StylePolicy() else {STYLE_FILE: text.encode("utf-8")}
