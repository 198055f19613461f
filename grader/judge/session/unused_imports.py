"""Leaving out imports that fail and are never used, such as those that an editor adds."""

import ast
import builtins
import symtable
import warnings
from collections.abc import Collection, Iterator

from grader.judge.session.code import parse
from grader.text import listed, printable

_Import = ast.Import | ast.ImportFrom


def without_unused_import(source: bytes, line: int) -> bytes | None:
    """The source without the unused names of the import at `line`. None if there are none."""
    return _without(source, [line])


def without_unused_imports(source: bytes) -> bytes | None:
    return _without(source, range(1, source.count(b"\n") + 2))


def dropped_note(places: list[str]) -> str:
    return printable(
        f"An import that fails here, and that your code never uses, was left out: "
        f"{listed(list(dict.fromkeys(places)))}. Remove it."
    )


def _without(source: bytes, numbers: Collection[int]) -> bytes | None:
    """Every line keeps its number."""
    if not (tree := parse(source)):
        return None
    nodes, lines = list(ast.walk(tree)), source.split(b"\n")
    used = {node.id for node in nodes if isinstance(node, ast.Name)}
    used |= {node.arg for node in nodes if isinstance(node, ast.arg)}  # as pytest's fixtures are
    used |= {"*"} if _needs_a_star(source) else set()
    imports = [node for node in nodes if isinstance(node, _Import) and node.lineno in numbers]
    for node in sorted(imports, key=lambda n: (n.lineno, n.col_offset), reverse=True):
        kept = [a for a in node.names if (a.asname or a.name.partition(".")[0]) in used]
        if kept != node.names and getattr(node, "module", "") != "__future__":
            node.names, last = kept, (node.end_lineno or 0) - 1
            start, end = (
                lines[node.lineno - 1][: node.col_offset],
                lines[last][node.end_col_offset :],
            )
            new = start + (ast.unparse(node) if kept else "pass").encode("utf-8") + end
            lines[node.lineno - 1 : last + 1] = [new] + [b""] * (last + 1 - node.lineno)
    changed = b"\n".join(lines)
    return changed if changed != source else None


def _needs_a_star(source: bytes) -> bool:
    """Whether the code uses a global name that only `import *` could have given it."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            top = symtable.symtable(source.decode("utf-8", "replace"), "<student>", "exec")
    except (SyntaxError, RecursionError, MemoryError):
        return True
    known = {s.get_name() for s in top.get_symbols() if s.is_local()} | {*dir(builtins), "__file__"}
    return any(name not in known for name in _global_names(top))


def _global_names(table: symtable.SymbolTable) -> Iterator[str]:
    yield from (s.get_name() for s in table.get_symbols() if s.is_global() and s.is_referenced())
    for inner in table.get_children():
        yield from _global_names(inner)
