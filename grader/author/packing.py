"""What the student bundle and the Gradescope autograder are both made of.

The runner is the part of the grader that goes into the zip.
"""

import io
import zipfile
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from importlib import metadata

from packaging.requirements import Requirement

from grader.base.files import read_tree
from grader.base.installation import PACKAGE
from grader.base.tomlfile import read_toml
from grader.course.exercise import Exercise

_PROJECT = "cards-and-dice"
# What grading one submission needs. A name without .py is a whole package.
_ENGINE = """
    __init__.py py.typed text.py base scores sandbox course report judge intake grading
    cli/__init__.py
"""
_LEFT_OUT = """
    grading/cluster report/overview.py report/code.py report/pages.py report/templates/pages
    report/notebook_parts.py sandbox/wasm base/lms_times.py base/signals.py
"""
_ENGINE_NEEDS = """
    charset-normalizer click ipython jinja2 msgspec nbformat packaging pexpect psutil py-landlock
    pyseccomp pytest pytest-json-report ruff tomli
"""


@dataclass(frozen=True)
class Runner:
    """The part of the grader that one kind of release holds, beside the engine."""

    parts: str  # paths in the package, with spaces between them
    needs: str = ""  # distributions, likewise
    left_out: str = ""


STUDENT_RUNNER = Runner(
    "__main__.py practice cli/shared.py cli/check.py cli/hint.py cli/submit.py",
    needs="watchfiles",
    left_out="practice/start.py grading/gradescope.py grading/single.py report/gradescope.py",
)
GRADESCOPE_RUNNER = Runner("cli/gradescope.py", needs="tzdata")


def template(name: str) -> bytes:
    """One of our files, with LF line ends however it was checked out."""
    return (PACKAGE / "author" / "templates" / name).read_bytes().replace(b"\r\n", b"\n")


def runner_files(runner: Runner, prefix: str) -> dict[str, bytes]:
    """The runner's part of this very copy of the grader, as the package `grader` below `prefix`."""
    files: dict[str, bytes] = {}
    for part in f"{_ENGINE} {runner.parts}".split():
        if (PACKAGE / part).is_dir():
            files |= {f"{part}/{name}": data for name, data in read_tree(PACKAGE / part).items()}
        else:
            files[part] = (PACKAGE / part).read_bytes()
    left_out = tuple(f"{_LEFT_OUT} {runner.left_out}".split())
    return {
        f"{prefix}/grader/{name}": data.replace(b"\r\n", b"\n")
        for name, data in files.items()
        if not name.startswith(left_out)
    }


def requirements(runner: Runner, exercise: Exercise) -> bytes:
    """What pip must install for the runner. Never the grader itself, which is in the zip."""
    names = f"{_ENGINE_NEEDS} {runner.needs}".split()
    if exercise.check_files(public_only=False)[1]:
        names.append("gradescope-utils")
    needed = [
        need
        for need in map(Requirement, _dependencies())
        if need.name in names and "extra" not in str(need.marker)
    ]
    needed += map(Requirement, exercise.manifest.packages)
    return "".join(sorted(f"{need}\n" for need in needed)).encode("utf-8")


def _dependencies() -> list[str]:
    """Those of this very copy: from the wheel's metadata beside it, or else from the checkout."""
    for installed in metadata.distributions(name=_PROJECT, path=[str(PACKAGE.parent)]):
        return installed.requires or []
    return list(read_toml(PACKAGE.parent / "pyproject.toml")["project"]["dependencies"])


def zipped(files: Mapping[str, bytes], executable: Collection[str] = ()) -> bytes:
    """The same files always give the same bytes."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name in sorted(files):
            entry = zipfile.ZipInfo(name, (2020, 1, 1, 12, 0, 0))
            entry.create_system = 3  # Unix, or the permissions would be ignored
            entry.external_attr = (0o100755 if name in executable else 0o100644) << 16
            archive.writestr(entry, files[name], zipfile.ZIP_DEFLATED)
    return data.getvalue()
