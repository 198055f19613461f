"""otter's two kinds of test file, and its rules for points."""

import ast
import textwrap
from collections.abc import Sequence
from fractions import Fraction
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from grader.author.importers.ok.files import read_test_dict
from grader.base.errors import UserError
from grader.base.tomlfile import convert
from grader.judge.session.bindings import bound, mentioned

Number = Annotated[float, Meta(ge=0, le=10**6)]
_SETTINGS = ("name", "points", "all_or_nothing")


class Case(Struct, frozen=True):
    code: str  # examples with `>>>`, or a function with what it needs
    function: str = ""  # the name of that
    name: str | None = None
    hidden: bool = True
    points: Number | None = None
    failure_message: str | None = None


class Question(Struct, frozen=True):
    name: str
    cases: Sequence[Case] = ()
    points: Number | list[Number | None] | None = None
    all_or_nothing: bool = False


def case_points(question: Question) -> list[Fraction]:
    """What the question's points leave is shared by the cases that have none of their own."""
    total, own = question.points, [case.points for case in question.cases]
    if isinstance(total, list):
        if len(total) != len(own):
            raise UserError(
                f"The question {question.name} lists {len(total)} points for {len(own)} tests. "
                "Give each test one."
            )
        own = total
    given = sum(Fraction(str(points)) for points in own if points is not None)
    left = (
        Fraction(not given)
        if total is None or isinstance(total, list)
        else Fraction(str(total)) - given
    )
    if left < -Fraction(1, 10**6):
        raise UserError(
            f"The tests of the question {question.name} have more points than its {total:g}. "
            "Correct one or the other."
        )
    return [
        max(left, Fraction(0)) / own.count(None) if p is None else Fraction(str(p)) for p in own
    ]


def read_question(where: str, test: Any) -> Question:
    """`test` is the text of a file of either kind, or the dict of one in OK format."""
    if isinstance(test, str):
        try:
            tree = ast.parse(test)
        except SyntaxError as error:
            raise UserError(f"{where}, line {error.lineno}: {error.msg}. Correct it.") from error
        if "test" not in bound(tree) or "test_case" in mentioned(tree):
            return _of_functions(where, tree)
        test = read_test_dict(where, test)
    try:
        [suite] = test["suites"]
        cases = [{**case, "code": textwrap.dedent(case["code"])} for case in suite["cases"]]
    except (TypeError, LookupError, ValueError) as error:
        raise UserError(f"{where} must have one suite, with cases that each have code.") from error
    return convert({**test, "cases": cases}, Question, where)


def _of_functions(where: str, tree: ast.Module) -> Question:
    settings: dict[str, Any] = {"cases": []}
    others: list[ast.stmt] = []
    try:
        for node in tree.body:
            match node:
                case ast.Assign([ast.Name(name)], value) if name in _SETTINGS:
                    settings[name] = ast.literal_eval(value)
                case ast.FunctionDef(decorator_list=[ast.Call(ast.Name("test_case")) as call]):
                    values = {word.arg: ast.literal_eval(word.value) for word in call.keywords}
                    values |= zip(
                        ("name", "points", "hidden"), map(ast.literal_eval, call.args), strict=False
                    )
                    node.decorator_list = []
                    code = "\n".join(map(ast.unparse, [*_needed(node, others), node]))
                    settings["cases"].append(
                        {"hidden": False, **values, "code": code, "function": node.name}
                    )
                case _:
                    others.append(node)
    except ValueError as error:
        raise UserError(f"{where}: write its name, points and messages as plain values.") from error
    return convert(settings, Question, where)


def _needed(function: ast.stmt, above: list[ast.stmt]) -> list[ast.stmt]:
    """Only those statements, so that a public test does not bring a hidden one's data along."""
    names, found = mentioned(function), list[ast.stmt]()
    while more := [
        s for s in above if s not in found and (bound(s) & names or "import *" in ast.unparse(s))
    ]:
        found += more
        names |= {name for statement in more for name in mentioned(statement)}
    return [statement for statement in above if statement in found]


def for_students(question: Question) -> Any:
    """Its public cases, as otter reads them from a notebook's metadata."""
    pairs = zip(question.cases, case_points(question), strict=True)
    cases = [replace(case, points=float(points)) for case, points in pairs if not case.hidden]
    if not any(case.function for case in question.cases):
        listed = [
            {k: v for k, v in msgspec.structs.asdict(c).items() if v not in (None, "")}
            for c in cases
        ]
        return {
            "name": question.name,
            "points": None,
            "suites": [{"cases": listed, "type": "doctest"}],
        }
    lines = [
        "from otter.test_files import test_case",
        "OK_FORMAT = False",
        f"name = {question.name!r}",
    ]
    for number, case in enumerate(cases):
        made = f"test_case(points={case.points}, failure_message={case.failure_message!r})"
        lines += [case.code, f"case_{number} = {made}({case.function})"]
    return "\n".join(lines)
