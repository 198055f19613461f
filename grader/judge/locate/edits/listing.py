"""Going through a file's statements, and listing the edits of those that are under suspicion."""

import ast
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import Literal

from grader.judge.locate.edits.borrowed import borrowed_edits, pieces_for
from grader.judge.locate.edits.expressions import expression_edits
from grader.judge.locate.edits.ideas import function_idea_edits, idea_edits, uncalled_edits
from grader.judge.locate.edits.moves import Place
from grader.judge.locate.edits.scope import Scope
from grader.judge.locate.edits.source import Candidate, Line
from grader.judge.locate.edits.statements import statement_edits
from grader.judge.locate.edits.transplant import transplant_edits
from grader.judge.locate.edits.trees import children
from grader.judge.locate.edits.vocabulary import FileWords
from grader.judge.session.code import Function, is_text, script_of

_AT_IMPORT = 0.6  # how suspicious a constant at the top of a file or class is
_A_HEADER, _NOT_RUN, _OUT_OF_REACH = 0.8, 0.8, 0.5  # likewise
_PARTS = (ast.expr, ast.comprehension, ast.keyword, ast.withitem)

Rated = Iterator[tuple[float, Iterable[Candidate]]]  # edits, after the suspicion of their line
Wanted = Literal["small", "transplants", "pieces"]


def edits_of(words: FileWords, suspicion: Mapping[Line, float], wanted: Wanted) -> Rated:
    source = words.source
    lines = {number: rating for (file, number), rating in suspicion.items() if file == source.file}
    script = script_of(source.file, source.tree)
    is_run = not suspicion or any(node.lineno in lines for node in script.node.body)
    listing = _Listing(words, lines, bool(suspicion), wanted)
    return listing.block(source.tree.body, None, Scope(words, script if is_run else None))


class _Listing:
    def __init__(
        self, words: FileWords, suspicion: Mapping[int, float], has_run: bool, wanted: Wanted
    ) -> None:
        """Unless any line `has_run`, the checks only look at what the import has made."""
        self._words, self._suspicion, self._source = words, suspicion, words.source
        self._has_run, self._wanted = has_run, wanted
        self._functions = {function.node: function for function in self._source.functions}
        self._pieces = cache(pieces_for)
        lines = enumerate(self._source.data.decode("utf-8").split("\n"), 1)
        self._ran = " ".join(line for number, line in lines if number in suspicion)

    def block(self, block: list[ast.stmt], outer: Place | None, scope: Scope) -> Rated:
        for node in block:
            place = Place(node, block, outer)
            if node in self._functions:
                yield from self._function(place, self._functions[node])
            elif isinstance(node, ast.ClassDef) and scope.is_script:
                yield from self.block([node], outer, Scope(self._words, None))
            else:
                yield from self._statement(place, scope)
                parts = (*getattr(node, "handlers", ()), *getattr(node, "cases", ()))
                own = (getattr(node, name, []) for name in ("body", "orelse", "finalbody"))
                for inner in (*own, *(part.body for part in parts)):
                    yield from self.block(inner, place, scope)

    def _function(self, place: Place, function: Function) -> Rated:
        node, scope = function.node, Scope(self._words, function)
        lines = range(node.body[0].lineno, (node.end_lineno or 0) + 1)
        rating = min(max((self._suspicion.get(line, 0) for line in lines), default=0), 1)
        if self._wanted == "transplants":
            yield rating, transplant_edits(scope) if rating else ()
            return
        if self._wanted == "small":
            yield _A_HEADER, statement_edits(place, scope)
            if node.lineno in self._suspicion:
                yield 1, uncalled_edits(function, self._source)
            yield rating, function_idea_edits(function, scope) if rating else ()
            for part in _expressions(node) if rating else ():  # its defaults and its decorators
                yield rating, expression_edits(part, scope)
        yield from self.block(node.body, place, scope)

    def _statement(self, place: Place, scope: Scope) -> Rated:
        node, outer = place.node, place.outer
        rating = None if is_text(node) else self._rating(node, scope)
        if self._wanted != "small":
            if rating is not None and self._wanted == "pieces":
                yield rating, borrowed_edits(place, scope, self._pieces(scope))
        elif rating is not None:
            yield rating, (*statement_edits(place, scope), *idea_edits(node, scope))
            for part in _expressions(node):
                yield rating, idea_edits(part, scope)
                yield rating, expression_edits(part, scope)
        elif not scope.function:
            return
        elif isinstance(place.before, ast.Return | ast.Break | ast.Continue):
            yield _OUT_OF_REACH, statement_edits(place, scope)
        elif outer and outer.node.lineno in self._suspicion:  # not to run it may be the fault
            edits = statement_edits(place, scope)
            yield _NOT_RUN, (e for e in edits if e.kind in ("branch", "indentation"))

    def _rating(self, node: ast.stmt, scope: Scope) -> float | None:
        """How suspicious the statement is. None if the failing calls do not depend on it."""
        suspicion = self._suspicion
        last = node.body[0].lineno - 1 if hasattr(node, "body") else node.end_lineno or 0
        lines = range(node.lineno, max(last, node.lineno) + 1)
        rating = max((suspicion[line] for line in lines if line in suspicion), default=None)
        if rating is not None and isinstance(node, ast.If):  # it decides which of these lines run
            guarded = (block[0].lineno for block in (node.body, node.orelse) if block)
            rating = max(rating, *(min(suspicion.get(line, 0), 1) for line in guarded))
        if rating is not None or (scope.function and not scope.is_script):
            return rating
        if scope.is_script and not self._has_run:
            return _AT_IMPORT
        if isinstance(node, ast.Assign | ast.AnnAssign):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            return _AT_IMPORT if self._source.text(target) in self._ran else 0
        return 0 if isinstance(node, ast.ClassDef) else None


def _expressions(node: ast.AST) -> Iterator[ast.expr]:
    """The expressions of a statement itself, without its blocks and annotations."""
    for default in node.args.defaults if isinstance(node, ast.FunctionDef) else ():
        yield from (default, *_expressions(default))
    yield from (handler.type for handler in getattr(node, "handlers", ()) if handler.type)
    hints = getattr(node, "annotation", None), getattr(node, "returns", None)
    for child in children(node):
        if isinstance(child, _PARTS) and child not in hints:
            yield from [child] if isinstance(child, ast.expr) else []
            yield from _expressions(child)
