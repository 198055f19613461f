"""Noticing code whose score changes from run to run, for a reason that cannot be pinned."""

import re

from grader.base.text import printable
from grader.judge.api.suite import SuiteRun, SuiteRunner

_SOURCES = {
    "the clock": r"\btime\.(?!sleep)\w+\(|\bfrom time import (?!sleep$)|\.(?:now|today|utcnow)\(",
    "the system's random numbers": r"\b(?:urandom|SystemRandom|secrets|uuid[14]|default_rng)\b",
    "the addresses of objects": r"(?<![\w.])id\(|key ?= ?id\b|eq ?= ?False",
    "the order in which threads run": r"\b(?:Thread|ThreadPoolExecutor)\(",
}
_FURTHER_RUNS = 5
_MOST_SECONDS = 6  # for all of them


def instability(suite: SuiteRunner, run: SuiteRun) -> str:
    """What to tell the student if the checks end differently when they are run again.

    Only code that shows a possible source of chance is run again.
    """
    if run.problem or not (suspect := _suspect(run)):
        return ""
    fixed = {id: v for id, v in run.verdicts.items() if v.status == "timeout"}
    runs = min(_FURTHER_RUNS, int(_MOST_SECONDS / max(run.session.all_seconds, 0.1)))
    if all(suite.run(run.files, known=fixed).passed == run.passed for _ in range(runs)):
        return ""
    return printable(
        f"Your code passes different checks from one run to the next. {suspect}, which is the "
        "likely cause. The same call must always give the same answer."
    )


def _suspect(run: SuiteRun) -> str:
    for file, data in run.session.explain.code.files.items():
        text = data.decode("utf-8", "replace") if file.endswith(".py") else ""
        for source, pattern in _SOURCES.items():
            if found := re.search(pattern, text, re.MULTILINE):
                line = text.count("\n", 0, found.end()) + 1
                return f"Line {line} of {file} depends on {source}"
    return ""
