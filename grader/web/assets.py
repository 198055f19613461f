"""The style sheet, the scripts and the icon. The site shares some with the static pages."""

import hashlib
from functools import cache
from pathlib import Path

from flask import Response, abort, url_for

from grader.report.pages import FOLDER
from grader.web.routes import EVERYONE, Routes

routes = Routes("assets")

_OWN = Path(__file__).with_name("static")
_SHARED_STYLES = [FOLDER / name for name in ("page.css", "tables.css", "code.css")]
_FILES = {
    "site.css": ("text/css", [*_SHARED_STYLES, _OWN / "site.css"]),
    "site.js": ("text/javascript", [_OWN / "site.js"]),
    "drafts.js": ("text/javascript", [_OWN / "drafts.js"]),
    "marking.js": ("text/javascript", [_OWN / "marking.js"]),
    "lti.js": ("text/javascript", [_OWN / "lti.js"]),
    "table.js": ("text/javascript", [FOLDER / "table.js"]),
    "icon.svg": ("image/svg+xml", [_OWN / "icon.svg"]),
}


@routes.page("/static/<name>", EVERYONE)
def file(name: str) -> Response:
    if name not in _FILES:
        abort(404)
    keep = {"Cache-Control": "public, max-age=86400"}
    return Response(_content(name)[0], mimetype=_FILES[name][0], headers=keep)


def asset(name: str) -> str:
    """Its address, which changes with its content."""
    return url_for("assets.file", name=name, v=_content(name)[1])


@cache
def _content(name: str) -> tuple[bytes, str]:
    data = b"\n".join(path.read_bytes() for path in _FILES[name][1])
    return data, hashlib.sha256(data).hexdigest()[:8]
