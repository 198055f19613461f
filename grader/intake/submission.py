"""Turning an upload into the files that are graded, however they were saved."""

import hashlib
import posixpath
import re

from msgspec import Struct

from grader.base.cells import is_notebook
from grader.base.errors import Refused
from grader.base.files import DEVICE
from grader.base.filetypes import not_python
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
from grader.intake.notebooks import as_python
from grader.intake.upload import ARCHIVE, MB

MAX_EXTRA_BYTES = 4 * MB
_MAX_MOVED_BYTES = MB // 10  # for a module that is fetched from another folder of the upload

_PORTABLE_PART = re.compile(r'[^\x00-\x1f<>:"|?*\\]{1,60}(?<![. ])')


class Submission(Struct, frozen=True):
    """The required files under their right names, and whatever lay beside them."""

    files: dict[str, bytes]
    notes: tuple[str, ...] = ()

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr((self.hashes(), self.notes)).encode("utf-8")).hexdigest()

    def hashes(self) -> dict[str, str]:
        return {name: hashlib.sha256(self.files[name]).hexdigest() for name in sorted(self.files)}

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


def prepare(exercise: Exercise, upload: dict[str, bytes]) -> Submission:
    """Raises `Refused` if there is nothing to grade, or if it is unclear what to grade."""
    if "exercise.toml" in upload:  # an author's own folder, which stands for its reference
        upload = {n: data for n, data in upload.items() if not n.startswith(("correct/", "wrong/"))}
    upload, about_cells = _with_notebook(exercise, upload)
    chosen = {
        wanted: name
        for wanted in exercise.manifest.submit
        if (name := choose(exercise, wanted, upload))
    }
    main = next((chosen[name] for name in exercise.solution_files if name in chosen), None)
    if main is None:
        raise Refused(_nothing_found(exercise, upload))

    notes = [note for wanted, name in chosen.items() if (note := _where_found(wanted, name))]
    notes += about_cells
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
    return Submission(files, tuple(notes))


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
    own = submission.sources(exercise).keys() - files.keys()
    code = {name: _code_lines(data.decode("utf-8", "replace")) for name, data in files.items()}
    if not any(code.values()):
        raise Refused(
            f"{listed_names(list(files))} has no code. Save your work, and choose that file."
        )
    if not own and all(lines in ([], _code_lines(exercise.stubs[n])) for n, lines in code.items()):
        raise Refused(
            f"{listed_names(list(files))} is the starter, with nothing of yours in it. Save your "
            "work, and check that you chose the file in the folder where you work."
        )


def _code_lines(text: str) -> list[str]:
    return [line.rstrip() for line in text.splitlines() if line.strip()[:1] not in ("", "#")]


def _with_notebook(
    exercise: Exercise, upload: dict[str, bytes]
) -> tuple[dict[str, bytes], list[str]]:
    """If the solution is missing or untouched, a notebook stands for it. Also gives notes."""
    wanted = exercise.solution_files[0]
    names = [name for name in upload if name.lower().endswith(".ipynb")]
    if not (names and wanted.endswith(".py")):
        return upload, []
    found = choose(exercise, wanted, upload)
    if found and read_source(upload[found])[0].strip() not in ("", exercise.stubs[wanted].strip()):
        return upload, []
    alike = [name for name in names if _is_named_like(wanted, name)]
    if len(names := alike or names) > 1:
        raise Refused(f"Several notebooks could be the work: {listed_names(names)}. Keep only one.")
    source, notes, written = as_python(names[0], upload[names[0]], wanted)
    kept = {name: data for name, data in upload.items() if name not in (found, names[0])}
    used = {f"{path}.py" for path in imported_paths(source)}
    drafts = {n for n in written if n.endswith(".py") and _is_named_like(wanted, n)} - used
    written = {name: text for name, text in written.items() if name not in drafts}
    for name, text in (written | {posixpath.basename(wanted): source}).items():
        kept[posixpath.join(posixpath.dirname(names[0]), name)] = text.encode("utf-8")
    return kept, [f"The code cells of {listed_names(names)} were graded as {wanted}.", *notes]


def _is_named_like(wanted: str, name: str) -> bool:
    return plain_stem(split_name(wanted)[0]) in spellings_of(split_name(name)[0])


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
    } - {*exercise.manifest.submit, "conftest.py"}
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
    wanted = " or ".join(exercise.solution_files)
    found = f"It holds {listed_names(list(upload))}." if upload else "It is empty."
    if any(map(ARCHIVE.search, upload)):
        found += " The zip or tar file is damaged and could not be opened."
    return f"The submission has no {wanted}. {found} Hand in {wanted}, alone or in a zip."
