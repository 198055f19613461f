"""Making course.toml show the rules that are in force, after a flag or a form has changed one."""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from grader.base.errors import UserError
from grader.classroom.rules.editing import edit_settings
from grader.course.settings import FILE, Settings, read_settings
from grader.record.facts import Facts
from grader.record.opening import lone_outs_in
from grader.record.term import Term
from grader.scores.rules import Rules


class _Rule(NamedTuple):
    field: str  # of `Rules`
    table: tuple[str, ...]  # where the file has it
    key: str


def write_back(term: Term, everything: bool = False) -> list[str]:
    """Return a line on each edit. Without `everything`, only what flags can set is looked at.

    A term gets a file if it has none. A lone OUT may share its file with other classes. So it
    changes only what the file states, and only a file that stands beside it and no other OUT.
    """
    path = term.facts.path("_settings")
    if term.is_lone and not (
        path and path.is_file() and lone_outs_in(path.parent) == [term.folder]
    ):
        return []
    path = path if path and path.is_file() else term.folder / FILE
    lines = []
    try:
        settings = read_settings(path) if path.is_file() else Settings()
        for rule, holders in _rules(term, everything or not path.is_file()).items():
            stated, unset = _stated(settings, rule), getattr(Rules(), rule.field)
            [value, *others] = [
                getattr(f.get("rules", Rules, Rules()), rule.field) for f in holders
            ]
            seen = [getattr(f.get("_seen", Rules, Rules()), rule.field) for f in holders]
            is_edited = stated not in seen and path.is_file() and rule.field != "rubric"
            if value == stated or is_edited or any(other != value for other in others):
                continue
            if (term.is_lone and stated == unset) or (rule.field == "rubric" and value in seen):
                continue
            lines.append(_write(path, rule, value))
            term.facts.set_path("_settings", path)
            for facts in holders:
                facts.set(
                    "_seen", replace(facts.get("_seen", Rules, Rules()), **{rule.field: value})
                )
    except (UserError, OSError) as error:
        lines.append(f"{FILE} does not show the rules that are in force now. {error}")
    return lines


def _rules(term: Term, everything: bool) -> dict[_Rule, list[Facts]]:
    """Each rule, with those who go by it."""
    found: dict[_Rule, list[Facts]] = defaultdict(list)
    found[_Rule("timezone", (), "timezone")].append(term.facts)
    found[_Rule("rosters", (), "rosters")].append(term.facts)
    for record in term.records():
        for rule in _own_rules(record.blank.exercise, everything):
            found[rule].append(record.facts)
    return found


def _own_rules(name: str, everything: bool) -> Iterator[_Rule]:
    yield _Rule("timezone", (), "timezone")
    yield _Rule("due", ("due",), name)
    yield from (
        _Rule(key, ("exercises", name), key) for key in ("groups", "opens", "closes", "counts")
    )
    yield _Rule("section_due", ("sections",), name)
    if everything:
        yield _Rule("rubric", ("exercises", name), "rubric")
        yield from (_Rule(policy, (), policy) for policy in ("late", "style", "slips"))


def _stated(settings: Settings, rule: _Rule) -> Any:
    if rule.field == "section_due":
        return {name: due[rule.key] for name, due in settings.sections.items() if rule.key in due}
    if rule.field == "due":
        return settings.due.get(rule.key, "")
    return getattr(settings.of(rule.table[1]) if rule.table else settings, rule.key)


def _write(path: Path, rule: _Rule, value: Any) -> str:
    if rule.field in ("rosters", "groups"):
        value = (
            relative(path, value) if isinstance(value, str) else [relative(path, n) for n in value]
        )
    if rule.field == "section_due":
        stated = _stated(read_settings(path), rule) if path.is_file() else {}
        for section in stated | value:
            edit_settings(path, {rule.key: value.get(section)}, ["sections", section])
    elif isinstance(value, msgspec.Struct):
        edit_settings(path, msgspec.to_builtins(value), [rule.key])
    else:
        edit_settings(path, {rule.key: value if value or value == {} else None}, rule.table)
    return f"Changed `{'.'.join([*rule.table, rule.key])}` in {path.name}."


def relative(settings: Path, name: str) -> str:
    """A file's name as course.toml should have it."""
    home = settings.resolve().parent
    is_inside = name and Path(name).is_relative_to(home)
    return Path(os.path.relpath(name, home)).as_posix() if is_inside else name
