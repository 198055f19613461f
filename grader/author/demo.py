"""An invented term to try things on. The students' work is made from the bundled solutions."""

import re
from datetime import date, timedelta
from pathlib import Path

from msgspec import Struct

from grader.base.errors import UserError
from grader.base.files import read_tree, write_tree
from grader.base.tomlfile import load_toml
from grader.course.course import Course
from grader.course.mistakes import Mistake, load_mistakes, make_mistake
from grader.course.settings import FILE

_RECIPE = "work.toml"


class _Work(Struct, forbid_unknown_fields=True):
    exercise: str
    sender: str = ""
    time: str = ""
    solution: str = ""  # one of the correct ones; empty for the reference
    mistake: str = ""  # a known one
    edit: tuple[str, str] | None = None
    rename: dict[str, str] = {}


class _Recipe(Struct):
    middle: date
    sample: _Work
    work: list[_Work]


def write_demo(folder: Path, today: date | None = None) -> list[str]:
    """Write settings, class lists and a download for each exercise. Return the exercises.

    With `today`, the dates move so that the term is under way, and all work is in already.
    """
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} is not an empty folder. Name a new one.")
    course = Course.open()
    source = course.folder / "examples" / "term"
    files = {name: data for name, data in read_tree(source).items() if name != _RECIPE}
    recipe = load_toml(source / _RECIPE, _Recipe)
    if today:
        shift = today - recipe.middle
        files[FILE] = _moved(files[FILE].decode("utf-8"), shift, date.max).encode("utf-8")
        for work in recipe.work:
            work.time = _moved(work.time, shift, today - timedelta(days=2))
    for work in recipe.work:
        # As Blackboard names them, since its names carry the time.
        start = f"{work.exercise}_{work.sender}_attempt_{re.sub('[ :]', '-', work.time)}-00"
        own = _files(course, work).items()
        files |= {f"downloads/{work.exercise}/{start}_{name}": data for name, data in own}
    write_tree(folder, files)
    return list(dict.fromkeys(work.exercise for work in recipe.work))


def sample_work() -> tuple[str, dict[str, bytes]]:
    """An exercise of the invented term, and files with one slip in them."""
    course = Course.open()
    sample = load_toml(course.folder / "examples" / "term" / _RECIPE, _Recipe).sample
    return sample.exercise, _files(course, sample)


def _moved(text: str, shift: timedelta, latest: date) -> str:
    def move(found: re.Match[str]) -> str:
        return min(date.fromisoformat(found[0]) + shift, latest).isoformat()

    return re.sub(r"\d{4}-\d\d-\d\d", move, text)


def _files(course: Course, work: _Work) -> dict[str, bytes]:
    exercise = course.exercise(work.exercise)
    files = exercise.authors_solutions()[work.solution] if work.solution else exercise.reference()
    known = {mistake.id: mistake for mistake in load_mistakes(exercise).mistake}
    if work.mistake:
        files = make_mistake(exercise, known[work.mistake], work.solution)
    if work.edit:
        new = Mistake("", "", (work.edit,), elsewhere={work.solution: (work.edit,)})
        files = make_mistake(exercise, new, work.solution)
    main = exercise.solution_files[0]
    text = re.sub(r"\w+", lambda word: work.rename.get(word[0], word[0]), files[main].decode())
    return files | {main: text.encode()}
