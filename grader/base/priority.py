"""Letting other programs go first."""

import contextlib
import os
import sys
from pathlib import Path


def lower_priority(pid: int, by: int = 0) -> None:
    """Make a process that has its own session this much nicer than we are."""
    if sys.platform != "win32" and (nice := os.nice(0) + by) > 0:
        with contextlib.suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, pid, nice)
            # Linux shares the CPU among sessions first, and each has a niceness of its own.
            Path(f"/proc/{pid}/autogroup").write_text(str(min(nice, 19)), encoding="ascii")
