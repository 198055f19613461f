"""Loading the student's files again and again, each time with another small edit."""

import ast
import importlib.util
import sys
from functools import cached_property, lru_cache
from importlib.machinery import ModuleSpec
from itertools import accumulate
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from grader.sandbox.inside import notebook
from grader.sandbox.inside.holes import HOLE, Holes
from grader.sandbox.inside.tools import Tools, module_name


class _Function(NamedTuple):
    start: int  # of its `def` line, in bytes
    body: int
    end: int
    header: bytes  # of its class, if it is a method
    name: str
    first_line: int  # of its decorators


class Edited(NamedTuple):
    code: CodeType  # of the file
    size: int  # the bytes that had to be compiled
    is_in_a_function: bool = False  # whether only the body of one has changed


class File:
    """Compiles one file with an edit. For speed, only the edited function is compiled again."""

    def __init__(self, path: str, text: str, flags: int = 0) -> None:
        self._path, self._text, self._flags = path, text.encode("utf-8"), flags
        self.code = _compiled(self._text, path, flags)
        self.edited = lru_cache(maxsize=256)(self._edited)

    def with_hole(self, start: int, end: int, new: str) -> Edited:
        """Like `edited`, and quicker. But an error's line may be wrong, and the code holds the
        edit only until the next one is made."""
        if hole := self._holes.fill(start, end, new):
            return self.edited(hole.start, hole.end, HOLE)
        return self.edited(start, end, new)

    @cached_property
    def is_stateless(self) -> bool:
        """Whether it only imports, and defines plain functions and constants. Then a call leaves
        nothing in it for the next."""
        signs = ["global", "setattr", *(f"{function.name}." for function in self._functions)]
        keeps = any(sign.encode("utf-8") in self._text for sign in signs)
        return not keeps and all(map(_holds_nothing, self._tree.body))

    @cached_property
    def _tree(self) -> Any:
        return _compiled(self._text, self._path, self._flags | ast.PyCF_ONLY_AST)

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(map(len, self._text.splitlines(keepends=True)))]

    @cached_property
    def _holes(self) -> Holes:
        return Holes(self._path, self._text, self._tree, self._starts)

    @cached_property
    def _functions(self) -> list[_Function]:
        starts = self._starts
        return [
            _Function(
                starts[node.lineno - 1],
                starts[node.body[0].lineno - 1],
                starts[node.end_lineno or 0],
                f"class {top.name}:\n".encode() if isinstance(top, ast.ClassDef) else b"",
                node.name,
                min([node.lineno, *(decorator.lineno for decorator in node.decorator_list)]),
            )
            for top in self._tree.body
            for node in (top.body if isinstance(top, ast.ClassDef) else [top])
            if isinstance(node, ast.FunctionDef) and node.body[0].lineno > node.lineno
        ]

    def _edited(self, start: int, end: int, new: str) -> Edited:
        for function in self._functions:
            is_below = start == function.end and not new[:1].isspace()
            if function.body <= start and end <= function.end and not is_below:
                before, after = self._text[function.start : start], self._text[end : function.end]
                text = function.header + before + new.encode("utf-8") + after
                code = _find(_compiled(text, self._path), function.name, None)
                old = _find(self.code, function.name, function.first_line)
                if code and old and code.co_freevars == old.co_freevars:
                    return Edited(_swapped(self.code, old, code), len(text), True)
        text = self._text[:start] + new.encode("utf-8") + self._text[end:]
        return Edited(_compiled(text, self._path, self._flags), len(text))


def _holds_nothing(node: ast.stmt) -> bool:
    match node:
        case ast.FunctionDef(args=arguments, decorator_list=[]) if not getattr(
            node, "type_params", ()
        ):
            defaults = filter(None, (*arguments.defaults, *arguments.kw_defaults))
            return all(isinstance(default, ast.Constant) for default in defaults)
        case ast.Expr(ast.Constant()) | ast.Assign([ast.Name()], ast.Constant()):
            return True
    return isinstance(node, ast.Import | ast.ImportFrom)


file_of = lru_cache(maxsize=16)(File)


def _compiled(text: bytes, path: str, flags: int = 0) -> CodeType:
    code: CodeType = compile(text, path, "exec", flags)
    return code


def _find(code: CodeType, name: str, line: int | None) -> CodeType | None:
    for inner in code.co_consts:
        if type(inner) is CodeType:
            if inner.co_name == name and line in (None, inner.co_firstlineno):
                return inner
            if found := _find(inner, name, line):
                return found
    return None


def _swapped(code: CodeType, old: CodeType, new: CodeType) -> CodeType:
    if code is old:
        return new
    if code.co_firstlineno > old.co_firstlineno and code.co_name != "<module>":
        return code
    inner = [_swapped(c, old, new) if type(c) is CodeType else c for c in code.co_consts]
    return code.replace(co_consts=tuple(inner))


@lru_cache(maxsize=16)
def _by_module(*files: str) -> dict[str, str]:
    return {module_name(file): file for file in files}


class Loader:
    """Imports the student's modules from `tools.edited` in place of their files."""

    def __init__(self, tools: Tools) -> None:
        self._tools = tools
        self._files: dict[str, str] = {}  # by module name

    def load(self, modules: list[str], imports: dict[str, str]) -> None:
        """Import `modules` anew. One that fails keeps what it has defined, as in grading."""
        tools = self._tools
        self._files = _by_module(*tools.edited)
        if self not in sys.meta_path:
            sys.meta_path.insert(0, self)
        for name in self._files:
            sys.modules.pop(name, None)
        for name in modules:
            if name not in sys.modules:
                module = sys.modules[name] = ModuleType(name)
                module.__file__ = tools.edited[self._files[name]].co_filename
                try:  # noqa: SIM105 - `suppress` is slow under the tracer
                    self.exec_module(module)
                except BaseException:
                    pass
        tools.names = {}
        tools.bind(modules, imports)

    def swap_functions(self, file: str, code: CodeType) -> None:
        """Give a loaded module's functions the bodies that they have in `code`."""
        names = getattr(sys.modules.get(module_name(file)), "__dict__", {})
        for body in code.co_consts:
            if type(body) is CodeType and type(names.get(body.co_name)) is FunctionType:
                function = names[body.co_name]
                if function.__globals__ is names:
                    function.__code__ = body

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in self._files or name in sys.stdlib_module_names:
            return None
        loader: Any = self
        file = self._tools.path(self._files[name])
        return importlib.util.spec_from_file_location(name, file, loader=loader)

    def is_package(self, name: str) -> bool:
        return self._files[name].endswith("__init__.py")

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        notebook.run(self._tools.edited[self._files[module.__name__]], vars(module))
