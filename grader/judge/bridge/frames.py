"""Telling from the stack who is using a stand-in."""

import sys
from types import FrameType

_OURS = (f"{__package__}.", "grader.sandbox.inside.")


def asking_library() -> str:
    """The top package of the nearest code that is not the bridge's own."""
    frame: FrameType | None = sys._getframe(1)
    while frame and str(frame.f_globals.get("__name__")).startswith(_OURS):
        frame = frame.f_back
    return str(frame and frame.f_globals.get("__name__")).partition(".")[0]


def place_in_tests(folder: str) -> tuple[str, str, int, int] | None:
    """The instruction of the tests that is being carried out."""
    frame: FrameType | None = sys._getframe(1)
    while frame and not frame.f_code.co_filename.startswith((folder, "<doctest")):
        frame = frame.f_back
    if not frame:
        return None
    return frame.f_code.co_filename, frame.f_code.co_name, frame.f_lineno, frame.f_lasti
