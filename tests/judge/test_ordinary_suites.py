"""Suites that were written for another runner give the verdicts that they give there."""

import pytest
from adopting import adopted, failed  # noqa: F401

from grader.report.render import render_text

SHOP = {
    "shop.py": """
        import asyncio, enum, itertools, os, random, shutil, sys
        from collections import namedtuple
        from datetime import date, timedelta
        from decimal import Decimal
        from nodes import Node

        LIMIT = 3
        Point = namedtuple("Point", "x y")

        class Size(enum.Enum):
            SMALL = 1

        class SoldOut(KeyError):
            def __init__(self, item):
                super().__init__(item)
                self.item = item

        class Cart:
            def __init__(self):
                self.items = []
            def __len__(self):
                return len(self.items)
            def __rmul__(self, n):
                return n * len(self)
            def __repr__(self):
                return "Cart()"
            def take(self, item):
                raise SoldOut(item)

        def total(prices):
            if min(prices) < 0:
                raise ValueError("negative")
            return sum(prices) * 1.1
        def tidy(items):
            items.sort()
        def largest(items):
            return sorted(items)[-1]
        def counting():
            yield from itertools.count(1)
        def due(day, price):
            return day + timedelta(days=30), price * Decimal("1.10")
        def greet():
            print("Hello,", input("Name? "))
            print("done", file=sys.stderr)
        def shout(source, target):
            shutil.copy(source, target)
            with open(target, "a") as file:
                file.write("!")
        def reverse(head):
            last = None
            while head:
                head.next, last, head = last, head, head.next
            return last
        def wrap(value):
            return Node(value)
        def apply(function, items):
            return [function(item) for item in items]
        def roll():
            return random.randint(1, 6)
        def home():
            return os.environ["SHOP"]
        async def later(value):
            await asyncio.sleep(0)
            return value
        def corner():
            return Point(1, 2)
    """,
    "nodes.py": """
        class Node:
            def __init__(self, value, next=None):
                self.value, self.next = value, next
    """,
    "tests/data/words.txt": "a secret",
    "tests/conftest.py": """
        import os, sys, pytest
        sys.path.insert(0, os.path.join(os.path.dirname(__file__), ".."))
        from shop import Cart

        @pytest.fixture
        def cart():
            return Cart()
    """,
    "tests/test_shop.py": """
        import asyncio, inspect, itertools, random
        from datetime import date
        from decimal import Decimal
        from pathlib import Path
        from unittest import mock
        import pytest
        import shop
        from nodes import Node
        from shop import *
        from shop import largest

        class Link:
            def __init__(self, next=None):
                self.next = next

        @pytest.mark.parametrize("prices, due", [([10], 11), ([1, 2], 3.3)])
        def test_total(prices, due):
            "Tax is added."
            assert total(prices) == pytest.approx(due)
        def test_negative():
            with pytest.raises(ValueError, match="^negative$"):
                total([-1])
        def test_own_error(cart):
            with pytest.raises(KeyError) as caught:
                cart.take("tea")
            assert caught.type is SoldOut and caught.value.item == "tea"
        def test_objects(cart):
            cart.items.append("tea")
            assert isinstance(cart, Cart) and len(cart) == 1 and 2 * cart == 2
            assert repr(cart) == "Cart()" and isinstance(eval(repr(cart)), Cart)
            assert Size.SMALL is Size(1) and corner() == (1, 2) and corner().y == 2
            assert list(inspect.signature(total).parameters) == ["prices"] and LIMIT == 3
        def test_in_place():
            items = [2, 1]
            tidy(items)
            assert items == [1, 2]
        def test_unchanged():
            items = [2, 3, 1]
            assert largest(items) == 3 and items == [2, 3, 1]
        def test_lazy():
            assert list(itertools.islice(counting(), 2)) == [1, 2]
        def test_values():
            assert due(date(2026, 1, 1), Decimal(1)) == (date(2026, 1, 31), Decimal("1.10"))
        def test_console(monkeypatch, capsys):
            monkeypatch.setattr("builtins.input", lambda prompt: "Zoë")
            greet()
            assert capsys.readouterr() == ("Hello, Zoë\\n", "done\\n")
        def test_files(tmp_path):
            shout(Path(__file__).parent / "data/words.txt", tmp_path / "out.txt")
            assert (tmp_path / "out.txt").read_text() == "a secret!"
        @pytest.mark.parametrize("kind", [Link, lambda next=None: Node(0, next)])
        def test_linked(kind):
            first = kind(second := kind())
            assert reverse(first) is second and second.next is first and first.next is None
        def test_given_class():
            ring = Node(1)
            ring.next = ring
            assert type(wrap(ring)) is Node and wrap(ring).value.next is ring
        def test_callback():
            double = mock.Mock(side_effect=lambda n: 2 * n)
            assert apply(double, [1, 2]) == [2, 4] and double.call_count == 2
            assert apply(str.upper, ["a"]) == ["A"]
        def test_patches(monkeypatch):
            with mock.patch("random.randint", return_value=9):
                assert roll() == 9
            with mock.patch("shop.random") as dice:
                dice.randint.return_value = 8
                assert roll() == 8
            monkeypatch.setenv("SHOP", "here")
            random.seed(4)
            assert home() == "here" and roll() == random.Random(4).randint(1, 6)
        def test_async():
            assert asyncio.run(later(5)) == 5
        @pytest.mark.skip
        def test_skipped():
            assert False
    """,
}


@pytest.fixture(scope="module")
def shop(adopted):  # noqa: F811
    return adopted(SHOP)


def test_what_adoption_finds(shop):
    manifest, result = shop.exercise.manifest, shop()
    assert (manifest.submit, manifest.given) == (("shop.py",), ("nodes.py",))
    assert list(shop.adoption.left_out) == ["tests/test_shop.py::test_skipped"], shop.adoption
    assert (result.points, result.max_points, manifest.categories) == (15, 15, {"test_shop": 15})
    assert [check.title for check in result.checks[:2]] == ["Tax is added.", "Negative"]
    assert all(check.hidden for check in result.checks)


@pytest.mark.parametrize(
    ("old", "new", "test"),
    [
        ("* 1.1", "* 1.2", "test_total"),
        ('"negative"', '"not negative"', "test_negative"),
        ("self.item = item", "self.item = None", "test_own_error"),
        ("n * len(self)", "n", ""),
        ("items.sort()", "sorted(items)", "test_in_place"),
        ("return sorted(items)[-1]", "items.sort(); return items[-1]", "test_unchanged"),
        ("def largest", "def biggest", "test_unchanged"),
        ("count(1)", "count(0)", "test_lazy"),
        ("days=30", "days=31", "test_values"),
        ('"Hello,"', '"Hi,"', "test_console"),
        ('write("!")', 'write("?")', "test_files"),
        ("return last", "return head", "test_linked"),
        ("return value\n", "return 0\n", "test_async"),
    ],
)
def test_one_edit_fails_one_test(shop, old, new, test):
    assert failed(shop(old, new)) == [test] * bool(test)


@pytest.mark.slow
def test_a_loop_costs_only_its_own_test(adopted):  # noqa: F811
    tests = """
        from grader import check
        from calc import one, two
        @check(points=2, hint="Stop.", seconds=0.3)
        def test_one():
            assert one() == 1
        def test_two():
            assert two() == 2
    """
    grade = adopted(
        {"calc.py": "def one(): return 1\ndef two(): return 2\n", "test_calc.py": tests},
        mutants=False,
    )
    result = grade("def one(): return 1", "def one():\n    while True: pass")
    assert [(c.status, c.points) for c in result.checks] == [("timeout", 0), ("passed", 1)]
    assert "Hint: Stop." in result.checks[0].message


CALCULATOR = {
    "src/calculator.py": """
        def double(number):
            if number is None:
                raise TypeError
            return number * 2
    """,
    "tests/test_simple.py": """
        import unittest
        from gradescope_utils.autograder_utils.decorators import *
        from calculator import double

        class Doubling(unittest.TestCase):
            def setUp(self):
                self.numbers = range(1, 5)
            @weight(2.5)
            @number("1.1")
            @visibility("visible")
            def test_small(self):
                "Small numbers"
                for n in self.numbers:
                    with self.subTest(n):
                        self.assertEqual(n + n, double(n))
            @partial_credit(4)
            def test_some(self, set_score=None):
                set_score(sum(double(n) == n + n for n in self.numbers))
            def test_none(self):
                self.assertRaises(TypeError, double, None)
    """,
    "tests/test_text.txt": ">>> from calculator import double\n>>> double('a')\n'aa'\n",
}


def test_unittest_and_gradescope_with_the_line_located(adopted):  # noqa: F811
    grade = adopted(CALCULATOR, locate=True)
    assert grade.exercise.manifest.categories == {"Doubling": 6.5}
    assert [f.key for f in grade.adoption.comparison.findings] == ["not run: tests/test_text.txt"]
    result = grade("number * 2", "number + 2")
    points = {check.title: (check.points, check.hidden) for check in result.checks}
    assert points["1.1) Small numbers"] == (0, False) and points["Some"] == (1, True)
    [cause] = result.causes
    assert (cause.line, cause.proved, result.points) == (4, True, 1)
    assert "from calculator import double" in render_text(result)


def test_a_plain_assert_shows_the_call_both_values_and_the_line(adopted):  # noqa: F811
    tests = "from box import Box\ndef test_area():\n    assert 12 == Box(3, 4).area()\n"
    box = """
        class Box:
            def __init__(self, width, height):
                self.width, self.height = width, height
            def area(self):
                return self.width * self.height
    """
    result = adopted({"box.py": box, "box_test.py": tests}, locate=True, mutants=False)(
        "width * self", "width + self"
    )
    failure = result.checks[0].failure
    assert failure.call == ("from box import Box", "box1 = Box(3, 4)", "box1.area()")
    assert (failure.expected, failure.actual, result.causes[0].line) == ("12", "7", 5)


def test_programs_that_read_and_print(adopted):  # noqa: F811
    tests = """
        import io, runpy, subprocess, sys
        from unittest.mock import patch
        def test_process():
            command = [sys.executable, "hello.py"]
            done = subprocess.run(command, input="Al", capture_output=True, text=True)
            assert (done.returncode, done.stdout) == (0, "Name? Hi Al\\n")
        def test_runpy(monkeypatch, capsys):
            monkeypatch.setattr("sys.stdin", io.StringIO("Bo\\n"))
            runpy.run_path("hello.py", run_name="__main__")
            assert "Hi Bo" in capsys.readouterr().out
        @patch("builtins.print")
        @patch("builtins.input", return_value="Cy")
        def test_import(typed, printed):
            import hello
            printed.assert_called_once_with("Hi", "Cy")
    """
    grade = adopted(
        {"hello.py": 'print("Hi", input("Name? "))\n', "test_hello.py": tests}, mutants=False
    )
    assert grade().points == 3 and len(failed(grade("Hi", "Bye"))) == 3


def test_a_package(adopted):  # noqa: F811
    files = {
        "shop/cart.py": "from .tax import RATE\ndef total(n):\n    return n * RATE\n",
        "shop/tax.py": "RATE = 2\n",
        "shop/__init__.py": "from shop.cart import total\n",
        "test_it.py": "import shop.cart\nfrom shop import tax, total\n"
        "def test_total():\n    assert total(2) == shop.cart.total(2) == 2 * tax.RATE == 4\n",
    }
    grade = adopted(files, mutants=False)
    assert len(grade.exercise.manifest.submit) == 3
    assert (grade().points, grade("RATE = 2", "RATE = 3").points) == (1, 0)


def test_docstring_examples_alone(adopted):  # noqa: F811
    grade = adopted(
        {"calc.py": 'def one():\n    """\n    >>> one()\n    1\n    """\n    return 1\n'},
        mutants=False,
    )
    assert (grade().points, grade("return 1", "return 2").points) == (1, 0)


def test_numpy_and_pandas_cross_by_value(adopted):  # noqa: F811
    solution = """
        import numpy as np, pandas as pd
        def centre(array):
            array -= array.mean()
            return array.max(), array.T
        def totals(frame):
            frame["seen"] = True
            return frame.groupby(["shop", "day"], observed=True).price.sum()
        def same(value):
            return value.copy()
    """
    tests = """
        import numpy as np, pandas as pd
        from tables import centre, same, totals
        DAYS = pd.date_range("2026-01-01", periods=2, tz="Europe/Paris")
        def frame():
            shops = pd.Categorical(["a", "b"])
            columns = {"shop": shops, "day": DAYS, "price": [1.5, np.nan], "note": ["x", None]}
            return pd.DataFrame(columns | {"count": pd.array([1, None], dtype="Int64")})
        def test_array():
            array = np.array([[1.0, 3.0]])
            top, turned = centre(array)
            assert type(top) is np.float64 and top == 1 and array.tolist() == [[-1, 1]]
            np.testing.assert_array_equal(turned, [[-1], [1]])
        def test_frames():
            pd.testing.assert_frame_equal(same(frame()), frame())
            pd.testing.assert_series_equal(same(pd.Series([1, 2], DAYS)), pd.Series([1, 2], DAYS))
            found = totals(given := frame())
            assert found["a", DAYS[0]] == 1.5 and given.seen.all()
    """
    grade = adopted({"tables.py": solution, "test_tables.py": tests}, mutants=False)
    assert grade.exercise.manifest.packages == ("numpy", "pandas") and grade().points == 2
    assert failed(grade("array.T", "array")) == ["test_array"]


def test_a_table_crosses_while_a_spy_of_the_test_is_called(adopted):  # noqa: F811
    """The judge then imports pandas for the first time, which reads files of its own."""
    solution = """
        import pandas as pd
        def table():
            return pd.DataFrame({"price": [1, 2]})
        def main():
            print(table())
    """
    tests = """
        from unittest.mock import patch
        from prices import main, table
        def test_main_uses_table():
            with patch("prices.table", wraps=table) as spy:
                main()
            spy.assert_called()
        def test_shape():
            assert table().shape == (2, 1)
    """
    assert adopted({"prices.py": solution, "test_prices.py": tests}, mutants=False)().points == 2


def test_a_test_file_that_starts_pytest_itself_runs_once(adopted):  # noqa: F811
    solution = "calls = []\ndef count():\n    calls.append(1)\n    return len(calls)\n"
    tests = """
        import pytest
        from counter import count
        def test_count():
            assert count() in (1, 2)
        pytest.main(["-v", __file__])
    """
    grade = adopted({"counter.py": solution, "test_counter.py": tests}, mutants=False)
    assert grade().points == 1
    assert "3" in grade("len(calls)", "len(calls) + 2").checks[0].failure.actual
