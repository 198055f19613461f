"""Fitting a message to a page, where nobody has a shell or sees the server's folders."""

import re
from collections.abc import Iterable
from pathlib import Path

_COMMAND = r"(?<![\w-])--[a-z]{2}|`grader\b|\bindex\.html\b"
_ASIDE = re.compile(rf" ?\([^()]*(?:{_COMMAND})[^()]*\)")
_SENTENCE = re.compile(r"(?<=[.?!])(?<!\.\.\.) +(?=[A-Z`#])")
_TAIL = re.compile(
    rf"(?:[,:;] (?:or |and |then )?| )(?:with|as in|run|by|using)? ?(?:{_COMMAND}).*"
)


def for_page(text: str, folders: Iterable[Path]) -> str:
    """Files go by their names. Advice for the command line is left out: the page has buttons."""
    for folder in sorted((str(one.resolve()) for one in folders), key=len, reverse=True):
        text = re.sub(rf"{re.escape(folder)}(?:[/\\][^\s/\\]+(?=[/\\]))*[/\\]", "", text)
    text = re.sub(r"[ ;]*Changed `[^`]*` in course\.toml\.", "", text)
    text = re.sub(r"(?<![\w:/.)\]])(?:[A-Z]:\\|/)(?:[\w.~+-]+[/\\])+(?=[\w.-])", "", text)
    return "\n".join(map(_without_commands, text.split("\n"))).strip()


def _without_commands(line: str) -> str:
    if not re.search(_COMMAND, line):
        return line
    first, *others = _SENTENCE.split(_ASIDE.sub("", line))
    if re.search(_COMMAND, first):
        first = "" if line.startswith(" ") else f"{_TAIL.sub('', first).rstrip(' .')}."
    return " ".join([first, *(one for one in others if not re.search(_COMMAND, one))])
