"""Beginners' slips under the tests that courses have: the line, and what is said of it."""

import pytest
from adopting import adopted  # noqa: F401

from grader.report.render import render_html, render_text

SCRIPT = """
def grade_of(points):
    if points < 10:
        return "fail"
    return "pass"

file_name = input("File: ")
with open(file_name) as file:
    rows = file.readlines()
best = 0
passed = 0
for row in rows[1:]:
    words = row.split()
    if words and words[0] != "#":
        points = int(words[1])
        if points > best:
            best = points
        if grade_of(points) == "pass":
            passed = passed + 1
print(f"Best: {best}")
print(f"Passed: {passed / 4 * 100:.0f}%")
"""
SCRIPT_TESTS = """
import importlib, sys, unittest
from io import StringIO
from unittest.mock import patch

def run():
    sys.modules.pop("marks", None)
    with patch("builtins.input", side_effect=["marks.txt"]), patch("sys.stdout", StringIO()) as out:
        importlib.import_module("marks")
    return out.getvalue().splitlines()

class Marks(unittest.TestCase):
    def test_marks(self):
        with open("marks.txt", "w") as file:
            file.write("name points\\nAl 12\\nBo 30\\n\\nCy 4\\nDi 11\\n")
        try:
            output = run()
        except Exception:
            self.fail("\\x1b[31mMake sure that it runs.\\x1b[0m")
        expected = "Best: 30|Passed: 75%".split("|")
        self.assertEqual(len(expected), len(output))
        self.assertEqual(expected, output)
"""
LIBRARY = """
class Clock:
    def __init__(self):
        self.seconds = self.minutes = 0

    def tick(self):
        self.seconds += 1
        if self.seconds == 60:
            self.seconds = 0
            self.minutes += 1

    def label(self):
        return "clock"

class Alarm(Clock):
    def label(self):
        return "alarm"

    def plain_label(self):
        return super().label()

def add_zero(numbers):
    numbers.append(0)

def split(numbers):
    small = []
    large = []
    for number in numbers:
        if number < 10:
            small.append(number)
        else:
            large.append(number)
    return {"small": small, "large": large}

def mean(numbers):
    total = sum(numbers)
    return total / len(numbers)

def oldest(people):
    age = 0
    for person in people:
        if person[1] > age:
            age = person[1]
    person = [one for one in people if one[1] == age][0]
    return person

def count_up():
    for number in range(3):
        print(number)

def names_in(path):
    with open(path) as file:
        next(file)
        names = []
        for row in file:
            names.append(row.strip())
    return names

def title(text):
    little = ["on", "the"]
    words = text.split()
    for place, word in enumerate(words):
        if place == len(words) - 1 or word not in little:
            words[place] = word.capitalize()
    return " ".join(words)
"""
LIBRARY_TESTS = """
from things import *

def test_clock():
    clock = Clock()
    for _ in range(60):
        clock.tick()
    assert clock.minutes * 100 + clock.seconds == 100
    for _ in range(600):
        clock.tick()
    assert clock.minutes == 11
def test_labels():
    assert (Alarm().label(), Alarm().plain_label()) == ("alarm", "clock")
def test_add_zero():
    add_zero(numbers := [1])
    assert numbers == [1, 0]
def test_split():
    assert split([3, 40, 5]) == {"small": [3, 5], "large": [40]}
def test_mean():
    assert isinstance(mean([1, 2]), float)
    assert mean([1, 2, 6]) == 3
def test_oldest():
    assert oldest([("a", 3), ("b", 9), ("c", 4)]) == ("b", 9)
def test_count_up(capsys):
    count_up()
    assert capsys.readouterr().out == "0\\n1\\n2\\n"
def test_names_in(tmp_path):
    (path := tmp_path / "names.txt").write_text("name\\nAl\\nBo\\n")
    assert names_in(path) == ["Al", "Bo"]
def test_title():
    assert title("tea and cake for two goes on") == "Tea And Cake For Two Goes On"
"""


@pytest.fixture(scope="module")
def script(adopted):  # noqa: F811
    return adopted({"marks.py": SCRIPT, "test_marks.py": SCRIPT_TESTS}, locate=True, mutants=False)


@pytest.fixture(scope="module")
def library(adopted):  # noqa: F811
    files = {"things.py": LIBRARY, "test_things.py": LIBRARY_TESTS}
    return adopted(files, locate=True, mutants=False)


def marked(cause):
    return [line.text.strip() for line in cause.code if line.marked]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "at", "said"),
    [
        ("rows[1:]", "rows", "for row in rows:", "Look at"),
        ("open(file_name)", 'open("file_name")', 'with open("file_name") as file:', "quotes"),
        (" * 100", "", 'print(f"Passed: {passed / 4:.0f}%")', "calculation"),
        ("best = points", "points = best", "points = best", "two sides of the `=`"),
        ("words and ", "", 'if words[0] != "#":', "a case"),
        ("passed = 0\n", "", "for row in rows[1:]:", "first value"),
        ("points = int(words[1])", "int(words[1])", "int(words[1])", "thrown away"),
        ("{best}", "best", 'print(f"Best: best")', "f-string"),
    ],
)
def test_a_slip_in_a_script_that_is_typed_into(script, old, new, at, said):
    [cause] = script(old, new).causes
    assert cause.proved and marked(cause) == [at]
    assert said in cause.explanation


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "at", "said"),
    [
        ("== 60", "== 59", "if self.seconds == 59:", "numbers"),
        ("print(number)", "return number", "return number", "does not print it"),
        ("        next(file)\n", "", "for row in file:", "A step is missing"),
        ("super().label()", "self.label()", "return self.label()", "parent class"),
        ("numbers.append(0)", "numbers = numbers + [0]", "numbers = numbers + [0]", "a new list"),
        ("small = []\n    large", "small = large", "small = large = []", "two names"),
        ("small.append(number)", "small += number", "small += number", "as one item"),
        (
            "total = sum(numbers)\n    return total",
            "sum = sum(numbers)\n    return sum",
            "sum = sum(numbers)",
            "Python's own functions",
        ),
        (
            "    person = [one for one in people if one[1] == age][0]\n",
            "",
            "return person",
            "its last item",
        ),
    ],
)
def test_a_slip_in_a_function_or_class(library, old, new, at, said):
    [cause] = library(old, new).causes
    assert cause.proved and marked(cause)[0] == at
    assert said in cause.explanation


def test_an_edit_that_spoils_nearby_inputs_is_no_repair(library):
    """To take "on" out of the little words would pass the one test too."""
    [cause] = library("len(words) - 1", "len(words)").causes
    assert marked(cause) == ["if place == len(words) or word not in little:"]


def test_an_error_that_the_test_catches_is_shown(script):
    result = script("rows[1:]", "rows")
    failure = result.checks[0].failure
    assert failure.reason.startswith("ValueError") and "int(words[1])" in failure.traceback
    assert failure.reason.endswith("and then failed. Make sure that it runs.")


def test_a_script_that_the_test_types_into_is_not_told_to_guard_its_code(script):
    assert not script().notes


def test_expected_and_got_are_told_apart_by_the_tests_names(script):
    failure = script('print(f"Best', 'print()\nprint(f"Best').checks[0].failure
    assert (failure.expected, failure.actual) == ("2", "3")


def test_a_test_without_a_message_shows_its_line(library):
    result = library("total / len", "total // len")
    [failure] = (check.failure for check in result.checks if check.failure)
    assert failure.reason.endswith("assert isinstance(mean([1, 2]), float)")


def test_a_call_that_is_repeated_is_shown_as_a_loop(library):
    failure = library("== 60", "== 59").checks[0].failure
    assert "for _ in range(60):\n    clock1.tick()" in "\n".join(failure.call)
    exec("\n".join(failure.call[1:]), names := {"Clock": type("Clock", (Ticker,), {})})
    assert names["clock1"].seconds == 60


class Ticker:
    seconds = minutes = 0

    def tick(self):
        self.seconds += 1


def test_steps_keep_a_dicts_order_and_each_round_of_a_loop(library):
    result = library("number < 10", "number < 100")
    assert "{'small': [3, 40, 5], 'large': []}" in result.causes[0].walk[-1].text
    result = library("numbers.append(0)", "for n in [0, 0]:\n        numbers.append(n)")
    assert render_text(result).count("n = 0") == 2


def test_html_shows_code_as_code(library):
    html = render_html(library("small.append(number)", "small += number"))
    assert ">+=</code>" in html and "`" not in html


@pytest.mark.slow
def test_without_a_repair_a_script_gets_the_line_that_prints_the_wrong_row(adopted):  # noqa: F811
    tests = """
        import subprocess, sys
        def test_total():
            out = subprocess.check_output([sys.executable, "sums.py"], input="4", text=True)
            assert out == "Sums\\nTotal: 30\\n"
    """
    right = "n = int(input())\nprint('Sums')\ntotal = sum(k * k for k in range(n + 1))\n"
    right += "print('Total:', total)\n"
    grade = adopted({"sums.py": right, "test_sums.py": tests}, locate=True, mutants=False)
    wrong = "import zlib\nprint('Sums')\nprint(f'Total: {zlib.crc32(input().encode()) % 977}')\n"
    [cause] = grade.upload({"sums.py": wrong.encode()}).causes
    assert not cause.proved and "Line 3 prints the first row" in cause.explanation


TILL = """
def main():
    prices = []
    while True:
        try:
            text = input()
            if text == "done":
                break
            prices.append(int(text))
        except:
            print("Not a number")
    print("Total:", sum(prices))
"""
TILL_TESTS = """
import io, till

def test_from_a_stream(monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO("5\\nx\\ndone\\n"))
    till.main()
    assert capsys.readouterr().out == "Not a number\\nTotal: 5\\n"

def test_from_a_function(monkeypatch, capsys):
    lines = iter(["2", "4", "done"])
    monkeypatch.setattr("builtins.input", lambda *prompt: next(lines))
    till.main()
    assert capsys.readouterr().out == "Total: 6\\n"
"""


@pytest.fixture(scope="module")
def till(adopted):  # noqa: F811
    return adopted({"till.py": TILL, "test_till.py": TILL_TESTS}, locate=True, mutants=False)


def test_a_loop_that_swallows_the_end_of_the_input_is_stopped_and_gets_its_line(till):
    result = till('"done"', '"Done"')
    assert all("went on asking for input" in check.failure.reason for check in result.checks)
    [cause] = result.causes
    assert cause.proved and marked(cause) == ['if text == "Done":']


@pytest.mark.slow
def test_a_test_that_passes_alone_gets_no_steps_that_end_in_the_right_answer(till):
    [cause] = till("def main():\n    prices = []", "prices = []\ndef main():").causes
    assert not cause.walk and (cause.proved or "by itself" in cause.explanation)
