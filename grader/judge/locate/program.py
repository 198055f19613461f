"""A version of the student's code, and the edits to try on it, likeliest first."""

import ast
import difflib
from collections.abc import Iterator, Mapping
from functools import cache, cached_property

from grader.judge.locate.edits.borrowed import borrowed_edits, pieces_for
from grader.judge.locate.edits.expressions import expression_edits
from grader.judge.locate.edits.source import Candidate, Source
from grader.judge.locate.edits.statements import Place, statement_edits
from grader.judge.locate.edits.vocabulary import CourseWords, FileWords, Scope
from grader.judge.session.code import is_text, parse
from grader.scores.result import Edit

Line = tuple[str, int]  # file and number
_DOUBT_COST = 2.5  # what is added to an edit's cost on the least suspicious line
_AT_IMPORT = 0.6  # how suspicious a constant at the top of a file or class is
_MAX_EDITS = 20_000


class Program:
    def __init__(self, files: Mapping[str, bytes], original: "Program | None" = None) -> None:
        self.files = {
            n: data if data.endswith(b"\n") else data + b"\n" for n, data in files.items()
        }
        self.original: Program = original or self

    @cached_property
    def texts(self) -> dict[str, str]:
        return {name: data.decode("utf-8") for name, data in self.files.items()}

    @cached_property
    def sources(self) -> list[Source]:
        trees = {name: parse(data) for name, data in self.files.items()}
        return [Source(name, self.files[name], tree) for name, tree in trees.items() if tree]

    def with_edit(self, edit: Candidate) -> "Program":
        changed = {edit.file: edit.applied_to(self.files[edit.file])}
        return Program(self.files | changed, self.original)

    def describe(self, edit: Candidate) -> Edit:
        """The lines before and after the edit. Its line counts in the file as handed in."""
        before = self.texts[edit.file].split("\n")
        after = self.with_edit(edit).texts[edit.file].split("\n")
        changes = difflib.SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
        changes = [change for change in changes if change[0] != "equal"]
        old = [line for _, start, end, _, _ in changes for line in before[start:end]]
        new = [line for _, _, _, start, end in changes for line in after[start:end]]
        line = _line_in(self.original.texts[edit.file].split("\n"), before, edit.line)
        return Edit(edit.file, line, "\n".join(old), "\n".join(new))

    def edits(self, suspicion: Mapping[Line, float], course: CourseWords) -> list[Candidate]:
        """`suspicion` rates each line that the failing calls run, from 0 to 1."""
        found: dict[tuple[str, int, int, str], Candidate] = {}
        for source in self.sources:
            for rating, edit in _edits_of(source, suspicion, course):
                cost = edit.cost + _DOUBT_COST * (1 - rating)
                known = found.get(key := edit[:4])
                if known.cost > cost if known else source.cut(edit.start, edit.end) != edit.new:
                    found[key] = edit._replace(cost=cost)
                if len(found) > _MAX_EDITS:
                    break
        return sorted(found.values(), key=lambda edit: edit.cost)


def _edits_of(
    source: Source, suspicion: Mapping[Line, float], course: CourseWords
) -> Iterator[tuple[float, Candidate]]:
    words = FileWords(source, course)
    functions = {function.node: function for function in source.functions}
    ran = " ".join(
        line
        for number, line in enumerate(source.data.decode("utf-8").split("\n"), 1)
        if (source.file, number) in suspicion
    )

    def visit(
        block: list[ast.stmt], outer: Place | None, scope: Scope
    ) -> Iterator[tuple[float, Candidate]]:
        for node in block:
            place, rating = Place(node, block, outer), rate(node, scope)
            if node in functions:
                inner = Scope(words, functions[node])
                yield from ((0.8, edit) for edit in statement_edits(place, inner))
                yield from visit(functions[node].node.body, place, inner)
                continue
            if rating is not None and not is_text(node):
                pieces = borrowable(scope)
                edits = [*statement_edits(place, scope), *borrowed_edits(place, scope, pieces)]
                edits += (e for part in _expressions(node) for e in expression_edits(part, scope))
                yield from ((rating, edit) for edit in edits)
            elif scope.function and isinstance(place.before, ast.Return | ast.Break | ast.Continue):
                yield from ((0.5, edit) for edit in statement_edits(place, scope))  # never reached
            for name in ("body", "orelse", "finalbody"):
                yield from visit(getattr(node, name, []), place, scope)
            for part in (*getattr(node, "handlers", ()), *getattr(node, "cases", ())):
                yield from visit(part.body, place, scope)

    def rate(node: ast.stmt, scope: Scope) -> float | None:
        """How suspicious the statement is. None if the failing calls do not depend on it."""
        last = node.body[0].lineno - 1 if hasattr(node, "body") else node.end_lineno or 0
        lines = ((source.file, n) for n in range(node.lineno, max(last, node.lineno) + 1))
        rating = max((suspicion[line] for line in lines if line in suspicion), default=None)
        if rating is not None and isinstance(node, ast.If):  # it decides which of these lines run
            guarded = (block[0].lineno for block in (node.body, node.orelse) if block)
            rating = max(rating, *(min(suspicion.get((source.file, n), 0), 1) for n in guarded))
        if scope.function or rating is not None:
            return rating
        if isinstance(node, ast.Assign | ast.AnnAssign):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            return _AT_IMPORT if source.text(target) in ran else 0
        return 0 if isinstance(node, ast.ClassDef) else None

    borrowable = cache(pieces_for)
    return visit(source.tree.body, None, Scope(words, None))


def _expressions(node: ast.AST) -> Iterator[ast.expr]:
    """The expressions of a statement itself, without its blocks and annotations."""
    for field, value in ast.iter_fields(node):
        for child in value if isinstance(value, list) else [value]:
            if (
                isinstance(child, ast.expr | ast.comprehension | ast.keyword)
                and field != "annotation"
            ):
                yield from [child] if isinstance(child, ast.expr) else []
                yield from _expressions(child)


def _line_in(original: list[str], edited: list[str], line: int) -> int:
    """Where a line of the edited text stands in the original."""
    changes = difflib.SequenceMatcher(None, original, edited, autojunk=False).get_opcodes()
    for _, start, end, edited_start, edited_end in changes:
        if edited_start < line <= edited_end:
            return max(1, min(start + line - edited_start, end))
    return line
