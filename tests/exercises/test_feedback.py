"""What reports say about the slips and files that beginners hand in."""

import contextlib
import functools
import shutil

import pytest
from guides import ROOT

from grader.course.course import Course
from grader.grading.grader import Grader
from grader.intake.submission import prepare
from grader.report.render import render_text
from grader.scores.result import Person

CASES = ROOT / "tests/cases"
OTTO = (ROOT / "examples/otto_offbyone/poker_hand.py").read_text(encoding="utf-8")
RIGHT = OTTO.replace("ranks[0] == 11", "ranks[0] == 12")


@pytest.fixture(scope="module")
def grade():
    with contextlib.ExitStack() as stack:

        @functools.cache
        def grader(name):
            return stack.enter_context(Grader(Course.open().exercise(name), jobs=1))

        def grade(source, name="poker_hand"):
            data = source.encode() if isinstance(source, str) else source.read_bytes()
            submission = prepare(grader(name).exercise, {f"{name}.py": data})
            return grader(name).grade(submission, Person("invented"))

        yield grade


def words(result):
    return " ".join(render_text(result).split())


def test_one_mistake_reads_as_one_cause(grade):
    result = grade(ROOT / "examples/class/carl_category/poker_hand.py")
    [cause] = result.causes
    assert "You compare categories only" in cause.explanation
    assert render_text(result).count("\n") <= 70


def test_empty_bodies_are_not_implemented(grade):
    result = grade(CASES / "pass-stubs/poker_hand.py")
    assert [cause.kind for cause in result.causes] == ["not_implemented"]
    assert {check.status for check in result.checks} == {"not_implemented", "not_run"}


def test_a_known_mistake_is_named_beside_an_unknown_bug(grade):
    known, unknown = grade(CASES / "diagnosis-lost-with-second-bug/poker_hand.py").causes
    assert "A-2-3-4-5" in known.explanation and (unknown.line, unknown.proved) == (25, True)


def test_an_invisible_character_is_named_once(grade):
    result = grade(CASES / "emoji-suits/poker_hand.py")
    assert [cause.line for cause in result.causes] == [6]
    assert "<U+FE0F>" in words(result) and words(result).count("invisible character") == 1


@pytest.mark.parametrize(("case", "kind"), [("docx", "Word"), ("ipynb", "notebook")])
def test_a_file_of_another_kind_is_called_what_it_is(grade, case, kind):
    result = grade(CASES / f"{case}-as-py/poker_hand.py")
    assert result.points == 0 and kind in words(result) and "null" not in words(result)


def test_a_method_that_is_not_called_gets_its_line_and_no_diagnosis(grade):
    source = Course.open().exercise("craps_player").reference()["craps_player.py"].decode()
    before, call, _ = source.partition("pointOutcome() is None")
    result = grade(source.replace(call, "pointOutcome is None", 1), "craps_player")
    [cause] = (cause for cause in result.causes if cause.kind != "tests")
    assert (cause.line, cause.proved) == (before.count("\n") + 1, True)
    assert "not called" in cause.explanation and not result.diagnoses


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("def describe(self)", "def describe()", "`describe` has no `self`"),
        ("def describe(", "def descibe(", "You wrote `descibe`. Did you mean `describe`?"),
        ("def __init__(", "def _init_(", "You wrote `_init_`. Did you mean `__init__`?"),
        ("if straight and flush", "if straigth and flush", "`straigth`. Did you mean `straight`?"),
        ("({self.describe()})", "({self.describe})", "not called"),
        ("return NAMES[int(self)]", "NAMES[int(self)]", "`return`"),
        ("return self.strength[0]", "return str(self.strength[0])", "`__int__` to return"),
        ("        flush = len(", "         flush = len(", "same column"),
        ("flush = len(", "flush\xa0= len(", "invisible character U+00A0"),
    ],
)
def test_pythons_errors_in_plain_words(grade, old, new, said):
    result = grade(RIGHT.replace(old, new))
    [cause] = result.causes
    assert cause.line == RIGHT.partition(old)[0].count("\n") + 1
    assert said in words(result) and "Hint:" not in words(result)


def test_check_warns_of_tests_that_use_the_students_own_helper(cli, tmp_path):
    cli("start", "bet", tmp_path)
    shutil.copytree(CASES / "test-imports-own-helper", tmp_path, dirs_exist_ok=True)
    assert "which the handout does not ask for" in " ".join(cli("check", tmp_path).stdout.split())


def reference(name):
    return Course.open().exercise(name).reference()[f"{name}.py"].decode()


def test_rounding_up_by_adding_one_is_found_at_its_own_line(grade):
    source = reference("bet").replace("math.ceil(self.vig * charged_on)", "int(fee) + 1")
    source = source.replace(
        "        return self.amount + int",
        "        fee = self.vig * charged_on\n        return self.amount + int",
    )
    source = source.replace("self.outcome = outcome\n\n\nclass", "outcome = outcome\n\n\nclass")
    causes = [cause for cause in grade(source, "bet").causes if cause.kind != "tests"]
    marked = {line.text.strip() for cause in causes for line in cause.code if line.marked}
    assert len(causes) == 2
    assert marked == {"return self.amount + int(fee) + 1", "outcome = outcome"}


def test_a_repr_without_quotes_is_not_blamed_on_a_character(grade):
    source = reference("poker_hand").replace("{list(self._cards)!r}", "[{', '.join(self._cards)}]")
    result = grade(source)
    [cause] = result.causes
    assert cause.line == source.partition("', '.join")[0].count("\n") + 1
    assert "Texts in it need quotes" in words(result) and "Type the line" not in words(result)


def test_a_known_mistake_without_a_repair_gets_its_function(grade):
    [cause] = grade(ROOT / "examples/class/carl_category/poker_hand.py").causes
    assert cause.line and (cause.proved or cause.function.startswith("PokerHand."))


def test_a_missing_last_return_is_one_cause(grade):
    source = reference("hands").replace(
        "            return -1\n        return 0\n", "            return -1\n"
    )
    result = grade(source, "hands")
    [cause] = result.causes
    assert "compareTo" in cause.explanation and "None" in cause.explanation
    assert "sort()" not in words(result)


def test_hint_does_not_promise_a_line(cli, tmp_path):
    cli("start", "bet", tmp_path)
    (tmp_path / "bet.py").write_text(reference("bet").replace("math.ceil", "round"), "utf-8")
    offers = " ".join(" ".join(cli("hint", tmp_path).stdout.split()) for _ in range(4))
    assert "For a search for the line" in offers and "For the line" not in offers
