"""Uploading an LMS's download, watching it being graded, and saying whose work an entry is."""

from typing import Any

from flask import abort, request
from werkzeug.wrappers import Response

from grader.base.errors import UserError
from grader.classroom.notices import notices
from grader.lms.download.reading import IGNORE
from grader.record.job_log import Job, JobLog, PastJob
from grader.web.context import done, exercise, page, record_of, site, student_in, term, typed, user
from grader.web.routes import INSTRUCTORS, STAFF, Routes
from grader.web.staff.uploads import FOLDER, save_upload

routes = Routes("grading", "/staff")

_MEGABYTES = 500


@routes.page("/exercises/<name>/grade", INSTRUCTORS)
def show(name: str) -> str:
    live = exercise(name)
    with term().record() as record:
        jobs = JobLog(record).latest(name, 10)
    return page(
        "staff/grading",
        live=live,
        jobs=jobs,
        notices=notices(record_of(live)),
        outdated=len(record_of(live).pending(live.key)),
        megabytes=_MEGABYTES,
    )


@routes.form("/exercises/<name>/grade", INSTRUCTORS, back=show, megabytes=_MEGABYTES)
def upload(name: str) -> Response:
    exercise(name)
    path = save_upload("download", term().folder / FOLDER).relative_to(term().folder)
    flags = ("replace",) if "replace" in request.form else ()
    return start(Job("download", name, user().name, path.as_posix(), flags=flags))


@routes.form("/exercises/<name>/match", INSTRUCTORS, back=show)
def match(name: str) -> Response:
    live = exercise(name)
    wanted = (typed("origin"), typed("entry"))
    notice = next((n for n in notices(record_of(live)) if (n.origin, n.key) == wanted), None)
    if not (notice and notice.key):
        raise UserError("That entry has been settled meanwhile.")
    if not (who := typed("student")):
        raise UserError("Choose whose work it is, or set it aside.")
    matches = {notice.key: who if who == IGNORE else student_in(live, who).id}
    return start(Job("download", name, user().name, notice.origin, matches))


@routes.form("/exercises/<name>/regrade", INSTRUCTORS, back=show)
def regrade(name: str) -> Response:
    return start(Job("regrade", exercise(name).name, user().name))


def start(job: Job) -> Response:
    return done("", "grading.job", number=site().service.jobs.add(job))


@routes.page("/jobs/<int(max=999999999):number>", STAFF)
def job(number: int) -> str:
    past = _find(number)
    return page("staff/job", past=past, live=exercise(past.job.out), progress=_progress(past))


@routes.page("/jobs/<int(max=999999999):number>/progress", STAFF)
def progress(number: int) -> dict[str, Any]:
    return _progress(_find(number))


def _find(number: int) -> PastJob:
    with term().record() as record:
        return JobLog(record).get(number) or abort(404)


def _progress(past: PastJob) -> dict[str, Any]:
    running = site().service.jobs.running.get(past.number)
    answer = {"done": bool(past.outcome), "wait": 0.5, "text": "Waiting for its turn."}
    if running and running.total:
        verb = "Sent" if past.job.kind == "mail" else "Graded"
        text = f"{verb} {running.done:,} of {running.total:,}."
        return answer | {"text": text, "fraction": running.done / running.total}
    return answer | {"text": "Getting ready."} if running else answer
