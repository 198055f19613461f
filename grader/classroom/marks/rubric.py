"""Changing a rubric without losing marks, and its items: named deductions that markers apply."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from fractions import Fraction

from msgspec.structs import replace

from grader.base.errors import UserError
from grader.classroom.changes import Account
from grader.lms.roster.member import letters_only
from grader.record.record import Record
from grader.scores.marking import Item, Note
from grader.scores.result import Points, exact, rounded
from grader.text import one_line, plural

Rubric = Mapping[str, Points]


@dataclass(frozen=True)
class RubricChoices:
    """What the instructor has said of a new rubric. An edit of course.toml says nothing."""

    renamed: Mapping[str, str] = field(default_factory=dict)  # the new names, by the old
    scales: bool = True  # a mark keeps its share of a new maximum, and not its points


def follow_rubric(
    record: Record, old: Rubric, choices: RubricChoices | None, account: Account
) -> None:
    """Within a `change`, once the record has its new rubric."""
    new, log = record.rules.rubric, record.marking
    renamed = choices.renamed if choices else _likely_renames(old, new)
    if renamed:
        earlier = {was: renamed.get(now, now) for was, now in former_names(record).items()}
        record.facts.set("former criteria", earlier | dict(renamed))
    gone = record.facts.get("gone criteria", dict[str, Points], {})
    if left := {name: old[name] for name in old if renamed.get(name, name) not in new}:
        record.facts.set("gone criteria", gone | left)
        used = {name for student in record.students() for name in log.of(student).marks}
        account.lines += [
            f"{record.name}: the marks for {name!r} no longer count, unless that name is back."
            for name in left
            if name in used
        ]
    old = {name: most for name, most in gone.items() if name not in renamed.values()} | dict(old)
    moves = {
        name: (to, exact(new[to]) / exact(most) if not choices or choices.scales else Fraction(1))
        for name, most in old.items()
        if (to := renamed.get(name, name)) in new and (to, new[to]) != (name, most)
    }
    if not moves:
        return
    counts = dict.fromkeys(moves, 0)
    for student in record.term.people(None):
        marks = [(n, note) for n, note in log.of(student).notes.items() if note.criterion in moves]
        for number, _ in marks:  # all go first, since two criteria may swap names
            log.add(student, Note("removal", removes=number), log.author(number))
        for number, note in marks:
            to, factor = moves[note.criterion]
            points = min(rounded(exact(note.points) * factor), new[to])
            log.add(student, replace(note, criterion=to, points=points), log.author(number))
            counts[note.criterion] += 1
    for name, (to, factor) in moves.items():
        if counts[name]:
            how = "are scaled to" if factor != 1 else "keep their points, up to"
            what = [f"go to {to!r}"] * (to != name) + [f"{how} {new[to]}"] * (new[to] != old[name])
            marked = plural(counts[name], "student")
            account.lines.append(
                f"{record.name}: the marks of {marked} for {name!r} {' and '.join(what)}."
            )
    _save_items(record, [_followed(item, moves) for item in record.items.values()])


def former_names(record: Record) -> dict[str, str]:
    """Today's name for each that a criterion has had."""
    return record.facts.get("former criteria", dict[str, str], {})


def set_item(record: Record, item: Item, author: str) -> Item:
    """Add one that has no id yet, or change one for everybody who has it. 0 points end it."""
    rubric, text = record.rules.rubric, one_line(item.text).strip()
    if item.criterion not in rubric:
        raise UserError(f"The rubric has no criterion {item.criterion!r}. Choose one that it has.")
    if not letters_only(text) or not 0 <= item.points <= rubric[item.criterion]:
        most = rubric[item.criterion]
        raise UserError(
            f"An item needs a name, and takes 0 to {most} points from {item.criterion!r}."
        )
    with record.term.transaction():
        record.forget()
        items, same = dict(record.items), item_named(record, text)
        if same and item.id not in (0, same.id):
            raise UserError(f"There is an item {same.text!r} already. Give this one another name.")
        item = replace(item, text=text, id=item.id or (same.id if same else len(items) + 1))
        if items.get(item.id) != item:
            _save_items(record, [*(items | {item.id: item}).values()])
            what = f"{record.name}: set the rubric item {text!r} to -{item.points}."
            record.term.history.add(author, what)
    return item


def item_named(record: Record, text: str) -> Item | None:
    wanted = letters_only(text)
    return next((one for one in record.items.values() if letters_only(one.text) == wanted), None)


def _save_items(record: Record, items: list[Item]) -> None:
    if items and record.facts.set("items", items):
        record.forget()
        record.score_changed()


def _followed(item: Item, moves: Mapping[str, tuple[str, Fraction]]) -> Item:
    to, factor = moves.get(item.criterion, (item.criterion, Fraction(1)))
    return replace(item, criterion=to, points=rounded(exact(item.points) * factor))


def _likely_renames(old: Rubric, new: Rubric) -> dict[str, str]:
    """A name that is gone, and the one new name that is much like it."""
    gone, added = [n for n in old if n not in new], [n for n in new if n not in old]
    pairs = [(was, now) for was in gone for now in added if _is_alike(was, now)]
    names = [name for pair in pairs for name in pair]
    return {was: now for was, now in pairs if names.count(was) == names.count(now) == 1}


def _is_alike(one: str, other: str) -> bool:
    a, b = letters_only(one), letters_only(other)
    return a in b or b in a or SequenceMatcher(None, a, b).ratio() >= 0.7
