"""Putting a right solution's function in place of the student's."""

import ast
import copy
import textwrap

from grader.judge.locate.edits.vocabulary import assigned, is_self, own_attributes, parameters
from grader.judge.locate.program import Program
from grader.judge.session.code import Function, functions_in


def swapped(program: Program, function: Function, solution: ast.Module) -> Program | None:
    """None if the solution has no such function, or keeps its objects' data under other names.

    The helpers and constants that it needs come with it, unless the student has those helpers too.
    """
    [source] = (one for one in program.sources if one.file == function.file)
    theirs = {f.name: f for f in functions_in(function.file, solution)}
    mine = {f.name: f for f in source.functions}
    if not ((model := theirs.get(function.name)) and _is_like(model, function)):
        return None
    classes = {node.name for node in source.tree.body if isinstance(node, ast.ClassDef)}
    shared = classes | {n for n in mine if n in theirs and _is_like(theirs[n], mine[n])}
    tops = {n: node for node in solution.body for n in _defined(node) if n not in shared}
    members = {
        name: node
        for node in (model.owner.body if model.owner else ())
        for name in _defined(node)
        if model.owner and f"{model.owner.name}.{name}" not in shared
    }
    needed: list[ast.stmt] = []
    waiting: list[ast.stmt] = [model.node]
    while waiting:
        needed.append(node := waiting.pop())
        found = [tops.get(n.id) for n in ast.walk(node) if isinstance(n, ast.Name)]
        found += [members.get(n.attr) for n in ast.walk(node) if isinstance(n, ast.Attribute)]
        waiting += [n for n in dict.fromkeys(found) if n and n not in (*needed, *waiting)]
    fields = {name for n in solution.body for name in own_attributes(n)}
    used = (n for node in needed for n in ast.walk(node) if isinstance(n, ast.Attribute))
    if {n.attr for n in used if is_self(n.value)} & fields - set(own_attributes(source.tree)):
        return None
    names = {n for n, node in (*tops.items(), *members.items()) if node in needed}
    inner = [node for node in (model.owner.body if model.owner else [model.node]) if node in needed]
    outer = [node for node in solution.body if node in needed and node is not model.node]
    imports = [ast.unparse(n) for n in solution.body if isinstance(n, ast.Import | ast.ImportFrom)]
    start = [line for line in imports if "__future__" not in line]
    own = mine[function.name]
    first, end = source.rows(_first_line(own.node), own.node.end_lineno or 0)
    top = source.rows(_first_line(own.owner or own.node), 0)[0]
    new = "".join(f"{line}\n" for line in start) + _written(outer, names) + source.cut(top, first)
    new += textwrap.indent(_written(inner, names), source.indent(own.node) or "")
    return program.with_edit(source.edit((top, end), new, own.node.lineno, "", 0))


def _is_like(one: Function, other: Function) -> bool:
    return len(parameters(one.node)) == len(parameters(other.node))


def _defined(node: ast.stmt) -> list[str]:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return [node.name]
    return assigned(node) if isinstance(node, ast.Assign | ast.AnnAssign) else []


def _first_line(node: ast.FunctionDef | ast.ClassDef) -> int:
    return min([node.lineno, *(decorator.lineno for decorator in node.decorator_list)])


def _written(nodes: list[ast.stmt], names: set[str]) -> str:
    """With other names for these, which the student may use too, and without type hints."""
    nodes = copy.deepcopy(nodes)
    for node in (inner for top in nodes for inner in ast.walk(top)):
        for field in ("id", "attr", "name", "arg"):
            if getattr(node, field, None) in names and not isinstance(node, ast.keyword):
                setattr(node, field, f"right_{getattr(node, field)}")
        for field in (
            ("returns", "annotation") if isinstance(node, ast.FunctionDef | ast.arg) else ()
        ):
            setattr(node, field, None)
    return "".join(f"{ast.unparse(node)}\n" for node in nodes)
