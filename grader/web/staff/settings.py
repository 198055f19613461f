"""The term's settings, which are kept in course.toml, its class list, and its history."""

import re
from pathlib import Path

from werkzeug.wrappers import Response

from grader.base.due_dates import named_zone
from grader.base.errors import UserError
from grader.classroom.changes import Account, Asker
from grader.classroom.history import undo
from grader.classroom.rules.changing import FOLLOWED, change_rules, edit_file
from grader.classroom.rules.in_force import RulesRequest, term_rules
from grader.lms.roster.member import folded
from grader.mail.message import Mailbox
from grader.text import listed, plural
from grader.web.asking import shown_first
from grader.web.context import done, page, site, stored, term, user
from grader.web.forms import Form, Line, Text, Tick, Whole, read
from grader.web.routes import INSTRUCTORS, Routes
from grader.web.staff.uploads import kept_upload

routes = Routes("settings", "/staff/settings")

_EVENTS = 100


class SettingsForm(Form):  # type: ignore[misc]
    title = Line(longest=100)
    timezone = Text()
    instructors = Text()
    assistants = Text()


class RosterForm(Form):  # type: ignore[misc]
    join = Tick()


class UndoForm(Form):  # type: ignore[misc]
    number = Whole("Number", needs="Choose the change to take back.")


@routes.page("", INSTRUCTORS)
def show() -> str:
    rules = term_rules(stored())
    rosters = [Path(name).name for name in rules.rosters]
    return page(
        "staff/settings",
        events=stored().history.latest(_EVENTS),
        rosters=rosters,
        zone=rules.timezone,
    )


@routes.form("", INSTRUCTORS, back=show)
def save() -> Response:
    form, old = read(SettingsForm), term().settings.site
    instructors, assistants = _people(form.instructors), _people(form.assistants)
    if user().address and folded(user().address) not in map(folded, instructors):
        raise UserError("That would take you off the instructors. Ask another of them to do it.")
    zone = form.timezone.data and named_zone(form.timezone.data).key
    if zone != (before := term_rules(stored()).timezone):
        if not zone:
            raise UserError(f"The term needs its time zone. Write {before} again, or another one.")
        _change(
            RulesRequest(flags={"timezone": zone}, reads_class_list=False),
            f"Set the time zone to {zone}.",
        )
    wanted = {
        "site.title": (old.title, form.title.data),
        "site.instructors": (list(old.instructors), instructors),
        "site.assistants": (list(old.assistants), assistants),
    }
    if changes := {key: new for key, (was, new) in wanted.items() if new != was}:
        what = "; ".join(
            f"Set {key} to {listed(new) if isinstance(new, list) else new}"
            for key, new in changes.items()
        )
        edit_file(stored(), changes, Asker(user().name, says_yes=True), f"{what}.")
    return done("The settings are saved.", ".show")


@routes.form("/roster", INSTRUCTORS, back=show, megabytes=20)
def upload_roster() -> Response:
    earlier = term_rules(stored()).rosters if read(RosterForm).join.data else ()
    with kept_upload("roster") as path:
        rosters = tuple(dict.fromkeys([*earlier, str(path)]))
        return _class_list(
            RulesRequest(flags={"rosters": rosters}), f"Uploaded the class list {path.name}."
        )


@routes.form("/roster/follow", INSTRUCTORS, back=show)
def follow_roster() -> Response:
    """For a roster that was edited on the server, and raised a question."""
    return _class_list(RulesRequest(), FOLLOWED)


@routes.form("/undo", INSTRUCTORS, back=show)
def take_back() -> Response:
    number = read(UndoForm).number.data
    account = shown_first(lambda asker: undo(stored(), number, asker))
    return done(" ".join([account.what, *account.notes]), ".show")


def _class_list(rules: RulesRequest, what: str) -> Response:
    notes = _change(rules, what).notes
    site().service.watcher.waiting = None
    return done(
        f"The class has {plural(len(stored().people()), 'student')}. {listed(notes, 3)}", ".show"
    )


def _change(rules: RulesRequest, what: str) -> Account:
    return shown_first(lambda asker: change_rules(stored(), rules, asker, what))


def _people(field: Text) -> list[str]:
    """Addresses as they are typed or pasted. With single sign-on, a login will do."""
    found = []
    for part in filter(None, map(str.strip, re.split(r"[,;\n]", field.data))):
        is_login = term().settings.site.user_header and re.fullmatch(r"[\w.-]+", part)
        for text in [part] if "<" in part or is_login else part.split():
            found.append(part if is_login else Mailbox.typed(text, field.name.capitalize()).address)
    return list(dict.fromkeys(found))
