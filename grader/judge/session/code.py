"""Reading the student's code in the judge. It is parsed, and never run."""

import ast
import re
import unicodedata
import warnings
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple, cast

SCRIPT = "<module>"  # the name that Python gives to the top of a file
MAX_BYTES = 60_000  # a larger file is not parsed
# Characters of no width, odd spaces, and the marks that turn a symbol into an emoji.
INVISIBLE = re.compile("[\xa0\xad\u2000-\u200f\u2028-\u202f\u205f-\u2064\u3000\ufe00-\ufe0f\ufeff]")


class Function(NamedTuple):
    file: str
    owner: ast.ClassDef | None
    node: ast.FunctionDef

    @property
    def name(self) -> str:
        return f"{self.owner.name}.{self.node.name}" if self.owner else self.node.name


def parse(data: bytes) -> ast.Module | None:
    """None for a file that is too large, nested too deeply or not Python."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(data) if len(data) <= MAX_BYTES else None
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def functions_in(file: str, tree: ast.Module) -> Iterator[Function]:
    """The functions at the top of a file, and the methods of the classes there."""
    for top in tree.body:
        owner = top if isinstance(top, ast.ClassDef) else None
        for node in owner.body if owner else [top]:
            if isinstance(node, ast.FunctionDef):
                yield Function(file, owner, node)


def script_of(file: str, tree: ast.Module) -> Function:
    """The statements at the top of a file that define nothing, as if they were a function."""
    body = [n for n in tree.body if not isinstance(n, ast.FunctionDef | ast.ClassDef)]
    node = cast(ast.FunctionDef, ast.parse("def f(): pass").body[0])
    node.name, node.body = SCRIPT, body or node.body
    node.end_lineno, node.end_col_offset = node.body[-1].end_lineno, node.body[-1].end_col_offset
    return Function(file, None, node)


def is_text(node: ast.AST) -> bool:
    """Whether a statement is a docstring, or another constant that does nothing."""
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def is_empty(function: ast.FunctionDef) -> bool:
    """Whether its body is only `pass`, `...`, a docstring or a bare `return`."""
    return all(
        isinstance(node, ast.Pass)
        or is_text(node)
        or (isinstance(node, ast.Return) and not node.value)
        for node in function.body
    )


def is_init(function: Function) -> bool:
    return bool(function.owner) and function.node.name == "__init__"


def lacks_super(function: Function) -> bool:
    """Whether it is the `__init__` of a subclass, and does not call its parent's."""
    bases = set(map(ast.unparse, function.owner.bases if function.owner else ()))
    names = (getattr(node, "attr", "") for node in ast.walk(function.node))
    return is_init(function) and bool(bases - {"object", "ABC"}) and "__init__" not in names


def character_name(character: str) -> str:
    return f"U+{ord(character):04X} ({unicodedata.name(character, 'no name').lower()})"


class Code:
    """A submission's Python files. Each is parsed when it is first needed."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self.files = files

    @cached_property
    def trees(self) -> dict[str, ast.Module]:
        names = [name for name in self.files if name.endswith(".py")][:20]
        return {name: tree for name in names if (tree := parse(self.files[name]))}

    @cached_property
    def functions(self) -> list[Function]:
        return [found for file, tree in self.trees.items() for found in functions_in(file, tree)]

    def nodes(self) -> Iterator[tuple[str, ast.AST]]:
        return ((file, node) for file, tree in self.trees.items() for node in ast.walk(tree))

    def function_at(self, file: str, line: int) -> Function | None:
        return next(
            (
                function
                for function in self.functions
                if function.file == file
                and function.node.lineno <= line <= (function.node.end_lineno or 0)
            ),
            None,
        )

    def functions_run(self, lines: Iterable[tuple[str, int]]) -> list[Function | None]:
        """Those that hold these lines, with None for the top of a file.

        A `def` line alone is no sign that its function was called.
        """
        found = ((self.function_at(file, line), line) for file, line in lines)
        return [*dict.fromkeys(f for f, line in found if not f or line >= f.node.body[0].lineno)]

    def invisible_character(self) -> tuple[str, int, str] | None:
        """The file, line and name of the first one inside a text that the code uses."""
        if all(
            not INVISIBLE.search(data.decode("utf-8", "replace")) for data in self.files.values()
        ):
            return None
        unused = {node.value for _, node in self.nodes() if isinstance(node, ast.Expr)}
        found = [
            (file, node.lineno, character_name(character[0]))
            for file, node in self.nodes()
            if isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in unused
            if (character := INVISIBLE.search(node.value))
            and character[0].encode("utf-8") in self.files[file]  # and not written as an escape
        ]
        return min(found, default=None)
