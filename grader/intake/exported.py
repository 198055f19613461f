"""Python files that were exported from a notebook, or pasted from one."""

import re
import warnings

_NOTEBOOK_LINE = re.compile(r"([ \t]*)(?:[!%]+ ?[A-Za-z./]|pip3? +install |get_ipython\(\))")
_MOST = 50


def without_magics(source: str) -> tuple[str, list[int]]:
    """The source with `!pip`, `%magic` and `get_ipython()` lines as comments, and their numbers."""
    lines = source.split("\n")
    suspects = {
        n: found for n, line in enumerate(lines, 1) if (found := _NOTEBOOK_LINE.match(line))
    }
    changed: list[int] = []

    def switch_off(number: int) -> None:
        indent = suspects.pop(number)[1]
        lines[number - 1] = f"{indent}{'pass  ' if indent else ''}# {lines[number - 1].strip()}"[
            :120
        ]
        changed.append(number)

    for number in [n for n in suspects if re.fullmatch(r"\s*get_ipython\(\).*\)\s*", lines[n - 1])]:
        switch_off(number)
    # A line that starts with % may be the rest of a sum, or lie in a text. Python knows which.
    while suspects and len(changed) < _MOST and (number := _bad_line(lines)) in suspects:
        switch_off(number)
    return "\n".join(lines), sorted(changed)


def _bad_line(lines: list[str]) -> int:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            compile("\n".join(lines), "<student>", "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return getattr(error, "lineno", None) or 0
    return 0
