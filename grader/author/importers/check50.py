"""Reading a folder of check50 checks for a Python program. Each check becomes a test of 1 point."""

import contextlib
import functools
import io
import json
import os
import posixpath
import re
import shutil
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Mapping, Sequence
from fnmatch import fnmatch
from fractions import Fraction
from pathlib import Path
from unittest import mock

from grader.author.importers.check50_files import (
    all_named_in,
    included_by,
    named_in,
    without_checks,
)
from grader.author.importers.check50_settings import SETTINGS, Settings, read_settings
from grader.author.importers.draft import Assignment, Files, Test, unique_id
from grader.author.suites.recognising import text_of, without_solution_mark, without_starter_mark
from grader.base.errors import UserError
from grader.base.files import write_tree
from grader.judge.ordinary.check50.api import Function
from grader.judge.ordinary.check50.checks import Checks, dependency_of
from grader.text import listed

ALL, PUBLIC = "check50_checks", "check50_public"  # folders in `checks/`
_SECONDS = 300
_HEAD = """from pathlib import Path

from grader.judge.ordinary.check50 import Checks

FILES = {files!r}
CHECKS = Checks(Path(__file__).with_name({folder!r}), FILES)"""
_HEAD_TOO = "PUBLIC = Checks(Path(__file__).with_name({folder!r}), FILES, is_partial=True)"


def read(files: Files, submit: Sequence[str]) -> Assignment | None:
    if not (folders := _folders(files)):
        return None
    original, (base, settings) = files, next(iter(folders.items()))
    paths = {posixpath.join(folder, one.checks): one for folder, one in folders.items()}
    files = {**files, **{path: one.made for path, one in paths.items() if one.made}}
    for path in paths.keys() - files.keys():
        raise UserError(f"The settings for check50 name {path} as the checks, but it is not there.")
    sources = {path: files[path] for path in paths}
    # The other files, by the names that the checks have for them.
    names = {_from(base, n): n for n in files if n not in sources and not SETTINGS.fullmatch(n)}
    others = {name: files[path] for name, path in names.items()}
    code = b"\n".join(sources.values())
    submit = submit or _handed_in(settings, code, others)
    copies = {name: _solution_of(name, submit, others) for name in submit}
    solution = {name: others[copy] for name, copy in copies.items()}
    starter = _starter(copies, others)
    versions = {n for n in others if _plain_name(n) in map(posixpath.basename, submit)}
    others = {n: data for n, data in others.items() if n not in versions or n not in submit}
    used = all_named_in([*sources.values()], others)
    used -= {name for name in versions | {*copies.values()} if name.encode() not in code}
    given = all_named_in([*solution.values()], others) - versions - {*copies.values()}

    def placed(folder: str, code: Files, chosen: set[str]) -> dict[str, bytes]:
        data = {names[name]: others[name] for name in sorted(chosen)}
        return {f"{folder}/{path}": content for path, content in {**data, **code}.items()}

    layout = {folder: one.checks for folder, one in folders.items()}
    functions = _declared(files, layout)
    public, notes = _public(functions, sources, used & (versions | {*copies.values()}))
    whole, head = placed(ALL, sources, used), [_HEAD.format(files=layout, folder=ALL)]
    for_students = whole
    if is_mixed := any(public.values()) and not all(public.values()):
        cut = {path: without_checks(source, public) for path, source in sources.items()}
        needed = all_named_in([*cut.values()], others, but_included=True) | given
        for_students = placed(PUBLIC, cut, needed & used)
        head.append(_HEAD_TOO.format(folder=PUBLIC))
        notes.append(f"Students get checks/{PUBLIC}/, a copy without the hidden checks.")
    tests: dict[str, Test] = {}
    for name, function in functions.items():
        before = dependency_of(function)
        tests[name] = Test(
            id=unique_id(name, [*tests.values()]),
            part=name,
            title=" ".join((function.__doc__ or name.replace("_", " ")).split()),
            category="Checks",
            points=Fraction(1),
            is_public=public[name],
            body=[f"{'PUBLIC' if is_mixed and public[name] else 'CHECKS'}.run({name!r})"],
            needs=[tests[before].id] if before in tests else [],
            files=for_students if public[name] else whole,
            instead=vars(function).get("_check_hidden", ""),
        )
    program = shutil.which("check50") or shutil.which("check50", path=Path(sys.executable).parent)
    theirs = {name: data for name, data in original.items() if _from(base, name) not in submit}
    if not any(map(SETTINGS.fullmatch, theirs)):
        theirs[posixpath.join(base, ".cs50.yml")] = b"check50: true\n"
    own_files = {name: others[name] for name in given if not name.startswith("../")}
    return Assignment(
        "check50",
        solution,
        [*tests.values()],
        starter,
        given=own_files,
        scripts=[name for name in solution if name.endswith(".py")],
        head="\n".join(head).split("\n"),
        notes=notes,
        own_runner=functools.partial(run_check50, program, theirs, base, own_files)
        if program
        else None,
    )


def run_check50(
    program: str, checks: Files, base: str, given: Files, work: Files
) -> dict[str, float] | None:
    """The real check50, on copies. With --dev it reaches no server and installs nothing."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        home = Path(temporary).resolve()
        write_tree(home / "checks", checks)
        write_tree(home / "work", {**given, **work})
        path = os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()])
        variables = {"PATH": path, "CHECK50_PATH": str(home), "TMPDIR": str(home)}
        command = [program, "--dev", "--offline", str(home / "checks" / base), "-o", "json"]
        with contextlib.suppress(subprocess.TimeoutExpired, OSError, ValueError, KeyError):
            subprocess.run(
                [*command, "--output-file", str(home / "found.json")],
                input=b"yes\n",  # it asks before it turns YAML into __init__.py
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd=home / "work",
                env=os.environ | variables,
                timeout=_SECONDS,
            )
            results = json.loads((home / "found.json").read_bytes())["results"]
            return {result["name"]: float(bool(result["passed"])) for result in results}
    return None


def _folders(files: Files) -> dict[str, Settings]:
    """Those with checks. The first is the assignment, and its checks import the others'."""
    found: dict[str, Settings] = {}
    for name in filter(SETTINGS.fullmatch, files):
        if (folder := posixpath.dirname(name)) in found:
            raise UserError(f"{name} lies beside another file of settings for check50. Delete one.")
        if settings := read_settings(name, files[name]):
            found[folder] = settings
    if not found:
        python = (name for name in files if name.endswith(".py"))
        for name in python:
            if re.search(r"(?m)^\s*@(check50\.)?check\(", text := text_of(files, name)):
                if re.search(r"(?m)^\s*(import|from) check50\b", text):
                    found[posixpath.dirname(name)] = Settings(posixpath.basename(name))
    imported = {
        posixpath.normpath(posixpath.join(folder, path))
        for folder, one in found.items()
        for path in re.findall(
            r"""import_checks\(\s*['"]([^'"]+)""",
            text_of(files, posixpath.join(folder, one.checks)),
        )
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


def _plain_name(name: str) -> str:
    return posixpath.basename(without_starter_mark(without_solution_mark(name)))


def _handed_in(settings: Settings, code: bytes, others: Files) -> list[str]:
    """The files that the settings ask for, or else those that the checks use and do not bring."""
    brought, there = included_by(code, others), {*map(_plain_name, others)}
    spelt = [name for name in settings.included if not re.search(r"[*?\[]", name)]
    found = [
        *settings.required,
        *(name for name in spelt if name.endswith(".py") and name in there),
    ]
    if not found:
        words = re.findall(r"(?<![\w./{}])(?:\./)?([\w-]+\.py)\b", code.decode("utf-8", "replace"))
        found = [n for n in words if n not in brought and n not in ("check50.py", "__init__.py")]
        found = [name for name in found if name in there] or found[:1]
    if not any(name.endswith(".py") for name in found):
        raise UserError(
            f"These checks are for {listed(found) if found else 'no Python file'}, and only Python "
            "can be graded here. If students hand in a Python file, name it with --submit FILE."
        )
    for name in found:  # a module that the solution imports is part of the work too
        helpers = named_in(others.get(name, b""), others) - brought - {*found}
        is_taken = [n for n in helpers if any(fnmatch(n, one) for one in settings.included or "*")]
        found += sorted(n for n in is_taken if n.endswith(".py") and "/" not in n)
    return list(dict.fromkeys(found))


def _solution_of(name: str, submit: Sequence[str], others: Files) -> str:
    marked = (n for n in others if n != without_solution_mark(n))
    found = [n for n in marked if without_solution_mark(n).removeprefix("../") == name]
    found += ["solution.py"] * (len(submit) == 1) + [name, f"../{name}"]
    if copy := next((copy for copy in found if copy in others), None):
        return copy
    raise UserError(
        f"That folder has checks for {name}, but no solution, so nothing was made. Put a {name} "
        f"that passes them in solution/{name} there, and try again. Students do not get it."
    )


def _starter(copies: Mapping[str, str], others: Files) -> dict[str, bytes]:
    found = {}
    for name, copy in copies.items():
        blanks = [n for n in others if n != name and without_starter_mark(n) == name]
        for blank in (n for n in (name, *blanks) if others.get(n, others[copy]) != others[copy]):
            found[name] = others[blank]
    return found


def _declared(files: Files, layout: Mapping[str, str]) -> dict[str, Function]:
    """The file of checks is run to find them, as check50 does."""
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary,
        mock.patch.object(sys, "path", [*sys.path]),
        mock.patch.dict(sys.modules),
        contextlib.redirect_stdout(io.StringIO()),
    ):
        write_tree(top := Path(temporary).resolve(), files)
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
