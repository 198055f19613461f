"""Who hands in with whom, for one exercise."""

from werkzeug.wrappers import Response

from grader.base.errors import UserError
from grader.classroom.rules.changing import change_rules
from grader.classroom.rules.in_force import RulesRequest
from grader.lms.roster.groups import Groups
from grader.text import listed, plural
from grader.web.asking import shown_first
from grader.web.context import done, exercise, page, record_of, stored, term
from grader.web.routes import INSTRUCTORS, Routes
from grader.web.staff.uploads import kept_upload

routes = Routes("groups", "/staff/exercises/<name>/groups")


@routes.page("", INSTRUCTORS)
def show(name: str) -> str:
    live = exercise(name)
    alone = [student for student in live.students if not student.group]
    return page("staff/groups", live=live, groups=Groups(live.students).members, alone=alone)


@routes.form("", INSTRUCTORS, back=show, megabytes=20)
def upload(name: str) -> Response:
    exercise(name)
    with kept_upload("groups") as path:
        return _use(name, str(path), f"Uploaded {path.name} as the groups of {name}.")


@routes.form("/remove", INSTRUCTORS, back=show)
def remove(name: str) -> Response:
    return _use(name, "", f"Stopped using the table of groups for {name}.")


def _use(name: str, table: str, what: str) -> Response:
    """Put the table in force, as `--groups` does, and say what came of it."""
    live = exercise(name)
    if not term().people:
        raise UserError("Add the class list first, under Settings.")
    rules = RulesRequest(out=live.out, flags={"groups": table}, reads_class_list=False)
    account = shown_first(lambda asker: change_rules(stored(), rules, asker, what))
    count = len(Groups(record_of(live).students()).members)
    return done(
        f"The exercise has {plural(count, 'group')}. {listed(account.notes, 3)}", ".show", name=name
    )
