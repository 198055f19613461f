"""`autograder.json`, the settings inside a Gradescope autograder."""

from msgspec import Struct

from grader.scores.result import Feedback
from grader.scores.rules import GitPolicy, SlipPolicy, StylePolicy

FORMAT = 1
FILE = "autograder.json"


class Autograder(Struct, frozen=True):
    """The instructor's choices at the time of the release."""

    format: int
    exercise: str
    feedback: Feedback
    style: StylePolicy
    git: GitPolicy
    slips: SlipPolicy = SlipPolicy()
