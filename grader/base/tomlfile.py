"""Reading a TOML file into a typed structure, with errors that name file, field and fix."""

import difflib
import re
import sys
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from grader.base.errors import UserError
from grader.text import decode

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

T = TypeVar("T")


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(toml_text(path))
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    except tomllib.TOMLDecodeError as error:
        raise UserError(
            f"{path} is not valid TOML: {error}. Put text in straight quotes, "
            'as in title = "Bets", and write Windows paths with / instead of \\.'
        ) from error


def toml_text(path: Path) -> str:
    text, _ = decode(path.read_bytes())
    return re.sub("\r\n?", "\n", text).replace("\xa0", " ")


def convert(data: Any, kind: type[T], path: Path | str) -> T:
    """Check what `read_toml` gave against `kind`."""
    try:
        return msgspec.convert(data, kind)
    except msgspec.ValidationError as error:
        problem = str(error).replace("`$.", "`").replace("Object missing", "it lacks the")
        problem = problem.replace("Object contains", "it has the")
        raise UserError(f"{path}: {problem}. {_fix(problem, kind)}") from error


def load_toml(path: Path, kind: type[T]) -> T:
    return convert(read_toml(path), kind, path)


def _fix(problem: str, kind: type) -> str:
    if unknown := re.search("unknown field `(.*?)`", problem):
        _, schemas = msgspec.json.schema_components([kind])
        fields = {name for schema in schemas.values() for name in schema.get("properties", ())}
        close = difflib.get_close_matches(unknown[1], fields - {unknown[1]}, n=1)
        return f"Did you mean `{close[0]}`?" if close else "Remove it, or move it to its [table]."
    return "Add that field." if "required field" in problem else "Correct that value."
