"""Recognising which system made a download, and who submitted each of its entries."""

import re
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace

from grader.base.errors import UserError
from grader.intake.upload import Entry
from grader.lms.download.download import Ignored
from grader.lms.download.formats import FORMATS, DownloadEntry, Format, Submitter, endings
from grader.lms.download.gradescope import METADATA, read_export
from grader.lms.download.listing import Listing
from grader.lms.roster.member import letters_only
from grader.lms.roster.roster import Roster
from grader.text import listed

_NOT_WORK = re.compile(r"(?i)index\.html|readme(\.\w+)?|[^/]*\.(csv|tsv|xlsx?|ods|toml|md|ya?ml)")
_EXTENSION = re.compile(r"(?i)(\.(py|zip|txt|ipynb|pdf|docx?|rar|7z|tar|gz|tgz|bz2|xz))+$")


@dataclass(frozen=True)
class Contents:
    format: str
    pieces: list[DownloadEntry]
    ignored: list[Ignored]


def read_contents(listing: Listing, roster: Roster | None, required: Sequence[str]) -> Contents:
    """`required` names the exercise's files, which tell a student's folder from a class's."""
    loose = [f for f in listing.files if _NOT_WORK.fullmatch(f.name)]
    format = _recognise(listing.files)
    aside = {f.name for f in loose if not (format and format.pattern.fullmatch(f.name))}
    ignored = [Ignored(name, "not a student's work") for name in sorted(aside)]
    files = [file for file in listing.files if file.name not in aside]
    folders = listing.folders()

    if metadata := next((file for file in loose if file.name == METADATA), None):
        ignored = [item for item in ignored if item.entry != METADATA]
        return Contents("Gradescope", read_export(metadata, files), ignored)
    if format:
        found = [(file, format.pattern.fullmatch(file.name)) for file in files]
        pieces = list(
            format.read([(f, parts) for f, parts in found if parts], roster or Roster([]))
        )
        for file in (file for file, parts in found if not parts):
            top = _top(file.name)
            if file.name == top and _is_unpacked(top, listing):
                ignored.append(Ignored(top, "the zip of these same files"))
            else:  # such as work that came by mail, and was put with the rest
                name = _without(required, _stem(top, folders))
                pieces.append(_piece(file, Submitter(top, name=name)))
        return Contents(format.name, pieces, ignored)

    tops = {_top(file.name) for file in files} | folders.keys()
    stems = {top: _stem(top, folders) for top in sorted(tops)}
    if not any(folders.values()) and (inner := _wrapped(listing, stems, roster, required)):
        contents = read_contents(inner, roster, required)
        return replace(contents, ignored=ignored + contents.ignored)

    has_logins = roster and any("github" in student.lms_ids for student in roster.students)
    are_clones = has_logins or len(tops) > 1 or any(folders.values())
    logins = endings(stems.values(), "-") if are_clones else {}
    submitters = {
        top: Submitter(top, name=_without(required, stem), guesses=(stem, *logins.get(stem, ())))
        for top, stem in stems.items()
    }
    pieces = [_piece(file, submitters[_top(file.name)]) for file in files]
    empty = sorted(tops - {piece.submitter.key for piece in pieces})
    pieces += [DownloadEntry(f"{top}/", submitters[top], None) for top in empty]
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


def _wrapped(
    listing: Listing, stems: dict[str, str], roster: Roster | None, required: Sequence[str]
) -> Listing | None:
    """The class, if all that the listing holds is a folder or zip around it."""
    if not stems or any(_is_student(stem, roster) for stem in stems.values()):
        return None  # What a student packs must never pass for the work of others.
    if len(stems) == 1:
        inner = listing.inside(min(stems))
        is_export = any(file.name == METADATA for file in inner.files)
        return (
            inner
            if is_export or _recognise(inner.files) or _holds_class(inner, roster, required)
            else None
        )
    if all(_recognise(listing.inside(top).files) for top in stems):
        raise UserError(
            f"There are several downloads here: {listed(stems)}. Name the one to grade. "
            "For more, run `grader batch` on each in turn, oldest first, with the same --out."
        )
    return None


def _is_student(name: str, roster: Roster | None) -> bool:
    return bool(roster and (roster.holders(name) or roster.named(name)))


def _is_unpacked(name: str, listing: Listing) -> bool:
    """Whether `name` is a zip whose files all lie beside it."""
    packed = {file.name for file in listing.inside(name).files}
    return bool(packed) and packed <= {file.name for file in listing.files}


def _holds_class(inner: Listing, roster: Roster | None, required: Sequence[str]) -> bool:
    """Whether these are the entries of several students, rather than the files of one."""
    names = [file.name for file in inner.files if not _NOT_WORK.fullmatch(file.name)]
    if {_letters(name) for name in names} & {_letters(name) for name in required}:
        return False
    tops = {_top(name) for name in names}
    if len(tops) == 1:
        deeper = inner.inside(top := min(tops))
        known = _is_student(_stem(top, inner.folders()), roster) or _recognise(deeper.files)
        return bool(known) or _holds_class(deeper, roster, required)
    return len(tops) > 1 and not tops & {"src", "tests"}


def _piece(file: Entry, submitter: Submitter) -> DownloadEntry:
    top, _, rest = file.name.partition("/")
    # A path that leaves the download keeps its whole name, for which it is refused.
    name = rest if rest and top not in ("", "..") else file.name
    return DownloadEntry(file.name, submitter, replace(file, name=name))


def _stem(top: str, folders: Container[str]) -> str:
    return top if top in folders else _EXTENSION.sub("", top) or top


def _without(required: Iterable[str], stem: str) -> str:
    """`stem` without a required file's name at either end: "ada" of "ada_shapes"."""
    for name in required:
        letters = "[-_ ]?".join(letters_only(name.rpartition(".")[0]))
        stem = re.sub(f"(?i)^{letters}[-_ .]+|[-_ .]+{letters}$", "", stem)
    return stem


def _letters(name: str) -> str:
    """A file's name without its case, and without the number that a copy gains."""
    return re.sub(r"\(\d+\)|-\d+(?=\.)|[-_ ]", "", name.casefold())


def _top(name: str) -> str:
    return name.partition("/")[0]
