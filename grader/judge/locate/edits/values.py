"""Edits that do one more thing with a value: add one, convert it, take a part of it."""

import ast
from collections.abc import Iterator

from grader.judge.locate.edits.habits import call_name
from grader.judge.locate.edits.kinds import ANY, HOLDERS
from grader.judge.locate.edits.scope import Scope
from grader.judge.locate.edits.source import Candidate
from grader.judge.locate.edits.trees import written
from grader.judge.locate.edits.vocabulary import unique
from grader.sandbox.inside.sights import NUMBER, ROW, TEXT

_ROWS = {TEXT, ROW}
_OF_HOLDERS = {"len", "max", "min", "sum"}  # each takes many values, and gives one
_NOT_VALUES = (ast.Constant, ast.Lambda, ast.Slice, ast.Starred, ast.FormattedValue, ast.JoinedStr)
_WRAPPERS = [  # each with its cost, and the kinds of value that it works on
    *[("list({})", 3, HOLDERS), ("len({})", 3.6, HOLDERS), ("tuple({})", 4.4, HOLDERS)],
    *[("sorted({})", 3.4, HOLDERS), ("sorted({}, reverse=True)", 4.2, HOLDERS)],
    *[("set({})", 4.4, HOLDERS), ("[{}]", 3.8, ANY), ("({},)", 4, ANY)],
    *[("int({})", 3.6, {NUMBER, TEXT}), ("float({})", 4.6, {NUMBER, TEXT})],
    *[("abs({})", 4.6, {NUMBER}), ("str({})", 4.4, ANY - {TEXT})],
    *[("{}.strip()", 4.6, {TEXT}), ("{}.lower()", 4.6, {TEXT}), ("{}[::-1]", 3.8, _ROWS)],
    *[("{}[0]", 3.6, _ROWS), ("{}[1]", 3.6, _ROWS), ("{}[-1]", 4.2, _ROWS)],
]


def value_edits(node: ast.expr, scope: Scope) -> Iterator[Candidate]:
    source, parent = scope.source, scope.source.parents[node]
    if isinstance(node, _NOT_VALUES) or isinstance(parent, ast.Expr):
        return
    text = source.operand(node)
    if text == "self" or (isinstance(parent, ast.Call) and parent.func is node):
        return
    is_test = getattr(parent, "test", None) is node or isinstance(parent, ast.BoolOp)
    if is_test or (isinstance(parent, ast.Return) and isinstance(node, ast.Compare | ast.BoolOp)):
        yield source.swap(node, f"not {text}", "condition", 2.2)
    if isinstance(node, ast.Compare | ast.BoolOp):
        return
    if isinstance(node, ast.Name) and node.id not in (*scope.variables, *scope.file.variables):
        return
    is_range = isinstance(parent, ast.Call) and written(parent.func) == "range"
    is_count = is_range or isinstance(parent, ast.Slice) or getattr(parent, "slice", None) is node
    is_whole = isinstance(parent, ast.Return | ast.Assign | ast.For | ast.Compare)
    is_a_place = isinstance(parent, ast.Call) and call_name(parent) in ("insert", "pop")
    extra = 0 if is_whole else 0.7
    kept = 0.6 * isinstance(parent, ast.Assign)  # the line that uses it is the likelier place
    kinds = scope.kinds
    if not isinstance(parent, ast.Attribute | ast.For) and kinds.may_be(node, {NUMBER}):
        needs_brackets = (
            isinstance(parent, ast.BinOp | ast.UnaryOp)
            or getattr(parent, "value", None) is node
            and isinstance(parent, ast.Subscript)
        )
        plain = source.text(node) if isinstance(node, ast.BinOp) and is_count else text
        for sign in "+-":
            new = f"({plain} {sign} 1)" if needs_brackets else f"{plain} {sign} 1"
            yield source.swap(
                node, new, "off_by_one", 1.4 if is_count or is_a_place else 2.2 + extra + kept
            )
        yield source.swap(node, f"(-{text})", "operator", 4.4)
    if is_count:
        for value in scope.variables[:8]:
            if kinds.of_name(value) & HOLDERS:
                yield source.swap(node, f"len({value})", "value", 4.4)
        yield source.swap(node, f"2 * {text}", "formula", 3.8)
        yield source.swap(node, f"len({source.text(node)})", "conversion", 2.8)
        return
    yield from _habit_edits(node, scope, extra)
    yield from _factor_edits(node, scope)
    is_a_part = isinstance(parent, ast.BinOp) and text in scope.variables
    is_a_part &= text not in scope.parameters and kinds.of(node) == {ROW}
    if is_a_part and scope.function and scope.parameters and not scope.function.owner:
        again = f"{scope.function.name}({', '.join([text, *scope.parameters[1:]])})"
        yield source.swap(node, again, "conversion", 2.2)  # it needs the same work as the whole
    own = kinds.of(node)
    if isinstance(parent, ast.Return) and own == {ROW}:
        yield source.swap(node, f"{text}[::-1]", "index", 1.4)
    for wrapper, cost, needs in _WRAPPERS:
        if not own.isdisjoint(needs):
            inside, kind = (
                (text, "index") if wrapper[0] == "{" else (source.text(node), "conversion")
            )
            yield source.swap(node, wrapper.format(inside), kind, cost + extra)
    if isinstance(parent, ast.For | ast.comprehension) and parent.iter is node:
        for wrapper in (
            "range(len({}))",
            "range({})",
            "enumerate({})",
            "{}.values()",
            "{}.items()",
            "{}[1:]",
        ):
            method = wrapper[3:-2] if wrapper[2] == "." else ""
            if not method or kinds.may_have(node, method):
                yield source.swap(node, wrapper.format(text), "loop", 2.6)
        if isinstance(node, ast.Call) and isinstance(inner := [*node.args, node][0], ast.Call):
            yield source.swap(
                node, source.text([*inner.args, inner][0]), "loop", 3
            )  # range(len(x))
    for getter in scope.file.getters[:8] if isinstance(node, ast.Name | ast.Call) else ():
        yield source.swap(node, f"{text}.{getter}()", "value", 3.8)
    for field in scope.fields[:6] if isinstance(node, ast.Name) else ():
        yield source.swap(node, f"{text}.{field}", "value", 3.8)
    is_bare = isinstance(node, ast.Name) and not isinstance(parent, ast.Attribute)
    for field in scope.file.fields_read.get(text, [])[:4] if is_bare else ():
        yield source.swap(node, f"{text}.{field}", "value", 1.6 + extra)
    if isinstance(parent, ast.BinOp) and isinstance(parent.op, ast.Add):
        sides = [
            side.value for side in (parent.left, parent.right) if isinstance(side, ast.Constant)
        ]
        if any(isinstance(side, str) for side in sides):
            yield source.swap(node, f"str({source.text(node)})", "conversion", 1.8)
    if isinstance(node, ast.Name) and node.id in scope.places:  # a place, in place of its item
        yield source.swap(node, f"{scope.places[node.id]}[{text}]", "index", 2.2)
    for value in scope.parameters if isinstance(parent, ast.Return) else ():
        yield source.swap(node, f"{text}[:{value}]", "index", 4)
    for value in (
        scope.values_at(node)
        if is_whole and isinstance(node, ast.Call | ast.Attribute | ast.Subscript)
        else ()
    ):
        yield source.swap(node, value, "value", 4.2)


def _factor_edits(node: ast.expr, scope: Scope) -> Iterator[Candidate]:
    """A part of a formula is left out."""
    source, parent = scope.source, scope.source.parents[node]
    is_in_a_sum = isinstance(node, ast.BinOp) or isinstance(parent, ast.BinOp | ast.AugAssign)
    if is_in_a_sum and scope.kinds.may_be(node, {NUMBER}):
        lacking = scope.file.lacking_sums
        for step in unique([*lacking, "* 2", "/ 2", "* 100", "/ 100"]):
            cost = 2.4 if step in lacking else 3 if step == "* 2" else 4.4
            yield source.swap(node, f"({source.operand(node)} {step})", "formula", cost)


def _habit_edits(node: ast.expr, scope: Scope, extra: float) -> Iterator[Candidate]:
    """Take a step that the right solutions take more often than this code does."""
    source, habits = scope.source, scope.file.course.habits
    is_held = isinstance(source.parents[node], ast.For | ast.Subscript | ast.Attribute)
    for name in scope.file.lacking_steps:
        before, after = habits.steps[name]
        if not (before or scope.kinds.may_have(node, name)):
            continue
        if name in _OF_HOLDERS and (is_held or not scope.kinds.may_be(node, HOLDERS)):
            continue
        new = before + (source.text(node) if before else source.operand(node)) + after
        yield source.swap(node, new, "conversion", (2.9 if scope.file.calls[name] else 2.4) + extra)
