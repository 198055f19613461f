"""The command that this user has to type, for messages. It needs only the standard library."""

import contextlib
import os
import shlex
import shutil
import sys
from pathlib import Path

VARIABLE = "GRADER_COMMAND"  # set by a bundle's launcher, which then changes to another Python


def own_command(folder: Path = Path()) -> str:
    """`grader`, or `python -m grader` with the right word for Python, as typed in `folder`."""
    as_module = getattr(sys.modules["__main__"], "__spec__", None)
    if as_module and as_module.name == "grader.__main__":
        return f"{python_command(folder)} -m grader"
    if told := os.environ.get(VARIABLE):
        return told
    return "grader" if shutil.which("grader") else _seen_from(folder, sys.argv[0])


def python_command(folder: Path = Path()) -> str:
    """The shortest word that starts this Python, when it is typed in `folder`."""
    # Not `sys.orig_argv[0]` as it is: in a venv on Windows or macOS, that names the base Python.
    running, in_venv = Path(sys.executable), sys.prefix != sys.base_prefix
    typed = [] if os.path.dirname(sys.orig_argv[0]) else sys.orig_argv[:1]
    if not in_venv and (typed or os.name == "nt"):
        return typed[0] if typed else "py" if shutil.which("py") else "python"
    for name in (*typed, "python3", "python"):
        with contextlib.suppress(OSError):
            found = Path(shutil.which(name) or name)
            if found.parent == running.parent or (not in_venv and found.samefile(running)):
                return name
    return _seen_from(folder, sys.executable)


def _seen_from(folder: Path, program: str) -> str:
    """A program's path: relative if it lies below `folder`, and otherwise in full."""
    path, folder = Path(os.path.abspath(program)), folder.resolve()
    return quoted(path.relative_to(folder) if folder in path.parent.parents else path)


def quoted(path: "str | Path") -> str:
    """A path as one word of this system's shell."""
    text = str(path)
    if os.name == "nt":
        return text if all(c.isalnum() or c in "\\/:._-" for c in text) else f'"{text}"'
    return shlex.quote(text)
