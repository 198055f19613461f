"""Small ordinary suites, adopted and graded for real."""

import contextlib
import dataclasses
import textwrap
from unittest import mock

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


def adopt_quickly(course, name, source, submit=(), mutants=True):
    """With one judge. Mutants serve only the comparison, so without them there is none to read."""
    with mock.patch("grader.judge.process.pool.usable_cores", lambda: 1):
        if mutants:
            return adopt(course, name, source, submit)
        with mock.patch.multiple("grader.author.adopting", USUAL_MUTANTS=0, FEWEST_MUTANTS=0):
            return dataclasses.replace(adopt(course, name, source, submit), comparison=None)


@pytest.fixture(scope="module")
def adopted(tmp_path_factory):
    """Gives `grade(old, new) -> Result`, for the solution with that one edit."""
    with contextlib.ExitStack() as graders:

        def make(files, submit=(), locate=False, mutants=True, **options):
            source, course = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("course")
            write_tree(source, encoded(files))
            adoption = adopt_quickly(course, "task", source, submit, mutants)
            exercise = adoption.exercise
            grader = graders.enter_context(
                Grader(exercise, Options(locate=locate, **options), jobs=1)
            )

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
