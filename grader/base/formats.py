"""The version number that each stored format carries."""

from grader.base.errors import UserError


def require_format(found: int, newest: int, file: object) -> None:
    """Refuse a file that a later release wrote. `newest` is the last that we can read."""
    if found > newest:
        raise UserError(f"{file} is in format {found}, from a later release. Upgrade the grader.")
