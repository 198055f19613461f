"""Grading: a submission goes to a judge, and its verdicts come back as a `Result`."""

import hashlib
import logging
import platform
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property

from msgspec.structs import replace

from grader.base.errors import GraderError, UserError
from grader.base.installation import PACKAGE, VERSION
from grader.course.exercise import Exercise
from grader.grading.cells import in_cells
from grader.grading.environment import with_attention
from grader.grading.explaining import Explaining
from grader.grading.main_blocks import best_run
from grader.grading.scoring import ungraded
from grader.intake.submission import Submission
from grader.judge.process.client import Judge
from grader.judge.process.pool import JudgePool
from grader.judge.session.messages import Job, JobResult, Suite
from grader.judge.session.options import Options
from grader.sandbox.process import OTHER_SANDBOXES
from grader.scores.result import Person, Result
from grader.text import printable

log = logging.getLogger(__name__)

_GRADING = ("base", "course", "grading", "judge", "sandbox")
_NO_FILES = Submission({})
Progress = Callable[[int, int], None]


class Grader:
    """Grades submissions of one exercise, from any number of threads. Use it in a `with`."""

    def __init__(
        self, exercise: Exercise, options: Options | None = None, jobs: int | None = None
    ) -> None:
        self.exercise, self.options = exercise, options or Options()
        if self.options.whole_dataset and not exercise.manifest.dataset:
            raise UserError(f"{exercise.name} has no dataset. Leave out --full and --dataset.")
        self.pool = JudgePool(exercise, self.options, jobs)
        self.jobs = self.pool.size
        self._explaining = Explaining(exercise, self.options)

    def __enter__(self) -> "Grader":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self.pool.close()

    def check_reference(self) -> None:
        """Raise `GraderError` unless the reference solution gets full marks."""
        self.pool.start(self.jobs)
        result = self.result(*self._reference)
        if result.points < result.max_points:
            failed = next(check for check in result.checks if check.status != "passed")
            _require_nothing_lacked(result, self._reference[1], "The reference solution")
            cause = result.problem or self._reference[1].verdicts[failed.id].failure
            raise GraderError(
                f"The reference solution of {self.exercise.name} earns {result.points} of "
                f"{result.max_points} points, so nobody was graded. Fix the exercise; "
                f"`grader verify {self.exercise.name}` shows more. It fails {failed.id}:\n"
                f"{cause.as_text() if cause else ''}"
            )

    def grade(
        self,
        submission: Submission,
        person: Person,
        progress: Progress | None = None,
        locate: bool | None = None,
    ) -> Result:
        """Run the checks. A fault of the grader gives the status `grader_error`, not a zero.

        `locate` says whether to search for the wrong line this once, whatever the options say.
        """
        locate = self.options.locate if locate is None else locate
        try:
            result = self._grade(submission, progress, locate)
        except GraderError as fault:
            reason = "The grader had a fault of its own. Your work has not been graded yet."
            if isinstance(fault, _Lacked):
                reason = "The grader's sandbox cannot run this work. It has not been graded yet."
            failed = ungraded(self.exercise, person, "grader_error", reason, printable(str(fault)))
            return replace(failed, files=submission.hashes(), versions=versions())
        if not self.options.practice:
            result = with_attention(result, self.exercise, submission)
        result = in_cells(result, submission)
        return replace(result, student=person, files=submission.hashes())

    def grade_all(self, work: Iterable[tuple[Submission, Person]]) -> Iterator[Result]:
        """Grade on all cores. Results come in the order in which they finish."""
        return self.pool.each(lambda item: self.grade(*item), work)

    def run(self, job: Job, progress: Progress | None = None) -> tuple[Suite, JobResult]:
        with self.pool.judge() as judge:
            return judge.suite, judge.run(job, progress)

    def result(
        self,
        suite: Suite,
        outcome: JobResult,
        submission: Submission = _NO_FILES,
        judge: Judge | None = None,
        locate: bool = False,
    ) -> Result:
        """With the `judge` that has just graded the submission, its causes get more evidence."""
        blank = ungraded(self.exercise, Person(""))
        notes, protections = submission.notes, suite.protections
        blank = replace(blank, notes=notes, versions=versions(), protections=protections)
        return self._explaining.result(blank, suite, outcome, submission.files, judge, locate)

    def _grade(self, submission: Submission, progress: Progress | None, locate: bool) -> Result:
        outcome = None
        try:
            with self.pool.judge() as judge:
                suite = judge.suite
                submission, outcome = best_run(
                    submission, suite, lambda files: judge.run(Job(files), progress)
                )
                result = self.result(suite, outcome, submission, judge, locate)
        except GraderError as fault:
            if outcome is None:
                raise
            # The checks have run, so a fault while explaining them costs no grade.
            log.info("No evidence on the causes: %s", fault)
            result = self.result(suite, outcome, submission)
        _require_nothing_lacked(result, outcome, "This work")
        self._require_checks_work(outcome)
        return result

    @cached_property
    def _reference(self) -> tuple[Suite, JobResult]:
        return self.run(Job(self.exercise.reference()))

    def _require_checks_work(self, outcome: JobResult) -> None:
        """A check that raised an error counts as failed only if the reference passes it."""
        for name, verdict in outcome.verdicts.items():
            if verdict.check_raised and self.exercise.course:
                theirs = self._reference[1].verdicts.get(name)
                if not theirs or theirs.status != "passed":
                    raise GraderError(f"The check {name} raises an error even on the reference.")


class _Lacked(GraderError):
    pass


def _require_nothing_lacked(result: Result, outcome: JobResult, what: str) -> None:
    """Points that may have been lost to the sandbox are no grade."""
    if outcome.lacked and result.points < result.max_points:
        raise _Lacked(
            f"{what} uses {' and '.join(outcome.lacked)}, which the WebAssembly sandbox does not "
            f"have. So it was not graded. {OTHER_SANDBOXES}"
        )


def grading_key(exercise: Exercise, options: Options) -> str:
    """A hash of all that a grade depends on, except for the submission."""
    dataset = hashlib.sha256(options.dataset.read_bytes()).hexdigest() if options.dataset else None
    tools = (_grading_digest(), versions()["python"], versions()["pytest"])
    parts = (exercise.digest, replace(options, dataset=None), dataset, tools)
    return hashlib.sha256(repr(parts).encode("utf-8")).hexdigest()


@cache
def _grading_digest() -> str:
    """A hash of the code that takes part in grading, without its comments."""
    files = (path for part in _GRADING for path in sorted((PACKAGE / part).rglob("*.py")))
    source = b"\n".join(path.read_bytes() for path in files)
    lines = (line.partition(b"  # ")[0].rstrip() for line in source.splitlines())
    code = (line for line in lines if line and not line.startswith(b"#"))
    return hashlib.sha256(b"\n".join(code)).hexdigest()


@cache
def engine_digest() -> str:
    """A hash of the grader's own source, which tells two builds of one version apart."""
    files = (
        path for path in sorted(PACKAGE.rglob("*.py")) if PACKAGE / "bundled" not in path.parents
    )
    source = b"".join(path.read_bytes().replace(b"\r\n", b"\n") for path in files)
    return hashlib.sha256(source).hexdigest()


@cache
def versions() -> dict[str, str]:
    from importlib import metadata  # slow to import, so left until a judge has been started

    return {
        "grader": VERSION,
        "python": platform.python_version(),
        "pytest": metadata.version("pytest"),
    }
