"""What a student might do to a copied program, so that it looks like their own."""

import ast
import builtins
import random
from collections.abc import Collection

_WORDS = [
    "item",
    "value",
    "total",
    "result",
    "temp",
    "data",
    "index",
    "count",
    "acc",
    "cur",
    "tmp",
    "out",
    "res",
    "val",
    "num",
    "lst",
]
_MIRRORS = {ast.Lt: ast.Gt, ast.Gt: ast.Lt, ast.LtE: ast.GtE, ast.GtE: ast.LtE, ast.Eq: ast.Eq}
_DEFINITIONS = (ast.Module, ast.ClassDef, ast.FunctionDef)


def disguise(source: str, fixed: Collection[str], rng: random.Random, rewrite: bool = False) -> str:
    """New names, comments, layout and order of functions. `rewrite` also changes statements."""
    tree = ast.parse(source)
    _rename(tree, {*fixed, *dir(builtins), "self"}, rng)
    for node in [node for node in ast.walk(tree) if isinstance(node, _DEFINITIONS)]:
        if ast.get_docstring(node):
            node.body[0] = ast.Expr(ast.Constant("My own work."))
        places = [
            place
            for place, child in enumerate(node.body)
            if isinstance(child, ast.FunctionDef) and not child.decorator_list
        ]
        functions = rng.sample([node.body[place] for place in places], len(places))
        for place, function in zip(places, functions, strict=True):
            node.body[place] = function
    if rewrite:
        tree = ast.fix_missing_locations(_Rewriter(rng).visit(tree))
    lines = []
    for line in ast.unparse(tree).splitlines():
        indent = " " * ((len(line) - len(line.lstrip())) // 2)
        lines += [f"{indent}# now the {rng.choice(_WORDS)}", ""] * (rng.random() < 0.15)
        lines.append(indent + line.lstrip())
    return "\n".join(lines) + "\n"


def _rename(tree: ast.Module, kept: set[str], rng: random.Random) -> None:
    nodes = list(ast.walk(tree))
    own = {node.arg for node in nodes if isinstance(node, ast.arg)}
    own |= {node.name for node in nodes if isinstance(node, _DEFINITIONS[1:])}
    stored = [node for node in nodes if isinstance(getattr(node, "ctx", None), ast.Store)]
    own |= {getattr(node, "id", getattr(node, "attr", "")) for node in stored}
    attributes = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    kept = kept | attributes & {*dir(str), *dir(list), *dir(dict), *dir(set)}
    names = sorted(name for name in own - kept if name and not name.endswith("__"))
    new = {name: f"{rng.choice(_WORDS)}{number}" for number, name in enumerate(names)}
    for node in nodes:
        for field in ("id", "arg", "attr", "name"):
            if not isinstance(node, ast.alias) and getattr(node, field, None) in new:
                setattr(node, field, new[getattr(node, field)])


class _Rewriter(ast.NodeTransformer):
    """Each rewrite is made in about half of the places where it can be."""

    def __init__(self, rng):
        self.rng = rng

    def visit(self, node):
        node = self.generic_visit(node)
        if self.rng.random() < 0.5:
            return node
        match node:
            case ast.AugAssign(target=ast.Name(id=name), op=op, value=value):
                return ast.Assign([node.target], ast.BinOp(ast.Name(name), op, value))
            case ast.Compare(left=left, ops=[op], comparators=[right]) if type(op) in _MIRRORS:
                return ast.Compare(right, [_MIRRORS[type(op)]()], [left])
            case ast.If(test=test, body=body, orelse=[_, *_] as orelse):
                return ast.If(ast.UnaryOp(ast.Not(), test), orelse, body)
            case ast.Return(value=ast.Call() | ast.BinOp() as value):
                return [ast.Assign([ast.Name("answer")], value), ast.Return(ast.Name("answer"))]
            case ast.For() | ast.While():
                return [ast.parse(f"unused = {self.rng.randrange(9)}").body[0], node]
        return node
