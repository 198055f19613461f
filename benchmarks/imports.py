"""Real courses' assignments for otter, nbgrader, ok and check50: equal scores, slips and CPU.

An assignment is a folder SET/FORMAT/NAME. It has `folder` (the instructor's, with a working
solution), `right`, `wrong1` and `wrong2` (what a student hands in), and `about.toml`:

    [slips]
    wrong1 = {file = "hw.ipynb", cell = 7, line = 3}  # no `cell` for a Python file

It is adopted with no edit, and with none of those graders on the PATH. Points are compared, and not
the maximum, since a test that no solution can pass is left out here. Our class is the three pieces
of work in turn, in one `batch --no-locate`, start-up included.
"""

import json
import math
import shutil
import statistics
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.adoption import WORK
from benchmarks.lab import GRADER, Lab
from benchmarks.meter import Failed, measure
from benchmarks.other_graders import OtherGraders
from benchmarks.table import Row
from grader.base.files import read_tree, write_tree
from grader.base.tomlfile import read_toml
from grader.scores.result import Result

MOST_CPU = {"otter": 0.1, "nbgrader": 0.2, "ok": 1.0, "check50": 0.3}
_CLASS = 60
_SLOW_SECONDS, _SLOW_CLASS = 8, 6  # for work whose own code takes long


class Trial(NamedTuple):
    format: str
    is_equal: bool = False
    has_said_so: bool = True  # adoption listed something, or made nothing
    slips: int = 0  # of two: those that got their line or cell
    cpu: float = math.nan  # for one student, against the own runner's


def imports(lab: Lab, folder: Path, only: Sequence[str] = ()) -> Iterator[Row]:
    others, trials = OtherGraders(lab.environments), []
    lab.notes.append(f"Peer: {', '.join(others.versions)}.")
    assignments = [about.parent for about in sorted(folder.glob("*/*/about.toml"))]
    for assignment in [one for one in assignments if not only or one.name in only][
        : 1 if lab.quick else None
    ]:
        trials.append(_trial(lab, others, assignment))
    if not trials:
        raise Failed(f"{folder} has no FORMAT/NAME/about.toml.")
    name = "Held out" if folder.name == "heldout" else "Tuned on"
    equal, slips = sum(one.is_equal for one in trials), sum(one.slips for one in trials)
    listed = sum(one.is_equal and one.has_said_so for one in trials)
    detail = f"{equal} of {len(trials)}; for {listed} of them, adoption listed something"
    yield Row(f"{name}: equal scores", 100 * equal / len(trials), "%", None, detail, 85)
    silent = sum(not (one.is_equal or one.has_said_so) for one in trials)
    yield Row(f"{name}: silent differences", silent, "", 0)
    detail = f"{slips} of {2 * len(trials)}"
    yield Row(
        f"{name}: slips with their line or cell", 50 * slips / len(trials), "%", None, detail, 70
    )
    for format, most in MOST_CPU.items():
        if ratios := sorted(one.cpu for one in trials if one.format == format and one.cpu > 0):
            detail = ", ".join(f"{ratio:.2f}" for ratio in ratios)
            yield Row(
                f"{name}: our CPU against {format}, median",
                statistics.median(ratios),
                "×",
                most,
                detail,
            )


def _trial(lab: Lab, others: OtherGraders, assignment: Path) -> Trial:
    format, place, works = assignment.parent.name, lab.folder(), [assignment / w for w in WORK]
    course = ["--course", str(place / "course")]
    new = [*GRADER, "new", "exercise", "task", *course, "--from", str(assignment / "folder")]
    adopted = subprocess.run(new, capture_output=True, encoding="utf-8", check=False)
    print(f"{format}/{assignment.name}:\n{adopted.stdout}{adopted.stderr}", file=sys.stderr)
    if not (place / "course/solutions/task").exists():
        return Trial(format)
    theirs, their_cpu = others.points(format, assignment / "folder", works, lab.folder())
    first = measure([([*GRADER, "grade", "task", str(works[0]), "--no-locate", *course], place)])
    size = len(WORK) if lab.quick else _CLASS if first.cpu < _SLOW_SECONDS else _SLOW_CLASS
    for number in range(size):
        write_tree(place / f"class/s{number}", _own(read_tree(works[number % len(WORK)]), number))
    batch = [*GRADER, "batch", "task", *course]
    cpu = measure([([*batch, "class", "--out", "out", "--no-locate"], place)]).cpu / size
    ours = [_result(place / "out", f"s{number}").points for number in range(len(WORK))]
    for work in works[1:]:
        shutil.copytree(work, place / "slips" / work.name)
    measure([([*batch, "slips", "--out", "searched"], place)])
    slips = read_toml(assignment / "about.toml")["slips"]
    found = sum(_is_found(_result(place / "searched", work), slip) for work, slip in slips.items())
    print(
        f"own {theirs}, ours {ours}; {found} slips; {cpu:.2f} s against {their_cpu:.2f} s",
        file=sys.stderr,
    )
    is_equal = all(math.isclose(a, b, abs_tol=0.006) for a, b in zip(ours, theirs, strict=True))
    return Trial(format, is_equal, adopted.returncode != 0, found, cpu / their_cpu)


def _own(files: dict[str, bytes], number: int) -> dict[str, bytes]:
    """With a comment of this student's, so that no grade is reused."""
    changed = dict(files)
    for name, data in files.items():
        if name.endswith(".py"):
            changed[name] = data + f"\n# {number}\n".encode()
        elif name.endswith(".ipynb"):
            document = json.loads(data)
            document["cells"].append({"cell_type": "code", "metadata": {}, "source": f"# {number}"})
            changed[name] = json.dumps(document).encode()
    return changed


def _result(out: Path, student: str) -> Result:
    return Result.from_json((out / "students" / student / "result.json").read_bytes())


def _is_found(result: Result, slip: dict[str, Any]) -> bool:
    """In a notebook, any cause in that cell will do. In a file, the line must be called wrong."""
    causes = [cause for cause in result.causes if cause.file == slip["file"]]
    if "cell" in slip:
        return any(cause.cell == slip["cell"] for cause in causes)
    lines = (line for cause in causes if cause.place == "line" for line in cause.code)
    return any(line.marked and line.number == slip["line"] for line in lines)
