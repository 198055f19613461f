"""Reading ok's settings and test files, whose form otter uses too."""

import json
from typing import Any

from grader.base.errors import UserError


def read_json(where: str, text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise UserError(
            f"{where}, line {error.lineno}, is not valid JSON: {error.msg}. Correct it. Nothing "
            "was made."
        ) from error


def read_test_dict(where: str, text: str) -> Any:
    """The file is the instructor's own code, and is run."""
    names: dict[str, Any] = {}
    try:
        exec(compile(text, where, "exec", dont_inherit=True), names)
        return names["test"]
    except Exception as error:
        why = (
            "it has no `test`"
            if isinstance(error, KeyError)
            else f"{type(error).__name__}: {error}"
        )
        raise UserError(
            f"{where} cannot be read as a test: {why}. Correct it. Nothing was made."
        ) from error
