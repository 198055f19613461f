"""Registering the site with an LMS, and the site's own key."""

import threading
import time
from collections.abc import Sequence
from typing import Any, cast

import msgspec
from msgspec.structs import replace

from grader.base.errors import UserError
from grader.base.files import write_file
from grader.classroom.changes import Asker
from grader.classroom.lti.course import registration_of
from grader.classroom.rules.changing import edit_file
from grader.classroom.rules.sources import settings_of
from grader.course.settings import Registration, Settings
from grader.lms.lti.keys import OwnKey, new_pem, read_pem
from grader.lms.lti.registering import Tool, register
from grader.lms.lti.services import Services
from grader.lms.lti.values import LmsCourse
from grader.record.term import Term
from grader.record.tokens import Tokens

INVITATION_DAYS = 14  # an LMS's administrator may take a while
# It is not in the record, so that going back to a backup brings back no key that was replaced.
KEY_FILE = ".lti-key.pem"
_making_key, _registering, _editing = threading.Lock(), threading.Lock(), threading.Lock()


def own_key(term: Term) -> OwnKey:
    """It is made when it is first needed."""
    path = term.folder / KEY_FILE
    with _making_key:
        if not path.exists():
            write_file(path, new_pem(), private=True)
        try:
            return read_pem(path.read_bytes())
        except (ValueError, TypeError) as error:
            raise UserError(f"{path} is damaged. Replace the key, under Settings, LMS.") from error


def replace_key(term: Term, asker: Asker) -> None:
    with _making_key:
        write_file(term.folder / KEY_FILE, new_pem(), private=True)
    term.history.add(asker.name, "Replaced the site's key for the LMS.")


def services_for(term: Term, settings: Settings, course: LmsCourse, seconds: float = 0) -> Services:
    if not (registration := registration_of(course, settings)):
        raise UserError("The course's registration is no longer in course.toml. Add it again.")
    return Services(registration, course, own_key(term), seconds)


def invite(term: Term) -> str:
    """The secret part of a link with which one LMS can register."""
    seconds = INVITATION_DAYS * 86400
    term.facts.set("_lms invited until", time.time() + seconds)
    return Tokens(term, "invitation").issue("", seconds)


def is_invitation(term: Term, token: str) -> bool:
    return Tokens(term, "invitation").holder(token) is not None


def is_setting_up(term: Term) -> bool:
    """Some LMSs fetch our key before they give their answers."""
    return time.time() < term.facts.get("_lms invited until", float, 0)


def register_with(term: Term, tool: Tool, invitation: str, address: str, lms_token: str) -> None:
    """A link can go astray, so the LMS's answers wait until an instructor accepts them."""
    if not _registering.acquire(blocking=False):
        raise UserError("A registration is under way. Wait a moment, and look at the LMS's tools.")
    try:
        if not is_invitation(term, invitation):
            raise UserError("This link has been used. Look for the tool among the LMS's tools.")
        registration = register(tool, address, lms_token)
        with term.transaction():
            Tokens(term, "invitation").use_up(invitation)
            term.facts.set("_lms offer", registration)
    finally:
        _registering.release()


def offer(term: Term) -> Registration | None:
    return term.facts.get("_lms offer", cast(Any, Registration | None), None)


def answer_offer(term: Term, key: tuple[str, str], accepts: bool, asker: Asker) -> None:
    """`key` is that of the offer that was shown."""
    if not (offered := offer(term)) or offered.key != key:
        raise UserError("That registration no longer waits. This page shows how things stand now.")
    if accepts:
        add_registration(term, offered, asker)
    term.facts.set("_lms offer", None)


def add_registration(term: Term, new: Registration, asker: Asker) -> None:
    """It replaces one with the same issuer and client id, and keeps that one's deployments."""
    with _editing:
        before = {one.key: one for one in settings_of(term).lti}
        earlier = before[new.key].deployments if new.key in before else ()
        whole = replace(new, deployments=tuple(dict.fromkeys([*earlier, *new.deployments])))
        what = f"Registered the site with {new.issuer}, as {new.client_id}."
        _write(term, [*(before | {new.key: whole}).values()], asker, what)


def add_deployment(term: Term, key: tuple[str, str], deployment: str, asker: Asker) -> None:
    known = next((one for one in settings_of(term).lti if one.key == key), None)
    if not (known and deployment):
        raise UserError("That registration is no longer in course.toml. Add it again.")
    add_registration(term, replace(known, deployments=(deployment,)), asker)


def remove_registration(term: Term, key: tuple[str, str], asker: Asker) -> None:
    with _editing:
        kept = [one for one in settings_of(term).lti if one.key != key]
        _write(term, kept, asker, f"Removed the registration with {key[0]}, as {key[1]}.")
    if not kept:
        term.facts.set("_lms invited until", 0)
        Tokens(term, "invitation").clear()


def _write(term: Term, registrations: Sequence[Registration], asker: Asker, what: str) -> None:
    if tuple(registrations) != settings_of(term).lti:
        tables = msgspec.json.decode(msgspec.json.encode(registrations))
        edit_file(term, {"lti": tables or None}, Asker(asker.name, says_yes=True), what)
