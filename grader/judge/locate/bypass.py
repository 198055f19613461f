"""Telling whether a repair does the task itself, and leaves the student's code idle."""

import ast
from collections.abc import Iterator

from grader.judge.locate.edits.expressions import operator_edits
from grader.judge.locate.edits.source import Candidate, Source
from grader.judge.locate.program import Program

_OPPOSITES = {"<": ">", "<=": ">", ">": "<", ">=": "<"}


def damage(before: Program, edit: Candidate, repaired: Program) -> list[Candidate]:
    """Edits that ruin the student's own work in the edited function: one of its loops is taken
    out, or a comparison in it is turned round. If the probes pass even so, that work is bypassed.
    """
    is_shortcut = bool(before.adds(edit))
    old = before.files[edit.file][edit.start : edit.end]
    if not (is_shortcut or edit.new.count("return") > old.count(b"return")):
        return []
    line = before.line_in(before.original, edit.file, edit.line)
    line = before.original.line_in(repaired, edit.file, line)
    found: list[Candidate] = []
    for source in (one for one in repaired.sources if one.file == edit.file):
        for function in source.functions:
            if function.node.lineno <= line <= (function.node.end_lineno or 0):
                for loop in (n for n in function.node.body if isinstance(n, ast.For | ast.While)):
                    found.append(source.swap(loop, "pass", "extra", 0))
                    found += _turned_round(loop, source) if is_shortcut else ()
    return found[:8]


def _turned_round(loop: ast.stmt, source: Source) -> Iterator[Candidate]:
    for test in (node.test for node in ast.walk(loop) if isinstance(node, ast.If)):
        for node in ast.walk(test):
            if isinstance(node, ast.Compare):
                yield from operator_edits(node.left, node.comparators[0], source, _OPPOSITES, "")
