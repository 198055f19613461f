"""Suites and programs made by chance: each test ends under us as it does under plain pytest."""

import random
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from adopting import adopted  # noqa: F401

from grader.base.files import write_tree

HEAD = """
import array, collections, datetime, decimal, enum, fractions, logging, math, sys, warnings
from dataclasses import dataclass
Pair = collections.namedtuple("Pair", "a b")
class Text(str): pass
class Items(list): pass
class Level(enum.IntEnum):
    TWO = 2
class Broken(ValueError): pass
@dataclass
class Box:
    a: int = 1
def throw(error): raise error
"""
# What the solution may answer, or do. Each has the list `xs` and the test's function `f`.
PLAIN = """
    2; 2.5; -0.0; True; None; 10**30; "Two words"; ""; b"ab"; [1, 2]; []; (1, 2); {1, 2}
    {"a": 1}; [[1], [2, 3]]; {"a": [1, 2]}; range(1, 3); fractions.Fraction(5, 2); math.inf
    decimal.Decimal("2.5"); datetime.date(2026, 1, 2); 1 + 2j; collections.Counter("aab")
    collections.deque([1, 2]); xs; xs.append(3); xs.pop(); sorted(xs, key=f); f(2); print("Hi")
    print("Hi", file=sys.stderr); throw(ValueError("no")); throw(KeyError("a")); xs[9]
    warnings.warn("old"); logging.error("bad"); math.floor(2.5); input("Name? ")
"""
# What only students answer.
OTHER = """
    Pair(1, 2); Text("Two words"); Items([1, 2]); Level.TWO; Box(); throw(Broken("no")); sys.exit()
    collections.UserList([1, 2]); collections.UserDict(a=1); collections.UserString("Two words")
    collections.OrderedDict(a=1); collections.defaultdict(int, a=1); {1: 0, 2: 0}.keys(); len
    iter([1, 2]); (n for n in (1, 2)); array.array("i", [1, 2]); frozenset({1, 2}); math.nan; Box
    bytearray(b"ab"); map(f, xs); [Level.TWO]; object(); xs[:]; xs.clear(); 2.0; "2"
"""
# What a test may look at. `r` is the answer.
USES = """
    r; r; r; bool(r); r is None; len(r); list(r); sorted(r); str(r).upper(); r[0]; r[-1:]; r["a"]
    2 in r; "words" in r; r + 1; 1 - r; r * 2; r > 1; 3 >= r; round(r, 1); abs(r - 2) < 1; sum(r)
    int(r); float(r); r.split(); r.startswith("Two"); r.count(1); r.get("a"); dict(r)
    set(r); max(r)
    isinstance(r, list); isinstance(r, (int, float)); isinstance(r, str); callable(r); r != 2
    r == pytest.approx(2.5); math.isclose(r, 2); r is xs; xs; calls; capsys.readouterr()[:2]
    len(recwarn); caplog.messages; [r] == [2]; {r: 1}.get(2); f"{r:>5}"; tuple(reversed(r))
"""
TEST = """
def test_{n}(capsys, recwarn, caplog, monkeypatch):
    xs, calls = [2, 1], []
    monkeypatch.setattr("builtins.input", lambda prompt: "Al")
    def use():
        r = work.f{n}(xs, lambda x: calls.append(x) or -x)
        return {use}
    {claim}
"""
NOTING = "try: value = 'assert use() == ' + repr(use())\n"
NOTING += "    except Exception as e: value = f'pytest.raises({{type(e).__name__}}, use)'\n"
NOTING += "    open('claims.txt', 'a', encoding='utf-8').write(value + chr(10))"
TESTS_HEAD = "import collections, datetime, decimal, fractions, math, pytest, work\n"
TESTS_HEAD += "from collections import *\nfrom decimal import *\nfrom fractions import *\n"
TESTS_HEAD += "from math import inf, nan\n"
COUNT = 60


def choices(text):
    return [part.strip() for line in text.splitlines() for part in line.split(";") if part.strip()]


def program(answers):
    return HEAD + "".join(f"def f{n}(xs, f): return {a}\n" for n, a in enumerate(answers))


def under_pytest(folder, work, tests):
    write_tree(folder, {"work.py": work.encode(), "test_work.py": tests.encode()})
    command = [sys.executable, "-B", "-m", "pytest", "-q", "--tb=no", "--junitxml=out.xml"]
    subprocess.run([*command, "-pno:cacheprovider"], cwd=folder, capture_output=True)
    cases = ElementTree.parse(folder / "out.xml").iter("testcase")
    return {case.get("name"): not len(case) for case in cases}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_no_test_ends_differently(adopted, tmp_path, seed):
    chance = random.Random(seed)
    answers = chance.choices(choices(PLAIN), k=4 * COUNT)
    uses = chance.choices(choices(USES), k=4 * COUNT)
    noting = (TEST.format(n=n, use=use, claim=NOTING.format()) for n, use in enumerate(uses))
    under_pytest(tmp_path / "notes", program(answers), TESTS_HEAD + "".join(noting))
    claims = (tmp_path / "notes/claims.txt").read_text(encoding="utf-8").splitlines()
    # A use that does not fit the answer would claim only that the test itself raises.
    fitting = [n for n, claim in enumerate(claims) if "Type" not in claim and "Attr" not in claim]
    tests = "".join(TEST.format(n=n, use=uses[n], claim=claims[n]) for n in fitting[:COUNT])
    solution, tests = program(answers), TESTS_HEAD + tests
    grade = adopted({"work.py": solution, "test_work.py": tests})
    assert (grade().points, grade.adoption.comparison.findings) == (COUNT, [])
    passes = 0
    for number in range(8):
        others = chance.choices(choices(PLAIN) + 2 * choices(OTHER), k=len(answers))
        there = under_pytest(tmp_path / str(number), program(others), tests)
        here = grade(solution.lstrip("\n"), program(others)).checks
        passes += sum(there.values())
        differing = [
            (others[int(c.id[5:])], uses[int(c.id[5:])], claims[int(c.id[5:])], c.message)
            for c in here
            if there[c.id] != (c.status == "passed")
        ]
        assert not differing, differing
    assert 20 < passes < 7 * COUNT
