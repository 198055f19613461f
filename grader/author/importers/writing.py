"""The files of a new exercise, from an imported assignment."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import Any

import msgspec

from grader.author.importers.draft import Assignment, Files, Test
from grader.author.importers.folders import code_in_use
from grader.author.suites.drafting import as_toml, title_of
from grader.author.suites.recognising import text_of
from grader.author.suites.starters import parsed, public_names
from grader.author.suites.surveying import installed_packages, packages_for
from grader.base.ipynb import notebook_name
from grader.course.exercise import FORMAT, ORIGINAL
from grader.course.suite import Adopted
from grader.intake.choosing import read_source
from grader.sandbox.limits import Limits
from grader.scores.result import rounded
from grader.text import listed

PUBLIC, HIDDEN = "test_public.py", "test_hidden.py"
# What a course's Jupyter nearly always has, so that a right answer may use it unasked.
_USUAL = ("matplotlib", "numpy", "pandas", "scikit-learn", "scipy", "seaborn", "sympy")
_STOOD_IN_FOR = {"ipython", "ipywidgets", "nose", "okpy", "otter-grader", "tqdm"}
_ROOM = 10  # a student's code may take this many times what the solution takes


def name_in_pytest(test: Test) -> str:
    return f"{PUBLIC if test.is_public else HIDDEN}::{test.id}"


class Writing:
    def __init__(self, name: str, assignment: Assignment, original: Files) -> None:
        self._title, self._assignment, self._original = title_of(name), assignment, original
        self._starter = {**assignment.starter}
        self._given = {**assignment.given}
        self.handout = self._starter.pop("README.md", None) or self._given.pop("README.md", None)
        self._code = {
            n: read_source(d)[0] for n, d in assignment.solution.items() if n[-3:] == ".py"
        }

    def files(self) -> dict[str, bytes]:
        assignment = self._assignment
        kept = (name for name in self._original if name not in assignment.apart_from)
        files = {f"{ORIGINAL}/{name}": self._original[name] for name in kept}
        files |= {f"checks/{name}": data for name, data in self._checks(False).items()}
        files |= {**self._given, **assignment.solution}
        files |= {name: text.encode("utf-8") for name, text in self._code.items()}
        names = (notebook_name(n) if n in assignment.cells else n for n in assignment.solution)
        task = " The tasks are in the notebook." * bool(assignment.cells)
        text = (
            f"# {self._title}\n\nFill in {listed(f'`{n}`' for n in names)}, and hand that "
            f"in.{task}\n"
        )
        return files | {"README.md": self.handout or text.encode("utf-8")}

    def own_starter(self) -> Files:
        return self._starter

    def manifest(self, order: int, left_out: Mapping[str, str], seconds: float | None) -> str:
        """`seconds` are the solution's. Until they are known, the limits are wide."""
        assignment, checks = self._assignment, self._checks(False)
        points: dict[str, Fraction] = defaultdict(Fraction)
        for test in (test for test in assignment.tests if name_in_pytest(test) not in left_out):
            points[test.category] += test.points
        code = code_in_use(assignment.solution, (), self._given)
        wished = text_of(self._original, "requirements.txt")
        packages = packages_for(code, [*self._code, *self._given], wished)
        packages = (packages | {*assignment.packages}) - _STOOD_IN_FOR
        suite = Adopted(
            tuple(f"checks/{name}" for name in (PUBLIC, HIDDEN) if name in checks),
            left_out=dict(left_out),
            imported_from=assignment.grader,
            cells=dict(assignment.cells),
            optional_packages=tuple(
                sorted(installed_packages(_USUAL * bool(assignment.cells)) - packages)
            ),
        )
        trees = {n: parsed(n, text) for n, text in self._code.items() if n not in assignment.cells}
        public = public_names(trees, "\n".join(text_of(checks, name) for name in checks))
        fields: dict[str, Any] = {
            "format": FORMAT,
            "title": self._title,
            "order": order,
            "submit": [*assignment.solution],
            "scripts": [*assignment.scripts] or None,
            "given": [*self._given],
            "packages": sorted(packages) or None,
            "public_checks": [f"checks/{name}" for name in self._checks(True)],
            "style": False,
            "git_credit": False,
            "categories": {name: rounded(total) for name, total in points.items()} or {"Tests": 0},
            "rubric": {name: rounded(most) for name, most in assignment.rubric.items()} or None,
            "limits": self._limits(seconds, bool(packages or suite.optional_packages)),
            "suite": msgspec.to_builtins(suite),
            "starter": {
                file: {key: names for key, names in msgspec.to_builtins(found).items() if names}
                for file, found in public.items()
            },
        }
        return as_toml(fields)

    def _limits(self, seconds: float | None, has_packages: bool) -> dict[str, int]:
        call = max(self._assignment.call_seconds, _ROOM * (60 if seconds is None else seconds))
        wanted = {"call_seconds": call, "check_seconds": 3 * call, "total_seconds": 8 * call}
        wanted["memory_mb"] = 2048 * has_packages
        wanted["scratch_mb"] = 16 + 3 * (sum(map(len, self._given.values())) // 2**20)
        return {name: math.ceil(n) for name, n in wanted.items() if n > getattr(Limits(), name)}

    def _checks(self, public_only: bool) -> dict[str, bytes]:
        assignment, files = self._assignment, dict[str, bytes]()
        for name, is_public in ((PUBLIC, True), (HIDDEN, False))[: 1 if public_only else 2]:
            tests = {
                n: test for n, test in enumerate(assignment.tests, 1) if test.is_public == is_public
            }
            if tests:
                head = [*assignment.head, *(line for test in tests.values() for line in test.head)]
                top = [f'"""Made by `grader new` from the tests for {assignment.grader}."""', ""]
                top += [
                    "from fractions import Fraction",
                    "",
                    "import pytest",
                    "",
                    *dict.fromkeys(head),
                    "from grader import check",
                ]
                parts = ["\n".join(top), *("\n".join(_function(*pair)) for pair in tests.items())]
                files[name] = ("\n\n\n".join(parts) + "\n").encode("utf-8")
                files |= {n: data for test in tests.values() for n, data in test.files.items()}
        return files


def _function(order: int, test: Test) -> Iterator[str]:
    points = test.points
    is_short = (points * 1000).denominator == 1
    words = [
        f"points={float(points):.10g}" if is_short else f"points={points!r}",
        f"category={test.category!r}",
    ]
    words += [f"needs={list(test.needs)!r}"] * bool(test.needs) + [f"hint={test.hint!r}"] * bool(
        test.hint
    )
    yield f"@pytest.mark.order({order})"
    yield f"@check({', '.join(words)})"
    yield f"def {test.id}({', '.join(test.fixtures)}):"
    yield from (f"    {line}" for line in (repr(test.title), *test.body))
    if test.instead:
        yield from ("", "", f"{test.id}.__hide_errors__ = {test.instead!r}")
