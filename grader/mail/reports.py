"""Writing a result as an email, and telling whether a student has had that report already.

An email has two hashes. Its digest is of its words, so a change of wording makes a new report.
Its basis is of the grade, the work and the instructor's templates, and names the release that wrote
it. Another release uses other words, so its reports are compared by their basis instead.
"""

import hashlib
import re
from pathlib import Path

from markupsafe import Markup
from msgspec.structs import replace

from grader.base.files import read_tree
from grader.grading.grader import engine_digest
from grader.mail.message import Email, Mailbox
from grader.record.mail_log import MailLog, Row
from grader.record.record import Record
from grader.report.render import render_as_first_released, render_html, render_text
from grader.scores.result import Result


def templates_folder(course: Path | None) -> Path | None:
    """The instructor's own templates: in the `--course` folder, or else the current one."""
    folders = (folder.resolve() / "templates" for folder in (course, Path()) if folder)
    return next((folder for folder in folders if folder.is_dir()), None)


def report_email(result: Result, to: Mailbox, templates: Path | None, note: str = "") -> Email:
    """`note` is shown to the student, but is no part of what the report says."""
    score = f"{result.score}/{result.max_points}"
    others = {"missing": "not graded", "excused": "excused", "pending": "checked, not marked yet"}
    subject = f"{result.title}: {others.get(result.status, score)}"
    shown = replace(result, notes=(note, *result.notes)) if note else result
    text, page = render_text(shown, templates=templates), render_html(shown, templates=templates)
    bare = _without_hashes(result)
    digest = _digest(result, render_text(bare, templates), render_html(bare, templates))
    basis = f"{engine_digest()[:16]}:{_facts(result, templates)}"
    return Email(result.student.id, to, subject, text, page, digest, basis)


def is_same_report(logged: Row, email: Email) -> bool:
    (their_release, _, theirs), (release, _, ours) = (
        b.partition(":") for b in (logged.basis, email.basis)
    )
    return logged.digest == email.digest or (their_release != release and theirs == ours)


def recognise_old_reports(record: Record, templates: Path | None) -> None:
    """Give a basis to each report from the first release that still says what the record does.

    Call it before a regrade, which replaces the results that those reports were written from.
    """
    log = MailLog(record)
    old = log.without_basis()
    students = record.students() if old else []
    by_id, by_address = {s.id: s for s in students}, {s.email: s for s in students}
    with record.transaction():
        for number, id, address, digest in old:
            if student := by_id.get(id) or by_address.get(address):
                result = record.result(student)
                rendered = render_as_first_released(_without_hashes(result), templates)
                if digest == _digest(result, *rendered):
                    log.set_basis(number, f"first:{_facts(result, templates)}")


def _without_hashes(result: Result) -> Result:
    files, versions = dict.fromkeys(result.files, ""), dict.fromkeys(result.versions, "")
    return replace(result, files=files, versions=versions, protections=(), rows_total=0)


def _digest(result: Result, text: str, page: str) -> str:
    """Only the words count, and not their layout."""
    body = Markup(re.sub(r"(?is)<head\b.*?</head>", "", page)).striptags()
    words = " ".join([str(result.score), *text.split(), body])
    return hashlib.sha256(words.encode("utf-8", "replace")).hexdigest()


def _facts(result: Result, templates: Path | None) -> str:
    facts = (
        (result.status, result.score, result.max_points, result.files, result.feedback),
        [(check.id, check.points) for check in result.checks if check.points != check.max_points],
        [(a.kind, a.points, a.reason if a.kind == "manual" else "") for a in result.adjustments],
        read_tree(templates) if templates else {},
    )
    # Added only where there are any, so that earlier releases' hashes still fit.
    more = [part for part in (result.comments, result.slip_days) if part]
    return hashlib.sha256(ascii((*facts, *more)).encode("ascii")).hexdigest()
