"""Edits that put statements in another block, or elsewhere in their own."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from grader.judge.locate.edits.scope import Scope
from grader.judge.locate.edits.source import Candidate, Source
from grader.judge.session.code import is_text

LOOP = ast.For | ast.While
_HOLDER = ast.If | ast.Try | ast.With
JUMP = ast.Return | ast.Break | ast.Continue | ast.Raise


class Place(NamedTuple):
    """A statement, in its block."""

    node: ast.stmt
    block: list[ast.stmt]
    outer: "Place | None"  # the statement that the block belongs to

    @property
    def before(self) -> ast.stmt | None:
        index = self.block.index(self.node)
        return self.block[index - 1] if index and not is_text(self.block[index - 1]) else None

    @property
    def after(self) -> ast.stmt | None:
        return next(iter(self.block[self.block.index(self.node) + 1 :]), None)

    def ancestors(self) -> Iterator["Place"]:
        """The statements around this one, innermost first, up to its function."""
        place = self.outer
        while place and not isinstance(place.node, ast.FunctionDef | ast.ClassDef):
            yield place
            place = place.outer


def move_edits(place: Place, scope: Scope) -> Iterator[Candidate]:
    """The statement belongs in another block, or elsewhere in its own."""
    node, source, last = place.node, scope.source, place.block[-1]
    indent, (start, end) = source.indent(node) or "", source.lines(node)
    is_jump, is_alone = isinstance(node, JUMP), len(place.block) == 1
    left = f"{indent}pass\n" if is_alone else ""
    for depth, outer in enumerate(place.ancestors()):
        outer_indent = source.indent(outer.node)
        if outer_indent is None or source.text(outer.node).startswith("elif"):
            continue
        first, beyond = source.lines(outer.node)
        moved = source.moved(node, node, outer_indent)
        if node is last:  # out, to after the outer statement
            cost = (0.8 if is_jump and isinstance(outer.node, LOOP) else 1.4) + 0.1 * depth
            new = left + source.cut(end, beyond) + moved
            is_early = isinstance(node, ast.Return) and isinstance(outer.node, LOOP)
            is_early &= not depth or (depth == 1 and _is_under_else(place))
            kind = "return_in_loop" if is_early else "indentation"
            yield source.edit((start, beyond), new, node.lineno, kind, cost)
        elif depth < 3 and node is not place.block[0]:  # with all that follows it
            rest = source.lines(node, last)
            new = source.cut(rest[1], beyond) + source.moved(node, last, outer_indent)
            yield source.edit((start, beyond), new, node.lineno, "indentation", 2 + 0.1 * depth)
        if not is_jump:  # out, to before it
            new = moved + source.cut(first, start) + left
            yield source.edit((first, end), new, node.lineno, "placement", 2.2 + 0.2 * depth)
    before = place.before
    case = None if isinstance(node, ast.If) else _open_case(before)
    if case and (inner := source.indent(case.body[0])):
        new = f"{indent}else:\n{source.moved(node, node, inner)}"
        yield source.edit((start, end), new, node.lineno, "no_else", 1.6)
    yield from _else_moves(node, source)
    while before and getattr(before, "body", None):  # in, to the end of the block above
        before = (getattr(before, "orelse", None) or before.body)[-1]  # type: ignore[attr-defined]
        is_open = not (isinstance(before, JUMP) or source.text(before).startswith("elif"))
        if is_open and (inner := source.indent(before)):
            for more, until in enumerate(place.block[place.block.index(node) :][:3]):
                span, new = source.lines(node, until), source.moved(node, until, inner)
                yield source.edit(span, new, node.lineno, "indentation", 1.6 + 0.4 * more)
    if not hasattr(node, "body") or isinstance(node, ast.If):
        later = place.block[place.block.index(node) + 1 :][:4]
        for distance, other in enumerate(later):
            beyond = source.lines(other)[1]
            if distance == 0 or not is_jump:
                new = source.cut(end, beyond) + source.cut(start, end)
                kind = "case_order" if isinstance(node, ast.If) else "placement"
                yield source.edit((start, beyond), new, node.lineno, kind, 2.4 + 0.4 * distance)
            is_holder = isinstance(other, LOOP) or (isinstance(other, _HOLDER) and not distance)
            if is_holder and (inner := source.indent((inside := vars(other)["body"])[0])):
                body = source.lines(inside[0])[0]
                new = source.cut(end, body) + source.moved(node, node, inner)
                yield source.edit((start, body), new, node.lineno, "placement", 2)


def _is_under_else(place: Place) -> bool:
    return bool(place.outer and place.block is getattr(place.outer.node, "orelse", None))


def _open_case(node: ast.stmt | None) -> ast.If | None:
    """The last case of an `if` that has no `else`."""
    while isinstance(node, ast.If) and node.orelse:
        is_elif = node.orelse[0].col_offset == node.col_offset
        node = node.orelse[0] if is_elif else None
    return node if isinstance(node, ast.If) else None


def _else_moves(node: ast.stmt, source: Source) -> Iterator[Candidate]:
    """An `else` belongs to the `if` at the end of a block, or else to the head of that block."""
    if not (isinstance(node, ast.If | LOOP) and isinstance(last := node.body[-1], ast.If)):
        return
    if bool(node.orelse) == bool(last.orelse):
        return
    owner, other = (node, last) if node.orelse else (last, node)
    first, indent = owner.orelse[0], source.indent(other)
    if indent is not None and first.col_offset > owner.col_offset and source.indent(first):
        span = source.lines(owner.body[-1])[1], source.lines(owner)[1]
        new = f"{indent}else:\n{source.moved(first, owner.orelse[-1], indent + '    ')}"
        yield source.edit(span, new, first.lineno - 1, "indentation", 1.6)
