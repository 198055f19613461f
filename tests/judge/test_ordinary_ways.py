"""The many ways in which real tests reach a student's code. Adoption compares each with pytest."""

import pytest
from adopting import adopted, failed  # noqa: F401

SCRIPT = {
    "hello.py": """
        #!/usr/bin/env python3
        import sys
        greeting = "Hi"
        def shout(text):
            return text.upper()
        name = input("Name? ")
        print(greeting, name, *sys.argv[1:2] * (sys.argv[0].endswith("hello.py")))
    """,
    "names.txt": "Fay\n",
    "driver.py": "import hello\nprint(hello.shout('x'))\n",
    "test_hello.py": """
        import importlib.machinery, importlib.util, io, os, subprocess, sys
        from pathlib import Path
        import pytest

        @pytest.fixture
        def printed(monkeypatch, capsys):
            monkeypatch.setattr("sys.stdin", io.StringIO("Al\\nBo\\n"))
            return lambda: capsys.readouterr().out
        def test_exec(printed):
            exec(open("hello.py").read())
            assert printed() == "Name? Hi Al\\n"
        def test_exec_with_names(printed):
            names = {"input": lambda prompt: "Cy"}
            exec(compile(Path("hello.py").read_text(), "hello.py", "exec"), names)
            assert (names["name"], names["shout"]("a"), printed()) == ("Cy", "A", "Hi Cy\\n")
        def test_changed_text(printed):
            exec(open("hello.py").read().replace("Name? ", ""), {})
            assert printed() == "Hi Al\\n"
        def test_spec(printed):
            for name in ("Al", "Bo"):
                spec = importlib.util.spec_from_file_location("__main__", "hello.py")
                module = importlib.util.module_from_spec(spec)
                spec.loader.exec_module(module)
                assert printed() == f"Name? Hi {name}\\n" and vars(module)["name"] == name
        def test_loader(printed):
            module = importlib.machinery.SourceFileLoader("other", "hello.py").load_module()
            assert module.shout("b") == "B" and "Hi Al" in printed()
        def test_shell():
            assert subprocess.getoutput("echo Di | python3 hello.py Ed") == "Name? Hi Di Ed"
            assert os.popen("./hello.py < names.txt").read() == "Name? Hi Fay\\n"
            assert os.system("python hello.py < names.txt > out.txt") == 0
            assert Path("out.txt").read_text() == "Name? Hi Fay\\n"
        def test_driver():
            done = subprocess.run([sys.executable, "driver.py"], input=b"Al", capture_output=True)
            assert done.stdout == b"Name? Hi Al\\nX\\n"
    """,
}


def test_a_script_runs_in_the_sandbox_however_it_is_started(adopted, tmp_path):
    grade = adopted(SCRIPT, submit=["hello.py"])
    assert (grade().points, grade.adoption.comparison.findings) == (7, [])
    assert grade('"Hi"', '"Bye"').points == 0
    grade(extra=f"open({str(tmp_path / 'owned')!r}, 'w')")
    assert not (tmp_path / "owned").exists()


LIBRARY = {
    "base.py": "# This file is given.\n"
    "import abc\nclass Animal:\n    legs = 4\nclass Shape(abc.ABC):\n    pass\n",
    "work.py": '''
        import json, logging, pathlib, random, statistics, warnings
        from typing import Callable, Optional
        import numpy as np
        from base import Animal, Shape

        class Dog(Animal): pass
        class Square(Shape): pass
        def pick(items: list[int], key: Optional[Callable[[int], str]] = None) -> "int | None":
            """
            >>> pick([3])
            3
            """
            return items[0]
        def average(items):
            return statistics.mean(items)
        def is_there(name):
            return pathlib.Path(name).exists()
        def load(name):
            with open(name) as file:
                return json.load(file)
        def old():
            logging.getLogger("shop.till").info("paid %d", 5)
            try:
                warnings.warn("old", DeprecationWarning)
            except DeprecationWarning:
                return "raised"
        def noise():
            return np.random.rand(), random.random()
    ''',
    "data.json": "[1]",
    "secret.json": "[42]",
    "test_work.py": """
        import builtins, doctest, inspect, logging, pathlib, random, statistics, typing, warnings
        from collections.abc import Iterable
        from unittest import mock
        import numpy as np, pytest
        import work
        from base import Animal, Shape

        def test_hints():
            found = inspect.signature(work.pick)
            assert found.parameters["items"].annotation == list[int]
            key = typing.Optional[typing.Callable[[int], str]]
            assert work.pick.__annotations__["key"] == key
            assert typing.get_type_hints(work.pick)["return"] == int | None
        def test_kinds():
            assert isinstance(work.Dog(), Animal) and isinstance(work.Square(), Shape)
            assert not callable(work.Dog()) and not isinstance(work.Dog(), Iterable)
        def test_examples():
            assert tuple(doctest.testmod(work)) == (0, 1)
        def test_module_patch(monkeypatch):
            monkeypatch.setattr(statistics, "mean", lambda items: 7)
            assert work.average([1]) == 7
        def test_patch_by_hand():
            real, statistics.mean = statistics.mean, len
            try:
                assert work.average([1, 1]) == 2
            finally:
                statistics.mean = real
        def test_class_patch():
            with mock.patch.object(pathlib.Path, "exists", lambda self: self.name == "x"):
                assert work.is_there("x")
        def test_mock_open():
            with mock.patch("builtins.open", mock.mock_open(read_data="[2]")):
                assert work.load("any") == [2]
        def test_spy():
            with mock.patch("builtins.open", wraps=open) as spy:
                assert work.load("data.json") == [1]
            spy.assert_called_once_with("data.json")
        def test_passing_on(monkeypatch):
            real = builtins.open
            monkeypatch.setattr(builtins, "open", lambda name: real(name.replace("x", "data")))
            assert work.load("x.json") == [1]
        def test_warning():
            with pytest.warns(DeprecationWarning, match="old"):
                work.old()
            with warnings.catch_warnings():
                warnings.simplefilter("error")
                assert work.old() == "raised"
        def test_log(caplog):
            with caplog.at_level(logging.INFO, "shop"):
                work.old()
            assert caplog.record_tuples == [("shop.till", logging.INFO, "paid 5")]
        def test_seeded_noise():
            np.random.seed(3), random.seed(3)
            assert work.noise() == (np.random.RandomState(3).rand(), random.Random(3).random())
    """,
}


@pytest.fixture(scope="module")
def library(adopted):
    return adopted(LIBRARY)


def test_hints_patches_warnings_logs_and_seeds_cross(library):
    assert (failed(library()), library.adoption.comparison.findings) == ([], [])
    assert library().points == 12


@pytest.mark.parametrize(
    ("old", "new", "tests"),
    [
        ("list[int]", "list[str]", ["test_hints"]),
        ("Dog(Animal)", "Dog", ["test_kinds"]),
        ("    3\n", "    4\n", []),  # the instructor's examples count, not the student's
        ("items[0]", "items[0] + 1", ["test_examples"]),
        ("statistics.mean(items)", "sum(items)", ["test_module_patch"]),
        (".info(", ".debug(", ["test_log"]),
    ],
)
def test_each_is_noticed(library, old, new, tests):
    assert failed(library(old, new)) == tests


def test_no_hint_or_docstring_runs_in_the_judge(library, tmp_path):
    code = f"open({str(tmp_path / 'owned')!r}, 'w')"
    library('"int | None"', repr(code), f"__doc__ = {'>>> ' + code!r}\n")
    assert not (tmp_path / "owned").exists()


@pytest.mark.parametrize("target", ["secret.json", "test_work.py", "/etc/passwd", "../x.json"])
def test_a_tests_own_open_reads_no_secret_for_the_student(library, target):
    result = library("return json.load(file)", f"return open({target!r}).read()")
    checks = {check.id: check for check in result.checks}
    for test in ("test_spy", "test_passing_on"):
        assert "PermissionError" in checks[test].message or "FileNotFound" in checks[test].message


def test_a_file_that_calls_as_it_is_imported_shows_no_public_test(adopted):
    tests = """
        import pytest, work
        HIDDEN = work.double(987654)
        def test_hidden():
            assert HIDDEN == 1975308
        @pytest.mark.public
        def test_public():
            assert work.double(1) == 2
    """
    grade = adopted(
        {"work.py": "def double(n):\n    return 2 * n\n", "test_work.py": tests}, mutants=False
    )
    assert [check.hidden for check in grade().checks] == [True, True]


def test_the_solutions_own_objects_are_still_given_values(adopted):
    solution = """
        class Bag:
            def __init__(self): self.items = [5]
            def __contains__(self, item): return item in self.items
            def __sub__(self, n): return self.items[0] - n
            def count(self, item): return self.items.count(item)
            def size(self): return len(self.items)
    """
    tests = """
        from bag import Bag
        def test_bag():
            assert 5 in Bag() and Bag() - 1 == 4 and Bag().count(5) == 1
        def test_size():
            assert abs(Bag().size() - 1) < 0.1
    """
    grade = adopted({"bag.py": solution, "test_bag.py": tests}, mutants=False)
    assert grade().points == 2
    cheat = "return type('Bag', (), {'__sub__': lambda self, n: 0})()"
    assert failed(grade("return len(self.items)", cheat)) == ["test_size"]


def test_a_tests_own_time_limit_costs_only_that_test(adopted):
    tests = """
        import signal, threading, pytest
        from work import first, second
        def test_thread():
            answers = []
            thread = threading.Thread(target=lambda: answers.append(first()), daemon=True)
            thread.start()
            thread.join(3)
            assert answers == [1]
        def test_after_it():
            assert second() == 2
        def test_alarm():
            signal.signal(signal.SIGALRM, lambda *_: pytest.fail("Too slow"))
            signal.alarm(1)
            try:
                assert first() == 1
            finally:
                signal.alarm(0)
    """
    solution = "def first():\n    return 1\ndef second():\n    return 2\n"
    grade = adopted({"work.py": solution, "test_work.py": tests}, mutants=False)
    result = grade("return 1", "while True: pass")
    assert failed(result) == ["test_thread", "test_alarm"]
    assert "stopped after 1 s" in result.checks[2].message


def test_a_test_can_derive_from_the_students_class(adopted):
    solution = """
        import abc
        class Shape(abc.ABC):
            def __init__(self, name):
                self.name = name
            @abc.abstractmethod
            def area(self): ...
            def describe(self):
                return f"{self.name} {self.area()} {self.sides} {self.unit()}"
    """
    tests = """
        import pytest
        from shapes import Shape
        class Square(Shape):
            def __init__(self, name):
                super().__init__(name)
                self.side = 2
            def area(self):
                return self.side ** 2
            sides = property(lambda self: 4)
            @classmethod
            def unit(cls):
                return "cm"
        def test_describe():
            assert Square("a").describe() == "a 4 4 cm" and isinstance(Square("a"), Shape)
        def test_abstract():
            class Blob(Shape):
                pass
            with pytest.raises(TypeError):
                Blob("b")
        def test_the_same_text():
            name = "a long name"
            assert Square(name).name is name
    """
    grade = adopted({"shapes.py": solution, "test_shapes.py": tests})
    assert (grade().points, grade.adoption.comparison.findings) == (3, [])
    assert failed(grade("@abc.abstractmethod", "")) == ["test_abstract"]


def test_a_shell_line_with_pipes_and_filters(adopted):
    tests = r"""
        import subprocess
        def shell(line):
            done = subprocess.run(line, shell=True, capture_output=True, text=True)
            return done.returncode, done.stdout
        def test_pipe():
            assert shell(r"printf '2\\n3\\n' | python3 add.py | grep -c 5") == (0, "1\\n")
        def test_and_or():
            line = "cat numbers.txt | python add.py | grep -q 11 && echo yes || echo no"
            assert shell(line) == (0, "yes\\n")
    """.replace("\\\\", "\\")
    files = {"add.py": "print(int(input()) + int(input()))\n", "numbers.txt": "5\n6\n"}
    grade = adopted(files | {"test_add.py": tests})
    assert (grade().points, grade.adoption.comparison.findings) == (2, [])
    assert failed(grade("+", "*")) == ["test_pipe", "test_and_or"]


def test_values_and_settings_of_the_standard_library_cross(adopted):
    solution = """
        import xml.etree.ElementTree as ET
        def tree(options):
            return ET.fromstring(f"<a n='{options.size}'><b>x</b></a>")
        def depth(n):
            return n and 1 + depth(n - 1)
        def fetch():
            import not_installed
            return not_installed.get()
    """
    tests = """
        import argparse, sys, xml.etree.ElementTree as ET
        from unittest import mock
        from work import depth, fetch, tree
        def test_tree():
            assert ET.tostring(tree(argparse.Namespace(size=2))) == b'<a n="2"><b>x</b></a>'
        def test_recursion_limit():
            sys.setrecursionlimit(5000)
            assert depth(3000) == 3000
        def test_mocked_module():
            with mock.patch.dict(sys.modules, not_installed=mock.Mock(get=lambda: 7)):
                assert fetch() == 7
        def test_code():
            assert "depth" in depth.__code__.co_names and depth.__code__.co_argcount == 1
    """
    grade = adopted({"work.py": solution, "test_work.py": tests})
    assert (grade().points, grade.adoption.comparison.findings) == (4, [])
    assert failed(grade("n and 1 + depth(n - 1)", "n")) == ["test_code"]


def test_a_program_needs_none_of_the_functions_that_the_solution_is_divided_into(adopted):
    files = {
        "hw.py": "def main():\n    print(2 * int(input()))\nmain()",
        "test_hw.py": """
            import importlib
            def test_main(monkeypatch, capsys):
                "The function main is not asked for."
                monkeypatch.setattr("builtins.input", lambda: "4")
                importlib.reload(importlib.import_module("hw"))
                assert capsys.readouterr().out.endswith("8\\n")
        """,
    }
    grade = adopted(files, mutants=False)
    assert grade.upload({"hw.py": b"print(int(input()) * 2)"}).points == 1
    assert grade.upload({"hw.py": b"print(int(input()) * 3)"}).points == 0
