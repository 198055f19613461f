"""Running a file that may have been made from a notebook, and so may `await` at its top."""

import __future__

import ast
import builtins
import contextlib
from collections.abc import Iterator
from types import CodeType, FrameType
from typing import Any

from grader.sandbox.inside.unpatched import BUILTINS

__builtins__ = BUILTINS

_AWAITS = 0x80  # inspect.CO_COROUTINE, which is slow to import
_begun: list[Any] = []  # the coroutine of the latest file, or statement, that awaits


def run(code: CodeType, names: dict[str, Any]) -> None:
    names.setdefault("__builtins__", vars(builtins))
    if code.co_flags & _AWAITS:
        _begun[:] = [eval(code, names)]
        _in_event_loop(_begun[0])
    else:
        exec(code, names)


def failing(text: str, path: str, names: dict[str, Any]) -> list[list[Any]]:
    """Run each statement. Returns the line, column and error of those that raise one."""
    whole = compile(text, path, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT | whole.co_flags & __future__.annotations.compiler_flag
    failed: list[list[Any]] = []
    names["__builtins__"] = vars(builtins)

    async def run_each() -> None:
        for place, statement in statements(text):
            try:
                code = compile(ast.Module([statement], []), path, "exec", flags)
                if waiting := eval(code, names):
                    _begun[:] = [waiting]
                    await waiting
            except BaseException as error:
                summary = type(error).__name__
                with contextlib.suppress(Exception):
                    summary = f"{summary}: {error}".removesuffix(": ")
                failed.append([place.lineno, place.col_offset, summary[:200]])

    if whole.co_flags & _AWAITS:
        _in_event_loop(run_each())
    else:
        with contextlib.suppress(StopIteration):
            run_each().send(None)
    return failed


def suspended() -> list[tuple[FrameType, int]]:
    """Where the top of the file is waiting, which no thread's stack shows."""
    frames = [each.cr_frame for each in _begun if not each.cr_running]
    return [(frame, frame.f_lineno) for frame in frames if frame]


def statements(text: str) -> Iterator[tuple[ast.stmt | ast.alias, ast.stmt]]:
    """`import a, b` counts as two."""
    for node in ast.parse(text).body:
        if isinstance(node, ast.Import):
            yield from ((name, ast.copy_location(ast.Import([name]), node)) for name in node.names)
        else:
            yield node, node


def _in_event_loop(coroutine: Any) -> None:
    import asyncio  # slow to import

    asyncio.run(coroutine)
