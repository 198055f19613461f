"""Telling whether a repair does the task itself, and leaves the student's code idle."""

import ast
import re
from collections.abc import Iterator

from grader.judge.locate.edits.expressions import operator_edits
from grader.judge.locate.edits.rounds import THE_REST
from grader.judge.locate.edits.source import Candidate, Source
from grader.judge.locate.program import Program

_OPPOSITES = {"<": ">", "<=": ">", ">": "<", ">=": "<"}


def is_fair(before: Program, edit: Candidate, after: Program) -> bool:
    """Whether the edits are small, and this one does not go round a function of the student's.

    The fault may well be in that function. Its only call stays, and borrowed code drops no call.
    """
    if (before is not before.original or edit.borrowed) and not after.is_modest:
        return False
    old = before.files[edit.file][edit.start : edit.end].decode("utf-8", "replace")
    own = {function.node.name for function in before.code.functions}
    if not (dropped := own & _words(old) - _words(edit.new)):
        return True
    used = {
        getattr(node, "id", None) or getattr(node, "attr", None) for _, node in after.code.nodes()
    }
    is_idle = any(function.node.name in dropped - used for function in after.code.functions)
    return not (edit.borrowed or (is_idle and edit.kind not in ("extra", "function", "name")))


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def damage(before: Program, edit: Candidate, repaired: Program) -> list[Candidate]:
    """Edits that ruin the student's own work in the edited function: one of its loops is taken
    out, or a comparison in it is turned round. If the probes pass even so, that work is bypassed.
    """
    is_shortcut = bool(before.adds(edit))
    old = before.files[edit.file][edit.start : edit.end]
    may_end_early = edit.new.count("return") > old.count(b"return")
    if not (is_shortcut or may_end_early or edit.kind == THE_REST):
        return []
    line = before.line_in(before.original, edit.file, edit.line)
    line = before.original.line_in(repaired, edit.file, line)
    if not (function := repaired.code.function_at(edit.file, line)):
        return []
    [source] = (one for one in repaired.sources if one.file == edit.file)
    found: list[Candidate] = []
    for loop in (n for n in function.node.body if isinstance(n, ast.For | ast.While)):
        found.append(source.swap(loop, "pass", "extra", 0))
        found += _turned_round(loop, source) if is_shortcut else ()
    return found[:8]


def _turned_round(loop: ast.stmt, source: Source) -> Iterator[Candidate]:
    for test in (node.test for node in ast.walk(loop) if isinstance(node, ast.If)):
        for node in ast.walk(test):
            if isinstance(node, ast.Compare):
                yield from operator_edits(node.left, node.comparators[0], source, _OPPOSITES, "")
