"""Building the guest once, and keeping it in the user's cache."""

import contextlib
import hashlib
import os
import platform
import subprocess
import sys
import time
from importlib import metadata
from pathlib import Path

import filelock
import platformdirs

from grader.base.errors import GraderError, UserError
from grader.base.files import read_tree, write_file, write_tree
from grader.base.installation import PACKAGE
from grader.sandbox import scratch
from grader.sandbox.confinement import WASM_PYTHON
from grader.sandbox.launcher import host_command
from grader.sandbox.packages import locate, pure_files

_WORLD = b"""package cards:guest;
world guest {
    import read: func(most: u32) -> string;
    import write: func(data: string);
    export run: func(settings: string);
}"""
_COMPONENTIZE = "import componentize_py; componentize_py.script()"
_LIBRARY = f"hashing.cpython-3{WASM_PYTHON}-wasm32-wasi.so"  # the builder links in all such files
_PARTS = ("componentize-py", "wasmtime", "pytest", "pluggy", "tzdata")
_KEPT_SECONDS = 30 * 24 * 3600  # for the guest of another installation


def ready_guest() -> Path:
    """The compiled guest. It is built first if there is none that is current and whole."""
    folder, key = platformdirs.user_cache_path("cards-and-dice", appauthor=False) / "wasm", _key()
    if guest := _usable(folder, key):
        return guest
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with filelock.FileLock(folder / "building.lock"):
            return _usable(folder, key) or _build(folder, key)
    except OSError as error:
        raise UserError(
            f"The WebAssembly sandbox cannot be stored in {folder}: {error.strerror}. Make that "
            "folder writable, with 200 MB free."
        ) from error


def _own_files() -> dict[str, bytes]:
    inside = read_tree(PACKAGE / "sandbox" / "inside")
    files = {f"grader/sandbox/inside/{name}": data for name, data in inside.items()}
    files |= {"grader/__init__.py": b"", "grader/sandbox/__init__.py": b""}
    beside = ("guest.py", "hashing.wat")
    return files | {name: Path(__file__).with_name(name).read_bytes() for name in beside}


def _key() -> str:
    """Changes with all that the guest is made from."""
    host = Path(__file__).with_name("host.py").read_bytes()
    versions = [*map(metadata.version, _PARTS)]
    parts = (_own_files(), _WORLD, host, versions, sys.platform, platform.machine())
    return hashlib.sha256(ascii(parts).encode("ascii")).hexdigest()[:16]


def _name(key: str, data: bytes) -> str:
    """wasmtime runs this file as it is, so its name holds a hash that shows any damage."""
    return f"{key}-{hashlib.sha256(data).hexdigest()[:32]}.cwasm"


def _usable(folder: Path, key: str) -> Path | None:
    for path in sorted(folder.glob(f"{key}-*.cwasm")):
        with contextlib.suppress(OSError):
            # One that was compiled for another processor is whole, but does not load.
            is_whole = path.name == _name(key, path.read_bytes())
            if is_whole and not _run(host_command("load", str(path)), folder).returncode:
                return path
    return None


def _build(folder: Path, key: str) -> Path:
    print("Building the WebAssembly sandbox. This takes about a minute, once.", file=sys.stderr)
    with scratch.temporary_folder() as work:
        # The builder looks for a virtual environment, so it gets one with only what is needed.
        stage = work / "lib" / "site-packages"
        write_tree(stage, _own_files() | pure_files(locate(["pytest", "tzdata"])))
        write_file(work / "world.wit", _WORLD)
        flags = ["-d", "world.wit", "-w", "guest", "componentize", "guest", "-o", "guest.wasm"]
        steps = (
            host_command("assemble", str(stage / "hashing.wat"), str(stage / _LIBRARY)),
            [sys.executable, "-I", "-c", _COMPONENTIZE, *flags, "-p", str(stage)],
            host_command("compile", "guest.wasm", "guest.cwasm"),
        )
        for step in steps:
            if (done := _run(step, work)).returncode:
                cause = done.stdout.decode("utf-8", "replace").strip()[:2500]
                raise GraderError(f"The WebAssembly sandbox could not be built:\n{cause}")
        data = (work / "guest.cwasm").read_bytes()
    for old in (*folder.glob("*.cwasm"), *folder.glob(".*.tmp")):
        with contextlib.suppress(OSError):  # Windows does not remove one that is in use
            if old.name.startswith((key, ".")) or time.time() - old.stat().st_atime > _KEPT_SECONDS:
                old.unlink()
    write_file(guest := folder / _name(key, data), data)
    return guest


def _run(command: list[str], folder: Path) -> "subprocess.CompletedProcess[bytes]":
    return subprocess.run(
        command,
        cwd=folder,
        env=os.environ | {"VIRTUAL_ENV": str(folder), "RUST_BACKTRACE": "0"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
