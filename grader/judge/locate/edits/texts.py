"""Edits of a text as it is written, which work for f-strings too."""

import ast
import difflib
import re
from collections.abc import Iterator

from grader.judge.locate.edits.scope import Scope
from grader.judge.locate.edits.source import Candidate
from grader.judge.locate.edits.textchanges import TextChange
from grader.judge.session.code import INVISIBLE

_FIELD = re.compile(r"\{[^{}:]*(:[^{}]*)?\}")
_CONTEXTS = ((8, 8), (8, 0), (0, 8), (3, 3), (3, 0), (0, 3), (1, 1), (1, 0), (0, 1), (0, 0))
_USUAL_TEXT = 1.2  # added for changing a text that a right solution has too

Change = tuple[int, int, str, str, float]  # from, to, the new text, the kind and the cost


def text_edits(node: ast.Constant | ast.JoinedStr, scope: Scope) -> Iterator[Candidate]:
    source = scope.source
    text, (start, _) = source.text(node), source.span(node)
    if INVISIBLE.search(text):
        whole = source.parents[node] if isinstance(source.parents[node], ast.expr) else node
        assert isinstance(whole, ast.expr)
        clean = INVISIBLE.sub("", source.text(whole).replace("\xa0", " "))
        yield source.swap(whole, clean, "invisible", 0)
    if not (quote := re.match(r"""\w?\w?('{3}|"{3}|['"])""", text)) or len(text) > 2000:
        return
    inside = range(quote.end(), len(text) - len(quote[1]) + 1)
    is_usual = isinstance(node, ast.Constant) and node.value in scope.file.course.habits.texts
    changes = [
        (*change[:4], change[4] + _USUAL_TEXT * is_usual)
        for wanted in scope.file.texts
        for change in _as_wanted(text, inside, wanted)
    ]
    changes += [*_formats(text, scope), *_as_in_solutions(node, text, scope)]
    if gap := re.search(r"""(?<=[^"'\s]["'])\s+(?=["'])""", text):
        changes.append((gap.start(), gap.start(), ",", "comma", 0.3))
    if isinstance(node, ast.Constant) and re.search(r"\{\w.*\}", text):
        changes.append((0, 0, "f", "text", 0.5))
    for word in re.finditer(r"(?<![{\w.])\w+", text) if quote[0].startswith("f") else ():
        if word.start() in inside and word[0] in scope.variables:
            changes.append((*word.span(), f"{{{word[0]}}}", "braces", 1.2))
    changes += [(*m.span(), "\\", "text", 0.6) for m in re.finditer(r"/(?=[nt]\b)", text)]
    changes += _punctuation(text, inside) if len(text) <= 80 else ()
    for first, last, new, kind, cost in changes:
        span = start + len(text[:first].encode()), start + len(text[:last].encode())
        edit = source.edit(span, new, node.lineno + text.count("\n", 0, first), kind, cost)
        yield edit._replace(borrowed=len(new) > 6)


def _written(text: str) -> str:
    return text.replace("\\", "\\\\").replace("\n", "\\n").replace("\t", "\\t")


def _as_wanted(text: str, inside: range, change: TextChange) -> Iterator[Change]:
    """Make the change where the text holds the most of what stood around it."""
    old, new = _written(change.old), _written(change.new)
    for rank, (left, right) in enumerate(_CONTEXTS):
        before, after = _written(change.before[-left:] * bool(left)), _written(change.after[:right])
        pattern = f"(?<={re.escape(before)}){re.escape(old)}(?={re.escape(after)})"
        found = [m for m in re.finditer(pattern, text) if m.start() in inside and m.end() in inside]
        if found and before + old + after:
            yield from ((*m.span(), new, "text", 0.2 + 0.2 * rank) for m in found[:3])
            return
    if not old:  # it may belong between a value and the text's edge, or another value
        edges = [inside[0], inside[-1], *(n for m in _FIELD.finditer(text) for n in m.span())]
        yield from ((place, place, new, "text", 2.2) for place in edges)


def _as_in_solutions(node: ast.AST, text: str, scope: Scope) -> Iterator[Change]:
    known = scope.file.course.habits.texts
    for part in getattr(node, "values", [node]):
        old = str(part.value) if isinstance(part, ast.Constant) else ""
        if len(old) > 3 and old not in known and (place := text.find(_written(old))) > 0:
            for new in difflib.get_close_matches(old, known, n=2, cutoff=0.7):
                yield place, place + len(_written(old)), _written(new), "text", 1.6


def _formats(text: str, scope: Scope) -> Iterator[Change]:
    known = [f":{spec}" for spec in scope.file.course.habits.formats][:6]
    for field in _FIELD.finditer(text):
        start, end = field.span(1) if field[1] else (field.end() - 1, field.end() - 1)
        for spec in (*known, ":.2f", ""):
            yield start, end, spec, "format", 1.4 if spec in known or field[1] else 3
    for found in re.finditer(r"(?<=[%:])[^%{}\s]*?\.(\d)(f?)", text):
        for digits in (int(found[1]) + 1, max(int(found[1]) - 1, 0)):
            yield *found.span(1), str(digits), "format", 1.2
        yield *found.span(2), "f", "format", 1


def _punctuation(text: str, inside: range) -> Iterator[Change]:
    for place in inside:
        if text[place] in " ,.:;()[]'!" and place < inside[-1]:
            yield place, place + 1, "", "text", 3.4
        if not (text[place].isalnum() and text[place - 1].isalnum()):
            yield place, place, " ", "text", 3.2
        if text[place] == "}":
            yield place, place, "!r", "text", 3
        if text[place : place + 2] == "\\n":
            yield place, place + 2, "", "text", 2.6
    yield inside[-1], inside[-1], "\\n", "text", 3
