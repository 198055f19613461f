"""Users' text: how to decode it, and how to keep it harmless when it is shown.

Dataset modules in copied courses import `decode`, `one_line`, `plural`, `printable` and `shorten`,
so those names and this place stay.
"""

import codecs
import contextlib
import math
import re
import shlex
from collections.abc import Iterable

_UNICODE = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]
# Control characters, marks that reorder or break a line, and halves of surrogate pairs.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]",
)
_SPECIAL = re.compile(r'["$`\\]|!.')  # to some shell, even between double quotes


def decode(data: bytes, declared: str | None = None) -> tuple[str, str]:
    """Return the text of a saved file, and the name of the encoding that it was read in.

    The file may be in Unicode, in cp1252, or in the encoding that it has `declared`.
    """
    if not (declared or b"\0" in data or data.startswith(codecs.BOM_UTF8)):
        with contextlib.suppress(UnicodeDecodeError):  # nearly every file, and far quicker
            return data.decode("utf-8"), "utf-8"
    from charset_normalizer import from_bytes  # slow to import

    allowed = [*_UNICODE, declared or "cp1252", "latin_1"]  # Latin-1 accepts any bytes
    readings = from_bytes(
        data, cp_isolation=allowed, threshold=math.inf, preemptive_behaviour=False
    )
    # The library ranks readings by how much they look like prose, which code and cards do not.
    best = max(
        readings, key=lambda r: r.bom or (r.encoding == "utf_8" and 0 not in data.rstrip(b"\0"))
    )
    name = best.encoding.replace("_", "-")
    return str(best), "utf-8-sig" if best.bom and name == "utf-8" else name


def printable(text: str) -> str:
    """Escape characters that could control a terminal or fail to encode. Tabs and newlines stay."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str) -> str:
    """Make a name or title safe for a place where a line break would change the meaning."""
    return printable(" ".join(text.split()))


def shorten(text: str, limit: int) -> str:
    """Cut the middle out of a text that is longer than `limit`."""
    if len(text) <= limit:
        return text
    tail = limit // 3
    return f"{text[: limit - tail - 5]} ... {text[-tail:]}"


def plural(count: float, noun: str) -> str:
    """`plural(2, "check")` is "2 checks"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Iterable[str], limit: int = 10) -> str:
    """Join users' texts into one line of a message, showing at most `limit` of them."""
    items = list(items)
    shown = "; ".join(shorten(one_line(item), 200) for item in items[:limit])
    return shown + (f"; and {len(items) - limit:,} more" if len(items) > limit else "")


def command_line(words: Iterable[str]) -> str:
    """For a student's terminal, with double quotes where they will do: Windows has no others."""
    return " ".join(
        f'"{word}"'
        if shlex.quote(word) != word and not _SPECIAL.search(word)
        else shlex.quote(word)
        for word in words
    )


def source_lines(data: bytes) -> list[str]:
    """The lines of a file that was graded, counted as Python counts them."""
    return [line.decode("utf-8", "replace") for line in data.splitlines()]
