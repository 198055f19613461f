"""A notebook is shown as its cells, and nothing in it can act on the page."""

import json
import random
from html.parser import HTMLParser

import pytest
from notebooks import RIGHT, code, encoded_png, notebook, printed, shown, text, work

from grader.classroom.progress import code_changes
from grader.course.notebook.converting import as_python
from grader.report.code import code_view, graded_file, render_code
from grader.scores.result import Cause, CheckResult, Comment, Person, Result

HOSTILE = [
    "<script>alert(1)</script>",
    "<img src=x onerror=alert(1)>",
    "![far](https://example.invalid/a.png)",
    "[go](javascript:alert(1)) [go](https://example.invalid) <https://example.invalid>",
    "![svg](data:image/svg+xml;base64,PHN2Zz4=)",
    '```"><script>\nx\n```',
    "| a | b |\n|:-:|--:|\n| <b> | $<i>$ |",
    *("# ", "> ", "- ", "\n", "\n\n", "    ", "`", "$", "*", "\ud800", "\0", "===", "[a]: b"),
]


def result(*comments, cause=None):
    check = CheckResult("t", "T", "C", "failed", 0, 1)
    return Result(
        **{"exercise": "e", "title": "T", "student": Person("1"), "status": "graded"},
        **{"points": 0, "max_points": 1, "score": 0, "comments": comments},
        **{"checks": (check,), "causes": (cause,) if cause else ()},
    )


def tags_in(page):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(page.partition("<main>")[2])
    return found


def test_nothing_of_a_students_becomes_markup():
    dice = random.Random(1)
    texts = HOSTILE + ["".join(dice.choices(HOSTILE, k=6)) for _ in range(150)]
    outputs = [shown(text_html=HOSTILE[0]), shown(image_png="PHN2Zz4="), printed(HOSTILE[1])]
    outputs += [shown(image_png=encoded_png(50_000, 50_000)), 7, {"data": 7}, {"text": {}}]
    cells = [*map(text, texts), code(HOSTILE[0], *outputs)]
    data = json.dumps({"cells": cells}).encode()
    found = tags_in(render_code(result(), {"hw.ipynb": data}))
    assert not {"script", "img", "a", "i", "svg"} & {tag for tag, _ in found}
    assert {name for _, attributes in found for name in attributes} <= {
        *("class", "data-cell", "tabindex")
    }
    assert sum("data-cell" in attributes for _, attributes in found) == len(cells)


def test_text_outputs_and_pictures_are_shown():
    pasted = text("![a](attachment:a.png)", attachments={"a.png": {"image/png": encoded_png()}})
    plot = code("plot()", printed("\x1b[31m10%\r100%\n"), shown(image_png=encoded_png()))
    data = notebook(text("**Since** $a*b*c$"), pasted, plot)
    page = render_code(result(), {"hw.ipynb": data})
    assert "<strong>Since</strong> <code>$a*b*c$</code>" in page and ">100%</pre>" in page
    assert page.count('<img src="data:image/png;base64,') == 2 and "saved output" in page


CAUSE = Cause(("t",), 1, "Wrong", "hw.ipynb", 2, cell=3)


def test_a_remark_stands_at_its_cell_and_line():
    comment = Comment("Why?", "hw.ipynb", 4, cell=4)
    view = code_view(result(comment, cause=CAUSE), {"hw.ipynb": work(RIGHT, "One\n\nTwo\nThree")})
    places = [(line.cell, line.number) for line in view.files[0].lines if line.remarks]
    assert places == [(3, 2), (4, 3)] and not view.remarks


def test_an_attempt_that_was_stored_without_its_notebook_is_shown_as_before():
    files = {"hw.py": as_python("hw.ipynb", work()).source.encode()}
    [file] = code_view(result(Comment("Why?", "hw.py", 3), cause=CAUSE), files).files
    assert [line.number for line in file.lines if line.remarks] == [3, 7]
    alike = graded_file("hw.py", files["hw.py"], {7})
    marked = [(line.cell, line.number) for c in alike.cells for line in c.lines if line.marked]
    assert (alike.name, marked) == ("hw.ipynb", [(3, 2)])


@pytest.mark.parametrize("name", ["hw.ipynb", "hw (1).ipynb"])
def test_changes_are_shown_by_cell(name):
    lines = code_changes({"hw.ipynb": work(RIGHT, "No.")}, {name: work(RIGHT, "Yes.")})
    assert lines[-3:] == [
        ("file", None, f"{name}, cell 4"),
        ("removed", None, "No."),
        ("added", 1, "Yes."),
    ]
