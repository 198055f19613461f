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

from grader.grading.grader import engine_digest
from grader.mail.message import Email, Mailbox
from grader.record.mail_log import Row
from grader.report.basis import report_facts
from grader.report.render import render_html, render_text
from grader.scores.result import Result


def report_email(result: Result, to: Mailbox, templates: Path | None, note: str = "") -> Email:
    """`note` is shown to the student, but is no part of what the report says."""
    score = f"{result.score}/{result.max_points}"
    others = {"missing": "not graded", "excused": "excused", "pending": "checked, not marked yet"}
    subject = f"{result.title}: {others.get(result.status, score)}"
    shown = replace(result, notes=(note, *result.notes)) if note else result
    text, page = render_text(shown, templates=templates), render_html(shown, templates=templates)
    bare = _without_hashes(result)
    digest = _digest(result, render_text(bare, templates), render_html(bare, templates))
    basis = f"{engine_digest()[:16]}:{report_facts(result, templates)}"
    return Email(result.student.id, to, subject, text, page, digest, basis)


def is_same_report(logged: Row, email: Email) -> bool:
    (their_release, _, theirs), (release, _, ours) = (
        b.partition(":") for b in (logged.basis, email.basis)
    )
    return logged.digest == email.digest or (their_release != release and theirs == ours)


def _without_hashes(result: Result) -> Result:
    files, versions = dict.fromkeys(result.files, ""), dict.fromkeys(result.versions, "")
    return replace(result, files=files, versions=versions, protections=(), rows_total=0)


def _digest(result: Result, text: str, page: str) -> str:
    """Only the words count, and not their layout."""
    body = Markup(re.sub(r"(?is)<head\b.*?</head>", "", page)).striptags()
    words = " ".join([str(result.score), *text.split(), body])
    return hashlib.sha256(words.encode("utf-8", "replace")).hexdigest()
