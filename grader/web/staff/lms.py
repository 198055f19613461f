"""Setting up an LMS, its class list, and which grades it has."""

from datetime import datetime, timezone
from typing import Any
from urllib.parse import urlsplit

from flask import request, session
from werkzeug.wrappers import Response

from grader.base.addresses import is_local, is_secure
from grader.base.errors import UserError
from grader.classroom.changes import Asker
from grader.classroom.lti import class_list, setting_up
from grader.classroom.lti.course import columns_of, failed_count, steps_done, tied_course, untie
from grader.classroom.lti.grades import standings
from grader.classroom.lti.matching import with_all_ids
from grader.course.settings import Registration
from grader.lms.lti.values import LmsCourse
from grader.text import plural
from grader.web.asking import shown_first
from grader.web.context import done, exercise, page, record_of, site, stored, term, user
from grader.web.forms import Form, Line, Tick, Whole, read
from grader.web.lti import refused_launches, tool
from grader.web.routes import INSTRUCTORS, Routes

routes = Routes("lms", "/staff/lms")


class Address(Line):
    def __init__(self, label: str, **options: Any) -> None:
        super().__init__(label, needs=f"{label}: copy it from the LMS.", **options)

    def parse(self, text: str) -> str:
        if not is_secure(text):
            raise ValueError(f"{self.label.text}: copy the whole address, from https:// on.")
        return text


class KeyForm(Form):  # type: ignore[misc]
    issuer = Line(needs="Issuer: copy it from the LMS.")
    client_id = Line(needs="Client id: copy it from the LMS.")

    @property
    def key(self) -> tuple[str, str]:
        return self.issuer.data, self.client_id.data


class RegistrationForm(KeyForm):
    deployment = Line()
    login_url = Address("Login address")
    token_url = Address("Token address")
    keys_url = Address("Keys address")
    audience = Line()


class WaitingForm(Form):  # type: ignore[misc]
    number = Whole("Number", needs="Choose a student who waits.")
    person = Whole("Who they are", least=0)  # 0 for someone new


class SureForm(Form):  # type: ignore[misc]
    sure = Tick()


@routes.page("", INSTRUCTORS)
def show() -> str:
    course, invitation = term().lms_course, session.get("invitation", "")
    records = {name: record_of(live) for name, live in term().exercises.items()}
    is_valid = setting_up.is_invitation(stored(), invitation)
    return page(
        "staff/lms",
        tool=tool(),
        is_local=is_local(site().url),
        is_secure=is_secure(site().url),
        link=f"{site().url}/lti/register/{invitation}" if is_valid else "",
        days=setting_up.INVITATION_DAYS,
        is_begun=bool(term().settings.lti) or setting_up.is_setting_up(stored()),
        offer=setting_up.offer(stored()),
        with_all_ids=with_all_ids,
        host=lambda url: urlsplit(url).netloc,
        tied=tied_course(stored()),
        steps=steps_done(stored()),
        refused=[(_moment(one.time), one) for one in list(refused_launches())],
        waiting=class_list.waiting(stored(), course) if course else [],
        columns={name: len(columns_of(record)) for name, record in records.items()},
        failed={name: failed_count(record) for name, record in records.items()},
    )


@routes.form("/link", INSTRUCTORS, back=show)
def make_link() -> Response:
    session["invitation"] = setting_up.invite(stored())
    return done("", ".show", _anchor="register")


@routes.form("/offer", INSTRUCTORS, back=show)
def answer_offer() -> Response:
    accepts = "accept" in request.form
    setting_up.answer_offer(stored(), read(KeyForm).key, accepts, _asker())
    return _registered() if accepts else done("That registration is turned down.", ".show")


@routes.form("/registration", INSTRUCTORS, back=show)
def add_registration() -> Response:
    form = read(RegistrationForm)
    deployments = tuple(filter(None, [form.deployment.data]))
    urls = form.login_url.data, form.token_url.data, form.keys_url.data
    new = Registration(*form.key, deployments, *urls, audience=form.audience.data)
    setting_up.add_registration(stored(), new, _asker())
    return _registered()


@routes.form("/deployment", INSTRUCTORS, back=show)
def allow_deployment() -> Response:
    setting_up.add_deployment(
        stored(), read(KeyForm).key, request.form.get("deployment", ""), _asker()
    )
    refused_launches().clear()
    return done("That deployment is allowed. Click the link in the LMS again.", ".show")


@routes.form("/registration/remove", INSTRUCTORS, back=show)
def remove_registration() -> Response:
    _require_sure()
    setting_up.remove_registration(stored(), read(KeyForm).key, _asker())
    return done("The registration is removed.", ".show")


@routes.form("/key", INSTRUCTORS, back=show)
def replace_key() -> Response:
    setting_up.replace_key(stored(), _asker())
    return done("The site has a new key. The LMS fetches it by itself.", ".show")


@routes.form("/untie", INSTRUCTORS, back=show)
def untie_course() -> Response:
    _require_sure()
    if (tied := tied_course(stored())) and tied.id != request.form.get("course"):
        raise UserError("The term has been tied to another course since you opened the page.")
    untie(stored(), _asker())
    return done("The next launch by an instructor ties the term to their course.", ".show")


@routes.form("/class-list", INSTRUCTORS, back=show)
def fetch_class_list() -> Response:
    course, settings = _course(), term().settings
    members = setting_up.services_for(stored(), settings, course).members()
    shown_first(
        lambda asker: class_list.take_class_list(stored(), settings.site, course, members, asker)
    )
    return done(f"The class has {plural(len(stored().people()), 'student')}.", ".show")


@routes.form("/waiting", INSTRUCTORS, back=show)
def confirm() -> Response:
    course, form = _course(), read(WaitingForm)
    if "dismiss" in request.form:
        class_list.dismiss(stored(), course, form.number.data)
        return done("", ".show")
    if form.person.data is None:
        raise UserError("Choose who they are.")
    account = shown_first(
        lambda asker: class_list.confirm(
            stored(), course, form.number.data, form.person.data, asker
        )
    )
    return done(f"{account.what} They can click their link again.", ".show")


@routes.page("/grades/<name>", INSTRUCTORS)
def grades(name: str) -> str:
    record, course = record_of(live := exercise(name)), term().lms_course
    return page(
        "staff/lms_grades",
        live=live,
        standings=standings(record, course) if course else [],
        columns=len(columns_of(record)),
        moment=_moment,
    )


@routes.form("/grades/<name>", INSTRUCTORS, back=grades)
def send_again(name: str) -> Response:
    deliveries = record_of(exercise(name)).deliveries
    if "all" in request.form:
        _require_sure()
        deliveries.forget()
    else:
        deliveries.look_again()
    site().service.grades.hurry()
    return done(
        "The site is trying now. Reload this page to see how it went.", ".grades", name=name
    )


def _asker() -> Asker:
    return Asker(user().name)


def _course() -> LmsCourse:
    if not (course := term().lms_course):
        raise UserError("The term is tied to no course yet. Pick an exercise in the LMS first.")
    return course


def _registered() -> Response:
    return done(
        "Registered. Now add the tool to your course in the LMS, and pick an exercise.", ".show"
    )


def _require_sure() -> None:
    if not read(SureForm).sure.data:
        raise UserError("Tick the box first. Nothing was changed.")


def _moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, timezone.utc)
