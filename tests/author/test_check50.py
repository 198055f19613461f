"""Assignments for check50, adopted and graded without it."""

import textwrap

import pytest
from adopting import adopt_quickly, adopted, encoded, failed  # noqa: F401

from grader.author.importers.check50 import reading as check50
from grader.author.public_checks import public_checks_problem
from grader.base.errors import UserError
from grader.base.files import write_tree
from grader.course.starter import starter_files
from grader.scores.hiding import without_details

SETTINGS = """
    check50:
      files:
        - !exclude "*"
        - !require till.py
"""
TILL = {
    ".cs50.yml": SETTINGS,
    "solution/till.py": """
        import random
        import sys

        def change(price, paid):
            return paid - price

        def main():
            if len(sys.argv) > 1:
                with open(sys.argv[1]) as prices, open("total.txt", "w") as total:
                    total.write(str(sum(map(int, prices))))
                return
            while True:
                try:
                    price = int(input("Price: "))
                    if price > 0:
                        break
                except EOFError:
                    sys.exit("No price")
                except:
                    pass
            print("Change:", change(price, 100))
            print("Ticket", random.randint(10, 99))

        if __name__ == "__main__":
            main()
    """,
    "prices.txt": "20\n22\n",
    "secret.txt": "Change: 23\n",
    "driver.py": "import random\nrandom.randint = lambda a, b: 7\nimport till\ntill.main()\n",
    "judging.py": "import till\nassert till.change(3, 5) == 2\nprint('ok')\n",
    "unit.py": "from till import change\ndef test_one():\n    assert change(1, 10) == 9\n",
    "more.py": "def twice(price):\n    return 2 * change(price, 10)\n",
    "__init__.py": """
        import check50, check50.c, check50.py
        from pexpect import EOF
        HIDDEN_PRICE = "77"

        @check50.check()
        def exists():
            '''till.py exists'''
            check50.exists("till.py")
            check50.include("prices.txt", "secret.txt", "driver.py", "judging.py", "unit.py")
        @check50.check(exists)
        def gives_change():
            program = check50.run("python3 till.py")
            program.stdin("30").stdout("^Change: 70\\n", "Change: 70").exit(0)
        @check50.check(exists)
        def asks_again():
            check50.run("python3 till.py").stdin("0").reject().stdin("x").reject()
            check50.run("python3 till.py").stdin("0").stdin("1").stdout(99).exit()
        @check50.check(exists)
        def stops():
            check50.run("python3 till.py").stdin(EOF).stdout("No price\\n", regex=False).exit(1)
        @check50.check(exists)
        def patched():
            check50.run("python3 driver.py").stdin("5").stdout("Ticket 7\\n").stdout(check50.EOF)
            check50.run("python3 till.py").stdin("5").stdout(r"Ticket \\d\\d")
        @check50.check(exists)
        def adds_up():
            check50.run("python3 till.py prices.txt").exit(0)
            return "42"
        @check50.check(adds_up)
        def total_is_there(total):
            if (found := open("total.txt").read()) != total:
                raise check50.Mismatch(total, found, help="Add all the lines.")
        @check50.check(exists)
        def no_total_elsewhere():
            check50.run("cat total.txt").exit(1)
        @check50.check(exists)
        def scripts():
            check50.run("python3 judging.py").stdout("ok").exit(0)
            check50.run("pytest unit.py -k one").exit(0)
            check50.run("python3 -c 'import till; print(till.change(1, 3))'").stdout(2)
        @check50.check(exists)
        def appended():
            check50.include("more.py")
            check50.py.append_code("till.py", "more.py")
            check50.py.compile("till.py")
            if check50.py.import_("till.py").twice(4) != 12:
                raise check50.Failure("twice(4) should be 12")
        @check50.check(gives_change)
        @check50.hidden("Try other prices.")
        def secret():
            check50.run("python3 till.py").stdin(HIDDEN_PRICE).stdout(open("secret.txt"))
        @check50.check(exists)
        def in_c():
            check50.c.compile("till.c")
    """,
}
IN_YAML = """
    check50:
      checks:
        2 words:
          - run: python3 turn.py
            stdin: [ab, cd]
            stdout: [ba, dc]
            exit: 0
        a.b is literal:
          - run: python3 turn.py
            stdin: "b.a\\nx"
            stdout: a.b
"""
TURN = "print(input()[::-1])\nprint(input()[::-1])\n"


@pytest.fixture(scope="module")
def grade(adopted):  # noqa: F811
    return adopted(TILL, mutants=False)


def check_of(result, name):
    return next(check for check in result.checks if check.id == f"test_{name}")


def test_each_check_has_one_point_and_the_one_for_c_is_listed(grade):
    assert (grade.adoption.points, failed(grade())) == (11, [])
    assert [*grade.adoption.left_out.values()] == ["It is a check for C. It was worth 1 point."]


def test_a_failure_shows_the_dialogue_and_skips_what_depends_on_it(grade):
    result = grade('"Change:"', '"change:"')
    assert failed(result) == ["test_gives_change", "test_secret"]
    assert check_of(result, "secret").status == "not_run"
    found = check_of(result, "gives_change").failure
    assert (found.call, found.typed) == (("python till.py",), ("30",))
    assert "It should be a capital letter." in found.difference


@pytest.mark.parametrize(
    ("old", "new", "name", "words"),
    [
        ("price > 0", "price >= 0", "asks_again", "should have asked again"),
        ('input("Price: ")', "input()", "stops", "waits for a prompt"),
        ('sys.exit("No price")', 'print("No price"); sys.exit()', "stops", "exit code 1"),
        ("sum(map", "max(map", "total_is_there", "Add all the lines."),
        ("map(int, prices)", "prices", "adds_up", "TypeError"),
        ("open(sys.argv[1])", "open('secret.txt')", "adds_up", "FileNotFoundError"),
        ("paid - price", "paid - price + (paid == 10)", "scripts", "expected 9"),
    ],
)
def test_the_report_says_what_is_wrong(grade, old, new, name, words):
    assert words in check_of(grade(old, new), name).failure.as_text()


def test_students_get_all_but_the_hidden_check(grade):
    assert public_checks_problem(grade.exercise) == ""
    shipped = b"\n".join(starter_files(grade.exercise).values())
    assert b"gives_change" in shipped
    assert not any(
        secret in shipped for secret in (b"HIDDEN_PRICE", b"Change: 23", b"paid - price")
    )
    result = without_details(grade("paid - price", "paid - price + (price == 77)"), "full")
    assert check_of(result, "secret").failure.as_text() == "Try other prices."


def test_checks_in_yaml_and_the_line_of_a_slip(adopted):  # noqa: F811
    grade = adopted({".cs50.yaml": IN_YAML, "turn.py": TURN}, locate=True, mutants=False)
    assert [(check.id, check.title) for check in grade().checks if check.points] == [
        ("test_2_words", "2 words"),
        ("test_a_b_is_literal", "a.b is literal"),
    ]
    result = grade("])\nprint(input()[::-1])", "])\nprint(input()[::1])")
    assert (failed(result), [cause.line for cause in result.causes]) == (["test_2_words"], [2])


def test_checks_may_import_those_of_the_folder_beside_theirs(tmp_path):
    one = "import check50\n@check50.check()\ndef first():\n    check50.exists('till.py')\n"
    two = "import check50\nless = check50.import_checks('../less')\nfrom less import *\n"
    two += "@check50.check(less.first)\ndef second(): check50.run('./till.py').stdout(1)\n"
    files = {"less/__init__.py": one, "more/__init__.py": two, "more/till.py": "print(1)"}
    write_tree(tmp_path, encoded(files | {f"{n}/.cs50.yml": SETTINGS for n in ("less", "more")}))
    adoption = adopt_quickly(tmp_path / "course", "till", tmp_path / "more", mutants=False)
    assert [(check.id, check.needs) for check in adoption.checks] == [
        ("test_first", ()),
        ("test_second", ("test_first",)),
    ]


def test_settings_as_windows_saves_them_give_the_same_checks():
    clean = encoded({".cs50.yaml": IN_YAML, "turn.py": TURN})
    saved = textwrap.dedent(IN_YAML).replace("\n", "\r\n").encode("utf-8-sig")
    assert check50.read(clean | {".cs50.yaml": saved}, ()).tests == check50.read(clean, ()).tests


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({".cs50.yml": "check50:\n  files: [a\n"}, ".cs50.yml, line 3, is not valid YAML"),
        ({".cs50.yml": "check50:\n  files:\n    - till.py\n"}, "needs !require"),
        ({".cs50.yml": "check50:\n  files:\n    - !need till.py\n"}, "the tag !need"),
        ({".cs50.yml": "check50:\n  checks:\n    a:\n      - stdin: 1\n"}, "field `run`"),
        ({".cs50.yml": "check50:\n  checks: gone.py\n"}, "gone.py as the checks"),
        ({".cs50.yml": SETTINGS.replace("till.py", "till.c")}, "only Python"),
        ({"solution/till.py": None}, "in solution/till.py"),
        ({"__init__.py": "import check50\ndef (:\n"}, "__init__.py, line 2, cannot be loaded"),
        ({"other/.cs50.yml": SETTINGS}, "several assignments"),
    ],
)
def test_a_folder_that_cannot_be_read_gets_a_clear_error(changes, words):
    files = {name: text for name, text in (TILL | changes).items() if text}
    with pytest.raises(UserError) as error:
        check50.read(encoded(files), ())
    assert words in str(error.value)
