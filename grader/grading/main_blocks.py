"""A notebook's `if __name__ == "__main__":` blocks, which Jupyter runs and an import does not.

One student's code needs what such a block sets up, and another keeps a demonstration there, out of
the tests' way. Both are right, so a notebook that loses points without them is tried with them.
"""

import re
from collections.abc import Callable
from fractions import Fraction

from msgspec.structs import replace

from grader.base.cells import is_notebook
from grader.intake.submission import Submission
from grader.judge.session.messages import JobResult, Suite, earned

_GUARD = re.compile(rb"""(?m)^[ \t]*(?:el)?if\b(?=.*["']__main__["']).*""")


def best_run(
    submission: Submission, suite: Suite, run: Callable[[dict[str, bytes]], JobResult]
) -> tuple[Submission, JobResult]:
    """The form of the submission that counts, and its outcome. That form was the last to run."""

    def merit(outcome: JobResult) -> tuple[Fraction, int]:
        checks = (check for check in suite.checks if check.id in outcome.verdicts)
        points = sum((earned(check, outcome.verdicts[check.id]) for check in checks), Fraction(0))
        return points, -len(outcome.notes)

    imported = run(submission.files)
    files = {name: _as_in_jupyter(data) for name, data in submission.files.items()}
    passes = not imported.problem and all(v.status == "passed" for v in imported.verdicts.values())
    if passes or files == submission.files:
        return submission, imported
    if merit(as_in_jupyter := run(files)) >= merit(imported):
        return replace(submission, files=files), as_in_jupyter
    return submission, run(submission.files)


def _as_in_jupyter(data: bytes) -> bytes:
    if not is_notebook(data):
        return data
    return _GUARD.sub(lambda line: re.sub(rb"(?<![\w.])__name__\b", b'"__main__"', line[0]), data)
