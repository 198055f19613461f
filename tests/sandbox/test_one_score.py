"""Both sandboxes give one score, or the result needs attention."""

import contextlib
import sys
from pathlib import Path

import pytest
from adopting import adopt_quickly, encoded

from grader.base.files import read_tree, write_tree
from grader.grading.grader import Grader
from grader.intake.submission import prepare
from grader.judge.session.options import Options
from grader.sandbox.confinement import Confinement
from grader.sandbox.limits import Limits
from grader.sandbox.process import Sandbox
from grader.scores.result import Person

CASES = Path(__file__).parents[1] / "cases"
SANDBOXES = ("native", "wasm")
TESTS = """
    from calc import smallest
    def test_smallest(): assert smallest({("pear", 1), ("fig", 2)}) == ("fig", 2)
"""
RIGHT = (CASES / "wasm-maxsize/old/calc.py").read_text(encoding="utf-8")
RIGHT += "def smallest(pairs):\n    return min(pairs)\n"


@pytest.fixture(scope="module")
def in_both(tmp_path_factory):
    """Gives the native result and the guest's, for the solution with more code after it."""
    source = tmp_path_factory.mktemp("source")
    own = encoded({"calc.py": RIGHT, "test_more.py": TESTS})
    write_tree(source, read_tree(CASES / "wasm-maxsize/old") | own)
    exercise = adopt_quickly(
        tmp_path_factory.mktemp("course"), "calc", source, mutants=False
    ).exercise
    with contextlib.ExitStack() as stack:
        graders = [
            stack.enter_context(Grader(exercise, Options(sandbox=name, locate=False), jobs=1))
            for name in SANDBOXES
        ]

        def grade(more):
            submission = prepare(exercise, {"calc.py": (RIGHT + more).encode()})
            return [grader.grade(submission, Person("invented")) for grader in graders]

        yield grade


def student(case):
    return (CASES / case / "student/calc.py").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "code",
    [
        student("wasm-maxsize"),
        "from sys import maxsize\ndef big(n): return min(maxsize, n * n)",
        "import gzip, io\ngzip.open(io.BytesIO(gzip.compress(b'a'))).read()",
        "def uniq(words): return sorted([word for word in set(words)])",
        "def uniq(words): return [sorted(set(words))[i] for i in {0, 1}]",
        "def uniq(words): return sorted({hash(word): word for word in words}.values())",
    ],
)
def test_right_work_gets_full_marks_and_no_attention(in_both, code):
    assert [(result.points, result.attention) for result in in_both(code)] == [(5, "")] * 2


@pytest.mark.parametrize(
    "code",
    [
        "def depth(n): return 1 + depth(n)",
        "import functools\n@functools.cache\ndef depth(n): return 1 + depth(n - 1)",
        "def down(n): return n and 1 + down(n - 1)\ndef depth(n): return down(2 * n) // 2",
        "def big(n: int): return n * m",
        "def uniq(words): return [word.upper() for word in set(words)]",
        "def uniq(w):\n    for x in (s := set(w)): s.add(x * 2)\n    return sorted(set(w))",
    ],
)
def test_work_that_is_wrong_everywhere_needs_no_attention(in_both, code):
    assert [(result.points, result.attention) for result in in_both(code)] == [(4, "")] * 2


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="this Python counts as the guest does")
@pytest.mark.parametrize(
    "code",
    [
        student("deep-cached-recursion"),
        "def depth(n): return n and 1 + [depth(m) for m in [n - 1]][0]",
    ],
)
def test_a_recursion_that_ends_is_not_called_endless(in_both, code):
    native, guest = in_both(code)
    assert (native.points, guest.points, guest.attention) == (4, 5, "")
    assert "recursion does end" in native.attention
    [reason] = [check.failure.reason for check in native.checks if check.failure]
    assert "or it needs too many calls" in reason and "without end" not in reason


@pytest.mark.skipif(sys.version_info >= (3, 14), reason="this Python reads hints as the guest does")
def test_a_type_hint_that_only_the_guest_passes_over(in_both):
    code = "del big\nclass Card:\n    def beats(self, other: Card): ...\ndef big(n): return n * n"
    native, guest = in_both(code)
    assert (native.points, guest.points, guest.attention) == (4, 5, "")
    assert "type hint" in native.attention


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("def uniq(words): return list(set(words))", "order of a set. Look at line 11 of calc.py."),
        ("def uniq(w): return [x for x, _ in {(x, 0) for x in w}]", "order of a set"),
        ("def uniq(w): return sorted(set(w), key=bool)", "order of a set"),
        ("def uniq(w): return [*dict.fromkeys(w).keys() - {0}]", "order of a set"),
        ("def f(w): return {1: set(w)}\ndef uniq(w): a, b = f(w)[1]; return [a, b]", "of a set"),
        ("def smallest(pairs): return pairs.pop()", "order of a set"),
        ("def uniq(w): return sorted(dict.fromkeys(w), key=lambda x: hash(x) % 97)", "`hash()`"),
    ],
)
def test_a_score_that_rests_on_hashes_needs_attention_in_both(in_both, code, words):
    assert [words in result.attention for result in in_both(code)] == [True, True]


@pytest.mark.parametrize(
    "code",
    [
        "def big(n): return [n * n][: n * n][0] + len('' * n**2)",
        "import itertools, sys\ndef big(n): return next(itertools.islice([n * n], sys.maxsize))",
        "import struct\ndef big(n): return n * n % 256 ** struct.calcsize('P')",
        "import sys\nsys.setrecursionlimit(9000)\n"
        "def depth(n): return n and (sorted([n - 1], key=depth), n)[1]",
    ],
)
def test_points_that_only_the_guest_takes_need_attention(in_both, code):
    native, guest = in_both(code)
    assert (native.points, native.attention) == (5, "")
    assert guest.points < 5 and "WebAssembly" in guest.attention


@pytest.mark.skipif(sys.hash_info.algorithm != "siphash13", reason="Python 3.10 has other hashes")
def test_the_guest_has_the_native_hashes_for_text(tmp_path):
    source = "texts = [part * n for part in ('a', 'xyz', 'A♠', '🂡', b'b') for n in range(1, 20)]\n"
    source += "[hash(text) % 2**32 for text in texts], [*{r + s for r in 'AKQJT' for s in '♠♥♦♣'}]"
    found = []
    for name in SANDBOXES:
        sandbox = Sandbox(Confinement.choose(name), Limits(), tmp_path, [], [])
        with contextlib.closing(sandbox), contextlib.closing(sandbox.start({}, seed=0)) as process:
            found.append(process.run(source, call_seconds=30, budget_seconds=30).value)
    assert found[0] == found[1] and len(set(found[0][0])) > 70
