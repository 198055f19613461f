"""Changing course.toml from the site. Its comments and its other settings stay as they are."""

import threading
from collections.abc import Mapping
from pathlib import Path

import tomlkit

from grader.base.due_dates import named_zone
from grader.base.files import write_file
from grader.base.tomlfile import read_toml, toml_text
from grader.course.settings import FORMAT, settings_from

_editing = threading.Lock()


def edit_settings(path: Path, changes: Mapping[str, object]) -> None:
    """The keys are as in TOML, such as `site.title`. Nothing is written if a value is bad."""
    with _editing:
        if path.exists():
            read_toml(path)  # which explains a file that is not valid
        document = tomlkit.parse(toml_text(path) if path.exists() else f"format = {FORMAT}\n")
        for key, value in changes.items():
            name, _, field = key.rpartition(".")
            table = document.setdefault(name, tomlkit.table()) if name else document
            table[field] = value
        text = tomlkit.dumps(document)
        if zone := settings_from(tomlkit.parse(text).unwrap(), path).timezone:
            named_zone(zone)
        write_file(path.resolve(), text)
