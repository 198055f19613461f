"""The staff's first page, adding and removing an exercise, and what students may do with one."""

from dataclasses import dataclass
from typing import get_args

from werkzeug.wrappers import Response

from grader.author.leaks import answers_given
from grader.base.errors import UserError
from grader.classroom.changes import Asker
from grader.classroom.current import CurrentExercise
from grader.classroom.exercise_state import State
from grader.classroom.marks.giving import unmarked
from grader.classroom.opening import OpenRequest, open_exercise
from grader.classroom.receipts import in_queue
from grader.classroom.rules.sources import course_with
from grader.course.course import Course
from grader.scores.result import Feedback
from grader.web.asking import shown_first
from grader.web.context import done, exercise, page, record_of, site, stored, term, user
from grader.web.forms import Choice, Form, Text, Whole, read
from grader.web.routes import INSTRUCTORS, STAFF, Routes

routes = Routes("staff", "/staff")


class AddForm(Form):  # type: ignore[misc]
    exercise = Text()


class OpeningForm(Form):  # type: ignore[misc]
    state = Choice("What students can do", get_args(State), needs="Choose what students can do.")
    due = Text()
    timezone = Text()
    attempts = Whole("Attempts a day", 0, 1000)
    feedback = Choice("Feedback", get_args(Feedback))


@dataclass(frozen=True)
class Summary:
    live: CurrentExercise
    handed_in: int
    waiting: int
    faults: int  # attempts that the grader failed on
    unmarked: int
    regrades: int
    has_older_rules: bool  # than course.toml, from when it was a lone OUT

    @classmethod
    def of(cls, live: CurrentExercise) -> "Summary":
        record, settings = record_of(live), term().settings
        students = record.with_work()
        return cls(
            *(live, len(students), in_queue(record), len(record.attempts.failed())),
            unmarked=len(unmarked(record, students)),
            regrades=sum(not one.answer for one in record.regrades.requests()),
            has_older_rules=bool(settings.path) and live.rules.late != settings.late,
        )


@routes.page("/", STAFF)
def home() -> str:
    return page(
        "staff/home",
        summaries=[Summary.of(live) for live in term().exercises.values()],
        problems=site().service.problems(),
        question=site().service.watcher.waiting,
        jobs=stored().jobs.unfinished(),
        available=term().available() if user().is_instructor else [],
    )


@routes.form("/", INSTRUCTORS, back=home)
def add_exercise() -> Response:
    """It stays hidden until its settings are saved."""
    name = read(AddForm).exercise.data
    if name not in [one.name for one in term().available()]:
        raise UserError("Choose an exercise that the term does not have yet.")
    if not term().people:
        raise UserError("Add the class list first, under Settings.")
    out, course = term().new_out(name), course_with(term().own_course, name)
    wanted = OpenRequest(exercise=name, course=course, out=out, reads_class_list=False)
    open_exercise(stored(), wanted, Asker(user().name))
    return done("Added. Students see it once you open it here.", ".opening", name=out.name)


@routes.page("/exercises/<name>/settings", INSTRUCTORS)
def opening(name: str) -> str:
    own = (live := exercise(name)).exercise
    answers = list(dict.fromkeys(answers_given(own, Course.open(own.course))))
    return page("staff/opening", live=live, answers=answers)


@routes.form("/exercises/<name>/settings", INSTRUCTORS, back=opening)
def save_opening(name: str) -> Response:
    live, form = exercise(name), read(OpeningForm)
    rules = {"due": form.due.data, "timezone": form.timezone.data or live.rules.timezone}
    if rules["due"] and not rules["timezone"]:
        raise UserError("A due date needs a time zone, such as America/Los_Angeles.")
    limit = form.attempts.data or 0
    wanted = OpenRequest(
        exercise=live.exercise.name,
        out=live.out,
        state=form.state.data,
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
