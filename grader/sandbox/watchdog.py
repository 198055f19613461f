"""Enforcing limits on a student process from outside it."""

import mmap
import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple

from grader.sandbox import scratch
from grader.sandbox.confinement import MAX_THREADS, MB
from grader.sandbox.limits import Limits

TICK_SECONDS = 0.02
_TICKS_PER_SCAN = 3

Breach = Literal["call", "budget", "memory", "scratch", "threads"]


class Usage(NamedTuple):
    cpu_seconds: float
    memory: int
    threads: int
    asleep: bool | None  # None where the system does not say


def usage_from_proc(pid: int) -> Usage:
    with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
        fields = file.read().rpartition(b")")[2].split()
    seconds = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    asleep = fields[0] not in (b"R", b"D")
    return Usage(seconds, int(fields[21]) * mmap.PAGESIZE, int(fields[17]), asleep)


def usage_from_psutil(pid: int) -> Usage:
    try:
        import psutil
    except ImportError:  # then every waited second counts
        return Usage(0, 0, 0, None)
    try:
        process = psutil.Process(pid)
        times = process.cpu_times()
        return Usage(times.user + times.system, process.memory_info().rss, 0, None)
    except psutil.Error as error:
        raise ProcessLookupError from error


class Watchdog:
    """Keeps the student's clock, and kills the process when it passes a limit.

    The clock runs while the process computes, or sleeps on a request. It stands while the
    process waits for a core, so a busy machine fails nobody.
    """

    def __init__(self, pid: int, kill: Callable[[], None], folder: Path, limits: Limits) -> None:
        self.seconds = 0.0
        self.breach: Breach | None = None
        self.request: int | None = None  # the one that the judge is waiting on
        self.call_deadline = self.budget_deadline = float("inf")
        self._pid, self._kill, self._folder, self._limits = pid, kill, folder, limits
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._done.set()
        self._thread.join()

    def _watch(self) -> None:
        measure = usage_from_proc if sys.platform == "linux" else usage_from_psutil
        cpu, request, ticks = 0.0, None, 0
        while not self._done.wait(TICK_SECONDS):
            try:
                usage = measure(self._pid)
            except OSError:
                return
            spent, cpu = usage.cpu_seconds - cpu, usage.cpu_seconds
            asleep = spent == 0 if usage.asleep is None else usage.asleep
            if asleep and request is not None and request == self.request:
                spent = max(spent, TICK_SECONDS)
            request, ticks = self.request, ticks + 1
            self.seconds += spent
            self.breach = self._breach(usage, scan=ticks % _TICKS_PER_SCAN == 0)
            if self.breach:
                self._kill()
                return

    def _breach(self, usage: Usage, scan: bool) -> Breach | None:
        if usage.memory > self._limits.memory_mb * MB:
            return "memory"
        if usage.threads > MAX_THREADS:
            return "threads"
        if scan and scratch.is_overfull(self._folder, self._pid, self._limits.scratch_mb * MB):
            return "scratch"
        if self.request is not None and self.seconds > self.call_deadline:
            return "call"
        return "budget" if self.seconds > self.budget_deadline else None
