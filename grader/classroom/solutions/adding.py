"""Choosing the most different of a class's right programs, and writing them to `correct/`."""

import shutil
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from grader.author.learning import as_authored
from grader.base.files import write_tree
from grader.classroom.rules.sources import exercise_of
from grader.classroom.similar.shapes import shapes
from grader.classroom.solutions.unnamed import Names, stripped
from grader.classroom.terms import open_out
from grader.course.exercise import Exercise, class_solution_name
from grader.grading.grader import Grader
from grader.judge.session.messages import Job
from grader.judge.session.options import Options
from grader.record.record import Record
from grader.text import decode

MOST = 30  # from all classes together
Program = dict[str, str]  # by file


@dataclass
class Added:
    folder: Path
    right: int  # different programs that passed every check
    before: int  # in the folder, from classes
    new: int = 0
    left_out: dict[str, list[str]] = field(default_factory=dict)  # by the reason: students' ids


def add_solutions(out: Path, course: Path | None) -> Added:
    with open_out(out) as record:
        exercise = as_authored(exercise_of(record, course))
        work = dict(_right_work(record, exercise))
        names = Names(record.term.people(None), _authors_code(exercise))
    names_by_id = {id: class_solution_name(one) for id, one in work.items() if one}
    programs = {names_by_id[id]: one for id, one in work.items() if one}
    reasons: dict[str, str] = {}  # by the program's name
    added = Added(exercise.folder / "correct", len(programs), len(exercise.class_solutions()))
    variety, chosen = _Variety(exercise, programs), dict[str, dict[str, bytes]]()
    with Grader(exercise, Options(), jobs=1) as grader:
        while added.before + len(chosen) < MOST and (name := variety.most_different()):
            files = {file: text.encode("utf-8") for file, text in programs[name].items()}
            if names.occur_in("\n".join(programs[name].values())):
                reasons[name] = "it holds a student's name, id or address"
            elif not _gets_full_marks(grader, files):
                reasons[name] = "it loses points without its tests, comments and docstrings"
            else:
                chosen[name] = files
                variety.keep(programs[name])
    _write(added.folder, chosen)
    added.new = len(chosen)
    used = set()
    for id in work:
        name = names_by_id.get(id, "")
        if name in chosen and name not in used:
            used.add(name)
            continue
        reason = reasons.get(name, "it has the same structure as a solution that is there")
        if not name:
            reason = "a file is missing, or cannot be read as Python"
        elif variety.is_waiting(name):
            reason = f"the folder has {MOST} from classes"
        added.left_out.setdefault(reason, []).append(id)
    return added


class _Variety:
    """Gives programs one at a time, each as far as can be from the nearest that is kept."""

    def __init__(self, exercise: Exercise, programs: Mapping[str, Program]) -> None:
        self._fixed = exercise.given_names
        self._shapes = {name: self._shapes_of(programs[name]) for name in sorted(programs)}
        self._distances = dict.fromkeys(self._shapes, 1.0)
        for files in (exercise.reference(), *exercise.correct_solutions().values()):
            self.keep(_program(exercise, files) or {})

    def keep(self, program: Program) -> None:
        kept = self._shapes_of(program)
        for name, distance in self._distances.items():
            own = self._shapes[name]
            self._distances[name] = min(distance, len(own ^ kept) / (len(own | kept) or 1))

    def most_different(self) -> str | None:
        """None when only duplicates are left."""
        name = max(self._distances, key=self._distances.__getitem__, default=None)
        return name if name and self._distances.pop(name) else None

    def is_waiting(self, name: str) -> bool:
        """Whether it is no duplicate, and has not been given."""
        return bool(self._distances.get(name))

    def _shapes_of(self, program: Program) -> set[int]:
        return {shape.key for shape in shapes(program, self._fixed)}


def _right_work(record: Record, exercise: Exercise) -> Iterator[tuple[str, Program | None]]:
    """Each after its student's id."""
    for student in record.with_work():
        attempt = record.attempts.counting(student)
        grade = attempt and record.attempts.grade(attempt)
        statuses = {check.status for check in grade.result.checks} if grade else set()
        if statuses == {"passed"}:
            yield student.id, _program(exercise, record.files(student))


def _program(exercise: Exercise, files: Mapping[str, bytes]) -> Program | None:
    """Only Python can be stripped, so any other file to hand in stays the reference's."""
    program = {}
    for name in (name for name in exercise.solution_files if name.endswith(".py")):
        if name not in files or (text := stripped(decode(files[name])[0])) is None:
            return None
        program[name] = text
    return program


def _authors_code(exercise: Exercise) -> str:
    solutions = (exercise.reference(), *exercise.authors_solutions().values())
    texts = (text for files in solutions for text in (_program(exercise, files) or {}).values())
    return "\n".join([*texts, *exercise.given_names])


def _gets_full_marks(grader: Grader, files: dict[str, bytes]) -> bool:
    result = grader.result(*grader.run(Job(grader.exercise.reference() | files)))
    return not result.problem and all(check.status == "passed" for check in result.checks)


def _write(folder: Path, solutions: Mapping[str, dict[str, bytes]]) -> None:
    """Each appears in one step, and after an error none stays."""
    if not solutions:
        return
    moved = []
    with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as drafts:
        for name, files in solutions.items():
            write_tree(Path(drafts, name), files)
        folder.mkdir(exist_ok=True)
        try:
            for name in solutions:
                moved.append(Path(drafts, name).replace(folder / name))
        except BaseException:
            for path in moved:
                shutil.rmtree(path, ignore_errors=True)
            raise
