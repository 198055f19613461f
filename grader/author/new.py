"""Making a new course or exercise, with a sample that already passes `grader verify`."""

import keyword
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from grader.author.build import write_diagnoses, write_starter
from grader.base.errors import UserError
from grader.base.files import read_tree, write_tree
from grader.course.course import Course
from grader.course.exercise import Exercise

SAMPLE = "leap_years"
_TEMPLATE = Path(__file__).with_name("templates") / "exercise"
# A student's file of one of these names would hide that module, or be hidden by it.
_TAKEN = {*sys.stdlib_module_names, "check", "checks", "conftest", "grader", "pytest"}


def is_course(folder: Path) -> bool:
    return (folder / "solutions").is_dir()


def new_course(folder: Path) -> Exercise:
    """Make a course with one sample exercise, and return that."""
    if is_course(folder):
        raise UserError(
            f"{folder} is a course already. Add to it with: grader new exercise NAME --course DIR"
        )
    return new_exercise(folder, SAMPLE)


def new_exercise(course: Path, name: str) -> Exercise:
    """Write and build an exercise, making `course` first if it is not one yet."""
    with room_for(course, name) as folder:
        write_tree(folder, _files(name, next_place(Course.open(course))))
        exercise = Course.open(course).exercise(name)
        write_starter(exercise)
        write_diagnoses(exercise, jobs=1)
    return exercise


@contextmanager
def room_for(course: Path, name: str) -> Iterator[Path]:
    """The folder of a new exercise. It is removed if the work fails."""
    if not re.fullmatch("[A-Za-z0-9][A-Za-z0-9_-]{0,49}", name):
        raise UserError(
            f"{name!r} cannot name an exercise. Use up to 50 letters, digits, _ and -, "
            "as in word_count."
        )
    if course.exists() and not course.is_dir():
        raise UserError(f"{course} is a file. Name a folder for the course.")
    folders = [course / "solutions" / name, course / "starter" / name]
    beside = (other for folder in folders for other in folder.parent.glob("*"))
    if taken := [str(other) for other in beside if other.name.casefold() == name.casefold()]:
        too = "".join(f", and so does {other}" for other in taken[1:])
        raise UserError(
            f"{taken[0]} exists already{too}. Choose another name, or remove "
            f"{'them' if too else 'it'}."
        )

    parts = [course / part for part in ("solutions", "starter", "datasets")]
    made = [path for path in (*parts, course, *course.parents) if not path.exists()]
    for part in parts:
        part.mkdir(parents=True, exist_ok=True)
    try:
        yield folders[0]
    except BaseException:
        for folder in folders:
            shutil.rmtree(folder, ignore_errors=True)
        for folder in made:
            with suppress(OSError):
                folder.rmdir()
        raise


def next_place(course: Course) -> int:
    try:
        return 1 + max((exercise.manifest.order for exercise in course.exercises()), default=0)
    except UserError:  # another exercise is half written
        return 1 + len(course.exercise_names())


def _files(name: str, order: int) -> dict[str, bytes]:
    module = name.lower().replace("-", "_")
    if module in _TAKEN or keyword.iskeyword(module) or re.match(r"\d|test_|.*_test$", module):
        module = f"my_{module.removesuffix('_test')}"
    title = re.sub("[-_]+", " ", name).strip().capitalize()
    values = {"MODULE": module, "TITLE": title, "ORDER": str(order)}

    def fill(text: str) -> str:
        return re.sub(r"@([A-Z]+)@", lambda found: values[found[1]], text)

    return {
        fill(file).removesuffix(".in"): fill(data.decode("utf-8")).encode("utf-8")
        for file, data in read_tree(_TEMPLATE).items()
    }
