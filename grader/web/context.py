"""What views have in common: the running term, who is there, and pages."""

from dataclasses import dataclass
from typing import cast

from flask import abort, current_app, flash, g, redirect, render_template, request, url_for
from werkzeug.wrappers import Response

from grader.base.errors import UserError
from grader.base.text import one_line, printable, shorten
from grader.lms.roster.member import ClassMember
from grader.record.record import Record
from grader.scores.result import Points, read_points
from grader.term.live.directory import User
from grader.term.live.exercises import LiveExercise
from grader.term.live.live_term import LiveTerm
from grader.term.live.service import Service


@dataclass(frozen=True)
class Site:
    service: Service
    url: str  # where people reach it, with no slash at the end
    hosts: list[str] | None = None  # the names that it answers to; None for any
    is_demo: bool = False


def site() -> Site:
    return cast(Site, current_app.extensions["site"])


def term() -> LiveTerm:
    return site().service.term


def user() -> User:
    return cast(User, g.user)


def exercise(name: str) -> LiveExercise:
    """To a student, an exercise that is not theirs to see does not exist."""
    live = term().exercises.get(name)
    if live is None or not (user().is_staff or (live.is_released and name in user().classes)):
        abort(404)
    return live


def record_of(live: LiveExercise) -> Record:
    """A connection that lasts for this request."""
    if live.name not in g.records:
        g.records[live.name] = g.opened.enter_context(live.record())
    return cast(Record, g.records[live.name])


def student_in(live: LiveExercise, id: str) -> ClassMember:
    """For staff, who name a student in the address."""
    return next((student for student in live.students if student.id == id), None) or abort(404)


def page(template: str, **values: object) -> str:
    return printable(render_template(f"{template}.html.j2", **values))


def done(message: str, endpoint: str, **values: str | int) -> Response:
    """Go on to another page, which says what has been done."""
    if message:
        flash(shorten(one_line(message), 900))
    return redirect(url_for(endpoint, **values), 303)  # type: ignore[arg-type]


def note_event(what: str) -> None:
    with term().record() as record:
        record.add_event(user().name, what)


def typed(field: str) -> str:
    return request.form.get(field, "").strip().replace("\r\n", "\n")


def typed_number(field: str, label: str, least: int, most: int) -> int | None:
    """None if the field is empty."""
    if not (text := typed(field)):
        return None
    if not (text.isascii() and text.isdigit() and len(text) < 10 and least <= int(text) <= most):
        raise UserError(f"{label}: write a whole number from {least:,} to {most:,}.")
    return int(text)


def typed_points(field: str, label: str) -> Points | None:
    if not (text := typed(field)):
        return None
    if (points := read_points(text)) is None:
        raise UserError(f"{label}: write a number with at most two decimals, such as 2 or 1.5.")
    return points
