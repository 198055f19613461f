"""Edits of one expression: its operators, its arguments or its items."""

import ast
import re
from collections.abc import Iterator
from itertools import combinations, product

from grader.judge.locate.edits.calls import call_edits
from grader.judge.locate.edits.kinds import HOLDERS
from grader.judge.locate.edits.names import (
    attribute_edits,
    constant_edits,
    name_edits,
)
from grader.judge.locate.edits.scope import Scope
from grader.judge.locate.edits.source import Candidate, Node, Source
from grader.judge.locate.edits.texts import text_edits
from grader.judge.locate.edits.trees import written
from grader.judge.locate.edits.values import value_edits
from grader.judge.locate.edits.vocabulary import unique
from grader.sandbox.inside.sights import NUMBER, ROW

# What each operator may have been meant as, likeliest first.
_COMPARISONS = {
    "<": "<= > >= == !=",
    "<=": "< >= > == !=",
    ">": ">= < <= == !=",
    ">=": "> <= < == !=",
    "==": "!= >= <= > < in",
    "!=": "== > < not_in",
    "in": "not_in ==",
    "not in": "in !=",
    "is": "== is_not",
    "is not": "!= is",
}
ARITHMETIC = {
    "+": "- *",
    "-": "+",
    "*": "+ ** / //",
    "/": "// * %",
    "//": "/ % *",
    "%": "// /",
    "**": "*",
    "^": "** *",
    "&": "| and",
    "|": "& or",
    "<<": ">> **",
    ">>": "<<",
}
_OPERATOR = re.compile(
    r"not\s+in\b|is\s+not\b|\b(?:in|is|and|or)\b|\*\*|//|<<|>>|[<>=!]=|[-+*/%^&|<>]"
)


def expression_edits(node: ast.expr, scope: Scope) -> Iterator[Candidate]:
    source = scope.source
    match node:
        case ast.Name():
            yield from name_edits(node, scope)
        case ast.Attribute():
            yield from attribute_edits(node, scope)
        case ast.Constant():
            yield from constant_edits(node, scope)
        case ast.JoinedStr():
            yield from text_edits(node, scope)
        case ast.Compare():
            yield from _comparison_edits(node, scope)
        case ast.BinOp():
            yield from _arithmetic_edits(node, scope)
        case ast.BoolOp():
            yield from _logic_edits(node, scope)
        case ast.UnaryOp():
            kind = "condition" if isinstance(node.op, ast.Not) else "operator"
            yield source.swap(node, source.operand(node.operand), kind, 1.8)
        case ast.Call():
            yield from call_edits(node, scope)
        case ast.Subscript():
            yield from _index_edits(node, scope)
        case ast.IfExp():
            yield source.exchange(node.body, node.orelse, "order", 2)
            for branch in (node.body, node.orelse):
                yield source.swap(node, source.operand(branch), "condition", 2.8)
        case ast.List() | ast.Tuple() | ast.Set():
            yield from _display_edits(node, scope)
        case ast.ListComp() | ast.SetComp() | ast.GeneratorExp():
            inside = source.text(node)[1:-1]
            for new in (f"[{inside}]", f"{{{inside}}}"):
                if not isinstance(node, ast.GeneratorExp):
                    yield source.swap(node, new, "type", 2.5)
    if isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
        yield from value_edits(node, scope)


def operator_edits(
    left: Node, right: Node, source: Source, choices: dict[str, str], kind: str
) -> Iterator[Candidate]:
    """Other operators in place of the one between two nodes."""
    start, end = source.span(left)[1], source.span(right)[0]
    if found := _OPERATOR.search(source.data[start:end].decode("latin-1")):
        span = start + found.start(), start + found.end()
        line = (left.end_lineno or 0) + found.string.count("\n", 0, found.start())
        for rank, other in enumerate(choices.get(" ".join(found[0].split()), "").split()):
            new = f" {other.replace('_', ' ')} " if other[0].isalpha() else other
            yield source.edit(span, new, line, kind, 0.8 + 0.4 * rank)


def _comparison_edits(node: ast.Compare, scope: Scope) -> Iterator[Candidate]:
    source, sides = scope.source, [node.left, *node.comparators]
    for left, right in zip(sides, sides[1:], strict=False):
        yield from operator_edits(left, right, source, _COMPARISONS, "comparison")
    if len(sides) == 2:
        left, right = sides
        if isinstance(node.ops[0], ast.In | ast.NotIn):
            yield source.exchange(left, right, "comparison", 2.5)
        if isinstance(right, ast.List | ast.Tuple | ast.Constant):  # as in `items == []`
            for new in (f"len({source.text(left)}) == 0", f"len({source.text(left)}) > 0"):
                yield source.swap(
                    node, new, "comparison", 3 if isinstance(right, ast.Constant) else 0.9
                )
        if isinstance(right, ast.Constant) and type(right.value) is int:  # < 2 for == 1
            for sign, step in product(("==", "!="), (-1, 1)):
                new = f"{source.text(left)} {sign} {right.value + step}"
                yield source.swap(node, new, "comparison", 2.7)
        for part, whole in (sides, sides[::-1]):  # a part is compared with a whole
            if isinstance(part, ast.Subscript) and not isinstance(whole, ast.Constant):
                index = f"[{source.text(part.slice)}]"
                is_new = isinstance(part.slice, ast.Constant) and not source.text(whole).endswith(
                    index
                )
                if is_new and scope.kinds.may_be(whole, HOLDERS):
                    yield source.swap(whole, source.operand(whole) + index, "index", 1.4)
        have_items = all(scope.kinds.may_be(side, HOLDERS) for side in sides)
        are_records = all(scope.kinds.of(side) == {ROW} for side in sides)
        for both in ("{}[0]", "{}[1]", "len({})", "sorted({})", "set({})") if have_items else ():
            first, second = (both.format(source.operand(side)) for side in sides)
            gap = source.span(left)[1], source.span(right)[0]
            cost = 2.2 if are_records and both[0] == "{" else 3.6
            yield source.swap(node, first + source.cut(*gap) + second, "comparison", cost)
    elif len(sides) == 3:
        yield source.edit(_between(source, sides[1], sides[2]), "", node.lineno, "comparison", 3.5)


def _between(source: Source, kept: Node, dropped: Node) -> tuple[int, int]:
    return source.span(kept)[1], source.span(dropped)[1]


def _arithmetic_edits(node: ast.BinOp, scope: Scope) -> Iterator[Candidate]:
    source = scope.source
    if any(scope.kinds.may_be(side, {NUMBER}) for side in (node.left, node.right)):
        yield from operator_edits(node.left, node.right, source, ARITHMETIC, "operator")
    yield source.exchange(node.left, node.right, "order", 3 if isinstance(node.op, ast.Mult) else 2)
    by_one = isinstance(node.right, ast.Constant) and node.right.value == 1
    cut = node.left.right if isinstance(node.left, ast.BinOp) else node.left
    if by_one and isinstance(cut, ast.Call) and written(cut.func) == "int" and cut.args:
        span, up = (source.span(cut)[0], source.span(node)[1]), source.operand(cut.args[0])
        yield source.edit(span, f"int(-(-{up} // 1))", cut.lineno, "rounding", 0.7)
    yield source.swap(
        node, source.operand(node.left), *(("off_by_one", 1.2) if by_one else ("formula", 2.6))
    )
    yield source.swap(node, source.operand(node.right), "formula", 2.8)
    # Brackets that were forgotten, or that do not belong.
    text = source.text(node)
    if isinstance(node.left, ast.BinOp):
        rest = source.cut(source.span(node.left.right)[0], source.span(node)[1])
        yield source.swap(node, f"{text.removesuffix(rest)}({rest})", "brackets", 2.6)
    if isinstance(node.right, ast.BinOp):
        head = source.cut(source.span(node)[0], source.span(node.right.left)[1])
        yield source.swap(node, f"({head}){text.removeprefix(head)}", "brackets", 2.6)
    if isinstance(node.left, ast.BinOp) and isinstance(node.left.left, ast.BinOp):
        start, end = source.span(node)[0], source.span(node.left.left.right)[0]
        rest = source.cut(end, source.span(node)[1])
        yield source.swap(node, f"{source.cut(start, end)}({rest})", "brackets", 3)
    if isinstance(node.right, ast.BinOp) and isinstance(node.right.left, ast.BinOp):
        head = source.cut(source.span(node)[0], source.span(node.right.left.left)[1])
        yield source.swap(node, f"({head}){text.removeprefix(head)}", "brackets", 2.6)
    if isinstance(node.left, ast.Call) and len(node.left.args) == 1:  # the call closes too early
        closing = source.span(node.left)[1]
        inside = source.cut(source.span(node)[0], closing - 1) + source.cut(
            closing, source.span(node)[1]
        )
        yield source.swap(node, f"{inside})", "brackets", 2)
    for side in (node.left, node.right):
        start, end = source.span(side)
        if (
            isinstance(side, ast.BinOp)
            and source.cut(start - 1, end + 1)[:: end - start + 1] == "()"
        ):
            yield source.edit((start - 1, end + 1), source.text(side), side.lineno, "brackets", 2.8)


def _logic_edits(node: ast.BoolOp, scope: Scope) -> Iterator[Candidate]:
    source = scope.source
    word, other = ("and", "or") if isinstance(node.op, ast.And) else ("or", "and")
    parts = [
        source.operand(v) if isinstance(v, ast.BoolOp | ast.IfExp) else source.text(v)
        for v in node.values
    ]
    whole = "({})" if isinstance(source.parents[node], ast.BoolOp) else "{}"
    yield source.swap(node, whole.format(f" {other} ".join(parts)), "condition", 1)
    if {"numpy", "np", "pandas", "pd"} & {*scope.file.imported}:
        sign = " & " if word == "and" else " | "
        yield source.swap(node, sign.join(f"({part})" for part in parts), "each_item", 0.5)
    for index in range(len(parts)):
        yield source.swap(
            node, f" {word} ".join(parts[:index] + parts[index + 1 :]), "condition", 2.4
        )
    for left, right in zip(node.values, node.values[1:], strict=False):
        yield source.exchange(left, right, "order", 3)
        if len(parts) > 2:
            yield from operator_edits(left, right, source, {word: other}, "condition")
        if isinstance(left, ast.Compare) and not isinstance(right, ast.Compare):  # x == 1 or 2
            start = source.cut(source.span(left)[0], source.span(left.comparators[-1])[0])
            yield source.swap(right, start + source.operand(right), "condition", 0.7)
        if isinstance(right, ast.Compare) and not isinstance(left, ast.Compare):  # x or y == 1
            end = source.cut(source.span(right.left)[1], source.span(right)[1])
            yield source.swap(left, source.operand(left) + end, "condition", 0.7)
    tests = [value for value in node.values if isinstance(value, ast.Compare)]
    if len(tests) == len(parts) and len({type(test.ops[0]) for test in tests}) == 1:
        sign = source.cut(source.span(tests[0].left)[1], source.span(tests[0].comparators[0])[0])
        lefts = unique(source.text(test.left) for test in tests)
        rights = unique(source.text(test.comparators[0]) for test in tests)
        for first, second in product(lefts[:4], rights[:4]):  # the pair that was left out
            new = f"{source.text(node)} {word} {first}{sign}{second}"
            yield source.swap(node, new, "condition", 2.5)


def _index_edits(node: ast.Subscript, scope: Scope) -> Iterator[Candidate]:
    source, index = scope.source, node.slice
    value = source.operand(node.value)
    yield source.swap(node, value, "index", 2.6)
    if not isinstance(index, ast.Slice):
        inside = source.text(index)
        is_method = hasattr(list, getattr(node.value, "attr", "-"))
        cost = 0.1 if is_method else 1 if "." in value else 3.5
        yield source.swap(node, f"{value}({inside})", "brackets", cost)
        yield source.swap(node, inside, "index", 3)
        if isinstance(node.ctx, ast.Load) and not isinstance(index, ast.Constant | ast.BinOp):
            yield source.swap(node, f"{value}.get({inside}, 0)", "missing_case", 3.4)
        for new in (f":{inside}", f"{inside}:", "-1", "0"):
            yield source.swap(node, f"{value}[{new}]", "index", 3.4)
    elif not index.step:
        low, high = (source.text(part) if part else "" for part in (index.lower, index.upper))
        for new in (f"{high}:{low}", f"{low}:", f":{high}", low or high, f"1:{high}", f"{low}:-1"):
            yield source.swap(node, f"{value}[{new}]", "index", 2.8)


def _display_edits(node: ast.List | ast.Tuple | ast.Set, scope: Scope) -> Iterator[Candidate]:
    source, items = scope.source, node.elts
    parts = [source.text(item) for item in items]
    if len(items) <= 5:
        for new in (f"[{', '.join(parts)}]", f"({''.join(f'{part}, ' for part in parts)})"):
            yield source.swap(node, new, "type", 2.4)
        yield source.swap(node, source.text(items[0]) if len(items) == 1 else "0", "type", 3.2)
    pairs = combinations(items, 2) if len(items) <= 4 else zip(items, items[1:16], strict=False)
    for first, second in pairs:
        yield source.exchange(first, second, "order", 2.2)
    for kept, dropped in zip(items, items[1:16], strict=False):
        yield source.edit(_between(source, kept, dropped), "", dropped.lineno, "value", 3.4)
    if isinstance(node, ast.Tuple) and 1 < len(items) < 4:
        yield source.swap(node, f"({', '.join(parts[1:])},)", "value", 3.6)
