"""The WebAssembly sandbox: the same grades, what it lacks, and its cache."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest
import toy
from adopting import adopt_quickly

from benchmarks.sandboxes import differences
from grader.base.errors import GraderError, UserError
from grader.base.files import write_tree
from grader.course.course import Course
from grader.grading.grader import Grader
from grader.intake.submission import prepare
from grader.judge.session.options import Options
from grader.sandbox.confinement import Confinement
from grader.sandbox.limits import Limits
from grader.sandbox.process import Sandbox
from grader.scores.result import Person

THREADS = "import threading; threading.Thread(target=int).start()\n    return width"


@pytest.fixture(scope="module")
def grade(grader_for):
    return grader_for(sandbox="wasm")


def test_the_line_is_found(grade):
    [cause] = grade(toy.RIGHT.replace("width * height", "width + height")).causes
    assert (cause.line, cause.proved) == (10, True)


@pytest.mark.parametrize(
    ("start", "words"),
    [
        (THREADS, "threads"),
        ("import ctypes; ctypes.c_int(1)\n    return width", "standard library"),
        ("len(range(2**40))\n    return width", "sizes over"),
    ],
)
def test_right_work_that_it_cannot_run_is_held_and_never_a_zero(grade, start, words):
    result = grade(toy.RIGHT.replace("return width", start))
    assert result.status == "grader_error"
    assert words in result.attention and "--sandbox native" in result.attention
    assert grade(toy.WRONG).points == 6  # it does not rub off on the next student


def test_recursion_deeper_than_the_guest_allows_costs_one_check_and_is_flagged(grade):
    head = "import functools, sys\nsys.setrecursionlimit(10**6)\n"
    head += "down = functools.cache(lambda n: n and down(n - 1))\n"
    result = grade(head + toy.RIGHT.replace("return width", "return down(9000) + width"))
    assert result.points == 4 and "WebAssembly" in result.attention


def test_an_exercise_that_it_cannot_run_is_refused_before_grading(grader_for):
    threaded = grader_for({"shapes.py": toy.RIGHT.replace("return width", THREADS)}, sandbox="wasm")
    with pytest.raises(GraderError, match="reference solution uses threads"):
        threaded.grader.check_reference()
    manifest = toy.MANIFEST.replace("submit =", 'packages = ["numpy"]\nsubmit =')
    with pytest.raises(UserError, match="needs numpy.*Nobody was graded.*--no-sandbox"):
        grader_for({"exercise.toml": manifest}, sandbox="wasm").grader.check_reference()


def test_a_package_of_plain_python_can_be_read_and_not_changed(grader_for):
    manifest = toy.MANIFEST.replace("submit =", 'packages = ["packaging"]\nsubmit =')
    grade = grader_for({"exercise.toml": manifest}, sandbox="wasm", locate=False)
    head = "import packaging.version\npackaging.version.parse('1')\n"
    assert grade(head + toy.RIGHT).points == 10
    assert grade(head + "open(packaging.__file__, 'w')\n" + toy.RIGHT).points == 0


@pytest.mark.parametrize(
    ("next_read", "is_reused"),
    [
        ("real", True),
        ("lambda most: all(iter(lambda: 1, 0))", False),
        ("lambda most: __import__('time').sleep(999)", False),
        ("lambda most: (wit_world.write('x' * 16), real(most))[1]", False),
    ],
)
def test_a_host_is_used_again_only_once_its_guest_is_gone(tmp_path, next_read, is_reused):
    def run(process, source):
        reply = process.run(source, call_seconds=30, budget_seconds=30)
        assert not reply.error, reply.error
        return reply.value

    with closing(Sandbox(Confinement.choose("wasm"), Limits(), tmp_path, [], [])) as sandbox:
        with closing(sandbox.start({}, seed=0)) as first:
            run(first, "import builtins; builtins.left = open('left', 'w')")
            run(first, f"import wit_world; real = wit_world.read; wit_world.read = {next_read}")
        assert psutil.pid_exists(first._child.pid) == is_reused
        with closing(sandbox.start({}, seed=0)) as second:
            assert (second._child.pid == first._child.pid) == is_reused
            found = run(second, "import builtins, os\n[hasattr(builtins, 'left'), os.listdir()]")
        assert found == [False, []]


def test_an_ordinary_suite_with_callbacks_files_and_exceptions(tmp_path):
    solution = b"""
class Empty(ValueError): pass
def apply(path, change):
    if not (text := open(path).read()):
        raise Empty("nothing")
    return change(text)
"""
    tests = b"""
import pytest
from work import Empty, apply
def test_text(tmp_path):
    (tmp_path / "a").write_text("x")
    assert apply(tmp_path / "a", lambda text: text * 2) == "xx"
def test_empty(tmp_path):
    (tmp_path / "a").write_text("")
    with pytest.raises(Empty, match="nothing"):
        apply(str(tmp_path / "a"), str)
"""
    write_tree(tmp_path / "source", {"work.py": solution, "test_work.py": tests})
    adoption = adopt_quickly(tmp_path / "course", "task", tmp_path / "source", mutants=False)
    exercise = adoption.exercise
    with Grader(exercise, Options(sandbox="wasm", locate=False), jobs=1) as grader:
        found = [
            [c.status for c in grader.grade(prepare(exercise, {"work.py": s}), Person("x")).checks]
            for s in (solution, solution.replace(b"change(text)", b"text"))
        ]
    assert found == [["passed", "passed"], ["failed", "passed"]]


@pytest.mark.slow
@pytest.mark.parametrize("name", Course.open().exercise_names())
def test_a_sample_gets_the_same_points_in_both_sandboxes(name):
    compared, different = differences(Course.open().exercise(name), every=12)
    assert compared >= 3 and different == []


@pytest.mark.slow
def test_the_guest_is_built_once_and_again_when_stale_or_damaged(cli, toy_course, tmp_path):
    def builds(_=None):
        reference = toy_course / "solutions/shapes/shapes.py"
        arguments = ("grade", "shapes", reference, "--course", toy_course, "--sandbox", "wasm")
        done = cli(*arguments, "--json", env={"XDG_CACHE_HOME": str(tmp_path)})
        assert json.loads(done.stdout)["points"] == 10
        return done.stderr.count("Building the WebAssembly sandbox")

    with ThreadPoolExecutor(2) as together:
        assert sum(together.map(builds, range(2))) == 1
    assert builds() == 0
    [guest] = tmp_path.rglob("*.cwasm")
    whole = guest.read_bytes()
    guest.write_bytes(whole[:-999] + bytes([whole[-999] ^ 1]) + whole[-998:])
    guest.with_name("0" * 16 + guest.name[16:]).write_bytes(whole)  # made from other parts
    assert (builds(), builds()) == (1, 0)
