"""The name of an ordinary test, which is the same under its own runner and in the judge."""

import os
import unittest
from collections.abc import Iterator
from pathlib import Path
from typing import Any


def case_name(item: Any) -> str:
    """pytest's usual name for an item. A conftest.py may have changed the item's own."""
    file = Path(os.path.relpath(item.path, item.config.rootpath)).as_posix()
    chain = item.listchain()
    below = max(n for n, node in enumerate(chain) if hasattr(node, "collect") and _is_file(node))
    return "::".join([file, *(node.name for node in chain[below + 1 :])])


def _is_file(node: Any) -> bool:
    return any(kind.__name__ == "File" for kind in type(node).__mro__)


def test_of(case: str) -> str:
    """Without the name of a parametrized case."""
    file, _, name = case.partition("::")
    return f"{file}::{name.partition('[')[0]}"


def unittest_cases(suite: Any) -> Iterator[tuple[str, unittest.TestCase]]:
    """Each with its name inside its file. One that `load_tests` adds twice has two cases."""
    seen: dict[str, int] = {}
    for case in _flat(suite):
        name = f"{type(case).__name__}::{case._testMethodName}"
        if type(case).__module__ in ("doctest", "unittest.case"):
            name = case.id()
        seen[name] = seen.get(name, 0) + 1
        yield name if seen[name] == 1 else f"{name}[{seen[name]}]", case


def _flat(suite: Any) -> Iterator[unittest.TestCase]:
    for test in suite:
        yield from _flat(test) if isinstance(test, unittest.BaseTestSuite) else [test]
