"""Machine-made mutants of the reference: one small change each, which the checks should notice."""

import ast
import copy
import re
from collections import Counter
from collections.abc import Container, Iterator
from dataclasses import dataclass

from grader.author.claim import Claim
from grader.author.core import has_core_rows, loses_points
from grader.base.cells import written_back
from grader.course.mistakes import load_mistakes
from grader.course.stubs import Definition
from grader.grading.grader import Grader
from grader.judge.session.messages import JobResult
from grader.text import shorten

_OPERATORS: dict[type, list[type]] = {
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Add],
    ast.Div: [ast.Mult, ast.FloorDiv],
    ast.FloorDiv: [ast.Mod],
    ast.Mod: [ast.FloorDiv],
    ast.Pow: [ast.Mult],
    ast.LShift: [ast.RShift],
    ast.RShift: [ast.LShift],
    ast.BitAnd: [ast.BitOr],
    ast.BitOr: [ast.BitAnd],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
    ast.Is: [ast.IsNot],
    ast.IsNot: [ast.Is],
}
_OPPOSITES = {"min": "max", "max": "min", "any": "all", "all": "any", "ceil": "floor"}
_ANNOTATIONS = ("annotation", "returns")


@dataclass(frozen=True)
class Mutant:
    name: str  # "Box.area: a * b -> a + b", which outlasts a change of line numbers
    file: str
    line: int
    source: str


def try_mutants(grader: Grader) -> tuple[int, list[tuple[Mutant, JobResult | None]]]:
    """How many there are, and those that the core rows miss, with what all rows make of them."""
    exercise = grader.exercise
    reference, has_core = exercise.reference(), has_core_rows(exercise)
    files = [file for file in exercise.solution_files if file.endswith(".py")]
    made = [mutant for file in files for mutant in mutants(file, reference[file].decode("utf-8"))]

    def missed(mutant: Mutant) -> tuple[Mutant, JobResult | None] | None:
        changed = reference | {mutant.file: mutant.source.encode("utf-8")}
        if loses_points(grader, changed, core_only=True):
            return None
        return mutant, loses_points(grader, changed, core_only=False) if has_core else None

    found = filter(None, grader.pool.each(missed, made))
    return len(made), sorted(found, key=lambda pair: made.index(pair[0]))


def mutate(grader: Grader) -> Claim:
    exercise = grader.exercise
    count, missed = try_mutants(grader)
    survivors = [mutant for mutant, outcome in missed if not outcome]
    excuses = {
        re.compile(".*".join(map(re.escape, pattern.split("*")))): harmless.reason
        for harmless in load_mistakes(exercise).harmless
        for pattern in harmless.mutants
    }
    late = [mutant.name for mutant, outcome in missed if outcome]
    problems = [f"No core row catches {name}. Run `grader build --mutate`." for name in late]
    remarks = []
    for mutant in survivors:
        reason = next((excuses[name] for name in excuses if name.fullmatch(mutant.name)), None)
        if reason:
            remarks.append(f"harmless: {mutant.name} ({reason})")
        else:
            problems.append(f"{mutant.file}, line {mutant.line} survives: {mutant.name}")
    caught = count - len(survivors)
    claim = f"{caught} of {count} mutants lose points; harmless: {len(remarks)}"
    return Claim(claim, problems, remarks)


def mutants(file: str, source: str, lines: Container[int] | None = None) -> Iterator[Mutant]:
    """With `lines`, only of the statements that start there."""
    tree = ast.parse(source)
    seen: Counter[str] = Counter()
    for parent, field, index, scope, statement in list(_places(tree, file, tree)):
        if lines is not None and getattr(statement, "lineno", 1) not in lines:
            continue
        holder = getattr(parent, field)
        node = holder if index is None else holder[index]
        # A bare constant is named with what surrounds it, so that it can be found.
        context = parent if isinstance(node, ast.Constant | ast.Name) else node
        before = _brief(context)
        for change in _changes(node):
            _put(parent, field, index, change)
            name = f"{scope}: {before} -> {_brief(change if context is node else parent)}"
            seen[name] += 1
            name += f" ({seen[name]})" if seen[name] > 1 else ""
            yield Mutant(name, file, getattr(statement, "lineno", 1), written_back(tree, source))
        _put(parent, field, index, node)


def _places(
    parent: ast.AST, scope: str, statement: ast.AST
) -> Iterator[tuple[ast.AST, str, int | None, str, ast.AST]]:
    """Each node by its place in its parent, with its function and its statement."""
    for field, value in ast.iter_fields(parent):
        for index, node in enumerate(value) if isinstance(value, list) else [(None, value)]:
            if not isinstance(node, ast.AST) or field in _ANNOTATIONS or _is_inert(node):
                continue
            inner = scope
            if isinstance(node, Definition):
                inner = node.name if scope.endswith(".py") else f"{scope}.{node.name}"
            around = node if isinstance(node, ast.stmt) else statement
            yield parent, field, index, scope, around
            yield from _places(node, inner, around)


def _is_inert(node: ast.AST) -> bool:
    """Docstrings, and what runs only when the file is a program."""
    if isinstance(node, ast.If):
        return ast.unparse(node.test) == "__name__ == '__main__'"
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _changes(node: ast.AST) -> Iterator[ast.AST]:
    match node:
        case ast.BinOp() | ast.BoolOp() | ast.AugAssign():
            for operator in _OPERATORS.get(type(node.op), ()):
                yield _with(node, op=operator())
            if isinstance(node, ast.BoolOp):
                for index in range(len(node.values)):
                    yield _with(node, values=node.values[:index] + node.values[index + 1 :])
        case ast.Compare(ops=operators):
            for index, old in enumerate(operators):
                for new in _OPERATORS[type(old)]:
                    yield _with(node, ops=[*operators[:index], new(), *operators[index + 1 :]])
        case ast.UnaryOp(operand=operand):
            yield operand
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value) | float(value)):
            yield from (ast.Constant(value + 1), ast.Constant(value - 1))
        case ast.Constant(value=str(value)):
            yield ast.Constant(value + "x")
        case ast.Name(id=name, ctx=ast.Load()) if name in _OPPOSITES:
            yield _with(node, id=_OPPOSITES[name])
        case ast.If() | ast.IfExp():
            yield from (_with(node, test=ast.Constant(value)) for value in (True, False))
        case ast.Return(value=ast.expr() as value) if ast.unparse(value) != "None":
            yield ast.Return(ast.Constant(None))
    if isinstance(
        node, ast.Expr | ast.AugAssign | ast.Assign | ast.Raise | ast.Continue | ast.Break
    ):
        yield ast.Pass()


def _with(node: ast.AST, **fields: object) -> ast.AST:
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


def _put(parent: ast.AST, field: str, index: int | None, node: ast.AST) -> None:
    if index is None:
        setattr(parent, field, node)
    else:
        getattr(parent, field)[index] = node


def _brief(node: ast.AST) -> str:
    return shorten(ast.unparse(node).strip().partition("\n")[0], 90)
