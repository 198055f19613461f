"""Working out what an exercise.toml of format 1 did not say."""

import re
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from grader.base.files import read_tree
from grader.course.suite import Adopted
from grader.sandbox.inside.tools import module_name

_TEST = re.compile(r"(?m)^[ \t]*(?:async )?def test\w*\(([^)]*)")


def upgraded(suite: Adopted, folder: Path, submit: Sequence[str]) -> Adopted:
    """Say which files are in our own form, and where the tests expect the instructor's copy."""
    texts = {f"checks/{name}": _text(data) for name, data in read_tree(folder / "checks").items()}
    others = [
        n for n in texts if re.fullmatch(r"checks/test_[^/]*\.py", n) and n not in suite.files
    ]
    others = [name for name in others if not is_ordinary(texts[name], submit)]
    own = tuple(name for name in others if "@check" in texts[name])
    suite = replace(suite, own_checks=own, not_run=tuple(n for n in others if n not in own))
    code = "\n".join(text for name, text in texts.items() if name.endswith(".py"))
    package = suite.root.replace("/", ".")
    for module in map(module_name, submit) if suite.root else ():
        is_there = _imports(code, f"{package}.{module}") or re.search(
            rf"from {re.escape(package)} import .*\b{re.escape(module)}\b", code
        )
        if is_there and _imports(code, module):
            return replace(suite, root="", copies={f"{suite.root}/{n}": n for n in submit})
    return suite


def ordinary_files(folder: Path, files: Sequence[str], submit: Sequence[str]) -> list[str]:
    """Those among the checks of an exercise that has no `[suite]`."""
    found = (name for name in files if name.startswith("checks/") and (folder / name).is_file())
    return [name for name in found if is_ordinary(_text((folder / name).read_bytes()), submit)]


def is_ordinary(text: str, submit: Sequence[str]) -> bool:
    """Whether it imports the solution or unittest, and has a test without `student`."""
    if not any(_imports(text, module) for module in [*map(module_name, submit), "unittest"]):
        return False
    return any(not re.search(r"\bstudent\b", parameters) for parameters in _TEST.findall(text))


def _imports(text: str, module: str) -> bool:
    return bool(re.search(rf"(?m)^[ \t]*(from|import) {re.escape(module)}\b", text))


def _text(data: bytes) -> str:
    return data.decode("utf-8", "replace")
