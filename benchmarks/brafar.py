"""BRAFAR (LinnaX7/brafar-python), which repairs a program from the nearest right one.

The figures are for commit d764a069. It repairs one program at a time, with 10 s of CPU for each.
Its functions are put back into the student's file. Its limit of 10 ms for a test is counted in CPU
time, so that load costs it nothing. Its CPU leaves out its start, reading the right programs, and
the patch sizes that it works out for its paper. `as_shipped` puts those sizes back.
"""

import ast
import json
import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.lab import Lab
from benchmarks.meter import Failed, environment
from benchmarks.peers import install

SECONDS = 10  # of CPU, for one program
_PACKAGES = ("astunparse", "fastcache", "numpy", "pandas", "timeout-decorator", "zss")


class Repair(NamedTuple):
    program: str | None  # None if it gave up, crashed or ran out of time
    seconds: float  # of CPU


def set_up(lab: Lab) -> Path:
    """The interpreter of its environment."""
    home = lab.environments / "brafar"
    note = f"Peer: BRAFAR, with {install(home, _PACKAGES)}."
    lab.notes += [note] * (note not in lab.notes)
    return home / "bin/python"


def repairs(
    lab: Lab, question: Path, wrong: Sequence[Path], right: Sequence[Path], as_shipped: bool
) -> list[Repair]:
    """One for each of the `wrong` programs. BRAFAR adds the reference to the `right` ones."""
    script, folder = Path(__file__).with_name("brafar_repairs.py"), lab.folder()
    command, answers = [str(set_up(lab)), "-B", str(script)], folder / "answers"
    job = {"checkout": lab.brafar, "question": question, "right": right, "answers": answers}
    found: list[tuple[str | None, float]] = []
    while rest := wrong[len(found) :]:
        answers.write_bytes(b"")
        run = subprocess.run(
            command,
            input=json.dumps(
                job | {"wrong": rest, "seconds": SECONDS, "as_shipped": as_shipped}, default=str
            ).encode(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            cwd=folder,
            env=environment() | {"OPENBLAS_NUM_THREADS": "1", "PYTHONHASHSEED": "0"},
        )
        found += map(json.loads, answers.read_bytes().splitlines())
        if run.returncode == -signal.SIGVTALRM:
            found.append((None, SECONDS))
        elif run.returncode:
            raise Failed(f"BRAFAR failed:\n{run.stderr[-1500:].decode('utf-8', 'replace')}")
    return [
        Repair(code and with_functions(path.read_text(encoding="utf-8"), code), seconds)
        for path, (code, seconds) in zip(wrong, found, strict=True)
    ]


def with_functions(program: str, functions: str) -> str:
    """BRAFAR prints only the functions that it repaired. The rest is not to count as deleted."""
    new = {n.name: n for n in ast.parse(functions).body if isinstance(n, ast.FunctionDef)}
    tree = ast.parse(program)
    last = {node.name: n for n, node in enumerate(tree.body) if isinstance(node, ast.FunctionDef)}
    for name in new.keys() & last.keys():
        tree.body[last[name]] = new[name]
    return ast.unparse(tree)
