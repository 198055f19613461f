"""Which of a folder's files check50's checks use, and what of them students may get."""

import ast
import posixpath
import re
from collections.abc import Collection, Iterator, Mapping

from grader.author.importers.draft import Files
from grader.judge.session.code import parse

_ANY = r"\S*"


def named_in(source: bytes, names: Collection[str], but_included: bool = False) -> set[str]:
    """The files that the code imports or spells out, also in part, or by their folder."""
    tree = parse(source) or ast.Module([], [])
    skipped = {id(n) for call in _includes(tree) for n in ast.walk(call)} if but_included else ()
    words: set[str] = set()
    patterns: list[str] = []
    for node in (node for node in ast.walk(tree) if id(node) not in skipped):
        match node:
            case ast.Constant(value=str(text)):
                words.update([text, *re.split(r"""[\s'"<>=]+""", text)])
            case ast.JoinedStr(values=parts):
                marked = "".join(
                    str(getattr(p, "value", "")) if _is_text(p) else "\0" for p in parts
                )
                found = (w for w in marked.split() if "\0" in w and re.search(r"\.\w|\w/", w))
                patterns += (_ANY.join(map(re.escape, word.split("\0"))) for word in found)
            case ast.alias(name=module) | ast.ImportFrom(module=str(module)):
                words.update([module.replace(".", "/"), module.replace(".", "/") + ".py"])
    words = {posixpath.normpath(word) for word in words if word}
    # In `name + ".txt"`, the name is not to be seen.
    patterns += (_ANY + re.escape(word) for word in words if re.fullmatch(r"\.(?!py$)\w+", word))
    return {
        name
        for name in names
        if not words.isdisjoint(_ways_to(name))
        or any(re.fullmatch(pattern, name) for pattern in patterns)
    }


def all_named_in(sources: list[bytes], files: Files, but_included: bool = False) -> set[str]:
    """Also those that the Python files among them name, and so on."""
    found: set[str] = set()
    for source in sources:
        new = named_in(source, files, but_included) - found
        sources += (files[name] for name in sorted(new) if name.endswith(".py"))
        found |= new
    return found


def included_by(source: bytes, names: Collection[str]) -> set[str]:
    calls = _includes(parse(source) or ast.Module([], []))
    return named_in("\n".join(map(ast.unparse, calls)).encode("utf-8"), names)


def without_checks(source: bytes, checks: Mapping[str, bool]) -> bytes:
    """Only the checks that are marked True, and the statements that those need."""
    tree = ast.parse(source)
    functions = {
        n.name: n for n in tree.body if isinstance(n, ast.FunctionDef) and n.name in checks
    }
    others = [node for node in tree.body if node not in functions.values()]
    kept: list[ast.stmt] = [node for name, node in functions.items() if checks[name]]
    kept += (node for node in others if _is_import(node))
    imported = set[str]().union(*(_set_by(node) for node in kept if _is_import(node)))
    for node in kept:
        used = {name.id for name in ast.walk(node) if isinstance(name, ast.Name)} - imported
        kept += [other for other in others if other not in kept and _set_by(other) & used]
    tree.body = [node for node in tree.body if node in kept]
    return f"{ast.unparse(tree)}\n".encode()


def _is_text(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant)


def _ways_to(name: str) -> set[str]:
    parts = name.split("/")
    return {"/".join(parts[:end]) for end in range(1, len(parts) + 1)} | {parts[-1]}


def _includes(tree: ast.AST) -> Iterator[ast.Call]:
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
    return (call for call in calls if ast.unparse(call.func).rpartition(".")[2] == "include")


def _is_import(node: ast.stmt) -> bool:
    if isinstance(node, ast.Assign | ast.Expr):
        return bool(re.search(r"import_checks\(|^sys\.path\b", ast.unparse(node)))
    return isinstance(node, ast.Import | ast.ImportFrom)


def _set_by(node: ast.stmt) -> set[str]:
    """The names that a statement binds, or whose objects it may change."""
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return {node.name}
    found = set()
    for inner in ast.walk(node):
        match inner:
            case ast.Name(id=name, ctx=ast.Store()) | ast.alias(asname=str(name)) | ast.alias(name):
                found.add(name.partition(".")[0])
            case ast.Subscript(value=ast.Name(id=name), ctx=ast.Store()) | ast.Expr(
                ast.Call(ast.Attribute(ast.Name(id=name)))
            ):
                found.add(name)
    return found
