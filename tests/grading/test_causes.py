"""Causes on the toy exercise, with real judges: the line, what is kept secret, and the points."""

import json
import random

import pytest
import toy

from grader.judge.process.client import Judge
from grader.report import gradescope
from grader.report.render import render_html, render_text
from grader.scores.adjustments import apply_policy
from grader.scores.rules import Arrival, Rules, SlipPolicy

AREA = toy.RIGHT.replace("return width * height", "return width + height")
PERIMETER = toy.RIGHT.replace("2 * (width + height)", "3 * (width + height)")
BOTH = AREA.replace("2 * (width + height)", "3 * (width + height)")


def everything_shown(result):
    return result.to_json() + render_text(result) + render_html(result)


def test_the_line_is_proved_and_only_staff_see_the_edit(grade):
    result = grade(AREA)
    [cause] = result.causes
    assert (cause.file, cause.line, cause.proved, cause.points) == ("shapes.py", 10, True, 6)
    assert [line.text.strip() for line in cause.code if line.marked] == ["return width + height"]
    assert "area(width=2, height=3)" in cause.walk[0].text
    assert [edit.after.strip() for edit in result.edits] == ["return width * height"]
    assert "width * height" not in everything_shown(result) + json.dumps(
        gradescope.results(result, lambda same: same, "full")
    )


def test_a_letter_that_is_one_off_in_its_alphabet_is_a_wrong_text(grade):
    source = toy.RIGHT.replace("2 * (width + height)", 'SIZES.index("L") * (width + height)')
    result = grade(f'{source}\n\nSIZES = "XSML"\n')
    assert [(cause.line, cause.proved) for cause in result.causes] == [(15, True)]
    assert "text in quotes" in result.causes[0].explanation


def test_a_second_bug_is_a_second_cause(grade):
    found = [(cause.line, cause.proved, cause.points) for cause in grade(BOTH).causes]
    assert found == [(10, True, 6), (15, True, 4)]


def test_without_the_search_the_points_are_the_same(grade, grader_for):
    plain = grader_for(locate=False)(BOTH)
    assert plain.checks == grade(BOTH).checks
    assert plain.causes and not any(cause.proved or cause.line for cause in plain.causes)
    assert "unexplained" in render_text(plain)


def test_hints_mode_shows_nothing_that_comes_from_hidden_inputs(grader_for):
    public, hidden = grader_for(feedback="hints")(BOTH).causes
    assert (public.line, public.proved) == (10, True)
    assert (hidden.line, hidden.code, hidden.walk, hidden.proved) == (None, (), (), False)


def test_a_crash_of_the_search_costs_no_grade(grader_for, monkeypatch):
    real = Judge.explain

    def crash(judge, job):
        judge.close()
        return real(judge, job)

    monkeypatch.setattr(Judge, "explain", crash)
    grade = grader_for()
    result = grade(AREA)
    assert (result.status, result.points, len(result.causes)) == ("graded", 4, 1)
    assert not result.causes[0].proved and grade(toy.RIGHT).points == 10


@pytest.mark.parametrize(
    "attack",
    ["import os; os._exit(0)", "raise SystemExit", pytest.param("9**9**9", marks=pytest.mark.slow)],
)
def test_code_that_attacks_the_search_keeps_its_grade(grade, attack):
    result = grade(AREA + f"import sys\nif sys.gettrace():\n    {attack}\n")
    assert (result.status, result.points) == ("graded", 4)


def test_credit_for_a_slip_is_off_by_default_and_shows_its_arithmetic(grade):
    result = grade(AREA)
    assert apply_policy(result, (), Rules(), Arrival()).score == 4
    credited = apply_policy(result, (), Rules(slips=SlipPolicy(20)), Arrival())
    assert (credited.points, credited.score) == (4, 8)
    assert "6 - 2 = +4" in " ".join(render_text(credited).split())


def test_a_thousand_branches_are_graded(grade):
    branches = "".join(f"    elif width == {-n}:\n        return 0\n" for n in range(1, 1000))
    start = "def area(width, height):\n    if width == 0:\n        return 0\n"
    assert grade(f"{toy.RIGHT}{start}{branches}    return width * height\n").points == 10


@pytest.mark.parametrize("seed", range(12))
def test_causes_share_out_the_failed_checks_and_the_lost_points(grade, seed):
    choose = random.Random(seed).choice
    wrong = ["pass", "...", "return 1 / 0", "return widht", "print(width)", "return str(width)"]
    wrong += ["return width - height", "raise NotImplementedError", "return [width]"]
    source = toy.RIGHT
    for line in ("return width * height", "return 2 * (width + height)"):
        source = source.replace(line, choose([line, *wrong]))
    result = grade(source)
    failed = [check.id for check in result.checks if check.status != "passed"]
    assert sorted(id for cause in result.causes for id in cause.checks) == failed
    assert sum(cause.points for cause in result.causes) == 10 - result.points
    for cause in result.causes:
        assert len(cause.walk) <= 12
        assert all(line.text.strip() in source for line in cause.code)


def test_verify_warns_of_a_costly_mistake_that_the_public_checks_miss(cli, built_toy_course):
    done = cli("verify", "--course", built_toy_course)
    assert done.returncode == 0
    assert "half-way passes every public check, and then loses 4 of 10" in " ".join(
        done.stdout.split()
    )
