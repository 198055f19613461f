"""Edits that borrow a statement or a condition, from our solutions or from the student's own code.

Only small pieces are taken. An edit that replaces most of a function would locate nothing.
"""

import ast
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice, product
from typing import NamedTuple

from grader.judge.locate.edits.moves import Place
from grader.judge.locate.edits.scope import Scope, likeness_of
from grader.judge.locate.edits.source import Candidate
from grader.judge.locate.edits.trees import walk, written
from grader.judge.locate.edits.vocabulary import assigned, own_attributes, parameters, unique
from grader.judge.session.code import Function, is_text

_MODELS = 8  # of one function
_MAX_WORDS = 32  # in one piece
_MAX_CASE_WORDS = 16
_MAX_RENAMINGS = 12  # of one piece
_WORD = re.compile(r"self\.\w+|\w+|[^\w\s]")
_NAME = re.compile(r"(?<![\w.])(?:self\.)?[^\W\d]\w*")


class Piece(NamedTuple):
    text: str  # with the student's names
    words: tuple[str, ...]
    node: ast.AST
    cost: float
    ours: bool


def pieces_for(scope: Scope) -> list[Piece]:
    """The statements and conditions that may be borrowed for the scope's function."""
    if not scope.function:
        return []
    own = scope.function
    siblings = [f for f in scope.source.functions if f.owner and f.owner is own.owner and f != own]
    found: dict[str, Piece] = {}
    for model in (*scope.models[:_MODELS], *siblings, *scope.class_models):
        ours = model not in siblings
        for part in _small_parts(model):
            node = part.node
            if ours and model not in scope.models and not isinstance(node, ast.If):
                continue  # a helper of the student's own may lack a case that ours have elsewhere
            for cost, text in _renamed(part, model, scope, ours):
                found.setdefault(text, Piece(text, _words(text), node, cost, ours))
    return sorted(found.values(), key=lambda piece: piece.cost)[:120]


def borrowed_edits(place: Place, scope: Scope, pieces: list[Piece]) -> Iterator[Candidate]:
    node, source = place.node, scope.source
    test = node.test if isinstance(node, ast.If | ast.While) else None
    own = _words(source.text(test or node)) if test or not hasattr(node, "body") else ()
    can_insert = source.indent(node) is not None and not source.text(node).startswith("elif")
    is_last = node is place.block[-1] and not isinstance(node, ast.Return | ast.Raise)
    parts = walk(test or node) if own else ()
    calls = [(n, _words(source.text(n))) for n in parts if isinstance(n, ast.Call)]
    for piece in pieces:
        edits = []
        if isinstance(piece.node, ast.Call):
            for call, words in calls:
                if (likeness := likeness_of(words, piece.words)) >= 0.45:
                    edits.append(
                        source.swap(call, piece.text, "line", 6 - 3 * likeness + piece.cost)
                    )
        is_test, is_return = isinstance(piece.node, ast.expr), isinstance(piece.node, ast.Return)
        if is_test and (target := test or _returned_test(node)):
            old = source.operand(target) if isinstance(target, ast.BoolOp) else source.text(target)
            for word in ("and", "or"):
                new = f"{old} {word} {piece.text}"
                edits.append(source.swap(target, new, "condition", 4.6 + piece.cost))
        if (test if is_test else type(piece.node) is type(node) and not test) and own:
            likeness = likeness_of(own, piece.words)
            if likeness >= 0.55:
                kind, cost = "condition" if is_test else "line", 6.4 - 3 * likeness + piece.cost
                edits.append(source.swap(test or node, piece.text, kind, cost))
        if can_insert and not (is_test or _overrides(piece, place) or _does_the_task(piece)):
            is_case = isinstance(piece.node, ast.If)
            if not is_return:
                kind = "missing_case" if is_case else "missing_before"
                edits.append(source.insert_before(node, piece.text, kind, 4.4 + piece.cost))
            if is_last and (not is_return or len(piece.words) <= 8):
                edits.append(
                    source.insert_after(node, piece.text, "missing_after", 4.3 + piece.cost)
                )
        yield from (edit._replace(borrowed=piece.ours) for edit in edits)


@lru_cache(maxsize=4096)
def _words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(text))


def _does_the_task(piece: Piece) -> bool:
    """A case that is put in must not work out a whole answer, and return it."""
    has_a_loop = not {"for", "lambda", "filter", "map"}.isdisjoint(piece.words)
    return "return" in piece.words and (has_a_loop or len(piece.words) > _MAX_CASE_WORDS)


def _overrides(piece: Piece, place: Place) -> bool:
    """Whether it would throw away a value that the lines just above have worked out."""
    name, *rest = piece.words
    if not isinstance(piece.node, ast.Assign) or name in rest:
        return False
    above = place.block[: place.block.index(place.node)][-3:]
    return any(name in assigned(node) for node in above)


def _returned_test(node: ast.stmt) -> ast.expr | None:
    value = getattr(node, "value", None)
    return value if isinstance(value, ast.Compare | ast.BoolOp) else None


class _Part(NamedTuple):
    node: ast.AST
    text: str
    names: list[str]  # the variables and attributes that it takes from its function


@lru_cache(maxsize=512)
def _small_parts(model: Function) -> list[_Part]:
    parts = []
    for node in _statements_and_tests(model):
        nodes, text = walk(node), written(node)
        inner = {name for n in nodes if isinstance(n, ast.comprehension) for name in assigned(n)}
        inner |= {n.arg for n in nodes if isinstance(n, ast.arg)}
        names = unique(written(n) for n in nodes if isinstance(n, ast.Name | ast.Attribute))
        if len(_WORD.findall(text)) <= _MAX_WORDS:
            parts.append(
                _Part(node, text, [n for n in names if _NAME.fullmatch(n) and n not in inner])
            )
    return parts


def _statements_and_tests(model: Function) -> Iterator[ast.AST]:
    for node in walk(model.node):
        if isinstance(node, ast.Call) and len(walk(node)) <= 14:
            yield node
        elif isinstance(node, ast.If):
            if all(not hasattr(inner, "body") for inner in node.body) and len(node.body) <= 2:
                yield ast.If(node.test, node.body, [])
        elif isinstance(node, ast.Assign | ast.AugAssign | ast.Expr | ast.Return):
            yield from () if is_text(node) else [node]
        test = node.test if isinstance(node, ast.If | ast.While) else None
        if test := test or (_returned_test(node) if isinstance(node, ast.stmt) else None):
            yield from test.values if isinstance(test, ast.BoolOp) else [test]


def _renamed(part: _Part, model: Function, scope: Scope, ours: bool) -> Iterator[tuple[float, str]]:
    """The piece, once for each way of putting the student's names for the model's."""
    assert scope.function
    choices: dict[str, list[str]] = {}
    same_place = dict(zip(parameters(model.node), parameters(scope.function.node), strict=False))
    local = {*assigned(model.node), *parameters(model.node)}
    fields = {f"self.{name}" for name in own_attributes(model.owner)} if model.owner else set()
    for name in part.names:
        if name in scope.values and name not in same_place:
            continue
        if name in same_place and (model in scope.models or name == "self"):
            choices[name] = [same_place[name]]
        elif ours and (name in local or name in fields):
            choices[name] = [value for value in scope.values if ("." in value) == ("." in name)]
        elif not (scope.knows(name) or name.removeprefix("self.") in scope.fields + scope.methods):
            return
    guessed = sum(len(options) > 1 for options in choices.values())
    if guessed <= 2:
        for names in islice(product(*choices.values()), _MAX_RENAMINGS):
            table = dict(zip(choices, names, strict=True))
            if len(set(names)) == len(names):
                yield 0.5 * guessed, _with_names(part.text, table)


def _with_names(text: str, names: dict[str, str]) -> str:
    return _NAME.sub(lambda found: names.get(found[0], found[0]), text)
