"""The cells of a notebook, in the Python file that is made from it."""

CELL_MARK = "# %% Cell "  # starts the line above each cell, which goes on "3 of NAME.ipynb"


def is_notebook(source: bytes) -> bool:
    return source.startswith(CELL_MARK.encode())


def code_lines(text: str) -> list[str]:
    """Without comments and empty lines, so also without the lines that mark cells."""
    return [line.rstrip() for line in text.splitlines() if line.strip()[:1] not in ("", "#")]
