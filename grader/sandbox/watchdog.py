"""Enforcing limits on a student process from outside it."""

import contextlib
import mmap
import os
import sys
import threading
from collections.abc import Callable
from io import FileIO  # by name, since a test may patch `open` or `os` while this runs
from os import listdir
from pathlib import Path
from typing import Literal, NamedTuple

from grader.sandbox import scratch
from grader.sandbox.confinement import MAX_THREADS, MB, Confinement
from grader.sandbox.inside.unpatched import BUILTINS
from grader.sandbox.limits import Limits

__builtins__ = BUILTINS

TICK_SECONDS = 0.02
_TICKS_PER_SCAN = 3
_HOST_MB = 250  # for wasmtime and the guest's machine code. It limits the guest's memory itself
_WRITTEN_MB = 1000  # on Windows, in all: a deleted file that is still open cannot be seen there
_AWAKE = (b"R", b"D")
# Where the system does not say whether a process sleeps, it is taken to have slept if it used
# under this share of a core for this many ticks. Even a very busy machine gives it more.
_IDLE_SHARE, _IDLE_TICKS = 0.04, 25

Breach = Literal["call", "budget", "memory", "scratch", "threads"]


class Usage(NamedTuple):
    cpu_seconds: float  # of all threads
    memory: int
    threads: int
    asleep: bool | None  # whether no thread wants a core; None where the system does not say
    written: int = 0  # bytes, on Windows


def usage_from_proc(pid: int) -> Usage:
    fields = _stat(f"/proc/{pid}")
    seconds = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    asleep = fields[0] not in _AWAKE and not _has_thread_awake(pid)
    return Usage(seconds, int(fields[21]) * mmap.PAGESIZE, int(fields[17]), asleep)


def _has_thread_awake(pid: int) -> bool:
    for thread in listdir(f"/proc/{pid}/task"):
        with contextlib.suppress(OSError, IndexError):  # it has just ended
            if _stat(f"/proc/{pid}/task/{thread}")[0] in _AWAKE:
                return True
    return False


def _stat(folder: str) -> list[bytes]:
    with FileIO(f"{folder}/stat") as file:
        return file.read().rpartition(b")")[2].split()


def usage_from_psutil(pid: int) -> Usage:
    try:
        import psutil
    except ImportError:  # then every waited second counts
        return Usage(0, 0, 0, None)
    try:
        process = psutil.Process(pid)
        times = process.cpu_times()
        written = process.io_counters().write_bytes if sys.platform == "win32" else 0
        return Usage(times.user + times.system, process.memory_info().rss, 0, None, written)
    except psutil.Error as error:
        raise ProcessLookupError from error


class Watchdog:
    """Keeps the student's clock, and kills the process when it passes a limit.

    The clock runs while the process computes, or sleeps on a request. It stands while the
    process waits for a core, so a busy machine fails nobody.
    """

    def __init__(
        self,
        pid: int,
        kill: Callable[[], None],
        folder: Path,
        limits: Limits,
        confinement: Confinement = Confinement(),  # noqa: B008 - frozen
    ) -> None:
        self._slowdown = confinement.slowdown
        self._most_memory = (limits.memory_mb + (_HOST_MB if confinement.guest else 0)) * MB
        self.seconds = 0.0
        self.breach: Breach | None = None
        self.request: int | None = None  # the one that the judge is waiting on
        self.call_deadline = self.budget_deadline = float("inf")
        self._pid, self._kill, self._folder, self._limits = pid, kill, folder, limits
        self._measure = usage_from_proc if sys.platform == "linux" else usage_from_psutil
        self._cpu: float | None = None  # at the last sample; None until the clock is started
        self._written = float("inf")  # when the clock was started
        self._waited: list[float] = []  # the CPU time of the latest ticks on one request
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()

    def start_clock(self) -> None:
        """Call it once the interpreter is ready, so that its start is not charged."""
        with contextlib.suppress(OSError):
            usage = self._measure(self._pid)
            self._cpu, self._written = usage.cpu_seconds, usage.written

    def stop(self) -> None:
        self._done.set()
        self._thread.join()

    def _watch(self) -> None:
        request, ticks = None, 0
        while not self._done.wait(TICK_SECONDS):
            before = self._cpu
            try:
                usage = self._measure(self._pid)
            except OSError:
                return
            is_waiting = request is not None and request == self.request
            request, ticks = self.request, ticks + 1
            if before is not None:
                spent, self._cpu = usage.cpu_seconds - before, usage.cpu_seconds
                self.seconds += spent / self._slowdown + self._slept(usage, spent, is_waiting)
            elif ticks * TICK_SECONDS > self.budget_deadline:  # it never became ready
                self.seconds = ticks * TICK_SECONDS
            self.breach = self._breach(usage, scan=ticks % _TICKS_PER_SCAN == 0)
            if self.breach:
                self._kill()
                return

    def _slept(self, usage: Usage, spent: float, is_waiting: bool) -> float:
        """The seconds of sleep to charge, when the judge `is_waiting` for an answer."""
        if usage.asleep is not None:
            return max(TICK_SECONDS - spent, 0) if usage.asleep and is_waiting else 0
        self._waited = [*self._waited, spent] if is_waiting else []
        if len(self._waited) < _IDLE_TICKS:
            return 0
        used, window, self._waited = sum(self._waited), _IDLE_TICKS * TICK_SECONDS, []
        return window - used if used < _IDLE_SHARE * window else 0

    def _breach(self, usage: Usage, scan: bool) -> Breach | None:
        if usage.memory > self._most_memory:
            return "memory"
        if usage.threads > MAX_THREADS:
            return "threads"
        if usage.written - self._written > (self._limits.scratch_mb + _WRITTEN_MB) * MB:
            return "scratch"
        if scan and scratch.is_overfull(self._folder, self._pid, self._limits.scratch_mb * MB):
            return "scratch"
        if self.request is not None and self.seconds > self.call_deadline:
            return "call"
        return "budget" if self.seconds > self.budget_deadline else None
