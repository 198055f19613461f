"""How the examples are run and compared. It is copied beside their tests, and holds no answer."""

import cmath
import contextlib
import io
import re
import runpy
import sys
from collections.abc import Iterator, Sequence
from typing import Any
from unittest import mock

_MOST_PRINTED = 1_000_000
_LIKELY_PROMPT, _ANY_PROMPT = r"[:?>=$] *$", "."
_NUMBER = re.compile(r"(-?\d+(?:\.\d+)?(?:e[-+]\d+)?)")


def settled(got: Any, wanted: Any) -> Any:
    """`wanted` if the two differ only by rounding, and otherwise `got`."""
    return wanted if _is_near(got, wanted) else got


def _is_near(got: Any, wanted: Any) -> bool:
    if isinstance(wanted, int | float | complex) and type(got) in (int, float, complex):
        if type(got) is int and isinstance(wanted, int):
            return got == wanted
        with contextlib.suppress(OverflowError):
            share = 1e-13 if isinstance(wanted, int) else 1e-8
            is_close = cmath.isclose(got, wanted, rel_tol=share, abs_tol=1e-12 if wanted else 1e-9)
            return is_close or (cmath.isnan(got) and cmath.isnan(wanted))
    if type(wanted) is float and isinstance(got, float):  # such as numpy's
        return _is_near(float(got), wanted)
    if isinstance(wanted, list | tuple) and isinstance(got, type(wanted)):
        return len(got) == len(wanted) and all(map(_is_near, got, wanted))
    if isinstance(wanted, dict) and isinstance(got, dict):
        return set(got) == set(wanted) and all(_is_near(got[k], wanted[k]) for k in wanted)
    if isinstance(wanted, set | frozenset) and isinstance(got, set | frozenset):
        others, lacking = set(got) - wanted, wanted - set(got)
        return len(others) == len(lacking) and all(
            any(_is_near(other, one) for other in others) for one in lacking
        )
    return type(got) is type(wanted) and bool(got == wanted)


class _Screen(io.StringIO):
    def write(self, text: str) -> int:
        return super().write(text) if self.tell() < _MOST_PRINTED else len(text)


class Terminal:
    """Types lines, and keeps what is printed."""

    def __init__(self, typed: Sequence[str], exact: bool) -> None:
        self._exact, self._screen = exact, _Screen()
        self._reads: list[tuple[int, bool]] = []  # how much was printed; whether it had a prompt
        self._keyboard = keyboard = io.StringIO("".join(f"{line}\n" for line in typed))
        self._readline = keyboard.readline

    @contextlib.contextmanager
    def _in_use(self) -> Iterator["Terminal"]:
        def readline(size: int = -1) -> str:
            self._reads.append((self._screen.tell(), False))
            return self._readline(size)

        def ask(prompt: object = "") -> str:
            self._screen.write(str(prompt) * self._exact)
            self._reads.append((self._screen.tell(), bool(str(prompt).strip(" >"))))
            if not (line := self._readline()):
                raise EOFError("the code asked for more input than is typed")
            return line[:-1]

        vars(self._keyboard)["readline"] = readline
        with (
            mock.patch("builtins.input", ask),
            mock.patch("sys.stdin", self._keyboard),
            contextlib.redirect_stdout(self._screen),
        ):
            yield self

    def unread(self) -> list[str]:
        return self._keyboard.read().splitlines()

    def printed(self, wanted: str | None = None) -> str:
        """`wanted` if only prompts, blanks at line ends or rounding differ from it."""
        if self._exact:
            return self._screen.getvalue()
        readings = (self._lines(prompt) for prompt in (_LIKELY_PROMPT, _ANY_PROMPT, "(?!)"))
        if wanted is not None and any(_fits(lines, wanted.split("\n")) for lines in readings):
            return wanted
        lines = self._lines(_LIKELY_PROMPT)
        kept = (line for line, may_ask in lines if not (may_ask and line.endswith((":", "?"))))
        return "\n".join(kept)

    def _lines(self, prompt: str) -> list[tuple[str, bool]]:
        """Each with whether it may be a prompt, since `print` can show those too.

        An unfinished line before a bare `input()` is left out if it matches `prompt`.
        """
        whole, text, start, doubtful = self._screen.getvalue(), "", 0, set()
        for place, has_prompt in self._reads:
            piece, start = whole[start:place], place
            done, newline, rest = piece.rpartition("\n")
            if not has_prompt and re.search(prompt, rest):
                piece = done + newline
            text += piece
            if text.endswith("\n"):  # an empty line may be a part of the prompt, or not
                text = text.rstrip() + "\n" if text.strip() else ""
                if piece.strip() and not (has_prompt or rest):
                    doubtful.add(text.count("\n") - 1)
        lines = (text + whole[start:]).rstrip().split("\n")
        return [(line.rstrip(), number in doubtful) for number, line in enumerate(lines)]


def _fits(lines: list[tuple[str, bool]], wanted: list[str]) -> bool:
    reached = {0}
    for line, may_be_prompt in lines:
        matched = {n + 1 for n in reached if n < len(wanted) and _is_same_line(line, wanted[n])}
        reached = matched | reached if may_be_prompt else matched
    return len(wanted) in reached


def _is_same_line(got: str, wanted: str) -> bool:
    """0.30000000000000004 is 0.3, but 3.5 is not 3.50."""
    ours, theirs = _NUMBER.split(wanted), _NUMBER.split(got)
    return ours[::2] == theirs[::2] and all(
        a == b or (re.search(r"\.\d{10}", f"{a} {b}") and _is_near(float(a), float(b)))
        for a, b in zip(theirs[1::2], ours[1::2], strict=True)
    )


def terminal(*typed: str, exact: bool = False) -> contextlib.AbstractContextManager[Terminal]:
    return Terminal(typed, exact)._in_use()


def run_program(file: str, *arguments: str) -> None:
    with mock.patch.object(sys, "argv", [file, *arguments]), contextlib.suppress(SystemExit):
        runpy.run_path(file, run_name="__main__")
