"""Run a tool of this project, setting up `.venv` first where that is needed.

python run.py grader list
python run.py pytest
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
EVERYTHING = ".[dev]"
WITH_WASM = {".": ".[wasm]", EVERYTHING: ".[dev,wasm]"}


def set_up(target: str) -> None:
    """Install `target` unless this checkout and this Python already have it."""
    recipe = (ROOT / "pyproject.toml").read_bytes() + os.fsencode(ROOT)
    interpreter = VENV / f"python-{sys.version_info.major}.{sys.version_info.minor}"
    installed = VENV / f"installed-{hashlib.sha256(recipe).hexdigest()[:16]}"
    if not interpreter.exists():
        venv.create(VENV, with_pip=True, clear=True, symlinks=os.name != "nt")
        interpreter.touch()
    if not (installed.exists() and installed.read_text(encoding="utf-8") in (target, EVERYTHING)):
        print("Installing into .venv (first run only) ...", file=sys.stderr)
        pip = [str(PYTHON), "-m", "pip", "install", "--quiet"]
        # Some systems have no wheels for this extra. The grader says so if it comes to need it.
        with_wasm = ["--only-binary=componentize-py,wasmtime", "--editable", WITH_WASM[target]]
        if subprocess.run(pip + with_wasm, cwd=ROOT, capture_output=True).returncode and (
            subprocess.call([*pip, "--editable", target], cwd=ROOT, stdout=sys.stderr)
        ):
            sys.exit("pip could not install the project. Fix what it reports, then try again.")
        installed.write_text(target, encoding="utf-8")


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 10):  # noqa: UP036 - this script is what an old Python meets first
        sys.exit("Cards & Dice needs Python 3.10 or later: https://www.python.org/downloads/")
    if not arguments:
        sys.exit(__doc__)
    set_up("." if arguments[0] == "grader" else EVERYTHING)
    try:
        return subprocess.call([str(PYTHON), "-m", *arguments])
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
