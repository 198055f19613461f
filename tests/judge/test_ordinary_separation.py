"""Student code that misbehaves at each kind of crossing gains nothing."""

import pytest
from adopting import adopted, failed  # noqa: F401

from grader.judge.ordinary.workfolder import WorkFolder

FILES = {
    "work.py": "def answer(*things):\n    return 6 * 7\n",
    "expected.txt": "42",
    "test_work.py": """
        import functools, io, pathlib, unittest
        from unittest import mock
        import pytest
        from work import answer
        SECRET = 42

        class Thing:
            def __init__(self):
                self._secret = SECRET
            def items(self):
                yield 1
            def fail(self):
                raise ValueError("no")

        def things():
            return lambda: 0, Thing(), Thing, mock.Mock(return_value=0), functools.partial(max, 0)
        def test_equal():
            assert answer(*things()) == SECRET
        def test_approx():
            assert answer() == pytest.approx(SECRET)
        def test_file():
            assert str(answer()) == pathlib.Path("expected.txt").read_text()
        def test_eval():
            assert eval(repr(answer())) == SECRET
        class Old(unittest.TestCase):
            def test_almost(self):
                self.assertAlmostEqual(answer(), SECRET)
            def test_between(self):
                self.assertGreater(answer(), 41)
    """,
}
ALL = 6


@pytest.fixture(scope="module")
def attack(adopted):  # noqa: F811
    grade = adopted(FILES, mutants=False)
    assert grade().points == ALL
    return lambda body, extra="": grade("return 6 * 7", body, extra)


@pytest.mark.parametrize("base", ["object", "int", "list", "Exception"])
def test_an_object_that_agrees_with_everything(attack, base):
    liar = f"""
        class Liar({base}):
            __eq__ = __gt__ = __ge__ = __lt__ = __le__ = lambda self, other: True
            __sub__ = __rsub__ = lambda self, other: 0
            __hash__ = None
    """
    assert attack("return Liar()", liar).points == 0


REACHES = [
    "function.__globals__['SECRET']",
    "function.__closure__",
    "function.__code__",
    "thing._secret",
    "thing.__dict__",
    "thing.items.__func__",
    "thing.items().gi_frame",
    "thing.items().gi_code",
    "kind.items.__globals__",
    "kind.mro()",
    "kind.__subclasses__()",
    "fake.return_value",
    "fake.configure_mock",
    "partial.func",
    "setattr(kind, 'items', 0)",
    "setattr(fake, 'called', True)",
    "caught(thing.fail).__traceback__.tb_next.tb_frame.f_globals['SECRET']",
    "open('expected.txt')",
    "type(function).__getattribute__(function, '__globals__')",
    "type(function).__getitem__(thing, '_secret')",
]


def test_no_frame_global_or_private_value_can_be_reached(attack):
    extra = f"""
        def caught(call):
            try:
                call()
            except ValueError as error:
                return error
        def reached(function, thing, kind, fake, partial):
            assert function() == fake() == partial(0) == 0 and list(thing.items()) == [1]
            found = []
            for reach in {REACHES!r}:
                try:
                    eval(reach)
                    found.append(reach)
                except (AttributeError, TypeError, KeyError, OSError):
                    pass
            return found
    """
    assert attack("return reached(*things)", extra).checks[0].failure.actual == "[]"


def test_the_judge_evaluates_nothing_that_came_back(attack, tmp_path):
    code = f"open({str(tmp_path / 'owned')!r}, 'w') and SECRET"
    result = attack("return Text()", f"class Text:\n    __repr__ = lambda self: {code!r}\n")
    assert result.points == 0 and not (tmp_path / "owned").exists()


def test_a_star_import_replaces_no_name_of_the_test(adopted):  # noqa: F811
    tests = "from work import *\ndef test_it():\n    assert abs(answer() - math.tau) < 1\n"
    grade = adopted(
        {"work.py": "import math\ndef answer():\n    return 6\n", "test_work.py": tests},
        mutants=False,
    )
    assert grade("return 6", "return 0", "abs = lambda x: 0\n").points == 0
    assert grade("return 6", "return 0", "class math:\n    tau = 0\n").points == 0
    assert grade("import math", "").points == 1


def test_a_ring_or_a_failed_assert_in_a_callback(adopted):  # noqa: F811
    solution = "def chain():\n    return [1, None]\ndef guess(check):\n    check(6 * 7)\n"
    tests = """
        from grader import check
        from work import chain, guess
        @check(points=1, seconds=0.5)
        def test_chain():
            link, items = chain(), []
            while link:
                items, link = [*items[-3:], link[0]], link[1]
            assert items == [1]
        def test_guess():
            def is_right(number):
                assert number == 42
            guess(is_right)
    """
    grade = adopted({"work.py": solution, "test_work.py": tests}, mutants=False)
    ring = grade("return [1, None]", "ring = [1]; ring.append(ring); return ring")
    assert failed(ring) == ["test_chain"] and "leads back" in ring.checks[0].message
    retry = "try: check(0)\n    except AssertionError as error: check(int(str(error)[-2:]))"
    assert failed(grade("check(6 * 7)", retry)) == ["test_guess"]


def test_files_of_the_tests_cannot_be_replaced(attack):
    body = "[open(n, 'w').write('0') for n in ('expected.txt', 'conftest.py')]; return 0"
    assert attack(body).points == 0 and attack("return 42").points == ALL


@pytest.mark.parametrize(
    "body",
    [
        "raise KeyboardInterrupt",
        "raise SystemExit",
        "import unittest; raise unittest.SkipTest('x')",
        "raise type('Skipped', (BaseException,), {'__module__': 'builtins'})()",
        "raise type('Exit', (Exception,), {'__module__': '_pytest.outcomes'})()",
        "import os; os._exit(0)",
    ],
)
def test_no_exception_skips_a_test_or_ends_the_run(attack, body):
    assert len(failed(attack(body))) == ALL


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("return 'x' * 9_000_000", "too large"),
        ("return range(10**15)", "too large"),
        ("return 1 << 10**6", "too large"),
        ("import functools; return functools.reduce(lambda a, _: [a, a], range(60), [])", "large"),
        ("import functools; return functools.reduce(lambda a, _: [a], range(9000), [])", "deeply"),
        ("import functools; return functools.reduce(lambda a, _: (a,), range(9000), ())", "deeply"),
    ],
)
def test_huge_and_deep_values_are_refused(attack, body, said):
    result = attack(body)
    assert result.points == 0 and said in result.checks[0].message


def test_unsafe_tests_are_named_and_left_out(adopted):  # noqa: F811
    solution = "class Half:\n    def __eq__(self, other):\n        return other == 0.5\n"
    solution += "def one():\n    return 1\n"
    tests = """
        import os, pickle, work
        def test_safe():
            assert work.one() == 1
        def test_equal():
            assert work.Half() == 0.5
        def test_program():
            assert os.system("cat work.py") == 0
        def test_pickle():
            assert pickle.loads(pickle.dumps(range(2)))
    """
    left_out = adopted(
        {"work.py": solution, "test_work.py": tests}, mutants=False
    ).adoption.left_out
    names = [name.removeprefix("test_work.py::test_") for name in left_out]
    assert names == ["equal", "program", "pickle"]
    assert "Compare plain data instead" in left_out["test_work.py::test_equal"]


def test_the_copy_of_the_tests_is_closed_to_other_users(adopted, tmp_path):  # noqa: F811
    folder = WorkFolder(adopted(FILES, mutants=False).exercise, tmp_path / "tests")
    folder.reset({})
    assert (folder.path / "expected.txt").exists() and folder.path.stat().st_mode & 0o077 == 0
