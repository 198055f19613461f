"""Reading texts with `>>>` into examples: as doctest does for otter, and as ok does."""

import doctest
import re
import textwrap
from functools import lru_cache
from typing import NamedTuple

SET_UP, CASE, TEAR_DOWN = (f"===== {part} =====" for part in ("set-up", "case", "tear-down"))
_TRACEBACK = re.compile(r"Traceback \((most recent call|innermost) last\):")
_FOR_UNLOCKING = re.compile(r"#\s*(locked\s*$|.+?:)")


class Example(NamedTuple):
    line: int  # how many stand above it
    source: str
    want: str = ""  # what it prints, and its value
    error: str = ""  # the end of the traceback, if it should raise
    flags: int = 0  # doctest's
    is_compared: bool = True  # ok does not look at what a set-up prints


@lru_cache(maxsize=1024)
def doctest_examples(text: str) -> list[Example]:
    """Raises `ValueError` for a text that doctest cannot read."""
    return [
        Example(one.lineno, one.source.rstrip(), one.want, one.exc_msg or "", _flags(one))
        for one in doctest.DocTestParser().get_examples(text)
        if not one.options.get(doctest.SKIP)
    ]


def _flags(example: doctest.Example) -> int:
    return sum(flag for flag, is_on in example.options.items() if is_on)


def ok_examples(text: str, above: int = 0) -> list[Example]:
    """An empty line ends a statement, and means nothing in an answer."""
    found: list[Example] = []
    is_open = False  # whether the last statement can go on
    for number, line in enumerate(textwrap.dedent(text).splitlines(), above):
        last = found[-1] if found else None
        if line.startswith(">>> ") or (line.startswith("... ") and not is_open):
            found.append(Example(number, line[4:]))
        elif last and line.startswith("... "):
            found[-1] = last._replace(source=f"{last.source}\n{line[4:]}")
        elif last and line:
            found[-1] = _with_answer(last, line)
        is_open = line.startswith((">>> ", "... "))
    return [one._replace(want="") if one.error else one for one in found]


def _with_answer(example: Example, line: str) -> Example:
    if _TRACEBACK.fullmatch(example.want.rstrip("\n")):
        is_detail = example.error or line[0].isalnum()
        return example._replace(error=f"{example.error}{line}\n") if is_detail else example
    return (
        example if _FOR_UNLOCKING.match(line) else example._replace(want=f"{example.want}{line}\n")
    )


@lru_cache(maxsize=256)
def ok_cases(text: str) -> list[list[Example]]:
    """Of a file that has each part below its heading. Every case has the set-up and tear-down."""
    parts = re.split(f"(?m)^({SET_UP}|{CASE}|{TEAR_DOWN})\n", text)
    found: dict[str, list[list[Example]]] = {SET_UP: [], CASE: [], TEAR_DOWN: []}
    above = parts[0].count("\n")
    for heading, part in zip(parts[1::2], parts[2::2], strict=True):
        examples = ok_examples(part, above + 1)
        found[heading].append([one._replace(is_compared=heading == CASE) for one in examples])
        above += 1 + part.count("\n")
    before, after = ([one for part in found[key] for one in part] for key in (SET_UP, TEAR_DOWN))
    return [[*before, *case, *after] for case in found[CASE]]
