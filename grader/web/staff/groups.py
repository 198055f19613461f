"""Who hands in with whom, for one exercise."""

from dataclasses import replace

from werkzeug.wrappers import Response

from grader.base.errors import UserError
from grader.base.text import listed, plural
from grader.lms.roster.groups import Groups
from grader.web.context import done, exercise, note_event, page, record_of, term
from grader.web.routes import INSTRUCTORS, Routes
from grader.web.staff.uploads import checked_upload

routes = Routes("groups", "/staff/exercises/<name>/groups")


@routes.page("", INSTRUCTORS)
def show(name: str) -> str:
    live = exercise(name)
    alone = [student for student in live.students if not student.group]
    return page("staff/groups", live=live, groups=Groups(live.students).members, alone=alone)


@routes.form("", INSTRUCTORS, back=show, megabytes=20)
def upload(name: str) -> Response:
    exercise(name)
    with checked_upload("groups") as path:
        message = _use(name, str(path))
    note_event(f"Uploaded {path.name} as the groups of {name}.")
    return done(message.replace(str(path), path.name), ".show", name=name)


@routes.form("/remove", INSTRUCTORS, back=show)
def remove(name: str) -> Response:
    message = _use(name, "")
    note_event(f"Stopped using the table of groups for {name}.")
    return done(message, ".show", name=name)


def _use(name: str, table: str) -> str:
    """Put the table in force, as `--groups` does, and say what came of it."""
    live = exercise(name)
    if not (live.rules.rosters or term().roster):
        raise UserError("Add the class list first, under Settings.")
    *warnings, _ = term().change(replace(live.open_request, rules={"groups": table}))
    count = len(Groups(record_of(live).students()).members)
    return f"The exercise has {plural(count, 'group')}. {listed(warnings, 3)}"
