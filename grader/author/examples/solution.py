"""The Python files of a folder with only a solution, and which of them an example means."""

import ast
import builtins
import difflib
import posixpath
from collections.abc import Iterator, Sequence

from grader.author.examples.reading import Example, Step, fault
from grader.author.suites.recognising import Files, without_solution_mark, without_starter_mark
from grader.author.suites.starters import parsed
from grader.course.stubs import Definition
from grader.intake.choosing import read_source
from grader.text import listed


class Solution:
    def __init__(self, files: Files, submit: Sequence[str]) -> None:
        code = [n for n in files if n.endswith(".py") and without_starter_mark(n) == n]
        # The instructor's copy, such as solution/hw.py, takes the place of a starter.
        marked_last = sorted(code, key=lambda name: without_solution_mark(name) != name)
        self.sources = {without_solution_mark(n): read_source(files[n])[0] for n in marked_last}
        self.trees = {name: parsed(name, source) for name, source in self.sources.items()}
        self.files = {**files, **{n: text.encode("utf-8") for n, text in self.sources.items()}}
        self._submit = [without_solution_mark(name.replace("\\", "/")) for name in submit]

    def module(self, file: str) -> str:
        return file.removeprefix(f"{self.root(file)}/")[:-3].replace("/", ".").removesuffix(".__init__")

    def root(self, file: str) -> str:
        """The folder from which it is imported."""
        folder = posixpath.dirname(file)
        while folder and f"{folder}/__init__.py" in self.sources:
            folder = posixpath.dirname(folder)
        return folder

    def program(self, step: Step) -> str:
        name = without_solution_mark(step.program[0])
        found = [name] if name in self.sources else [n for n in self.sources if n.endswith(f"/{name}")]
        if len(found) != 1:
            raise fault(step, f"The folder has no such program. Name one of: {listed(self.sources)}.")
        return found[0]

    def uses(self, example: Example) -> dict[str, tuple[str, str]]:
        """By each name that it takes from the solution: the file, and the import that it lacks."""
        found: dict[str, tuple[str, str]] = {}
        own = set[str]()
        modules = {self.module(file): file for file in self.sources}
        for step in example.steps:
            if step.program:
                found[step.program[0]] = self.program(step), ""
            tree = ast.parse(step.code)
            for node in ast.walk(tree):
                if isinstance(node, ast.Import | ast.ImportFrom):
                    for alias in node.names:
                        own.add(alias.asname or alias.name.partition(".")[0])
                        if alias.name == "*":
                            raise fault(step, "Delete this line. The solution needs no import.")
                        if file := modules.get(getattr(node, "module", alias.name)):
                            found[alias.name] = file, ""
                elif isinstance(node, ast.comprehension):
                    own.update(_names(node.target, ast.Store))
                elif isinstance(node, ast.arg):
                    own.add(node.arg)
            for name in (name for name in _names(tree, ast.Load) if name not in own):
                if file := self._home(step, name):
                    found[name] = file, f"from {self.module(file)} import {name}"
                elif name in modules:
                    found[name] = modules[name], f"import {name}"
                elif not hasattr(builtins, name):
                    raise fault(step, self._unknown(name))
            own.update(_names(tree, ast.Store))
        if not found:
            raise fault(
                example.steps[0],
                "This uses nothing of your solution. If it is an answer, delete it: the solution "
                "supplies those. If it belongs to other lines, leave no empty line between them.",
            )
        return found

    def is_procedure(self, step: Step) -> bool:
        """Whether it calls a function that never returns a value, so that its None means nothing."""
        match ast.parse(step.code).body:
            case [ast.Expr(ast.Call(ast.Name(name) | ast.Attribute(attr=name)))]:
                nodes = (node for tree in self.trees.values() for node in ast.walk(tree))
                same = [n for n in nodes if isinstance(n, Definition) and n.name == name]
                inner = (node for function in same for node in ast.walk(function))
                is_known = bool(same) or name == "print"
                return is_known and not any(isinstance(n, ast.Return) and n.value for n in inner)
        return False

    def _home(self, step: Step, name: str) -> str:
        homes = [file for file, tree in self.trees.items() if name in _defined(tree)]
        homes = [file for file in homes if file in self._submit] or homes
        if len(homes) > 1:
            raise fault(
                step,
                f"{name} is defined in more than one file: {listed(homes)}. Say which is meant, "
                f"as in {self.module(homes[0])}.{name}, or name the solution with --submit FILE.",
            )
        if homes and not all(map(str.isidentifier, self.module(homes[0]).split("."))):
            raise fault(step, f"Python cannot import {homes[0]}. Name it with letters and _ only.")
        return homes[0] if homes else ""

    def _unknown(self, name: str) -> str:
        known = [one for tree in self.trees.values() for one in _defined(tree)]
        close = "".join(f" Did you mean {n}?" for n in difflib.get_close_matches(name, known, 1))
        return (
            f"Your solution has no {name}.{close} A variable or an import lasts only until the "
            "next empty line, and a text needs quotation marks."
        )


def _defined(tree: ast.Module) -> Iterator[str]:
    for node in tree.body:
        if isinstance(node, Definition):
            yield node.name
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            yield from _names(node, ast.Store)


def _names(tree: ast.AST, use: type) -> list[str]:
    return [n.id for n in ast.walk(tree) if isinstance(n, ast.Name) and isinstance(n.ctx, use)]
