"""Finding a student's notebook in an upload, and reading it as the file that is graded."""

import json
import posixpath
import re
from typing import NamedTuple

from msgspec import Struct

from grader.base.cells import code_lines
from grader.base.errors import Refused
from grader.base.filetypes import holds_notebook
from grader.base.ipynb import NOTHING, is_ipynb, read_cells, read_document, written_digest
from grader.course.exercise import Exercise
from grader.course.notebook.converting import Converted, cells_as_python
from grader.course.notebook.restoring import overruled, restored
from grader.intake.choosing import (
    candidates,
    imported_paths,
    listed_names,
    plain_stem,
    read_source,
    spellings_of,
    split_name,
)
from grader.intake.upload import MB
from grader.text import one_line

_MOST_KEPT = 8 * MB
_CHECKPOINT = re.compile(r"(?i)-checkpoint(?=[^/]*$)")


class Notebook(Struct, frozen=True):
    """A notebook as it was handed in."""

    name: str
    data: bytes

    @property
    def written(self) -> str:
        return written_digest(read_cells(self.name, self.data))


class Opened(NamedTuple):
    upload: dict[str, bytes]  # with Python files in place of the notebooks
    places: dict[str, str]  # by file to hand in: its name in `upload`
    notebooks: dict[str, Notebook]  # likewise
    notes: list[str]


def read_notebook(exercise: Exercise, wanted: str, name: str, data: bytes) -> Converted:
    """A student's notebook as the file `wanted`. Every one that is graded or checked comes here."""
    cells = read_cells(name, data)
    if wanted not in exercise.by_cells:
        return cells_as_python(name, cells, wanted)
    fixed = exercise.by_cells[wanted]
    converted = cells_as_python(name, restored(cells, fixed), wanted)
    return converted._replace(notes=[*overruled(cells, fixed), *converted.notes])


def open_notebooks(exercise: Exercise, upload: dict[str, bytes]) -> Opened:
    """In an exercise without notebooks, one may still stand for the first file."""
    opened = Opened(dict(upload), {}, {}, [])
    for wanted in exercise.notebooks or exercise.solution_files[:1]:
        if wanted.endswith(".py") and (names := _notebooks_for(exercise, wanted, opened.upload)):
            _open(exercise, wanted, names, opened)
    return opened


def _notebooks_for(exercise: Exercise, wanted: str, upload: dict[str, bytes]) -> list[str]:
    """Those that are named like the file or, failing that, any that the exercise does not give."""
    others = [*exercise.given, *(exercise.name_for(n) for n in exercise.notebooks if n != wanted)]
    theirs = {posixpath.basename(name) for name in others}
    names = [name for name in upload if posixpath.basename(name) not in theirs]
    alike = [
        name
        for name in names
        if _is_named_like(wanted, _CHECKPOINT.sub("", name))
        and (is_ipynb(name) or _is_renamed(exercise, wanted, name, upload[name]))
    ]
    return alike or ([] if exercise.notebooks.keys() - {wanted} else [*filter(is_ipynb, names)])


def _is_renamed(exercise: Exercise, wanted: str, name: str, data: bytes) -> bool:
    """A browser may add .json or .txt to a notebook's name, and a student may change it to .py."""
    extensions = split_name(name)[1]
    is_meant = wanted in exercise.notebooks or "ipynb" in extensions
    return is_meant and "backup" not in extensions and holds_notebook(data)


def _open(exercise: Exercise, wanted: str, names: list[str], opened: Opened) -> None:
    upload, is_asked_for = opened.upload, wanted in exercise.notebooks
    rivals = candidates(exercise, wanted, {n: upload[n] for n in upload if n not in names})
    unwritten: tuple[list[str], ...] = ([], code_lines(exercise.stubs[wanted]))
    scripts = [n for n in rivals if code_lines(read_source(upload[n])[0]) not in unwritten]
    if scripts and not (is_asked_for and _is_named_like(wanted, _CHECKPOINT.sub("", names[0]))):
        return
    name = _the_work(exercise, wanted, names, upload)
    data = upload[name]
    source, notes, written = read_notebook(exercise, wanted, name, data)
    notebook = _kept(wanted, name, data, notes)
    for other in names:
        del upload[other]
    if scripts and code_lines(source) in unwritten:
        if notebook.written != exercise.notebooks[wanted]:  # markers need its written answers
            upload[name] = data
        return

    if not is_asked_for:
        opened.notes.append(f"The code cells of {listed_names([name])} were graded as {wanted}.")
    elif _CHECKPOINT.search(name):
        opened.notes.append(
            f"{listed_names([name])} was graded. That is Jupyter's own backup, which may lack "
            f"your latest work. The notebook that you edit is {exercise.name_for(wanted)}."
        )
    elif posixpath.basename(name) != posixpath.basename(exercise.name_for(wanted)):
        opened.notes.append(f"{listed_names([name])} was graded as {exercise.name_for(wanted)}.")
    if unused := [
        n for n in scripts if code_lines(read_source(upload[n])[0]) != code_lines(source)
    ]:
        opened.notes.append(f"The notebook was graded, and {listed_names(unused)} was not.")
    opened.notes.extend(notes)

    for rival in rivals:
        del upload[rival]
    used = {f"{path}.py" for path in imported_paths(source)}
    drafts = {n for n in written if n.endswith(".py") and _is_named_like(wanted, n)} - used
    folder, base = posixpath.dirname(name), posixpath.basename(wanted)
    for file, text in (written | {base: source}).items():
        if file == base or file not in drafts:
            upload[posixpath.join(folder, file)] = text.encode("utf-8")
    opened.places[wanted], opened.notebooks[wanted] = posixpath.join(folder, base), notebook


def _the_work(exercise: Exercise, wanted: str, names: list[str], upload: dict[str, bytes]) -> str:
    """Copies, untouched starters and Jupyter's backups do not compete."""
    names = [name for name in names if not _CHECKPOINT.search(name)] or names
    if len(names) == 1:
        return names[0]
    versions: dict[str, str] = {}
    for name in sorted(names, key=lambda name: (len(name), name)):
        versions.setdefault(Notebook(name, upload[name]).written, name)
    for untouched in (NOTHING, exercise.notebooks.get(wanted, "")):
        if len(versions) > 1:
            versions.pop(untouched, None)
    if len(versions) > 1:
        raise Refused(
            f"Several notebooks could be the work: {listed_names([*versions.values()])}. "
            "Keep only one."
        )
    return next(iter(versions.values()))


def _kept(wanted: str, name: str, data: bytes, notes: list[str]) -> Notebook:
    """A very large one is kept without its largest outputs."""
    title = one_line(posixpath.basename(name))
    if len(data) > _MOST_KEPT:
        document = read_document(name, data)
        parts = [
            (len(json.dumps(cell[key])), number, key)
            for number, cell in enumerate(document["cells"])
            for key in ("outputs", "attachments")
            if cell.get(key)
        ]
        room, left_out = _MOST_KEPT, set()
        for size, number, key in sorted(parts):
            if (room := room - size) < 0:
                document["cells"][number][key] = [] if key == "outputs" else {}
                left_out.add(number + 1)
        document["metadata"] = {}  # where widgets save their state
        data = json.dumps(document).encode("ascii")
        if left_out:
            cells = ", ".join(map(str, sorted(left_out)[:6])) + " and more" * (len(left_out) > 6)
            notes.append(
                f"{title} is over {_MOST_KEPT // MB} MB, so staff will not see the saved outputs "
                f"and pictures of these cells: {cells}. The checks do not use those."
            )
    return Notebook(posixpath.join(posixpath.dirname(wanted), title), data)


def _is_named_like(wanted: str, name: str) -> bool:
    return plain_stem(split_name(wanted)[0]) in spellings_of(split_name(name)[0])
