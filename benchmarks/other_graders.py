"""otter, nbgrader, ok and check50, each grading work on an assignment of its own format, offline.

Nothing here imports our grader's importers. What is done once for an assignment, such as
`otter assign`, is not timed. nbgrader gets all the work in one command, as a class would.
"""

import json
import re
import shutil
import sqlite3
import zipfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from benchmarks.meter import Failed, measure
from benchmarks.peers import install

_LIBRARIES = ("ipykernel", "numpy", "pandas", "matplotlib", "scipy", "datascience")
HOMES = {  # okpy's pins clash with the others'
    "notebook-graders": ("otter-grader", "nbgrader", "check50", *_LIBRARIES),
    "okpy": ("okpy",),
}
# ok's command cannot run a notebook. This runs the cells, and then ok's own scoring.
_OK_NOTEBOOK = """
import json, sys
config, path, library = sys.argv[1:]
sys.path.append(library)
from IPython.core.interactiveshell import InteractiveShell
from client.api import notebook
for name in ("auth", "submit", "backup"):
    setattr(notebook.Notebook, name, lambda *values, **named: None)
notebook.login_with_env = lambda assignment: None
shell = InteractiveShell.instance()
for cell in json.load(open(path, encoding="utf-8"))["cells"]:
    if cell["cell_type"] == "code":
        shell.run_cell("".join(cell["source"]))
ok = notebook.Notebook(config)
ok.assignment.set_args(local=True, no_update=True)
ok.score(env=shell.user_ns)
"""


class OtherGraders:
    def __init__(self, environments: Path) -> None:
        self.versions = [install(environments / name, HOMES[name]) for name in HOMES]
        self._bin, self._okpy = environments / "notebook-graders/bin", environments / "okpy"

    def points(
        self, name: str, folder: Path, works: list[Path], place: Path
    ) -> tuple[list[float], float]:
        """What each piece of work earns, and the CPU seconds for one."""
        self._cpu = 0.0
        grade: Callable[[Path, list[Path], Path], list[float]] = getattr(self, f"_{name}")
        return grade(shutil.copytree(folder, place / "folder"), works, place), self._cpu / len(
            works
        )

    def _run(self, folder: Path, *command: object, timed: bool = True) -> str:
        """These graders end with 1 for work that is wrong, so the exit code is not looked at."""
        line = (
            'PATH="$0:$PATH" MPLBACKEND=Agg OPENBLAS_NUM_THREADS=1 "$@" >../printed.txt 2>&1; true'
        )
        usage = measure([(["sh", "-c", line, str(self._bin), *map(str, command)], folder)])
        self._cpu += usage.cpu * timed
        return (folder.parent / "printed.txt").read_text(encoding="utf-8", errors="replace")

    def _otter(self, folder: Path, works: list[Path], place: Path) -> list[float]:
        [notebook] = folder.glob("*.ipynb")
        if b"# BEGIN TESTS" in notebook.read_bytes():
            assign = ("otter", "assign", "--no-run-tests", "--no-pdfs", notebook.name, "dist")
            printed = self._run(folder, *assign, timed=False)
            if unknown := re.search(r"Unexpected key found in config: '(\w+)'", printed):
                key = unknown[1].encode()  # of an older otter
                notebook.write_bytes(notebook.read_bytes().replace(b'"%s:' % key, b'"# %s:' % key))
                self._run(folder, *assign, timed=False)
            folder = folder / "dist/autograder"
        if not any(map(zipfile.is_zipfile, folder.glob("*autograder*.zip"))):
            apart = (
                "tests",
                notebook.name,
                "otter_config.json",
                "requirements.txt",
                "autograder.zip",
            )
            files = [path.name for path in folder.iterdir() if path.name not in apart]
            self._run(folder, "otter", "generate", *files, timed=False)
        archive, points = next(filter(zipfile.is_zipfile, folder.glob("*autograder*.zip"))), []
        for work in works:
            copy = shutil.copytree(work, place / work.name)
            self._run(copy, "otter", "run", "--no-logo", "-a", archive, *copy.glob("*.ipynb"))
            results = _read(copy / "results.json")
            points.append(results.get("score", sum(t.get("score", 0) for t in results["tests"])))
        return points

    def _nbgrader(self, folder: Path, works: list[Path], place: Path) -> list[float]:
        course = shutil.copytree(folder, place / "course/source/a").parents[1]
        self._run(course, "nbgrader", "update", "source/a", timed=False)
        self._run(course, "nbgrader", "generate_assignment", "a", timed=False)
        for work in works:
            shutil.copytree(work, course / "submitted" / work.name / "a")
        self._run(course, "nbgrader", "autograde", "a", "--Execute.kernel_name=python3")
        query = """SELECT total(g.auto_score) FROM grade g
            JOIN submitted_notebook n ON n.id = g.notebook_id
            JOIN submitted_assignment a ON a.id = n.assignment_id WHERE a.student_id = ?"""
        with closing(sqlite3.connect(course / "gradebook.db")) as book:
            return [book.execute(query, [work.name]).fetchone()[0] for work in works]

    def _ok(self, folder: Path, works: list[Path], place: Path) -> list[float]:
        [config] = folder.glob("*.ok")
        if (settings := _read(config)).get("decryption_keypage"):
            raise Failed("With `decryption_keypage`, ok would reach a server.")
        python, flags, points = self._okpy / "bin/python", ("--local", "--no-update", "--score"), []
        commands = [(python, self._okpy / "bin/ok", *flags), (python, "ok", *flags)]
        for name in (name for name in settings["src"] if name.endswith(".ipynb")):
            [library] = self._okpy.glob("lib/*/site-packages")
            commands = [("python", "-c", _OK_NOTEBOOK, config.name, name, library)]
        # PyPI's ok refuses some courses' settings. Then the course's own copy is used.
        working = (c for c in commands if "Total:" in self._run(folder, *c, timed=False))
        if not (command := commands[0] if len(commands) == 1 else next(working, None)):
            raise Failed("ok gives no score.")
        for work in works:
            copy = shutil.copytree(folder, place / work.name)
            printed = self._run(shutil.copytree(work, copy, dirs_exist_ok=True), *command)
            points.append(float(re.findall(r"Total: ([\d.]+)", printed)[-1]))
        return points

    def _check50(self, folder: Path, works: list[Path], place: Path) -> list[float]:
        points = []
        for work in works:
            copy, report = shutil.copytree(work, place / work.name), place / f"{work.name}.json"
            self._run(
                copy, "check50", "--dev", "--offline", folder, "-o", "json", "--output-file", report
            )
            points.append(float(sum(check["passed"] is True for check in _read(report)["results"])))
        return points


def _read(path: Path) -> dict:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError) as error:
        raise Failed(f"Its own runner gave no {path.name}.") from error
