"""The names and values that an edit may use."""

import ast
import builtins
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from functools import cached_property, lru_cache

from grader.course.exercise import Exercise
from grader.judge.locate.edits.habits import Habits, called, sums_in
from grader.judge.locate.edits.kinds import Kinds
from grader.judge.locate.edits.naturalness import Naturalness
from grader.judge.locate.edits.source import Source
from grader.judge.locate.edits.textchanges import TextChange
from grader.judge.locate.edits.trees import walk, written
from grader.judge.session.code import Function, functions_in, is_text, parse, script_of

BUILT_INS = {name for name in dir(builtins) if name[0] != "_"}
# Calls that may do a whole task, and leave the student's own code with nothing to do.
SHORTCUTS = {"sorted", "sort", "set", "fromkeys", "Counter", "nlargest", "nsmallest"}
_SHORTCUT = re.compile(rf"\b({'|'.join(sorted(SHORTCUTS))}) ?\(")


def shortcuts_added(old: str, new: str) -> set[str]:
    """The calls that could do a task by themselves, and that an edit brings in."""
    if "(" not in new or not (found := _SHORTCUT.findall(new)):
        return set()
    return set(found) - set(_SHORTCUT.findall(old))


def unique(items: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(items))


def parameters(node: ast.FunctionDef) -> list[str]:
    return [a.arg for a in (*node.args.posonlyargs, *node.args.args, *node.args.kwonlyargs)]


@lru_cache(maxsize=512)
def assigned(node: ast.AST) -> list[str]:
    names = (n for n in walk(node) if isinstance(n, ast.Name))
    return unique(name.id for name in names if isinstance(name.ctx, ast.Store))


@lru_cache(maxsize=64)
def own_attributes(node: ast.AST) -> list[str]:
    """The attributes that the code sets on `self`."""
    found = (n for n in walk(node) if isinstance(n, ast.Attribute))
    return unique(n.attr for n in found if isinstance(n.ctx, ast.Store) and is_self(n.value))


def is_self(node: ast.AST) -> bool:
    return isinstance(node, ast.Name) and node.id == "self"


def constants(tree: ast.AST) -> list[object]:
    """The numbers and short texts that the code uses."""
    unused = {node.value for node in walk(tree) if isinstance(node, ast.Expr) and is_text(node)}
    found = (n.value for n in walk(tree) if isinstance(n, ast.Constant) and n not in unused)
    return [v for v in found if type(v) in (int, float) or (type(v) is str and len(v) < 40)]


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

    def is_shortcut(self, old: str, new: str) -> bool:
        """Whether an edit brings in a call that the reference does without."""
        return not self.shortcuts.isdisjoint(shortcuts_added(old, new))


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
        aliases = (node for node in walk(tree) if isinstance(node, ast.alias))
        self.imported = unique((a.asname or a.name).partition(".")[0] for a in aliases)
        self.globals = {*self.functions, *self.variables, *self.imported}
        self.globals |= {node.name for node in self.classes}
        self.constants = constants(tree)
        self.calls = called(tree)

    @cached_property
    def attributes(self) -> list[str]:
        """Every attribute and method that the file defines or uses."""
        used = (n.attr for n in walk(self.source.tree) if isinstance(n, ast.Attribute))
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
    def lacking_steps(self) -> list[str]:
        """Likewise, the functions that they call on a value more often. The unused come first."""
        habits = self.course.habits
        lacking = [name for name in habits.steps if habits.calls[name] > self.calls[name]]
        return sorted(lacking, key=lambda name: self.calls[name] > 0)[:6]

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
                waiting += [known[b] for b in map(written, current.bases) if b in known]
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
