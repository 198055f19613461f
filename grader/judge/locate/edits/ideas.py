"""Edits that put right a misunderstanding of Python.

Each changes nothing else. So if checks pass after it, the misunderstanding was at work.
"""

import ast
import re
from collections.abc import Iterator
from functools import lru_cache

from grader.judge.locate.edits.habits import call_name
from grader.judge.locate.edits.scope import Scope
from grader.judge.locate.edits.source import Candidate, Source
from grader.judge.locate.edits.trees import walk, written
from grader.judge.locate.edits.vocabulary import is_self, parameters
from grader.judge.session.code import Function, is_init, is_text, lacks_super
from grader.sandbox.inside.sights import ROW, TABLE, TEXT

CHANGING = {"append", "extend", "insert", "remove", "pop", "sort", "reverse", "clear", "add"}
CHANGING |= {"update", "setdefault", "discard", "shuffle"}
_ORDERS = ast.Lt | ast.LtE | ast.Gt | ast.GtE


def state_edits(source: Source) -> Iterator[Candidate]:
    """For what one call leaves behind for the next. No single call shows that."""
    for function in source.functions:
        yield from _default_edits(function.node, source)
    for owner in source.tree.body:
        if isinstance(owner, ast.ClassDef):
            yield from _class_state_edits(owner, source)


def idea_edits(node: ast.AST, scope: Scope) -> Iterator[Candidate]:
    """For a statement, or for one of its expressions."""
    source = scope.source
    match node:
        case ast.Assign(value=ast.Name() | ast.Attribute() | ast.Subscript() as value):
            changed = changed_in(scope.function.node) if scope.function else {}
            is_changed = written(node.targets[0]) in changed and not isinstance(
                value, ast.Subscript
            )
            if scope.kinds.may_be(value, {ROW, TABLE}):
                yield from _copies(value, source, "alias", 0.6 if is_changed else 1.2)
        case ast.Return(value=ast.Attribute(value=owner) as value) if is_self(owner):
            yield from _copies(value, source, "alias", 1.6)
        case ast.For(iter=ast.Name() | ast.Attribute() as value):
            if written(value) in changed_in(node):
                yield from _copies(value, source, "changed_in_loop", 0.6)
        case ast.BinOp(ast.List([ast.List() | ast.BinOp(ast.List()) as row]), ast.Mult(), count):
            new = f"[{source.text(row)} for _ in range({source.text(count)})]"
            yield source.swap(node, new, "alias", 0.5)
        case ast.Compare(left, [sign], [right]) if isinstance(sign, _ORDERS):
            if scope.kinds.may_be(left, {TEXT}) and scope.kinds.may_be(right, {TEXT}):
                yield _as_numbers(node, {written(left), written(right)}, scope)
        case ast.Call() if call_name(node) in ("max", "min", "sorted", "sort"):
            if all(named.arg != "key" for named in node.keywords):
                start = source.text(node)[:-1] + ", " * bool(node.args or node.keywords)
                new = f"{start}key=lambda text: float(text.strip()))"
                yield source.swap(node, new, "text_order", 2.8)
        case ast.Call(ast.Name("input")):
            parent = source.parents[node]
            for kind in () if isinstance(parent, ast.Call | ast.Attribute) else ("int", "float"):
                yield source.swap(node, f"{kind}({source.text(node)})", "input_text", 0.7)


def function_idea_edits(function: Function, scope: Scope) -> Iterator[Candidate]:
    source, node = scope.source, function.node
    first = next((line for line in node.body if not is_text(line)), None)
    if not first or source.indent(first) is None:
        return
    if lacks_super(function):
        names = scope.parameters
        counts = (names[:count] for count in range(len(names), -1, -1))
        for given in (*counts, *([name] for name in names[1:])):
            call = f"super().__init__({', '.join(given)})"
            yield source.insert_before(first, call, "super", 0.3)
    yield from _all_prints(node, source)
    for name, line in changed_in(node).items():
        if name in scope.parameters:
            copy = f"{name} = {name}.copy()"
            yield source.insert_before(first, copy, "argument", 1.8)._replace(line=line)


def _all_prints(function: ast.FunctionDef, source: Source) -> Iterator[Candidate]:
    """Each branch of the function prints its answer."""
    calls = (node.value for node in walk(function) if isinstance(node, ast.Expr))
    prints = [c for c in calls if isinstance(c, ast.Call) and call_name(c) == "print" and c.args]
    if len(prints) > 1:
        prints.sort(key=source.span)
        start = end = source.span(prints[0])[0]
        new = ""
        for call in prints:
            new += f"{source.cut(end, source.span(call)[0])}return {source.text(call.args[0])}"
            end = source.span(call)[1]
        first, *more = dict.fromkeys(call.lineno for call in prints)
        yield source.edit((start, end), new, first, "print", 0.3)._replace(more_lines=tuple(more))


def uncalled_edits(function: Function, source: Source) -> Iterator[Candidate]:
    """For a file that is run as a program, and only defines its functions."""
    node, end = function.node, len(source.data)
    is_used = any(isinstance(n, ast.Name) and n.id == node.name for n in source.parents)
    if not (function.owner or parameters(node) or is_used):
        call = f'if __name__ == "__main__":\n    {node.name}()\n'
        yield source.edit((end, end), call, node.lineno, "never_called", 0.3)


def _as_numbers(first: ast.Compare, sides: set[str], scope: Scope) -> Candidate:
    """Compare these two as numbers, here and further on. That works only if both are texts."""
    source = scope.source
    nodes = walk(scope.function.node if scope.function else first)
    parts = [
        side
        for node in nodes
        if isinstance(node, ast.Compare) and isinstance(node.ops[0], _ORDERS)
        if {*map(written, (node.left, *node.comparators))} == sides
        for side in (node.left, *node.comparators)
        if source.span(node) >= source.span(first)
    ]
    start = end = source.span(first)[0]
    new = ""
    for side in sorted(parts, key=source.span):
        new += f"{source.cut(end, source.span(side)[0])}float(({source.text(side)}).strip())"
        end = source.span(side)[1]
    code = source.text(scope.function.node) if scope.function else ""
    is_read = all(re.search(rf"{re.escape(side)} = (input\(|\w+\[\d\])", code) for side in sides)
    return source.edit((start, end), new, first.lineno, "text_order", 0.7 if is_read else 2.8)


def _copies(value: ast.expr, source: Source, kind: str, cost: float) -> Iterator[Candidate]:
    yield source.swap(value, f"{source.text(value)}.copy()", kind, cost)
    yield source.swap(value, f"{source.text(value)}[:]", kind, cost + 0.4)


@lru_cache(maxsize=64)
def changed_in(tree: ast.AST) -> dict[str, int]:
    """What the code changes in place, with the first line that does."""
    found: list[ast.expr] = []
    for node in walk(tree):
        if isinstance(node, ast.Call) and call_name(node) in CHANGING:
            found += node.args[:1] if call_name(node) == "shuffle" else []
            found += [node.func.value] if isinstance(node.func, ast.Attribute) else []
        elif isinstance(node, ast.Subscript) and not isinstance(node.ctx, ast.Load):
            found.append(node.value)
        elif isinstance(node, ast.AugAssign):
            found.append(node.target)
    found.sort(key=lambda node: -node.lineno)
    return {written(node): node.lineno for node in found}


def _is_mutable(node: ast.AST) -> bool:
    is_made = isinstance(node, ast.Call) and call_name(node)[-4:] in ("list", "dict", "set")
    return is_made or isinstance(node, ast.List | ast.Dict | ast.Set)


def _default_edits(node: ast.FunctionDef, source: Source) -> Iterator[Candidate]:
    arguments, first = node.args, node.body[0]
    pairs = [*zip(reversed(arguments.args), reversed(arguments.defaults), strict=False)]
    for name, value in (*pairs, *zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)):
        if value and _is_mutable(value) and (indent := source.indent(first)):
            (start, end), body = source.span(value), source.lines(first)[0]
            anew = (
                f"{indent}{name.arg} = {source.text(value)} if {name.arg} is None else {name.arg}"
            )
            new = f"None{source.cut(end, body)}{anew}\n"
            yield source.edit((start, body), new, value.lineno, "default", 0.2)


def _class_state_edits(owner: ast.ClassDef, source: Source) -> Iterator[Candidate]:
    """Give each object its own value of an attribute that is set in the class's body."""
    init = next((f.node for f in source.functions if f.owner is owner and is_init(f)), None)
    for node in owner.body:
        target = node.targets[0] if isinstance(node, ast.Assign) else getattr(node, "target", None)
        if not (isinstance(target, ast.Name) and (value := getattr(node, "value", None))):
            continue
        name = target.id
        shared = rf"\b(?:{owner.name}|type\(self\)|self\.__class__)\.{name}\b"
        is_set = re.search(rf"{shared}\s*[-+*/|]?=(?!=)", source.text(owner))
        is_changed = any(text.endswith(f".{name}") for text in changed_in(source.tree))
        if not (is_set or (is_changed and _is_mutable(value))):
            continue
        start, end = source.lines(owner)
        own, indent = f"self.{name} = {source.text(value)}", source.indent(node) or ""
        first = init and next((line for line in init.body if not is_text(line)), None)
        if init and first and parameters(init)[:1] == ["self"] and (inner := source.indent(first)):
            place, added = source.lines(first)[0], f"{inner}{own}\n"
        else:
            place = source.lines(node)[1]
            added = f"{indent}def __init__(self, *values):\n{indent * 2}{own}\n"
            added += f"{indent * 2}super().__init__(*values)\n"
        text = source.cut(start, place) + added + source.cut(place, end)
        new = re.sub(shared, f"self.{name}", text)
        yield source.edit((start, end), new, node.lineno, "class_state", 0.2)
