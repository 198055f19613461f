"""A course: a folder with `solutions/`, `starter/` and `datasets/`.

`datasets/<name>.py` holds all the code that depends on a dataset's format. The names of its data
files start with `<name>`. It defines two functions:

- `load(path, full)` returns the value of the `dataset` fixture. `path` is the `--dataset` file or
  `None`; `full` is `--full`. It is called once for each batch.
- `lines(count, category)` returns lines of text, without line ends, for `grader dataset`. Either
  argument may be `None`.

On bad input, both should raise `ValueError` with the cause and the fix. The module can import
`decode`, which turns a file's bytes into its text and encoding, and `one_line`, `plural`,
`printable` and `shorten`, from `grader.text`.
"""

import difflib
import importlib.util
import sys
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from grader.base.errors import UserError
from grader.base.installation import PACKAGE
from grader.course.exercise import Exercise


@dataclass(frozen=True)
class Course:
    folder: Path

    @classmethod
    def open(cls, folder: Path | None = None) -> "Course":
        """Open `folder`, or the bundled course."""
        if folder is None:
            folder = bundled_folder()
            if not (folder / "solutions").is_dir():
                raise UserError("This copy of the grader has no course. Name one with --course.")
        if not (folder / "solutions").is_dir():
            raise UserError(
                f"{folder} is not a course: it has no `solutions` folder. "
                "Name the folder that holds `solutions`, or make one with `grader new`."
            )
        return cls(folder.resolve())

    def exercise_names(self) -> list[str]:
        return sorted(path.parent.name for path in self.folder.glob("solutions/*/exercise.toml"))

    def exercises(self) -> list[Exercise]:
        """Every exercise, in teaching order."""
        found = [Exercise.from_course(self.folder, name) for name in self.exercise_names()]
        return sorted(found, key=lambda exercise: exercise.manifest.order)

    def exercise(self, name: str) -> Exercise:
        is_bundled = self.folder == bundled_folder().resolve()
        more = " That is the bundled course. Name your own with --course DIR." if is_bundled else ""
        _require(name, self.exercise_names(), "exercise", more)
        return Exercise.from_course(self.folder, name)

    def chosen(self, name: str | None) -> list[Exercise]:
        """The named exercise, or all of them."""
        return [self.exercise(name)] if name else self.exercises()

    def dataset_names(self) -> list[str]:
        return sorted(path.stem for path in self.folder.glob("datasets/[!_]*.py"))

    def dataset(self, name: str) -> ModuleType:
        """Import the course's code for a dataset, which alone knows its format."""
        _require(name, self.dataset_names(), "dataset")
        path = self.folder / "datasets" / f"{name}.py"
        spec = importlib.util.spec_from_file_location(f"dataset_{name}", path)
        assert spec and spec.loader
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module

    def dataset_lines(self, name: str | None, count: int | None, category: str | None) -> list[str]:
        """Lines of a dataset, by default of the course's only one."""
        names = self.dataset_names()
        if name is None and len(names) != 1:
            raise UserError(f"Name a dataset. The course has: {', '.join(names) or 'none'}.")
        try:
            return list(self.dataset(name or names[0]).lines(count, category))
        except ValueError as error:
            raise UserError(str(error)) from error


def bundled_folder() -> Path:
    """The course that comes with the grader: inside the wheel, or beside a checkout."""
    return PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent


def _require(name: str, known: list[str], noun: str, more: str = "") -> None:
    if name not in known:
        close = difflib.get_close_matches(name.lower(), known, n=1)
        fix = f"Did you mean {close[0]}?" if close else f"It has: {', '.join(known) or 'none'}."
        raise UserError(f"The course has no {noun} called {name!r}. {fix}{more}")
