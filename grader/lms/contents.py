"""Recognising what kind of download a listing is, and splitting it into pieces of work."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from grader.intake.upload import Entry
from grader.lms.formats import FORMATS, Format, Piece, Sender, endings
from grader.lms.handin import Ignored
from grader.lms.listing import Listing
from grader.lms.roster import Roster
from grader.lms.student import squashed

_NOT_WORK = re.compile(r"(?i)index\.html|readme(\.\w+)?|[^/]*\.(csv|tsv|xlsx?|ods|toml|md|ya?ml)")
_EXTENSION = re.compile(r"(?i)(\.(py|zip|txt|ipynb|pdf|docx?|rar|7z|tar|gz|tgz))+$")


@dataclass(frozen=True)
class Contents:
    format: str
    pieces: list[Piece]
    ignored: list[Ignored]


def read_contents(listing: Listing, roster: Roster | None, required: Sequence[str]) -> Contents:
    """`required` names the exercise's files, which tell a student's folder from a class's."""
    loose = [f for f in listing.files if _NOT_WORK.fullmatch(f.name)]
    format = _recognise(listing.files)
    aside = {f.name for f in loose if not (format and format.pattern.fullmatch(f.name))}
    ignored = [Ignored(name, "not a student's work") for name in sorted(aside)]
    files = [file for file in listing.files if file.name not in aside]
    folders = listing.folders()

    if format:
        found = [(file, format.pattern.fullmatch(file.name)) for file in files]
        pieces = list(format.read([(file, parts) for file, parts in found if parts]))
        strays = [file for file, parts in found if not parts]
        pieces += [_piece(file, Sender(_top(file.name)), False) for file in strays]
        return Contents(format.name, pieces, ignored)

    tops = {_top(file.name) for file in files} | folders.keys()
    if len(tops) == 1 and folders.get(top := min(tops)) is False:
        inner = listing.inside(top)
        if _recognise(inner.files) or _holds_class(top, inner, roster, required):
            contents = read_contents(inner, roster, required)
            return replace(contents, ignored=ignored + contents.ignored)

    stems = {top: top if top in folders else _EXTENSION.sub("", top) or top for top in sorted(tops)}
    logins = endings(stems.values(), "-") if len(tops) > 1 or any(folders.values()) else {}
    senders = {
        top: Sender(top, name=_without(required, stem), guesses=(stem, *logins.get(stem, ())))
        for top, stem in stems.items()
    }
    pieces = [
        _piece(file, senders[_top(file.name)], folders.get(_top(file.name), False))
        for file in files
    ]
    empty = sorted(tops - {piece.sender.key for piece in pieces})
    pieces += [Piece(f"{top}/", senders[top], None, clone=folders[top]) for top in empty]
    clones = sum(folders.values()) * 2 > len(tops)
    return Contents("Git clones" if clones else "plain folder", pieces, ignored)


def _recognise(files: list[Entry]) -> Format | None:
    """The format that at least half of the entries at the top are named in."""
    tops = {_top(file.name) for file in files if not _NOT_WORK.fullmatch(file.name)}
    for format in FORMATS:
        found = [parts for file in files if (parts := format.pattern.fullmatch(file.name))]
        if format.name == "Canvas":  # ada_2026_10_02.py fits too, but then one id has many names
            people = {(parts["id"], parts["name"]) for parts in found}
            found = found if len(people) < 2 * len({id for id, _ in people}) else []
        if tops and len({_top(parts.string) for parts in found} & tops) * 2 >= len(tops):
            return format
    return None


def _holds_class(name: str, inner: Listing, roster: Roster | None, required: Sequence[str]) -> bool:
    """Whether the only folder there is wraps the class, rather than being one student's."""
    if roster and (roster.holders(name) or roster.named(name)):
        return False
    names = [file.name for file in inner.files if not _NOT_WORK.fullmatch(file.name)]
    if {_letters(name) for name in names} & {_letters(name) for name in required}:
        return False
    tops = {_top(name) for name in names}
    if len(tops) == 1 and (top := min(tops)) in inner.folders():
        deeper = inner.inside(top)
        known = roster and roster.holders(top)
        return bool(known or _recognise(deeper.files)) or _holds_class(
            top, deeper, roster, required
        )
    return len(tops) > 1 and not tops & {"src", "tests"}


def _piece(file: Entry, sender: Sender, clone: bool) -> Piece:
    top, _, rest = file.name.partition("/")
    # A path that leaves the download keeps its whole name, for which it is refused.
    name = rest if rest and top not in ("", "..") else file.name
    return Piece(file.name, sender, replace(file, name=name), clone=clone)


def _without(required: Iterable[str], stem: str) -> str:
    """`stem` without a required file's name at either end: "ada" of "ada_shapes"."""
    for name in required:
        letters = "[-_ ]?".join(squashed(name.rpartition(".")[0]))
        stem = re.sub(f"(?i)^{letters}[-_ .]+|[-_ .]+{letters}$", "", stem)
    return stem


def _letters(name: str) -> str:
    """A file's name without its case, and without the number that a copy gains."""
    return re.sub(r"\(\d+\)|-\d+(?=\.)|[-_ ]", "", name.casefold())


def _top(name: str) -> str:
    return name.partition("/")[0]
