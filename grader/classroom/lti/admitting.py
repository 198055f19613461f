"""Letting in whoever a launch names, with the least role that fits."""

from contextlib import suppress

from msgspec.structs import replace

from grader.classroom.changes import Asker, change
from grader.classroom.directory import Role, User, lms_staff
from grader.classroom.lti.class_list import enrol
from grader.classroom.lti.course import (
    identities,
    note_column,
    note_step,
    registration_of,
    tie,
    tied_course,
)
from grader.classroom.lti.matching import match
from grader.classroom.lti.setting_up import services_for
from grader.course.settings import Settings
from grader.lms.lti.calling import LmsError
from grader.lms.lti.launch import AGAIN, TELL, Launch, Refusal
from grader.lms.lti.values import LmsCourse, LmsRole, LmsUser
from grader.lms.roster.member import ClassMember, folded
from grader.record.term import Term

_THE_LMS = Asker("the LMS", says_yes=True)
_ASKING_SECONDS = 5
_PREVIEW = 'To see a student\'s view, choose "See it as they do" on their page of this site.'


class UnknownDeployment(Refusal):
    def __init__(self, launch: Launch) -> None:
        text = f"The LMS calls it deployment {launch.course.deployment[:100]}. {TELL}"
        super().__init__("This installation of the tool is not allowed yet", text)
        self.launch = launch


def admit(term: Term, settings: Settings, launch: Launch, is_instructor: bool = False) -> User:
    """Raises `Refusal`. With `is_instructor`, one is signed in to this browser already."""
    if not registration_of(launch.course, settings):
        raise UnknownDeployment(launch)
    _require_course(term, launch.course)
    if launch.user.role == "test":
        text = f"It is on no class list, and gets no grades. Leave that view. {_PREVIEW}"
        raise Refusal("This is the LMS's test student", text)
    if launch.user.role == "other":
        text = "The LMS lists you as neither. If that is wrong, ask your instructor."
        raise Refusal("This is for the course's students and staff", text)
    if launch.user.is_staff:
        user = _admit_staff(term, settings, launch, is_instructor)
    else:
        student = _admit_student(term, launch)
        user = User(Role.STUDENT, student.name or student.id, student.email, student.key)
        note_step(term, "student")
    if launch.column and not launch.picking:
        note_column(term, launch.exercise, launch.column)
    return user


def picker(term: Term, settings: Settings, launch: Launch) -> User:
    """Who was let in to pick, if they still may. Their page may have been open for a while."""
    tied, known = tied_course(term), identities(term, launch.course).of_subject(launch.user.subject)
    is_tied = tied and tied.is_same(launch.course) and registration_of(tied, settings)
    if not (is_tied and known and (user := lms_staff(known, settings.site)).is_instructor):
        raise Refusal("This page is out of date", AGAIN)
    return user


def _require_course(term: Term, course: LmsCourse) -> None:
    if (tied := tied_course(term)) and not tied.is_same(course):
        raise Refusal(
            "This site belongs to another course",
            "If you are a student, tell your instructor. If you are the instructor and have copied "
            "the course, start a new term folder with the same course.toml. If the site is tied to "
            "the wrong course, untie it under Settings, LMS.",
        )


def _not_tied() -> Refusal:
    text = "An instructor has to open this link once, before anyone else can. Tell them."
    return Refusal("This site is not ready yet", text)


def _not_for_picking() -> Refusal:
    text = "If you are one, have your address put among the instructors, under the site's Settings."
    return Refusal("Only instructors can pick exercises", text)


def _admit_staff(term: Term, settings: Settings, launch: Launch, is_instructor: bool) -> User:
    user = replace(launch.user, role=_staff_role(term, settings, launch))
    known = identities(term, launch.course)
    with term.transaction():
        _require_course(term, launch.course)  # another launch may have been quicker
        if not tied_course(term):
            _require_may_tie(term, settings, user, is_instructor)
            title = launch.course.title or launch.course.id
            term.history.add(user.name, f"Tied the term to {title}, at {launch.course.issuer}.")
        if launch.picking and user.role != "instructor":
            raise _not_for_picking()
        tie(term, launch.course)
        old = known.of_subject(user.subject)
        new = known.save(user, old and old.person)
        if new.person and new.person not in term.with_data():
            _take_off_the_list(term, new.person)
    return lms_staff(new, settings.site)


def _staff_role(term: Term, settings: Settings, launch: Launch) -> LmsRole:
    """Moodle's assistants launch as instructors. Only its class list tells them apart."""
    user, site = launch.user, settings.site
    if user.role == "instructor" and _is_among(user, site.instructors):
        return "instructor"
    if user.role == "assistant" or _is_among(user, site.assistants):
        return "assistant"
    known, is_first = (
        identities(term, launch.course).of_subject(user.subject),
        not tied_course(term),
    )
    if known and known.user.role == "instructor":
        return "instructor"
    with suppress(LmsError):
        services = services_for(term, settings, launch.course, _ASKING_SECONDS)
        for member in services.members(only_staff=not is_first):  # a class has many pages
            if member.subject == user.subject:
                return "instructor" if member.role == "instructor" else "assistant"
    # Only those who may edit the course can pick, or make the first link.
    return "instructor" if launch.picking or is_first else "assistant"


def _is_among(user: LmsUser, addresses: tuple[str, ...]) -> bool:
    return bool(user.email) and folded(user.email) in map(folded, addresses)


def _require_may_tie(term: Term, settings: Settings, user: LmsUser, is_instructor: bool) -> None:
    """Where the whole campus has the tool, another course's instructor could be the first."""
    if user.role != "instructor":
        raise _not_tied()
    is_spoken_for = settings.site.instructors or term.with_data()
    if is_spoken_for and not (is_instructor or _is_among(user, settings.site.instructors)):
        fix = (
            f"put {user.email} among the instructors, under its Settings"
            if user.email
            else "have the LMS share addresses with this tool, or sign in to the site as an "
            "instructor in this browser"
        )
        raise Refusal(
            "This site does not know you yet",
            f"If it is yours, {fix}. Then click the link in the LMS again.",
        )


def _take_off_the_list(term: Term, key: int) -> None:
    if student := next((one for one in term.people() if one.key == key), None):
        term.save_person(student, enrolled=False)
        term.history.add(_THE_LMS.name, f"{student.label} is on the staff, and leaves the class.")


def _admit_student(term: Term, launch: Launch) -> ClassMember:
    if launch.picking:
        raise _not_for_picking()
    with term.transaction():  # two clicks at once must not make two people
        _require_course(term, launch.course)
        if not tied_course(term):
            raise _not_tied()
        student = _student(term, launch.course, launch.user)
    if student is None:
        raise Refusal(
            "Your instructor has to confirm who you are",
            "The LMS and this site's class list do not plainly agree about you. Your instructor "
            "now sees that on the site. Tell them, and click the link again afterwards.",
        )
    return student


def _student(term: Term, course: LmsCourse, user: LmsUser) -> ClassMember | None:
    """None if an instructor has to say. Then they are noted as waiting."""
    old = (known := identities(term, course)).of_subject(user.subject)
    if old and old.user.role == "instructor":
        raise Refusal(
            "You are an instructor here, and staff are never graded",
            f"The LMS shows you as a student. Switch back to your own role. {_PREVIEW}",
        )
    key = old and old.person
    if old and key and old.user.role == "other" and not term.is_enrolled(key):
        person = term.person(key)  # the LMS had dropped them, and has them again
        with change(term, _THE_LMS, f"{person.label} is back in the LMS's course.") as account:
            return enrol(term, course, user, person, account)
    if not key and (found := match(term, course, [user])[0]).is_sure:
        if found.person is None:
            with change(term, _THE_LMS, f"{user.member.label} joined from the LMS.") as account:
                return enrol(term, course, user, None, account)
        key = found.person.key
    is_enrolled = bool(key and term.is_enrolled(key))
    known.save(user, key, waits=not is_enrolled)
    return term.person(key) if key and is_enrolled else None
