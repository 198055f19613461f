"""Stand-ins for the gradescope-utils package, so that suites which import it need no install."""

import functools
import os
from collections.abc import Callable, Iterable
from types import ModuleType
from typing import Any

_PACKAGE = "gradescope_utils.autograder_utils"


def _marking(attribute: str) -> Callable[..., Any]:
    def decorator(*values: Any) -> Callable[[Any], Any]:
        def mark(test: Any) -> Any:
            setattr(test, f"__{attribute}__", values[0] if values else None)
            return test

        return mark

    return decorator


def _passing(argument: str, test: Any) -> Any:
    """The test, given a function under that name. What it is called with is kept on the result."""

    @functools.wraps(test)
    def run(*values: Any, **named: Any) -> Any:
        keep = functools.partial(setattr, run, f"__{argument.removeprefix('set_')}__")
        return test(*values, **named, **{argument: keep})

    return run


def _partial_credit(weight: float) -> Callable[[Any], Any]:
    return lambda test: _passing("set_score", _marking("weight")(weight)(test))


def _leaderboard(*values: Any, **named: Any) -> Callable[[Any], Any]:
    return lambda test: _passing("set_leaderboard_value", test)


def _check_submitted_files(paths: Iterable[str], base: str = "") -> list[str]:
    return [path for path in paths if not os.path.isfile(path)]


def modules() -> dict[str, ModuleType]:
    contents: dict[str, dict[str, Any]] = {
        "gradescope_utils": {"__path__": []},
        _PACKAGE: {"__path__": []},
        f"{_PACKAGE}.decorators": {
            **{n: _marking(n) for n in ("weight", "number", "visibility", "tags", "hide_errors")},
            "partial_credit": _partial_credit,
            "leaderboard": _leaderboard,
        },
        f"{_PACKAGE}.files": {
            "check_submitted_files": _check_submitted_files,
            "SUBMISSION_BASE": ".",
        },
        f"{_PACKAGE}.json_test_runner": {"JSONTestRunner": None},
    }
    found = {name: ModuleType(name) for name in contents}
    for name, module in found.items():
        vars(module).update(contents[name])
        package, _, last = name.rpartition(".")
        if package:
            setattr(found[package], last, module)
    return found
