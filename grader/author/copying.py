"""Making one's own copy of a bundled exercise."""

from pathlib import Path

from grader.author.build import write_starter
from grader.author.new import room_for
from grader.base.errors import UserError
from grader.base.files import read_tree, write_tree
from grader.course.course import Course
from grader.course.exercise import Exercise, text_digest


def copy_exercise(name: str, course: Path) -> list[Exercise]:
    """Copy it with its datasets. Return it, after any exercise that it borrows code from."""
    original, copied = Course.open().exercise(name), []
    files = original.course_files()
    datasets = {path: data for path, data in files.items() if path.startswith("datasets/")}
    for path, data in datasets.items():
        if (course / path).exists() and text_digest((course / path).read_bytes()) != text_digest(
            data
        ):
            raise UserError(f"{course / path} exists already, and differs. Rename it.")
    with room_for(course, name) as folder:
        for other in {path.split("/")[1] for path in files.keys() - datasets.keys()} - {name}:
            if not (course / "solutions" / other).exists():
                copied += copy_exercise(other, course)
        write_tree(folder, read_tree(original.folder))
        write_tree(course, datasets)
        exercise = Course.open(course).exercise(name)
        write_starter(exercise)
    return [*copied, exercise]
