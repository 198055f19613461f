"""Writing a notebook's test as lines for the fixture `runner`, which runs it in the judge.

The instructor's own notebook shows where each of a test's names comes from. The judge gets its own
copy of a library, and of the given functions that tests judge with. The rest are the student's.
"""

import ast
import builtins
import contextlib
import importlib
import importlib.util
import re
import symtable
import sys
import zlib
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace

from grader.author.importers.draft import Files, Test
from grader.base.cells import CELL_MARK
from grader.course.notebook.cells import CellReader
from grader.judge.ordinary.imported.kernel import places_of_tests
from grader.judge.session.bindings import at_top, bound, changed, mentioned
from grader.judge.session.code import parse
from grader.sandbox.inside.cells import split
from grader.sandbox.inside.frontend import nose_tools

_COMPARING = re.compile(r"\b[aA]ssert| (==|!=|<=?|>=?) |close\(|equals?\(")
_PATCHED = re.compile(r"""['"]__main__\.(\w+)['"]""")


@dataclass(frozen=True)
class _Earlier:
    """A test whose variables last, as nbgrader's do."""

    test: Test
    place: int
    sets: set[str]
    changes: set[str]
    is_built_on: bool  # by the notebook's later cells


class Placing:
    def __init__(
        self, file: str, reference: str, starter: str, given: Files, locked: Iterable[str]
    ) -> None:
        self._file, self._given, self._places = file, given, places_of_tests(reference)
        self._cells = [_statements(text) for _, text in split(reference, CELL_MARK)]
        start = [one for _, text in split(starter, CELL_MARK) for one in _statements(text)]
        self._in_starter = {ast.unparse(statement) for statement in start}
        trees = (parse("\n".join(CellReader().read(cell).lines).encode("utf-8")) for cell in locked)
        self._locked = {ast.unparse(one) for tree in trees if tree for one in tree.body}
        self._starter_imports = {n for one in start for n in self._imports(one)}
        self._global_reads = set(_global_reads(reference))
        self._earlier: list[_Earlier] = []
        self._in_judge: set[str] = set()  # the names that some test has set there

    def place(self, name: str) -> int:
        """How many cells run before that test."""
        return self._places.get(name, len(self._cells))

    def placed(
        self, test: Test, place: str, code: str, lasting: Collection[str] | None = None
    ) -> Test:
        """The test with its first lines. `code` is all that it runs.

        With `lasting`, its variables are there for later tests, and those for the student too.
        """
        tree, number = parse(code.encode("utf-8")) or ast.Module([], []), self.place(place)
        own, sources = self._sources(number)
        names = mentioned(tree) | {n.arg for n in ast.walk(tree) if isinstance(n, ast.arg)}
        for name in (waiting := sorted(names)):
            waiting += sorted(mentioned(ast.parse(own.get(name, ""))) - set(waiting))
        own = {name: text for name, text in own.items() if name in waiting}
        theirs = {name for name in waiting if sources.get(name) == ""}
        shared = self._shared(tree, code) if lasting is not None else set()
        own = {name: text for name, text in own.items() if name not in shared}
        after = [
            one.test
            for one in self._earlier
            if one.is_built_on or one.changes & set(waiting) or one.test.id in test.needs
        ]
        needed = {sources.get(name) for name in set(waiting) - _set_first(tree)}
        is_public = test.is_public and all(t.is_public for t in after if t.id in needed)
        earlier = ", ".join(
            f"public.{t.id}" if t.is_public and not is_public else t.id
            for t in after
            if t.is_public or not is_public
        )
        lines = [f"runner.run_to({self._file!r}, {place!r}{earlier and f', after=[{earlier}]'})"]
        to_import = {name for name in own if own[name].startswith(("import ", "from "))}
        titles = {one.test.id: one.test.title for one in self._earlier}
        inherited = {
            n: titles[sources[n]] for n in sorted(set(waiting) - _set_first(tree)) if sources.get(n)
        }
        lines += [f"runner.inherit({inherited!r})"] * bool(inherited)
        for method, chosen in (
            ("require", to_import - self._starter_imports - bound(tree)),
            ("take", theirs & (self._in_judge | vars(builtins).keys())),
            ("share", shared),
        ):
            lines += [f"runner.{method}({', '.join(map(repr, sorted(chosen)))})"] if chosen else []
        files, prelude = dict(test.files), "\n".join(dict.fromkeys(own.values()))
        if prelude:
            file = f"cases/needs_{zlib.crc32(prelude.encode()):08x}.py"
            files[file] = f"{prelude}\n".encode()
            lines.insert(1, f"runner.define({file!r})")
        head = [*_libraries(ast.parse(prelude)), *_libraries(tree)]
        head += ["import test_public as public"] * ("public." in earlier)
        test = replace(test, body=[*lines, *test.body], files=files, head=head, is_public=is_public)
        self._in_judge |= own.keys() | bound(tree)
        if lasting is not None:
            later = {n for cell in self._cells[number:] for one in cell for n in mentioned(one)}
            sets = (bound(tree) | self._imports(tree).keys()) - shared
            is_built_on = bool(later & (set(lasting) | shared) - self._starter_imports)
            self._earlier.append(_Earlier(test, number, sets, sets | changed(tree), is_built_on))
        return test

    def _sources(self, place: int) -> tuple[dict[str, str], dict[str, str]]:
        """By name: the code that gives the judge its own, and otherwise the test that set it last.

        A name that a cell set last has an empty text there.
        """
        own: dict[str, str] = {}
        others: dict[str, str] = {}
        for number in range(place + 1):
            for statement in self._cells[number - 1] if number else ():
                found = self._imports(statement) | self._helper(statement)
                for name in bound(statement) | found.keys():
                    is_submodule = found.get(name, "").startswith(f"import {name}")
                    before = own.pop(name, "")
                    others[name] = ""
                    if name in found:
                        own[name] = (
                            f"{before}\n{found[name]}".strip() if is_submodule else found[name]
                        )
                        del others[name]
            for earlier in (one for one in self._earlier if one.place == number):
                others |= dict.fromkeys(earlier.sets, earlier.test.id)
                own = {name: text for name, text in own.items() if name not in earlier.sets}
        return own, others

    def _imports(self, code: ast.AST) -> dict[str, str]:
        found: dict[str, str] = {}
        for node in at_top(code):
            if isinstance(node, ast.Import):
                found |= {min(bound(a)): ast.unparse(ast.Import([a])) for a in node.names}
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                names = {a.asname or a.name: ast.unparse(a) for a in node.names}
                names = {n: n for n in self._starred(node.module)} if "*" in names else names
                found |= {n: f"from {node.module} import {text}" for n, text in names.items()}
        return found

    def _starred(self, module: str) -> Collection[str]:
        if module == "nose.tools":
            return list(nose_tools()["__all__"])
        if source := self._given.get(f"{module.replace('.', '/')}.py"):
            return bound(parse(source) or ast.Pass())
        with contextlib.suppress(ImportError):
            found = importlib.import_module(module)
            return list(getattr(found, "__all__", [n for n in vars(found) if n[0] != "_"]))
        return ()

    def _helper(self, statement: ast.stmt) -> dict[str, str]:
        """A given function or constant that tests judge with. A student could replace theirs."""
        text, names = ast.unparse(statement), bound(statement)
        if text not in self._in_starter or len(names) != 1:
            return {}
        others = [one for cell in self._cells for one in cell if one is not statement]
        if isinstance(statement, ast.Assign):
            is_fixed = text in self._locked and isinstance(statement.value, ast.Constant)
            is_fixed &= not any(
                names & bound(one) or "global " in ast.unparse(one) for one in others
            )
            return dict.fromkeys(names, text) if is_fixed else {}
        if not isinstance(statement, ast.FunctionDef) or "global " in text:
            return {}
        users = [one for one in others if names & mentioned(one)]
        is_for_tests = all(
            isinstance(u, ast.FunctionDef) and ast.unparse(u) in self._in_starter for u in users
        )
        is_a_check = _COMPARING.search(text) and (is_for_tests or text in self._locked)
        return {statement.name: text} if is_a_check else {}

    def _shared(self, tree: ast.Module, code: str) -> set[str]:
        """The names that the test replaces so that the student's functions meet its version."""
        statements = (one for cell in self._cells for one in cell)
        defined = {
            one.name for one in statements if isinstance(one, ast.FunctionDef | ast.ClassDef)
        }
        replaced = (bound(tree) - self._imports(tree).keys()) & (self._global_reads | defined)
        return replaced | set(_PATCHED.findall(code))


def _statements(cell: str) -> list[ast.stmt]:
    return ast.parse(cell).body


def _set_first(tree: ast.Module) -> set[str]:
    """The names that a test sets before it reads them."""
    found, read = set[str](), set[str]()
    for statement in tree.body:
        names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
        loads = {node.id for node in names if isinstance(node.ctx, ast.Load)}
        read |= loads - bound(statement) if isinstance(statement, ast.For | ast.With) else loads
        found |= bound(statement) - read
    return found


def _global_reads(source: str) -> Iterator[str]:
    """The notebook's variables, and Python's, that its functions use."""
    for _, cell in split(source, CELL_MARK):
        with contextlib.suppress(SyntaxError):  # `await` at its top
            tables = symtable.symtable(cell, "cell", "exec").get_children()
            tables = [
                table for table in tables if not table.get_name().endswith(("comp", "genexpr"))
            ]
            for table in tables:
                yield from (s.get_name() for s in table.get_symbols() if s.is_global())
                tables += table.get_children()


def _libraries(tree: ast.Module) -> Iterator[str]:
    """Imports for the top of the tests' file. The bridge knows a library's classes only by then."""
    for node in ast.walk(tree):
        names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        names += [node.module] if isinstance(node, ast.ImportFrom) and node.module else []
        for name in names:
            top = name.partition(".")[0]
            spec = (
                None
                if top in (*sys.stdlib_module_names, "__main__")
                else importlib.util.find_spec(top)
            )
            if spec and "-packages" in str(spec.origin) and top != "nose":
                with contextlib.suppress(ImportError):
                    importlib.import_module(name)
                    yield f"import {name}"
