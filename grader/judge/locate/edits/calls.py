"""Edits of a call: its arguments and its brackets."""

import ast
import re
from collections.abc import Iterator
from itertools import combinations, product

from grader.judge.locate.edits.scope import Scope
from grader.judge.locate.edits.source import Candidate
from grader.judge.locate.edits.trees import walk
from grader.sandbox.inside.sights import NUMBER

_SECOND_ARGUMENTS = {"enumerate": "1", "get": "0", "round": "2", "split": "1", "open": '"w"'}


def call_edits(node: ast.Call, scope: Scope) -> Iterator[Candidate]:
    source, arguments = scope.source, node.args
    function = source.text(node.func)
    name, parts = (
        function.rpartition(".")[2],
        [*map(source.text, arguments), *map(source.text, node.keywords)],
    )
    if any(isinstance(argument, ast.GeneratorExp) for argument in arguments):
        parts = [part if part[0] == "(" else f"({part})" for part in parts]

    def calling(new: list[str], cost: float) -> Candidate:
        return source.swap(node, f"{function}({', '.join(new)})", "arguments", cost)

    values = [*arguments, *(keyword.value for keyword in node.keywords)]
    for first, second in list(combinations(sorted(values, key=source.span), 2))[:6]:
        yield source.exchange(first, second, "order", 1.8)
    for index in range(len(parts)):
        is_keyword = index >= len(arguments)
        yield calling(
            parts[:index] + parts[index + 1 :], 1.5 if is_keyword or name == "range" else 3
        )
    named = {keyword.arg for keyword in node.keywords}
    for fixed in [*scope.file.course.habits.arguments.get(name, ())][:6]:
        is_named = re.match(r"(\w+)=", fixed)
        if fixed not in parts and (is_named[1] not in named if is_named else not named):
            yield calling([*parts, fixed], 1.8 if is_named or len(parts) < 2 else 3)
    if arguments and isinstance(last := arguments[-1], ast.Lambda) and "key" not in named:
        yield source.swap(last, f"key={source.text(last)}", "arguments", 0.6)
    yield from _star_edits(node, parts, scope)
    if scope.function and function == scope.function.name:
        yield from _recursion_edits(node, scope)
    for argument in arguments if name in ("pop", "insert", "remove", "index") else ():
        for place in (n.id for n in walk(argument) if isinstance(n, ast.Name)):
            if place in scope.places:  # an item, where its place is needed
                yield source.swap(argument, place, "arguments", 2)
    if len(parts) == 1 and (usual := _SECOND_ARGUMENTS.get(name)):
        yield calling([*parts, usual], 1.8)
    if name == "pop" and not parts:
        yield calling(["0"], 1.8)
    if name == "write" and len(parts) == 1 and arguments:
        yield calling([f'{source.operand(arguments[0])} + "\\n"'], 1.6)
    if name == "split" and parts and isinstance(node.func, ast.Attribute):
        stripped = f"{source.operand(node.func.value)}.strip()"
        yield source.swap(node.func.value, stripped, "conversion", 1.6)
    if name == "print":
        for option in ("end=''", "end=' '", "sep=''"):
            yield calling([*parts, option], 2.8)
    if name in ("sorted", "sort", "max", "min"):
        orders = ["", "reverse=True"] if "reverse" not in named and name[0] == "s" else [""]
        keys = ["", "key=lambda item: item[1]", "key=lambda item: item[0]", "key=len"]
        for order, key in product(orders, keys[:1] if "key" in named else keys):
            yield calling([*parts, *filter(None, [key, order])], 2.4 if key else 1)
    elif name == "range" and len(parts) == 1:
        yield calling(["1", *parts], 2)
        for value in scope.variables[:8]:
            yield from (calling([start, *parts], 3.4) for start in (value, f"{value} + 1"))
        yield calling([f"{parts[0]} - 1", "-1", "-1"], 3.6)
    elif not named:
        for value in [*scope.values[:12], "0", "1"]:
            yield calling([*parts, value], 4 if parts else 3.4)
            yield calling([value, *parts], 4.6)
    if not parts:
        yield source.swap(node, function, "extra_call", 2.6)
    if arguments:
        yield source.swap(node, source.operand(arguments[0]), "extra_call", 2.8)
    if len(parts) == 1 and arguments:
        yield source.swap(node, f"{function}[{parts[0]}]", "brackets", 3.2)
        if isinstance(inner := arguments[0], ast.BinOp | ast.Compare):  # the call closes too late
            rest = source.cut(source.span(inner.left)[1], source.span(inner)[1])
            new = f"({function}({source.text(inner.left)}){rest})"
            yield source.swap(node, new, "brackets", 1 if name == "len" else 2.6)
    if isinstance(node.func, ast.Attribute):
        owner = source.operand(node.func.value)
        yield source.swap(node, owner, "extra_call", 3)
        if name in ("sort", "reverse") and not isinstance(source.parents[node], ast.Expr):
            new = f"sorted({', '.join([owner, *parts])})" if name == "sort" else f"{owner}[::-1]"
            yield source.swap(node, new, "none", 0.5)
        if name in ("len", "max", "min", "sum", "sorted"):  # a function, used as a method
            yield source.swap(node, f"{name}({', '.join([owner, *parts])})", "function", 1.5)


def _star_edits(node: ast.Call, parts: list[str], scope: Scope) -> Iterator[Candidate]:
    """The function's own `*args` or `**kwargs` is passed on whole, or not at all."""
    source = scope.source
    for starred in (one for one in scope.starred if one not in parts):
        bare = starred.lstrip("*")
        new = [starred if part.lstrip("*") == bare else part for part in parts]
        new, cost = (new, 0.8) if new != parts else ([*parts, starred], 2)
        yield source.swap(node, f"{source.text(node.func)}({', '.join(new)})", "arguments", cost)
    for argument in node.args:
        if isinstance(argument, ast.Starred):
            yield source.swap(argument, source.text(argument.value), "arguments", 1.6)
        elif isinstance(argument, ast.Name) and len(parts) == 1:
            yield source.swap(argument, f"*{argument.id}", "arguments", 4.2)


def _recursion_edits(node: ast.Call, scope: Scope) -> Iterator[Candidate]:
    """What the function gives for the rest is not joined with this call's own part."""
    source, parent = scope.source, scope.source.parents[node]
    call = source.text(node)
    for name in scope.values_at(node)[:8] if isinstance(parent, ast.Return | ast.Expr) else ():
        is_number = scope.kinds.of_name(name) == {NUMBER}
        joined = [f"{name} + {call}", f"[{name}] + {call}", f"{call} + {name}"]
        joined += [f"{name} * {call}"] if is_number else [f"{name}[0] + {call}"]
        for new in joined if isinstance(parent, ast.Return) else [f"{name} += {call}"]:
            yield source.swap(node, new, "recursion", 2 + 0.6 * (name in scope.parameters))
