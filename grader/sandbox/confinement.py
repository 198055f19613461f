"""Choosing the strongest protection that this machine and the chosen mode allow."""

import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from grader.base.errors import UserError
from grader.sandbox import paths
from grader.sandbox.limits import Limits, SandboxMode
from grader.sandbox.syscalls import seccomp_program

MB = 1024 * 1024
NOBODY = 65534
MAX_THREADS = 64
WASM_SLOWDOWN = 3
WASM_PYTHON = 14  # the minor version that componentize-py 0.25 has
_WASM_SYSTEMS = r"manylinux_2_28_(x86_64|aarch64)|macosx_.*|win_amd64"  # and its wheels
_RISK = (
    "With --no-sandbox, a submission can read, change or send any file of yours, the solutions "
    "included."
)


def can_fork() -> bool:
    return sys.platform == "linux" and hasattr(os, "fork")


@dataclass(frozen=True)
class Confinement:
    landlock: int = 0  # its version; 0 for none
    seccomp: bytes = b""
    user: int | None = None
    rlimits: bool = False
    guest: Path | None = None  # Python as WebAssembly, if that is the sandbox

    @classmethod
    def choose(cls, mode: SandboxMode) -> "Confinement":
        rlimits = _has_rlimits()
        if mode == "off":
            return cls(rlimits=rlimits)
        if mode == "wasm":
            return cls(guest=_ready_guest())
        landlock, seccomp, lacks = 0, b"", []
        if not (rlimits and can_fork()):
            lacks.append("it needs Linux")
        else:
            try:
                landlock = paths.landlock_version()
            except Exception as error:
                lacks.append(f"it needs a kernel that has Landlock switched on ({error})")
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
        why = f"The native sandbox is not available here: {'; '.join(lacks)}."
        if mode == "required":
            return cls(guest=_ready_guest(why))
        advice = _without_wheels() or "Use --sandbox wasm, or grade on another machine."
        raise UserError(f"{why} {advice} {_RISK}")

    @property
    def slowdown(self) -> float:
        """How many seconds of computing count as one on the student's clock."""
        return WASM_SLOWDOWN if self.guest else 1

    @property
    def protections(self) -> tuple[str, ...]:
        applied = {
            "separate process": True,
            "time and memory limits": True,
            "empty environment": os.name != "nt" or self.guest,
            "rlimits": self.rlimits,
            "landlock": self.landlock,
            "seccomp": self.seccomp,
            "no capabilities": self.landlock or self.user is not None,
            "unprivileged user": self.user is not None,
            "wasm": self.guest,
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
            "landlock": self.landlock,
            "memory": limits.memory_mb * MB,
            "file_size": limits.scratch_mb * MB,
        }


def _ready_guest(why: str = "") -> Path:
    """`why` says why there is no other sandbox."""
    from grader.base import extras  # slow to import

    if not extras.is_installed("wasm"):
        advice = _without_wheels() or (
            "The WebAssembly sandbox is not installed, or is out of date. Run: "
            f"{extras.install_command('wasm')}"
        )
        raise UserError("\n".join(filter(None, [why, advice, _RISK])))
    from grader.sandbox.wasm.cache import ready_guest  # a student's bundle does not have it

    return ready_guest()


def _without_wheels() -> str:
    """What to do on a system for which the makers of componentize-py offer nothing."""
    from packaging.tags import platform_tags

    tags = [*platform_tags()]
    if any(re.fullmatch(_WASM_SYSTEMS, tag) for tag in tags):
        return ""
    instead = "Grade on a Linux that has Landlock and libseccomp, or glibc 2.28 or later."
    if tags[0].startswith("win"):
        instead = "Install the grader with the x64 Python from python.org, or in WSL 2."
    return (
        f"The WebAssembly sandbox cannot be installed for this Python ({tags[0]}). {instead} "
        "Commands that run only your own code, such as `check`, `build` and `verify`, work here."
    )


def _has_rlimits() -> bool:
    try:
        import resource  # noqa: F401
    except ImportError:
        return False
    return sys.platform == "linux"  # macOS has the module, but does not enforce a memory limit
