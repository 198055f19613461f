import contextlib

import pytest
import toy

from grader.course import Course
from grader.grading import Grader
from grader.intake.submission import prepare
from grader.options import Options
from grader.result import Person


@pytest.fixture(scope="module")
def grader_for(tmp_path_factory):
    """Gives `grade(source, **other_files) -> Result` for the toy exercise with `files` changed."""
    with contextlib.ExitStack() as graders:

        def make(files=None, **options):
            course = toy.write_course(tmp_path_factory.mktemp("course"), files)
            exercise = Course.open(course).exercise("shapes")
            grader = graders.enter_context(Grader(exercise, Options(**options), jobs=1))

            def grade(source, **others):
                upload = {
                    f"{n}.py": text.encode() for n, text in {"shapes": source, **others}.items()
                }
                return grader.grade(prepare(exercise, upload), Person("invented"))

            grade.grader = grader
            return grade

        yield make


@pytest.fixture(scope="module")
def grade(grader_for):
    return grader_for()
