"""The term's settings: its name, class list and staff. They are kept in course.toml."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from flask import request
from werkzeug.wrappers import Response

from grader.base.due_dates import named_zone
from grader.base.errors import UserError
from grader.base.text import listed, one_line, plural
from grader.lms.roster.member import folded
from grader.lms.roster.roster import read_rosters
from grader.mail.message import Mailbox
from grader.term.live.editing import edit_settings
from grader.web.context import done, note_event, page, term, typed, user
from grader.web.routes import INSTRUCTORS, Routes
from grader.web.staff.uploads import checked_upload

routes = Routes("settings", "/staff/settings")


@routes.page("", INSTRUCTORS)
def show() -> str:
    with term().record() as record:
        events = record.events(50)
    rosters = [Path(name).name for name in term().settings.rosters]
    return page("staff/settings", events=events, rosters=rosters)


@routes.form("", INSTRUCTORS, back=show)
def save() -> Response:
    instructors, assistants = _people("instructors"), _people("assistants")
    if user().address and folded(user().address) not in map(folded, instructors):
        raise UserError("That would take you off the instructors. Ask another of them to do it.")
    old = term().settings
    wanted = {
        "timezone": (old.timezone, typed("timezone") and named_zone(typed("timezone")).key),
        "site.title": (old.site.title, one_line(typed("title"))[:100]),
        "site.instructors": (list(old.site.instructors), instructors),
        "site.assistants": (list(old.site.assistants), assistants),
    }
    if changes := {key: new for key, (before, new) in wanted.items() if new != before}:
        _change(changes, "; ".join(f"Set {key} to {value}" for key, value in changes.items()) + ".")
    return done("The settings are saved.", ".show")


@routes.form("/roster", INSTRUCTORS, back=show, megabytes=20)
def upload_roster() -> Response:
    with checked_upload("roster") as path:
        paths = [*map(Path, term().settings.rosters if "join" in request.form else ()), path]
        roster = read_rosters(paths)
        home = term().settings_file.resolve().parent
        names = [os.path.relpath(p, home) if p.is_relative_to(home) else str(p) for p in paths]
        size = plural(len(roster.students), "student")
        _change({"rosters": [Path(name).as_posix() for name in names]}, f"Uploaded {path.name}.")
    warnings = listed(roster.warnings, 3).replace(str(path), path.name)
    return done(f"The class has {size}. {warnings}", ".show")


def _people(field: str) -> list[str]:
    """Addresses as they are typed or pasted. With single sign-on, a login will do."""
    found = []
    for part in filter(None, map(str.strip, re.split(r"[,;\n]", typed(field)))):
        is_login = term().settings.site.user_header and re.fullmatch(r"[\w.-]+", part)
        for text in [part] if "<" in part or is_login else part.split():
            found.append(part if is_login else Mailbox.typed(text, field.capitalize()).address)
    return list(dict.fromkeys(found))


def _change(changes: Mapping[str, object], event: str) -> None:
    edit_settings(term().settings_file, changes)
    term().refresh()
    note_event(event)
