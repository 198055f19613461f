"""Writing a result as an email, with a hash of what it says."""

import hashlib
import re
from pathlib import Path

from markupsafe import Markup
from msgspec.structs import replace

from grader.mail.message import Email, Mailbox
from grader.report.render import render_html, render_text
from grader.scores.result import Result


def templates_folder(course: Path | None) -> Path | None:
    """The instructor's own templates: in the `--course` folder, or else the current one."""
    folders = (folder.resolve() / "templates" for folder in (course, Path()) if folder)
    return next((folder for folder in folders if folder.is_dir()), None)


def report_email(result: Result, to: Mailbox, templates: Path | None, note: str = "") -> Email:
    """`note` is shown to the student, but is no part of what the report says."""
    score = f"{result.score}/{result.max_points}"
    subject = f"{result.title}: {'not graded' if result.status == 'missing' else score}"
    shown = replace(result, notes=(note, *result.notes)) if note else result
    text, page = render_text(shown, templates=templates), render_html(shown, templates=templates)
    return Email(result.student.id, to, subject, text, page, _digest(result, templates))


def _digest(result: Result, templates: Path | None) -> str:
    """Layout, hashes and versions are left out, so an upgrade or a regrade sends nothing again."""
    bare = replace(
        result,
        files=dict.fromkeys(result.files, ""),
        versions=dict.fromkeys(result.versions, ""),
        protections=(),
    )
    page = re.sub(r"(?is)<head\b.*?</head>", "", render_html(bare, templates=templates))
    words = [str(result.score), *render_text(bare, templates=templates).split()]
    words.append(Markup(page).striptags())
    return hashlib.sha256(" ".join(words).encode("utf-8", "replace")).hexdigest()
