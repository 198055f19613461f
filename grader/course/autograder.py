"""`autograder.json`, the settings inside a Gradescope autograder."""

from msgspec import Struct

from grader.course.overrides import Overrides
from grader.scores.hiding import FeedbackRule
from grader.scores.rules import GitPolicy, LatePolicy, SlipPolicy, StylePolicy

FORMAT = 1
FILE = "autograder.json"


class Autograder(Struct, frozen=True):
    """The instructor's choices at the time of the release."""

    format: int
    exercise: str
    feedback: FeedbackRule
    style: StylePolicy
    git: GitPolicy
    slips: SlipPolicy = SlipPolicy()
    overrides: Overrides = Overrides()
    late: LatePolicy | None = None  # None leaves lateness to the instructor
    timezone: str = ""
