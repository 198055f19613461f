"""Writing a plain value as Python source."""

import math
import re
from typing import Any

_BRACKETS: dict[type, str] = {list: "[]", tuple: "()", set: "{}"}


def source_of(value: Any) -> str:
    """Source that gives the value, with no import."""
    kind = type(value)
    if kind is float and not math.isfinite(value):
        return f"float('{value}')"
    if kind is dict:
        return "{" + ", ".join(f"{source_of(k)}: {source_of(v)}" for k, v in value.items()) + "}"
    if kind in (list, tuple, set) and value:
        brackets = _BRACKETS[kind]
        comma = "," if kind is tuple and len(value) == 1 else ""
        return f"{brackets[0]}{', '.join(map(source_of, value))}{comma}{brackets[1]}"
    library = kind.__module__.partition(".")[0]
    if library == "numpy":
        array = f"__import__('numpy').array({source_of(value.tolist())}, {str(value.dtype)!r})"
        return array if kind.__name__ == "ndarray" else f"{array}[()]"
    if library == "pathlib":
        return f"__import__('pathlib').Path({str(value)!r})"
    if library == "datetime":
        return re.sub(r"\bdatetime\.", "__import__('datetime').", repr(value))
    return f"__import__('decimal').{value!r}" if library == "decimal" else repr(value)
