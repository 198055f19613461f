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

import msgspec
from _pytest.assertion.rewrite import rewrite_asserts
from msgspec.structs import replace

from grader.judge.api.recording import Call, Expectation, Raises, Recording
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
from grader.sandbox.process import Raised, Stopped
from grader.scores.result import Failure
from grader.text import shorten

__builtins__ = BUILTINS

_NUMPY_SCALAR = re.compile(r"\bnp\.(?:(True|False)_|(?:u?int|float|str_)\d*\((.*?)\))")


class _Ending(NamedTuple):
    printed: str
    shown: str = ""  # the repr of its value
    kind: str = ""  # of its error
    said: str = ""  # the last line of that traceback


class Examples:
    """One case: a series of examples that share their variables."""

    def __init__(self, link: Link, file: str, as_ok: bool) -> None:
        self._link, self._file, self._as_ok = link, file, as_ok
        self._done: list[Example] = []
        self.is_about_no_call = False  # whether it failed in an example that called nothing

    def run_here(self, examples: Sequence[Example], names: dict[str, Any]) -> None:
        """In the judge. Raises the first error that was not expected, or else `CheckFailed`."""
        lines = self._link.lines
        for example in examples:
            made, (ending, error) = len(lines.shown), self._end(example, names)
            if not self._is_right(example, ending):
                if error and not (example.error and id(error) in self._link.errors):
                    lines.asked = example.source
                    raise error
                self.is_about_no_call = len(lines.shown) == made
                has_asked = len(lines.shown) > made or not lines.has_operations
                raise self._failure(example, ending, "".join(lines.shown[-1:]) * has_asked)
            self._done.append(example)

    def run_there(self, examples: Sequence[Example]) -> None:
        """In the student's process, which gets their lines and not their answers."""
        link, sources = self._link, tuple(example.source for example in examples)
        link.lines.shown = [line for source in sources for line in source.split("\n")]
        link.lines.shown[:0] = ["# It stopped in one of these lines."] * (len(sources) > 2)
        texts = link.ask("case", sources, quietly=True)
        try:
            texts = msgspec.convert(texts, list[str])
            errors = [
                msgspec.json.decode(text, type=Raised) if text else None for text in texts[2::3]
            ]
            endings = [*zip(examples, texts[::3], texts[1::3], errors, strict=True)]
        except ValueError:
            raise link.fail(*link.session.explain.stopped(Stopped("bad_reply", []), 0)) from None
        for example, printed, shown, raised in endings:
            kind, text = (raised.types[0], raised.text) if raised else ("", "")
            ending = _Ending(printed, shown, kind, f"{kind}: {text}".removesuffix(": ") + "\n")
            if not self._is_right(example, ending):
                if raised and not example.error:
                    status, failure = link.session.explain.raised(raised)
                    wanted = example.want.strip() if _is_an_error(example.want) else ""
                    failure = replace(failure, call=self._lines(example), expected=wanted)
                    raise CheckFailed(status, failure, [f"{example.source} {kind}"])
                raise self._failure(example, ending, "")
            self._done.append(example)

    def recording(self, examples: Sequence[Example], with_failed: bool) -> Recording:
        """The lines that have run, with their answers, for the search to try edits on."""
        run = examples[: len(self._done) + with_failed]
        expected: dict[int, Any] = {
            n: Raises(e.error.partition(":")[0].strip()) for n, e in enumerate(run) if e.error
        }
        expected |= {n: _value(example.want) for n, example in enumerate(run) if example.want}
        if any(
            type(value) is object for value in expected.values()
        ):  # it is printed, or no plain value
            return Recording([Call(e.source) for e in run] * with_failed, model=Recording())
        answers = {
            n: Expectation(value, lambda a, b: repr(a) == repr(b)) for n, value in expected.items()
        }
        calls = [Call(example.source) for example in run]
        return Recording(calls, answers, model=Recording(calls, answers) if with_failed else None)

    def _end(self, example: Example, names: dict[str, Any]) -> tuple[_Ending, BaseException | None]:
        screen, hook = io.StringIO(), sys.displayhook
        sys.displayhook = lambda value: None if value is None else print(repr(value))
        try:
            with contextlib.redirect_stdout(screen):
                value = eval(
                    _compiled(example.source, self._file, example.line, self._as_ok), names
                )
                return _Ending(screen.getvalue(), "" if value is None else repr(value)), None
        except (Exception, SystemExit) as error:
            kind, said = type(error).__name__, traceback.format_exception_only(error)[-1]
            said = f"{kind}: {error}".removesuffix(": ") + "\n" if self._as_ok else said
            return _Ending(screen.getvalue(), "", kind, said), error
        finally:
            sys.displayhook = hook

    def _output(self, ending: _Ending) -> str:
        printed = re.sub(r"(?m)^DEBUG:.*\n?", "", ending.printed) if self._as_ok else ending.printed
        return printed + (ending.shown and f"{ending.shown}\n")

    def _is_right(self, example: Example, ending: _Ending) -> bool:
        if not example.is_compared:
            return not ending.kind
        if not ending.kind:
            return not example.error and self._matches(example, example.want, self._output(ending))
        if self._as_ok and example.want.strip() == ending.kind:
            return True
        return bool(example.error) and self._matches(
            example, example.error.replace(": \n", "\n"), ending.said
        )

    def _matches(self, example: Example, want: str, got: str) -> bool:
        """numpy 2 writes `np.True_` for what was `True`. Either is right."""
        if example.error and example.flags & doctest.IGNORE_EXCEPTION_DETAIL:
            want, got = (text.partition(":")[0].strip().rpartition(".")[2] for text in (want, got))
        got += "\n" * (got[-1:] not in ("", "\n") and want.endswith("\n"))
        pairs = [(want, got), (_without_numpy(want), _without_numpy(got))]
        if self._as_ok:
            return any(one.splitlines() == other.splitlines() for one, other in pairs)
        return any(doctest.OutputChecker().check_output(*pair, example.flags) for pair in pairs)

    def _failure(self, example: Example, ending: _Ending, asked: str) -> CheckFailed:
        """`asked` is the last thing that the example took from the student's code, if any."""
        want = _without_numpy(example.error or example.want).rstrip("\n")
        got = _without_numpy(ending.said if ending.kind else self._output(ending)).rstrip("\n")
        failure = Failure("", self._lines(example), *contrast(want or "nothing", got or "nothing"))
        last = self._link.lines.last
        if example.error or _is_an_error(want):
            failure = replace(failure, reason="This should raise the error that is expected.")
        elif odd := self._odd(want, ending, asked in ("", example.source)):
            failure = replace(failure, reason=odd, about_python=True)
        elif got in ("True", "False"):
            if asked not in ("", example.source) and not is_stand_in(last):
                value = shorten(" ".join(_without_numpy(repr(last)).split()), 200)
                failure = replace(failure, reason=tidy(f"`{shorten(asked, 200)}` is {value}."))
        elif want and got:
            failure = with_difference(failure, *_comparable(want, got))
        return CheckFailed("failed", failure, [f"{example.source} {got} {failure.reason}"])

    def _odd(self, want: str, ending: _Ending, is_direct: bool) -> str:
        """A call with no value may be meant to print, so only a list, a text and so on can tell."""
        expected = _value(want)
        if (
            not is_direct
            or type(expected) is object
            or (ending.printed and type(expected) in (int, float))
        ):
            return ""
        actual = _value(ending.shown) if ending.shown else None
        return odd_answer(expected, actual, ending.shown, bool(ending.printed))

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
    if "assert" in source:  # pytest's keeps both sides of a comparison
        rewrite_asserts(tree, text.encode("utf-8"), file)
    if as_ok or not tree.body:
        return compile(tree, file, "exec", dont_inherit=True)
    return compile(ast.Interactive(tree.body), file, "single", dont_inherit=True)


def _without_numpy(text: str) -> str:
    return _NUMPY_SCALAR.sub(lambda found: found[1] or found[2], text)


def _is_an_error(want: str) -> bool:
    """ok takes the bare name of one as an answer."""
    return bool(re.fullmatch(r"[A-Z]\w*(Error|Iteration|Exception)\s*", want))


def _comparable(want: str, got: str) -> tuple[object, object]:
    """As values where both are plain, so that a number's digits are not called a text."""
    values = _value(want), _value(got)
    return (want, got) if object in map(type, values) or str in map(type, values) else values


def _value(text: str) -> object:
    try:
        return ast.literal_eval(text[:20_000].strip())
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return object()
