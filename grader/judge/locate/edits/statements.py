"""Edits of whole statements: their kind, their place, and those that are missing."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from grader.judge.locate.edits.expressions import ARITHMETIC, operator_edits
from grader.judge.locate.edits.source import Candidate
from grader.judge.locate.edits.vocabulary import Scope, assigned, parameters
from grader.judge.session.code import is_text
from grader.judge.session.python_errors import closest

_IN_PLACE = ("append", "sort", "reverse", "extend", "remove", "insert")
_LOOP = ast.For | ast.While
_JUMP = ast.Return | ast.Break | ast.Continue | ast.Raise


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


def statement_edits(place: Place, scope: Scope) -> Iterator[Candidate]:
    node, source = place.node, scope.source
    in_loop = any(isinstance(outer.node, _LOOP) for outer in place.ancestors())
    match node:
        case ast.Return():
            yield from _return_edits(node, scope, in_loop)
        case ast.Expr():
            yield from _unused_value_edits(node, scope)
        case ast.Assign() | ast.AugAssign():
            yield from _assignment_edits(node, scope)
        case ast.Break() | ast.Continue() | ast.Pass():
            for word in ("break", "continue") if in_loop else ():
                yield source.swap(node, word, "jump", 1)
            for value in _results(scope):
                yield source.swap(node, f"return {value}", "jump", 3.5)
        case ast.If() | ast.While():
            yield from _branch_edits(place, scope)
        case ast.FunctionDef():
            yield from _header_edits(node, scope)
            return
        case ast.ClassDef():
            if other := closest(node.name, scope.file.course.names):
                yield _renamed(node, scope, other)
            return
    if not source.text(node).startswith("elif"):
        simple = not hasattr(node, "body")
        if simple or (node.end_lineno or 0) - node.lineno < 3:
            yield source.swap(node, "pass", "extra", 2.4 if simple else 3)
        if source.indent(node) is not None and scope.function:
            yield from _move_edits(place, scope)
            yield from _missing_edits(place, scope, in_loop)


def _results(scope: Scope) -> list[str]:
    """What a function might return."""
    if scope.is_script:
        return []
    values = [*scope.values[:12], *(f"len({name})" for name in scope.parameters)]
    return ["0", "False", "True", "[]", *values, "-1", "1"]


def _return_edits(node: ast.Return, scope: Scope, in_loop: bool) -> Iterator[Candidate]:
    source = scope.source
    is_simple = node.value is None or len(list(ast.walk(node.value))) <= 6
    is_flag = source.text(node) in ("return True", "return False")
    for value in _results(scope) if is_simple else ():
        yield source.swap(node, f"return {value}", "returned", 4 if is_flag else 2.4)
    for word in ("continue", "break") if in_loop else ():
        yield source.swap(node, word, "jump", 2.2)
    if isinstance(call := node.value, ast.Call):
        if isinstance(call.func, ast.Attribute) and call.func.attr in _IN_PLACE:
            new = f"{source.text(call)}; return {source.text(call.func.value)}"
            yield source.swap(node, new, "none", 1.5)
        if ast.unparse(call.func).endswith(("Error", "Exception")):
            yield source.swap(node, f"raise {source.text(call)}", "not_raised", 0.3)
        if ast.unparse(call.func) == "print" and call.args:
            yield source.swap(call, source.text(call.args[0]), "print", 0.3)
        yield source.swap(node, source.text(call), "extra_return", 2.6)
    if node.value and not in_loop:
        yield source.swap(node, f"print({source.text(node.value)})", "not_printed", 3)


def _unused_value_edits(node: ast.Expr, scope: Scope) -> Iterator[Candidate]:
    source, value = scope.source, node.value
    text = source.text(value)
    if isinstance(value, ast.Compare):
        yield from operator_edits(value.left, value.comparators[0], source, {"==": "="}, "assign")
    if isinstance(value, ast.BinOp):
        choices = {sign: f"{sign}=" for sign in ARITHMETIC}
        yield from operator_edits(value.left, value.right, source, choices, "unused")
    if isinstance(value, ast.Call) and ast.unparse(value.func) == "print":
        for argument in () if scope.is_script else value.args:
            yield source.swap(node, f"return {source.text(argument)}", "print", 0.4)
        return
    if isinstance(value, ast.Call) and ast.unparse(value.func).endswith(("Error", "Exception")):
        yield source.swap(node, f"raise {text}", "not_raised", 0.3)
    is_last = scope.function and scope.function.node.end_lineno == node.end_lineno
    yield source.swap(node, f"return {text}", "no_return", 0.5 if is_last else 1.2)
    inner = (n for n in ast.walk(value) if isinstance(n, ast.Name | ast.Attribute))
    for target in {source.text(n): None for n in inner if source.text(n) in scope.values}:
        yield source.swap(node, f"{target} = {text}", "unused", 1.4)


def _assignment_edits(node: ast.Assign | ast.AugAssign, scope: Scope) -> Iterator[Candidate]:
    source = scope.source
    target = node.targets[0] if isinstance(node, ast.Assign) else node.target
    name, value = source.text(target), source.text(node.value)
    signs = ["=", "+=", "-=", "*="]
    is_running = isinstance(node, ast.AugAssign) or name in scope.values
    for rank, sign in enumerate(signs if is_running else ()):
        yield source.swap(node, f"{name} {sign} {value}", "operator", 1.5 + 0.4 * rank)
    method = node.value.func if isinstance(node.value, ast.Call) else None
    if isinstance(method, ast.Attribute) and method.attr in _IN_PLACE:
        yield source.swap(node, value, "none", 0.6)
        yield source.swap(node, f"{value}; {name} = {source.text(method.value)}", "none", 0.8)
    if isinstance(target, ast.Subscript) and isinstance(target.slice, ast.Name):
        yield source.exchange(target.slice, node.value, "order", 1.8)  # the key and its value
    if isinstance(node, ast.AugAssign):
        yield source.swap(node, f"{name}.append({value})", "operator", 2.6)
    elif len(list(ast.walk(node.value))) <= 6:
        for start in ("0", "[]", "()", "1", "None"):
            yield source.swap(node.value, start, "value", 3.2)
    if isinstance(node.value, ast.Constant):  # the search for a least or greatest item starts wrong
        loops = (n for n in ast.walk(source.parents[node]) if isinstance(n, ast.For))
        for loop in (loop for loop in loops if name in assigned(loop)):
            yield source.swap(node.value, f"{source.operand(loop.iter)}[0]", "value", 1.8)


def _branch_edits(place: Place, scope: Scope) -> Iterator[Candidate]:
    node, source = place.node, scope.source
    assert isinstance(node, ast.If | ast.While)
    start, word = source.span(node)[0], source.text(node).split(None, 1)[0].partition("(")[0]
    others = {"elif": ["if"], "while": ["if"], "if": ["while"]}.get(word, [])
    if word == "if" and isinstance(place.before, ast.If):
        others = ["elif", *others]
    for other in others:
        cost = 3.5 if "while" in (word, other) else 1.5
        yield source.edit((start, start + len(word)), other, node.lineno, "branch", cost)
    for always in ("True", "False"):
        yield source.swap(node.test, always, "condition", 3.4)
    for name in scope.parameters:
        test = source.operand(node.test)
        yield source.swap(node.test, f"not {name} or {test}", "missing_case", 3.6)
    if isinstance(node, ast.If) and len(node.orelse) == 1:
        first, second = node.body[-1], node.orelse[0]
        if isinstance(second, ast.If):  # two cases in the wrong order
            first_span = source.span(node.test)[0], source.span(first)[1]
            second_span = source.span(second.test)[0], source.span(second.body[-1])[1]
            new = source.cut(*second_span) + source.cut(first_span[1], second_span[0])
            span = first_span[0], second_span[1]
            yield source.edit(span, new + source.cut(*first_span), node.lineno, "case_order", 2.2)


def _header_edits(node: ast.FunctionDef, scope: Scope) -> Iterator[Candidate]:
    source, names = scope.source, scope.file.course.names
    if node.name == "__int__" and parameters(node)[1:]:
        yield _renamed(node, scope, "__init__")
    elif node.name not in names:
        used = {n.id for n in ast.walk(source.tree) if isinstance(n, ast.Name)}
        if other := closest(node.name, {*names, *scope.file.attributes, *used}):
            yield _renamed(node, scope, other)
    elif node.name == "__int__":
        yield _renamed(node, scope, "__init__")._replace(cost=2)
    start = source.data.index(b"(", source.span(node)[0]) + 1
    if scope.function and scope.function.owner and parameters(node)[:1] != ["self"]:
        yield source.edit((start, start), "self, ", node.lineno, "self", 0.2)
    arguments = node.args.args
    for first, second in zip(arguments, arguments[1:], strict=False):
        if first.arg != "self":
            yield source.exchange(first, second, "order", 3)
    for decorator in node.decorator_list:
        span = source.span(decorator)
        yield source.edit((span[0] - 1, span[1]), "", decorator.lineno, "extra", 3)


def _renamed(node: ast.FunctionDef | ast.ClassDef, scope: Scope, name: str) -> Candidate:
    source, old = scope.source, node.name.encode()
    start = source.data.index(old, source.span(node)[0] + len("def "))
    return source.edit((start, start + len(old)), name, node.lineno, "spelling", 0.3)


def _move_edits(place: Place, scope: Scope) -> Iterator[Candidate]:
    """The statement belongs in another block, or elsewhere in its own."""
    node, source, last = place.node, scope.source, place.block[-1]
    indent, (start, end) = source.indent(node) or "", source.lines(node)
    is_jump, is_alone = isinstance(node, _JUMP), len(place.block) == 1
    left = f"{indent}pass\n" if is_alone else ""
    for depth, outer in enumerate(place.ancestors()):
        outer_indent = source.indent(outer.node)
        if outer_indent is None or source.text(outer.node).startswith("elif"):
            continue
        first, beyond = source.lines(outer.node)
        moved = source.moved(node, node, outer_indent)
        if node is last:  # out, to after the outer statement
            cost = (0.8 if is_jump and isinstance(outer.node, _LOOP) else 1.4) + 0.1 * depth
            new = left + source.cut(end, beyond) + moved
            is_early = isinstance(node, ast.Return) and isinstance(outer.node, _LOOP) and not depth
            kind = "return_in_loop" if is_early else "indentation"
            yield source.edit((start, beyond), new, node.lineno, kind, cost)
        elif depth == 0 and node is not place.block[0]:  # with all that follows it
            rest = source.lines(node, last)
            new = source.cut(rest[1], beyond) + source.moved(node, last, outer_indent)
            yield source.edit((start, beyond), new, node.lineno, "indentation", 2)
        if not is_jump:  # out, to before it
            new = moved + source.cut(first, start) + left
            yield source.edit((first, end), new, node.lineno, "placement", 2.2 + 0.2 * depth)
    before = place.before
    while before and getattr(before, "body", None):  # in, to the end of the block above
        before = (getattr(before, "orelse", None) or before.body)[-1]  # type: ignore[attr-defined]
        if (inner := source.indent(before)) and not source.text(before).startswith("elif"):
            yield source.edit(
                (start, end), source.moved(node, node, inner), node.lineno, "indentation", 1.6
            )
    if not hasattr(node, "body") or isinstance(node, ast.If):
        later = place.block[place.block.index(node) + 1 :][:4]
        for distance, other in enumerate(later):
            beyond = source.lines(other)[1]
            if distance == 0 or not is_jump:
                new = source.cut(end, beyond) + source.cut(start, end)
                kind = "case_order" if isinstance(node, ast.If) else "placement"
                yield source.edit((start, beyond), new, node.lineno, kind, 2.4 + 0.4 * distance)
            if isinstance(other, _LOOP) and (inner := source.indent(other.body[0])):  # into it
                body = source.lines(other.body[0])[0]
                new = source.cut(end, body) + source.moved(node, node, inner)
                yield source.edit((start, body), new, node.lineno, "placement", 2)


def _missing_edits(place: Place, scope: Scope, in_loop: bool) -> Iterator[Candidate]:
    node, source = place.node, scope.source
    assert scope.function
    is_top = place.block is scope.function.node.body  # never so in a script
    if is_top and place.before is None:
        for name in scope.parameters:  # a guard for empty input
            for value in ["0", "[]", "False", "True", name, "None", "-1", "1", "''"]:
                guard = f"if not {name}:\n    return {value}"
                yield source.insert_before(node, guard, "missing_case", 2.7)
            yield source.insert_before(node, f"{name} = list({name})", "missing_before", 3.6)
        for name in assigned(scope.function.node):
            if name in scope.file.variables:
                yield source.insert_before(node, f"global {name}", "missing_before", 3)
    if isinstance(node, _LOOP):  # a total or a list that was never started, or started again
        used = (n.id for n in ast.walk(node) if isinstance(n, ast.Name))
        changed = [*assigned(node), *(name for name in used if not scope.knows(name))]
        for name in list(dict.fromkeys(changed))[:6]:
            for value in ("0", "[]"):
                yield source.insert_before(node, f"{name} = {value}", "missing_before", 3.4)
    if isinstance(node, ast.While):
        yield from _repeated_start(node, place, scope)
    if node is place.block[-1] and not isinstance(node, _JUMP):
        for value in _results(scope):
            if is_top:
                yield source.insert_after(node, f"return {value}", "falls_off", 1.6)
            elif not hasattr(node, "body"):
                yield source.insert_after(node, f"return {value}", "missing_after", 4.4)
        for word in ("break", "continue") if in_loop else ():
            yield source.insert_after(node, word, "missing_after", 2.8)
        for outer in place.ancestors():
            if isinstance(outer.node, ast.While):  # a counter that does not move
                names = (n.id for n in ast.walk(outer.node.test) if isinstance(n, ast.Name))
                for name in dict.fromkeys(n for n in names if n in scope.variables):
                    for sign in "+-":
                        yield source.insert_after(node, f"{name} {sign}= 1", "missing_after", 2.6)
    if isinstance(node, ast.If) and not node.orelse and len(node.body) == 1:  # its mirror image
        yield from _mirrored_case(node, scope)


def _repeated_start(loop: ast.While, place: Place, scope: Scope) -> Iterator[Candidate]:
    """What sets the loop's variable before it, such as an `input`, may belong at its end too."""
    source = scope.source
    tested = {n.id for n in ast.walk(loop.test) if isinstance(n, ast.Name)} & {*scope.variables}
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
