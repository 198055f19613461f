"""A folder with only a solution, and the examples that it answers."""

import textwrap
from pathlib import Path

import pytest

from grader.author.adopting import adopt
from grader.author.examples import answering
from grader.author.examples.example_tools import settled, terminal
from grader.author.examples.missing import missed_mutants
from grader.author.examples.reading import one_call_each, read_examples
from grader.base.errors import UserError
from grader.base.files import read_tree, write_tree
from tests.adopting import adopted, encoded, failed  # noqa: F401

PARKING = Path(__file__).parents[1] / "cases/solution-only/old"
BANK = """
    class Overdrawn(ValueError):
        pass

    class Account:
        def __init__(self, balance):
            self.balance = balance

        def take(self, amount):
            if amount > self.balance:
                raise Overdrawn("too much")
            self.balance -= amount

    def shares(names):
        return {name: 0.1 * 3 / len(names) for name in names}, set(names)

    def size(file):
        return len(open(file, encoding="utf-8").read())

    def greet():
        print("Hello,", input("Name? "))
"""
TILL = """
    total = 0
    while (price := input("Price: ")) != "":
        total += int(price)
        print("So far:", total)
    print("Total:", total / 10)
"""
EXAMPLES = """
    format 1
    # a remark
    2 points, public
    shares(["Zoë",
            "Al"])

    bank = Account(10)
    bank.take(3)
    bank.take(8)
    bank.balance

    greet()
    type: Ada
    shares(None) raises TypeError

    points: 0.5
    python till.py
    1
    2
    type:

    exact
    greet()
    type: Ada

    public
    size("open.txt")

    size("secret.txt")
"""
OTHER_BANK = """
    import collections

    class Overdrawn(Exception):
        pass

    class Account:
        def __init__(self, balance):
            self.balance = float(balance)

        def take(self, amount):
            print("debugging")
            if amount > self.balance:
                raise Overdrawn()
            self.balance -= amount
            return self.balance

    def shares(names):
        pairs = ((name, 0.3 / len(names)) for name in reversed(names))
        return collections.OrderedDict(pairs), frozenset(names)

    def size(file):
        with open(file, "rb") as data:
            return len(data.read())

    def greet():
        print(f"Hello, {input('Name? ')}")
"""
OTHER_TILL = """
    import sys

    def main():
        prices = []
        while True:
            print("Next", end="")
            if not (line := sys.stdin.readline().strip()):
                break
            prices.append(int(line))
            print("So far:", sum(prices), " ")
        print(f"Total: {sum(price / 10 for price in prices)}\\n")
        sys.exit()

    if __name__ == "__main__":
        main()
"""


@pytest.fixture(scope="module")
def grade(adopted):
    files = {"bank.py": BANK, "till.py": TILL, "examples.txt": EXAMPLES}
    return adopted(files | {"open.txt": "for all", "secret.txt": "Ada's"}, mutants=False)


def test_students_get_the_public_examples_and_no_other_answer(grade):
    checks = grade.adoption.checks
    assert [(c.points, c.hidden) for c in checks[:3]] == [(2, False), (1, False), (1, True)]
    assert grade.exercise.max_points == 8.5 and not grade.adoption.left_out
    assert grade.exercise.manifest.submit == ("bank.py", "till.py")
    shipped = b"".join(read_tree(grade.exercise.starter_folder).values())
    assert "Zoë".encode() in shipped and b"So far" not in shipped and b"Ada" not in shipped
    assert b"for all" in shipped


def test_a_solution_that_is_written_in_another_way_gets_full_marks(grade):
    assert not failed(grade.upload(encoded({"bank.py": OTHER_BANK, "till.py": OTHER_TILL})))


@pytest.mark.parametrize(
    ("old", "new", "number"),
    [
        ("0.1 * 3", "0.30001", 1),
        ("raise Overdrawn", "raise KeyError", 2),
        ("total += ", "total = ", 5),
        ("Name? ", "Who? ", 6),
    ],
)
def test_a_wrong_solution_loses_points(grade, old, new, number):
    assert failed(grade(old, new)) == [f"test_example_{number}"]


def test_a_solution_that_remembers_starts_afresh_and_what_is_missed_is_found(adopted):
    solution = "seen = []\ndef add(x):\n    seen.append(x)\n    return min(len(seen), 2)\n"
    files = {"solution/log.py": solution, "log.py": "def add(x): ...\n"}
    grade = adopted(files | {"examples.txt": "add(1)\n\npublic\nadd(1)\nadd(2)"}, mutants=False)
    assert len(grade.adoption.checks) == 2 and not failed(grade())
    assert grade.exercise.stubs == {"log.py": files["log.py"]}
    missed = missed_mutants(grade.exercise, 60, 0)
    assert missed.tried == missed.made > 3
    assert [mutant.name for mutant in missed.mutants] == [
        "add: min(len(seen), 2) -> min(len(seen), 3)"
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_the_file_reads_the_same_however_it_is_saved(encoding):
    text = textwrap.dedent(EXAMPLES).lstrip()
    found = read_examples(text.replace("\n", "\r\n").encode(encoding))
    assert found == read_examples(text.encode("utf-8")) and len(one_call_each(found)) == 8


SOLUTION = """
    import datetime, random
    class Box: pass
    def half(n): return 1 / n
    def coin(): return random.random() < 0.5
    def year(): return datetime.datetime.now().year
    def letters(): return list(set("abcdefg"))
    def tidy(items): items.sort()
    def ask(): return input()
    def spin():
        while True: pass
"""


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("half(0)", r"ZeroDivisionError.*\(hw.py, line 3\).*raises ZeroDivisionError"),
        ("half(1) raises ValueError", "raises nothing"),
        ("hlaf(1)", "Did you mean half"),
        ("half(1", "never closed"),
        ("half(1) -> 1.0", "with no answer"),
        ("1.0", "If it is an answer, delete it"),
        ("3 points", "No example follows"),
        ("coin()", "changes from run to run"),
        ("letters()", "changes from run to run"),
        ("Box()", r"\(Box\) that cannot be compared"),
        ("ask()", "type: 3"),
        ("python hw.py\n5", "before it reads '5'"),
        ("python other.py", "no such program.*hw.py"),
        ("tidy([2, 1])", "nothing to compare"),
        ("year()", "changes from run to run"),
        ("spin()", "had not ended"),
    ],
)
def test_a_useless_example_is_named_and_nothing_is_made(tmp_path, monkeypatch, text, words):
    monkeypatch.setattr(answering, "MOST_SECONDS", 0.3 if "spin" in text else 20)
    monkeypatch.setattr(answering, "_OTHER_SEEDS", (1,))
    write_tree(tmp_path / "old", encoded({"hw.py": SOLUTION, "examples.txt": f"half(2)\n\n{text}"}))
    with pytest.raises(UserError, match=f"(?s)examples.txt, line 3: .*{words}"):
        adopt(tmp_path / "course", "hw", tmp_path / "old", ())
    assert not (tmp_path / "course").exists()


def test_a_file_from_a_later_release_is_refused():
    with pytest.raises(UserError, match="Upgrade"):
        read_examples(b"format 2\nf(1)")


def test_a_file_to_fill_in_is_written_once(tmp_path):
    write_tree(old := tmp_path / "old", read_tree(PARKING))
    with pytest.raises(UserError, match="Wrote .*examples.txt"):
        adopt(tmp_path / "course", "hw", old, ())
    text = (old / "examples.txt").read_text(encoding="utf-8")
    assert "# fee(minutes)\n" in text and "# python booth.py\n" in text
    (old / "examples.txt").write_text(text + "# mine", encoding="utf-8")
    with pytest.raises(UserError, match="no example yet"):
        adopt(tmp_path / "course", "hw", old, ())
    assert (old / "examples.txt").read_text(encoding="utf-8") == text + "# mine"
    assert not (tmp_path / "course").exists()


@pytest.mark.parametrize(
    ("name", "text", "grader"),
    [
        ("hw.ipynb", '{"cells": [{"cell_type": "code", "source": ["import otter"]}]}', "otter"),
        ("hw.ipynb", '{"cells": [{"metadata": {"nbgrader": {"solution": true}}}]}', "nbgrader"),
        ("lab.ok", "{}", "lab.ok"),
        ("checks/__init__.py", "import check50", "check50"),
    ],
)
def test_another_graders_folder_is_not_only_a_solution(tmp_path, name, text, grader):
    write_tree(tmp_path / "old", encoded({"lab.py": "def f(): return 1", name: text}))
    with pytest.raises(UserError, match=grader):
        adopt(tmp_path / "course", "hw", tmp_path / "old", ())
    assert not (tmp_path / "old/examples.txt").exists()


@pytest.mark.parametrize(
    ("got", "wanted", "is_right"),
    [
        ([0.1 + 0.2, {1: 1e-17}], [0.3, {1: 0.0}], True),
        ({0.1 + 0.2}, {0.3}, True),
        (float("nan"), float("nan"), True),
        (10**20 + 1, 10**20, False),
        (1_000_000.02, 1_000_000.0, False),
        ([1], (1,), False),
        ("3", 3, False),
    ],
)
def test_only_rounding_is_forgiven(got, wanted, is_right):
    assert (settled(got, wanted) is wanted) == is_right


@pytest.mark.parametrize(
    ("code", "is_right"),
    [
        ("input('Give a number\\n> '); print('3.50')", True),
        ("print('Give a number'); input(); print('3.50  ')", True),
        ("print(); print('Number:', end=' '); input(); print('3.50')", True),
        ("input(); print('3.5')", False),
        ("input(); print(' 3.50')", False),
        ("input(); print('3.50'); print('more')", False),
    ],
)
def test_prompts_and_blanks_at_the_end_do_not_count(code, is_right):
    with terminal("1") as screen:
        exec(code)
    assert (screen.printed("3.50") == "3.50") == is_right


def test_blanks_after_a_typed_line_are_typed_only_if_exact():
    found = read_examples(b"python a.py\n done \n\nexact\npython a.py\n done ")
    assert [example.steps[0].typed for example in found] == [(" done",), (" done ",)]
