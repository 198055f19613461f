"""What views have in common: the running term, who is there, and pages."""

from dataclasses import dataclass
from typing import cast

from flask import abort, current_app, flash, g, redirect, render_template, session, url_for
from werkzeug.wrappers import Response

from grader.classroom import Record, Term
from grader.classroom.current import CurrentExercise, CurrentTerm
from grader.classroom.directory import User
from grader.lms.roster.member import ClassMember
from grader.service.service import Service
from grader.text import one_line, printable, shorten
from grader.web.wording import for_page

UPLOADS = "site-uploads"  # in the term


@dataclass(frozen=True)
class Site:
    service: Service
    url: str  # where people reach it, with no slash at the end
    hosts: list[str] | None = None  # the names that it answers to; None for any
    is_demo: bool = False

    @property
    def has_way_in(self) -> bool:
        """Whether students can sign in by themselves."""
        settings = self.service.current.settings
        return bool(
            self.is_demo or self.service.outbox or settings.site.user_header or settings.lti
        )


def site() -> Site:
    return cast(Site, current_app.extensions["site"])


def term() -> CurrentTerm:
    return site().service.current


def stored() -> Term:
    """A connection to the record that lasts for this request."""
    if "stored" not in g:
        g.stored = Term(term().path)
    return cast(Term, g.stored)


def user() -> User:
    return cast(User, g.user)


def exercise(name: str) -> CurrentExercise:
    """To a student, an exercise that is not theirs to see does not exist."""
    live = term().exercises.get(name)
    if live is None or not (user().is_staff or (live.is_released and user().key in live.by_key)):
        abort(404)
    return live


def record_of(live: CurrentExercise) -> Record:
    return Record(stored(), live.id, live.name)


def me_in(live: CurrentExercise) -> ClassMember:
    """The student who is signed in, with their group on this exercise."""
    return live.by_key[user().key]


def student_in(live: CurrentExercise, id: str) -> ClassMember:
    """For staff, who name a student in the address."""
    return next((student for student in live.students if student.id == id), None) or abort(404)


def page(template: str, **values: object) -> str:
    values["was_saved"] = "saved" in session and session.pop("saved")
    return printable(render_template(f"{template}.html.j2", **values))


def plain(text: object) -> str:
    courses = (one.exercise.course for one in term().exercises.values())
    folders = [term().folder, term().settings_file.resolve().parent, term().course, *courses]
    return for_page(str(text), filter(None, folders))


def name_of(student: ClassMember) -> str:
    """With their id, if another student has the same name."""
    return student.label if term().directory.is_shared(student.name) else student.name or student.id


def done(message: str, endpoint: str, **values: str | int) -> Response:
    """Go on to another page, which says what has been done."""
    session["saved"] = True  # the next page tells its script, which drops the drafts
    if message:
        flash(shorten(one_line(plain(message)), 900))
    return redirect(url_for(endpoint, **values), 303)  # type: ignore[arg-type]
