"""Small assignments for other graders, adopted and graded without them."""

import contextlib
import json
from pathlib import Path
from unittest import mock

import pytest
from adopting import adopt_quickly
from notebooks import code, notebook

from grader.base.files import write_tree
from grader.grading.grader import Grader
from grader.intake.submission import prepare
from grader.judge.session.options import Options
from grader.scores.result import Person

CASES = Path(__file__).with_name("cases")


def import_quickly(course, source):
    """With no mutants, and no comparison even where the other grader is installed."""
    with (
        mock.patch("grader.author.importers.comparing.FEWEST_MUTANTS", 0),
        mock.patch("shutil.which", lambda *names, **options: None),
    ):
        return adopt_quickly(course, "task", source)


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    """Gives `grade(files) -> Result`, with the `adoption` and the `exercise` on it."""
    with contextlib.ExitStack() as graders:

        def make(files, locate=False, **options):
            source, course = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("course")
            write_tree(source, files)
            adoption = import_quickly(course, source)
            exercise = adoption.exercise
            grader = graders.enter_context(
                Grader(exercise, Options(locate=locate, **options), jobs=1)
            )

            def grade(files):
                result = grader.grade(prepare(exercise, files), Person("invented"))
                assert result.status == "graded", result.attention
                return result

            grade.adoption, grade.exercise = adoption, exercise
            return grade

        yield make


def filled_in(starter, answers):
    """The cells of a starter notebook. Each that holds a key of `answers` gets its value."""
    cells = json.loads(starter)["cells"]
    for old, new in answers.items():
        [cell] = [cell for cell in cells if old in "".join(cell["source"])]
        cell["source"] = new.splitlines(True)
    return cells


def saved(cells):
    return notebook(*(code(cell) if isinstance(cell, str) else cell for cell in cells))


def lost(result):
    return {c.id: c.max_points - c.points for c in result.checks if c.points < c.max_points}
