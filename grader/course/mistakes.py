"""Known mistakes: small, named edits of an exercise's reference solution, or whole examples.

`grader build` runs the checks on each and stores, for each failed check, the number of wrong
answers and the sum of their hashes. Equal numbers count as the same answer, and so do a list and a
tuple with the same items. Exceptions are compared by class.

Number and sum add up over separate mistakes, so a submission is diagnosed when one, two or three
mistakes together give exactly its wrong answers in every check that they fail. A match that rests
on one check, or on fewer than three wrong answers, counts only if nothing else fails in its
category. Where two explanations fit equally well, only what they share is claimed.

A second, unknown bug spoils those sums. The mistake is then still named if it shows once the
search has repaired that bug, or if the submission gives nine in ten of its wrong answers in every
check. It is not named if one edit fixes its checks and many others, since it was then only a side
effect.
"""

from typing import Annotated

from msgspec import Meta, Struct

from grader.base.errors import UserError
from grader.base.files import read_tree
from grader.base.tomlfile import load_toml
from grader.course.exercise import Exercise

Edits = Annotated[tuple[tuple[str, str], ...], Meta(min_length=1)]


class Mistake(Struct, frozen=True, forbid_unknown_fields=True):
    id: str
    explanation: str
    edits: tuple[tuple[str, str], ...] = ()
    example: str = ""  # in place of `edits`: a folder with a solution that makes this mistake
    plant: str = ""
    elsewhere: dict[str, Edits] = {}


class Harmless(Struct, frozen=True, forbid_unknown_fields=True):
    mutants: tuple[str, ...]
    reason: str


class Mistakes(Struct, frozen=True, forbid_unknown_fields=True):
    """`mistakes.toml`. Its version is that of `exercise.toml`."""

    mistake: tuple[Mistake, ...] = ()
    harmless: tuple[Harmless, ...] = ()


def load_mistakes(exercise: Exercise) -> Mistakes:
    path = exercise.folder / "mistakes.toml"
    if exercise.course is None or not path.exists():
        return Mistakes()
    mistakes = load_toml(path, Mistakes)
    ids = [mistake.id for mistake in mistakes.mistake]
    if repeated := [name for name in ids if ids.count(name) > 1]:
        raise UserError(f"{path}: two mistakes have the `id` {repeated[0]!r}. Rename one.")
    for mistake in mistakes.mistake:
        if bool(mistake.edits) == bool(mistake.example):
            raise UserError(f"{path}: give {mistake.id!r} either `edits` or an `example`.")
    return mistakes


def make_mistake(exercise: Exercise, mistake: Mistake, style: str = "") -> dict[str, bytes]:
    """The files of the reference, or of the correct solution `style`, with the mistake in them."""
    if mistake.example and not style:
        folder = exercise.folder / mistake.example
        if not (
            folder.resolve().is_relative_to(exercise.folder) and (example := read_tree(folder))
        ):
            raise UserError(
                f"{exercise.folder / 'mistakes.toml'}: the `example` of {mistake.id!r} must be a "
                "folder inside the exercise that holds a solution. Correct its name."
            )
        return exercise.reference() | example
    field = f"elsewhere.{style}" if style else "edits"
    where = f"{exercise.folder / 'mistakes.toml'}: `{field}` of {mistake.id!r}"
    files = exercise.correct_solutions().get(style) if style else exercise.reference()
    if files is None:
        raise UserError(f"{where} needs the folder correct/{style}. Create it or correct the name.")
    tests = exercise.manifest.tests
    texts = {
        name: data.decode("utf-8").replace("\r\n", "\n")
        for name, data in files.items()
        if name.endswith(".py") and not (tests and name == tests.file)
    }
    for old, new in mistake.elsewhere[style] if style else mistake.edits:
        places = [name for name, text in texts.items() for _ in range(text.count(old))]
        if len(places) != 1:
            raise UserError(
                f"{where} replaces {old!r}, which occurs {len(places)} times. "
                "Quote text that occurs exactly once."
            )
        texts[places[0]] = texts[places[0]].replace(old, new)
    return files | {name: text.encode("utf-8") for name, text in texts.items()}
