"""Edits that add a statement which was left out."""

import ast
from collections.abc import Iterator
from itertools import permutations, product

from grader.judge.locate.edits.ideas import changed_in
from grader.judge.locate.edits.moves import JUMP, LOOP, Place
from grader.judge.locate.edits.scope import Scope
from grader.judge.locate.edits.source import Candidate, Source
from grader.judge.locate.edits.trees import walk, written
from grader.judge.locate.edits.vocabulary import assigned, unique
from grader.judge.session.code import is_init
from grader.sandbox.inside.sights import NUMBER, OTHER, ROW, TEXT

# What a function may give for empty input, and its kind.
_FOR_NOTHING = [("0", NUMBER), ("[]", ROW), ("False", NUMBER), ("True", NUMBER), ("None", OTHER)]
_FOR_NOTHING += [("-1", NUMBER), ("1", NUMBER), ("''", TEXT)]


def results(scope: Scope) -> list[str]:
    """What a function might return."""
    if scope.is_script:
        return []
    values = [*scope.values[:12], *(f"len({name})" for name in scope.parameters)]
    return [*scope.inner_functions, "0", "False", "True", "[]", *values, "-1", "1"]


def missing_edits(place: Place, scope: Scope, in_loop: bool) -> Iterator[Candidate]:
    node, source = place.node, scope.source
    assert scope.function
    is_top = bool(place.outer and isinstance(place.outer.node, ast.FunctionDef))
    if is_top and place.before is None:
        for name in scope.parameters:  # a guard for empty input
            for value, kind in (*_FOR_NOTHING, (name, OTHER)):
                guard = f"if not {name}:\n    return {value}"
                cost = 2.4 if kind in scope.returned_kinds else 3.2 if kind == OTHER else 3.6
                yield source.insert_before(node, guard, "missing_case", cost)
            yield source.insert_before(node, f"{name} = list({name})", "missing_before", 3.6)
        for name in assigned(scope.function.node):
            if name in scope.file.variables:
                yield source.insert_before(node, f"global {name}", "missing_before", 3)
        if place.outer and place.outer.node is not scope.function.node:
            for name in assigned(place.outer.node):
                yield source.insert_before(node, f"nonlocal {name}", "missing_before", 1.5)
    yield from _guard_edits(place, scope, in_loop)
    if isinstance(node, LOOP) and in_loop:  # a total or a list that is not started again
        changed = [*assigned(node), *changed_in(node), *scope.unset]
        for name in unique(changed)[:6]:
            for value in ("0", "[]", "''", "False"):
                yield source.insert_before(node, f"{name} = {value}", "missing_before", 3.4)
    if node is place.block[-1]:
        for text in _missing_steps(place, scope):
            if isinstance(node, JUMP):
                yield source.insert_before(node, text, "missing_before", 2.2)
            else:
                yield source.insert_after(node, text, "missing_after", 2.2)
    if isinstance(node, ast.For) and isinstance(node.iter, ast.Name) and scope.file.calls["open"]:
        yield source.insert_before(node, f"next({node.iter.id})", "missing_before", 1.8)  # a header
    if isinstance(node, ast.While):
        yield from _repeated_start(node, place, scope)
    if node is place.block[-1] and not isinstance(node, JUMP):
        cost = 1.6 if scope.should_return else 4
        for value in results(scope):
            if is_top:
                yield source.insert_after(node, f"return {value}", "falls_off", cost)
            elif not hasattr(node, "body"):
                yield source.insert_after(node, f"return {value}", "missing_after", 4.4)
        is_at_the_end = bool(place.outer and isinstance(place.outer.node, LOOP))
        for word in ("break", "continue")[: 2 - is_at_the_end] if in_loop else ():
            yield source.insert_after(node, word, "missing_after", 2.8)
        if in_loop and not (scope.is_script or scope.function.owner):  # one round is not enough
            again = f"return {scope.function.name}({', '.join(scope.parameters)})"
            yield source.insert_after(node, again, "missing_after", 2.5)
        for outer in place.ancestors():
            if isinstance(outer.node, ast.While):  # a counter that does not move
                names = (n.id for n in walk(outer.node.test) if isinstance(n, ast.Name))
                for name in dict.fromkeys(n for n in names if n in scope.variables):
                    for sign in "+-":
                        yield source.insert_after(node, f"{name} {sign}= 1", "missing_after", 2.6)
                yield from _missing_in_while(node, outer.node, outer, scope)
    if isinstance(node, ast.If) and not node.orelse and len(node.body) == 1:  # its mirror image
        yield from _mirrored_case(node, scope)


def guards_of(node: ast.AST, source: Source) -> list[str]:
    """What must hold for its items to be there, and for its divisions to work."""
    found = []
    for part in walk(node):
        match part:
            case ast.Subscript(owner, index, ast.Load()) if not isinstance(index, ast.Slice):
                whole, key = source.operand(owner), source.operand(index)
                is_end = written(index) in ("0", "-1")
                found += [whole] if is_end else [f"len({whole}) > {key}", f"{key} in {whole}"]
            case ast.BinOp(_, ast.Div() | ast.FloorDiv(), ast.Name() | ast.Call() as divisor):
                found.append(source.text(divisor))
    return unique(found)[:4]


def _guard_edits(place: Place, scope: Scope, in_loop: bool) -> Iterator[Candidate]:
    node, source = place.node, scope.source
    if hasattr(node, "body") or (place.before is None and not in_loop and scope.parameters):
        return
    exits = ["continue"] if in_loop else [f"return {value}" for value in results(scope)[:2]]
    for guard, step in product(guards_of(node, source), exits):
        yield source.insert_before(node, f"if not ({guard}):\n    {step}", "missing_case", 3.2)


def _missing_in_while(
    node: ast.stmt, loop: ast.While, around: Place, scope: Scope
) -> Iterator[Candidate]:
    """A count that has to start again, or a container that the loop never empties."""
    source = scope.source
    for start in around.block[: around.block.index(loop)][-4:]:
        if isinstance(start, ast.Assign) and isinstance(start.value, ast.Constant):
            yield source.insert_after(node, source.text(start), "missing_after", 2.6)
    tested = (n.id for n in walk(loop.test) if isinstance(n, ast.Name))
    for name in dict.fromkeys(n for n in tested if n in scope.variables):
        if name not in (*assigned(loop), *changed_in(loop)):
            for call in (*(f"remove({item})" for item in assigned(loop)[:6]), "pop(0)", "pop()"):
                yield source.insert_after(node, f"{name}.{call}", "missing_after", 1.6)


def _repeated_start(loop: ast.While, place: Place, scope: Scope) -> Iterator[Candidate]:
    """What sets the loop's variable before it, such as an `input`, may belong at its end too."""
    source = scope.source
    tested = {n.id for n in walk(loop.test) if isinstance(n, ast.Name)} & {*scope.variables}
    if tested.isdisjoint(assigned(loop)) and source.indent(loop.body[-1]) is not None:
        for start in place.block[: place.block.index(loop)][-4:]:
            if isinstance(start, ast.Assign) and tested.intersection(assigned(start)):
                yield source.insert_after(loop.body[-1], source.text(start), "stuck", 0.4)


def _mirrored_case(node: ast.If, scope: Scope) -> Iterator[Candidate]:
    """After `if a < b: return True`, the case `if a > b: return False` may be missing."""
    source = scope.source
    if isinstance(test := node.test, ast.Compare) and isinstance(node.body[0], ast.Return):
        left, right = source.text(test.left), source.text(test.comparators[0])
        for sign in "<>":
            for value in ("False", "True", "1", "-1"):
                case = f"if {left} {sign} {right}:\n    return {value}"
                yield source.insert_after(node, case, "missing_after", 3.4)


def _missing_steps(place: Place, scope: Scope) -> Iterator[str]:
    """Statements for what is begun and then left: a total that stays 0, a file that stays open."""
    assert scope.function
    function = scope.function.node
    if is_init(scope.function) and place.block is function.body:
        yield from (
            f"self.{name} = {name}" for name in scope.parameters if name not in scope.fields
        )
    loops = [outer.node.target for outer in place.ancestors() if isinstance(outer.node, ast.For)]
    near = [name for node in (*place.block[::-1], *loops) for name in assigned(node)]
    near = list(dict.fromkeys([*near, *scope.variables]))[:4]
    for name, value in scope.set_once.items():
        if name in changed_in(function) or value.lineno > place.node.lineno:
            continue
        others = [other for other in near if other != name]
        match written(value):
            case "0" | "0.0" | "''":
                yield from (f"{name} += {other}" for other in ("1", *others))
            case "[]" | "set()" as empty:
                yield from (f"{name}.{'append' if empty == '[]' else 'add'}({o})" for o in others)
            case "{}":
                yield from (f"{name}[{key}] = {item}" for key, item in permutations(others, 2))
            case "False" | "True" as flag:
                yield f"{name} = {flag == 'False'}"
            case text if text.startswith("open(") and not scope.file.calls["close"]:
                yield f"{name}.close()"
