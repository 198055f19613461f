import json

import pytest
import toy
from msgspec.structs import replace

from grader.judge.session.explain import contrast
from grader.report.render import render_html, render_text
from grader.scores.result import Person

MARKUP = "<img src=x onerror=alert(1)><script>document.title='owned'</script>"
HOSTILE = toy.RIGHT + f"def perimeter(a, b):\n    print({MARKUP!r}, '\\x1b[2J\\ud800', 'w' * 300)\n"


@pytest.fixture(scope="module")
def hostile(grade):
    return replace(grade(HOSTILE), student=Person("x", f"{MARKUP}\nScore: 10 / 10\x1b[1m"))


def test_the_score_comes_first_and_student_text_stays_text(hostile):
    text = render_text(hostile)
    assert [line for line in text.splitlines() if line.startswith("Score")] == ["Score: 6 / 10"]
    assert text.startswith("Score") and "\x1b" not in text and "\\x1b[2J" in text
    assert "Return the answer; printing it is not enough" in text


@pytest.mark.parametrize("width", [360, 1280])
def test_the_html_in_a_browser(hostile, page, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.set_content(render_html(hostile))
    assert page.inner_text("body").strip().startswith("6 / 10")
    assert page.inner_text("body").count(MARKUP) == 3  # the name, the line, and the error
    assert page.locator("img, script").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_long_values_are_cut_around_their_first_difference():
    expected, actual = contrast("a" * 999 + "RIGHT" + "z" * 999, "a" * 999 + "WRONG" + "z" * 999)
    assert "RIGHT" in expected and "WRONG" in actual and len(actual) < 320


def test_grade_writes_the_same_number_everywhere(cli, toy_course, tmp_path):
    source = toy.RIGHT + "\n\ndef perimeter(width, height):\n    return '7♦'\n"
    (tmp_path / "Zoë").mkdir()
    (tmp_path / "Zoë/shapes.py").write_text(source, encoding="utf-8")
    out, console = tmp_path / "out", {"PYTHONIOENCODING": "cp1252"}
    arguments = ("grade", "shapes", tmp_path / "Zoë", "--course", toy_course)
    done = cli(*arguments, "--json", "--out", out, env=console)
    result = json.loads(done.stdout)
    assert (done.returncode, result["score"], result["student"]["id"]) == (0, 6, "Zoë")
    assert (out / "result.json").read_text(encoding="utf-8") == done.stdout
    for name in ("report.txt", "report.html"):
        report = (out / name).read_text(encoding="utf-8")
        assert "6 / 10" in report and "7♦" in report
    assert r"'7\u2666'" in cli(*arguments, env=console).stdout


def test_exit_codes(cli, toy_course, tmp_path):
    refused = cli("grade", "shapes", tmp_path, "--course", toy_course)
    assert refused.returncode == 1 and "has no shapes.py" in refused.stdout
    misspelt = cli("grade", "shape", tmp_path, "--course", toy_course)
    assert misspelt.returncode == 2 and "Did you mean shapes?" in misspelt.stderr
    assert cli("list", "--course", toy_course).stdout.split() == [
        "shapes",
        "10",
        "points",
        "Shapes",
    ]
