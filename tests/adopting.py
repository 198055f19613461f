"""Small ordinary suites, adopted and graded for real."""

import contextlib
import textwrap

import pytest

from grader.author.adopting import adopt
from grader.base.files import write_tree
from grader.grading.grader import Grader
from grader.intake.submission import prepare
from grader.judge.session.options import Options
from grader.scores.result import Person


def encoded(files):
    return {name: textwrap.dedent(text).lstrip("\n").encode() for name, text in files.items()}


def failed(result):
    assert result.status == "graded", result.attention
    return [check.id for check in result.checks if check.status != "passed"]


@pytest.fixture(scope="module")
def adopted(tmp_path_factory):
    """Gives `grade(old, new) -> Result`, for the solution with that one edit."""
    with contextlib.ExitStack() as graders:

        def make(files, submit=(), locate=False):
            source, course = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("course")
            write_tree(source, encoded(files))
            adoption = adopt(course, "task", source, submit)
            exercise = adoption.exercise
            grader = graders.enter_context(Grader(exercise, Options(locate=locate), jobs=1))

            def grade(old="", new="", extra=""):
                reference = exercise.reference()
                assert any(old.encode() in data for data in reference.values())
                edit = old.encode(), new.encode()
                tail = textwrap.dedent(extra).encode()
                return upload({n: data.replace(*edit) + tail for n, data in reference.items()})

            def upload(files):
                return grader.grade(prepare(exercise, files), Person("invented"))

            grade.adoption, grade.exercise, grade.upload = adoption, exercise, upload
            return grade

        yield make
