"""Examples with `>>>`, compared as otter does with doctest, or line by line as ok does."""

import ast
import contextlib
import doctest
import io
import re
import sys
import traceback
from collections.abc import Sequence
from functools import lru_cache
from types import CodeType
from typing import Any, NamedTuple

from msgspec.structs import replace

from grader.judge.bridge.link import Link
from grader.judge.bridge.pasting import for_pasting, names_in
from grader.judge.bridge.standins import is_stand_in
from grader.judge.ordinary.imported.transcripts import Example
from grader.judge.session.bindings import bound
from grader.judge.session.code import parse
from grader.judge.session.differences import with_difference
from grader.judge.session.explain import contrast, tidy
from grader.judge.session.failed import CheckFailed
from grader.judge.session.python_errors import odd_answer
from grader.sandbox.inside.unpatched import BUILTINS
from grader.scores.result import Failure
from grader.text import shorten

__builtins__ = BUILTINS

_NUMPY_SCALAR = re.compile(r"\bnp\.(?:(True|False)_|(?:u?int|float|str_)\d*\((.*?)\))")


class _Ending(NamedTuple):
    printed: str  # with the value's repr
    error: BaseException | None


class Examples:
    """One case: a series of examples that share their variables."""

    def __init__(self, link: Link, file: str, names: dict[str, Any], as_ok: bool) -> None:
        self._link, self._file, self._names, self._as_ok = link, file, names, as_ok
        self._done: list[Example] = []

    def run(self, examples: Sequence[Example], compares: bool = True) -> None:
        """Raises the first error that was not expected, or `CheckFailed` for wrong output."""
        for example in examples:
            made = len(self._link.lines.shown)
            ending = self._end(example)
            is_right = self._is_right(example, ending) if compares else not ending.error
            if not is_right:
                if ending.error and not (example.error and id(ending.error) in self._link.errors):
                    self._link.lines.asked = example.source
                    raise ending.error
                raise self._failure(example, ending, len(self._link.lines.shown) > made)
            self._done.append(example)

    def _end(self, example: Example) -> _Ending:
        screen, hook = io.StringIO(), sys.displayhook
        sys.displayhook = lambda value: None if value is None else print(repr(value))
        try:
            with contextlib.redirect_stdout(screen):
                code = _compiled(example.source, self._file, example.line, self._as_ok)
                sys.displayhook(eval(code, self._names))
        except (Exception, SystemExit) as error:
            return _Ending(screen.getvalue(), error)
        finally:
            sys.displayhook = hook
        printed = screen.getvalue()
        if self._as_ok:
            printed = re.sub(r"(?m)^DEBUG:.*\n?", "", printed)
        return _Ending(printed, None)

    def _is_right(self, example: Example, ending: _Ending) -> bool:
        if error := ending.error:
            if self._as_ok and example.want.strip() == type(error).__name__:
                return True
            return bool(example.error) and self._matches(example, example.error, self._said(error))
        return not example.error and self._matches(example, example.want, ending.printed)

    def _matches(self, example: Example, want: str, got: str) -> bool:
        """numpy 2 writes `np.True_` for what was `True`. Either is right."""
        if example.error and example.flags & doctest.IGNORE_EXCEPTION_DETAIL:
            want, got = (text.partition(":")[0].strip().rpartition(".")[2] for text in (want, got))
        got += "\n" * (got[-1:] not in ("", "\n") and want.endswith("\n"))
        pairs = [(want, got), (_without_numpy(want), _without_numpy(got))]
        if self._as_ok:
            return any(one.splitlines() == other.splitlines() for one, other in pairs)
        return any(doctest.OutputChecker().check_output(*pair, example.flags) for pair in pairs)

    def _said(self, error: BaseException) -> str:
        if self._as_ok:
            return f"{type(error).__name__}: {error}\n"
        return traceback.format_exception_only(type(error), error)[-1]

    def _failure(self, example: Example, ending: _Ending, has_asked: bool) -> CheckFailed:
        lines = self._link.lines
        want = (example.error or example.want).rstrip("\n")
        got = (self._said(ending.error) if ending.error else ending.printed).rstrip("\n")
        want, got = _without_numpy(want), _without_numpy(got)
        failure = Failure("", self._lines(example), *contrast(want or "nothing", got or "nothing"))
        if example.error:
            failure = replace(failure, reason="This should raise the error that is expected.")
        elif want and got:
            failure = with_difference(failure, want, got)
        last = lines.shown[-1] if lines.shown and (has_asked or not lines.has_operations) else ""
        if last == example.source and not example.error and want:
            odd = odd_answer(
                _value(want), lines.last, got or "None", bool(got and lines.last is None)
            )
            failure = replace(failure, reason=odd, about_python=bool(odd))
        elif last and got in ("True", "False") and not is_stand_in(lines.last):
            value = shorten(_without_numpy(repr(lines.last)), 200)
            failure = replace(failure, reason=tidy(f"`{shorten(last, 200)}` is {value}."))
        return CheckFailed("failed", failure, [f"{example.source} {got} {failure.reason}"])

    def _lines(self, failed: Example) -> tuple[str, ...]:
        """With the earlier lines that it may rest on."""
        own, kept = set[str](), []
        for example in self._done:
            if not (example.want or example.error) or own & names_in(example.source):
                kept += [] if example.error else example.source.split("\n")
            if (tree := parse(example.source.encode("utf-8"))) and "import " not in example.source:
                own |= bound(tree)
        code = [line for line in kept if line.strip()[:1] not in ("", "#")]
        return for_pasting([*code, *failed.source.split("\n")], check_names=False)


@lru_cache(maxsize=4096)
def _compiled(source: str, file: str, line: int, as_ok: bool) -> CodeType:
    """ok shows only the value of a whole expression. doctest shows every expression's."""
    text = "\n" * line + source + "\n"
    tree = ast.parse(text, file)
    if len(tree.body) == 1 and isinstance(tree.body[0], ast.Expr):
        return compile(ast.Expression(tree.body[0].value), file, "eval", dont_inherit=True)
    if as_ok or not tree.body:
        return compile(tree, file, "exec", dont_inherit=True)
    return compile(ast.Interactive(tree.body), file, "single", dont_inherit=True)


def _without_numpy(text: str) -> str:
    return _NUMPY_SCALAR.sub(lambda found: found[1] or found[2], text)


def _value(text: str) -> object:
    try:
        return ast.literal_eval(text)
    except (SyntaxError, ValueError):
        return object()
