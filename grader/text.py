"""Users' text: how to decode it, and how to keep it harmless when it is shown."""

import codecs
import re

_BOMS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
]
# Control characters, marks that reorder or break a line, and halves of surrogate pairs.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]",
)


def decode(data: bytes, declared: str | None = None) -> tuple[str, str]:
    """Return the text of a saved file and the name of the encoding that it was read in.

    The order is: byte-order mark, UTF-16 without one, UTF-8, the encoding that the file
    declares, cp1252. Latin-1 comes last because it accepts any bytes.
    """
    candidates = [name for mark, name in _BOMS if data.startswith(mark)]
    if data.count(0) * 4 > len(data):
        candidates.append("utf-16-le" if data[1::2].count(0) > data[::2].count(0) else "utf-16-be")
    for name in [*candidates, "utf-8", *([declared] if declared else []), "cp1252"]:
        try:
            return data.decode(name), name
        except (UnicodeError, LookupError):
            continue
    return data.decode("latin-1"), "latin-1"


def printable(text: str) -> str:
    """Spell out whatever could steer a terminal or fail to encode. Tabs and newlines stay."""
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


def plural(count: int, noun: str) -> str:
    """`plural(2, "check")` is "2 checks"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
