"""What IPython's own syntax comes to in plain Python. IPython reads it, and nothing is run."""

import ast
import re
from typing import Any, NamedTuple

# Magics that run the code after them. `%timeit` is not one: it keeps none of its variables.
_WRAPPERS = "time prun capture debug memit snakeviz"
# Those that change nothing for the code, so that nobody need hear of them.
_HARMLESS = """aimport autoreload autosave clear config history html javascript js latex load_ext
    lsmagic markdown matplotlib pdb pdef pdoc pinfo pinfo2 precision psearch psource reload_ext svg
    time timeit who who_ls whos xmode"""
_OTHER_PROGRAMS = "! R bash cmd perl pypy python python2 python3 ruby script sh shell sql sx system"
_AUTOMAGIC = re.compile(
    r"(?=(cat|cd|conda|cp|env|load_ext|ls|matplotlib|mkdir|mv|pip3?|rm|run|time|timeit) +[^=( ])"
)
_OPTIONS = re.compile(r"(?:(?:-[lsTD] *\S+|-[qr]|--[a-z-]+)(?: +|$))*")
_CALL = re.compile(r"(.*?)(get_ipython\(\)\.(\w+)\(.*\))")
_SCRIPT = re.compile(r"""(?:-i +)?["']?(?:\./)?([A-Za-z_]\w*)\.py["']?""")
_OURS = re.compile(r"""\bgrader(\.py)?["']? +(check|hint|submit)\b""")


class Plain(NamedTuple):
    code: str  # "" if there is nothing to run
    is_loss: bool = False  # whether it may have done something that the notebook needs


def plain_line(text: str) -> Plain | None:
    """`text` is one statement, not indented. None if IPython would not read it either."""
    new = _transformed(f"%{text}" if _AUTOMAGIC.match(text) else text)
    if new == text.strip() or not (found := _CALL.fullmatch(new)):
        return None
    target, method, values = found[1], found[3], _arguments(found[2])
    if method in ("system", "getoutput"):
        return Plain(target and f"{target}[]", is_loss=bool(target) or not _OURS.search(text))
    name, rest = values if len(values) == 2 else ("pinfo", "")
    if name in _WRAPPERS.split() and (code := _OPTIONS.sub("", rest.strip(), count=1)):
        return Plain(target + ("pass" if code.startswith("#") else code))
    if name == "run" and not target and (script := _SCRIPT.fullmatch(rest.strip())):
        return Plain(f"from {script[1]} import *")
    return Plain(target and f"{target}None", is_loss=bool(target) or not is_harmless(name))


def cell_magic(line: str) -> tuple[str, str] | None:
    """The name and the arguments, if the line makes its cell a magic's."""
    found = _CALL.fullmatch(_transformed(line)) if line.lstrip().startswith("%%") else None
    values = _arguments(found[2]) if found and found[3] == "run_cell_magic" else []
    return (values[0], values[1].strip()) if values else None


def is_harmless(name: str) -> bool:
    return name.lower() in _HARMLESS.split()


def runs_its_cell(name: str) -> bool:
    """An extension's magic, such as `%%ipytest`, is taken to."""
    return name in _WRAPPERS.split() or not (is_harmless(name) or name in _OTHER_PROGRAMS.split())


def without_prompts(text: str) -> str:
    """Code that was pasted with its `>>>` or `In [1]:`."""
    from IPython.core.inputtransformer2 import classic_prompt, ipython_prompt  # slow to import

    return "".join(ipython_prompt(classic_prompt(text.splitlines(keepends=True))))


def _transformed(text: str) -> str:
    from IPython.core import inputtransformer2  # slow to import

    library: Any = inputtransformer2
    try:
        return str(library.TransformerManager().transform_cell(text)).strip()
    except Exception:  # it has no one class for what it cannot read
        return ""


def _arguments(call: str) -> list[str]:
    try:
        return [str(ast.literal_eval(value)) for value in ast.parse(call).body[0].value.args]  # type: ignore[attr-defined]
    except (SyntaxError, ValueError, TypeError, AttributeError, RecursionError, MemoryError):
        return []
