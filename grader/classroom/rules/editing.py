"""Changing course.toml from a flag or a form. Its comments and other settings stay."""

import contextlib
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from grader.base.due_dates import named_zone
from grader.base.errors import UserError
from grader.base.files import write_file
from grader.base.tomlfile import toml_text
from grader.course.settings import FORMAT, Settings, read_settings, settings_from

_editing = threading.Lock()


def edit_settings(
    path: Path,
    changes: Mapping[str, object],
    under: Sequence[str] = (),
    before_writing: Callable[[Settings], None] = lambda settings: None,
) -> None:
    """The keys are as in TOML, such as `site.title`, inside the table that `under` leads to.

    None removes a key. Nothing is written if a value is bad, or if `before_writing` raises.
    """
    with _editing:
        if path.exists():
            read_settings(path)  # which explains a file that is not valid
        text = toml_text(path) if path.exists() else f"format = {FORMAT}\n"
        wanted = tomlkit.parse(text).unwrap()
        for key, value in changes.items():
            *tables, field = [*under, *key.split(".")]
            _put(_table(wanted, tables), field, value)
            if not (text := _edited(text, tables, field, value, wanted)):
                raise UserError(f"The grader cannot change `{key}` in {path}. Edit that file.")
        if zone := (settings := settings_from(wanted, path)).timezone:
            named_zone(zone)
        before_writing(settings)
        write_file(path.resolve(), text)


def _edited(text: str, tables: Sequence[str], field: str, value: object, wanted: object) -> str:
    """Empty if the result does not say what is wanted, as when a table is written in braces."""
    with contextlib.suppress(TOMLKitError, ValueError):
        # Among dotted keys, tomlkit would start a new table above keys that are not its own.
        if tables and tables[-1] not in _table(tomlkit.parse(text).unwrap(), tables[:-1]):
            text = f"{text.rstrip()}\n\n[{tomlkit.key(tables).as_string()}]\n"
        document = tomlkit.parse(text)
        if isinstance(value, dict):  # on one line, since that fits into every kind of table
            (inline := tomlkit.inline_table()).update(value)
            value = inline
        _put(_table(document, tables), field, value)
        if _filled(tomlkit.parse(text := tomlkit.dumps(document)).unwrap()) == _filled(wanted):
            return text
    return ""


def _put(table: Any, field: str, value: object) -> None:
    if value is not None:
        table[field] = value
    elif field in table:
        del table[field]


def _filled(data: Any) -> Any:
    """A table of dotted keys goes with its last key."""
    if not isinstance(data, dict):
        return data
    kept = {name: _filled(value) for name, value in data.items()}
    return {name: value for name, value in kept.items() if value != {} or name == "rubric"}


def _table(data: Any, names: Sequence[str]) -> Any:
    for name in names:
        data = data.setdefault(name, {})
    return data
