"""The staff's first page, adding and removing an exercise, and what students may do with one."""

import hashlib
import time
from dataclasses import dataclass
from typing import get_args

from flask import request
from werkzeug.wrappers import Response

from grader.author.leaks import answers_given
from grader.base.errors import UserError
from grader.classroom.changes import Asker
from grader.classroom.current import CurrentExercise
from grader.classroom.downloads.notices import notices
from grader.classroom.exercise_state import State, feedback_of
from grader.classroom.lti.class_list import waiting
from grader.classroom.lti.course import failed_count
from grader.classroom.marks.giving import unmarked
from grader.classroom.opening import OpenRequest, open_exercise
from grader.classroom.publishing import attention_count
from grader.classroom.receipts import in_queue
from grader.classroom.rules.sources import course_with
from grader.classroom.timetable import still_open_for
from grader.course.course import Course
from grader.scores.hiding import FeedbackRule
from grader.scores.rules import Counts
from grader.web.asking import shown_first
from grader.web.context import done, exercise, page, record_of, site, stored, term, user
from grader.web.forms import Choice, Form, Text, Whole, read
from grader.web.routes import INSTRUCTORS, STAFF, Routes

routes = Routes("staff", "/staff")


class AddForm(Form):  # type: ignore[misc]
    exercise = Text()


class OpeningForm(Form):  # type: ignore[misc]
    state = Choice("What students can do", get_args(State), needs="Choose what students can do.")
    opens = Text()
    due = Text()
    closes = Text()
    counts = Choice("Which attempt counts", get_args(Counts))
    timezone = Text()
    attempts = Whole("Attempts a day", 0, 1000)
    feedback = Choice("Feedback", get_args(FeedbackRule))


@dataclass(frozen=True)
class Summary:
    live: CurrentExercise
    handed_in: int
    waiting: int
    faults: int  # attempts that the grader failed on
    unmarked: int
    regrades: int
    unmatched: int
    attention: int
    unsent: int  # emails that are not known to have gone
    refused: int  # grades that the LMS did not take
    has_older_rules: bool  # than course.toml, from when it was a lone OUT

    @classmethod
    def of(cls, live: CurrentExercise) -> "Summary":
        record, settings = record_of(live), term().settings
        students = record.with_work()
        return cls(
            *(live, len(students), in_queue(record), len(record.attempts.failed())),
            unmarked=len(unmarked(record, students)),
            regrades=sum(not one.answer for one in record.regrades.requests()),
            unmatched=len(notices(record)),
            attention=attention_count(record),
            unsent=len(record.mail.undelivered()),
            refused=failed_count(record) if term().lms_course else 0,
            has_older_rules=bool(settings.path) and live.rules.late != settings.late,
        )


@routes.page("/", STAFF)
def home() -> str:
    course = term().lms_course
    return page(
        "staff/home",
        summaries=[Summary.of(live) for live in term().exercises.values()],
        problems=site().service.problems(),
        question=site().service.watcher.waiting,
        unconfirmed=len(waiting(stored(), course)) if course else 0,
        jobs=stored().jobs.unfinished(),
        available=term().available() if user().is_instructor else [],
    )


@routes.form("/", INSTRUCTORS, back=home)
def add_exercise() -> Response:
    """It stays hidden until its settings are saved."""
    name = read(AddForm).exercise.data
    if name not in [one.name for one in term().available()]:
        raise UserError("Choose an exercise that the term does not have yet.")
    if not (term().people or term().lms_course):
        raise UserError("Add the class list first, under Settings.")
    out, course = term().new_out(name), course_with(term().own_course, name)
    wanted = OpenRequest(exercise=name, course=course, out=out, reads_class_list=False)
    open_exercise(stored(), wanted, Asker(user().name))
    return done("Added. Students see it once you open it here.", ".opening", name=out.name)


@routes.page("/exercises/<name>/settings", INSTRUCTORS)
def opening(name: str) -> str:
    own = (live := exercise(name)).exercise
    answers = list(dict.fromkeys(answers_given(own, Course.open(own.course))))
    record = record_of(live)
    return page(
        "staff/opening",
        live=live,
        answers=answers,
        feedback=feedback_of(record),
        more_time=still_open_for(record, time.time()),
        sections=_sections(live),
        was=_fingerprint(live),
    )


def _fingerprint(live: CurrentExercise) -> str:
    rules = (live.rules.describe_due(), live.rules.counts, feedback_of(record_of(live)))
    return hashlib.sha256(ascii((live.opening, rules)).encode("ascii")).hexdigest()[:12]


def _sections(live: CurrentExercise) -> list[str]:
    return sorted(
        {*live.rules.section_due, *(name for one in live.students for name in one.sections)}
    )


@routes.form("/exercises/<name>/settings", INSTRUCTORS, back=opening)
def save_opening(name: str) -> Response:
    live, form = exercise(name), read(OpeningForm)
    rules = {name: form[name].data for name in ("opens", "due", "closes")}
    dates = {
        name: request.form.get(f"section:{name}", live.rules.section_due.get(name, "")).strip()
        for name in _sections(live)
    }
    has_times = any([*rules.values(), *dates.values()])
    rules["timezone"] = form.timezone.data or live.rules.timezone
    rules["counts"] = form.counts.data or live.rules.counts
    rules["section_due"] = {name: text for name, text in dates.items() if text}
    if has_times and not rules["timezone"]:
        raise UserError("A due date needs a time zone, such as America/Los_Angeles.")
    if request.form.get("was", _fingerprint(live)) != _fingerprint(live):
        raise UserError(
            f"These rules have been changed since you opened the page. It is {live.state} now. "
            f"{live.rules.describe_due()} Save again to replace that with what you see below."
        )
    is_scheduled = rules["opens"] not in ("", live.rules.opens) and form.state.data == "hidden"
    limit = form.attempts.data or 0
    wanted = OpenRequest(
        exercise=live.exercise.name,
        out=live.out,
        state="open" if is_scheduled else form.state.data,
        flags={key: text for key, text in rules.items() if text != getattr(live.rules, key)},
        attempts_per_day=None if limit == (live.limits["site"] or 0) else limit,
        feedback=form.feedback.data,
        reads_class_list=False,
    )
    _, account = shown_first(lambda asker: open_exercise(stored(), wanted, asker))
    return done(
        " ".join([account.what, *account.warnings, *account.notes]), "insight.overview", name=name
    )


@routes.form("/exercises/<name>/remove", INSTRUCTORS, back=opening)
def remove(name: str) -> Response:
    live = exercise(name)
    wanted = OpenRequest(exercise=live.exercise.name, out=live.out, state="removed")
    _, account = shown_first(lambda asker: open_exercise(stored(), wanted, asker))
    return done(account.what, ".home")
