"""Bringing a whole term's reports up to date, and writing its page."""

from pathlib import Path

from grader.base.files import write_file
from grader.classroom.publishing import publish_reports
from grader.report.pages import render_page
from grader.term.gradebook import Gradebook, GradebookChoices, read_gradebook
from grader.term.term import open_records, require_term, settle_all, term_settings

PAGE = "term.html"


def publish_term(term: Path, course: Path | None) -> Gradebook:
    require_term(term)
    with open_records([term]) as records:
        settle_all(records)
        book = read_gradebook(records, term_settings([term], records, course), GradebookChoices())
        for record in records:
            with record.transaction():  # one commit, not one for each student
                publish_reports(record, record.students())
    write_file(term / PAGE, render_page("term.html.j2", book=book, name=term.resolve().name))
    return book
