"""Grading a piece of work with nbgrader itself, to compare with."""

import json
import posixpath
from collections.abc import Mapping, Sequence
from functools import cache

from grader.author.importers.draft import Files, OwnRunner
from grader.author.importers.in_notebook import Work
from grader.author.importers.running import folder_of, installed, run
from grader.base.files import read_tree

_CLASSES = {
    "solution": "ClearSolutions",
    "test": "ClearHiddenTests",
    "mark_scheme": "ClearMarkScheme",
}
# An export of our own, since nbgrader's gives only totals.
_EXPORT = b"""import json
from nbgrader.plugins import ExportPlugin

class Cells(ExportPlugin):
    def export(self, gradebook):
        notebooks = gradebook.find_submission("a", "s").notebooks
        found = {f"{n.name}/{g.name}": g.auto_score or 0 for n in notebooks for g in n.grades}
        with open("points.json", "w", encoding="utf-8") as file:
            json.dump(found, file)
"""


def own_runner(
    works: Sequence[Work], support: Files, marks: Mapping[str, tuple[str, str]]
) -> OwnRunner | None:
    if not (nbgrader := installed("nbgrader")):
        return None
    settings = ["import sys", "sys.path.insert(0, '.')", "c.Execute.kernel_name = 'python3'"]
    for kind, patterns in marks.items():
        for side, pattern in zip(("begin", "end"), patterns, strict=True):
            text = pattern.replace("\\", "")
            settings.append(f"c.{_CLASSES[kind]}.{side}_{kind}_delimeter = {text!r}")
    is_old = any(b'"schema_version": 3' not in work.solution.saved() for work in works)

    @cache
    def course() -> Files:
        source = {**support, **{work.solution.name: work.solution.saved() for work in works}}
        files = {f"source/a/{name}": data for name, data in source.items()}
        files |= {
            "nbgrader_config.py": "\n".join(settings).encode("utf-8"),
            "cell_points.py": _EXPORT,
        }
        with folder_of(files) as folder:
            if is_old:
                run([nbgrader, "update", "source/a"], folder)
            run([nbgrader, "generate_assignment", "a"], folder)
            return read_tree(folder)

    def points(work: Files) -> dict[str, float] | None:
        handed_in = {
            posixpath.join("submitted/s/a", w.solution.name): w.handed_in(work) for w in works
        }
        with folder_of({**course(), **handed_in}) as folder:
            if is_old:
                run([nbgrader, "update", "submitted"], folder)
            run([nbgrader, "autograde", "a"], folder)
            run([nbgrader, "export", "--exporter=cell_points.Cells"], folder)
            path = folder / "points.json"
            return dict(json.loads(path.read_bytes())) or None if path.is_file() else None

    return points
