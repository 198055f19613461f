"""Static pages for staff. Each is one file that works offline."""

from functools import cache
from pathlib import Path
from urllib.parse import quote

import jinja2

from grader.text import plural, printable

FOLDER = Path(__file__).with_name("templates") / "pages"
FILTERS = {"plural": plural, "segment": lambda text: quote(str(text), safe="")}


def render_page(template: str, **values: object) -> str:
    return printable(_environment().get_template(template).render(**values))


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(FOLDER),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
        auto_reload=False,
    )
    environment.filters.update(FILTERS)
    return environment
