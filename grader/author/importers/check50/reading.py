"""Reading a folder of check50 checks for a Python program. Each check becomes a test of 1 point."""

import contextlib
import io
import json
import os
import posixpath
import re
import sys
import traceback
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

from grader.author.importers.check50.files import (
    all_named_in,
    without_checks,
)
from grader.author.importers.check50.settings import SETTINGS, Settings, read_settings
from grader.author.importers.check50.work import work_in
from grader.author.importers.draft import Assignment, Files, Test, unique_id
from grader.author.importers.running import folder_of, installed
from grader.author.suites.own_runner import run_command
from grader.author.suites.recognising import text_of
from grader.author.suites.surveying import packages_for
from grader.base.errors import UserError
from grader.base.files import read_tree, write_tree
from grader.judge.ordinary.check50.api import Function
from grader.judge.ordinary.check50.checks import Checks, dependency_of
from grader.judge.ordinary.check50.scripts import holds_answers
from grader.text import listed

ALL, PUBLIC = "check50_checks", "check50_public"  # folders in `checks/`
_SECONDS = 300
_IMPORT = re.compile(r"(?m)^\s*(import|from) check50\b|__import__\(.check50.\)")
_IMPORTED = re.compile(r"""import_checks\(\s*['"]([^'"]+)""")
_DIFFERS = "Unlike in check50, a syntax error earns nothing, and an endless loop fails its check."
_HEAD = ("from pathlib import Path", "from grader.judge.ordinary.check50 import Checks")


def read(files: Files, submit: Sequence[str]) -> Assignment | None:
    if not (folders := _folders(files)):
        return None
    original, (base, settings) = files, next(iter(folders.items()))
    paths = {posixpath.join(folder, one.checks): one for folder, one in folders.items()}
    files = {**files, **{path: one.made for path, one in paths.items() if one.made}}
    for path in paths.keys() - files.keys():
        raise UserError(f"The settings for check50 name {path} as the checks, but it is not there.")
    sources = {path: files[path] for path in paths}
    layout = {folder: one.checks for folder, one in folders.items()}
    functions = _declared(files, layout)
    # The other files, by the names that the checks have for them.
    others = {_from(base, n): files[n] for n in files if not (n in paths or SETTINGS.fullmatch(n))}
    work = work_in(others, settings, b"\n".join(sources.values()), submit)
    public, notes = _public(functions, sources, work.secrets)

    def copy(folder: str, code: Files, names: set[str], more: str = "") -> dict[str, Any]:
        """The fields of a test that runs on this copy of the checks."""
        data = {posixpath.normpath(posixpath.join(base, n)): others[n] for n in sorted(names)}
        return {
            "files": {f"{folder}/{path}": content for path, content in {**data, **code}.items()},
            "head": [f"CHECKS = Checks(Path(__file__).with_name({folder!r}), {layout!r}{more})"],
        }

    whole = for_students = copy(ALL, sources, work.used)
    if any(public.values()) and not all(public.values()):
        cut = {path: without_checks(source, public) for path, source in sources.items()}
        needed = all_named_in([*cut.values()], others, but_included=True) | work.given.keys()
        for_students = copy(PUBLIC, cut, needed & work.used, ", is_partial=True")
        notes.append(f"Students get checks/{PUBLIC}/, a copy without the hidden checks.")
    tests: dict[str, Test] = {}
    for name, function in functions.items():
        before = dependency_of(function)
        tests[name] = Test(
            *(unique_id(name, [*tests.values()]), name),
            title=" ".join((function.__doc__ or name.replace("_", " ")).split()),
            category="Checks",
            points=Fraction(1),
            is_public=public[name],
            body=[f"CHECKS.run({name!r})"],
            needs=[tests[before].id] if before in tests else [],
            hint=vars(function).get("_check_hidden", ""),
            instead=vars(function).get("_check_hidden", ""),
            **(for_students if public[name] else whole),
        )
    theirs = {n: data for n, data in original.items() if _from(base, n) not in work.solution}
    if not any(map(SETTINGS.fullmatch, theirs)):
        theirs[posixpath.join(base, ".cs50.yml")] = (
            f"check50: {{checks: {settings.checks}}}".encode()
        )
    program = installed("check50")
    scripts = (text_of(others, name) for name in work.used if name.endswith(".py"))
    drivers = "\n".join(text for text in scripts if not holds_answers(text))
    return Assignment(
        *("check50", work.solution, [*tests.values()], work.starter, work.given),
        scripts=[name for name in work.solution if name.endswith(".py")],
        head=_HEAD,
        packages=packages_for(drivers, [*others, *work.solution], "\n".join(settings.packages)),
        notes=[*notes, _DIFFERS],
        own_runner=partial(run_check50, program, theirs, base, work.given) if program else None,
    )


def with_settings(source: Path, files: Files) -> dict[str, bytes]:
    """With the hidden settings. If the checks import those of a folder beside theirs: both
    folders, as seen from above."""
    source = source.resolve()
    code = (text_of(files, n) for n in files if "/" not in n and _imports_check50(files, n))
    paths = {(source / path).resolve() for text in code for path in _IMPORTED.findall(text)}
    trees = {p: read_tree(p) for p in sorted(paths) if p.parent == source.parent and p.is_dir()}
    top = source.parent if trees else source
    found: dict[Path, bytes] = {}
    for folder, tree in {**trees, source: files}.items():
        hidden = {path: path.read_bytes() for path in folder.rglob(".cs50.y*ml") if path.is_file()}
        found |= hidden | {folder / name: data for name, data in tree.items()}
    return {path.relative_to(top).as_posix(): data for path, data in found.items()}


def files_of_checks(files: Files) -> set[str]:
    """The settings, the checks and the files that those name, which are no ordinary tests."""
    own = {n for n in files if SETTINGS.fullmatch(n) or _imports_check50(files, n)}
    text = "\n".join(text_of(files, name) for name in own)
    return own | {name for name in files if posixpath.basename(name) in text}


def run_check50(
    program: str, checks: Files, base: str, given: Files, work: Files
) -> dict[str, float] | None:
    """The real check50, on copies. With --dev it reaches no server and installs nothing."""
    with folder_of({**given, **work}) as folder:
        home = folder.parent
        write_tree(home / "checks", checks)
        command = [program, "--dev", "--offline", str(home / "checks" / base), "-o", "json"]
        command += ["--output-file", str(home / "found.json")]
        run_command(command, b"yes\n", folder, home, _SECONDS)  # it asks before it compiles YAML
        with contextlib.suppress(OSError, ValueError, KeyError):
            results = json.loads((home / "found.json").read_bytes())["results"]
            return {result["name"]: float(bool(result["passed"])) for result in results}
    return None


def _imports_check50(files: Files, name: str) -> bool:
    return name.endswith(".py") and bool(_IMPORT.search(text_of(files, name)))


def _folders(files: Files) -> dict[str, Settings]:
    """Those with checks. The first is the assignment, and its checks import the others'."""
    found: dict[str, Settings] = {}
    for name in filter(SETTINGS.fullmatch, files):
        if (folder := posixpath.dirname(name)) in found:
            raise UserError(f"{name} lies beside another file of settings for check50. Delete one.")
        if settings := read_settings(name, files[name]):
            found[folder] = settings
    if not found:
        python = [name for name in files if _imports_check50(files, name)]
        for name in [name for name in python if b"check(" in files[name]] or python:
            found[posixpath.dirname(name)] = Settings(posixpath.basename(name))
    imported = {
        posixpath.normpath(posixpath.join(folder, path))
        for folder, one in found.items()
        for path in _IMPORTED.findall(text_of(files, posixpath.join(folder, one.checks)))
    }
    if lacking := imported - found.keys():
        raise UserError(
            f"The checks import those in {listed(sorted(lacking))}, which this folder does not "
            "hold. Adopt a folder that holds both, and no other assignment."
        )
    first = [folder for folder in found if folder not in imported]
    if len(first) > 1:
        raise UserError(
            f"That folder holds several assignments for check50: "
            f"{listed([folder or '.' for folder in first[:6]])}. Adopt each by itself."
        )
    return {folder: found[folder] for folder in (*first, *sorted(imported))}


def _from(base: str, name: str) -> str:
    return posixpath.relpath(f"/{name}", f"/{base}")


def _declared(files: Files, layout: Mapping[str, str]) -> dict[str, Function]:
    """The file of checks is run to find them, as check50 does."""
    with (
        folder_of(files) as top,
        mock.patch.object(sys, "path", [*sys.path]),
        mock.patch.dict(sys.modules),
        contextlib.redirect_stdout(io.StringIO()),
    ):
        name = posixpath.join(*next(iter(layout.items())))
        try:
            functions = Checks(top, layout).functions
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            lines = [frame.lineno for frame in frames if frame.filename == str(top / name)]
            line = lines[-1] if lines else getattr(error, "lineno", 0)
            said = getattr(error, "msg", None) or str(error).replace(f"{top}{os.sep}", "")
            is_package = isinstance(error, ModuleNotFoundError)
            raise UserError(
                f"{name}, line {line}, cannot be loaded: {type(error).__name__}: {said}. "
                + ("Install that beside the grader, with pip." if is_package else "Correct it.")
            ) from None
    if not functions:
        raise UserError(f"{name} has no check. Put @check50.check() above each.")
    return functions


def _public(
    functions: Mapping[str, Function], sources: Files, solutions: set[str]
) -> tuple[dict[str, bool], list[str]]:
    """Whether students get each check, and a note if they get none."""
    public: dict[str, bool] = {}
    for name, function in functions.items():
        is_hidden = "_check_hidden" in vars(function)
        public[name] = not is_hidden and public.get(dependency_of(function), True)
    code = b"\n".join(sources.values()).decode("utf-8", "replace")
    why = f"they use {listed(sorted(solutions))}" if solutions else ""
    if not all(public.values()) and not all(re.search(rf"(?m)^def {n}\(", code) for n in public):
        why = "the hidden ones cannot be taken out of a file that makes its checks as it runs"
    if why:
        return dict.fromkeys(public, False), [f"Students get none of the checks, since {why}."]
    return public, []
