"""The parts `bugs` and `slips`: how well reports find the place of bugs that were planted.

In `bugs`, a quarter each have a slip, several slips, a wrong method or a misunderstanding. Their
lack of tests is not counted as a cause, and a slow test confirms their reports' claims. `slips`
reads assignments in the form that `adoption.py` gives.
"""

import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from benchmarks import planted_bugs
from benchmarks.adoption import sets
from benchmarks.lab import GRADER, Lab
from benchmarks.planted_bugs import (
    Bug,
    blames_right_lines,
    bugs_in,
    changed_lines,
    code_causes,
    has_true_line,
    has_true_place,
    marked_lines,
)
from benchmarks.searching import search
from benchmarks.table import Row
from grader.base.files import read_tree
from grader.course.course import Course
from grader.course.exercise import Exercise
from grader.report.render import render_text
from grader.scores.result import Result

_SETS = {"heldout": "Held out", "tune": "Tuned on"}
_MOST_LINES = 70


@dataclass(frozen=True)
class Found:
    bug: Bug
    result: Result | None  # None if its assignment could not be adopted
    seconds: float = 0  # of the search: the mean of its batch
    untrue: Sequence[str] = ()


def bugs(lab: Lab) -> Iterator[Row]:
    for folder, name in _SETS.items():
        found = [
            one
            for exercise in Course.open().exercises()
            for one in _graded(lab, exercise, [*bugs_in(planted_bugs.FOLDER / folder, exercise)])
        ]
        graded, is_judged = [(f.bug, f.result) for f in found if f.result], folder == "heldout"
        yield _share(f"{name}: lose points", [bool(code_causes(r)) for _, r in graded], 100)
        kinds: dict[str, list[bool]] = {}
        for bug, result in graded:
            kinds.setdefault(bug.kind, []).append(has_true_place(bug, result))
        detail = "; ".join(f"{kind}: {sum(each)} of {len(each)}" for kind, each in kinds.items())
        places = [one for each in kinds.values() for one in each]
        yield _share(f"{name}: a true line or function", places, 85 if is_judged else None, detail)
        yield _share(f"{name}: a true line", [has_true_line(*pair) for pair in graded])
        yield from _common_rows(name, found, 2 if is_judged else None)


def slips(lab: Lab, folder: Path) -> Iterator[Row]:
    """Each `wrong` folder of an assignment, as `adoption` takes them, is `right` with one slip."""
    for key, assignments in sets(folder).items():
        name, few = _SETS.get(key, key), assignments[: 1 if lab.quick else None]
        found = [one for assignment in few for one in _slips_of(lab, assignment)]
        lines = [bool(one.result and has_true_line(one.bug, one.result)) for one in found]
        alone = sum(
            is_true
            and len({n for c in one.result.causes for n in marked_lines(c)} - one.bug.lines) == 0
            for one, is_true in zip(found, lines, strict=True)
            if one.result
        )
        detail = f"{sum(lines)} of {len(found)}, in {len(few)} assignments; {alone} with no other "
        detail += f"line marked. Not adopted: {sum(not one.result for one in found)}"
        yield _share(f"{name}: the right line", lines, 80 if key == "heldout" else None, detail)
        yield from _common_rows(name, [one for one in found if one.result], None)


def _slips_of(lab: Lab, assignment: Path) -> list[Found]:
    right, planted = read_tree(assignment / "right"), []
    for folder in sorted(assignment.glob("wrong*")):
        files = read_tree(folder)
        file = next(name for name in files if files[name] != right[name])
        lines = changed_lines(right[file].decode("utf-8"), files[file].decode("utf-8"))
        planted.append(Bug(folder.name, "slip", "", {file: files[file]} | files, lines))
    course, old = lab.folder() / "course", shutil.copytree(assignment / "old", lab.folder() / "old")
    new = [*GRADER, "new", "exercise", assignment.name, "--course", str(course), "--from", str(old)]
    subprocess.run(new, capture_output=True, check=False)
    if not (course / "solutions" / assignment.name).exists():
        return [Found(bug, None) for bug in planted]
    return _graded(lab, Course.open(course).exercise(assignment.name), planted)


def _graded(lab: Lab, exercise: Exercise, planted: Sequence[Bug]) -> list[Found]:
    searched = search(lab, exercise, {bug.id: bug.files for bug in planted})
    found, seconds = [], searched.seconds / len(searched.results)
    for bug in planted:
        if result := searched.results.get(bug.id):
            found.append(Found(bug, result, seconds, searched.untrue[bug.id]))
            # Whether an explanation is true takes a reader, so each is printed beside its bug.
            print(
                f"{exercise.name} {bug.id}, lines {sorted(bug.lines)}: {bug.what}", file=sys.stderr
            )
            for cause in code_causes(result):
                print(f"    {cause.place} {cause.line}: {cause.explanation}", file=sys.stderr)
    return found


def _common_rows(name: str, found: Sequence[Found], most_blamed: int | None) -> Iterator[Row]:
    graded = [(one.bug, one.result) for one in found if one.result]
    blamed = [blames_right_lines(*pair) for pair in graded]
    detail = f"{sum(blamed)} of {len(blamed)}"
    yield Row(f"{name}: a right line called wrong", 100 * mean(blamed), "%", most_blamed, detail)
    short = [
        len(code_causes(result)) == 1 and render_text(result).count("\n") <= _MOST_LINES
        for bug, result in graded
        if bug.kind != "several"
    ]
    yield _share(f"{name}: one bug is one cause, in at most {_MOST_LINES} lines", short)
    proofs = sum(cause.proved for _, result in graded for cause in result.causes)
    untrue = sum(len(one.untrue) for one in found)
    yield Row(f"{name}: untrue claims of edits", untrue, "", 0, f"{proofs} proofs")
    yield Row(f"{name}: CPU of the search, mean", mean(one.seconds for one in found))


def _share(what: str, found: Sequence[bool], least: int | None = None, detail: str = "") -> Row:
    detail = detail or f"{sum(found):,} of {len(found):,}"
    return Row(what, 100 * sum(found) / max(len(found), 1), "%", None, detail, least)
