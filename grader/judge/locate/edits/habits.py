"""How the right solutions call functions and write texts, for edits that do likewise."""

import ast
from collections import Counter, defaultdict
from collections.abc import Sequence

from grader.judge.locate.edits.trees import walk, written

_NOT_A_STEP = {"print", "input", "range", "open", "super", "isinstance"}
_SIGNS: dict[type, str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Pow: "**"}
_SIGNS |= {ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%"}


def call_name(node: ast.Call) -> str:
    return str(getattr(node.func, "id", "") or getattr(node.func, "attr", ""))


def called(tree: ast.AST) -> Counter[str]:
    return Counter(call_name(node) for node in walk(tree) if isinstance(node, ast.Call))


def sums_in(tree: ast.AST) -> list[str]:
    """What the code does to a value with a fixed number, such as "* 100"."""
    found = []
    for node in walk(tree):
        match node:
            case ast.BinOp(_, sign, ast.Constant(int() | float() as number)) | ast.BinOp(
                ast.Constant(int() | float() as number), ast.Mult() | ast.Add() as sign
            ) if type(sign) in _SIGNS and number != 1:
                found.append(f"{_SIGNS[type(sign)]} {number}")
    return found


def _is_literal(node: ast.expr) -> bool:
    return isinstance(node.operand if isinstance(node, ast.UnaryOp) else node, ast.Constant)


class Habits:
    def __init__(self, trees: Sequence[ast.Module]) -> None:
        self.calls: Counter[str] = Counter()  # by name: the most that one solution has
        self.steps: dict[str, tuple[str, str]] = {}  # by name: what goes before and after a value
        self.arguments: dict[str, dict[str, None]] = defaultdict(dict)  # by the function's name
        self.methods: dict[str, None] = {}
        self.errors: dict[str, None] = {}  # the names of exceptions
        self.formats: dict[str, None] = {}  # such as ".2f"
        self.texts: dict[str, None] = {}
        self.sums: dict[str, None] = {}  # such as "* 100"
        for tree in trees:
            self.calls |= called(tree)
            self.sums |= dict.fromkeys(sums_in(tree))
            for node in walk(tree):
                self._note(node)

    def _note(self, node: ast.AST) -> None:
        if isinstance(node, ast.Call):
            self._note_call(node)
        elif isinstance(node, ast.FormattedValue) and node.format_spec:
            self.formats[written(node.format_spec)[2:-1]] = None
        elif isinstance(node, ast.Constant) and type(node.value) is str and len(node.value) < 200:
            self.texts[node.value] = None
        elif isinstance(node, ast.Name) and node.id.endswith("Error"):
            self.errors[node.id] = None

    def _note_call(self, node: ast.Call) -> None:
        name, is_method = call_name(node), isinstance(node.func, ast.Attribute)
        others = node.args[0 if is_method else 1 :]
        fixed = [written(value) for value in others if _is_literal(value)]
        fixed += [written(named) for named in node.keywords if _is_literal(named.value)]
        self.arguments[name] |= dict.fromkeys(fixed)
        if is_method:
            self.methods[name] = None
        if len(fixed) == len(others) + len(node.keywords) and name not in _NOT_A_STEP:
            if is_method:
                self.steps.setdefault(name, ("", f".{name}({', '.join(fixed)})"))
            elif node.args:
                self.steps.setdefault(name, (f"{name}(", f"{', '.join(['', *fixed])})"))
