"""Timing commands together with every process that descends from them. For Linux.

The work is done by a process of its own, which adopts orphans and waits for them all. So the CPU
time that the kernel reports for its children leaves nobody out, however well they detached.

CPU is user and system time. Wall time runs from the first start to the last exit. Memory is the
highest sum of the process tree's proportional set sizes. It is sampled four times a second, so it
can miss a peak.
"""

import contextlib
import ctypes
import os
import pickle
import resource
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

_PR_SET_CHILD_SUBREAPER = 36
_SAMPLE_SECONDS = 0.25

Command = tuple[list[str], Path]  # the arguments, and the folder to run them in


class Failed(Exception):
    """Something did not do the work that was to be timed, so there is no figure."""


class Usage(NamedTuple):
    cpu: float  # seconds, user and system
    wall: float
    megabytes: float  # the highest sampled sum of proportional set sizes; 0 unless asked for


def environment() -> dict[str, str]:
    """Bytecode caches on, and no pytest plugin that was not asked for."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("PYTHON", "PYTEST"))}
    return kept | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONUTF8": "1"}


def measure(commands: Iterable[Command], jobs: int = 1, memory: bool = False) -> Usage:
    """Run the commands, `jobs` at a time. Raises `Failed` unless all exit with 0."""
    meter = subprocess.run(
        [sys.executable, __file__],
        input=pickle.dumps((list(commands), jobs, memory)),
        capture_output=True,
        env=environment(),
    )
    if meter.returncode:
        raise Failed(meter.stderr.decode("utf-8", "replace").strip())
    return Usage(*pickle.loads(meter.stdout))


def _run(command: Command) -> str:
    """What went wrong, if anything."""
    arguments, folder = command
    with tempfile.TemporaryFile() as output:
        streams: dict[str, Any] = {"stdout": output, "stderr": output}
        if subprocess.call(arguments, cwd=folder, stdin=subprocess.DEVNULL, **streams) == 0:
            return ""
        output.seek(0)
        return f"{' '.join(arguments)} failed:\n{output.read()[-1500:].decode('utf-8', 'replace')}"


def tree_size(pid: int, with_root: bool = False) -> int:
    """The bytes that a process's descendants hold."""
    import psutil

    root, total = psutil.Process(pid), 0
    for process in root.children(recursive=True) + [root] * with_root:
        with contextlib.suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total


def _sample(sizes: list[int]) -> None:
    while True:
        sizes.append(tree_size(os.getpid()))
        time.sleep(_SAMPLE_SECONDS)


def _main() -> None:
    commands, jobs, memory = pickle.load(sys.stdin.buffer)
    if ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
        sys.exit("This system cannot adopt orphans, so their CPU time would be lost.")
    sizes = [0]
    if memory:
        threading.Thread(target=_sample, args=(sizes,), daemon=True).start()
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    with ThreadPoolExecutor(jobs) as threads:
        faults = list(filter(None, threads.map(_run, commands)))
    wall = time.perf_counter() - started
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()
    if faults:
        sys.exit(faults[0])
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    pickle.dump((cpu, wall, max(sizes) / 1e6), sys.stdout.buffer)


if __name__ == "__main__":
    _main()
