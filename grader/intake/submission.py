"""Turning an upload into the files that are graded, however they were saved."""

import hashlib
import posixpath
import re

from msgspec import Struct

from grader.base.cells import code_lines, is_notebook
from grader.base.errors import Refused
from grader.base.files import DEVICE
from grader.base.filetypes import not_python
from grader.base.ipynb import NOTHING, is_ipynb
from grader.course.exercise import Exercise
from grader.intake.choosing import (
    MAX_FILE_BYTES,
    choose,
    imported_paths,
    listed_names,
    plain_stem,
    read_source,
    spellings_of,
    split_name,
)
from grader.intake.exported import without_magics
from grader.intake.layout import ALIAS_MARK, Layout
from grader.intake.notebooks import Notebook, open_notebooks
from grader.intake.upload import ARCHIVE, MB

MAX_EXTRA_BYTES = 4 * MB
_MAX_MOVED_BYTES = MB // 10  # for a module that is fetched from another folder of the upload

_PORTABLE_PART = re.compile(r'[^\x00-\x1f<>:"|?*\\]{1,60}(?<![. ])')


class Submission(Struct, frozen=True):
    """The required files under their right names, and whatever lay beside them."""

    files: dict[str, bytes]
    notes: tuple[str, ...] = ()
    notebooks: dict[str, Notebook] = {}  # by the file that was made from each

    @property
    def digest(self) -> str:
        hashes = _hashes(self.files) | {n.name: _hash(n.data) for n in self.notebooks.values()}
        return _hash(repr((hashes, self.notes)).encode("utf-8"))

    @property
    def handed_in(self) -> dict[str, bytes]:
        """The files as the student knows them: a notebook, and not the Python made from it."""
        files = {}
        for name, data in self.files.items():
            if notebook := self.notebooks.get(name):
                files[notebook.name] = notebook.data
            elif not (self.notebooks and is_notebook(data)):
                files.setdefault(name, data)
        return files

    def hashes(self) -> dict[str, str]:
        return _hashes(self.handed_in)

    def name_for(self, file: str) -> str:
        return self.notebooks[file].name if file in self.notebooks else file

    def sources(self, exercise: Exercise) -> dict[str, str]:
        """The student's own graded Python files, and their own modules that those import."""
        found: dict[str, str] = {}
        waiting = [name for name in exercise.manifest.submit if name.endswith(".py")]
        while waiting:
            name = waiting.pop(0)
            if name in self.files and name not in found and not not_python(name, self.files[name]):
                found[name] = self.files[name].decode("utf-8", "replace")
                for module in imported_paths(found[name]):
                    waiting += [f"{module}.py", f"{module}/__init__.py"]
        mark = ALIAS_MARK.decode("ascii")
        is_alias = {name: text.startswith(mark) for name, text in found.items()}
        return {n: t for n, t in found.items() if n in exercise.manifest.submit or not is_alias[n]}

    def written(self, exercise: Exercise) -> dict[str, str]:
        """Equal for two submissions in which the same was written, text cells included."""
        digests = {file: notebook.written for file, notebook in self.notebooks.items()}
        return self.sources(exercise) | digests


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _hashes(files: dict[str, bytes]) -> dict[str, str]:
    return {name: _hash(files[name]) for name in sorted(files)}


def prepare(exercise: Exercise, upload: dict[str, bytes]) -> Submission:
    """Raises `Refused` if there is nothing to grade, or if it is unclear what to grade."""
    if "exercise.toml" in upload:  # an author's own folder, which stands for its reference
        upload = {n: data for n, data in upload.items() if not n.startswith(("correct/", "wrong/"))}
        upload = {n: data for n, data in upload.items() if not is_ipynb(n)}
    upload, made, notebooks, about_cells = open_notebooks(exercise, upload)
    chosen = {
        wanted: name
        for wanted in exercise.manifest.submit
        if (name := made.get(wanted) or choose(exercise, wanted, upload))
    }
    main = next((chosen[name] for name in exercise.solution_files if name in chosen), None)
    if main is None:
        raise Refused(_nothing_found(exercise, upload))

    moves = (_where_found(wanted, name) for wanted, name in chosen.items() if wanted not in made)
    notes = [*filter(None, moves), *about_cells]
    files = {wanted: upload[name] for wanted, name in chosen.items()}
    for name in set(exercise.solution_files) - set(files):
        if name.endswith("/__init__.py"):  # few students think of it as part of their work
            files[name] = exercise.stubs[name].encode("utf-8")
    wanted = next(wanted for wanted, name in chosen.items() if name == main)
    in_place = f"/{posixpath.dirname(main)}".endswith(f"/{posixpath.dirname(wanted)}")
    root = "/".join(main.split("/")[: -1 - (wanted.count("/") if in_place else 0)] + [""])
    beside = {
        name.removeprefix(root): data
        for name, data in upload.items()
        if name.startswith(root) and name not in chosen.values()
    }
    files |= _extras(exercise, _restore_helper_names(files, beside, notes), notes)
    places = {root + name: name for name in files if root + name in upload}
    places |= {name: wanted for wanted, name in chosen.items()}
    if (conftest := _conftest_beside_tests(exercise, chosen)) in upload.keys() - places.keys():
        files["conftest.py"], places[conftest] = upload[conftest][:MAX_FILE_BYTES], "conftest.py"
    for name in [name for name in files if name.endswith(".py")]:
        files[name] = _plain_python(name, files[name], notes if name in chosen else [])
    spare = [
        name
        for name in upload.keys() - places.keys()
        if name.endswith(".py") and len(upload[name]) <= _MAX_MOVED_BYTES
    ]
    layout = Layout(files, exercise.given, places, spare, lambda n: _plain_python(n, upload[n], []))
    layout.mend([*chosen, "conftest.py"])
    if layout.moved:
        notes.append(
            f"Your imports from {listed_names(list(set(layout.moved)))} expect other folders than "
            "the starter has. They were followed, but the starter's layout is safer."
        )
    return Submission(files, tuple(notes), notebooks)


def require_attempt(exercise: Exercise, submission: Submission) -> None:
    """Raises `Refused` for what plainly is no attempt, so that it replaces no real one."""
    files = {
        name: submission.files[name]
        for name in exercise.manifest.submit
        if name in submission.files
    }
    for name, data in files.items():
        if name.endswith(".py") and (problem := not_python(name, data)):
            raise Refused(problem)
        if name.endswith(".py") and 0 in data:
            raise Refused(f"{name} is not a text file. Save your code from a Python editor.")
    if _has_own_text(exercise, submission):
        return
    own = submission.sources(exercise).keys() - files.keys()
    names = listed_names([*map(submission.name_for, files)])
    code = {name: code_lines(data.decode("utf-8", "replace")) for name, data in files.items()}
    if not any(code.values()):
        raise Refused(f"{names} has no code. Save your work, and choose that file.")
    if not own and all(lines in ([], code_lines(exercise.stubs[n])) for n, lines in code.items()):
        raise Refused(
            f"{names} is the starter, with nothing of yours in it. Save your "
            "work, and check that you chose the file in the folder where you work."
        )


def _has_own_text(exercise: Exercise, submission: Submission) -> bool:
    """Written answers alone are an attempt at a notebook."""
    return any(
        wanted in exercise.notebooks
        and notebook.written not in (NOTHING, exercise.notebooks[wanted])
        for wanted, notebook in submission.notebooks.items()
    )


def _conftest_beside_tests(exercise: Exercise, chosen: dict[str, str]) -> str:
    tests = exercise.manifest.tests
    found = chosen.get(tests.file) if tests else None
    return posixpath.join(posixpath.dirname(found), "conftest.py") if found else ""


def _plain_python(name: str, data: bytes, notes: list[str]) -> bytes:
    if not_python(name, data):  # left as it is, so that the report can say what it is
        return data
    text, encoding = read_source(data)
    if not encoding.startswith("utf-8"):
        notes.append(f"{name} was saved as {encoding}. It was read, but UTF-8 is safer.")
    text, magics = (text, []) if is_notebook(data) else without_magics(text)
    if magics:
        lines = ", ".join(map(str, magics[:6])) + (" and more" if magics[6:] else "")
        notes.append(f"Commands that work only in a notebook were skipped: {name}, line {lines}.")
    return text.encode("utf-8", "replace")


def unused_files(exercise: Exercise, upload: dict[str, bytes], submission: Submission) -> set[str]:
    """The files at the top of `upload` whose names the submission's code never mentions."""
    files = submission.files
    found = {
        name
        for name, data in upload.items()
        if "/" not in name and (name in files or len(data) > MAX_FILE_BYTES)
    } - {*exercise.manifest.submit, "conftest.py", *(n.name for n in submission.notebooks.values())}
    mentions = {name: _whole_word(name.removesuffix(".py")) for name in found}
    waiting = [name for name in files if name not in found]
    while waiting:
        name = waiting.pop()
        if name.endswith(".py") and name in files:
            text = files[name].decode("utf-8", "replace")
            used = {other for other in found if mentions[other].search(text)}
            found -= used
            waiting += used
    return found


def _whole_word(text: str) -> re.Pattern[str]:
    """The text comes first, since `re` searches far faster for a pattern with a literal start."""
    literal = re.escape(text)
    return re.compile(rf"{literal}(?<=\b{literal})\b")


def _restore_helper_names(
    required: dict[str, bytes], beside: dict[str, bytes], notes: list[str]
) -> dict[str, bytes]:
    """An LMS renames a student's helper modules as it does the required files."""
    wanted = {
        module for data in required.values() for module in imported_paths(read_source(data)[0])
    }
    renamed = {
        n: spellings_of(split_name(n)[0]) for n in beside if "/" not in n and n.endswith(".py")
    }
    for module in sorted(wanted):
        matches = [name for name in renamed if plain_stem(module.casefold()) in renamed[name]]
        if len(matches) == 1 and f"{module}.py" not in beside | required:
            beside[f"{module}.py"] = beside.pop(matches[0])
            del renamed[matches[0]]
            notes.append(_where_found(f"{module}.py", matches[0]))
    return beside


def _extras(exercise: Exercise, beside: dict[str, bytes], notes: list[str]) -> dict[str, bytes]:
    """The other files that the student's code may use, smallest first while there is room."""
    # A package that holds a file to hand in may hold the student's other modules too.
    submit = exercise.manifest.submit
    taken = {_module(name) for name in (*exercise.fixed, *(n for n in submit if "/" not in n))}
    packages = {_module(name) for name in submit if "/" in name}
    folders = {name[: found.start()].lower() for name in beside for found in re.finditer("/", name)}
    kept, left_out, room = {}, [], MAX_EXTRA_BYTES
    for name in sorted(beside, key=lambda name: (not name.endswith(".py"), len(beside[name]))):
        importable = name.endswith((".py", ".pyc", ".so", ".pyd"))
        clashes = name in (*exercise.fixed, *submit) or (importable and _module(name) in taken)
        clashes = clashes or name.lower().removesuffix(".py") in packages
        if clashes or name.lower() in folders or name.lower() in taken or not _portable(name):
            continue
        if len(beside[name]) > min(room, MAX_FILE_BYTES):
            left_out.append(name)
        else:
            kept[name] = beside[name]
            room -= len(beside[name])
    if left_out:
        notes.append(f"Left out because of their size: {listed_names(left_out)}.")
    return kept


def _module(name: str) -> str:
    return re.split("[./]", name, maxsplit=1)[0].lower()


def _portable(name: str) -> bool:
    parts = name.split("/")
    return len(name) < 200 and all(
        _PORTABLE_PART.fullmatch(p) and not DEVICE.match(p) for p in parts
    )


def _where_found(wanted: str, name: str) -> str:
    inside_one_zip = re.sub(r"(?i)^[^/]*\.(zip|tgz|tar(\.\w+)?)/", "", name)
    return "" if inside_one_zip == wanted else f"{listed_names([name])} was graded as {wanted}."


def _nothing_found(exercise: Exercise, upload: dict[str, bytes]) -> str:
    wanted = " or ".join(map(exercise.name_for, exercise.solution_files))
    found = f"It holds {listed_names(list(upload))}." if upload else "It is empty."
    if any(map(ARCHIVE.search, upload)):
        found += " The zip or tar file is damaged and could not be opened."
    return f"The submission has no {wanted}. {found} Hand in {wanted}, alone or in a zip."
