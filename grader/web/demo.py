"""The site on an invented term, where anyone on this computer can be anyone in the class."""

import shutil
from datetime import date
from functools import partial
from pathlib import Path

from flask import abort, request
from werkzeug.wrappers import Response

from grader.author.demo import sample_work, write_demo
from grader.base.addresses import is_loopback
from grader.base.errors import UserError
from grader.classroom.changes import Asker
from grader.classroom.directory import OWNER
from grader.classroom.downloads.queueing import DownloadRequest, queue_download
from grader.classroom.exercise_state import State
from grader.classroom.opening import OpenRequest, open_exercise
from grader.classroom.rules.editing import edit_settings
from grader.classroom.rules.in_force import RulesRequest
from grader.classroom.terms import is_term, open_term
from grader.course.settings import FILE
from grader.intake.upload import Entry
from grader.service.jobs import add_job
from grader.web.access import start_session
from grader.web.context import done, site, term
from grader.web.forms import read
from grader.web.routes import EVERYONE, STUDENTS, Routes
from grader.web.sign_in import AddressForm
from grader.web.student import exercises

routes = Routes("demo", "/demo")

_FACT = "_demo"
_STATES: dict[str, State] = {"poker_hand": "open", "bet": "closed", "hands": "hidden"}
_STAFF = {"site.title": "Python 101 (invented)", "site.assistants": ["assistant@example.edu"]}


def prepare_demo(folder: Path) -> None:
    """Make the term, unless it is there. A real term never becomes a demo."""
    if is_term(folder):
        with open_term(folder) as opened:
            if opened.facts.get(_FACT, str, ""):
                return
    if any(folder.iterdir()):
        raise UserError(f"{folder} holds something else than the site's demo. Name a new folder.")
    write_demo(folder, date.today())
    edit_settings(folder / FILE, _STAFF)
    with open_term(folder) as opened:
        for name, state in _STATES.items():
            out, download, asker = folder / name, folder / "downloads" / name, Asker("the demo")
            open_exercise(opened, OpenRequest(exercise=name, out=out, state=state), asker)
            if state == "hidden":  # left for the newcomer to upload
                shutil.make_archive(str(out), "zip", download)
            else:
                taken = queue_download(
                    opened, DownloadRequest(rules=RulesRequest(out=out), path=download), asker
                )
                add_job(taken.record, "download", asker.name, [taken.found])
        opened.facts.set(_FACT, "yes")


def _require_demo() -> None:
    is_passed_on = "X-Forwarded-For" in request.headers or "Forwarded" in request.headers
    if not site().is_demo or is_passed_on or not is_loopback(request.remote_addr or ""):
        abort(404)


@routes.form("/sign-in", EVERYONE, back=lambda: abort(404))
def be_someone() -> Response:
    _require_demo()
    holder = read(AddressForm).address.data or OWNER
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
