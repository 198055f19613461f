import contextlib
import os
import shutil
import sys

import pytest
import toy
import warm

from grader.course.course import Course
from grader.grading.grader import Grader
from grader.intake.submission import prepare
from grader.judge.session.options import Options
from grader.scores.result import Person

HELPERS = warm.Helpers()


def pytest_configure(config):
    # With it, each process would compile the grader and pytest's plugins again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.dont_write_bytecode = False
    config.add_cleanup(HELPERS.close)


@pytest.hookimpl(wrapper=True, optionalhook=True)
def pytest_xdist_auto_num_workers(config):
    """One more than there are cores, since tests wait for a part of their time."""
    workers = yield
    is_free = config.option.markexpr == "not slow" and config.option.numprocesses == "auto"
    return workers + (is_free and "PYTEST_XDIST_AUTO_NUM_WORKERS" not in os.environ)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Judges and own runners are forks, except where a test needs them as users have them."""
    is_fresh = any(map(item.get_closest_marker, ("slow", "fresh")))
    forks = item.path.parent.name not in ("sandbox", "benchmarks") and not is_fresh
    with HELPERS.forked() if forks else contextlib.nullcontext():
        return (yield)


@pytest.fixture(scope="session")
def commands():
    """`commands.start("serve", ..., output=file)` starts a long-running command."""
    with contextlib.closing(warm.Commands()) as commands:
        yield commands


@pytest.fixture(scope="session")
def cli(commands):
    """Runs the real command line in a process of its own. `env` adds to the environment."""
    return commands.run


@pytest.fixture(scope="session")
def built_toy_course(tmp_path_factory, cli):
    """The toy course, built once. Do not change it: `toy_course` is a copy for that."""
    course = toy.write_course(tmp_path_factory.mktemp("course"))
    built = cli("build", "--course", course, "--jobs", 1)
    assert built.returncode == 0, built.stderr
    return course


@pytest.fixture
def toy_course(built_toy_course, tmp_path_factory):
    return shutil.copytree(built_toy_course, tmp_path_factory.mktemp("toy") / "course")


@pytest.fixture
def page():
    """A page in a real Chromium, which CHROMIUM can name if it is not on the PATH."""
    from playwright.sync_api import sync_playwright

    names = [os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    found = next(filter(None, map(shutil.which, names)), None)
    if not found:
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=found)
        yield browser.new_context().new_page()
        browser.close()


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


@pytest.fixture(scope="module", params=["native", "wasm"])
def grade_in_each(grader_for, request):
    """Like `grade`, once in each sandbox."""
    return grader_for(sandbox=request.param, locate=False)


@pytest.fixture(scope="session")
def built_notebook_course(tmp_path_factory):
    """Copy it before changing it."""
    from notebooks import notebook_course

    return notebook_course(tmp_path_factory.mktemp("notebooks"))
