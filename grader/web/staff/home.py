"""The staff's first page, adding an exercise, and what students may do with one."""

from dataclasses import dataclass, replace
from typing import get_args

from flask import abort
from werkzeug.wrappers import Response

from grader.author.bundle import student_bundle
from grader.author.leaks import answers_given
from grader.base.errors import UserError
from grader.classroom.marking import unmarked
from grader.classroom.open_command import OpenRequest
from grader.classroom.opening import State
from grader.course.course import Course
from grader.course.exercise import Exercise
from grader.record.attempt_queue import AttemptQueue
from grader.record.job_log import Job, JobLog
from grader.record.regrade_log import RegradeLog
from grader.scores.result import Feedback
from grader.term.live.exercises import LiveExercise, course_with
from grader.web.context import (
    done,
    exercise,
    note_event,
    page,
    record_of,
    site,
    term,
    typed,
    typed_number,
    user,
)
from grader.web.routes import INSTRUCTORS, STAFF, Routes

routes = Routes("staff", "/staff")


@dataclass(frozen=True)
class Summary:
    live: LiveExercise
    handed_in: int
    waiting: int
    faults: int  # attempts that the grader failed on
    unmarked: int
    regrades: int

    @classmethod
    def of(cls, live: LiveExercise) -> "Summary":
        record = record_of(live)
        students = record.with_work()
        to_mark = len(unmarked(record, students))
        queue = AttemptQueue(record)
        counts = (queue.waiting(), queue.errors(), to_mark, RegradeLog(record).unanswered())
        return cls(live, len(students), *counts)


@routes.page("/", STAFF)
def home() -> str:
    with term().record() as record:
        jobs = JobLog(record).unfinished()
    readable = (live for live in term().exercises.values() if live.name not in term().problems)
    return page(
        "staff/home",
        summaries=[Summary.of(live) for live in readable],
        problems=site().service.problems(),
        jobs=jobs,
        available=term().available() if user().is_instructor else [],
    )


@routes.form("/", INSTRUCTORS, back=home)
def add_exercise() -> Response:
    """It stays hidden until its settings are saved."""
    name = typed("exercise")
    if name not in [one.name for one in term().available()]:
        raise UserError("Choose an exercise that the term does not have yet.")
    if not term().roster:
        raise UserError("Add the class list first, under Settings.")
    out = term().new_out(name)
    term().change(OpenRequest(exercise=name, course=course_with(term().course, name), out=out))
    note_event(f"Added {name}.")
    return done("Added. Students see it once you open it here.", ".opening", name=out.name)


@routes.page("/exercises/<name>/settings", INSTRUCTORS)
def opening(name: str) -> str:
    live = exercise(name)
    return page("staff/opening", live=live, answers=_answers_given(live.exercise))


@routes.form("/exercises/<name>/settings", INSTRUCTORS, back=opening)
def save_opening(name: str) -> Response:
    live = exercise(name)
    state = next((one for one in get_args(State) if one == typed("state")), None) or abort(400)
    feedback = next((one for one in get_args(Feedback) if one == typed("feedback")), None)
    wanted = {"due": typed("due"), "timezone": typed("timezone")}
    if wanted["due"] and not wanted["timezone"]:
        raise UserError("A due date needs a time zone, such as America/Los_Angeles.")
    if state != "hidden":
        student_bundle(live.exercise, live.origins.settings)  # raises if it gives answers away
    limit = typed_number("attempts", "Attempts a day", 0, 1000) or 0
    request = replace(
        live.open_request,
        state=state,
        rules={key: text for key, text in wanted.items() if text != getattr(live.rules, key)},
        attempts_per_day=None if limit == (live.attempts_per_day or 0) else limit,
        feedback=feedback,
    )
    *warnings, summary = term().change(request)
    note_event(f"{summary} Attempts a day: {limit or 'any number'}. Feedback: {feedback}.")
    if feedback and feedback != live.options.feedback and record_of(live).with_work():
        site().service.jobs.add(Job("regrade", name, user().name))
        warnings.insert(0, "The work so far is being graded again, for the new feedback.")
    return done(" ".join([summary, *warnings]), "insight.overview", name=name)


def _answers_given(own: Exercise) -> list[str]:
    return list(dict.fromkeys(answers_given(own, Course.open(own.course))))
