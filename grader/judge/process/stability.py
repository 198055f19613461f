"""Noticing code whose score is not the same on every run, or in both sandboxes.

`random.seed()` and `Random()` draw from a fixed series. Strings have fixed hashes, and every guest
has the low 32 bits of the string hashes of native Python 3.11 and later. Objects of the student's
and the given classes have fixed hashes too. They would otherwise be hashed by their address, and
so come out of a set in any order. That is left out for classes with a decorator or `__slots__`,
and for exercises whose checks mention `__hash__`.

Code that uses the clock, `os.urandom`, `id()` or threads is graded up to five more times, within 6
s. If the checks then end differently, the report names the line.
"""

import contextlib
import re
import sys
from collections.abc import Iterator
from functools import cache

from grader.judge.api.suite import SuiteRun, SuiteRunner
from grader.judge.process import variants
from grader.judge.session.messages import Verdict
from grader.sandbox.confinement import WASM_PYTHON
from grader.text import printable

_SOURCES = {
    "the clock": r"\btime\.(?!sleep)\w+\(|\bfrom time import (?!sleep$)|\.(?:now|today|utcnow)\(",
    "the system's random numbers": r"\b(?:urandom|SystemRandom|secrets|uuid[14]|default_rng)\b",
    "the addresses of objects": r"(?<![\w.])id\(|key ?= ?id\b|eq ?= ?False",
    "the order in which threads run": r"\b(?:Thread|ThreadPoolExecutor)\(",
}
# What the guest cannot be made to do as the native sandbox does: in an error, and in the code.
_GUEST_ERRORS = {
    "recursion cannot go as deep": r"RecursionError: Stack overflow",
    "sizes and indexes end at 2**31": r"Error: .*(?:index-sized|C long|C int\b|sys\.maxsize)",
}
_GUEST_SOURCES = {
    "the size of a machine word": r"\b(?:getsizeof|__sizeof__|calcsize|itemsize|hash_info)\b"
    r"|\barray\(\s*['\"][lL]|pack\w*\(\s*['\"]@?[\w ]*[lLnNP]|\bfrom sys import \*",
    "the system": r"\b(?:sys\.platform|sys\.version\w*|platform\.\w+\(|os\.uname|cpu_count)",
}
_FURTHER_RUNS = 5
_MOST_SECONDS = 6  # for all the runs that look into one thing


def instability(suite: SuiteRunner, run: SuiteRun) -> str:
    """What to tell the student if the checks could end differently, and else nothing."""
    with contextlib.suppress(RecursionError):  # code that is nested too deeply to be looked into
        return printable(_by_chance(suite, run) or _in_guest(suite, run) or _elsewhere(suite, run))
    return ""


def _by_chance(suite: SuiteRunner, run: SuiteRun) -> str:
    """Only code that shows a possible source of chance is run again."""
    if run.problem or not (suspect := _suspect(run, _SOURCES)):
        return ""
    runs = min(_FURTHER_RUNS, _affordable(run))
    if all(suite.run(run.files, known=_timeouts(run)).passed == run.passed for _ in range(runs)):
        return ""
    return (
        f"Your code passes different checks from one run to the next. {suspect}, which is the "
        "likely cause. The same call must always give the same answer."
    )


def _in_guest(suite: SuiteRunner, run: SuiteRun) -> str:
    if not suite.resources.confinement.guest or (run.all_passed and not run.problem):
        return ""
    errors = "\n".join([_at_import(run), *map(_reason, run.verdicts.values())])
    for limit, pattern in _GUEST_ERRORS.items():
        if re.search(pattern, errors):
            return f"This work was graded as WebAssembly, where {limit}. It may be right."
    if suspect := _suspect(run, _GUEST_SOURCES):
        return f"{suspect}. This work was graded as WebAssembly, where that is different."
    return ""


def _elsewhere(suite: SuiteRunner, run: SuiteRun) -> str:
    code = run.session.explain.code
    for difference, known in _doubts(suite, run):
        if difference.find(code) and _matters(difference, suite, run, known):
            return difference.explained(code)
    return ""


def _doubts(
    suite: SuiteRunner, run: SuiteRun
) -> Iterator[tuple[variants.Difference, dict[str, Verdict]]]:
    """What may have decided the score, each with the verdicts that need not be tried again."""
    at_import = _at_import(run)
    reasons = {id: _reason(verdict) for id, verdict in run.verdicts.items()}

    def apart_from(error: str) -> dict[str, Verdict]:
        if error in at_import:
            return _timeouts(run)
        return {id: run.verdicts[id] for id in reasons if error not in reasons[id]}

    everywhere = "\n".join([at_import, *reasons.values()])
    if "RecursionError" in everywhere:
        yield variants.DEPTH, apart_from("RecursionError")
    if not suite.resources.confinement.guest and sys.version_info.minor < WASM_PYTHON:
        if re.search("(Name|Type|Attribute)Error", at_import):
            yield variants.TYPE_HINTS, _timeouts(run)
        elif "NameError" in everywhere:
            yield variants.TYPE_HINTS, apart_from("NameError")
    if not run.problem:
        yield variants.set_order(suite.resources.exercise), _timeouts(run)
        yield variants.HASHES, _timeouts(run)


def _matters(
    difference: variants.Difference, suite: SuiteRunner, run: SuiteRun, known: dict[str, Verdict]
) -> bool:
    """Way 0 shows what comes only from rewriting the code, or from running fewer rows."""

    @cache
    def again(way: int) -> SuiteRun:
        files = run.files | difference.variant(run.session.explain.code.files, way)
        return suite.run(files, known=known, core_only=True)

    ways = range(1, min(difference.ways, max(_affordable(run), 1)) + 1)
    return any(_differ(again(way), run) and _differ(again(way), again(0)) for way in ways)


def _differ(one: SuiteRun, other: SuiteRun) -> bool:
    """A variant is slower, so running out of time shows nothing."""
    return bool((one.passed ^ other.passed) - _timeouts(one).keys() - _timeouts(other).keys())


def _affordable(run: SuiteRun) -> int:
    return int(_MOST_SECONDS / max(run.session.all_seconds, 0.1))


def _timeouts(run: SuiteRun) -> dict[str, Verdict]:
    return {id: verdict for id, verdict in run.verdicts.items() if verdict.status == "timeout"}


def _reason(verdict: Verdict) -> str:
    return verdict.failure.reason if verdict.failure else ""


def _at_import(run: SuiteRun) -> str:
    return "\n".join([run.problem.reason if run.problem else "", *run.session.all_notes])


def _suspect(run: SuiteRun, sources: dict[str, str]) -> str:
    for file, data in run.session.explain.code.files.items():
        text = data.decode("utf-8", "replace") if file.endswith(".py") else ""
        for source, pattern in sources.items():
            if found := re.search(pattern, text, re.MULTILINE):
                line = text.count("\n", 0, found.end()) + 1
                return f"Line {line} of {file} depends on {source}"
    return ""
