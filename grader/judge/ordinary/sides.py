"""Which side of a failed comparison is the student's? Tests put the expected value on either."""

import ast
import re
import traceback
from typing import Any

from grader.judge.bridge.link import Link
from grader.judge.bridge.pasting import nodes_in
from grader.judge.bridge.standins import is_stand_in

# Words in the names of a test's variables.
_WANTED = re.compile(r"exp|expect\w*|corr|correct|want\w*|solution|reference|model|desired")
_GIVEN = re.compile(r"(std)?out|output\w*|actual|got|result|submi\w+|student|printed|returned")


def is_second_theirs(sides: tuple[Any, Any], error: BaseException, link: Link) -> bool:
    """The first kind of evidence that tells the two apart decides."""
    lines, texts = link.lines, _side_texts(failed_statement(error, link.tests))
    for first, second in (
        [side is lines.last or is_stand_in(side) for side in sides],
        [_sounds_given(text) for text in texts],
        [was_printed(side, lines.all_output) for side in sides],
        [not _is_written_down(side, error, link.tests) for side in sides],
    ):
        if first != second:
            return second > first
    return False


def failed_statement(error: BaseException, tests: str) -> ast.stmt | None:
    """The last that the test's own code ran."""
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename.startswith(tests)]
    if not frames:
        return None
    line, nodes = frames[-1].lineno or 0, nodes_in(frames[-1].filename)
    simple = (node for node in nodes if isinstance(node, ast.Assert | ast.Expr))
    return next((n for n in simple if n.lineno <= line <= (n.end_lineno or 0)), None)


def _side_texts(node: ast.stmt | None) -> list[str]:
    match node:
        case ast.Assert(ast.Compare(first, _, [second])):
            return [_names(first), _names(second)]
        case ast.Expr(ast.Call(ast.Attribute(_, method), [first, second, *_])):
            has_one_side = method.endswith(("True", "False", "None"))  # the second is a message
            return ["", ""] if has_one_side else [_names(first), _names(second)]
    return ["", ""]


def _names(node: ast.expr) -> str:
    names = (getattr(part, "id", "") or getattr(part, "attr", "") for part in ast.walk(node))
    return " ".join(names)


def _sounds_given(names: str) -> int:
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", names)]
    return -1 if any(map(_WANTED.fullmatch, words)) else any(map(_GIVEN.fullmatch, words))


def _is_written_down(value: Any, error: BaseException, tests: str) -> bool:
    """Whether it is a constant, an argument or a global of the test, and so not the answer."""
    for frame, _ in traceback.walk_tb(error.__traceback__):
        if (code := frame.f_code).co_filename.startswith(tests):
            arguments = [frame.f_locals.get(name) for name in code.co_varnames[: code.co_argcount]]
            is_test = code.co_name.startswith("test")  # a helper may have been given the answer
            known = (*code.co_consts, *frame.f_globals.values(), *arguments * is_test)
            if any(one is value for one in known) or _has_only(value, code.co_consts):
                return True
    return False


def _has_only(value: Any, constants: tuple[Any, ...]) -> bool:
    """Python keeps a list's items as a tuple, or singly if few. A text may have been stripped."""
    if type(value) is list and all(type(item) in (str, int, float) for item in value):
        is_short = len(value) < 3 and all(item in constants for item in value)
        return bool(value) and (is_short or tuple(value) in constants)
    return type(value) is str and any(type(c) is str and c.strip() == value for c in constants)


def was_printed(value: Any, printed: str) -> bool:
    """Whether it is the end of the output, as a text or as a list of lines."""
    if type(value) is list and all(type(line) is str for line in value):
        value = " ".join(value)
    text = " ".join(value.split()) if type(value) is str else ""
    return bool(text) and " ".join(printed.split()).endswith(text)
