"""Running ruff on students' code, with none of their settings."""

import os
import re
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import msgspec
from ruff.__main__ import find_ruff_bin  # type: ignore[import-untyped]

from grader.sandbox.scratch import temporary_folder

SECONDS = 20
_MOST_PER_RULE = 1000  # read from ruff for one file


class _Location(msgspec.Struct):
    row: int


class Diagnostic(msgspec.Struct):
    filename: str
    code: str | None
    message: str
    location: _Location

    @property
    def needed_python(self) -> int:
        """If this is about syntax that a later Python 3 added, its minor version. Otherwise 0."""
        added = re.search(r"syntax was added in (?:Python )?3\.(\d+)", self.message)
        return int(added[1]) if added else 0

    def holds_for(self, minor: int) -> bool:
        return not 0 < self.needed_python <= minor


def run_ruff(texts: Sequence[str], *flags: str) -> list[list[Diagnostic]]:
    """What ruff finds in each text, read as the oldest Python. `holds_for` tells of others."""
    command = [
        *(find_ruff_bin(), "check", "--isolated", "--ignore-noqa", "--no-cache", "--exit-zero"),
        *("--no-respect-gitignore", "--output-format=json-lines", "--unfixable=ALL"),
        *flags,
        "--target-version=py310",
    ]
    found: list[dict[str | None, list[Diagnostic]]] = [defaultdict(list) for _ in texts]
    with temporary_folder() as folder, tempfile.TemporaryFile() as output:
        for number, text in enumerate(texts):
            Path(folder, f"{number}.py").write_bytes(text.encode("utf-8", "replace"))
        subprocess.run(
            command,
            cwd=folder,
            env={name: value for name, value in os.environ.items() if not name.startswith("RUFF_")},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.DEVNULL,
            timeout=SECONDS,
            check=True,
        )
        output.seek(0)
        for line in output:
            diagnostic = msgspec.json.decode(line, type=Diagnostic)
            of_its_kind = found[int(Path(diagnostic.filename).stem)][diagnostic.code]
            if len(of_its_kind) < _MOST_PER_RULE:
                of_its_kind.append(diagnostic)
    return [sorted(sum(kinds.values(), []), key=lambda d: d.location.row) for kinds in found]
