"""Choosing the strongest protection that this machine and the chosen mode allow."""

import os
import sys
from dataclasses import dataclass
from typing import Any

from grader.base.errors import UserError
from grader.sandbox import paths
from grader.sandbox.limits import Limits, SandboxMode
from grader.sandbox.syscalls import seccomp_program

MB = 1024 * 1024
NOBODY = 65534
MAX_THREADS = 64


def can_fork() -> bool:
    return sys.platform == "linux" and hasattr(os, "fork")


@dataclass(frozen=True)
class Confinement:
    landlock: int = 0  # its version; 0 for none
    seccomp: bytes = b""
    user: int | None = None
    rlimits: bool = False

    @classmethod
    def choose(cls, mode: SandboxMode) -> "Confinement":
        rlimits = _has_rlimits()
        if mode == "off":
            return cls(rlimits=rlimits)
        landlock, seccomp, lacks = 0, b"", []
        if not (rlimits and can_fork()):
            lacks.append("it needs Linux")
        else:
            try:
                landlock = paths.landlock_version()
            except Exception as error:
                lacks.append(f"it needs Landlock, from Linux 5.13 on ({error})")
            try:
                seccomp = seccomp_program()
            except Exception as error:
                lacks.append(f"it needs seccomp: install libseccomp2 ({error})")
        if not lacks:
            return cls(landlock, seccomp, None, rlimits)
        if mode == "preferred":
            return cls(rlimits=rlimits)
        if mode == "container" and rlimits and can_fork() and os.geteuid() == 0:
            return cls(landlock, seccomp, NOBODY, rlimits)
        raise UserError(
            f"The sandbox is not available here: {'; '.join(lacks)}. Without it, a submission can "
            "read, change or send any file of yours, the solutions included. Grade on Linux "
            "(WSL 2 will do), or accept that risk with --no-sandbox."
        )

    @property
    def protections(self) -> tuple[str, ...]:
        applied = {
            "separate process": True,
            "time and memory limits": True,
            "empty environment": os.name != "nt",
            "rlimits": self.rlimits,
            "landlock": self.landlock,
            "seccomp": self.seccomp,
            "no capabilities": self.landlock or self.user is not None,
            "unprivileged user": self.user is not None,
        }
        return tuple(name for name, holds in applied.items() if holds)

    def settings(self, limits: Limits) -> dict[str, Any]:
        """What the student process applies to itself: see `inside.confine`."""
        rlimits = {
            "RLIMIT_AS": limits.memory_mb * MB,
            "RLIMIT_FSIZE": limits.scratch_mb * MB,
            "RLIMIT_CPU": int(2 * limits.total_seconds + limits.full_seconds) + 5,
            "RLIMIT_NOFILE": 64,
            "RLIMIT_CORE": 0,
        }
        if self.user is not None and not self.seccomp:
            rlimits["RLIMIT_NPROC"] = MAX_THREADS
        return {
            "rlimits": rlimits if self.rlimits else {},
            "user": self.user,
            "seccomp": self.seccomp.hex(),
        }


def _has_rlimits() -> bool:
    try:
        import resource  # noqa: F401
    except ImportError:
        return False
    return sys.platform == "linux"  # macOS has the module, but does not enforce a memory limit
