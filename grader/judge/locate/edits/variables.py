"""Edits for slips in the life of a variable: how it gets its value, and how long that holds."""

import ast
from collections.abc import Iterator

from grader.judge.locate.edits.habits import call_name
from grader.judge.locate.edits.ideas import CHANGING
from grader.judge.locate.edits.moves import LOOP, Place
from grader.judge.locate.edits.scope import Scope
from grader.judge.locate.edits.source import Candidate, Source
from grader.judge.locate.edits.trees import walk, written
from grader.judge.locate.edits.vocabulary import BUILT_INS, assigned

_FIRST_VALUES = ("0", "[]", "''", "False", "{}", "None", "1", "True")


def variable_edits(place: Place, scope: Scope) -> Iterator[Candidate]:
    node, source = place.node, scope.source
    if not next(place.ancestors(), None):
        yield from _first_values(place, scope)
    if isinstance(place.before, ast.For):
        yield from _item_found(place.before, place, scope)
    match node:
        case ast.Expr(ast.Call() | ast.BinOp() as value) if not _is_a_step(value):
            for name in scope.unset:
                yield source.swap(node, f"{name} = {source.text(value)}", "unused", 0.4)
            for name in scope.values[:12] if not isinstance(value, ast.BinOp) else ():
                yield source.swap(node, f"{name} = {source.text(value)}", "unused", 3.4)
        case ast.Assign([_, _, *_] as targets, ast.List() | ast.Dict() | ast.Call() as value):
            each = (f"{source.text(target)} = {source.text(value)}" for target in targets)
            yield source.swap(node, "; ".join(each), "alias", 0.3)
        case ast.Assign([target], value):
            yield from _assignment_edits(target, value, scope)


def _is_a_step(value: ast.expr) -> bool:
    """Whether it is there for what it does, and not for what it gives."""
    return isinstance(value, ast.Call) and call_name(value) in {
        *CHANGING,
        "print",
        "write",
        "close",
    }


def _assignment_edits(target: ast.expr, value: ast.expr, scope: Scope) -> Iterator[Candidate]:
    source, name = scope.source, written(target)
    if isinstance(value, ast.Name | ast.Attribute | ast.Subscript):
        yield source.exchange(target, value, "direction", 1.2)
    if name in scope.parameters and not scope.returns_a_value:
        yield source.swap(target, f"{name}[:]", "rebound", 0.5)
    if name in BUILT_INS and (uses := _uses_as_a_variable(name, scope)):
        yield _renamed(uses, f"my_{name}", source)._replace(line=target.lineno)


def _uses_as_a_variable(name: str, scope: Scope) -> list[ast.Name]:
    """Empty unless the name is also called, as the built-in function that it hides."""
    nodes = [node for node in scope.names if node.id == name]
    uses = [n for n in nodes if getattr(scope.source.parents[n], "func", None) is not n]
    return uses if len(uses) < len(nodes) else []


def _renamed(uses: list[ast.Name], name: str, source: Source) -> Candidate:
    spans = sorted(map(source.span, uses))
    gaps = (source.cut(a[1], b[0]) for a, b in zip(spans, spans[1:], strict=False))
    new = name + "".join(gap + name for gap in gaps)
    return source.edit((spans[0][0], spans[-1][1]), new, uses[0].lineno, "hides_built_in", 0.3)


def _first_values(place: Place, scope: Scope) -> Iterator[Candidate]:
    """For the variables that this statement is the first to name. It is not inside another."""
    node, last = place.node, place.node.end_lineno or 0
    for name, first in scope.first_uses.items():
        if not node.lineno <= first.lineno <= last:
            continue
        is_read_later = any(n.id == name and n.lineno > last for n in scope.names)
        is_inside = first.lineno > node.lineno and hasattr(node, "body")
        if name in scope.unset:
            cost = 0.8 if isinstance(node, LOOP) else 2.4
        elif is_inside and is_read_later and name in assigned(node):  # it may never get there
            cost = 2.8
        else:
            continue
        for rank, value in enumerate(_FIRST_VALUES):
            start = f"{name} = {value}"
            yield scope.source.insert_before(node, start, "never_set", cost + 0.05 * rank)


def _item_found(loop: ast.For, place: Place, scope: Scope) -> Iterator[Candidate]:
    """A loop has kept a part of the best item. The lines after it go on as if they had that item.

    They use the part, or the loop's variable, which holds the last item by then.
    """
    source, item = scope.source, written(loop.target)
    rest = place.block[place.block.index(place.node) :]
    used = {n.id for later in rest for n in walk(later) if isinstance(n, ast.Name)}
    for node in walk(loop):
        match node:
            case ast.Assign([ast.Name(kept)], ast.Subscript(whole) as part):
                owner = written(whole)
                test = f"{written(part)} == {kept}"
                found = f"next({owner} for {item} in {written(loop.iter)} if {test})"
                if isinstance(whole, ast.Subscript):  # the loop goes through places
                    each = test.replace(owner, "item")
                    found = f"next(item for item in {written(whole.value)} if {each})"
                for name, kind in ((item, "last_item"), (kept, "part_for_item")):
                    if name in used and (name == kept or owner == item):
                        yield source.insert_before(place.node, f"{name} = {found}", kind, 0.9)
