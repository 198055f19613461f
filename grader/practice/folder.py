"""Where a student works: which exercise a folder is for, and which files in it are checked."""

import contextlib
import os
import re
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from grader.base.errors import Refused, UserError
from grader.course.course import Course
from grader.course.exercise import PUBLIC_MANIFEST, Exercise, read_public_manifest, text_digest
from grader.course.settings import load_settings, read_settings
from grader.course.starter import STYLE_FILE
from grader.intake.submission import Submission, prepare
from grader.intake.upload import ARCHIVE, Entry, file_entry, folder_entries, gather, is_junk
from grader.practice.command import own_command
from grader.practice.warnings import grading_warnings
from grader.scores.rules import StylePolicy

_IMPORT = rb'(?m)(?:^|\\n|")[ \t]*((?:from|import) .{0,300})'  # in a Python file or a notebook


@dataclass(frozen=True)
class StudentFolder:
    folder: Path
    home: Path  # holds the public checks: mostly `folder` itself, or else a starter
    file: Path | None = None  # the one to check, where it was named
    course: Path | None = None

    @classmethod
    def find(cls, path: Path, course: Path | None = None) -> "StudentFolder":
        """Find the work from its folder, a file in it, or a folder just above or below it."""
        path = path.resolve()
        folder, file = (path, None) if path.is_dir() else (path.parent, path)
        files = [file] if file else _loose_files(folder)
        if home := next(filter(_is_started, [folder, *folder.parents[:2]]), None):
            exercise = Exercise.from_student_folder(home)
            is_usual = home == folder and (not file or file.name in exercise.to_hand_in)
            if is_usual or not _accepts(exercise, files):
                return cls(home, home, None, course)
            return cls(folder, home, file, course)  # another version of the work
        if recognised := _recognise(path, files, course):
            return cls(folder, recognised.starter_folder, file, course)
        near = [found.parents[1] for found in sorted(folder.glob(f"*/{PUBLIC_MANIFEST}"))]
        if len(near) == 1 and not file:
            return cls(near[0], near[0], None, course)
        if near and not file:
            names = ", ".join(found.name for found in near)
            raise UserError(f"There are several exercises here: {names}. Go into one of them.")
        raise UserError(
            f"There is no exercise in {path}. Go to the folder with your work, or begin with "
            f"`{own_command()} start EXERCISE`."
        )

    def exercise(self) -> Exercise:
        return Exercise.from_student_folder(self.home)

    def entries(self) -> list[Entry]:
        """What would be handed in."""
        if self.file:
            return self._with_helpers(self.file)
        return list(folder_entries(self.folder))

    def submission(self, exercise: Exercise) -> Submission:
        """The work as grading would read it, with warnings. Raises `Refused` if there is none."""
        try:
            submission = prepare(exercise, gather(self.entries()))
        except Refused as refusal:
            # Clutter, such as an older copy, is no reason to leave the real files unchecked.
            main = self.folder / exercise.name_for(exercise.solution_files[0])
            if self.file or not main.is_file():
                raise
            submission = prepare(exercise, gather(self._with_helpers(main)))
            warning = (
                f"Only {' and '.join(exercise.to_hand_in)} in this folder was checked. "
                f"The folder as a whole could not be handed in: {refusal}"
            )
            submission = replace(submission, notes=(*submission.notes, warning))
        warnings = self._given_warnings() + grading_warnings(exercise, submission)
        warnings += [
            f"{notebook.name} was checked as it was last saved. Save it before each check."
            for notebook in submission.notebooks.values()
        ]
        return replace(submission, notes=(*submission.notes, *warnings))

    def style_policy(self) -> StylePolicy:
        shipped = self.home / STYLE_FILE
        return (read_settings(shipped) if shipped.is_file() else load_settings(self.course)).style

    def _with_helpers(self, main: Path) -> list[Entry]:
        """One file, the other required files, and the modules beside them that they import."""
        exercise = self.exercise()
        files = [main]
        if not ARCHIVE.search(main.name):
            # Under another name, it stands for the solution.
            solutions = [*map(exercise.name_for, exercise.solution_files)]
            replaced = [] if main.name in exercise.to_hand_in else solutions
            files += [self.folder / n for n in exercise.to_hand_in if n not in replaced]
            files = [path for path in dict.fromkeys(files) if path.is_file()]
            unread = list(files)
            while unread:
                file = unread.pop()
                imports = b" ".join(re.findall(_IMPORT, file.read_bytes()))
                words = re.findall(r"\w+", imports.decode("utf-8", "replace"))
                modules = (self.folder / f"{word}.py" for word in dict.fromkeys(words))
                new = [path for path in modules if path not in files and os.path.isfile(path)]
                files += new
                unread += new
        return [file_entry(f.resolve(), f.relative_to(self.folder).as_posix()) for f in files]

    def _given_warnings(self) -> list[str]:
        warnings = []
        for name, digest in read_public_manifest(self.home).given.items():
            path = self.folder / name
            if path.is_file() and text_digest(path.read_bytes()) != digest:
                warnings.append(
                    f"You have changed {name}. Grading uses the original, so your code must not "
                    "rely on the change."
                )
            elif not path.is_file() and self.home == self.folder:
                warnings.append(f"{name} is missing. Copy it from the starter again.")
        return warnings


def _is_started(folder: Path) -> bool:
    return (folder / PUBLIC_MANIFEST).is_file()


def _loose_files(folder: Path) -> list[Path]:
    paths = (path for path in sorted(folder.iterdir()) if not is_junk(path.name))
    return [path for path in paths if re.search(r"(?i)\.i?py", path.name) and path.is_file()]


def _recognise(path: Path, files: list[Path], course: Path | None) -> Exercise | None:
    """The course's exercise that asks for these files."""
    try:
        exercises = Course.open(course).exercises()
    except UserError:
        if course:
            raise
        raise UserError(
            f"{path} has no {PUBLIC_MANIFEST}. Go to the folder that you unpacked, or copy its "
            "`checks` folder from the download again."
        ) from None
    names = {file.name for file in files}
    found = [exercise for exercise in exercises if names & set(exercise.to_hand_in)]
    found = found or [exercise for exercise in exercises if _accepts(exercise, files)]
    if len(found) > 1:
        raise UserError(
            f"{path} has work for {' and '.join(exercise.name for exercise in found)}. "
            f"Name the file to check, or give each a folder with `{own_command()} start EXERCISE`."
        )
    return found[0] if found else None


def _accepts(exercise: Exercise, files: list[Path]) -> bool:
    with contextlib.suppress(Refused):
        return bool(prepare(exercise, gather(file_entry(path, path.name) for path in files)))
    return False
