"""`core_rows.json`: the rows of each table that always run, however slow a solution is."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec

from grader.base.errors import UserError
from grader.base.formats import require_format

FILE = "core_rows.json"
FORMAT = 1

CoreRows = Mapping[str, Sequence[int]]  # by `Cases.key`


class _Stored(msgspec.Struct):
    format: int
    tables: dict[str, list[int]] = {}


def load_core_rows(folder: Path) -> CoreRows | None:
    """None if the exercise has no such file. Then every row has to run."""
    path = folder / FILE
    if not path.exists():
        return None
    try:
        stored = msgspec.json.decode(path.read_bytes(), type=_Stored)
    except msgspec.DecodeError as error:
        raise UserError(f"{path} is damaged. Delete it and run `grader build --mutate`.") from error
    require_format(stored.format, FORMAT, path)
    return stored.tables


def dump_core_rows(tables: CoreRows) -> bytes:
    """JSON with one line for each table, so that a change reads well in a diff."""
    encode = msgspec.json.encode
    lines = (b" %s: %s" % (encode(key), encode(sorted(tables[key]))) for key in sorted(tables))
    return b'{"format": %d, "tables": {\n%s\n}}\n' % (FORMAT, b",\n".join(lines))
