"""The choices that decide how a submission's checks are run."""

from pathlib import Path

from msgspec import Struct

from grader.sandbox.limits import SandboxMode
from grader.scores.result import Feedback


class Options(Struct, frozen=True, kw_only=True):
    full: bool = False
    dataset: Path | None = None
    feedback: Feedback = "full"
    sandbox: SandboxMode = "required"
    # As `grader check` runs: public checks only, and the student's tests on their own code.
    practice: bool = False
    adopting: bool = False  # the points of a new exercise are still being counted
    locate: bool = True  # search for the line that is wrong

    @property
    def whole_dataset(self) -> bool:
        """Whether a dataset is used that may be far larger than the exercise's sample."""
        return self.full or self.dataset is not None
