"""What a judge sets up once and uses for every submission: sandboxes and the dataset."""

import re
import time
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from typing import Any

from grader.base.errors import UserError
from grader.course.core_rows import load_core_rows
from grader.course.course import Course
from grader.course.exercise import Exercise
from grader.judge.session.options import Options
from grader.sandbox import scratch
from grader.sandbox.confinement import Confinement
from grader.sandbox.process import Sandbox
from grader.sandbox.scratch import own_folder


class JudgeResources:
    def __init__(self, exercise: Exercise, options: Options) -> None:
        self.exercise, self.options = exercise, options
        self.core_rows = load_core_rows(exercise.folder) if exercise.course else None
        self.confinement = Confinement.choose(options.sandbox)
        self.home = own_folder()
        self._sandboxes: list[Sandbox] = []
        # In a thread, so that it is unpacked while pytest starts.
        self.dataset = ThreadPoolExecutor(1).submit(self._load_dataset)
        try:
            self.for_checks = self._sandbox(pytest=False)
            self.for_second_process = self._sandbox(pytest=False) if options.whole_dataset else None
            self.for_tests = self._sandbox(pytest=True) if exercise.manifest.tests else None
        except BaseException:
            self.close()
            raise

    def take_lacked(self) -> tuple[str, ...]:
        """What student code has needed since the last call, and the sandbox does not have."""
        found = {lack for sandbox in self._sandboxes for lack in sandbox.lacked}
        for sandbox in self._sandboxes:
            sandbox.lacked.clear()
        return tuple(sorted(found))

    def close(self) -> None:
        while self._sandboxes:
            self._sandboxes.pop().close()
        # In mid-job, the thread that runs the checks may be clearing a scratch folder just now.
        for _ in range(5):
            scratch.remove(self.home)
            if not self.home.exists():
                break
            time.sleep(0.05)

    def _load_dataset(self) -> Any:
        course, name, options = self.exercise.course, self.exercise.manifest.dataset, self.options
        if options.practice or not (course and name):
            return None
        try:
            return Course(course).dataset(name).load(options.dataset, options.full)
        except ValueError as error:
            raise UserError(str(error)) from error

    def _optional_packages(self) -> list[str]:
        suite = self.exercise.manifest.suite
        wanted = suite.optional_packages if suite and not self.confinement.guest else ()
        return [name for name in wanted if next(iter(metadata.distributions(name=name)), None)]

    def _imported_by_cells(self) -> list[str]:
        """A notebook's libraries take longer to import than its code takes to run."""
        exercise = self.exercise
        files = (exercise.folder / name for name in exercise.by_cells if exercise.course)
        text = "\n".join(path.read_text(encoding="utf-8") for path in files)
        return re.findall(r"(?m)^(?:import|from) +(\w[\w.]*)", text)

    def _sandbox(self, pytest: bool) -> Sandbox:
        exercise, manifest = self.exercise, self.exercise.manifest
        secrets = [exercise.folder] if exercise.course else []
        self._sandboxes.append(
            Sandbox(
                self.confinement,
                manifest.limits,
                self.home,
                secrets,
                [*manifest.packages, *self._optional_packages()],
                pytest,
                forbid=() if pytest else manifest.forbid or (),
                given=list(exercise.fixed),
                preload=() if pytest else self._imported_by_cells(),
            )
        )
        return self._sandboxes[-1]
