"""The site on an invented term, where anyone on this computer can be anyone in the class."""

import shutil
from datetime import date
from functools import partial
from pathlib import Path

from flask import abort, request
from werkzeug.wrappers import Response

from grader.author.demo import sample_work, write_demo
from grader.base.errors import UserError
from grader.classroom.open_command import OpenRequest, open_exercise
from grader.classroom.opening import State
from grader.course.settings import FILE
from grader.intake.upload import Entry
from grader.mail.server import is_loopback
from grader.record.job_log import Job, JobLog
from grader.record.term_record import TermRecord
from grader.term.live.directory import OWNER
from grader.term.live.editing import edit_settings
from grader.term.live.live_term import enter_term
from grader.web.access import start_session
from grader.web.context import done, site, term, typed
from grader.web.routes import EVERYONE, STUDENTS, Routes
from grader.web.student import exercises

routes = Routes("demo", "/demo")

_FACT = "demo"
_STATES: dict[str, State] = {"poker_hand": "open", "bet": "closed", "hands": "hidden"}
_STAFF = {"site.title": "Python 101 (invented)", "site.assistants": ["assistant@example.edu"]}


def prepare_demo(folder: Path) -> None:
    """Make the term, unless it is there. A real term never becomes a demo."""
    if TermRecord.exists(folder):
        with TermRecord(folder) as record:
            if record.fact(_FACT):
                return
    if any(folder.iterdir()):
        raise UserError(f"{folder} holds something else than the site's demo. Name a new folder.")
    write_demo(folder, date.today())
    edit_settings(folder / FILE, _STAFF)
    enter_term(folder, None)
    with TermRecord(folder) as record:
        for name, state in _STATES.items():
            open_exercise(OpenRequest(exercise=name, course=None, out=folder / name, state=state))
            if state == "hidden":  # left for the newcomer to upload
                shutil.make_archive(str(folder / name), "zip", folder / "downloads" / name)
            else:
                JobLog(record).add(Job("download", name, "the demo", f"downloads/{name}"))
        record.set_fact(_FACT, "yes")


def _require_demo() -> None:
    is_passed_on = "X-Forwarded-For" in request.headers or "Forwarded" in request.headers
    if not site().is_demo or is_passed_on or not is_loopback(request.remote_addr or ""):
        abort(404)


@routes.form("/sign-in", EVERYONE, back=lambda: abort(404))
def be_someone() -> Response:
    _require_demo()
    holder = typed("address") or OWNER
    if not term().directory.holder(holder):
        abort(404)
    start_session(holder)
    return done("", "student.home")


@routes.form("/sample/<name>", STUDENTS, back=exercises.exercise_page)
def hand_in_sample(name: str) -> Response:
    _require_demo()
    _, files = sample_work()
    entries = [Entry(file, len(data), partial(bytes, data)) for file, data in files.items()]
    return exercises.take_files(name, entries)
