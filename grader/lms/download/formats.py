"""How each LMS names the entries of its bulk download."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime

from grader.base.errors import Refused
from grader.base.lms_times import read_time
from grader.intake.upload import Entry, gather
from grader.lms.roster.member import has_another_name
from grader.lms.roster.roster import Roster
from grader.lms.roster.table import repaired
from grader.text import decode

_CANVAS = re.compile(
    r"(?:(?P<late>LATE_)?anon_(?P<code>[^_/]+)"
    r"|(?P<name>[^/]*?)_(?P<late_too>LATE_|late_)?(?P<id>\d+))"
    r"_(?:(?P<serial>\d+)_(?P<file>.+)|(?P<page>(?:text|link)\.html))",
    re.DOTALL,
)
_MOODLE = re.compile(
    r"(?P<name>[^/]*?)_(?P<id>\d+)_assignsubmission_[a-z]+(?:_?/|_)(?P<file>.+)", re.DOTALL
)
_BLACKBOARD = re.compile(
    r"(?P<prefix>[^/]+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:\.txt|_(?P<file>.+))", re.DOTALL
)
_BRIGHTSPACE = re.compile(
    r"(?P<id>\d+)-(?P<assignment>\d+) ?- (?P<name>[^/]+?) ?- (?P<date>[^/-]*\d{4},?|[\d-]{10})"
    r"\s(?P<hour>\d\d?)[:_h]?(?P<minute>\d\d)(?P<half>\s?[AaPp]\.?[Mm]\.?)?(?:/| - )(?P<file>.+)",
    re.DOTALL,
)
_MAX_RECEIPT_BYTES = 1_000_000


@dataclass(frozen=True)
class Submitter:
    """Who handed in some entries, as far as the download says."""

    key: str  # the LMS's id, or else the name of the entry
    system: str = ""  # whose id it is, in lower case
    name: str = ""
    guesses: tuple[str, ...] = ()  # ids and usernames, best first
    email: str = ""
    group: str = ""  # where the download itself says who handed in together


@dataclass(frozen=True)
class DownloadEntry:
    """One entry of a download, with what its name says about who handed it in, and when."""

    entry: str
    submitter: Submitter
    file: Entry | None  # under the student's name for it; None for a receipt or an empty folder
    time: datetime | None = None  # without a zone, unless the LMS gives one
    late: bool | None = None  # None where the LMS marks nobody
    assignment: str = ""
    time_doubt: str = ""
    serial: int = 0  # Canvas's attachment id


Found = list[tuple[Entry, re.Match[str]]]


@dataclass(frozen=True)
class Format:
    name: str
    pattern: re.Pattern[str]
    read: Callable[[Found, Roster], Iterable[DownloadEntry]]


def endings(names: Iterable[str], separator: str) -> dict[str, tuple[str, ...]]:
    """What may follow the title that most of `names` start with, for each name, longest first."""
    parts = {name: name.split(separator) for name in names}
    starts = Counter(tuple(part[:cut]) for part in parts.values() for cut in range(1, len(part)))
    return {
        name: tuple(
            separator.join(part[cut:])
            for cut in range(1, len(part))
            if starts[tuple(part[:cut])] * 2 > len(parts)
        )
        for name, part in parts.items()
    }


def _canvas(found: Found, roster: Roster) -> Iterable[DownloadEntry]:
    for entry, parts in found:
        if parts["code"]:
            submitter = Submitter(f"anon_{parts['code']}")
        else:
            parts = _canvas_reading(parts, roster)
            submitter = Submitter(parts["id"], "canvas", _name(parts))
        file = replace(entry, name=parts["file"] or parts["page"])
        late, serial = bool(parts["late"] or parts["late_too"]), int((parts["serial"] or "0")[:18])
        yield DownloadEntry(entry.name, submitter, file, late=late, serial=serial)


def _canvas_reading(first: re.Match[str], roster: Roster) -> re.Match[str]:
    """A group's name may end in numbers, as Team_1 does, and a file's may start with some."""
    readings = [first]
    while not readings[-1]["late_too"] and len(readings) < 4:
        later = _CANVAS.fullmatch(first.string, readings[-1].start("id"))
        if not (later and later["id"]):
            break
        readings.append(later)

    def likelihood(parts: re.Match[str]) -> tuple[bool, bool, int]:
        known = roster.with_lms_id("canvas", parts["id"])
        is_named = bool(known and known[0].name) and not has_another_name(known[0], _name(parts))
        could_be = parts is first or parts["name"].isdigit()
        return is_named, bool(known), min(len(parts["id"]), 3) if could_be else 0

    return max(readings, key=likelihood)


def _moodle(found: Found, roster: Roster) -> Iterable[DownloadEntry]:
    for entry, parts in found:
        submitter = Submitter(parts["id"], "moodle", _name(parts))
        yield DownloadEntry(entry.name, submitter, replace(entry, name=parts["file"]))


def _brightspace(found: Found, roster: Roster) -> Iterable[DownloadEntry]:
    for entry, parts in found:
        submitter = Submitter(parts["id"], "brightspace", _name(parts))
        file = replace(entry, name=parts["file"])
        piece = DownloadEntry(entry.name, submitter, file, assignment=parts["assignment"])
        clock = f"{parts['hour']}:{parts['minute']}{parts['half'] or ''}"
        yield _timed(piece, f"{parts['date']} {clock}")


def _blackboard(found: Found, roster: Roster) -> Iterable[DownloadEntry]:
    """Titles and usernames both hold underscores. A receipt says where one ends."""
    guesses = endings({parts["prefix"] for _, parts in found}, "_")
    submitters: dict[str, Submitter] = {}
    originals: dict[str, str] = {}
    for entry, parts in found:
        if not parts["file"]:
            text = _receipt(entry)
            who = re.match(r".*?: *(.*) \((.+)\)\s*\n", text)
            if who and parts["prefix"].endswith(f"_{who[2]}"):
                submitters[parts["prefix"]] = Submitter(who[2], "blackboard", who[1], (who[2],))
            for original, stored in re.findall(r"\n\t.*?: (.+?)\r?\n\t.*?: ([^\r\n]+)", text):
                if stored.startswith(entry.name.removesuffix(".txt")):
                    originals[stored] = posixpath.basename(original.replace("\\", "/"))
    for entry, parts in found:
        prefix = parts["prefix"]
        usernames = guesses[prefix] or endings([prefix], "_")[prefix] or (prefix,)
        username = usernames[-1] if len(guesses) > 1 else usernames[0]
        submitter = submitters.get(prefix) or Submitter(username, "blackboard", guesses=usernames)
        name = originals.get(entry.name) or parts["file"]
        file = replace(entry, name=name) if name else None
        piece = DownloadEntry(entry.name, submitter, file, assignment=prefix)
        yield _timed(piece, f"{parts['time'][:10]} {parts['time'][11:].replace('-', ':')}")


def _receipt(entry: Entry) -> str:
    try:
        files = gather([entry]) if entry.size <= _MAX_RECEIPT_BYTES else {}
    except Refused:
        return ""
    return decode(b"".join(files.values()))[0]


def _timed(piece: DownloadEntry, text: str) -> DownloadEntry:
    try:
        return replace(piece, time=read_time(text, None))
    except ValueError as error:
        doubt = f"Lateness is not known: the time {text!r} cannot be read, as {error}."
        return replace(piece, time_doubt=doubt)


def _name(parts: re.Match[str]) -> str:
    """The student's name, even if the tool that unpacked the download took it for cp437."""
    return repaired(parts.string[: parts.end("name")] if parts.pos else parts["name"], "cp437")


# Canvas is last: its pattern is the loosest, and fits some entries of the others.
FORMATS = (
    Format("Moodle", _MOODLE, _moodle),
    Format("Blackboard", _BLACKBOARD, _blackboard),
    Format("Brightspace", _BRIGHTSPACE, _brightspace),
    Format("Canvas", _CANVAS, _canvas),
)
