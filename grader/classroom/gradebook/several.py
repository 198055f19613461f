"""Any number of exercises as one table, as several columns of an LMS's, or as the term's page."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from grader.base.errors import UserError
from grader.base.files import write_file
from grader.classroom.gradebook.single import (
    Exported,
    attention_warnings,
    export_grades,
    require_free,
    without_grades,
    write_gradebook,
    write_table,
)
from grader.classroom.gradebook.totals import Gradebook, GradebookChoices, Line, read_gradebook
from grader.classroom.publishing import publish_class, publish_reports
from grader.classroom.rules.changing import follow_edits
from grader.classroom.rules.sources import settings_of
from grader.classroom.terms import is_out, open_records
from grader.lms.gradebook.filling import ColumnGrades
from grader.lms.gradebook.plain_csv import Grade, as_plain_cell, csv_bytes
from grader.record.record import Record
from grader.report.pages import render_page
from grader.text import listed, one_line

TOTAL = "total"
PAGE = "term.html"


@dataclass(frozen=True, kw_only=True)
class ExportRequest:
    to: Path
    gradebook: Path | None = None
    columns: Sequence[str] = ()  # titles in order, or EXERCISE=TITLE
    scale: bool = False
    choices: GradebookChoices = GradebookChoices()
    course: Path | None = None


def publish_term(folder: Path, course: Path | None) -> Gradebook:
    """Bring every file of the term up to date, and write its page."""
    if is_out(folder):
        raise UserError(f"{folder} is one exercise's OUT. Name the term's folder, which holds it.")
    with open_records([folder]) as records:
        _follow_edits(records, course)
        book = read_gradebook(records, settings_of(records[0].term, course), GradebookChoices())
        for record in records:
            publish_reports(record, everyone=True)
            publish_class(record)
    page = render_page("term.html.j2", book=book, name=folder.resolve().name)
    write_file(folder / PAGE, page, private=True)
    return book


def export_folders(paths: Sequence[Path], request: ExportRequest) -> Exported:
    """Each path is an OUT or a term."""
    with open_records(paths) as records:
        _follow_edits(records, request.course)
        return export(records, request, is_one=not paths[1:] and is_out(paths[0]))


def _follow_edits(records: Sequence[Record], course: Path | None) -> None:
    for term in {record.term.path: record.term for record in records}.values():
        follow_edits(term, course)
    for record in records:
        record.forget()


def export(records: Sequence[Record], request: ExportRequest, is_one: bool) -> Exported:
    choices, lms = request.choices, request.gradebook
    if (request.columns or request.scale) and lms is None:
        raise UserError("--column and --scale are for the LMS's gradebook: add --gradebook FILE.")
    if choices.out_of and lms:
        raise UserError("--out-of is for the plain table. With --gradebook, use --scale.")
    if is_one and choices == GradebookChoices(
        late_penalty=choices.late_penalty, zeros=choices.zeros
    ):
        column = request.columns[-1] if request.columns else None
        return export_grades(
            records[0], request.to, lms, column, request.scale, choices.late_penalty, choices.zeros
        )
    for record in records:
        require_free(request.to, record, lms)
    book = read_gradebook(records, settings_of(records[-1].term, request.course), choices)
    warnings = tuple(w for c in book.columns for w in attention_warnings(c.out, c.grades))
    if lms is None:
        write_table(request.to, term_csv(book))
        count = sum(cell.state == "graded" for line in book.lines for cell in line.cells)
        if waiting := [line.student.label for line in book.lines if line.waits_for]:
            warnings += (f"No total yet, as some of their work has no grade: {listed(waiting)}.",)
        return Exported(count, "", {}, warnings, book.rule)
    columns = list(_lms_columns(book, request))
    done = write_gradebook(lms, request.to, columns)
    left_out = {
        f"{reason} for {column.name}": students
        for column in book.columns
        for reason, students in without_grades(column.grades).items()
        if reason != "excused"
    }
    rule = book.rule if len(columns) > len(book.columns) else ""
    warnings = done.warnings + warnings
    return replace(done, left_out=left_out | done.left_out, warnings=warnings, rule=rule)


def term_csv(book: Gradebook) -> bytes:
    """Moodle refuses a file with words among its scores, so the last column has the reasons."""
    about = ["id", "name", "email", "username"]
    header = [*about, *(as_plain_cell(column.name) for column in book.columns), "total_percent"]
    rows: list[list[object]] = [[*header, "missing", "dropped", "slip_days_left", "arithmetic"]]
    rows[0].append("no_score")
    for line in book.lines:
        student, left = line.student, line.slip_days_left
        missing = [cell.column.name for cell in line.cells if cell.state == "missing"]
        texts = [student.id, student.name, student.email, student.username]
        texts += [", ".join(missing), ", ".join(line.so_far.dropped), _arithmetic(line)]
        texts.append(", ".join(f"{c.column.name} {c.state}" for c in line.cells if c.score is None))
        texts = [as_plain_cell(one_line(text)) for text in texts]
        scores = [cell.score for cell in line.cells]
        rows.append([*texts[:4], *scores, line.percent, *texts[4:6], left, *texts[6:]])
    return csv_bytes(rows)


def _arithmetic(line: Line) -> str:
    if line.waits_for:
        return f"Waits for {', '.join(line.waits_for)}. So far: {line.so_far.arithmetic or 'none'}"
    return line.so_far.arithmetic


def _lms_columns(book: Gradebook, request: ExportRequest) -> Iterator[ColumnGrades]:
    titles = {column.name: column.lms_title for column in book.columns}
    pairs = [text.partition("=") for text in request.columns]
    if all(equals and name in (*titles, TOTAL) for name, equals, _ in pairs):
        titles |= {name: title for name, _, title in pairs}
    elif len(pairs) == len(titles):
        titles = dict(zip(titles, request.columns, strict=True))
    else:
        raise UserError(
            "Give --column once for each exercise, in order, or write each as EXERCISE=TITLE. "
            f"The exercises are: {listed(titles, 50)}."
        )
    for column in book.columns:
        yield ColumnGrades(column.grades, titles.pop(column.name), request.scale)
    if titles:
        yield ColumnGrades([_as_grade(book, line) for line in book.lines], titles[TOTAL], True)


def _as_grade(book: Gradebook, line: Line) -> Grade:
    """The total, as the result of an exercise of 100 points."""
    return line.student, msgspec.structs.replace(
        book.columns[0].grades[0][1],
        exercise=TOTAL,
        status="pending" if line.percent is None else "graded",
        score=line.percent or 0,
        max_points=100,
        adjustments=(),
        attention="",
    )
