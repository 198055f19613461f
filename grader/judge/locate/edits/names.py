"""Edits of one name, attribute or constant."""

import ast
import difflib
import re
import sys
from collections.abc import Iterator
from itertools import pairwise

from grader.judge.locate.edits.habits import call_name
from grader.judge.locate.edits.scope import Scope
from grader.judge.locate.edits.source import Candidate
from grader.judge.locate.edits.texts import text_edits
from grader.judge.locate.edits.trees import walk
from grader.judge.locate.edits.vocabulary import BUILT_INS, is_self, unique
from grader.judge.session.python_errors import closest
from grader.sandbox.inside.sights import NUMBER

# Functions and methods that are easily taken for each other.
_ALIKE = """min max sum len | any all | sorted reversed list set tuple | int float round str abs
    | ceil floor | str repr | combinations permutations combinations_with_replacement product
    | append extend add insert | remove pop discard | sort reverse | index count find
    | keys values items | lower upper title capitalize | strip lstrip rstrip split
    | startswith endswith | sample choices | randint randrange | isdigit isalpha isalnum
    | isupper islower | read readline readlines | write writelines | mean median sum count size
    | idxmax idxmin max min | loc iloc | std var | load loads | dump dumps"""
_UNLIKE = 1.2  # added for a variable that holds another kind of value
_GROUPS = [group.split() for group in _ALIKE.split("|")]
_METHODS = sorted({n for kind in (list, str, dict, set) for n in dir(kind) if n[0] != "_"})


def _alike(name: str) -> list[str]:
    return unique(other for group in _GROUPS if name in group for other in group if other != name)


def name_edits(node: ast.Name, scope: Scope) -> Iterator[Candidate]:
    source, name = scope.source, node.id
    if source.text(node) != name:  # inside some f-strings, old Pythons give a wrong place
        return
    parent = source.parents[node]
    is_called = isinstance(parent, ast.Call) and parent.func is node
    if name in scope.fields + scope.methods:
        is_odd = not scope.knows(name) or isinstance(node.ctx, ast.Store)
        yield source.swap(node, f"self.{name}", "self", 0.2 if is_odd else 2)
    if isinstance(node.ctx, ast.Store):
        yield from _target_edits(node, scope)
    elif not scope.knows(name):
        yield from _unknown_name_edits(node, scope, is_called)
    elif name.endswith("Error"):
        for other in (*scope.file.course.habits.errors, "ValueError", "Exception"):
            yield source.swap(node, other, "name", 1.5)
    elif is_called:
        for other in _alike(name):
            is_common = other in ("min", "max") or {name, other} <= {"int", "float", "round"}
            yield source.swap(node, other, "function", 1.5 if is_common else 3)
        for other in scope.file.functions if name in scope.file.functions else ():
            yield source.swap(node, other, "function", 2)
        for other in scope.parameters if name in scope.inner_functions else ():
            yield source.swap(node, other, "function", 2)
        classes = [owner.name for owner in scope.file.classes]
        for other in classes if name in classes else ():
            yield source.swap(node, other, "name", 2.5)
    else:
        if name in scope.file.functions:
            yield source.swap(node, f"{name}()", "not_called", 0.5)
            yield source.swap(node, f"{name}({', '.join(scope.parameters)})", "not_called", 1)
        if name in scope.typed_in and not isinstance(parent, ast.Attribute | ast.FormattedValue):
            for kind in ("int", "float"):
                yield source.swap(node, f"{kind}({name})", "typed_text", 0.9)
        is_local = name in scope.variables
        is_added = isinstance(parent, ast.Call) and call_name(parent) == "append"
        for other in scope.values_at(node) if name != "self" else scope.parameters:
            cost = 2.3 if is_local and "." not in other else 3.2
            is_unlike = not (is_added or scope.kinds.may_be(node, scope.kinds.of_name(other)))
            yield source.swap(node, other, "name", cost + _UNLIKE * is_unlike)
        for other in scope.inner_functions:
            yield source.swap(node, other, "name", 1.5 if isinstance(parent, ast.Return) else 3.5)
        if name in scope.parameters and scope.fields:
            yield source.swap(node, "self", "name", 2.5)
        for other in scope.file.variables[:12] if scope.function and not scope.is_script else ():
            yield source.swap(node, other, "name", 2 if name in scope.file.variables else 4.5)
        for other in scope.file.imported if name in scope.file.imported else ():
            yield source.swap(node, other, "name", 3)


def _target_edits(node: ast.Name, scope: Scope) -> Iterator[Candidate]:
    source, name = scope.source, node.id
    if not isinstance(source.parents[node], ast.Assign | ast.AugAssign | ast.AnnAssign):
        return
    if scope.function and scope.function.owner and name in scope.file.attributes:
        yield source.swap(node, f"self.{name}", "self", 0.8)
    read = (n for n in walk(scope.function.node if scope.function else source.tree))
    if other := closest(name, (n.id for n in read if isinstance(n, ast.Name))):
        yield source.swap(node, other, "name", 1.5)
    for other in scope.values:
        is_unlike = not scope.kinds.may_be(node, scope.kinds.of_name(other))
        yield source.swap(node, other, "name", 3 + _UNLIKE * is_unlike)


def _unknown_name_edits(node: ast.Name, scope: Scope, is_called: bool) -> Iterator[Candidate]:
    source, name = scope.source, node.id
    others = [*scope.file.functions] if is_called else [*scope.values]
    spelt = closest(name, {*scope.variables, *scope.file.globals, *BUILT_INS})
    is_plain = spelt and spelt.lower() == name.lower()  # as in `true`
    for other in unique([*filter(None, [spelt]), *(() if is_plain else others)]):
        kind, cost = ("spelling", 0.1) if other == spelt else ("unknown_name", 0.6)
        yield source.swap(node, other, kind, cost)
        if scope.function:  # the same wrong name, each time that the function uses it
            start, end = source.span(node)[0], source.span(scope.function.node)[1]
            new = re.sub(rf"(?<![\w.]){re.escape(name)}\b", other, source.cut(start, end))
            yield source.edit((start, end), new, node.lineno, kind, cost + 0.1)
    if not is_called:
        yield source.swap(node, repr(name), "quotes", 1.2)
    imports = [f"import {name}"] if name in sys.stdlib_module_names else []
    for module in ("collections", "itertools", "math", "functools", "fractions"):
        imports += [f"from {module} import {name}"] if hasattr(__import__(module), name) else []
    for line in imports:
        start = source.lines(source.tree.body[0])[0]
        yield source.edit((start, start), f"{line}\n", node.lineno, "import", 0.1)


def attribute_edits(node: ast.Attribute, scope: Scope) -> Iterator[Candidate]:
    source, name, words = scope.source, node.attr, scope.file
    end = source.span(node)[1]
    span, line = (end - len(name.encode()), end), node.end_lineno or node.lineno
    if source.cut(*span) != name:
        return
    parent = source.parents[node]
    is_called = isinstance(parent, ast.Call) and parent.func is node
    is_method = name in scope.methods or name in words.getters or name in _METHODS
    if not is_called and isinstance(node.ctx, ast.Load):
        is_likely = is_method or name in words.course.names and name not in scope.fields
        yield source.edit(span, f"{name}()", line, "not_called", 0.3 if is_likely else 3.5)
        for value in scope.parameters if is_method else ():
            yield source.edit(span, f"{name}({value})", line, "not_called", 2)
    if spelt := closest(name, {*words.attributes, *words.course.names, *_METHODS}):
        is_known = name in words.course.names or name in _METHODS or name in words.getters
        is_known |= name in words.course.habits.methods
        is_lone = len(re.findall(rf"\b{re.escape(name)}\b".encode(), source.data)) == 1
        kind, cost = ("spelling", 0.3) if is_lone and not is_known else ("name", 1.5)
        kind = "function" if is_called and kind == "name" else kind
        yield source.edit(span, spelt, line, kind, cost)
    kind = "function" if is_called else "name"
    if is_self(node.value) and is_called and name in scope.overridden:
        yield source.swap(node.value, "super()", "own_method", 0.3)
    for other in _alike(name):
        if scope.kinds.may_have(node.value, other):
            yield source.edit(span, other, line, kind, 2)
    habits = words.course.habits
    lacking = [other for other in habits.methods if habits.calls[other] > words.calls[other]]
    lacking = [other for other in lacking if scope.kinds.may_have(node.value, other)]
    for other in lacking[:8] if is_called and words.calls[name] > habits.calls[name] else ():
        yield source.edit(span, other, line, kind, 2.8)
    for other in words.relatives(name)[:16]:
        yield source.edit(span, other, line, kind, 2.6)
    if is_self(node.value) and not is_called:
        for value in scope.values:
            if "." not in value:
                yield source.swap(node, value, "name", 1.5 if value == name else 3.2)
    if isinstance(parent, ast.Attribute) and parent.attr in scope.variables:  # a.append.item
        new = f"{source.text(node)}({parent.attr})"
        yield source.swap(parent, new, "not_called", 1)


def constant_edits(node: ast.Constant, scope: Scope) -> Iterator[Candidate]:
    source, value = scope.source, node.value
    if isinstance(source.parents[node], ast.JoinedStr):
        return
    if type(value) is bool:
        yield source.swap(node, str(not value), "value", 1)
    elif value is None:
        yield from (source.swap(node, other, "value", 2.5) for other in ("0", "False", "[]"))
    elif isinstance(value, int | float):
        for other in (value + 1, value - 1):
            yield source.swap(node, repr(other), "number", 1)
        near = [0, 1, -value, value + 2, value - 2]
        for other in near + ([value * 10, value / 10] if type(value) is float or value > 9 else []):
            yield source.swap(node, repr(other), "number", 2.5 if other in (0, 1) else 3)
        for cost, known in ((3.2, scope.constants), (4, scope.file.constants)):
            for text in unique(repr(v) for v in known if not isinstance(v, str))[:16]:
                yield source.swap(node, text, "number", cost)
        for text in unique(repr(v) for v in scope.file.course.constants if type(v) is not str)[:16]:
            yield source.swap(node, text, "number", 4.6)
        for text in scope.file.lacking_numbers:
            yield source.swap(
                node, text, "number", 3 if value in scope.file.course.constants else 1
            )
        if type(value) is int and isinstance(source.parents[node], ast.Compare):
            is_text_too = str(value) in scope.file.course.habits.texts
            yield source.swap(node, repr(str(value)), "type", 1.5 if is_text_too else 3)
        for other_name in scope.values_at(node):
            if NUMBER in scope.kinds.of_name(other_name):
                yield source.swap(node, other_name, "value", 3.8)
    elif isinstance(value, str):
        yield from text_edits(node, scope)
        yield from (e for e in _other_texts(node, value, scope) if e.new != repr(value))


def _other_texts(node: ast.Constant, value: str, scope: Scope) -> Iterator[Candidate]:
    source = scope.source
    if value in scope.variables:
        yield source.swap(node, value, "quotes", 0.8)
    texts = [v for v in scope.file.course.constants + scope.file.constants if type(v) is str]
    for text in difflib.get_close_matches(value, unique(texts), n=4, cutoff=0.5):
        yield source.swap(node, repr(text), "text", 2)._replace(borrowed=True)
    theirs = [*scope.file.course.habits.texts, "__main__"]
    for text in theirs if value not in theirs else ():
        if text.strip(" _").lower() == value.strip(" _").lower() != "":
            yield source.swap(node, repr(text), "text", 0.4)
    for text in _neighbours(value, scope.file.constants):
        yield source.swap(node, repr(text), "text", 2)
    for text in unique(v for v in scope.constants if type(v) is str)[:12]:
        yield source.swap(node, repr(text), "text", 3.5)
    for text in (
        value.lower(),
        value.upper(),
        value.strip(),
        value[::-1],
        f"{value} ",
        f" {value}",
    ):
        yield source.swap(node, repr(text), "text", 3)
    for mode in ("r", "w", "a") if value in ("r", "w", "a", "x", "r+", "w+", "a+") else ():
        yield source.swap(node, repr(mode), "text", 1)
    if re.fullmatch(r"-?\d{1,9}", value):
        yield source.swap(node, str(int(value)), "value", 2.5)


def _neighbours(letter: str, constants: list[object]) -> list[str]:
    """The letters on each side of it in the file's alphabets, such as "ABCDF" for grades."""
    texts = [text for text in constants if isinstance(text, str)] if len(letter) == 1 else []
    alphabets = [text for text in texts if len(set(text)) == len(text)]
    pairs = (pair for alphabet in alphabets for pair in pairwise(alphabet) if letter in pair)
    return unique(other for pair in pairs for other in pair if other != letter)[:6]
