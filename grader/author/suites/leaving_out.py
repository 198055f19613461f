"""The tests that cannot count: why, what they were worth, and how to rewrite them."""

import posixpath
import re
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path

from grader.author.suites.layouts import Layout
from grader.author.suites.recognising import is_among_tests, is_marked
from grader.base.errors import GraderError
from grader.judge.ordinary.naming import test_of
from grader.judge.session.messages import Check, JobResult
from grader.scores.result import rounded
from grader.text import listed, one_line, plural, shorten

_ADVICE = {
    "compares an object": "Compare plain data instead, such as its fields or its str().",
    "passes a": "Pass plain data, a function, a mock, or an object of a class from the tests.",
    "program": "Only `python FILE` can be run, for a file of this folder.",
    "by its path": "Import the solution, or use runpy.run_path().",
    "changes the text": "Import your own file instead.",
    "unpickles": "Keep that data as JSON, CSV or Python.",
    "too large": "Ask for a smaller answer, or for its length or sum.",
    "too deeply": "Ask for a flatter answer.",
}


def require_passes(layout: Layout, source: Path) -> None:
    """Under its own runner, the solution must pass every test that has points."""
    run, runner = layout.run, layout.suite.runner
    for file, why in run.errors.items():
        fix = "Correct that, and try again."
        if missing := re.search(r"No module named '(\w+)", why):
            fix = _where_to_find(missing[1], source)
        else:
            fix += _if_only_a_starter(layout)
        raise GraderError(
            f"{runner} cannot load {file or 'the tests'}, so nothing was made:\n"
            f"{why.strip()}\n{fix}"
        )
    if failed := [name for name in run.failed if _weight(layout, name)]:
        raise GraderError(
            f"The solution fails {listed(name.rpartition('::')[2] for name in failed)} under "
            f"{runner}, so nothing was made. Correct it or the tests, and try again. The first "
            f"failure, in {failed[0]}:\n{run.tests[failed[0]].message.strip()}"
            + _if_only_a_starter(layout)
        )
    if not run.tests:
        raise GraderError(
            f"{runner} finds no test in that folder, so nothing was made. Give each test a name "
            "that starts with `test`."
        )


def _where_to_find(module: str, source: Path) -> str:
    above = source.resolve().parent
    places = (f"{folder}{module}{end}" for folder in ("", "*/") for end in (".py", "/__init__.py"))
    is_inner = is_among_tests(f"{source.resolve().name}/")
    if (above / f"{module}.py").is_file() or (is_inner and any(any(above.glob(p)) for p in places)):
        return f"It is in the folder above. Adopt that one: --from {above}"
    return (
        f"If students write it, put your solution in the folder as {module}.py. If it is a "
        "package, install it beside the grader with pip."
    )


def _work(layout: Layout) -> list[str]:
    """The files that the tests use, and that may be a starter."""
    used = {*layout.run.imported, *(name for _, name in layout.run.read)}
    started = " ".join(layout.run.commands)
    return [
        name
        for name in layout.files
        if name.endswith(".py") and (name in used or posixpath.basename(name) in started)
        if not (f"checks/{name}" in layout.suite.files or is_among_tests(name))
        if posixpath.basename(name) not in ("conftest.py", "__init__.py")
    ]


def _if_only_a_starter(layout: Layout) -> str:
    work = _work(layout)
    if layout.sources or not work or any(map(is_marked, work)):
        return ""
    return f"\nIf {work[0]} is only the starter, put your solution in solution/{work[0]}."


def left_out_there(layout: Layout) -> dict[str, str]:
    """Those that do not count under their own runner either, and commands that run no test."""
    found = {}
    for name, test in layout.run.tests.items():
        skipped = [case for case, outcome in test.cases.items() if outcome == "skipped"]
        why = "The solution skips it, or is expected to fail it."
        if len(skipped) == len(test.cases):
            found[name] = _with_points(layout, name, why)
        elif name in layout.run.failed:
            found[name] = _with_points(layout, name, "The solution fails it.")
        else:
            found |= dict.fromkeys(skipped, f"{why} The test's other cases count.")
    for command in layout.suite.commands:
        if not set(command.tests) - found.keys():
            found[command.name] = f"It runs no test that counts ({in_points(command.points)})."
    return found


def left_out_here(layout: Layout, checks: Sequence[Check], outcome: JobResult) -> dict[str, str]:
    """Those that the solution passes under their own runner, and not in the judge."""
    found: dict[str, str] = {}
    for check in checks:
        verdict = outcome.verdicts[check.id]
        if verdict.status == "passed" or (verdict.status == "not_run" and found):
            continue
        told = shorten(one_line(verdict.failure.as_text()), 400) if verdict.failure else ""
        tests = [name for name, _ in check.tests]
        reasons = [why for case, why in outcome.unusable.items() if test_of(case) in tests]
        why = reasons[0] if reasons else f"The solution passes it there, but not here: {told}"
        advice = [advice for words, advice in _ADVICE.items() if words in why and reasons]
        if not tests:
            raise GraderError(f"The solution fails {check.id}, so nothing was made: {told}")
        if layout.suite.commands:
            found[check.id] = " ".join([why, f"It was worth {in_points(check.points)}.", *advice])
        else:
            found[tests[0]] = " ".join([_with_points(layout, tests[0], why), *advice])
    return found


def _weight(layout: Layout, name: str) -> float:
    test = layout.run.tests.get(name)
    return test.weight if test and layout.suite.points == "gradescope" else 1


def _with_points(layout: Layout, name: str, why: str) -> str:
    if layout.suite.commands:
        return why
    return f"{why} It was worth {in_points(_weight(layout, name))}."


def in_points(points: float | Fraction) -> str:
    return plural(rounded(Fraction(points)), "point")
