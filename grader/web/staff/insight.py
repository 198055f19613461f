"""Looking at a class: the overview, look-alike pairs, the term and its gradebook."""

import base64
import io
import tempfile
from pathlib import Path

from flask import abort, request, send_file, url_for
from werkzeug.wrappers import Response

from grader.base.errors import UserError
from grader.classroom.gradebook.several import ExportRequest, export, term_csv
from grader.classroom.gradebook.totals import (
    Cell,
    Column,
    Gradebook,
    GradebookChoices,
    read_gradebook,
)
from grader.classroom.marks import giving
from grader.classroom.publishing import read_overview
from grader.classroom.similar.finding import Comparison
from grader.lms.gradebook.plain_csv import grades_csv
from grader.report.overview import Row
from grader.web.context import done, exercise, page, record_of, site, term, user
from grader.web.forms import Form, Text, Tick, read, read_fields
from grader.web.routes import INSTRUCTORS, STAFF, Routes
from grader.web.staff.uploads import save_upload

routes = Routes("insight", "/staff")

_MOST_PAIRS = 200


class AlikeForm(Form):  # type: ignore[misc]
    group = Text()
    remove = Text()


@routes.page("/exercises/<name>", STAFF)
def overview(name: str) -> str:
    def address(row: Row, kind: str) -> str:
        return url_for(
            "students.show" if kind == "report" else "marking.show", name=name, id=row.id
        )

    live, stuck = exercise(name), site().service.worker.problems.get(name)
    return page(
        "staff/overview",
        live=live,
        overview=read_overview(record_of(live))[0],
        address=address,
        released=record_of(live).marks_released,
        faults=len(record_of(live).attempts.failed()),
        problem=stuck and stuck.error,
    )


@routes.form("/exercises/<name>", STAFF, back=overview)
def comment_on_alike(name: str) -> Response:
    record = record_of(exercise(name))
    form = read(AlikeForm)
    group, unwanted = form.group.data, form.remove.data
    [text] = read_fields(**{f"comment-{group}": Text()}).values()
    count = giving.comment_on_alike(record, group, unwanted or text, user().name, bool(unwanted))
    message = "The comment is taken back." if unwanted else f"{count:,} students have the comment."
    return done(message, ".overview", name=name)


@routes.page("/exercises/<name>/look-alikes", STAFF)
def look_alikes(name: str) -> str:
    live = exercise(name)
    comparison = Comparison([record_of(live)], live.exercise)
    pairs, chosen = comparison.look_alikes(), (request.args.get("a"), request.args.get("b"))
    pair = next((p for p in pairs if (p.first.student.id, p.second.student.id) == chosen), None)
    pair = pair or next(iter(pairs), None)
    return page(
        "staff/look_alikes",
        live=live,
        unreadable=[work.label for work in comparison.unreadable()],
        compared=len(comparison.works),
        count=len(pairs),
        pairs=pairs[:_MOST_PAIRS],
        pair=pair,
        sides=comparison.side_by_side(pair) if pair else [],
    )


@routes.page("/term", STAFF)
def whole_term() -> str:
    def report(cell: Cell) -> str:
        id = cell.result.student.id if cell.result else ""
        return url_for("students.show", name=cell.column.out.name, id=id)

    def overview(column: Column) -> str:
        return url_for(".overview", name=column.out.name)

    book = _gradebook() if term().exercises else None
    return page("staff/term", book=book, report=report, overview=overview)


@routes.page("/exercises/<name>/grades.csv", INSTRUCTORS)
def grades(name: str) -> Response:
    return _csv(grades_csv(read_overview(record_of(exercise(name)))[1]), f"{name}.csv")


@routes.page("/term.csv", INSTRUCTORS)
def term_grades() -> Response:
    return _csv(term_csv(_gradebook() if term().exercises else abort(404)), "term.csv")


@routes.page("/gradebook", INSTRUCTORS)
def gradebook() -> str:
    return page("staff/gradebook", exported=None, was=totals_now())


@routes.form("/gradebook", INSTRUCTORS, back=gradebook, megabytes=20)
def fill_gradebook() -> str:
    chosen = [exercise(name) for name in request.form.getlist("exercise")]
    if not chosen:
        raise UserError("Tick the exercises whose grades go into the file.")
    typed = read_fields(
        scale=Tick(),
        zeros=Tick(),
        lms_late=Tick(),
        **{f"column-{live.name}": Text() for live in chosen},
    )
    titles = {live.exercise.name: typed[f"column-{live.name}"] for live in chosen}
    columns = [
        f"{name}={title}" if chosen[1:] else title for name, title in titles.items() if title
    ]
    with tempfile.TemporaryDirectory() as scratch:
        given, to = save_upload("gradebook", Path(scratch)), Path(scratch, "import.csv")
        wanted = ExportRequest(
            to=to,
            gradebook=given,
            columns=columns,
            scale=typed["scale"],
            choices=GradebookChoices(late_penalty=not typed["lms_late"], zeros=typed["zeros"]),
        )
        try:
            exported = export([*map(record_of, chosen)], wanted, is_one=not chosen[1:])
        except UserError as error:
            raise UserError(str(error).replace(str(given), given.name)) from error
        data = base64.b64encode(to.read_bytes()).decode("ascii")
    return page("staff/gradebook", exported=exported, data=data, was=totals_now())


def totals_now() -> str:
    settings = term().settings
    weights = (
        (one.title, settings.of(one.exercise.name).weight) for one in term().exercises.values()
    )
    parts = [f"{title} weighs {weight:g}" for title, weight in weights if weight is not None]
    return "; ".join([*parts, f"{settings.gradebook.drop_lowest} dropped"])


def _gradebook() -> Gradebook:
    records = [record_of(live) for live in term().exercises.values()]
    return read_gradebook(records, term().settings, GradebookChoices())


def _csv(data: bytes, name: str) -> Response:
    return send_file(io.BytesIO(data), "text/csv", as_attachment=True, download_name=name)
