"""The variables of one function or script, and what its own code says of them."""

import ast
from collections.abc import Set
from difflib import SequenceMatcher
from functools import cache, cached_property, lru_cache

from grader.judge.locate.edits.kinds import ANY
from grader.judge.locate.edits.trees import walk, written
from grader.judge.locate.edits.vocabulary import (
    BUILT_INS,
    FileWords,
    assigned,
    constants,
    parameters,
    unique,
)
from grader.judge.session.code import SCRIPT, Function, is_text


class Scope:
    """The words of one function, of a script, or of a file's constants if `function` is None."""

    def __init__(self, file: FileWords, function: Function | None) -> None:
        self.file, self.source, self.function = file, file.source, function
        self.kinds, self.values_at = file.kinds, cache(self._values_at)
        self.is_script = bool(function and function.name == SCRIPT)
        self.parameters: list[str] = []
        self.variables = file.variables
        self.fields: list[str] = []
        self.methods: list[str] = []
        self.bound: set[str] = set()
        if function:
            node = function.node
            self.parameters = [name for name in parameters(node) if name not in ("self", "cls")]
            inner = [n.arg for n in walk(node) if isinstance(n, ast.arg)]
            self.variables = unique([*self.parameters, *assigned(node), *inner])
            self.bound = {n.name for n in walk(node) if isinstance(n, ast.FunctionDef)}
            self.bound |= {n.name or "" for n in walk(node) if isinstance(n, ast.ExceptHandler)}
            if function.owner:
                self.fields, self.methods = file.members(function.owner)

    def knows(self, name: str) -> bool:
        return name in self.variables or any(
            name in names for names in (BUILT_INS, self.file.globals, self.bound)
        )

    @cached_property
    def values(self) -> list[str]:
        """The variables and fields that a line could have meant."""
        names = [name for name in self.variables if name not in ("self", "cls", "_")]
        return [*names, *(f"self.{field}" for field in self.fields)][:24]

    @cached_property
    def names(self) -> list[ast.Name]:
        """Each use of a name, in the order in which the lines would come to them."""
        nodes = walk(self.function.node) if self.function else ()
        names = (node for node in nodes if isinstance(node, ast.Name))
        return sorted(names, key=lambda node: (node.lineno, not self._is_read(node)))

    def _is_read(self, node: ast.Name) -> bool:
        parent = self.source.parents.get(node)
        return isinstance(node.ctx, ast.Load) or isinstance(parent, ast.AugAssign)

    @cached_property
    def first_uses(self) -> dict[str, ast.Name]:
        return {node.id: node for node in reversed(self.names)}

    def _values_at(self, node: ast.expr | ast.stmt) -> list[str]:
        """The `values`, but for those that only a later line, outside this one's loops, sets."""
        outer: ast.AST = node
        last = node.end_lineno or 0
        while outer in self.source.parents:
            outer = self.source.parents[outer]
            is_loop = isinstance(outer, ast.For | ast.While)
            if isinstance(outer, ast.stmt) and (is_loop or not hasattr(outer, "body")):
                last = outer.end_lineno or 0
        uses = self.first_uses
        later = {n for n, use in uses.items() if use.lineno > last and not self._is_read(use)}
        return [name for name in self.values if name not in later or name in self.parameters]

    @cached_property
    def unset(self) -> list[str]:
        """The variables that are read before any line gives them a value."""
        nodes = walk(self.function.node) if self.function else []
        inner = [n.target for n in nodes if isinstance(n, ast.comprehension)]
        given = {*(n.arg for n in nodes if isinstance(n, ast.arg)), *self.bound}
        given |= {name for target in inner for name in assigned(target)}
        given |= {name for n in nodes if isinstance(n, ast.Global) for name in n.names}
        return [
            name
            for name, first in self.first_uses.items()
            if self._is_read(first) and name not in given
            if name in self.variables or not self.knows(name)
            if getattr(self.source.parents.get(first), "func", None) is not first
            if not name.startswith("__")
        ][::-1][:4]

    @cached_property
    def overridden(self) -> set[str]:
        """The methods that its class defines, and that a parent class has too."""
        if not (owner := self.function and self.function.owner):
            return set()
        known = (*self.file.classes, *self.file.course.classes)
        parents = [one for one in known if one.name in map(written, owner.bases)]
        inherited = {name for one in parents for name in self.file.members(one)[1]}
        return inherited & {getattr(node, "name", "") for node in owner.body}

    @cached_property
    def returns_a_value(self) -> bool:
        return bool(self.function and _returns_a_value(self.function.node))

    @cached_property
    def returned_kinds(self) -> Set[str]:
        nodes = walk(self.function.node) if self.function else ()
        values = [node.value for node in nodes if isinstance(node, ast.Return) and node.value]
        return set[str]().union(*map(self.kinds.of, values)) or ANY

    @cached_property
    def should_return(self) -> bool:
        """Unless the right solutions' function of this name returns nothing."""
        named = self.file.course.solutions.get(self.function.name, ()) if self.function else ()
        return not named or any(_returns_a_value(model.node) for model in named[:3])

    @cached_property
    def starred(self) -> list[str]:
        """Such as `*args`, of the function and of those inside it."""
        nodes = walk(self.function.node) if self.function else ()
        lists = [node for node in nodes if isinstance(node, ast.arguments)]
        found = [f"*{one.vararg.arg}" for one in lists if one.vararg]
        return unique([*found, *(f"**{one.kwarg.arg}" for one in lists if one.kwarg)])

    @cached_property
    def places(self) -> dict[str, str]:
        """The variables that are used as an index or a key, each with its container."""
        found: dict[str, str] = {}
        for node in walk(self.function.node) if self.function else ():
            match node:
                case ast.Subscript(container, ast.Name(name)) | ast.For(
                    ast.Name(name), ast.Call(args=[*_, ast.Call(ast.Name("len"), [container])])
                ):
                    found.setdefault(name, self.source.text(container))
        return found

    @cached_property
    def set_once(self) -> dict[str, ast.expr]:
        """The variables that only one `=` sets, each with its value."""
        nodes = walk(self.function.node) if self.function else []
        names = [n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
        values = {written(n.targets[0]): n.value for n in nodes if isinstance(n, ast.Assign)}
        return {name: value for name, value in values.items() if names.count(name) == 1}

    @cached_property
    def typed_in(self) -> list[str]:
        """The variables that hold just what `input()` gave."""
        calls = ((n, value) for n, value in self.set_once.items() if isinstance(value, ast.Call))
        return [name for name, call in calls if written(call.func) == "input"]

    @cached_property
    def inner_functions(self) -> list[str]:
        nodes = walk(self.function.node)[1:] if self.function else []
        return [node.name for node in nodes if isinstance(node, ast.FunctionDef)]

    @cached_property
    def models(self) -> list[Function]:
        """This function as the right solutions write it, the most alike first.

        If they have none of its name, any that are much like it.
        """
        if not (own := self.function):
            return []
        solutions, shape = self.file.course.solutions, _shape(own.node)
        named = solutions.get(own.name, [])
        is_free = not own.owner and (self.is_script or not named)
        others = [f for found in solutions.values() for f in found[:4] if is_free and not f.owner]
        likeness = {f: likeness_of(shape, _shape(f.node)) for f in (*named, *others)}
        alike = (f for f in likeness if likeness[f] > 0.5 or f in named)
        return sorted(alike, key=lambda f: -likeness[f])

    @cached_property
    def class_models(self) -> list[Function]:
        """If our solutions lack this method: those of its class and of its subclasses."""
        if self.models or not (self.function and (owner := self.function.owner)):
            return []
        family = {
            c.name for c in self.file.classes if owner.name in (c.name, *map(written, c.bases))
        }
        known = self.file.course.solutions.values()
        return [f for models in known for f in models[:2] if f.owner and f.owner.name in family]

    @cached_property
    def constants(self) -> list[object]:
        """The numbers and texts that the student uses in this function."""
        return constants(self.function.node) if self.function else []


def _returns_a_value(function: ast.FunctionDef) -> bool:
    return any(isinstance(node, ast.Return) and node.value for node in walk(function))


@lru_cache(maxsize=20_000)
def likeness_of(words: tuple[str, ...], others: tuple[str, ...]) -> float:
    """From 0 to 1."""
    return SequenceMatcher(None, words, others, autojunk=False).ratio()


@lru_cache(maxsize=1024)
def _shape(function: ast.FunctionDef) -> tuple[str, ...]:
    """The kinds of its statements and calls, in order."""
    nodes = [n for n in walk(function) if isinstance(n, ast.stmt | ast.Call | ast.Compare)]
    nodes.sort(key=lambda node: (node.lineno, node.col_offset))
    return tuple(type(node).__name__ for node in nodes[:200] if not is_text(node))
