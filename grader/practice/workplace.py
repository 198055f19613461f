"""Where a student works: which exercise a folder is for, and which files in it are checked."""

import contextlib
import json
from dataclasses import dataclass
from pathlib import Path

from msgspec import to_builtins
from msgspec.structs import replace

from grader.course import Course
from grader.errors import Refused, UserError
from grader.exercise import PUBLIC_MANIFEST, Exercise, read_public_manifest, text_digest
from grader.intake.submission import Submission, prepare
from grader.intake.upload import Entry, file_entry, folder_entries, gather, is_junk
from grader.policy.rules import StylePolicy
from grader.practice.command import own_command
from grader.settings import FORMAT, load_settings, read_settings

STYLE_FILE = "checks/style.toml"


@dataclass(frozen=True)
class Workplace:
    folder: Path
    home: Path  # holds the public checks: `folder` itself, or the course's starter
    file: Path | None = None  # the one to check, where it was named
    course: Path | None = None

    @classmethod
    def find(cls, path: Path, course: Path | None = None) -> "Workplace":
        """Make sense of a folder, of a file in it, or of a folder just above or below it."""
        path = path.resolve()
        folder, file = (path, None) if path.is_dir() else (path.parent, path)
        if file and _is_started(folder):
            exercise = Exercise.from_student_folder(folder)
            is_part = file.name in exercise.manifest.submit or not _accepts(exercise, [file])
            return cls(folder, folder, None if is_part else file, course)
        if _is_started(folder):
            return cls(folder, folder, None, course)
        above = [parent for parent in folder.parents[:2] if _is_started(parent)]
        if not above and (recognised := _recognise(folder, file, course)):
            return cls(folder, recognised.starter_folder, file, course)
        near = above[:1] or [p.parents[1] for p in sorted(folder.glob(f"*/{PUBLIC_MANIFEST}"))]
        if len(near) == 1 and (above or not file):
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
            return self._with_companions([self.file])
        return list(folder_entries(self.folder))

    def submission(self, exercise: Exercise) -> Submission:
        """The work as grading would read it, with warnings. Raises `Refused` if there is none."""
        try:
            submission = prepare(exercise, gather(self.entries()))
        except Refused as refusal:
            # Clutter, such as an older copy, is no reason to leave the real files unchecked.
            required = [self.folder / name for name in exercise.solution_files]
            if self.file or not all(path.is_file() for path in required):
                raise
            submission = prepare(exercise, gather(self._with_companions(required)))
            warning = (
                f"Only {' and '.join(exercise.manifest.submit)} in this folder was checked. "
                f"The folder as a whole could not be handed in: {refusal}"
            )
            submission = replace(submission, notes=(*submission.notes, warning))
        return replace(submission, notes=(*submission.notes, *self._given_warnings()))

    def style_policy(self) -> StylePolicy:
        shipped = self.home / STYLE_FILE
        return (read_settings(shipped) if shipped.is_file() else load_settings(self.course)).style

    def _with_companions(self, files: list[Path]) -> list[Entry]:
        """These files, with the other required ones and the files that any of them mention."""
        exercise = self.exercise()
        if files[0].suffix.lower() != ".zip":
            tests = exercise.manifest.tests
            wanted = exercise.manifest.submit if files[0].name in exercise.manifest.submit else ()
            others = [self.folder / name for name in (*wanted, *([tests.file] if tests else []))]
            files = [path for path in dict.fromkeys(files + others) if path.is_file()]
            beside = [p for p in sorted(self.folder.glob("*.py")) if p.is_file()]
            for file in files:  # grows as it is read
                text = file.read_bytes()
                lines = b" ".join(line for line in text.splitlines() if b"import" in line)
                words = lines.decode("utf-8", "replace").replace(",", " ").split()
                files += [path for path in beside if path.stem in words and path not in files]
        return [
            file_entry(path.resolve(), path.relative_to(self.folder).as_posix())
            for path in files
            if path.is_file()
        ]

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


def style_files(policy: StylePolicy) -> dict[str, bytes]:
    """What tells a student's folder of the course's style rules, unless those are the default."""
    if policy == StylePolicy():
        return {}
    return {STYLE_FILE: settings_text(style=policy).encode("utf-8")}


def settings_text(**tables: object) -> str:
    """A `course.toml` with only these tables."""
    lines = [f"format = {FORMAT}"]
    for name, table in tables.items():
        lines += ["", f"[{name}]"]
        lines += [f"{key} = {json.dumps(value)}" for key, value in to_builtins(table).items()]
    return "\n".join(lines) + "\n"


def _is_started(folder: Path) -> bool:
    return (folder / PUBLIC_MANIFEST).is_file()


def _recognise(folder: Path, file: Path | None, course: Path | None) -> Exercise | None:
    """The course's exercise that asks for these files."""
    try:
        exercises = Course.open(course).exercises()
    except UserError:
        if course:
            raise
        raise UserError(
            f"{folder} has no {PUBLIC_MANIFEST}. Go to the folder that you unpacked, or copy its "
            "`checks` folder from the download again."
        ) from None
    loose = [p for p in folder.glob("*") if ".py" in p.name.lower() and not is_junk(p.name)]
    files = [file] if file else [path for path in loose if path.is_file()]
    names = {path.name for path in files}
    found = [exercise for exercise in exercises if names & set(exercise.manifest.submit)]
    found = found or [exercise for exercise in exercises if _accepts(exercise, files)]
    if len(found) > 1:
        raise UserError(
            f"{file or folder} has work for {' and '.join(exercise.name for exercise in found)}. "
            f"Name the file to check, or give each a folder with `{own_command()} start EXERCISE`."
        )
    return found[0] if found else None


def _accepts(exercise: Exercise, files: list[Path]) -> bool:
    with contextlib.suppress(Refused):
        return bool(prepare(exercise, gather(file_entry(path, path.name) for path in files)))
    return False
