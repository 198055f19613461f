"""What a judge sets up once and uses for every submission: sandboxes and a temporary folder."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from grader.exercise import Exercise
from grader.judge.session import Session
from grader.options import Options
from grader.sandbox import scratch
from grader.sandbox.confinement import Confinement
from grader.sandbox.process import Sandbox

# Of `total_seconds`, kept for the student's own tests however the checks went.
_TESTS_SHARE = 0.3


class Bench:
    def __init__(self, exercise: Exercise, options: Options) -> None:
        self.exercise, self.options = exercise, options
        self.confinement = Confinement.choose(options.sandbox)
        self._home = Path(tempfile.mkdtemp(prefix="grader-")).resolve()
        self._sandboxes: list[Sandbox] = []
        try:
            self._for_checks = self._sandbox(pytest=False)
            self.for_tests = self._sandbox(pytest=True) if exercise.manifest.tests else None
        except BaseException:
            self.close()
            raise

    def session(
        self, files: dict[str, bytes], progress: Callable[[int, int], None] = lambda *_: None
    ) -> Session:
        manifest = self.exercise.manifest
        seconds = manifest.limits.total_seconds * (1 - _TESTS_SHARE if manifest.tests else 1)
        extra = manifest.limits.full_seconds if self.options.full or self.options.dataset else 0
        return Session(self.exercise, self._for_checks, files, seconds, extra, progress)

    def close(self) -> None:
        while self._sandboxes:
            self._sandboxes.pop().close()
        scratch.remove(self._home)

    def _sandbox(self, pytest: bool) -> Sandbox:
        exercise, manifest = self.exercise, self.exercise.manifest
        secrets = [exercise.folder] if exercise.course else []
        self._sandboxes.append(
            Sandbox(
                self.confinement, manifest.limits, self._home, secrets, manifest.packages, pytest
            )
        )
        return self._sandboxes[-1]
