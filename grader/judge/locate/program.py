"""A version of the student's code, and the edits to try on it, likeliest first."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from functools import cache, cached_property
from itertools import accumulate
from os.path import commonprefix
from typing import NamedTuple

from grader.judge.locate.edits.borrowed import borrowed_edits, pieces_for
from grader.judge.locate.edits.expressions import expression_edits
from grader.judge.locate.edits.ideas import function_idea_edits, idea_edits, uncalled_edits
from grader.judge.locate.edits.moves import Place
from grader.judge.locate.edits.naturalness import EditCosts
from grader.judge.locate.edits.pairs import paired, repeated
from grader.judge.locate.edits.source import Candidate, Source
from grader.judge.locate.edits.statements import statement_edits
from grader.judge.locate.edits.textchanges import TextChange
from grader.judge.locate.edits.transplant import transplant_edits
from grader.judge.locate.edits.vocabulary import SHORTCUTS, CourseWords, FileWords, Scope
from grader.judge.session.code import Code, Function, is_text, script_of
from grader.scores.result import Edit

Line = tuple[str, int]  # file and number
_DOUBT_COST = 2.5  # what is added to an edit's cost on the least suspicious line
_AT_IMPORT = 0.6  # how suspicious a constant at the top of a file or class is
_MAX_EDITS = 20_000
_SHORTCUT = re.compile(rf"\b({'|'.join(sorted(SHORTCUTS))}) ?\(")


class Evidence(NamedTuple):
    """What the probes have shown of a version."""

    suspicion: dict[Line, float]  # of each line that the failing ones run, from 0 to about 1
    kinds: dict[str, set[str]]  # of the values that each variable held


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
    def code(self) -> Code:
        return Code(self.files)

    @cached_property
    def sources(self) -> list[Source]:
        return [Source(name, self.files[name], tree) for name, tree in self.code.trees.items()]

    def with_edit(self, edit: Candidate) -> "Program":
        changed = {edit.file: edit.applied_to(self.files[edit.file])}
        return Program(self.files | changed, self.original)

    def with_lines(self, edit: Edit) -> "Program | None":
        """With an edit that was made to another version. None if its lines are not here."""
        lines, old = self.texts[edit.file].split("\n"), edit.before.split("\n")
        places = [n for n in range(len(lines)) if lines[n : n + len(old)] == old]
        if not places:
            return None
        start = min(places, key=lambda n: abs(2 * (edit.line - 1 - n) - len(old) + 1))
        lines[start : start + len(old)] = [edit.after]
        return Program(self.files | {edit.file: "\n".join(lines).encode("utf-8")}, self.original)

    def describe(self, edit: Candidate) -> Edit:
        """The lines before and after the edit. Its line counts in the file as handed in."""
        before = self.texts[edit.file].split("\n")
        after = self.with_edit(edit).texts[edit.file].split("\n")
        spare = min(len(before), len(after)) - 1  # each side keeps a line, to show the place
        head = min(len(commonprefix([before, after])), spare)
        tail = min(len(commonprefix([before[::-1], after[::-1]])), spare - head)
        old, new = ("\n".join(lines[head : len(lines) - tail]) for lines in (before, after))
        if not old.strip() and head:
            old, new = (f"{before[head - 1]}\n{text}" for text in (old, new))
        return Edit(edit.file, self.line_in(self.original, edit.file, edit.line), old, new)

    def changed_since(self, earlier: "Program", file: str) -> list[range]:
        """The places, in bytes, of the lines that edits have made or changed."""
        old, new = (one.files[file].splitlines(keepends=True) for one in (earlier, self))
        starts = [0, *accumulate(map(len, new))]
        changes = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
        return [range(starts[c], starts[d]) for kind, _, _, c, d in changes if kind != "equal"]

    def line_in(self, earlier: "Program", file: str, line: int) -> int:
        """Where one of this version's lines stands in an earlier version."""
        if earlier is self:
            return line
        texts = earlier.texts[file].split("\n"), self.texts[file].split("\n")
        for _, start, end, first, last in SequenceMatcher(None, *texts, False).get_opcodes():
            if first < line <= last:
                return max(1, min(start + line - first, end))
        return line

    def edits(
        self, evidence: Evidence, course: CourseWords, texts: Sequence[TextChange]
    ) -> list[Candidate]:
        found: dict[tuple[str, int, int, str], Candidate] = {}
        for source in self.sources:
            naturalness = EditCosts(course.naturalness, source)
            words = FileWords(source, course, texts, evidence.kinds)
            given = _given_lines(source, course)
            for rating, edit in _edits_of(words, evidence.suspicion):
                if edit.line in given:
                    continue
                cost = edit.cost + _DOUBT_COST * (1 - rating)
                cost += naturalness.of(edit) if edit.cost >= 0.8 else 0
                known = found.get(key := edit[:4])
                if known.cost > cost if known else source.cut(edit.start, edit.end) != edit.new:
                    found[key] = Candidate(*key, edit.line, edit.kind, cost, *edit[7:])
                if len(found) > _MAX_EDITS:
                    break
        fair = (edit for edit in found.values() if not self.adds(edit) & course.shortcuts)
        edits = sorted(fair, key=lambda edit: edit.cost)
        edits += [edit for source in self.sources for edit in repeated(source, edits)]
        edits.sort(key=lambda edit: edit.cost)
        if self is self.original:
            edits += [pair for source in self.sources for pair in paired(source, edits)]
        return sorted(edits, key=lambda edit: edit.cost)

    def transplants(self, evidence: Evidence, course: CourseWords) -> list[Candidate]:
        """All the edits that take lines from a right solution, for the functions that were run."""
        found: dict[object, Candidate] = {}
        run = self.code.functions_run(evidence.suspicion)
        for source in self.sources:
            words = FileWords(source, course, (), {})
            for function in (function for function in source.functions if function in run):
                for edit in transplant_edits(Scope(words, function), is_last=True):
                    found.setdefault(edit[:4], edit)
        fair = (edit for edit in found.values() if not self.adds(edit) & course.shortcuts)
        return sorted(fair, key=lambda edit: edit.cost)

    @cached_property
    def is_modest(self) -> bool:
        """Whether its edits change at most three lines, or a third. More would locate nothing."""
        changed = total = 0
        for file, text in self.texts.items():
            old, new = (_code_lines(one) for one in (self.original.texts[file], text))
            changes = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
            changed += sum(max(b - a, d - c) for kind, a, b, c, d in changes if kind != "equal")
            total += len(old)
        return changed <= max(3, total / 3)

    def adds(self, edit: Candidate) -> set[str]:
        """The calls that could do a task by themselves, and that the edit brings in."""
        if not (new := _SHORTCUT.findall(edit.new)):
            return set()
        old = _SHORTCUT.findall(
            self.files[edit.file][edit.start : edit.end].decode("utf-8", "replace")
        )
        return set(new) - set(old)


def _given_lines(source: Source, course: CourseWords) -> set[int]:
    """A notebook has many, such as its data. An edit there could only bend the task."""
    given = course.given.get(source.file)
    nodes = (node for node in source.tree.body if given and ast.dump(node) in given)
    return {line for node in nodes for line in range(node.lineno, (node.end_lineno or 0) + 1)}


def _code_lines(text: str) -> list[str]:
    return [line for line in map(str.rstrip, text.split("\n")) if line.lstrip()[:1] not in "#"]


def _edits_of(
    words: FileWords, suspicion: Mapping[Line, float]
) -> Iterator[tuple[float, Candidate]]:
    source = words.source
    functions = {function.node: function for function in source.functions}
    ran = " ".join(
        line
        for number, line in enumerate(source.data.decode("utf-8").split("\n"), 1)
        if (source.file, number) in suspicion
    )
    script = script_of(source.file, source.tree)

    def best_rating(function: Function) -> float:
        lines = range(function.node.body[0].lineno, (function.node.end_lineno or 0) + 1)
        return max((suspicion.get((source.file, line), 0) for line in lines), default=0)

    def visit(
        block: list[ast.stmt], outer: Place | None, scope: Scope
    ) -> Iterator[tuple[float, Candidate]]:
        for node in block:
            place, rating = Place(node, block, outer), rate(node, scope)
            if node in functions:
                inner = Scope(words, functions[node])
                yield from ((0.8, edit) for edit in statement_edits(place, inner))
                if (source.file, node.lineno) in suspicion:
                    yield from ((1, edit) for edit in uncalled_edits(functions[node], source))
                if rating := best_rating(functions[node]):
                    edits = [
                        *function_idea_edits(functions[node], inner),
                        *transplant_edits(inner),
                    ]
                    for part in _expressions(node):  # its defaults and its decorators
                        edits += expression_edits(part, inner)
                    yield from ((min(rating, 1), edit) for edit in edits)
                yield from visit(functions[node].node.body, place, inner)
                continue
            if isinstance(node, ast.ClassDef) and scope.is_script:
                yield from visit([node], outer, constants)
                continue
            if rating is not None and not is_text(node):
                pieces = borrowable(scope)
                edits = [*statement_edits(place, scope), *borrowed_edits(place, scope, pieces)]
                edits += idea_edits(node, scope)
                for part in _expressions(node):
                    edits += (*idea_edits(part, scope), *expression_edits(part, scope))
                yield from ((rating, edit) for edit in edits)
            elif scope.function and isinstance(place.before, ast.Return | ast.Break | ast.Continue):
                yield from ((0.5, edit) for edit in statement_edits(place, scope))  # never reached
            elif scope.function and outer and (source.file, outer.node.lineno) in suspicion:
                unrun = statement_edits(place, scope)  # that it did not run may be the fault
                yield from ((0.8, edit) for edit in unrun if edit.kind in ("branch", "indentation"))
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
        if rating is not None or (scope.function and not scope.is_script):
            return rating
        if scope.is_script and not suspicion:  # the checks look at what the import has made
            return _AT_IMPORT
        if isinstance(node, ast.Assign | ast.AnnAssign):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            return _AT_IMPORT if source.text(target) in ran else 0
        return 0 if isinstance(node, ast.ClassDef) else None

    borrowable = cache(pieces_for)
    constants = Scope(words, None)
    is_run = not suspicion or any((source.file, n.lineno) in suspicion for n in script.node.body)
    return visit(source.tree.body, None, Scope(words, script) if is_run else constants)


def _expressions(node: ast.AST) -> Iterator[ast.expr]:
    """The expressions of a statement itself, without its blocks and annotations."""
    for default in node.args.defaults if isinstance(node, ast.FunctionDef) else ():
        yield from (default, *_expressions(default))
    yield from (handler.type for handler in getattr(node, "handlers", ()) if handler.type)
    for field, value in ast.iter_fields(node):
        for child in value if isinstance(value, list) else [value]:
            if isinstance(
                child, ast.expr | ast.comprehension | ast.keyword | ast.withitem
            ) and field not in ("annotation", "returns"):
                yield from [child] if isinstance(child, ast.expr) else []
                yield from _expressions(child)
