"""Giving up rights for good, before any student code is loaded. Any failure is fatal."""

import errno
import os
import pathlib
import shutil
import sys
from typing import Any

_PR_SET_PDEATHSIG, _PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS = 1, 22, 38
_SECCOMP_MODE_FILTER = 2
_LANDLOCK_RESTRICT_SELF = 446  # the same on every architecture
_CAPABILITY_VERSION_3 = 0x20080522
_SIGKILL = 9


def confine(settings: dict[str, Any], ruleset: int | None) -> None:
    if settings["rlimits"]:
        import resource

        for name, value in settings["rlimits"].items():
            _, ceiling = resource.getrlimit(getattr(resource, name))
            value = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
            resource.setrlimit(getattr(resource, name), (value, value))
    if settings["user"] is not None:
        _become(settings["user"], settings["secrets"])
    if ruleset is not None or settings["user"] is not None:
        _restrict(ruleset, bytes.fromhex(settings["seccomp"]))
    if settings["landlock"] == 1:
        _rename_by_copying()


def _rename_by_copying() -> None:
    """The first Landlock refuses every rename from one folder to another."""
    real = os.replace

    def rename(src: Any, dst: Any, **folders: Any) -> None:
        try:
            real(src, dst, **folders)
        except OSError as error:
            if error.errno != errno.EXDEV or folders:
                raise
            if os.path.isdir(src):
                shutil.copytree(src, dst)
                shutil.rmtree(src)
            else:
                shutil.copyfile(src, dst)
                os.unlink(src)

    # Python 3.10's pathlib has its own copies of the two functions.
    for owner in filter(None, (os, getattr(pathlib, "_NormalAccessor", None))):
        for name in ("rename", "replace"):
            setattr(owner, name, staticmethod(rename))


def _become(user: int, secrets: list[str]) -> None:
    os.setgroups([])
    os.setgid(user)
    os.setuid(user)
    for secret in secrets:
        if os.access(secret, os.R_OK) or os.access(secret, os.X_OK):
            sys.exit(f"Any user can read {secret}. Close it with: chmod 700 {secret}")
    if not os.access(os.__file__, os.R_OK):
        sys.exit(f"User {user} cannot read {os.__file__}. Use a Python that all users can read.")


def _restrict(ruleset: int | None, seccomp: bytes) -> None:
    import ctypes

    libc = ctypes.CDLL(None, use_errno=True)

    def call(function: Any, *arguments: int) -> None:
        padded = [ctypes.c_ulong(number) for number in (*arguments, 0, 0, 0, 0)[:5]]
        if function(*padded) != 0:
            raise OSError(ctypes.get_errno(), f"{function.__name__}{arguments[:1]} failed")

    class Program(ctypes.Structure):
        _fields_ = (("instructions", ctypes.c_ushort), ("code", ctypes.c_char_p))

    header = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION_3, 0)
    no_capabilities = (ctypes.c_uint32 * 6)()
    call(libc.capset, ctypes.addressof(header), ctypes.addressof(no_capabilities))
    call(libc.prctl, _PR_SET_NO_NEW_PRIVS, 1)
    call(libc.prctl, _PR_SET_PDEATHSIG, _SIGKILL)
    if ruleset is not None:
        call(libc.syscall, _LANDLOCK_RESTRICT_SELF, ruleset, 0)
        os.close(ruleset)
    if seccomp:
        program = Program(len(seccomp) // 8, seccomp)
        call(libc.prctl, _PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, ctypes.addressof(program))
