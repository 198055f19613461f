"""`grader build` and `grader verify`."""

import pytest
import toy

from grader.author.mutate import mutants
from grader.base.errors import UserError
from grader.course.course import Course
from grader.course.stubs import Public, make_stub

REFERENCE = '''"""Module."""

import math
from fractions import Fraction

LIMIT = 5; ANSWER = "secret"
TABLE = {"secret": 1}  # secret


class Box:
    """A box."""

    cache = "secret"

    @property
    def side(self) -> Fraction:
        # secret
        return math.floor("secret")

    def half(self): return "secret"

    def _helper(self):
        """secret"""
'''
STUB = '''"""Module."""

from fractions import Fraction

LIMIT = 5


class Box:
    """A box."""

    @property
    def side(self) -> Fraction:
        raise NotImplementedError

    def half(self):
        raise NotImplementedError
'''


def test_a_stub_keeps_only_what_is_listed(tmp_path):
    (path := tmp_path / "box.py").write_text(REFERENCE, encoding="utf-8")
    assert make_stub(path, Public(("Box.side", "Box.half"), ("LIMIT",))) == STUB
    assert make_stub(path, Public(("Box.*",), ("LIMIT",))) == STUB
    assert make_stub(path, Public()) == '"""Module."""\n'
    with pytest.raises(UserError, match=r"exercise.toml.*lists Box.sied"):
        make_stub(path, Public(("Box.sied",)))


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("title =", "titel =", "Did you mean `title`"),
        ("Area = 6", 'Area = "six"', "categories"),
        ('submit = ["shapes.py"]', 'submit = ["shape.py"]', "`submit` names shape.py"),
        ("submit =", 'given = ["shapes.py"]\nsubmit =', "would ship the answer"),
        ("submit =", "format = 3\nsubmit =", "Upgrade the grader"),
        ('"Shapes"', "“Shapes”", "straight quotes"),
    ],
)
def test_errors_name_the_file_the_field_and_the_fix(tmp_path, old, new, words):
    course = toy.write_course(tmp_path, {"exercise.toml": toy.MANIFEST.replace(old, new)})
    with pytest.raises(UserError, match=f"exercise.toml.*{words}"):
        Course.open(course).exercise("shapes")


def test_a_sound_exercise_verifies(cli, toy_course):
    done = cli("--course", toy_course, "verify", "--mutate", "--jobs", 1)
    assert done.returncode == 0, done.stdout
    assert "7 of 7 mutants lose points" in done.stdout


NEVER_CAUGHT = (
    '[[mistake]]\nid = "x"\nexplanation = "x"\nedits = [["width * height", "height * width"]]'
)
DRIFTING = (
    "import random\nRNG = random.Random(1)\n" + toy.HIDDEN + "    student.run(str(RNG.random()))"
)
LENIENT = toy.HIDDEN.replace("student.expect_all(OUTLINES)", "student.run('perimeter')")


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"README.md": "# New"}, "README.md is out of date"),
        ({"shapes.py": toy.RIGHT.replace("width * height", "0")}, "the reference gets 4 of 10"),
        ({"correct/short/shapes.py": toy.WRONG}, "correct/short fails test_perimeter"),
        ({"mistakes.toml": NEVER_CAUGHT}, "x keeps full marks"),
        ({"mistakes.toml": ""}, "diagnoses.json is out of date"),
        ({"checks/test_hidden.py": LENIENT}, "It passes test_perimeter"),
        ({"checks/test_hidden.py": DRIFTING}, "different things on a second run"),
    ],
)
def test_an_unsound_exercise_does_not(cli, toy_course, files, words):
    done = cli("verify", "shapes", "--course", toy.write_course(toy_course, files), "--jobs", 1)
    assert done.returncode == 1 and words in done.stdout


def test_a_survivor_is_listed_until_it_is_explained(cli, toy_course):
    files = {"shapes.py": toy.RIGHT + "\n\ndef spare():\n    return True\n"}
    arguments = ("verify", "--mutate", "--jobs", 1, "--course", toy_course)
    toy.write_course(toy_course, files)
    done = cli(*arguments)
    assert done.returncode == 1 and "survives: spare: return True -> return False" in done.stdout
    harmless = '[[harmless]]\nmutants = ["spare: *"]\nreason = "Unused."'
    toy.write_course(toy_course, files | {"mistakes.toml": toy.MISTAKES + harmless})
    assert cli("build", "--course", toy_course, "--jobs", 1).returncode == 0
    assert cli(*arguments).returncode == 0


def test_each_mutant_makes_one_change():
    made = {mutant.name: mutant.source for mutant in mutants("f.py", "def f(a: 1):\n return a < 2")}
    assert made["f: a < 2 -> a <= 2"] == "def f(a: 1):\n    return a <= 2"
    assert len(made) == len(set(made.values())) == 5


def test_given_code_can_be_borrowed_from_another_exercise(tmp_path):
    manifest = toy.MANIFEST.replace("submit =", 'given = ["../first/game"]\nsubmit =')
    files = {"exercise.toml": manifest, "../first/game/dice.py": "SIDES = 6", "../first/key.py": ""}
    exercise = Course.open(toy.write_course(tmp_path, files)).exercise("shapes")
    assert exercise.given == {"game/dice.py": b"SIDES = 6"}
    borrowed = [name for name in exercise.course_files() if "first" in name]
    assert borrowed == ["solutions/first/game/dice.py"]
