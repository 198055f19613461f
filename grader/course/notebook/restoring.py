"""A student's cells as otter and nbgrader take them: with the tests' places, and no edited test."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from grader.base.cells import CHECK_CALL, TEST_MARK, code_lines
from grader.base.ipynb import SavedCell, written_digest
from grader.course.suite import Cells
from grader.text import listed


def restored(saved: Sequence[SavedCell], fixed: Cells) -> list[SavedCell]:
    """Every cell keeps its number. Of cells with one id the last counts, as in nbgrader."""
    places = {str(_part(c, "nbgrader").get("grade_id")): n for n, c in enumerate(saved)}
    places = {id: places[id] for id in fixed.ids if id in places}
    for id, released in fixed.tests.items():  # a copy of the notebook may have lost the ids
        if id not in places and (lines := code_lines(released)):
            alike = (n for n, cell in enumerate(saved) if code_lines(cell.source) == lines)
            if free := [n for n in alike if n not in places.values()]:
                places[id] = free[0]
    code = [_code(cell) for cell in saved]
    for id, place in places.items():
        code[place] = "" if id in fixed.tests else fixed.locked.get(id, code[place])
    tests = [_listed(_part(cell, "otter").get("tests")) for cell in saved]
    for number, id in enumerate(fixed.ids):
        # A test cell that was deleted runs just above the next cell that is left.
        below = (places[other] - (other != id) for other in fixed.ids[number:] if other in places)
        if id in fixed.tests and (place := next(below, -1)) >= 0:
            tests[place].append(id)
    placed = {name for text in code for name in CHECK_CALL.findall(text)}.union(*tests)
    digests = {written_digest([cell])[:12]: number for number, cell in enumerate(saved)}
    for name, digest in fixed.below.items():  # likewise, if a cell that calls the test is gone
        if name not in placed and digests.get(digest):
            tests[digests[digest] - 1].append(name)
    texts = (
        "\n".join([text, *(f"{TEST_MARK}{name}" for name in names)]).removeprefix("\n" * (not text))
        for text, names in zip(code, tests, strict=True)
    )
    return [
        cell._replace(kind="code", source=text) if text or cell.kind == "code" else cell
        for cell, text in zip(saved, texts, strict=True)
    ]


def with_landmarks(fixed: Cells, starter: Sequence[SavedCell]) -> Cells:
    """With what finds each test's place again, if a student removes the cell that calls it."""
    digests = [written_digest([cell])[:12] for cell in starter]
    below = {
        name: digest
        for cell, digest in zip(starter, digests[1:], strict=False)
        for name in (*CHECK_CALL.findall(_code(cell)), *_listed(_part(cell, "otter").get("tests")))
        if digests.count(digest) == 1
    }
    return replace(fixed, below=below)


def overruled(saved: Sequence[SavedCell], fixed: Cells) -> list[str]:
    """A note on the student's changes to locked cells and tests, if there are any."""
    given = fixed.locked | fixed.tests
    cells = {str(_part(cell, "nbgrader").get("grade_id")): cell for cell in saved}
    changed = (
        c
        for id, c in cells.items()
        if id in given and code_lines(c.source) != code_lines(given[id])
    )
    numbers = listed(str(number) for number in sorted(cell.number for cell in changed))
    text = (
        "Changes to locked cells and to tests do not count. Put your code in a cell of your own, "
        f"not in cell {numbers}."
    )
    return [text] if numbers else []


def _code(cell: SavedCell) -> str:
    is_ignored = "otter_ignore" in _listed(cell.metadata.get("tags"))
    is_ignored |= bool(_part(cell, "otter").get("ignore"))
    return cell.source if cell.kind == "code" and not is_ignored else ""


def _part(cell: SavedCell, key: str) -> dict[str, Any]:
    return found if isinstance(found := cell.metadata.get(key), dict) else {}


def _listed(value: object) -> list[str]:
    texts = value if isinstance(value, list) else []
    return [text for text in texts if isinstance(text, str) and text.isprintable()]
