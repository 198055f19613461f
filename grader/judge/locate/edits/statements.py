"""Edits of whole statements: their kind, their place, and those that are missing."""

import ast
from collections.abc import Iterator

from grader.judge.locate.edits.expressions import ARITHMETIC, operator_edits
from grader.judge.locate.edits.habits import call_name
from grader.judge.locate.edits.headers import header_edits, renamed
from grader.judge.locate.edits.ideas import CHANGING
from grader.judge.locate.edits.missing import guards_of, missing_edits, results
from grader.judge.locate.edits.moves import LOOP, Place, move_edits
from grader.judge.locate.edits.rounds import round_edits
from grader.judge.locate.edits.scope import Scope
from grader.judge.locate.edits.source import Candidate
from grader.judge.locate.edits.trees import walk, written
from grader.judge.locate.edits.variables import variable_edits
from grader.judge.locate.edits.vocabulary import BUILT_INS, assigned
from grader.judge.session.python_errors import closest
from grader.sandbox.inside.sights import NUMBER, ROW

_IN_PLACE = ("append", "sort", "reverse", "extend", "remove", "insert")


def statement_edits(place: Place, scope: Scope) -> Iterator[Candidate]:
    node, source = place.node, scope.source
    in_loop = any(isinstance(outer.node, LOOP) for outer in place.ancestors())
    match node:
        case ast.Return():
            yield from _return_edits(node, scope, in_loop)
            yield from round_edits(place, scope)
        case ast.Expr():
            yield from _unused_value_edits(node, place, scope)
        case ast.Assign() | ast.AugAssign():
            yield from _assignment_edits(node, scope)
            yield from _swap_edits(node, place.after, scope)
        case ast.Break() | ast.Continue() | ast.Pass():
            for word in ("break", "continue") if in_loop else ():
                yield source.swap(node, word, "jump", 1)
            for value in results(scope):
                yield source.swap(node, f"return {value}", "jump", 3.5)
        case ast.If() | ast.While():
            yield from _branch_edits(place, scope)
        case ast.FunctionDef():
            yield from header_edits(node, scope)
            if scope.function and node is not scope.function.node:
                yield from missing_edits(place, scope, in_loop)
            return
        case ast.ClassDef():
            if other := closest(node.name, scope.file.course.names):
                yield renamed(node, scope, other)
            return
    if not source.text(node).startswith("elif"):
        simple = not hasattr(node, "body")
        is_short = simple or (node.end_lineno or 0) - node.lineno < 3
        if is_short and not _is_only_setter(node, scope):
            yield source.swap(node, "pass", "extra", 2.4 if simple else 3)
        if source.indent(node) is not None and scope.function:
            yield from move_edits(place, scope)
            yield from missing_edits(place, scope, in_loop)
            yield from variable_edits(place, scope)


def _is_only_setter(node: ast.stmt, scope: Scope) -> bool:
    """Whether a variable that is read would have no value at all without this statement."""
    name = written(node.targets[0]) if isinstance(node, ast.Assign) else ""
    is_new = name in scope.set_once and name not in (*scope.parameters, *BUILT_INS)
    is_new &= scope.is_script or name not in scope.file.globals
    return is_new and sum(use.id == name for use in scope.names) > 1


def _return_edits(node: ast.Return, scope: Scope, in_loop: bool) -> Iterator[Candidate]:
    source = scope.source
    is_simple = node.value is None or len(walk(node.value)) <= 6
    is_flag = source.text(node) in ("return True", "return False")
    for value in results(scope) if is_simple else ():
        yield source.swap(node, f"return {value}", "returned", 4 if is_flag else 2.4)
    for word in ("continue", "break") if in_loop else ():
        yield source.swap(node, word, "jump", 2.2)
    if isinstance(call := node.value, ast.Call):
        if isinstance(call.func, ast.Attribute) and call.func.attr in _IN_PLACE:
            new = f"{source.text(call)}; return {source.text(call.func.value)}"
            yield source.swap(node, new, "none", 1.5)
        if written(call.func).endswith(("Error", "Exception")):
            yield source.swap(node, f"raise {source.text(call)}", "not_raised", 0.3)
        if written(call.func) == "print" and call.args:
            yield source.swap(call, source.text(call.args[0]), "print", 0.3)
        yield source.swap(node, source.text(call), "extra_return", 2.6)
    if node.value and not (in_loop and scope.should_return):
        cost = 3 if scope.should_return else 0.8
        yield source.swap(node, f"print({source.text(node.value)})", "not_printed", cost)


def _unused_value_edits(node: ast.Expr, place: Place, scope: Scope) -> Iterator[Candidate]:
    source, value = scope.source, node.value
    text = source.text(value)
    if isinstance(value, ast.Compare):
        yield from operator_edits(value.left, value.comparators[0], source, {"==": "="}, "assign")
    if isinstance(value, ast.BinOp):
        choices = {sign: f"{sign}=" for sign in ARITHMETIC}
        yield from operator_edits(value.left, value.right, source, choices, "unused")
    if isinstance(value, ast.Call) and written(value.func) == "print":
        for argument in () if scope.is_script or _has_work_after(place) else value.args:
            yield source.swap(node, f"return {source.text(argument)}", "print", 0.4)
        return
    if isinstance(value, ast.Call) and written(value.func).endswith(("Error", "Exception")):
        yield source.swap(node, f"raise {text}", "not_raised", 0.3)
    is_last = scope.function and scope.function.node.end_lineno == node.end_lineno
    if not (scope.function and _has_work_after(place)):
        yield source.swap(node, f"return {text}", "no_return", 0.5 if is_last else 1.2)
    is_a_step = isinstance(value, ast.Call) and call_name(value) in CHANGING
    inner = (n for n in walk(value) if isinstance(n, ast.Name | ast.Attribute) and not is_a_step)
    for target in {source.text(n): None for n in inner if source.text(n) in scope.values}:
        yield source.swap(node, f"{target} = {text}", "unused", 1.4)


def _has_work_after(place: Place) -> bool:
    """Whether a `return` here would cut off statements of the same block that do something."""
    rest = place.block[place.block.index(place.node) + 1 :]
    idle = ast.Return | ast.Break | ast.Continue | ast.Pass
    return not all(isinstance(later, idle) for later in rest)


def _assignment_edits(node: ast.Assign | ast.AugAssign, scope: Scope) -> Iterator[Candidate]:
    source = scope.source
    target = node.targets[0] if isinstance(node, ast.Assign) else node.target
    name, value = source.text(target), source.text(node.value)
    signs = ["=", "+=", "-=", "*="][: 4 if scope.kinds.may_be(target, {NUMBER}) else 2]
    is_running = isinstance(node, ast.AugAssign) or name in scope.values
    is_running &= scope.first_uses.get(name) is not target or name in (
        *scope.unset,
        *scope.parameters,
    )
    is_running |= isinstance(target, ast.Subscript)
    for rank, sign in enumerate(signs if is_running else ()):
        yield source.swap(node, f"{name} {sign} {value}", "operator", 1.5 + 0.4 * rank)
    method = node.value.func if isinstance(node.value, ast.Call) else None
    if isinstance(method, ast.Attribute) and method.attr in _IN_PLACE:
        yield source.swap(node, value, "none", 0.6)
        yield source.swap(node, f"{value}; {name} = {source.text(method.value)}", "none", 0.8)
    if isinstance(target, ast.Subscript) and isinstance(target.slice, ast.Name):
        yield source.exchange(target.slice, node.value, "order", 1.8)  # the key and its value
    is_list = scope.kinds.of(target) == {ROW}
    if isinstance(node, ast.AugAssign) and isinstance(node.op, ast.Add):
        yield source.swap(node, f"{name}.append({value})", "append", 1.2 if is_list else 2.6)
    elif len(walk(node.value)) <= 6:
        for start in ("0", "[]", "()", "1", "None"):
            yield source.swap(node.value, start, "value", 3.2)
    if isinstance(node.value, ast.Constant):  # the search for a least or greatest item starts wrong
        loops = (n for n in walk(source.parents[node]) if isinstance(n, ast.For))
        for loop in (loop for loop in loops if name in assigned(loop)):
            yield source.swap(node.value, f"{source.operand(loop.iter)}[0]", "value", 1.8)


def _swap_edits(
    first: ast.Assign | ast.AugAssign, second: ast.stmt | None, scope: Scope
) -> Iterator[Candidate]:
    """`a = b` and then `b = a`, which loses the old value of `a`."""
    if isinstance(first, ast.Assign) and isinstance(second, ast.Assign):
        one, other = (written(node.targets[0]) for node in (first, second))
        reads = [{*map(written, walk(node.value))} for node in (first, second)]
        if one in reads[1] and other in reads[0]:
            source = scope.source
            new = f"{one}, {other} = {source.operand(first.value)}, {source.operand(second.value)}"
            span = source.span(first)[0], source.span(second)[1]
            edit = source.edit(span, new, first.lineno, "swap", 0.5)
            yield edit._replace(more_lines=(second.lineno,))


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
    test = source.operand(node.test)
    for name in scope.parameters:
        yield source.swap(node.test, f"not {name} or {test}", "missing_case", 3.6)
    for guard in guards_of(node.test, source):
        yield source.swap(node.test, f"{guard} and {test}", "missing_case", 2)
    if isinstance(node, ast.If) and len(node.orelse) == 1:
        first, second = node.body[-1], node.orelse[0]
        if isinstance(second, ast.If):  # two cases in the wrong order
            first_span = source.span(node.test)[0], source.span(first)[1]
            second_span = source.span(second.test)[0], source.span(second.body[-1])[1]
            new = source.cut(*second_span) + source.cut(first_span[1], second_span[0])
            span = first_span[0], second_span[1]
            yield source.edit(span, new + source.cut(*first_span), node.lineno, "case_order", 2.2)
