"""Saying how a wrong answer differs from the expected one."""

import difflib
import os
from typing import Any

from msgspec.structs import replace

from grader.judge.session.explain import tidy
from grader.scores.result import Failure
from grader.text import plural, shorten

_BEFORE, _AFTER = 14, 10  # characters shown around a difference. They fit on a phone
_SHORT = 12  # in a shorter text without blanks, the difference is plain to see
_LINES, _WIDTH = 10, 120  # shown of a text of several lines
_MOST_ITEMS = 300
_PLAIN = (type(None), bool, int, float, str)


def with_difference(failure: Failure, expected: Any, actual: Any) -> Failure:
    """Texts of several lines are then shown as lines."""
    if type(expected) is not str or type(actual) is not str:
        return replace(failure, difference=_item_difference(expected, actual))
    failure = replace(failure, difference=text_difference(expected, actual))
    if "\n" not in expected.strip() and "\n" not in actual.strip():
        return failure
    line = os.path.commonprefix([expected, actual]).count("\n")
    return replace(failure, expected=_around(expected, line), actual=_around(actual, line))


def nearest_difference(wanted: str, text: str) -> str:
    """For a text that should have held `wanted`: how its nearest line differs, if one is near."""
    lines = [line[:500] for line in text.split("\n")[:200]]
    for line in difflib.get_close_matches(wanted[:500], lines, n=1) if "\n" not in wanted else ():
        match = difflib.SequenceMatcher(None, wanted, line, autojunk=False).get_matching_blocks()[0]
        return text_difference(wanted, line[max(match.b - match.a, 0) :])
    return ""


def text_difference(expected: str, actual: str) -> str:
    """The two texts around their first difference, a mark below it, and what it is."""
    place = len(os.path.commonprefix([expected, actual]))
    if expected == actual or not actual:
        return ""
    what = _what_differs(expected[place:], actual[place:])
    if not what and max(len(expected), len(actual)) < _SHORT and " " not in expected + actual:
        return ""
    line_start = expected.rfind("\n", 0, place) + 1
    start = max(line_start, place - _BEFORE)
    before = "..." * (start > line_start) + _visible(expected[start:place])
    wanted, got = (before + _visible(_rest_of_line(text[place:])) for text in (expected, actual))
    number = expected.count("\n", 0, place) + 1
    is_one_line = number == 1 and "\n" not in expected.strip() + actual.strip()
    where = "The first difference is" + ("" if is_one_line else f" in line {number},")
    note = f"{where} at the ^. {what}".strip()
    key = " A dot (\N{MIDDLE DOT}) is a blank." if "\N{MIDDLE DOT}" in wanted + got else ""
    return f"expected {wanted}\ngot      {got}\n{'^':>{10 + len(before)}}\n{note}{key}"


def _what_differs(expected: str, actual: str) -> str:
    """Both begin at the first difference."""
    wanted, got = expected[:1], actual[:1]
    if wanted and wanted.lower() == got.lower():
        return f"It should be a {'capital' if wanted.isupper() else 'small'} letter."
    for character, name in ((" ", "blank"), ("\n", "line break")):
        if wanted == character and expected.lstrip(character)[:2] == actual[:2]:
            return f"A {name} is missing."
        if got == character and actual.lstrip(character)[:2] == expected[:2]:
            return f"There is a {name} too many."
    return "" if wanted and got else "Your text goes on." if got else "Your text ends too soon."


def _rest_of_line(text: str) -> str:
    line = text[:1] if text.startswith("\n") else text.partition("\n")[0]
    return line[:_AFTER] + "..." * (len(line) > _AFTER)


def _visible(text: str) -> str:
    spelt = (c if c.isprintable() else ascii(c)[1:-1] for c in text.replace(" ", "\N{MIDDLE DOT}"))
    return tidy("".join(spelt))


def _around(text: str, line: int) -> str:
    lines = text.removesuffix("\n").split("\n")
    first = max(min(line - _LINES // 2, len(lines) - _LINES), 0)
    shown = [shorten(one, _WIDTH) for one in lines[first : first + _LINES]]
    shown = ["..."] * (first > 0) + shown + ["..."] * (first + _LINES < len(lines))
    return tidy("\n".join(shown)).rstrip() or "nothing"


def _item_difference(expected: Any, actual: Any) -> str:
    kinds = {type(expected), type(actual)}
    if not (kinds <= {list, tuple} or kinds in ({set}, {dict})):
        return ""
    if max(len(expected), len(actual)) > _MOST_ITEMS or not _is_plain((expected, actual)):
        return ""
    if len(kinds) == 2:
        wanted, got = type(expected).__name__, type(actual).__name__
        is_same = list(expected) == list(actual)
        return f"The right items, but in a {got}. It should be a {wanted}." if is_same else ""
    extra, missing = list(actual), []
    for item in expected:
        extra.remove(item) if item in extra else missing.append(item)
    if kinds == {dict} and not (extra or missing):
        wrong = [key for key in expected if expected[key] != actual[key]]
        return f"The right keys, but a wrong value for {_listed(wrong)}." if wrong else ""
    if not (extra or missing):
        return "The right items, in the wrong order." if expected != actual else ""
    if len(expected) == len(actual) and kinds <= {list, tuple}:
        pairs = enumerate(zip(expected, actual, strict=True))
        place, (wanted, got) = next(one for one in pairs if one[1][0] != one[1][1])
        if type(wanted) is type(got) is str and (marked := text_difference(wanted, got)):
            return f"In the item at index {place}:\n{marked}"
    if (extra and missing) or not (expected and actual):
        return ""
    noun = "key" if kinds == {dict} else "item"
    if extra:
        return f"{plural(len(extra), noun)} too many: {_listed(extra)}."
    return f"{plural(len(missing), noun)} too few. Missing: {_listed(missing)}."


def _listed(items: list[Any]) -> str:
    texts = sorted(shorten(repr(item), 40) for item in items)
    return tidy(", ".join(texts[:3] + ["..."] * (len(texts) > 3)))


def _is_plain(value: Any, depth: int = 0) -> bool:
    """Anything else may be a stand-in, and comparing it would run the student's code."""
    if type(value) in (list, tuple, set, dict) and depth < 5:
        items = [*value.items()] if type(value) is dict else value
        return all(_is_plain(item, depth + 1) for item in items)
    return type(value) in _PLAIN
