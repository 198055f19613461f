"""Whether a repair of a Refactory program locates its fault. No part of the grader has a say.

It does if the repair:

- passes every example, and agrees with the reference on 40 seeded valid inputs that are not
  examples;
- adds no `sorted(` or `.sort(`, nor `set(` in question 3. So it counts as a bypass, too, when the
  student's own `return x.sort()` becomes `sorted(x)`. 17 programs misuse `sort` in such a way;
- changes at most 3 lines, or a third of the program's. Both versions are reprinted first, without
  comments, docstrings or blank lines.
"""

import ast
import difflib
import json
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Verdict = Literal["located", "no repair", "fails examples", "bypasses", "fails fresh", "too large"]
Case = tuple[str, str]  # a call, and its answer as a literal

FRESH_INPUTS = 40
_SMALL_LINES = 3
_CPU_SECONDS, _WALL_SECONDS = 1, 60
_SORTING = (r"\bsorted\(", r"\.sort\(")
_MONTHS = ("January", "March", "May", "June", "July", "August")
# Each call gets the program afresh. The exit code is 0 only if all answers are right.
_CHILD = f"""
import json, os, resource, sys
resource.setrlimit(resource.RLIMIT_CPU, ({_CPU_SECONDS}, {_CPU_SECONDS}))
resource.setrlimit(resource.RLIMIT_AS, (2**29, 2**29))
program, cases = json.load(sys.stdin)
code = 1
try:
    program = compile(program, "task.py", "exec")
    for call, answer in cases:
        exec(program, names := {{"__name__": "task"}})
        assert eval(call, names) == eval(answer, {{}})
    code = 0
finally:
    os._exit(code)
"""


@dataclass(frozen=True)
class Rules:
    prelude: str  # runs before each program
    examples: Sequence[Case]
    fresh: Sequence[Case]
    shortcuts: Sequence[str] = _SORTING  # patterns of calls that would do the student's work

    @classmethod
    def of(cls, question: Path) -> "Rules":
        def read(path: Path) -> str:
            return path.read_text(encoding="utf-8").strip()

        number = int(question.name[-1])
        inputs, outputs = (sorted(question.glob(f"ans/{k}_*.txt")) for k in ("input", "output"))
        examples = list(zip(map(read, inputs), map(read, outputs), strict=True))
        reference: dict[str, object] = {}
        exec(read(question / "code/reference/reference.py"), reference)
        fresh = [(call, repr(eval(call, reference))) for call in fresh_calls(number, examples)]
        prelude = read(path) if (path := question / "code/global.py").exists() else ""
        return cls(prelude, examples, fresh, (*_SORTING, r"\bset\(") if number == 3 else _SORTING)

    def passes(self, program: str, cases: Sequence[Case]) -> bool:
        job = json.dumps([f"{self.prelude}\n{_without_prelude(program)}", cases]).encode()
        command, quiet = [sys.executable, "-I", "-S", "-c", _CHILD], subprocess.DEVNULL
        with tempfile.TemporaryDirectory() as folder:
            try:
                run = subprocess.run(
                    command,
                    input=job,
                    stdout=quiet,
                    stderr=quiet,
                    cwd=folder,
                    timeout=_WALL_SECONDS,
                )
            except subprocess.TimeoutExpired:
                return False
        return run.returncode == 0

    def verdict(self, program: str, repaired: str | None) -> Verdict:
        """Size comes last, so that it hides no repair that is untrue."""
        if repaired is None:
            return "no repair"
        if not self.passes(repaired, self.examples):
            return "fails examples"
        old, new = _normalised(program), _normalised(repaired)
        if any(_count(call, new) > _count(call, old) for call in self.shortcuts):
            return "bypasses"
        if not self.passes(repaired, self.fresh):
            return "fails fresh"
        is_small = _changed_lines(old, new) <= max(_SMALL_LINES, len(old) / 3)
        return "located" if is_small else "too large"


def _without_prelude(program: str) -> str:
    return program.removeprefix("from prelude import *\n")


def _normalised(program: str) -> list[str]:
    """The lines of code in one layout, without comments, docstrings and blank lines."""
    try:
        tree = ast.parse(program := _without_prelude(program))
    except SyntaxError:
        return [line for line in program.splitlines() if line.strip()]
    for node in ast.walk(tree):
        if isinstance(body := getattr(node, "body", None), list):
            body[:] = [statement for statement in body if not _is_text(statement)]
    return [line for line in ast.unparse(tree).split("\n") if line]


def _is_text(node: ast.stmt) -> bool:
    is_constant = isinstance(node, ast.Expr) and isinstance(value := node.value, ast.Constant)
    return is_constant and isinstance(ast.literal_eval(value), str)


def _count(pattern: str, lines: list[str]) -> int:
    return len(re.findall(pattern, "\n".join(lines)))


def _changed_lines(old: list[str], new: list[str]) -> int:
    changes = difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return sum(max(b - a, d - c) for kind, a, b, c, d in changes if kind != "equal")


def fresh_calls(question: int, examples: Sequence[Case]) -> list[str]:
    """Different calls that the question's text allows, and that are not among its examples."""
    known = {ast.unparse(ast.parse(call)) for call, _ in examples}
    dice, calls = random.Random(question), dict[str, None]()
    while len(calls) < FRESH_INPUTS:
        if (call := _CALLS[question](dice)) not in known:
            calls[call] = None
    return list(calls)


def _search(dice: random.Random) -> str:
    items = sorted(dice.sample(range(-9, 13), dice.randint(0, 7)))
    return f"search({dice.randint(-11, 14)}, {dice.choice((items, tuple(items)))})"


def _birthdays(dice: random.Random) -> str:
    days = [str(day) for day in dice.sample(range(1, 29), 5)]
    dates = dice.sample([(month, day) for month in _MONTHS for day in days], dice.randint(1, 8))
    name = dice.choice(("unique_day", "unique_month", "contains_unique_day"))
    return f"{name}({dice.choice(days if name == 'unique_day' else _MONTHS)!r}, {tuple(dates)})"


def _remove_extras(dice: random.Random) -> str:
    return f"remove_extras({dice.choices(range(7), k=dice.randint(1, 9))})"


def _sort_age(dice: random.Random) -> str:
    ages = dice.sample(range(1, 91), dice.randint(1, 8))  # no two are the same
    return f"sort_age({[(dice.choice('MF'), age) for age in ages]})"


def _top_k(dice: random.Random) -> str:
    items = dice.choices(range(-3, 13), k=dice.randint(1, 9))
    return f"top_k({items}, {dice.randint(0, len(items))})"


_CALLS: dict[int, Callable[[random.Random], str]] = dict(
    enumerate((_search, _birthdays, _remove_extras, _sort_age, _top_k), 1)
)
