"""Choosing what the starter of an adopted exercise shows, so that it imports and the tests run."""

import ast
import builtins
import re
from collections.abc import Iterator, Mapping

from grader.base.errors import UserError
from grader.course.stubs import Definition, Public

_FUNCTION = ast.FunctionDef | ast.AsyncFunctionDef


def parsed(file: str, source: str) -> ast.Module:
    try:
        return ast.parse(source)
    except SyntaxError as error:
        raise UserError(f"{file}, line {error.lineno}: {error.msg}. Correct it.") from error


def is_script(tree: ast.Module) -> bool:
    """Whether importing it would start to ask, or do nothing but print."""
    loose = [node for node in tree.body if not isinstance(node, Definition)]
    text = "\n".join(ast.unparse(node) for node in loose if "__name__" not in ast.unparse(node))
    only_prints = len(loose) == len(tree.body) and re.search(r"\bprint\(|sys\.argv", text)
    return bool(only_prints or re.search(r"\binput\(|sys\.stdin", text))


def public_names(trees: Mapping[str, ast.Module], tests: str) -> dict[str, Public]:
    """For each file: what the tests use, and what that needs in order to be defined."""
    tests = re.sub(r"\b(unittest|pytest)\.main\b", "", tests)
    words = set(re.findall(r"\w+", tests))
    imported = re.findall(r"import\s+(\([^)]*|.*)|\.(\w+)|['\"](\w+)['\"]", tests)
    by_name = words if "import *" in tests else set(re.findall(r"\w+", str(imported)))
    needed: set[str] = set()
    while True:
        count = len(needed)
        found = {
            file: _public(tree, words, by_name, needed, file.endswith("__init__.py"))
            for file, tree in trees.items()
        }
        if len(needed) == count:
            return found


def _public(
    tree: ast.Module, words: set[str], by_name: set[str], needed: set[str], is_package: bool
) -> Public:
    """Adds to `needed` the names that this part of the starter uses as it is imported."""
    stubs: list[str] = []
    keep: list[str] = []
    safe = set(vars(builtins))  # what a kept constant may be made from
    for node in tree.body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = [(alias.asname or alias.name).partition(".")[0] for alias in node.names]
            if is_package:
                keep += [name for name in names if name in words | needed or name == "*"]
                needed.update(a.name for a in node.names if (a.asname or a.name) in keep)
            elif not getattr(node, "level", 0):
                safe.update(names)
        elif isinstance(node, Definition):
            if node.name in words | needed or ">>> " in ast.unparse(node):
                methods = [m for m in node.body if isinstance(m, _FUNCTION) and _is_public(m.name)]
                is_class = isinstance(node, ast.ClassDef)
                stubs += [node.name, f"{node.name}.*"] if is_class and methods else [node.name]
                needed.update(_in_headers([node, *methods] if is_class else [node]))
                for field in _fields(node, needed | words, safe) if is_class and methods else ():
                    keep.append(f"{node.name}.{_assigned(field)}")
                    needed.update(_names(field))
        elif name := _assigned(node):
            uses = _names(node) - {name}
            is_constant = name.isupper() and uses <= safe and not uses & {"input", "open"}
            if name in needed or (name in by_name and is_constant):
                keep.append(name)
                needed.update(uses)
            elif name in by_name and not is_script(tree):
                stubs.append(name)
            safe.update([name] if is_constant else [])
    return Public(tuple(dict.fromkeys(stubs)), tuple(dict.fromkeys(keep)))


def _fields(node: Definition, used: set[str], safe: set[str]) -> Iterator[ast.stmt]:
    """A class's annotated fields, and those of its constants that a signature or a test uses."""
    headers = set(_in_headers([method for method in node.body if isinstance(method, _FUNCTION)]))
    for field in node.body:
        name = _assigned(field)
        is_constant = name in used and name.isupper() and _names(field) <= safe
        if name and (isinstance(field, ast.AnnAssign) or name in headers or is_constant):
            yield field


def _in_headers(nodes: list[Definition]) -> Iterator[str]:
    for node in nodes:
        parts: list[ast.AST | None] = [*node.decorator_list]
        if isinstance(node, ast.ClassDef):
            parts += [*node.bases, *node.keywords]
        else:
            parts += [node.args, node.returns]
        yield from (name for part in parts if part for name in _names(part))


def _names(node: ast.AST) -> set[str]:
    """Those that it reads, but for its own, as in a comprehension."""
    names = [inner for inner in ast.walk(node) if isinstance(inner, ast.Name)]
    own = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    return {name.id for name in names} - own


def _assigned(node: ast.stmt) -> str:
    match node:
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return "" if name.startswith("__") else name
    return ""


def _is_public(name: str) -> bool:
    return not name.startswith("_") or name.endswith("__")
