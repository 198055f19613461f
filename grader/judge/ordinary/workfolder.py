"""The folder in which ordinary tests run: a copy of `checks/`, out of the student's reach."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from grader.base.files import read_tree, write_tree
from grader.course.exercise import Exercise

TEMPORARY = "tmp"  # holds pytest's `tmp_path`, and what `tempfile` makes


class WorkFolder:
    def __init__(self, exercise: Exercise, path: Path) -> None:
        self.path, self._exercise = path, exercise
        path.mkdir(mode=0o700)  # without Landlock, only this keeps the student's user out
        self._root = exercise.manifest.suite.root if exercise.manifest.suite else ""
        self._files = read_tree(exercise.folder / "checks") | self._placed(exercise.given)
        self._stamps: dict[str, tuple[int, int]] = {}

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
        missing = {n: data for n, data in self._files.items() if not (self.path / n).exists()}
        write_tree(self.path, missing | self._placed(handed_in))
        self._stamps |= {name: _stamp(self.path / name) for name in missing}
        (self.path / TEMPORARY).mkdir(parents=True, exist_ok=True)

    def _placed(self, files: Mapping[str, bytes]) -> dict[str, bytes]:
        return {**files, **{f"{self._root}/{n}": data for n, data in files.items() if self._root}}


def _stamp(path: Path) -> tuple[int, int]:
    info = path.lstat()
    return info.st_size, info.st_mtime_ns
