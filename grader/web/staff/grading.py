"""Uploading an LMS's download, watching it being graded, and saying whose work an entry is."""

import hashlib
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from flask import abort
from werkzeug.wrappers import Response

from grader.base.errors import UserError
from grader.classroom.changes import Asker
from grader.classroom.current import CurrentExercise
from grader.classroom.downloads.notices import Notice, notices
from grader.classroom.downloads.queueing import DownloadRequest, queue_download
from grader.classroom.regrading import queue_regrade
from grader.classroom.rules.in_force import RulesRequest
from grader.lms.download.reading import IGNORE
from grader.lms.roster.roster import is_worksheet
from grader.service.jobs import PastJob, add_job
from grader.web.asking import shown_first
from grader.web.context import (
    done,
    exercise,
    page,
    plain,
    record_of,
    site,
    stored,
    student_in,
    user,
)
from grader.web.forms import Form, Text, Tick, read
from grader.web.routes import INSTRUCTORS, STAFF, Routes
from grader.web.staff.uploads import find_kept, kept_upload, was_sent

routes = Routes("grading", "/staff")

_MEGABYTES = 500


class DownloadForm(Form):  # type: ignore[misc]
    replace = Tick()


class MatchForm(Form):  # type: ignore[misc]
    origin = Text()
    entry = Text()
    student = Text(needs="Choose whose work it is, or set it aside.")


@routes.page("/exercises/<name>/grade", INSTRUCTORS)
def show(name: str) -> str:
    live = exercise(name)
    record = record_of(live)
    seats = record.seats()
    matches = {entry: s.label for s in live.students for entry in seats[s.key].entries}
    others = record.facts.get("matches", dict[str, str], {}).items()
    return page(
        "staff/grading",
        live=live,
        jobs=stored().jobs.latest(name, 10),
        notices=notices(record),
        origin_id=_origin_id,
        matches=matches | {entry: "Set aside" if who == IGNORE else who for entry, who in others},
        outdated=len(record.outdated(live.key)),
        megabytes=_MEGABYTES,
    )


@routes.form("/exercises/<name>/grade", INSTRUCTORS, back=show, megabytes=_MEGABYTES)
def upload(name: str) -> Response:
    live, form, flags = exercise(name), read(DownloadForm), {}
    with ExitStack() as uploads:
        path = uploads.enter_context(kept_upload("download"))
        if was_sent("worksheet"):
            if not is_worksheet(worksheet := uploads.enter_context(kept_upload("worksheet"))):
                raise UserError(f"{worksheet.name} is not a grading worksheet from Moodle.")
            flags["rosters"] = (str(worksheet),)
        return _take_in(live, flags, path=path, replace=form.replace.data)


@routes.form("/exercises/<name>/match", INSTRUCTORS, back=show)
def match(name: str) -> Response:
    live, form = exercise(name), read(MatchForm)
    wanted, who = (form.origin.data, form.entry.data), form.student.data
    notice = next((n for n in notices(record_of(live)) if (_origin_id(n), n.key) == wanted), None)
    if not (notice and notice.key):
        raise UserError("Somebody has dealt with that entry meanwhile.")
    path = Path(notice.origin) if Path(notice.origin).exists() else find_kept(Path(notice.origin))
    if not path:
        raise UserError("Its download is gone. Upload that again.")
    matches = {notice.key: who if who == IGNORE else student_in(live, who).id}
    return _take_in(live, {}, path=path, origin=notice.origin, matches=matches)


def _origin_id(notice: Notice) -> str:
    """In place of a path on the server."""
    return hashlib.sha256(notice.origin.encode("utf-8")).hexdigest()[:12]


def _take_in(live: CurrentExercise, flags: dict[str, Any], **choices: Any) -> Response:
    rules = RulesRequest(out=live.out, flags=flags, reads_class_list=False, has_download=True)
    taken = shown_first(partial(queue_download, stored(), DownloadRequest(rules=rules, **choices)))
    lines = [taken.found, *taken.account.summary(), *taken.account.warnings, *taken.account.notes]
    return watch(add_job(taken.record, "download", user().name, [*map(plain, lines)]))


@routes.form("/exercises/<name>/regrade", INSTRUCTORS, back=show)
def regrade(name: str) -> Response:
    live, asker = exercise(name), Asker(user().name, says_yes=True)
    record, account, _ = queue_regrade(record_of(live), None, live.options.sandbox, asker)
    site().service.worker.try_again()
    return watch(add_job(record, "regrade", user().name, account.warnings))


def watch(number: int) -> Response:
    return done("", "grading.job", number=number)


@routes.page("/jobs/<int(max=999999999):number>", STAFF)
def job(number: int) -> str:
    past = stored().jobs.get(number) or abort(404)
    return page("staff/job", past=past, live=exercise(past.job.out), progress=_progress(past))


@routes.page("/jobs/<int(max=999999999):number>/progress", STAFF)
def progress(number: int) -> dict[str, Any]:
    return _progress(stored().jobs.get(number) or abort(404))


def _progress(past: PastJob) -> dict[str, Any]:
    count, total = site().service.jobs.progress(stored(), past)
    answer = {"done": bool(past.outcome), "wait": 0.5, "text": "Getting ready."}
    if total:
        verb = "Sent" if past.job.kind == "mail" else "Graded"
        answer |= {"text": f"{verb} {count:,} of {total:,}.", "fraction": count / total}
    return answer
