"""Making a starter file from a reference file. Only what is listed as public is copied."""

import ast
from pathlib import Path

from msgspec import Struct

from grader.base.errors import UserError

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


class Public(Struct, frozen=True, forbid_unknown_fields=True):
    """What the starter keeps of one reference file."""

    stubs: tuple[str, ...] = ()  # signature and docstring
    keep: tuple[str, ...] = ()  # whole


def make_stub(path: Path, public: Public) -> str:
    if path.suffix != ".py":
        return ""
    return stub_of(path, path.read_text(encoding="utf-8-sig"), public)


def stub_of(path: Path, source: str, public: Public) -> str:
    """`path` names the file in errors."""
    try:
        tree = ast.parse(source)
    except SyntaxError as error:
        raise UserError(f"{path}, line {error.lineno}: {error.msg}. Correct it.") from error
    cutter = _Cutter(source, public)
    functions = {node.name for node in tree.body if isinstance(node, ast.FunctionDef)}
    cutter.functions = functions - set(public.keep)
    body = cutter.body(tree.body, prefix="")
    imports = cutter.imports(tree, body)
    if undefined := {*public.stubs, *public.keep} - cutter.found:
        name = min(undefined)
        raise UserError(
            f'{path.with_name("exercise.toml")}: [starter."{path.name}"] lists {name}, which '
            f"{path.name} does not define. `stubs` takes functions, Class.method names and "
            "variables; `keep` takes those, classes and imported names."
        )
    head = [part for part in (cutter.docstring(tree), imports) if part]
    gap = "\n\n\n" if body.startswith(("class ", "def ", "async ", "@")) else "\n\n"
    return gap.join(part for part in ("\n\n".join(head), body) if part) + "\n"


def docstrings(source: str) -> dict[str, str]:
    """Each docstring by dotted name. The file's own is under the empty name."""
    found = {}

    def visit(node: ast.Module | Definition, name: str) -> None:
        if text := ast.get_docstring(node):
            found[name] = text
        for child in node.body:
            if isinstance(child, Definition):
                visit(child, f"{name}.{child.name}".lstrip("."))

    visit(ast.parse(source), "")
    return found


class _Cutter:
    def __init__(self, source: str, public: Public) -> None:
        self.lines = source.split("\n")
        self.public = public
        self.found: set[str] = set()
        self.functions: set[str] = set()  # at the top of the file, and not kept whole

    def body(self, nodes: list[ast.stmt], prefix: str) -> str:
        text, previous = "", None
        for node in nodes:
            if piece := self._piece(node, prefix):
                if previous:
                    spaced = isinstance(node, Definition) or isinstance(previous, Definition)
                    text += "\n" if not spaced else "\n\n" if prefix else "\n\n\n"
                text, previous = text + piece, node
        return text

    def docstring(self, node: ast.Module | Definition) -> str:
        return self._text(node.body[0]) if ast.get_docstring(node) is not None else ""

    def imports(self, tree: ast.Module, body: str) -> str:
        """The imports that the kept code uses or that are listed, in their groups."""
        kept = ast.parse(body)
        used = {node.id for node in ast.walk(kept) if isinstance(node, ast.Name)} | {"annotations"}
        used.update(self.public.keep)
        groups: list[list[str]] = [[]]
        for node in tree.body:
            if isinstance(node, ast.Import | ast.ImportFrom):
                if not self.lines[node.lineno - 2].strip():
                    groups.append([])
                node.names = [a for a in node.names if (a.asname or a.name).split(".")[0] in used]
                self.found.update((a.asname or a.name).split(".")[0] for a in node.names)
                groups[-1] += [ast.unparse(node)] if node.names else []
        return "\n\n".join("\n".join(group) for group in groups if group)

    def _piece(self, node: ast.stmt, prefix: str) -> str:
        name = prefix + defined_name(node)
        if name in self.public.keep:
            self.found.add(name)
            return self._text(node)
        if not isinstance(node, Definition) and name in self.public.stubs:
            self.found.add(name)
            return f"{' ' * node.col_offset}{defined_name(node)} = None"
        if isinstance(node, ast.ClassDef):
            members = self.body(node.body, f"{name}.")
            if not members and name not in self.public.stubs:
                return ""
            inside = "\n\n".join(part for part in (self.docstring(node), members) if part)
        elif isinstance(node, Definition) and self._is_stub(prefix, node.name):
            stub = " " * (node.col_offset + 4) + "raise NotImplementedError"
            inside = "\n".join(part for part in (self.docstring(node), stub) if part)
        else:
            return ""
        self.found.add(name)
        return f"{self._header(node)}\n{inside or ' ' * (node.col_offset + 4) + 'pass'}"

    def _is_stub(self, prefix: str, name: str) -> bool:
        """Whether a function is listed, by name or, unless it is private, by "Class.*"."""
        is_private = name.startswith("_") and not name.endswith("__")
        if prefix and f"{prefix}*" in self.public.stubs and not is_private:
            self.found.add(f"{prefix}*")
            return True
        return prefix + name in self.public.stubs

    def _header(self, node: Definition) -> str:
        """Decorators and signature, without the comments that may stand before the body."""
        first = node.body[0]
        lines = self.lines[first_line(node) - 1 : first_line(first)]
        lines[-1] = lines[-1].encode("utf-8")[: first.col_offset].decode("utf-8")
        for decorator in reversed(node.decorator_list):  # a stub would raise at the import
            if getattr(getattr(decorator, "func", decorator), "id", "") in self.functions:
                start = first_line(node)
                del lines[decorator.lineno - start : (decorator.end_lineno or 0) - start + 1]
        while not lines[-1].strip() or lines[-1].lstrip().startswith("#"):
            lines.pop()
        return "\n".join(lines).rstrip()

    def _text(self, node: ast.stmt) -> str:
        lines = self.lines[first_line(node) - 1 : node.end_lineno]
        rest = lines[-1].encode("utf-8")[node.end_col_offset :].decode("utf-8")
        if rest.lstrip().startswith(";"):
            lines[-1] = lines[-1].removesuffix(rest)
        return "\n".join(lines)


def defined_name(node: ast.stmt) -> str:
    match node:
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return name
    return node.name if isinstance(node, Definition) else ""


def first_line(node: ast.stmt) -> int:
    return min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
