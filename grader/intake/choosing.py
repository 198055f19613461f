"""Choosing which file of an upload stands for one that the exercise asks for."""

import posixpath
import re

from grader.base.errors import Refused
from grader.course.exercise import Exercise
from grader.intake.layout import imports_in
from grader.intake.upload import MB
from grader.text import decode, one_line, shorten

MAX_FILE_BYTES = 1 * MB

# What browsers, file managers and LMSs add to a name that is already taken.
_COPY_MARK = re.compile(
    r"^copy[ _]of[ _]|( ?\(\d+\)|\[\d+\]|[-_ .]\d+|-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
    r"|[-_ ]+\(?(copy\d*|copia|copie|kopie)\)?)$"
)
_DEFINED = re.compile(r"(?m)^(?:(?:class|(?:async +)?def) +(\w+)|(\w+) *(?::[^=\n]*)?=)")
_CODING = re.compile(r"\A((?:.*\n)??[ \t\f]*#.*?coding[:=][ \t]*)([-\w.]+)")


def choose(exercise: Exercise, wanted: str, upload: dict[str, bytes]) -> str | None:
    """The one file that stands for `wanted`. Copies, and untouched starters, do not compete."""
    versions: dict[str, str] = {}
    for name in sorted(candidates(exercise, wanted, upload), key=lambda n: (len(n), n)):
        if len(upload[name]) > MAX_FILE_BYTES:
            raise Refused(
                f"{listed_names([name])} is too large: the limit for one file is "
                f"{MAX_FILE_BYTES // MB} MB. Check that it is the right file."
            )
        versions.setdefault(read_source(upload[name])[0].strip(), name)
    for untouched in ("", exercise.stubs[wanted].strip()):
        if len(versions) > 1:
            versions.pop(untouched, None)
    if len(versions) > 1:
        raise Refused(
            f"Several different files could be {wanted}: {listed_names(list(versions.values()))}. "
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
        if "py" in split_name(name)[1] and not is_ours and len(upload[name]) <= MAX_FILE_BYTES:
            text = read_source(upload[name])[0]
            imported = {part for module in imported_paths(text) for part in module.split("/")}
            if imported & modules and text.strip() != exercise.stubs[wanted].strip():
                counts[name] = len(re.findall(r"(?m)^[ \t]*def test", text))
    return max(filter(counts.get, counts), key=counts.__getitem__, default=None)


def candidates(exercise: Exercise, wanted: str, upload: dict[str, bytes]) -> list[str]:
    """Files by likeness of name or, failing that, by what they define."""
    stem, extensions = split_name(wanted)
    if "/" in wanted:  # other folders may have files of its name
        in_place = [name for name in upload if f"/{name}".endswith(f"/{wanted}")]
        if in_place or stem == "__init__":
            return in_place or [name for name in upload if name == "__init__.py"]
    if exact := [name for name in upload if posixpath.basename(name) == wanted]:
        # A module that the required file imports is a helper, even under a similar name.
        helpers = {
            f"{module}.py" for module in imported_paths(read_source(upload[exact[0]])[0])
        } - {wanted}
    else:
        helpers = set()
    others = (helpers | set(exercise.manifest.submit) | set(exercise.given)) - {wanted}
    names = [name for name in upload if posixpath.basename(name) not in others]
    alike = [name for name in names if plain_stem(stem) in spellings_of(split_name(name)[0])]
    if typed := [name for name in alike if extensions <= split_name(name)[1]]:
        return typed
    public = exercise.manifest.starter.get(wanted)
    defined = {entry.partition(".")[0] for entry in public.stubs} if public else set()
    if not defined or wanted not in exercise.solution_files:
        return [name for name in alike if split_name(name)[1] <= {"txt"}]
    return [
        name
        for name in names
        if (name in alike or name.lower().endswith(".py"))
        and (
            split_name(name)[1] <= {"py", "txt"}
            or (name.endswith(".py") and "py" in split_name(name)[1])
        )
        and defined <= {*map("".join, _DEFINED.findall(read_source(upload[name])[0]))}
    ]


def split_name(name: str) -> tuple[str, set[str]]:
    """Stem and extensions, in lower case: Work.PY.txt gives work, with py and txt."""
    stem, extensions = posixpath.basename(name).casefold().strip(), set()
    while found := re.search(r"\.([a-z]+~?)( ?\(\d+\)|[-.]\d+)?$", stem):
        stem = stem[: found.start()]
        extensions.add("py" if found[1] == "pyw" else found[1])
    if extensions & {"bak", "orig", "swp", "save", "zip", "pdf"}:
        return stem, {"backup"}
    return stem, extensions


def spellings_of(stem: str) -> set[str]:
    """The stem with none, some or all of its copy marks taken off."""
    spellings = {plain_stem(stem)}
    while len(stem) < 255 and (shorter := _COPY_MARK.sub("", stem, count=1)) != stem:
        spellings.add(plain_stem(stem := shorter))
    return spellings


def plain_stem(stem: str) -> str:
    return re.sub("%20|[-_ +]", "", stem)


def read_source(data: bytes) -> tuple[str, str]:
    """Python source with plain line ends and a true coding line, and the encoding it had."""
    declared = _CODING.match(data[:200].decode("latin-1"))
    text, encoding = decode(data, declared[2] if declared else None)
    text = re.sub("\r*\n|\r", "\n", text.lstrip("\ufeff").rstrip("\x1a\0").replace("\r\r\n", "\n"))
    return _CODING.sub(r"\1utf-8", text[:200], count=1) + text[200:], encoding


def imported_paths(source: str) -> list[str]:
    """The paths, without extension, of the modules that `source` may import."""
    return ["/".join(path) for found in imports_in(source) for path in found.paths() if path]


def listed_names(names: list[str]) -> str:
    shown = ", ".join(shorten(one_line(name), 120) for name in sorted(names)[:6])
    return shown + (f" and {len(names) - 6} more" if len(names) > 6 else "")
