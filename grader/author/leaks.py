"""Checking that the files for students hold no solution or hidden check."""

import contextlib
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping

from grader.base.cells import code_lines, is_notebook
from grader.base.errors import Refused, UserError
from grader.base.files import read_tree
from grader.base.ipynb import is_ipynb, output_text, read_cells
from grader.course.course import Course
from grader.course.exercise import Exercise, text_digest
from grader.text import decode

# Lines that give nothing away: short ones, imports, headers, decorators, comments and prose.
_COMMONPLACE = re.compile(r""".{0,15}$|(import|from|def|class) |[@#"']|return NotImplemented""")
_MAX_DEPTH = 4


def require_no_leak(exercise: Exercise, files: Mapping[str, bytes]) -> None:
    """Raise if the handout quotes the reference, or if any file holds most of a secret one."""
    manifest = exercise.manifest
    files = {**files, **{name: exercise.stubs[name].encode("utf-8") for name in exercise.notebooks}}
    shipped = {name: _lines(_readable(name, data)) for name, data in _unpacked(files)}
    reference = exercise.reference()
    if all(_is_same(files[name], reference[name]) for name in reference):
        raise UserError(
            f"Nothing was written: {exercise.starter_folder} holds your solution. Take the answers "
            "out of it, or delete it and run `grader build` for a starter with stubs."
        )
    public = set[str]().union(*(shipped[n] for n in (*manifest.submit, *manifest.public_checks)))
    for secret, data in _secrets(exercise).items():
        private = _lines(data) - public
        for name, lines in shipped.items():
            # A line or two in common is chance, unless the file is nothing else.
            shared = len(private & lines)
            if shared * 2 > len(private) and (shared > 2 or lines == _lines(data)):
                raise UserError(
                    f"Nothing was written: {name} would give students most of "
                    f"{exercise.folder / secret}. Remove that copy, or take it out of `given`."
                )
    public = public.union(*(shipped[name] for name in exercise.given))
    for file, data in reference.items():
        if quoted := (_lines(data) - public) & shipped["README.md"]:
            raise UserError(
                f"Nothing was written: {exercise.folder / 'README.md'} shows a line of the "
                f"reference {file} that the starter leaves out. Reword or remove it:\n"
                f"  {min(quoted)}"
            )


def answers_given(exercise: Exercise, course: Course) -> list[str]:
    """The other exercises whose reference files this one hands out, as they are."""
    given = set(map(text_digest, exercise.given.values()))
    return [
        name
        for name in course.exercise_names()
        for file in course.folder.glob(f"solutions/{name}/*.py")
        if text_digest(file.read_bytes()) in given
        and file.name in course.exercise(name).solution_files
    ]


def _secrets(exercise: Exercise) -> dict[str, bytes]:
    manifest = exercise.manifest
    adopted = manifest.suite.files if manifest.suite else ()
    hidden = r"mistakes\.toml|diagnoses\.json|checks/test_[^/]*\.py"
    return {
        name: data
        for name, data in read_tree(exercise.folder).items()
        if re.sub("^(correct|wrong)/[^/]*/", "", name) in manifest.submit
        or ((re.fullmatch(hidden, name) or name in adopted) and name not in manifest.public_checks)
    }


def _is_same(starter: bytes, reference: bytes) -> bool:
    """The same code may be divided into other cells."""
    if is_notebook(starter):
        return code_lines(decode(starter)[0]) == code_lines(decode(reference)[0])
    return text_digest(starter) == text_digest(reference)


def _readable(name: str, data: bytes) -> bytes:
    """Of a notebook: its code, its text and its saved outputs."""
    with contextlib.suppress(Refused):
        if is_ipynb(name):
            cells = read_cells(name, data)
            texts = (text for c in cells for text in (c.source, *map(output_text, c.outputs)))
            return "\n".join(texts).encode("utf-8")
    return data


def _lines(data: bytes) -> set[str]:
    lines = (" ".join(line.split()) for line in decode(data)[0].splitlines())
    return {line for line in lines if not _COMMONPLACE.match(line)}


def _unpacked(files: Mapping[str, bytes], depth: int = 0) -> Iterator[tuple[str, bytes]]:
    """Every file, and every file inside those. A tar holds its files as they are."""
    for name, data in files.items():
        yield name, data
        inner = {}
        with contextlib.suppress(OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error):
            if data.startswith(b"\x1f\x8b"):
                inner = {f"{name}, unpacked,": gzip.decompress(data)}
            elif data.startswith(b"PK"):
                archive = zipfile.ZipFile(io.BytesIO(data))
                inner = {f"{name}/{member}": archive.read(member) for member in archive.namelist()}
        if depth < _MAX_DEPTH:
            yield from _unpacked(inner, depth + 1)
