"""The starter of a Python file whose answers are marked, as CS 61A's are."""

import ast
import re
from collections.abc import Collection

from grader.author.importers.notebooks import indent_of, marked_lines
from grader.course.stubs import first_line
from grader.judge.session.code import parse
from grader.text import decode

_BLANK = '"*** YOUR CODE HERE ***"'
_MARKS = r"# *BEGIN (PROBLEM|SOLUTION|Q)", r"# *END (PROBLEM|SOLUTION|Q)"


def without_answers(solution: bytes, asked: Collection[str]) -> bytes:
    """Empty unless the file marks its answers, and is still Python without them.

    A function that is `asked` for is emptied even without marks. One that only answers use goes.
    """
    text = decode(solution)[0].replace("\r\n", "\n")
    try:
        roles, lines = map(list, zip(*marked_lines(text, *_MARKS), strict=True))
    except ValueError:
        return b""
    roles = [
        "line" if r == "outside" and re.search(r"\S.*# *SOLUTION", line) else r
        for r, line in zip(roles, lines, strict=True)
    ]
    if not ({"inside", "line"} & set(roles) and (tree := parse(text.encode("utf-8")))):
        return b""
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
    for node in (node for node in functions if node.name in asked):
        start, end = node.body[bool(ast.get_docstring(node)) :][:1], node.end_lineno or 0
        if start and set(roles[node.lineno - 1 : end]) == {"outside"}:
            first = first_line(start[0])
            roles[first - 1 : end] = ["line", *["inside"] * (end - first)]
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    for node in (node for node in functions if node in tree.body and node.name not in asked):
        span = range(first_line(node), (node.end_lineno or 0) + 1)
        uses = {
            roles[name.lineno - 1]
            for name in names
            if name.id == node.name and name.lineno not in span
        }
        is_given = ast.get_docstring(node) or set(roles[span.start - 1 : span.stop - 1]) != {
            "outside"
        }
        if uses and "outside" not in uses and not is_given:
            roles[span.start - 1 : span.stop - 1] = ["inside"] * len(span)
    blanks = {"begin": "{0}\n{1}" + _BLANK, "line": "{1}" + _BLANK}
    kept = (
        blanks.get(r, "{0}").format(line, indent_of(line))
        for r, line in zip(roles, lines, strict=True)
        if r != "inside"
    )
    starter = "\n".join(kept).encode("utf-8")
    return starter if parse(starter) else b""
