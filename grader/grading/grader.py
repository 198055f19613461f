"""Grading: a submission goes to a judge, and its verdicts come back as a `Result`."""

import hashlib
import platform
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property

from msgspec.structs import replace

from grader.base.errors import GraderError, UserError
from grader.base.installation import PACKAGE, VERSION
from grader.base.text import printable
from grader.course.exercise import Exercise
from grader.course.mistakes import load_mistakes
from grader.grading import diagnosis
from grader.grading.scoring import score, ungraded
from grader.intake.submission import Submission
from grader.judge.process.pool import JudgePool
from grader.judge.session.messages import Job, JobResult, Suite
from grader.judge.session.options import Options
from grader.scores.result import Diagnosis, Person, Result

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
        if result.points != result.max_points:
            failed = next(check for check in result.checks if check.status != "passed")
            cause = result.problem or self._reference[1].verdicts[failed.id].failure
            raise GraderError(
                f"The reference solution of {self.exercise.name} earns {result.points} of "
                f"{result.max_points} points, so nobody was graded. Fix the exercise; "
                f"`grader verify {self.exercise.name}` shows more. It fails {failed.id}:\n"
                f"{cause.as_text() if cause else ''}"
            )

    def grade(
        self, submission: Submission, person: Person, progress: Progress | None = None
    ) -> Result:
        """Run the checks. A fault of the grader gives the status `grader_error`, not a zero."""
        try:
            suite, outcome = self.run(Job(submission.files), progress)
            self._require_checks_work(outcome)
        except GraderError as fault:
            reason = "The grader had a fault of its own. Your work has not been graded yet."
            failed = ungraded(self.exercise, person, "grader_error", reason, printable(str(fault)))
            return replace(failed, files=submission.hashes(), versions=versions())
        result = self.result(suite, outcome, submission.notes)
        return replace(result, student=person, files=submission.hashes())

    def grade_all(self, work: Iterable[tuple[Submission, Person]]) -> Iterator[Result]:
        """Grade on all cores. Results come in the order in which they finish."""
        return self.pool.each(lambda item: self.grade(*item), work)

    def run(self, job: Job, progress: Progress | None = None) -> tuple[Suite, JobResult]:
        with self.pool.judge() as judge:
            return judge.suite, judge.run(job, progress)

    def result(self, suite: Suite, outcome: JobResult, notes: tuple[str, ...] = ()) -> Result:
        blank = ungraded(self.exercise, Person(""))
        blank = replace(blank, notes=notes, versions=versions(), protections=suite.protections)
        signature = diagnosis.signature(suite.checks, outcome.verdicts)
        categories = {check.id: check.category for check in suite.checks}
        found = diagnosis.diagnose(signature, self._signatures, categories) if signature else []
        told = {Diagnosis(name, self._explanations[name]): self._signatures[name] for name in found}
        return score(blank, suite.checks, outcome, told, self.options.feedback)

    @cached_property
    def _reference(self) -> tuple[Suite, JobResult]:
        return self.run(Job(self.exercise.reference()))

    @cached_property
    def _explanations(self) -> dict[str, str]:
        return {m.id: m.explanation for m in load_mistakes(self.exercise).mistake}

    @cached_property
    def _signatures(self) -> dict[str, diagnosis.Signature]:
        stored = diagnosis.load_signatures(self.exercise)
        return {name: stored[name] for name in self._explanations if name in stored}

    def _require_checks_work(self, outcome: JobResult) -> None:
        """A check that raised an error counts as failed only if the reference passes it."""
        for name, verdict in outcome.verdicts.items():
            if verdict.check_raised and self.exercise.course:
                theirs = self._reference[1].verdicts.get(name)
                if not theirs or theirs.status != "passed":
                    raise GraderError(f"The check {name} raises an error even on the reference.")


def grading_key(exercise: Exercise, options: Options) -> str:
    """A hash of all that a grade depends on, except for the submission."""
    dataset = hashlib.sha256(options.dataset.read_bytes()).hexdigest() if options.dataset else None
    parts = (exercise.digest, replace(options, dataset=None), dataset, engine_digest(), versions())
    return hashlib.sha256(repr(parts).encode("utf-8")).hexdigest()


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
