"""One exercise: its `exercise.toml`, and the files that it names."""

import ast
import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType
from msgspec.structs import asdict, replace

from grader.base.errors import Refused, UserError
from grader.base.files import read_tree
from grader.base.formats import require_format
from grader.base.ipynb import SavedCell, notebook_name, read_cells, written_digest
from grader.base.tomlfile import convert, read_toml
from grader.course import format1
from grader.course.notebook.converting import cells_as_python
from grader.course.notebook.restoring import restored
from grader.course.overrides import Overrides, Positive
from grader.course.stubs import Public, make_stub
from grader.course.suite import Adopted, Cells
from grader.sandbox.inside.tools import module_name
from grader.sandbox.limits import Limits
from grader.scores.result import Points, exact, rounded
from grader.text import decode, listed

FORMAT = 2
PUBLIC_MANIFEST = "checks/exercise.json"
ORIGINAL = "original"  # the folder with the assignment as another grader had it

# `given` may borrow from another exercise, as in "../first/game", which is shipped as "game".
_SIBLING = re.compile(r"^\.\./\w[^/]*/")
_FROM_CLASS = re.compile(r"class-[0-9a-f]{10}")


class StudentTests(Struct, frozen=True, forbid_unknown_fields=True):
    file: str
    category: str = "Your tests"


class Manifest(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """`exercise.toml`. docs/authors.md explains each field."""

    format: int = 1  # which a file could leave out
    title: str
    order: int = 0
    seed: int = 0
    submit: Annotated[tuple[str, ...], Meta(min_length=1)]
    scripts: tuple[str, ...] = ()
    given: tuple[str, ...] = ()
    imports: tuple[str, ...] = ()
    packages: tuple[str, ...] = ()
    python: Annotated[str, Meta(pattern=r"\A3\.\d\d\Z")] | UnsetType = UNSET
    dataset: str | None = None
    public_checks: tuple[str, ...] = ("checks/test_public.py",)
    categories: Annotated[dict[str, Points], Meta(min_length=1)]
    starter: dict[str, Public] = {}
    tests: StudentTests | None = None
    limits: Limits = Limits()
    suite: Adopted | UnsetType = UNSET
    forbid: tuple[str, ...] | UnsetType = UNSET
    rubric: dict[str, Positive] | UnsetType = UNSET
    replaceable: tuple[str, ...] | UnsetType = UNSET  # given files of which a student's copy counts
    style: bool | UnsetType = UNSET  # False: there is no deduction for style
    git_credit: bool | UnsetType = UNSET  # False: and none of that credit


class PublicManifest(Struct, frozen=True):
    """What a student's folder knows of its exercise, so that `check` needs no course."""

    format: int
    name: str
    manifest: Manifest
    stubs: dict[str, str]
    given: dict[str, str]  # name: `text_digest`
    overrides: Overrides | UnsetType = UNSET
    # For an adopted exercise: the `text_digest` of each file that `build` wrote in the starter.
    built: dict[str, str] | UnsetType = UNSET
    notebooks: dict[str, str] | UnsetType = UNSET  # as in `Exercise`


def text_digest(data: bytes) -> str:
    """A hash that a change of line ends leaves alone."""
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()


def class_solution_name(sources: Mapping[str, str]) -> str:
    """Its folder in `correct/`."""
    return f"class-{text_digest(ascii(sorted(sources.items())).encode('ascii'))[:10]}"


@dataclass(frozen=True)
class Exercise:
    """An exercise, as a course holds it or, with `course` None, as a student's folder does."""

    name: str
    folder: Path
    manifest: Manifest
    course: Path | None
    overrides: Overrides = Overrides()

    @classmethod
    def from_course(cls, course: Path, name: str) -> "Exercise":
        folder = course / "solutions" / name
        source = folder / "exercise.toml"
        data = read_toml(source)
        if isinstance(version := data.get("format"), int):
            require_format(version, FORMAT, source)
        manifest = convert(data, Manifest, source)
        submit = (file for name in manifest.submit for file in _files_named(folder, name))
        manifest = replace(manifest, submit=tuple(dict.fromkeys(submit)))
        exercise = cls(name, folder, _upgraded(manifest, folder), course)
        exercise._validate()
        return exercise

    @classmethod
    def from_student_folder(cls, folder: Path) -> "Exercise":
        public = read_public_manifest(folder)
        manifest = _upgraded(public.manifest, folder)
        return cls(public.name, folder.resolve(), manifest, None, public.overrides or Overrides())

    def __getstate__(self) -> dict[str, object]:
        """A copy, since another thread may add a cached value while this is sent to a judge."""
        return vars(self).copy()

    def overridden(self, overrides: Overrides) -> "Exercise":
        """The exercise as course.toml has changed it."""
        where, known = f"course.toml: [exercises.{self.name}]", self.manifest.categories
        for name, points in overrides.categories.items():
            if not known.get(name) or not 0 <= points <= 100_000:
                raise UserError(
                    f"{where} cannot give the category {name!r} {points} points. Give 0 or more "
                    f"to one of these: {listed(filter(known.get, known))}."
                )
        limits = convert(asdict(self.manifest.limits) | overrides.limits, Limits, f"{where} limits")
        manifest = replace(self.manifest, limits=limits)
        changed = Exercise(self.name, self.folder, manifest, self.course, overrides)
        if not (changed.max_points or changed.rubric) and self.max_points:
            raise UserError(f"{where} leaves no points to earn. Give a category some.")
        if taken := set(changed.rubric) & set(known):
            raise UserError(f"{where}: the rubric's {min(taken)!r} is a category too. Rename it.")
        return changed

    @property
    def categories(self) -> dict[str, Points]:
        return self.manifest.categories | self.overrides.categories

    @property
    def rubric(self) -> dict[str, Points]:
        """What people mark, and the most points for each."""
        rubric = self.manifest.rubric if self.overrides.rubric is None else self.overrides.rubric
        return {name: rounded(exact(points)) for name, points in (rubric or {}).items()}

    @property
    def max_points(self) -> Points:
        """Of the checks, without the rubric."""
        return rounded(sum(map(exact, self.categories.values()), Fraction(0)))

    @property
    def solution_files(self) -> tuple[str, ...]:
        """The files to hand in, without the student's tests."""
        tests = self.manifest.tests
        return tuple(name for name in self.manifest.submit if not tests or name != tests.file)

    @property
    def by_cells(self) -> dict[str, Cells]:
        """The notebooks whose tests run among their cells, by the file that is made from each."""
        return self.manifest.suite.cells if self.manifest.suite else {}

    @property
    def starter_folder(self) -> Path:
        return self.course / "starter" / self.name if self.course else self.folder

    @cached_property
    def stubs(self) -> dict[str, str]:
        """The untouched starter text of each file to hand in."""
        if self.course is None:
            return read_public_manifest(self.folder).stubs
        stubs = dict(self.made_stubs)
        for name in stubs.keys() & self.own_starter.keys():
            stubs[name] = decode(self.own_starter[name])[0].replace("\r\n", "\n")
        for name, cells in self._starter_cells.items():
            code = restored(cells, self.by_cells[name]) if name in self.by_cells else cells
            stubs[name] = cells_as_python(notebook_name(name), code, name).source
        return stubs

    @cached_property
    def notebooks(self) -> dict[str, str]:
        """The files to hand in that students get as a notebook, with its `written_digest`."""
        if self.course is None:
            return read_public_manifest(self.folder).notebooks or {}
        return {name: written_digest(cells) for name, cells in self._starter_cells.items()}

    def name_for(self, file: str) -> str:
        """What students call a file to hand in."""
        return notebook_name(file) if file in self.notebooks else file

    @property
    def to_hand_in(self) -> tuple[str, ...]:
        """`submit`, by the names that students know."""
        return tuple(map(self.name_for, self.manifest.submit))

    @cached_property
    def _starter_cells(self) -> dict[str, list[SavedCell]]:
        names = {file: notebook_name(file) for file in self.solution_files if file.endswith(".py")}
        try:
            return {
                file: read_cells(str(self.starter_folder / name), self.own_starter[name])
                for file, name in names.items()
                if name in self.own_starter and name not in self.given
            }
        except Refused as refusal:
            raise UserError(str(refusal)) from refusal

    @cached_property
    def made_stubs(self) -> dict[str, str]:
        """The files to hand in, as `[starter]` makes them from the reference."""
        return {
            name: make_stub(self.folder / name, self.manifest.starter.get(name, Public()))
            for name in self.manifest.submit
        }

    @cached_property
    def own_starter(self) -> dict[str, bytes]:
        """What the instructor has put or changed in an adopted exercise's starter folder."""
        if not (self.course and self.manifest.suite):
            return {}
        files = read_tree(self.starter_folder)
        built = {name: text_digest(stub.encode("utf-8")) for name, stub in self.made_stubs.items()}
        if files.pop(PUBLIC_MANIFEST, None):
            public = read_public_manifest(self.starter_folder)
            built = public.built or _built_in_format1(public, files)
        return {name: data for name, data in files.items() if built.get(name) != text_digest(data)}

    def check_files(self, public_only: bool) -> tuple[list[str], list[str]]:
        """Those in our own form, and the ordinary ones, each in the order in which they run."""
        manifest, suite = self.manifest, self.manifest.suite
        found = sorted(f"checks/{path.name}" for path in self.folder.glob("checks/test_*.py"))
        files = [*manifest.public_checks, *(() if public_only else found)]
        if suite:
            named = (
                n for n in files if n in found and n not in (*suite.own_checks, *suite.not_run)
            )
            adopted = (n for n in suite.files if not public_only or n in files)
            own = [name for name in dict.fromkeys(files) if name in suite.own_checks]
            return own, list(dict.fromkeys([*adopted, *named]))
        files, ordinary = list(dict.fromkeys(files)), []
        if manifest.format == 1:
            ordinary = format1.ordinary_files(self.folder, files, self.solution_files)
        return [name for name in files if name not in ordinary], ordinary

    def files_of_tests(self) -> dict[str, bytes]:
        """The folder in which ordinary tests run, but for the student's files."""
        suite = self.manifest.suite
        copies = suite.copies if suite and self.course else {}
        copied = {place: (self.folder / name).read_bytes() for place, name in copies.items()}
        return read_tree(self.folder / "checks") | copied | self.placed_for_tests(self.given)

    def placed_for_tests(self, files: Mapping[str, bytes]) -> dict[str, bytes]:
        """Files of a student's folder, also where the tests expect them."""
        root = self.manifest.suite.root if self.manifest.suite else ""
        return {**files, **{f"{root}/{name}": data for name, data in files.items() if root}}

    @cached_property
    def given(self) -> dict[str, bytes]:
        """The given code and data, by the paths that they have in a student's folder."""
        files: dict[str, bytes] = {}
        for name in self.manifest.given:
            shipped = _SIBLING.sub("", name).rstrip("/")
            files |= _read(self.folder / (name if self.course else shipped), shipped)
        return files

    @cached_property
    def fixed(self) -> dict[str, bytes]:
        """The given files of which a student's own copy is ignored."""
        replaceable = self.manifest.replaceable or ()
        return {name: data for name, data in self.given.items() if name not in replaceable}

    def with_given(self, files: Mapping[str, bytes]) -> dict[str, bytes]:
        """The folder in which a submission runs."""
        return {**self.given, **files, **self.fixed}

    @cached_property
    def names(self) -> dict[str, str]:
        """The names that a check can use, each with the line that imports it."""
        names = {"Fraction": "from fractions import Fraction"}  # plain values may hold one
        for file in self.solution_files:
            if file.endswith(".py") and file not in self.manifest.scripts:
                public = self.manifest.starter.get(file, Public())
                for name in (entry.partition(".")[0] for entry in public.stubs + public.keep):
                    names[name] = f"from {module_name(file)} import {name}"
        for line in self.manifest.imports:
            match ast.parse(line).body:
                case [ast.ImportFrom(module=module, names=aliases)]:
                    for alias in aliases:
                        name = alias.asname or alias.name
                        names[name] = f"from {module} import {ast.unparse(alias)}"
                case [ast.Import(names=aliases)]:
                    for alias in aliases:
                        name = alias.asname or alias.name.partition(".")[0]
                        names[name] = f"import {ast.unparse(alias)}"
                case _:
                    raise SyntaxError(line)
        return names

    @property
    def stubbed_names(self) -> set[str]:
        """The classes and functions that students have to write."""
        files = [self.manifest.starter.get(file, Public()) for file in self.solution_files]
        return {entry.partition(".")[0] for public in files for entry in public.stubs}

    @cached_property
    def given_names(self) -> set[str]:
        """The classes, functions and attributes that the starter and the given code define."""
        given = (data for name, data in self.given.items() if name.endswith(".py"))
        text = "\n".join([*self.stubs.values(), *(d.decode("utf-8", "replace") for d in given)])
        return set(re.findall(r"(?:\bdef |\bclass |\bself\.)(\w+)", text))

    @cached_property
    def checks_mention_hash(self) -> bool:
        """Whether a check may ask if a class has a `__hash__` of its own."""
        return any(b"__hash__" in data for data in read_tree(self.folder / "checks").values())

    def reference(self) -> dict[str, bytes]:
        return {name: (self.folder / name).read_bytes() for name in self.manifest.submit}

    def correct_solutions(self) -> dict[str, dict[str, bytes]]:
        """The other correct solutions by name: the author's, and then those from a class."""
        return self.authors_solutions() | self.class_solutions()

    def authors_solutions(self) -> dict[str, dict[str, bytes]]:
        """Whatever awards points uses only these."""
        return self._solutions(from_class=False)

    def class_solutions(self) -> dict[str, dict[str, bytes]]:
        return self._solutions(from_class=True)

    def _solutions(self, from_class: bool) -> dict[str, dict[str, bytes]]:
        """A file that one lacks is the reference's."""
        folders = sorted(path for path in (self.folder / "correct").glob("*") if path.is_dir())
        folders = [one for one in folders if bool(_FROM_CLASS.fullmatch(one.name)) == from_class]
        found = {folder.name: read_tree(folder) for folder in folders}
        return {name: self.reference() | files for name, files in found.items() if files}

    def course_files(self) -> dict[str, bytes]:
        """All that grading needs of the course, by its path there."""
        assert self.course
        files = _read(self.folder, f"solutions/{self.name}")
        if self.manifest.suite and self.manifest.suite.imported_from:
            apart = f"solutions/{self.name}/{ORIGINAL}/"
            files = {name: data for name, data in files.items() if not name.startswith(apart)}
        for name in filter(_SIBLING.match, self.manifest.given):
            files |= _read(self.folder / name, f"solutions/{name[3:].rstrip('/')}")
        own = (name for name in self.own_starter if name in self.to_hand_in)
        files |= {f"starter/{self.name}/{name}": self.own_starter[name] for name in own}
        if self.manifest.dataset:
            for path in (self.course / "datasets").glob(f"{self.manifest.dataset}*"):
                files |= _read(path, f"datasets/{path.name}")
        return files

    @cached_property
    def digest(self) -> str:
        """A hash of the suite: it changes whenever a grade could, so not with a class's work."""
        from_class = re.compile(f"solutions/[^/]+/correct/{_FROM_CLASS.pattern}/")
        files = sorted(one for one in self.course_files().items() if not from_class.match(one[0]))
        listing = "".join(f"{name}\0{hashlib.sha256(data).hexdigest()}" for name, data in files)
        listing += ascii(replace(self.overrides, rubric=None))
        return hashlib.sha256(listing.encode("utf-8")).hexdigest()

    def _validate(self) -> None:
        manifest, source = self.manifest, self.folder / "exercise.toml"
        for field in ("submit", "given", "public_checks"):
            for name in getattr(manifest, field):
                inside = Path(_SIBLING.sub("", name) if field == "given" else name)
                if inside.is_absolute() or ".." in inside.parts or not inside.parts:
                    raise UserError(f"{source}: `{field}` names {name}. Move it into the exercise.")
                if not (self.folder / name).exists():
                    raise UserError(
                        f"{source}: `{field}` names {name}, which is not in {self.folder}. "
                        "Create it or correct the name."
                    )
        if suite := manifest.suite:
            places = (suite.root, suite.start, suite.settings, *suite.copies)
            for name in (*suite.files, *(f"checks/{place}" for place in places)):
                if not re.match("checks/(?!/)", name) or ".." in Path(name).parts:
                    raise UserError(f"{source}: [suite] names {name}. Keep it inside `checks`.")
            for name in set(suite.copies.values()) - set(manifest.submit):
                raise UserError(f"{source}: [suite.copies] names {name}. Add it to `submit` too.")
        tests = (manifest.tests.file,) if manifest.tests else ()
        files = {"starter": tuple(manifest.starter), "scripts": manifest.scripts, "tests": tests}
        for field, names in files.items():
            if unlisted := set(names) - set(manifest.submit):
                raise UserError(
                    f"{source}: `{field}` names {min(unlisted)}. Add it to `submit` too."
                )
        if answers := set(manifest.submit) & set(self.given):
            raise UserError(f"{source}: `given` would ship the answer {min(answers)}. Take it out.")
        if manifest.tests and manifest.tests.category not in manifest.categories:
            raise UserError(
                f"{source}: `tests.category` is {manifest.tests.category!r}. "
                "Give it its points under [categories]."
            )
        try:
            _ = self.names
        except SyntaxError as error:
            raise UserError(
                f"{source}: each entry of `imports` must be one import statement, "
                'such as "from fractions import Fraction".'
            ) from error


def _upgraded(manifest: Manifest, folder: Path) -> Manifest:
    if manifest.format > 1 or not manifest.suite:
        return manifest
    return replace(manifest, suite=format1.upgraded(manifest.suite, folder, manifest.submit))


def _built_in_format1(public: PublicManifest, files: Mapping[str, bytes]) -> dict[str, str]:
    """It kept no digest of the handout or the public checks, so those count as built."""
    others = ("README.md", "conftest.py", *public.manifest.public_checks)
    built = {name: text_digest(files[name]) for name in others if name in files}
    return (
        built | public.given | {n: text_digest(s.encode("utf-8")) for n, s in public.stubs.items()}
    )


def read_public_manifest(folder: Path) -> PublicManifest:
    path = folder / PUBLIC_MANIFEST
    try:
        public = msgspec.json.decode(path.read_bytes(), type=PublicManifest)
    except (OSError, msgspec.DecodeError) as error:
        raise UserError(
            f"{path} is missing or damaged. Copy the `checks` folder from the starter again."
        ) from error
    require_format(public.format, FORMAT, path)
    return public


def _read(path: Path, name: str) -> dict[str, bytes]:
    """A file as `name`, or a folder's files below `name`."""
    if path.is_dir():
        return {f"{name}/{inner}": data for inner, data in read_tree(path).items()}
    return {name: path.read_bytes()} if path.is_file() else {}


def _files_named(folder: Path, name: str) -> list[str]:
    """A folder under `submit` is a package, and stands for its Python files."""
    if not (folder / name).is_dir() or not name.strip("./"):
        return [name]
    return [file for file in _read(folder / name, name.rstrip("/")) if file.endswith(".py")]
