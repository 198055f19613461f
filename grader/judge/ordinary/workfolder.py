"""The folder in which ordinary tests run: a copy of `checks/`, out of the student's reach."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from grader.base.files import write_tree
from grader.course.exercise import Exercise
from grader.course.suite import Adopted

TEMPORARY = "tmp"  # holds pytest's `tmp_path`, and what `tempfile` makes


class WorkFolder:
    def __init__(self, exercise: Exercise, path: Path) -> None:
        self.path, self._exercise = path, exercise
        path.mkdir(mode=0o700)  # without Landlock, only this keeps the student's user out
        self.suite = exercise.manifest.suite or Adopted(())
        self.files = self.suite.moved_to(path, exercise.files_of_tests())
        # By each path at which the tests may find it: the name of a file to hand in.
        placed = [exercise.placed_for_tests({name: b""}) for name in exercise.solution_files]
        self.handed_in = {
            str(path / place): name
            for name, places in zip(exercise.solution_files, placed, strict=True)
            for place in places
        }
        self.copy_at: Path | None = None  # a folder in which a test has those files too
        self._stamps: dict[str, tuple[int, int]] = {}

    def file_at(self, path: object) -> str | None:
        """The name of the file to hand in that lies there."""
        if not isinstance(path, str | Path):
            return None
        full = Path(os.path.abspath(path))
        if self.copy_at and full.is_relative_to(self.copy_at):
            full = self.path / full.relative_to(self.copy_at)
        return self.handed_in.get(str(full))

    def may_run(self, path: str) -> bool:
        """In the judge. Beside copies of the student's files, only the instructor's own may."""
        if self.copy_at and path.startswith(str(self.copy_at)) and os.path.isfile(path):
            return not self.file_at(path) and Path(path).read_bytes() in self.files.values()
        return not self.file_at(path)

    def reset(self, submission: Mapping[str, bytes]) -> None:
        """Undo what the last run did. The files to hand in are there to be read, never run."""
        handed_in = {n: submission[n] for n in self._exercise.manifest.submit if n in submission}
        for folder, folders, files in os.walk(self.path, topdown=False):
            for path in (Path(folder, name) for name in files if "__pycache__" not in folder):
                if self._stamps.get(path.relative_to(self.path).as_posix()) != _stamp(path):
                    path.unlink()
            for path in (Path(folder, name) for name in folders):
                if path.is_symlink():
                    path.unlink()
                elif not any(path.iterdir()):
                    shutil.rmtree(path, ignore_errors=True)
        missing = {n: data for n, data in self.files.items() if not (self.path / n).exists()}
        write_tree(self.path, missing)
        self._stamps |= {name: _stamp(self.path / name) for name in missing}
        placed = self.suite.with_notebooks(self._exercise.placed_for_tests(handed_in))
        write_tree(self.path, placed)
        for name, data in placed.items():
            if data.startswith(b"#!"):  # a test may ask whether it can be started as ./name.py
                (self.path / name).chmod(0o700)
        for name in (TEMPORARY, self.suite.start):
            (self.path / name).mkdir(parents=True, exist_ok=True)


def _stamp(path: Path) -> tuple[int, int]:
    info = path.lstat()
    return info.st_size, info.st_mtime_ns
