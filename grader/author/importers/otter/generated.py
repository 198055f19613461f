"""An autograder that `otter assign` or `otter generate` made, with a notebook that is solved."""

import contextlib
import posixpath
import re
import zipfile
from collections.abc import Sequence
from typing import Any

from grader.author.importers.draft import Files
from grader.author.importers.folders import below, support_files, the_one, versions
from grader.author.importers.in_notebook import Beside
from grader.author.importers.notebooks import Notebook, notebooks_with, read_notebook
from grader.author.importers.ok.files import read_json
from grader.author.importers.otter.master import starter_of
from grader.author.importers.otter.parts import Parts, Settings
from grader.author.importers.otter.questions import read_question
from grader.author.importers.stubbing import with_stubs
from grader.author.suites.recognising import text_of
from grader.base.errors import UserError
from grader.base.ipynb import is_ipynb
from grader.base.tomlfile import convert
from grader.intake.upload import open_zip, zip_entries

_USES_OTTER = r'\b(import|from) otter\b|"otter":\s*\{'
_IS_A_TEST = re.compile(r"(?m)^test\s*=\s*\{|^OK_FORMAT|^@test_case")
_SETTINGS = "otter_config.json"


def read_generated(files: Files, submit: Sequence[str]) -> Parts | None:
    packed = _autograder(files)
    has_signs = packed or any(name.endswith(_SETTINGS) for name in files)
    has_signs = has_signs or any(b"OK_FORMAT" in files[n] for n in files if n.endswith(".py"))
    if not (
        names := notebooks_with(files, _USES_OTTER)
        or ([*filter(is_ipynb, files)] if has_signs else [])
    ):
        if has_signs:
            raise UserError(
                "That folder has otter's tests, but no notebook. Put your solved notebook in it, "
                "or "
                "adopt the folder of the master notebook. Nothing was made."
            )
        return None
    solved = [n for n in names if n in notebooks_with(files, "# ?(BEGIN )?SOLUTION")]
    solved = solved or [n for n in names if re.search("(?i)autograder/|sol", n)]
    name = the_one(
        solved or [n for n in names if "student/" not in n] or names, submit, "notebooks"
    )
    solution, inside = read_notebook(name, files[name]), below(files, posixpath.dirname(name))
    tests = _test_files(packed) or _test_files(inside) or _test_files(files)
    saved = (
        found.get("tests") if isinstance(found := solution.metadata.get("otter"), dict) else None
    )
    if isinstance(saved, dict) and saved and not _test_files(packed):
        tests = {f"{key}.py": _as_file(test) for key, test in saved.items()}
    if not tests:
        if re.search(rb"BEGIN QUESTION.{0,8}name:", files[name], re.DOTALL):
            raise UserError(
                f"{name} is a master notebook in the form of otter 3 and older. Adopt the folder "
                "dist/autograder that `otter assign` made of it. Nothing was made."
            )
        return None
    questions = [read_question(file, text_of(tests, file)) for file in sorted(tests)]
    settings = next(
        (text_of(f, _SETTINGS) for f in (packed, inside, files) if _SETTINGS in f), "{}"
    )
    notes = []
    if not any(case.hidden for question in questions for case in question.cases):
        notes.append(
            "No test is hidden. If this is the students' copy, adopt the master or the "
            "autograder instead."
        )
    if b"<!-- BEGIN QUESTION" in files[name]:
        notes.append(
            "An autograder does not say what the questions marked by hand are worth. Give them a "
            "rubric."
        )
    return Parts(
        *(solution, _starter(files, solution), questions),
        convert(read_json(_SETTINGS, settings), Settings, _SETTINGS),
        _beside(files, inside, below(packed, "files"), solution),
        notes=notes,
        test_files=tests,
    )


def _autograder(files: Files) -> dict[str, bytes]:
    """What the newest such zip holds. Their names end in the date."""
    for name in sorted((name for name in files if name.endswith(".zip")), reverse=True):
        with contextlib.suppress(zipfile.BadZipFile), open_zip(files[name]) as archive:
            if _SETTINGS in archive.namelist():
                return {entry.name: entry.read() for entry in zip_entries(archive)}
    return {}


def _test_files(files: Files) -> dict[str, bytes]:
    """By their bare names. Those of a folder such as hidden_tests count, if there are two."""
    names = [
        n
        for n in files
        if re.fullmatch(r"[\w-]*tests?/[^/]+\.py", n) and _IS_A_TEST.search(text_of(files, n))
    ]
    return {posixpath.basename(n): files[n] for n in sorted(names, key=lambda n: len(files[n]))}


def _as_file(test: Any) -> bytes:
    return (test if isinstance(test, str) else f"OK_FORMAT = True\ntest = {test!r}\n").encode(
        "utf-8"
    )


def _starter(files: Files, solution: Notebook) -> Notebook:
    beside = re.sub(r"(^|/)autograder/", r"\1student/", solution.name)
    plain = re.sub(r"(?i)[_-]?sol(utio)?ns?\b", "", solution.name)
    for name in (beside, plain):
        if name in files and files[name] != files[solution.name]:
            return read_notebook(name, files[name])
    if data := versions(files, solution.name)[1]:
        return read_notebook(solution.name, data)
    starter = starter_of(solution)
    is_marked_up = any(
        a.source != b.source for a, b in zip(starter.cells, solution.cells, strict=True)
    )
    return starter if is_marked_up else with_stubs(solution)


def _beside(files: Files, inside: Files, packed: Files, solution: Notebook) -> Beside:
    """A file of the zip alone is for the tests, unless the notebook names it."""
    support = {n: d for n, d in support_files(inside).items() if not re.match(r"[\w-]*tests?/", n)}
    text = "\n".join(cell.source for cell in solution.cells)
    secret = {
        n: d for n, d in packed.items() if n not in support and n.removesuffix(".py") not in text
    }
    return Beside({n: d for n, d in {**packed, **support}.items() if n not in secret}, secret)
