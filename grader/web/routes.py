"""Declaring routes. Each must say which roles may use it, and how much may be sent to it."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, TypeVar

from flask import Blueprint, g, url_for
from flask.typing import ResponseReturnValue

from grader.base.errors import Refused, UserError
from grader.classroom.changes import NotMade
from grader.classroom.directory import Role
from grader.intake.upload import MB
from grader.web.asking import question_page
from grader.web.context import plain

View = TypeVar("View", bound=Callable[..., ResponseReturnValue])

INSTRUCTORS = frozenset([Role.INSTRUCTOR])
STAFF = INSTRUCTORS | {Role.ASSISTANT}
STUDENTS = frozenset([Role.STUDENT])
MEMBERS = STAFF | STUDENTS
EVERYONE = MEMBERS | {Role.VISITOR}


@dataclass(frozen=True)
class Access:
    roles: Collection[Role]
    megabytes: int = 1

    @property
    def largest_body(self) -> int:
        return self.megabytes * MB + MB // 4  # the form's own fields and borders take some


NOBODY = Access(())
ACCESS: dict[str, Access] = {}  # by endpoint. One that is not here is closed to everyone
_ENDPOINTS: dict[object, str] = {}  # of pages, by view


class Routes:
    def __init__(self, name: str, prefix: str = "") -> None:
        self.blueprint = Blueprint(name, __name__, url_prefix=prefix)

    def page(self, rule: str, roles: Collection[Role]) -> Callable[[View], View]:
        def add(view: View) -> View:
            self._add(rule, view.__name__, view, "GET", Access(roles))
            _ENDPOINTS[view] = f"{self.blueprint.name}.{view.__name__}"
            return view

        return add

    def form(
        self, rule: str, roles: Collection[Role], back: Callable[..., Any], megabytes: int = 1
    ) -> Callable[[View], View]:
        """After bad input, the view `back` shows the form again, with all that was typed."""

        def add(view: View) -> View:
            def submit(**values: Any) -> ResponseReturnValue:
                try:
                    return view(**values)
                except NotMade as waiting:
                    there = url_for(_ENDPOINTS[back], **values) if back in _ENDPOINTS else "."
                    return question_page(waiting.account, there)
                except (UserError, Refused) as error:
                    g.problem, g.error = plain(error), error
                    return back(**values), 400

            self._add(rule, view.__name__, submit, "POST", Access(roles, megabytes))
            return view

        return add

    def from_lms(self, rule: str, *methods: str) -> Callable[[View], View]:
        """It is called from an LMS's page, with no cookie and so with no CSRF token."""

        def add(view: View) -> View:
            for method in methods:
                self._add(rule, view.__name__, view, method, Access(EVERYONE))
            return view

        return add

    def _add(self, rule: str, name: str, view: Any, method: str, access: Access) -> None:
        ACCESS[f"{self.blueprint.name}.{name}"] = access
        self.blueprint.add_url_rule(
            rule, name, view, methods=[method], provide_automatic_options=False
        )
