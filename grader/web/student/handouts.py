"""An exercise's handout as a page, and its bundle."""

import io
import threading

import pygments
from flask import send_file
from markdown_it import MarkdownIt
from markupsafe import Markup
from pygments.formatters.html import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from werkzeug.wrappers import Response

from grader.author.bundle import student_bundle
from grader.classroom.current import CurrentExercise
from grader.text import decode
from grader.web.context import exercise, page, term
from grader.web.routes import MEMBERS, Routes

routes = Routes("handouts", "/exercises/<name>")

_making = threading.Lock()
_made: dict[str, tuple[CurrentExercise, bytes, Markup]] = {}  # by OUT


@routes.page("/handout", MEMBERS)
def handout(name: str) -> str:
    live = exercise(name)
    return page("student/handout", live=live, handout=_materials(live)[1])


@routes.page("/bundle.zip", MEMBERS)
def bundle(name: str) -> Response:
    live = exercise(name)
    data, file = io.BytesIO(_materials(live)[0]), f"{live.exercise.name}.zip"
    return send_file(data, "application/zip", as_attachment=True, download_name=file)


def _materials(live: CurrentExercise) -> tuple[bytes, Markup]:
    """Making the bundle raises if it or the handout gives an answer away, so both wait for it."""
    with _making:
        if _made.get(str(live.out), [None])[0] is not live:
            data = student_bundle(live.exercise, term().settings)
            text, _ = decode((live.exercise.folder / "README.md").read_bytes())
            _made[str(live.out)] = live, data, _as_html(text)
        return _made[str(live.out)][1:]


def _as_html(text: str) -> Markup:
    """HTML in it stays text, and a picture becomes a link, so nothing comes from another host."""
    markdown = MarkdownIt("js-default", {"highlight": _highlighted}).disable("image")
    html = markdown.render(text).replace(' style="text-align:', ' class="align-')
    html = html.replace("<table>", '<div class="scroll" tabindex="0"><table>')
    return Markup(html.replace("</table>", "</table></div>"))


def _highlighted(code: str, language: str, attributes: str) -> str:
    if language not in ("python", "py", "pycon"):
        return ""
    lexer = get_lexer_by_name("pycon" if code.startswith(">>>") else "python")
    return pygments.highlight(code, lexer, HtmlFormatter(nowrap=True))
