"""The shape of a program: short runs of its syntax, with all that a copier can cheaply change gone.

Each function is read on its own, so their order does not matter. Comments, docstrings, type hints
and layout are not read. A name that the student chose is read only as "the same as N steps back".
"""

import ast
import keyword
import re
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

_RUN = 6  # steps
_MOST_STEPS = 30_000  # of one submission
_MIRRORED: dict[type, type] = {ast.Gt: ast.Lt, ast.GtE: ast.LtE}
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_WORD = re.compile(r"#.*|\w+|\S")


class _Step(NamedTuple):
    text: str
    line: int
    is_chosen: bool = False  # a name that could be any other


class Shape(NamedTuple):
    key: int
    file: str
    lines: tuple[int, ...]


def shapes(sources: Mapping[str, str], fixed: Collection[str]) -> Iterator[Shape]:
    """`fixed` are the names that the exercise sets, such as those of its functions."""
    trees = {file: _parse(text) for file, text in sources.items()}
    reader, room = _Reader(_own_names(filter(None, trees.values())) - set(fixed)), _MOST_STEPS
    for file, tree in trees.items():
        try:
            pieces = [reader.read(node) for node in _pieces(tree.body)] if tree else None
        except RecursionError:
            pieces = None
        for steps in [_words(sources[file], fixed)] if pieces is None else pieces:
            yield from _runs(file, steps[:room])
            room = max(room - len(steps), 0)


def _runs(file: str, steps: list[_Step]) -> Iterator[Shape]:
    last: dict[str, int] = {}
    codes: list[int | str] = []  # for a chosen name, the number of steps back to its last use
    for place, step in enumerate(steps):
        codes.append(place - last.get(step.text, place) if step.is_chosen else step.text)
        if step.is_chosen:
            last[step.text] = place
    lines = [step.line for step in steps]
    for start in range(max(len(steps) - _RUN + 1, 1) if steps else 0):
        run = enumerate(codes[start : start + _RUN])
        key = tuple([0 if type(code) is int and code > place else code for place, code in run])
        yield Shape(hash(key), file, tuple(lines[start : start + _RUN]))


def _parse(text: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def is_readable(sources: Mapping[str, str]) -> bool:
    """Code that is not valid Python is read word by word, and so is like only other such code."""
    return all(map(_parse, sources.values()))


def _words(text: str, fixed: Collection[str]) -> list[_Step]:
    """For a file that is not valid Python."""
    return [
        _Step(word, number, word.isidentifier() and not (keyword.iskeyword(word) or word in fixed))
        for number, line in enumerate(text.split("\n"), 1)
        for word in _WORD.findall(line)
        if not word.startswith("#")
    ]


def _pieces(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    for node in body:
        if isinstance(node, ast.ClassDef):
            yield from _pieces(node.body)
        elif not isinstance(node, ast.Import | ast.ImportFrom):
            yield node


def _own_names(trees: Iterable[ast.Module]) -> set[str]:
    """The functions, classes, attributes and parameters that the code defines."""
    names = set()
    for node in (node for tree in trees for node in ast.walk(tree)):
        if isinstance(node, (*_FUNCTIONS, ast.ClassDef)):
            names.add(node.name)
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            names.add(node.attr)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.arg):
            names.add(node.arg)
        elif isinstance(node, ast.alias) and node.asname:
            names.add(node.asname)
    return names


class _Reader:
    def __init__(self, chosen: set[str]) -> None:
        self._chosen = chosen
        self._locals: set[str] = set()
        self._steps: list[_Step] = []

    def read(self, piece: ast.stmt) -> list[_Step]:
        nodes = list(ast.walk(piece))
        self._locals = {node.arg for node in nodes if isinstance(node, ast.arg)}
        names = (node for node in nodes if isinstance(node, ast.Name))
        self._locals |= {name.id for name in names if isinstance(name.ctx, ast.Store)}
        self._steps = []
        self._visit(piece, piece.lineno)
        return self._steps

    def _visit(self, node: ast.AST, line: int) -> None:
        line = getattr(node, "lineno", line)
        children: Iterable[ast.AST] = ast.iter_child_nodes(node)
        step = _Step(type(node).__name__, line)
        match node:
            case ast.Expr(value=ast.Constant()) | ast.Pass() | ast.expr_context():
                return
            case ast.Import() | ast.ImportFrom() | ast.AnnAssign(value=None):
                return
            case ast.Name(id=name) | ast.arg(arg=name):
                step, children = _Step(name, line, name in self._chosen or name in self._locals), ()
            case ast.Attribute(attr=name) | ast.keyword(arg=str(name)):
                step = _Step(f".{name}", line, name in self._chosen)
            case ast.Constant(value=value):
                text = hex(value) if type(value) is int else repr(value)  # repr refuses huge ints
                step = _Step(f"={text}", line)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                children = (*node.decorator_list, node.args, *node.body)
            case ast.AnnAssign(target=target, value=ast.expr() as assigned):
                step, children = _Step("Assign", line), (target, assigned)
            case ast.AugAssign(target=target, op=op, value=added):
                step, children = _Step("Assign", line), (target, ast.BinOp(target, op, added))
            case ast.BinOp(left=left, op=op, right=right):
                step, children = _Step(type(op).__name__, line), (left, right)
            case ast.Compare(left=left, ops=[comparison], comparators=[right]):
                kind = _MIRRORED.get(type(comparison))
                step = _Step((kind or type(comparison)).__name__, line)
                children = (right, left) if kind else (left, right)
        self._steps.append(step)
        for child in children:
            self._visit(child, line)
