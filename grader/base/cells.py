"""The cells of a notebook, in the Python file that is made from it."""

CELL_MARK = "# %% Cell "  # starts the line above each cell, which goes on "3 of NAME.ipynb"


def without_rest_of_cell(source: bytes, line: int) -> bytes:
    """The source with blank lines from `line` to the end of its cell."""
    lines = source.split(b"\n")
    for index in range(line - 1, len(lines)):
        if lines[index].startswith(CELL_MARK.encode()):
            break
        lines[index] = b""
    return b"\n".join(lines)
