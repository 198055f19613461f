"""The names and values that an edit may use."""

import ast
import builtins
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from difflib import SequenceMatcher
from functools import cached_property, lru_cache

from grader.course.exercise import Exercise
from grader.judge.locate.edits.habits import Habits, called, sums_in
from grader.judge.locate.edits.kinds import Kinds
from grader.judge.locate.edits.naturalness import Naturalness
from grader.judge.locate.edits.source import Source
from grader.judge.locate.edits.textchanges import TextChange
from grader.judge.session.code import SCRIPT, Function, functions_in, is_text, parse, script_of

BUILT_INS = {name for name in dir(builtins) if name[0] != "_"}
# Calls that may do a whole task, and leave the student's own code with nothing to do.
SHORTCUTS = {"sorted", "sort", "set", "fromkeys", "Counter", "nlargest", "nsmallest"}


def unique(items: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(items))


def parameters(node: ast.FunctionDef) -> list[str]:
    return [a.arg for a in (*node.args.posonlyargs, *node.args.args, *node.args.kwonlyargs)]


@lru_cache(maxsize=512)
def assigned(node: ast.AST) -> list[str]:
    names = (n for n in ast.walk(node) if isinstance(n, ast.Name))
    return unique(name.id for name in names if isinstance(name.ctx, ast.Store))


@lru_cache(maxsize=64)
def own_attributes(node: ast.AST) -> list[str]:
    """The attributes that the code sets on `self`."""
    found = (n for n in ast.walk(node) if isinstance(n, ast.Attribute))
    return unique(n.attr for n in found if isinstance(n.ctx, ast.Store) and is_self(n.value))


def is_self(node: ast.AST) -> bool:
    return isinstance(node, ast.Name) and node.id == "self"


def _returns_a_value(function: ast.FunctionDef) -> bool:
    return any(isinstance(node, ast.Return) and node.value for node in ast.walk(function))


def constants(tree: ast.AST) -> list[object]:
    """The numbers and short texts that the code uses."""
    unused = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr) and is_text(node)}
    found = (n.value for n in ast.walk(tree) if isinstance(n, ast.Constant) and n not in unused)
    return [v for v in found if type(v) in (int, float) or (type(v) is str and len(v) < 40)]


@lru_cache(maxsize=1024)
def _shape(function: ast.FunctionDef) -> list[str]:
    """The kinds of its statements and calls, in order."""
    nodes = [n for n in ast.walk(function) if isinstance(n, ast.stmt | ast.Call | ast.Compare)]
    nodes.sort(key=lambda node: (node.lineno, node.col_offset))
    return [type(node).__name__ for node in nodes[:200] if not is_text(node)]


class CourseWords:
    """What the exercise itself offers. A student's folder has no solutions, and offers less."""

    def __init__(self, exercise: Exercise) -> None:
        solutions = []
        if exercise.course:
            solutions = [exercise.reference(), *exercise.correct_solutions().values()]
        self.solutions: dict[str, list[Function]] = defaultdict(list)  # by the function's name
        self.trees: list[dict[str, ast.Module]] = []  # of each solution, the reference first
        for files in solutions:
            names = [name for name in exercise.solution_files if name.endswith(".py")]
            self.trees.append({name: tree for name in names if (tree := parse(files[name]))})
            for file, tree in self.trees[-1].items():
                for function in (*functions_in(file, tree), script_of(file, tree)):
                    self.solutions[function.name].append(function)
        reference = [tree for trees in self.trees[:1] for tree in trees.values()]
        self.constants = [value for tree in reference for value in constants(tree)]
        self.habits = Habits([tree for trees in self.trees[:4] for tree in trees.values()])
        self.naturalness = Naturalness(tree for trees in self.trees for tree in trees.values())
        # Without a reference to go by, a call that could do the task for the student is ruled out.
        self.shortcuts = SHORTCUTS - {name for tree in reference for name in called(tree)}
        self.names = exercise.given_names
        # By notebook: the statements that its starter and its reference both have.
        self.given = {
            file: _statements(parse(exercise.stubs[file].encode("utf-8")))
            & _statements(self.trees[0].get(file))
            for file in (exercise.by_cells if self.trees else ())
        }
        self.classes = [
            node
            for name, data in exercise.given.items()
            if name.endswith(".py") and (tree := parse(data))
            for node in tree.body
            if isinstance(node, ast.ClassDef)
        ]


def _statements(tree: ast.Module | None) -> set[str]:
    return set(map(ast.dump, tree.body if tree else ()))


class FileWords:
    """The words of one of the student's files."""

    def __init__(
        self,
        source: Source,
        course: CourseWords,
        texts: Sequence[TextChange],
        kinds: Mapping[str, Set[str]],
    ) -> None:
        self.source, self.course, self.texts, self.kinds = source, course, texts, Kinds(kinds)
        tree = source.tree
        self.classes = [node for node in tree.body if isinstance(node, ast.ClassDef)]
        self.functions = [f.node.name for f in source.functions if not f.owner]
        plain = (n for n in tree.body if not isinstance(n, ast.FunctionDef | ast.ClassDef))
        self.variables = unique(name for node in plain for name in assigned(node))
        aliases = (node for node in ast.walk(tree) if isinstance(node, ast.alias))
        self.imported = unique((a.asname or a.name).partition(".")[0] for a in aliases)
        self.globals = {*self.functions, *self.variables, *self.imported}
        self.globals |= {node.name for node in self.classes}
        self.constants = constants(tree)
        self.calls = called(tree)

    @cached_property
    def attributes(self) -> list[str]:
        """Every attribute and method that the file defines or uses."""
        used = (n.attr for n in ast.walk(self.source.tree) if isinstance(n, ast.Attribute))
        return unique([*used, *(f.node.name for f in self.source.functions if f.owner)])

    @cached_property
    def fields_read(self) -> dict[str, list[str]]:
        """By variable: the attributes that are taken from it and not called."""
        found: dict[str, list[str]] = {}
        for node, parent in self.source.parents.items():
            match node:
                case ast.Attribute(ast.Name(name), field) if getattr(parent, "func", 0) is not node:
                    found[name] = unique([*found.get(name, ()), field])
        return found

    @cached_property
    def lacking_numbers(self) -> list[str]:
        """Those that the reference has, and this file has not."""
        numbers = (value for value in self.course.constants if type(value) is not str)
        return unique(repr(value) for value in numbers if value not in self.constants)[:6]

    @cached_property
    def lacking_sums(self) -> list[str]:
        """Likewise, what the right solutions do with a number."""
        own = sums_in(self.source.tree)
        return [step for step in self.course.habits.sums if step not in own][:4]

    @cached_property
    def getters(self) -> list[str]:
        """The student's methods that take no argument."""
        methods = (f.node for f in self.source.functions if f.owner)
        return unique(m.name for m in methods if parameters(m) == ["self"] and m.name[:2] != "__")

    def members(self, owner: ast.ClassDef) -> tuple[list[str], list[str]]:
        """The fields and the methods of a class, with those that it inherits."""
        known = {node.name: node for node in (*self.course.classes, *self.classes)}
        family, waiting = [], [owner]
        while waiting:
            if (current := waiting.pop()) not in family:
                family.append(current)
                waiting += [known[b] for b in map(ast.unparse, current.bases) if b in known]
        body = [node for relative in family for node in relative.body]
        fields = [name for relative in family for name in own_attributes(relative)]
        fields += [
            n for node in body if not isinstance(node, ast.FunctionDef) for n in assigned(node)
        ]
        methods = (node.name for node in body if isinstance(node, ast.FunctionDef))
        return unique(fields), unique(name for name in methods if name[:2] != "__")

    def relatives(self, attribute: str) -> list[str]:
        """The other fields, or the other methods, of each class that has `attribute`."""
        groups = (group for members in self._all_members for group in members if attribute in group)
        return unique(name for group in groups for name in group)

    @cached_property
    def _all_members(self) -> list[tuple[list[str], list[str]]]:
        return [self.members(owner) for owner in (*self.classes, *self.course.classes)]


class Scope:
    """The words of one function, of a script, or of a file's constants if `function` is None."""

    def __init__(self, file: FileWords, function: Function | None) -> None:
        self.file, self.source, self.function = file, file.source, function
        self.kinds = file.kinds
        self.is_script = bool(function and function.name == SCRIPT)
        self.parameters: list[str] = []
        self.variables = file.variables
        self.fields: list[str] = []
        self.methods: list[str] = []
        self.bound: set[str] = set()
        if function:
            node = function.node
            self.parameters = [name for name in parameters(node) if name not in ("self", "cls")]
            inner = [n.arg for n in ast.walk(node) if isinstance(n, ast.arg)]
            self.variables = unique([*self.parameters, *assigned(node), *inner])
            self.bound = {n.name for n in ast.walk(node) if isinstance(n, ast.FunctionDef)}
            self.bound |= {n.name or "" for n in ast.walk(node) if isinstance(n, ast.ExceptHandler)}
            if function.owner:
                self.fields, self.methods = file.members(function.owner)

    def knows(self, name: str) -> bool:
        return any(
            name in names for names in (self.variables, self.bound, self.file.globals, BUILT_INS)
        )

    @cached_property
    def values(self) -> list[str]:
        """The variables and fields that a line could have meant."""
        names = [name for name in self.variables if name not in ("self", "cls", "_")]
        return [*names, *(f"self.{field}" for field in self.fields)][:24]

    @cached_property
    def names(self) -> list[ast.Name]:
        """Each use of a name, in the order in which the lines would come to them."""
        nodes = ast.walk(self.function.node) if self.function else ()
        names = (node for node in nodes if isinstance(node, ast.Name))
        return sorted(names, key=lambda node: (node.lineno, not self._is_read(node)))

    def _is_read(self, node: ast.Name) -> bool:
        parent = self.source.parents.get(node)
        return isinstance(node.ctx, ast.Load) or isinstance(parent, ast.AugAssign)

    @cached_property
    def first_uses(self) -> dict[str, ast.Name]:
        return {node.id: node for node in reversed(self.names)}

    def values_at(self, node: ast.expr | ast.stmt) -> list[str]:
        """The `values`, but for those that only a later line, outside this one's loops, sets."""
        outer: ast.AST | None = node
        last = node.end_lineno or 0
        while outer := self.source.parents.get(outer or node):
            is_simple = isinstance(outer, ast.stmt) and not hasattr(outer, "body")
            if isinstance(outer, ast.stmt) and (
                is_simple or isinstance(outer, ast.For | ast.While)
            ):
                last = outer.end_lineno or 0
        uses = self.first_uses
        later = {n for n, use in uses.items() if use.lineno > last and not self._is_read(use)}
        return [name for name in self.values if name not in later or name in self.parameters]

    @cached_property
    def unset(self) -> list[str]:
        """The variables that are read before any line gives them a value."""
        nodes = [*ast.walk(self.function.node)] if self.function else []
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
        parents = [one for one in known if one.name in map(ast.unparse, owner.bases)]
        inherited = {name for one in parents for name in self.file.members(one)[1]}
        return inherited & {getattr(node, "name", "") for node in owner.body}

    @cached_property
    def returns_a_value(self) -> bool:
        return bool(self.function and _returns_a_value(self.function.node))

    @cached_property
    def should_return(self) -> bool:
        """Unless the right solutions' function of this name returns nothing."""
        named = self.file.course.solutions.get(self.function.name, ()) if self.function else ()
        return not named or any(_returns_a_value(model.node) for model in named[:3])

    @cached_property
    def starred(self) -> list[str]:
        """Such as `*args`, of the function and of those inside it."""
        nodes = ast.walk(self.function.node) if self.function else ()
        lists = [node for node in nodes if isinstance(node, ast.arguments)]
        found = [f"*{one.vararg.arg}" for one in lists if one.vararg]
        return unique([*found, *(f"**{one.kwarg.arg}" for one in lists if one.kwarg)])

    @cached_property
    def places(self) -> dict[str, str]:
        """The variables that are used as an index or a key, each with its container."""
        found: dict[str, str] = {}
        for node in ast.walk(self.function.node) if self.function else ():
            match node:
                case ast.Subscript(container, ast.Name(name)) | ast.For(
                    ast.Name(name), ast.Call(args=[*_, ast.Call(ast.Name("len"), [container])])
                ):
                    found.setdefault(name, self.source.text(container))
        return found

    @cached_property
    def set_once(self) -> dict[str, ast.expr]:
        """The variables that only one `=` sets, each with its value."""
        nodes = [*ast.walk(self.function.node)] if self.function else []
        names = [n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
        values = {ast.unparse(n.targets[0]): n.value for n in nodes if isinstance(n, ast.Assign)}
        return {name: value for name, value in values.items() if names.count(name) == 1}

    @cached_property
    def typed_in(self) -> list[str]:
        """The variables that hold just what `input()` gave."""
        calls = ((n, value) for n, value in self.set_once.items() if isinstance(value, ast.Call))
        return [name for name, call in calls if ast.unparse(call.func) == "input"]

    @cached_property
    def inner_functions(self) -> list[str]:
        nodes = [*ast.walk(self.function.node)][1:] if self.function else []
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
        likeness = {
            f: SequenceMatcher(None, shape, _shape(f.node), autojunk=False).ratio()
            for f in (*named, *others)
        }
        alike = (f for f in likeness if likeness[f] > 0.5 or f in named)
        return sorted(alike, key=lambda f: -likeness[f])

    @cached_property
    def class_models(self) -> list[Function]:
        """If our solutions lack this method: those of its class and of its subclasses."""
        if self.models or not (self.function and (owner := self.function.owner)):
            return []
        family = {
            c.name for c in self.file.classes if owner.name in (c.name, *map(ast.unparse, c.bases))
        }
        known = self.file.course.solutions.values()
        return [f for models in known for f in models[:2] if f.owner and f.owner.name in family]

    @cached_property
    def constants(self) -> list[object]:
        """The numbers and texts that the student uses in this function."""
        return constants(self.function.node) if self.function else []
