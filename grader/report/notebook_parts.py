"""What a notebook holds beside code, made safe to show: text cells, outputs and pictures."""

import base64
import binascii
import hashlib
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup, escape

from grader.base.ipynb import SavedCell, output_text, saved_text
from grader.text import printable, shorten

_MOST_OUTPUTS, _LONGEST_OUTPUT, _MOST_OUTPUT_LINES = 20, 5000, 60
_MOST_PIXELS = 30_000_000
_STARTS = {b"\x89PNG\r\n\x1a\n": "image/png", b"\xff\xd8\xff": "image/jpeg"}
_COLOURS = re.compile(r"\x1b\[[0-9;]{0,40}[A-Za-z]")
_PICTURE = re.compile(  # pasted in Colab, or in Jupyter
    r"!\[[^\]\n]{0,200}\]\((?:data:image/\w+;base64,([\w+/=]+)|attachment:([^)\n]{1,200}))\)"
)
_REMARK = re.compile(r"<!-- *(BEGIN|END) \w+ *-->")  # otter's, which Jupyter does not show
_FORMULA = re.compile(r"\$\$[^$]{1,2000}\$\$|\$(?! )[^$\n]{1,500}(?<! )\$")


class Picture(NamedTuple):
    kind: str  # its media type
    data: bytes

    @property
    def key(self) -> str:
        return hashlib.sha256(self.data).hexdigest()[:20]

    @property
    def data_url(self) -> str:
        return f"data:{self.kind};base64,{base64.b64encode(self.data).decode('ascii')}"


class Output(NamedTuple):
    """One that Jupyter saved. If it has neither part, it cannot be shown."""

    text: str = ""
    picture: Picture | None = None


class Block(NamedTuple):
    """A paragraph, heading, list or table of a text cell."""

    line: int  # where it starts
    html: Markup
    pictures: list[Picture]


def outputs_of(cell: SavedCell) -> list[Output]:
    found: list[Output] = []
    for saved in cell.outputs[:1000]:
        data = saved.get("data") if isinstance(saved, dict) else None
        if picture := _picture_in(data):
            found.append(Output(picture=picture))
        elif (text := _plain(output_text(saved))) and found and found[-1].text:
            found[-1] = Output(f"{found[-1].text}\n{text}")
        else:
            found.append(Output(text))
    shown = [one._replace(text=_plain(one.text)) for one in found[:_MOST_OUTPUTS]]
    return shown + [Output()] * (len(found) > _MOST_OUTPUTS or len(cell.outputs) > 1000)


def pictures_of(cell: SavedCell) -> Iterator[Picture]:
    yield from (output.picture for output in outputs_of(cell) if output.picture)
    yield from (picture for pictures in _lines(cell)[1] for picture in pictures)


class TextCells:
    """Renders the text cells of one notebook, which share a limit on the work that they make."""

    def __init__(self) -> None:
        self._budget = 150_000  # characters, and cells of tables

    def blocks(self, cell: SavedCell) -> list[Block]:
        lines, pictures = _lines(cell)
        text = "\n".join(lines)
        self._budget -= len(text) + len(lines) * max(line.count("|") for line in lines)
        if cell.kind == "markdown" and self._budget > 0:
            found = _rendered(text)
        else:
            found = {n: escape(shorten(line, 5000)) for n, line in enumerate(lines)}
        starts = list(found := found or {0: Markup()})
        return [
            Block(start + 1, found[start], [p for line in pictures[start:end] for p in line])
            for start, end in zip(starts, [*starts[1:], len(lines)], strict=True)
        ]


def _lines(cell: SavedCell) -> tuple[list[str], list[list[Picture]]]:
    """The cell's lines, and the pictures that were taken out of each."""
    pictures: list[list[Picture]] = []
    count = 0

    def take(found: re.Match[str]) -> str:
        nonlocal count
        count += 1
        saved = {"image/png": found[1]} if found[1] else cell.attachments.get(found[2])
        picture = _picture_in(saved) if count <= _MOST_OUTPUTS else None
        pictures[-1] += [picture] if picture else []
        return "(a picture)" if picture else "(a picture that cannot be shown here)"

    lines = []
    for line in cell.source.split("\n"):
        pictures.append([])
        lines.append(printable(_REMARK.sub("", _PICTURE.sub(take, line))))
    return lines, pictures


def _rendered(text: str) -> dict[int, Markup]:
    """By the index of the line where each block starts."""
    groups: dict[int, list[Token]] = {}
    for token in _MARKDOWN.parse(text):
        if token.level == 0 and token.map:
            group = groups.setdefault(token.map[0], [])
        token.attrs.pop("style", None)  # of a table's cell: the site allows none
        if token.type.startswith("heading"):  # the page has headings of its own
            token.attrs, token.tag = {"class": f"title {token.tag}"} if token.map else {}, "p"
        group.append(token)
    render = _MARKDOWN.renderer.render
    return {start: Markup(render(group, _MARKDOWN.options, {})) for start, group in groups.items()}


def _formula(state: StateInline, silent: bool) -> bool:
    """It is shown as it was typed, so that its stars and underscores are not taken for emphasis."""
    if not (found := _FORMULA.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("code_inline", "code", 0).content = found[0]
    state.pos = found.end()
    return True


# HTML, links and pictures from elsewhere stay text.
_MARKDOWN = MarkdownIt("js-default", {"maxNesting": 20})
_MARKDOWN.disable(["image", "link", "autolink", "reference"])
_MARKDOWN.inline.ruler.before("escape", "formula", _formula)


def _picture_in(data: Any) -> Picture | None:
    """Only a PNG or a JPEG, by its own first bytes."""
    for kind in _STARTS.values() if isinstance(data, dict) else ():
        try:
            content = base64.b64decode(saved_text(data.get(kind)))
        except (binascii.Error, ValueError):
            continue
        found = next((kind for start, kind in _STARTS.items() if content.startswith(start)), "")
        width, height = (int.from_bytes(content[at : at + 4], "big") for at in (16, 20))
        if found and (found != "image/png" or width * height <= _MOST_PIXELS):
            return Picture(found, content)
    return None


def _plain(text: str) -> str:
    """As a terminal leaves it, without colours, and without the middle of a long one."""
    lines = _COLOURS.sub("", text).rstrip("\n").split("\n")
    if (more := len(lines) - _MOST_OUTPUT_LINES) > 1:
        lines[_MOST_OUTPUT_LINES - 15 : -15] = [f"... {more:,} more lines ..."]
    shown = "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines)
    return printable(shorten(shown, _LONGEST_OUTPUT))
