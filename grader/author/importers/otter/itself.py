"""Grading a piece of work with otter itself, to compare with."""

import json
from functools import cache

import msgspec
import yaml

from grader.author.importers.draft import Files, OwnRunner
from grader.author.importers.in_notebook import Work
from grader.author.importers.notebooks import new_cell
from grader.author.importers.otter.master import is_settings, unfenced
from grader.author.importers.otter.parts import Parts
from grader.author.importers.running import folder_of, installed, run


def own_runner(parts: Parts, work: Work, scale: float) -> OwnRunner | None:
    """It gets none of the settings that would have it sign in to Gradescope, or make a PDF."""
    if not (otter := installed("otter")):
        return None
    seeds = {
        k: v
        for k, v in msgspec.structs.asdict(parts.settings).items()
        if "seed" in k and v is not None
    }
    support = {**parts.beside.for_students, **parts.beside.for_tests}

    @cache
    def autograder() -> bytes:
        files = {**support, **{f"tests/{name}": data for name, data in parts.test_files.items()}}
        files["otter_config.json"] = json.dumps(seeds).encode("ascii")
        command = ["generate", "-o", "autograder.zip", *support]
        if master := parts.master:
            is_ok_format = not any(case.function for q in parts.questions for case in q.cases)
            settings = {
                "files": [*support],
                "generate": seeds or True,
                "tests": {"ok_format": is_ok_format},
            }
            first = new_cell("raw", f"# ASSIGNMENT CONFIG\n{yaml.safe_dump(settings)}")
            cells = [first, *(cell for cell in unfenced(master) if not is_settings(cell))]
            files = {**support, "master.ipynb": master.with_cells(cells).saved(with_outputs=True)}
            command = ["assign", "--no-run-tests", "--no-pdfs", "master.ipynb", "dist"]
        with folder_of(files) as folder:
            run([otter, *command], folder)
            return next((path.read_bytes() for path in folder.rglob("*autograder*.zip")), b"")

    def points(code: Files) -> dict[str, float] | None:
        name = work.solution.name
        with folder_of({"autograder.zip": autograder(), name: work.handed_in(code)}) as folder:
            run([otter, "run", "--no-logo", "-a", "autograder.zip", "-o", ".", name], folder)
            path = folder / "results.json"
            tests = json.loads(path.read_bytes())["tests"] if path.is_file() else []
        return {
            test["name"]: scale * test["score"] for test in tests if "max_score" in test
        } or None

    return points
