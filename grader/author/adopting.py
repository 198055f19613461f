"""Making an exercise from a folder that holds a working solution and its tests."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from grader.author.build import write_starter
from grader.author.new import next_place, room_for
from grader.author.surveying import Survey, is_script, public_names, survey
from grader.base.errors import GraderError, Refused, UserError
from grader.base.files import write_file, write_tree
from grader.base.text import decode, listed
from grader.course.course import Course
from grader.course.exercise import Exercise
from grader.course.stubs import docstrings
from grader.grading.grader import Grader
from grader.intake.notebooks import as_python
from grader.intake.upload import folder_entries
from grader.judge.session.messages import Check, Job, JobResult
from grader.judge.session.options import Options
from grader.scores.result import Failure, rounded

_EXAMPLES = "checks/test_examples.py"
_EXAMPLE_CHECK = """

@check(points=1, category="Examples")
def test_examples_of_{id}(student):
    {title!r}
    student.doctest({name!r})
"""
_ADVICE = {
    "compares an object": "Compare plain data instead, such as its fields or its str().",
    "subclass": "Put that subclass in the solution, or test it another way.",
    "passes a": "Pass plain data, a function, a mock, or an object of a class from the tests.",
    "program": "Only `python FILE`, for a file that is handed in, can be run.",
    "exec()": "Import the solution, or use runpy.run_path().",
    "by its path": "Import the solution, or use runpy.run_path().",
    "unpickles": "Keep that data as JSON, CSV or Python.",
    "too large": "Ask for a smaller answer, or for its length or sum.",
    "too deeply": "Ask for a flatter answer.",
}


@dataclass(frozen=True)
class Adoption:
    exercise: Exercise
    checks: tuple[Check, ...]
    left_out: dict[str, str]  # by test: why, and how to rewrite it


def adopt(course: Path, name: str, source: Path, submit: Sequence[str]) -> Adoption:
    files = _read(source, course)
    found = survey(files, [re.sub(r"\.ipynb$", ".py", name) for name in submit])
    with room_for(course, name) as folder:
        draft = _Draft(name, next_place(Course.open(course)), found, files)
        write_tree(folder, draft.files())
        checks, outcome = _try(course, name, draft, {"Tests": 0}, {})
        left_out = {test: _with_advice(why) for test, why in outcome.unusable.items()}
        if left_out:
            checks, outcome = _try(course, name, draft, {"Tests": 0}, left_out)
        _require_full_marks(checks, outcome, left_out)
        points: dict[str, Fraction] = defaultdict(Fraction)
        for check in checks:
            points[check.category] += check.points
        categories = {category: rounded(total) for category, total in points.items()}
        write_file(folder / "exercise.toml", draft.manifest(categories, left_out))
        exercise = Course.open(course).exercise(name)
        write_starter(exercise)
        return Adoption(exercise, checks, left_out)


def _read(source: Path, course: Path) -> dict[str, bytes]:
    """A notebook is taken as the Python file of the same name."""
    if not source.is_dir():
        raise UserError(f"--from names {source}, which is not a folder.")
    ours = [course.resolve() / part for part in ("solutions", "starter")]
    try:
        entries = [e for e in folder_entries(source) if not e.link]
        files = {
            entry.name: entry.read()
            for entry in entries
            if not any((source.resolve() / entry.name).is_relative_to(part) for part in ours)
        }
        for name in [name for name in files if name.endswith(".ipynb")]:
            files.setdefault(f"{name[:-6]}.py", as_python(name, files.pop(name))[0].encode("utf-8"))
    except Refused as refusal:
        raise UserError(str(refusal)) from refusal
    return files


class _Draft:
    def __init__(self, name: str, order: int, found: Survey, files: dict[str, bytes]) -> None:
        self._title = re.sub("[-_]+", " ", name).strip().capitalize()
        self._order, self._found, self._files = order, found, files
        self._sources = {
            self._place(file): decode(files[file])[0].replace("\r\n", "\n")
            for file in found.submit
            if file.endswith(".py")
        }
        others = (
            n for n in files if n not in found.submit and (n[-3:] == ".py" or n in found.tests)
        )
        tests = "\n".join(decode(files[name])[0] for name in others)
        self._public = {}
        for file, source in self._sources.items():
            try:
                self._public[file] = public_names(source, tests)
            except SyntaxError as error:
                raise UserError(f"{file}, line {error.lineno}: {error.msg}. Correct it.") from error
        self._examples = "".join(self._example_checks()) if not found.tests else ""
        if not (found.tests or self._examples):
            raise UserError("That folder has no tests. Their files have names like test_NAME.py.")

    def files(self) -> dict[str, bytes]:
        found, files = self._found, self._files
        written = {
            f"checks/{n}": d for n, d in files.items() if n not in found.submit + found.given
        }
        written |= {self._place(name): files[name] for name in found.submit + found.given}
        written |= {name: text.encode("utf-8") for name, text in self._sources.items()}
        hand_in = listed([f"`{self._place(name)}`" for name in found.submit])
        handout = f"# {self._title}\n\nFill in {hand_in}, and hand that in.\n".encode()
        written["README.md"] = written.get("checks/README.md", handout)
        if self._examples:
            written[_EXAMPLES] = f"from grader import check\n{self._examples}".encode()
        return written

    def manifest(self, categories: dict[str, float], left_out: dict[str, str]) -> str:
        found = self._found
        scripts = [file for file, source in self._sources.items() if is_script(source)]
        lines = [
            "format = 1",
            f"title = {_toml(self._title)}",
            f"order = {self._order}",
            f"submit = {_toml([*map(self._place, found.submit)])}",
            *[f"scripts = {_toml(scripts)}"] * bool(scripts),
            f"given = {_toml([*map(self._place, found.given)])}  # what students' code can use",
            *[f"packages = {_toml(found.packages)}"] * bool(found.packages),
            f"public_checks = {_toml([_EXAMPLES] * bool(self._examples))}  # students get these",
            "\n[categories]",
            *(f"{_toml(name)} = {points}" for name, points in categories.items()),
            "\n[limits]\ncall_seconds = 10",
            "\n[suite]",
            f"files = {_toml([f'checks/{name}' for name in found.tests])}",
            *[f"root = {_toml(found.root)}"] * bool(found.root),
            *["\n[suite.left_out]"] * bool(left_out),
            *(f"{_toml(test)} = {_toml(why)}" for test, why in left_out.items()),
        ]
        for file, public in self._public.items():
            lines += [f"\n[starter.{_toml(file)}]", f"stubs = {_toml(public.stubs)}"]
            lines += [f"keep = {_toml(public.keep)}"] * bool(public.keep)
        return "\n".join(lines) + "\n"

    def _place(self, name: str) -> str:
        return name.removeprefix(f"{self._found.root}/")

    def _example_checks(self) -> list[str]:
        """The examples in the solution's docstrings. The starter shows them, so they are public."""
        names = [
            name or file
            for file, source in self._sources.items()
            for name, text in docstrings(source).items()
            if ">>> " in text and not re.search(r"\._(?!_)", name)
        ]
        return [
            _EXAMPLE_CHECK.format(
                id=re.sub(r"\W", "_", n), title=f"The examples of {n} work.", name=n
            )
            for n in dict.fromkeys(names)
        ]


def _toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _try(
    course: Path, name: str, draft: _Draft, categories: dict[str, float], left_out: dict[str, str]
) -> tuple[tuple[Check, ...], JobResult]:
    categories = categories | {"Examples": 0}
    write_file(course / "solutions" / name / "exercise.toml", draft.manifest(categories, left_out))
    exercise = Course.open(course).exercise(name)
    with Grader(exercise, Options(sandbox="preferred", adopting=True), jobs=1) as grader:
        suite, outcome = grader.run(Job(exercise.reference()))
    return suite.checks, outcome


def _with_advice(why: str) -> str:
    return " ".join([why, *(advice for words, advice in _ADVICE.items() if words in why)])


def _require_full_marks(
    checks: Sequence[Check], outcome: JobResult, left_out: dict[str, str]
) -> None:
    if outcome.problem:
        raise GraderError(f"The solution cannot be loaded:\n{outcome.problem.as_text()}")
    failed = {id: verdict for id, verdict in outcome.verdicts.items() if verdict.status != "passed"}
    for verdict in failed.values():
        raise GraderError(
            f"The solution fails {listed(list(failed))}, so nothing was made. Correct it or the "
            f"tests, and try again. The first failure:\n{(verdict.failure or Failure()).as_text()}"
        )
    if not any(check.points for check in checks):
        reasons = "".join(f"\n{test}: {why}" for test, why in left_out.items())
        raise GraderError(f"No test with points is left, so nothing was made.{reasons}")
