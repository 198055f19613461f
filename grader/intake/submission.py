"""Finding the files that an exercise asks for in an upload, however they were saved."""

import hashlib
import posixpath
import re

from msgspec import Struct

from grader.base.errors import Refused
from grader.base.filetypes import not_python
from grader.base.text import decode, one_line, shorten
from grader.course.exercise import Exercise
from grader.intake.layout import ALIAS_MARK, Layout, imports_in
from grader.intake.notebooks import as_python, without_magics
from grader.intake.upload import ARCHIVE, MB

MAX_FILE_BYTES = 1 * MB
MAX_EXTRA_BYTES = 4 * MB
_MAX_MOVED_BYTES = MB // 10  # for a module that is fetched from another folder of the upload

# What browsers, file managers and LMSs add to a name that is already taken.
_COPY_MARK = re.compile(
    r"^copy of |( ?\(\d+\)|\[\d+\]|[-_ .]\d+|-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
    r"|[-_ ]+\(?(copy|copia|copie|kopie)\)?)$"
)
_CODING = re.compile(r"\A((?:.*\n)??[ \t\f]*#.*?coding[:=][ \t]*)([-\w.]+)")
_PORTABLE_PART = re.compile(r'[^\x00-\x1f<>:"|?*]{1,60}')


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
                for module in _imports(found[name]):
                    waiting += [f"{module}.py", f"{module}/__init__.py"]
        mark = ALIAS_MARK.decode("ascii")
        is_alias = {name: text.startswith(mark) for name, text in found.items()}
        return {n: t for n, t in found.items() if n in exercise.manifest.submit or not is_alias[n]}


def prepare(exercise: Exercise, upload: dict[str, bytes]) -> Submission:
    """Raises `Refused` if there is nothing to grade, or if it is unclear what to grade."""
    if "exercise.toml" in upload:  # an author's own folder, which stands for its reference
        upload = {name: data for name, data in upload.items() if not name.startswith("correct/")}
    upload, about_cells = _with_notebook(exercise, upload)
    chosen = {
        wanted: name
        for wanted in exercise.manifest.submit
        if (name := _choose(exercise, wanted, upload))
    }
    main = next((chosen[name] for name in exercise.solution_files if name in chosen), None)
    if main is None:
        raise Refused(_nothing_found(exercise, upload))

    notes = [note for wanted, name in chosen.items() if (note := _where_found(wanted, name))]
    notes += about_cells
    files = {wanted: upload[name] for wanted, name in chosen.items()}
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
            f"Your imports from {_listed(list(set(layout.moved)))} expect other folders than the "
            "starter has. They were followed, but the starter's layout is safer."
        )
    return Submission(files, tuple(notes))


def _with_notebook(
    exercise: Exercise, upload: dict[str, bytes]
) -> tuple[dict[str, bytes], list[str]]:
    """If the solution is missing or untouched, a notebook stands for it. Also gives notes."""
    wanted = exercise.solution_files[0]
    names = [name for name in upload if name.lower().endswith(".ipynb")]
    if not (names and wanted.endswith(".py")):
        return upload, []
    found = _choose(exercise, wanted, upload)
    if found and _source(upload[found])[0].strip() not in ("", exercise.stubs[wanted].strip()):
        return upload, []
    alike = [name for name in names if _plain(_split(wanted)[0]) in _spellings(_split(name)[0])]
    if len(names := alike or names) > 1:
        raise Refused(f"Several notebooks could be the work: {_listed(names)}. Keep only one.")
    source, notes = as_python(names[0], upload[names[0]])
    kept = {name: data for name, data in upload.items() if name not in (found, names[0])}
    place = posixpath.join(posixpath.dirname(names[0]), posixpath.basename(wanted))
    note = f"The code cells of {_listed(names)} were graded as {wanted}."
    return kept | {place: source.encode("utf-8", "replace")}, [note, *notes]


def _conftest_beside_tests(exercise: Exercise, chosen: dict[str, str]) -> str:
    tests = exercise.manifest.tests
    found = chosen.get(tests.file) if tests else None
    return posixpath.join(posixpath.dirname(found), "conftest.py") if found else ""


def _plain_python(name: str, data: bytes, notes: list[str]) -> bytes:
    if not_python(name, data):  # left as it is, so that the report can say what it is
        return data
    text, encoding = _source(data)
    if not encoding.startswith("utf-8"):
        notes.append(f"{name} was saved as {encoding}. It was read, but UTF-8 is safer.")
    text, magics = without_magics(text)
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


def _choose(exercise: Exercise, wanted: str, upload: dict[str, bytes]) -> str | None:
    """The one file that stands for `wanted`. Copies, and untouched starters, do not compete."""
    versions: dict[str, str] = {}
    for name in sorted(_candidates(exercise, wanted, upload), key=lambda n: (len(n), n)):
        if len(upload[name]) > MAX_FILE_BYTES:
            raise Refused(
                f"{_listed([name])} is too large: the limit for one file is "
                f"{MAX_FILE_BYTES // MB} MB. Check that it is the right file."
            )
        versions.setdefault(_source(upload[name])[0].strip(), name)
    for untouched in ("", exercise.stubs[wanted].strip()):
        if len(versions) > 1:
            versions.pop(untouched, None)
    if len(versions) > 1:
        raise Refused(
            f"Several different files could be {wanted}: {_listed(list(versions.values()))}. "
            "Keep only the one to be graded."
        )
    found = next(iter(versions.values()), None)
    tests = exercise.manifest.tests
    if tests and wanted == tests.file and versions.keys() <= {"", exercise.stubs[wanted].strip()}:
        return _other_test_file(exercise, wanted, upload) or found
    return found


def _other_test_file(exercise: Exercise, wanted: str, upload: dict[str, bytes]) -> str | None:
    """The file with the most tests among those that import the solution, whatever its name."""
    modules = {posixpath.basename(name).removesuffix(".py") for name in exercise.solution_files}
    ours = {*exercise.solution_files, *exercise.given, *exercise.manifest.public_checks}
    counts = {}
    for name in sorted(upload):
        is_ours = any(f"/{name}".endswith(f"/{other}") for other in ours)
        if "py" in _split(name)[1] and not is_ours and len(upload[name]) <= MAX_FILE_BYTES:
            text = _source(upload[name])[0]
            imported = {part for module in _imports(text) for part in module.split("/")}
            if imported & modules and text.strip() != exercise.stubs[wanted].strip():
                counts[name] = len(re.findall(r"(?m)^[ \t]*def test", text))
    return max(filter(counts.get, counts), key=counts.__getitem__, default=None)


def _candidates(exercise: Exercise, wanted: str, upload: dict[str, bytes]) -> list[str]:
    """Files by likeness of name or, failing that, by what they define."""
    stem, extensions = _split(wanted)
    if exact := [name for name in upload if posixpath.basename(name) == wanted]:
        # A module that the required file imports is a helper, even under a similar name.
        helpers = {f"{module}.py" for module in _imports(_source(upload[exact[0]])[0])} - {wanted}
    else:
        helpers = set()
    others = (helpers | set(exercise.manifest.submit) | set(exercise.given)) - {wanted}
    names = [name for name in upload if posixpath.basename(name) not in others]
    alike = [name for name in names if _plain(stem) in _spellings(_split(name)[0])]
    if typed := [name for name in alike if extensions <= _split(name)[1]]:
        return typed
    public = exercise.manifest.starter.get(wanted)
    defined = {entry.partition(".")[0] for entry in public.stubs} if public else set()
    if not defined or wanted not in exercise.solution_files:
        return [name for name in alike if _split(name)[1] <= {"txt"}]
    return [
        name
        for name in names
        if (name in alike or name.lower().endswith(".py"))
        and (_split(name)[1] <= {"py", "txt"} or (name.endswith(".py") and "py" in _split(name)[1]))
        and defined <= set(re.findall(r"(?m)^(?:class|def) (\w+)", _source(upload[name])[0]))
    ]


def _split(name: str) -> tuple[str, set[str]]:
    """Stem and extensions, in lower case: Work.PY.txt gives work, with py and txt."""
    stem, extensions = posixpath.basename(name).casefold().strip(), set()
    while found := re.search(r"\.([a-z]+~?)( ?\(\d+\)|[-.]\d+)?$", stem):
        stem = stem[: found.start()]
        extensions.add("py" if found[1] == "pyw" else found[1])
    if extensions & {"bak", "orig", "swp", "save", "zip", "pdf"}:
        return stem, {"backup"}
    return stem, extensions


def _spellings(stem: str) -> set[str]:
    """The stem with none, some or all of its copy marks taken off."""
    spellings = {_plain(stem)}
    while len(stem) < 255 and (shorter := _COPY_MARK.sub("", stem, count=1)) != stem:
        spellings.add(_plain(stem := shorter))
    return spellings


def _plain(stem: str) -> str:
    return re.sub("%20|[-_ +]", "", stem)


def _source(data: bytes) -> tuple[str, str]:
    """Python source with plain line ends and a true coding line, and the encoding it had."""
    declared = _CODING.match(data[:200].decode("latin-1"))
    text, encoding = decode(data, declared[2] if declared else None)
    text = re.sub("\r*\n|\r", "\n", text.lstrip("\ufeff").rstrip("\x1a\0").replace("\r\r\n", "\n"))
    return _CODING.sub(r"\1utf-8", text[:200], count=1) + text[200:], encoding


def _imports(source: str) -> list[str]:
    """The paths, without extension, of the modules that `source` may import."""
    return ["/".join(path) for found in imports_in(source) for path in found.paths() if path]


def _restore_helper_names(
    required: dict[str, bytes], beside: dict[str, bytes], notes: list[str]
) -> dict[str, bytes]:
    """An LMS renames a student's helper modules as it does the required files."""
    wanted = {module for data in required.values() for module in _imports(_source(data)[0])}
    renamed = {n: _spellings(_split(n)[0]) for n in beside if "/" not in n and n.endswith(".py")}
    for module in sorted(wanted):
        matches = [name for name in renamed if _plain(module.casefold()) in renamed[name]]
        if len(matches) == 1 and f"{module}.py" not in beside | required:
            beside[f"{module}.py"] = beside.pop(matches[0])
            del renamed[matches[0]]
            notes.append(_where_found(f"{module}.py", matches[0]))
    return beside


def _extras(exercise: Exercise, beside: dict[str, bytes], notes: list[str]) -> dict[str, bytes]:
    """The other files that the student's code may use, smallest first while there is room."""
    # A package that holds a file to hand in may hold the student's other modules too.
    submit = exercise.manifest.submit
    taken = {_module(name) for name in (*exercise.given, *(n for n in submit if "/" not in n))}
    packages = {_module(name) for name in submit if "/" in name}
    folders = {name[: found.start()].lower() for name in beside for found in re.finditer("/", name)}
    kept, left_out, room = {}, [], MAX_EXTRA_BYTES
    for name in sorted(beside, key=lambda name: (not name.endswith(".py"), len(beside[name]))):
        importable = name.endswith((".py", ".pyc", ".so", ".pyd"))
        clashes = name in (*exercise.given, *submit) or (importable and _module(name) in taken)
        clashes = clashes or name.lower().removesuffix(".py") in packages
        if clashes or name.lower() in folders or name.lower() in taken or not _portable(name):
            continue
        if len(beside[name]) > min(room, MAX_FILE_BYTES):
            left_out.append(name)
        else:
            kept[name] = beside[name]
            room -= len(beside[name])
    if left_out:
        notes.append(f"Left out because of their size: {_listed(left_out)}.")
    return kept


def _module(name: str) -> str:
    return re.split("[./]", name, maxsplit=1)[0].lower()


def _portable(name: str) -> bool:
    parts = name.split("/")
    return len(name) < 200 and all(_PORTABLE_PART.fullmatch(part) for part in parts)


def _where_found(wanted: str, name: str) -> str:
    inside_one_zip = re.sub(r"(?i)^[^/]*\.(zip|tgz|tar(\.\w+)?)/", "", name)
    return "" if inside_one_zip == wanted else f"{_listed([name])} was graded as {wanted}."


def _nothing_found(exercise: Exercise, upload: dict[str, bytes]) -> str:
    wanted = " or ".join(exercise.solution_files)
    found = f"It holds {_listed(list(upload))}." if upload else "It is empty."
    if any(map(ARCHIVE.search, upload)):
        found += " The zip or tar file is damaged and could not be opened."
    return f"The submission has no {wanted}. {found} Hand in {wanted}, alone or in a zip."


def _listed(names: list[str]) -> str:
    shown = ", ".join(shorten(one_line(name), 120) for name in sorted(names)[:6])
    return shown + (f" and {len(names) - 6} more" if len(names) > 6 else "")
