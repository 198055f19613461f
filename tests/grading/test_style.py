import pytest
import toy

from grader.course.course import Course
from grader.grading.style import REASONS, style_findings
from grader.intake.submission import prepare
from grader.scores.adjustments import MOST_FINDINGS

COURSE = Course.open()
UNTIDY = f"""\
import os
import pdb
from math import *
class my_hand:
    def GetRank(self, Cards, max, seen=[]):
        global total
        l = list = 1; Unused = 2
        try:
            total = eval("1") if l == None or list == True or l is 5 else {{1: 1, 1: 2}}
        except:
            pdb.set_trace()
    def GetRank(self):
        return {" + ".join("1" * 40)}
"""


def found(name, *uploads):
    exercise = COURSE.exercise(name)
    files = [{file: text.encode() for file, text in upload.items()} for upload in uploads]
    return style_findings(exercise, [prepare(exercise, upload) for upload in files])


def codes(name, upload):
    return [finding.code for finding in found(name, upload)[0]]


@pytest.mark.parametrize("name", COURSE.exercise_names())
def test_references_and_starters_have_no_findings(name):
    exercise = COURSE.exercise(name)
    reference = {file: data.decode() for file, data in exercise.reference().items()}
    assert found(name, reference, exercise.stubs) == [(), ()]


def test_each_rule_gives_a_line_and_a_plain_reason():
    [findings] = found("poker_hand", {"poker_hand.py": UNTIDY})
    assert {finding.code for finding in findings} == set(REASONS)
    first = findings[0]
    assert (first.file, first.line) == ("poker_hand.py", 1)
    assert first.reason == "`os` is imported but never used. Remove the import."


def test_a_students_own_settings_and_comments_silence_nothing(monkeypatch, tmp_path):
    monkeypatch.setenv("RUFF_OUTPUT_FILE", str(tmp_path / "elsewhere"))
    source = "# ruff: noqa\n# ruff: disable[F401]\nimport os  # noqa: F401\n"
    upload = {"poker_hand.py": source, "ruff.toml": 'lint.ignore = ["ALL"]', ".gitignore": "*"}
    assert codes("poker_hand", upload) == ["F401"]


def test_only_the_students_own_graded_code_is_charged():
    upload = {
        "poker_hand.py": "import mine\nmine.go()\n",
        "mine.py": "import os\n",
        "old.py": UNTIDY,
    }
    assert [(f.file, f.code) for f in found("poker_hand", upload)[0]] == [("mine.py", "F401")]
    assert codes("bet", {"bet.py": "import outcome\noutcome.x\n", "outcome.py": UNTIDY}) == []
    assert codes("poker_hand", {"poker_hand.py": UNTIDY + "def f(:\n"}) == []


def test_the_starters_names_imports_and_conventions_are_free():
    source = (
        "from outcome import Outcome as Outcome2, Outcome\nOutcome2()\n"
        "def winAmount(betSize):\n    myProfit = betSize\n    return myProfit\n"
    )
    assert codes("bet", {"bet.py": source}) == []
    assert codes("poker_hand", {"poker_hand.py": source}) == ["F401", "N802", "N803", "N806"]


def test_one_bad_name_is_one_finding():
    assert codes("poker_hand", {"poker_hand.py": "l = 1\nl = 2\nl = 3\n"}) == ["E741"]


def test_hostile_files_spoil_nobody_elses_findings():
    nested, flood = "x = " + "-(" * 100_000 + "1" + ")" * 100_000, "a=1;a=1\n" * 3000
    uploads = [{"poker_hand.py": text} for text in (nested, flood, "import os\n")]
    deep, many, plain = found("poker_hand", *uploads)
    assert len(deep) <= 1 and len(many) == MOST_FINDINGS
    assert [finding.code for finding in plain] == ["F401"]


def test_ignored_findings_do_not_use_up_the_cap(cli, toy_course, tmp_path):
    (toy_course / "course.toml").write_text('[style]\nignore = ["E501"]', encoding="utf-8")
    source = toy.RIGHT + f"# {'long ' * 30}\n" * 100 + "import abc, csv, os, re, sys\n"
    (tmp_path / "shapes.py").write_text(source, encoding="utf-8")
    report = cli("grade", "shapes", tmp_path, "--course", toy_course).stdout
    assert "5 style findings" in report and "-11% of 10" in report
