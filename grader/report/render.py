"""A student's report, as text and as HTML that is fit for mail and a phone."""

import re
import textwrap
from functools import cache
from pathlib import Path

import jinja2
from markupsafe import Markup

from grader.base.errors import UserError
from grader.base.files import write_file
from grader.report import outline
from grader.scores.result import Result
from grader.text import one_line, plural, printable

TEXT_WIDTH = 88


def render_text(result: Result, templates: Path | None = None, width: int = TEXT_WIDTH) -> str:
    return _render("report.txt.j2", result, templates, width=width)


def render_html(result: Result, templates: Path | None = None) -> str:
    return _render("report.html.j2", result, templates)


def write_reports(result: Result, folder: Path, private: bool = False) -> None:
    write_file(folder / "report.html", render_html(result), private)
    write_file(folder / "report.txt", render_text(result), private)
    write_file(folder / "result.json", result.to_json(), private)


@cache
def environment(templates: Path | None = None) -> jinja2.Environment:
    """Our templates, behind any of the same name in `templates`. Each is compiled once."""
    folders = [folder for folder in (templates, Path(__file__).with_name("templates")) if folder]
    jinja = jinja2.Environment(
        loader=jinja2.FileSystemLoader(folders, encoding="utf-8-sig"),
        autoescape=lambda name: ".html" in (name or ""),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    jinja.filters.update(one_line=one_line, plural=plural, paragraph=paragraph)
    jinja.filters.update(prompted=outline.prompted, pasteable=outline.pasteable)
    jinja.filters.update(with_code=with_code)
    return jinja


def _render(name: str, result: Result, templates: Path | None, **values: object) -> str:
    result = result.for_student()
    try:
        template = environment(templates).get_template(name)
        return printable(template.render(result=result, outline=outline.outline(result), **values))
    except Exception as error:
        if templates is None:
            raise
        line = f", line {error.lineno}" if isinstance(error, jinja2.TemplateSyntaxError) else ""
        raise UserError(
            f"{templates / name}{line}: {error}. Correct the template, or remove it to use ours."
        ) from error


def with_code(text: str) -> Markup:
    """As HTML, with what stands between backticks shown as code."""
    code = Markup('<code style="font:90% Consolas,Menlo,monospace;font-weight:bold">{}</code>')
    parts = re.split(r"`([^`\n]+)`", text)
    return Markup().join(code.format(part) if n % 2 else part for n, part in enumerate(parts))


def paragraph(text: str, width: int, indent: int = 0, first: str = "") -> str:
    """Wrap prose. Lines that start with a space are code, and stay as they are."""
    margin = " " * indent
    lines = []
    for line in text.split("\n"):
        wrapped = textwrap.wrap(
            line, width - indent, break_long_words=False, break_on_hyphens=False
        )
        lines += [line] if line.startswith(" ") else wrapped
    return first.ljust(indent) + f"\n{margin}".join(lines)
