"""What the text of a suite's files shows of its needs."""

import ast
import re
from collections.abc import Mapping
from dataclasses import dataclass

from grader.judge.session.code import parse

_PLUGINS = {"mocker": "pytest_mock"}  # by the fixture that a suite would ask for


@dataclass(frozen=True)
class Needs:
    imported: frozenset[str]  # the top names of the modules that the tests import
    assigned_to: frozenset[str]  # modules in which they may set a name, as in `math.pi = 3`
    reads_log: bool
    fakes_modules: bool  # whether they may put a mock in `sys.modules`
    expects_stubs: bool  # whether a test may wait for NotImplementedError
    plugins: tuple[str, ...]


def needs_of(files: Mapping[str, bytes]) -> Needs:
    sources = [data for name, data in files.items() if name.endswith((".py", ".txt", ".rst"))]
    text = b"\n".join(source for source in sources if len(source) < 500_000)
    modules: dict[str, str] = {}  # by the name that the tests have for it
    owners: set[str] = set()
    for tree in filter(None, (parse(d) for name, d in files.items() if name.endswith(".py"))):
        for node in ast.walk(tree):
            match node:
                case ast.Import(names=names):
                    for alias in names:
                        top = alias.name.partition(".")[0]
                        modules[alias.asname or top] = alias.name if alias.asname else top
                case ast.ImportFrom(module=str(module), names=names, level=0):
                    modules |= {a.asname or a.name: f"{module}.{a.name}" for a in names}
                case ast.Attribute(value=owner, ctx=ast.Store()):
                    owners.add(ast.unparse(owner))
                case ast.Call(func=ast.Name("setattr"), args=[owner, *_]):
                    owners.add(ast.unparse(owner))
    parts = (owner.partition(".") for owner in owners)
    imported = re.findall(rb"(?m)^[ \t>]*(?:from|import) +(\w+)", text)
    return Needs(
        frozenset(name.decode() for name in imported),
        frozenset(modules[first] + dot + rest for first, dot, rest in parts if first in modules),
        bool(re.search(rb"caplog|\blogging\b|assert(No)?Logs", text)),
        b"sys.modules" in text,
        b"NotImplementedError" in text,
        tuple(plugin for fixture, plugin in _PLUGINS.items() if fixture.encode() in text),
    )
