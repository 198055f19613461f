"""Starting student processes from an interpreter that has seen no check or solution."""

import contextlib
import json
import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import IO, Any

from grader.base.errors import GraderError
from grader.base.installation import PACKAGE
from grader.base.priority import lower_priority

_START = (
    "import sys; del sys.path[0]; sys.path.append(sys.argv.pop()); "
    "from grader.sandbox.inside.start import main; main()"
)
_START_HOST = "import sys; sys.path[:1] = []; sys.path += sys.argv[-2:]; import host; host.main()"
# Needed for the interpreter to start. They are cleared before student code runs, except on Windows.
_STARTUP_VARIABLES = (
    ["SYSTEMROOT", "PROCESSOR_ARCHITECTURE"]
    if os.name == "nt"
    else ["LD_LIBRARY_PATH", "PYTHONHOME"]
)
_GUESTS_A_HOST = 200  # so that no leak in it adds up


@dataclass(frozen=True)
class Child:
    pid: int
    requests: IO[bytes]
    replies: IO[bytes]
    errors: IO[bytes]  # a file with its stderr
    kill: Callable[[], None]
    reap: Callable[[], object]
    give_back: Callable[[], None] | None = None  # for a host whose guest has ended


def _python(*arguments: str) -> list[str]:
    """A Python without site-packages."""
    return [getattr(sys, "_base_executable", sys.executable), "-S", "-s", "-X", "utf8", *arguments]


def native_command(
    packages: dict[str, str], pytest: bool, fork: bool = False, preload: Sequence[str] = ()
) -> list[str]:
    settings = {"packages": packages, "pytest": pytest, "fork": fork, "preload": preload}
    return _python("-c", _START, json.dumps(settings), str(PACKAGE.parent))


def host_command(*arguments: str) -> list[str]:
    """Runs `wasm/host.py`."""
    wasmtime = find_spec("wasmtime")
    assert wasmtime and wasmtime.origin
    folders = (PACKAGE / "sandbox" / "wasm", Path(wasmtime.origin).parents[1])
    return _python("-c", _START_HOST, *arguments, *map(str, folders))


def _interpreter(command: list[str], **streams: Any) -> "subprocess.Popen[bytes]":
    """Start it without the environment or the terminal."""
    environment = {name: os.environ[name] for name in _STARTUP_VARIABLES if name in os.environ}
    # One malloc arena, or each thread would reserve 64 MB of the memory limit.
    environment |= {"PYTHONHASHSEED": "0", "MALLOC_ARENA_MAX": "1", "TOKIO_WORKER_THREADS": "1"}
    root = Path(command[0]).anchor
    process = subprocess.Popen(
        command, env=environment, cwd=root, start_new_session=True, **streams
    )
    lower_priority(process.pid)
    return process


def _kill(pid: int) -> None:
    """End a process that has not been reaped, and its group where there are groups."""
    for kill in (getattr(os, "killpg", os.kill), os.kill):
        with contextlib.suppress(OSError):
            kill(pid, 9)  # on Windows, 9 is just the exit code


class ForkingLauncher:
    """Forks each student process from one clean interpreter, one at a time. For Linux."""

    def __init__(self, packages: dict[str, str], pytest: bool, preload: Sequence[str] = ()) -> None:
        self._control, theirs = socket.socketpair()
        command = native_command(packages, pytest, fork=True, preload=preload)
        with theirs:
            self._parent = _interpreter(command, stdin=theirs, stdout=subprocess.DEVNULL)

    def start(self, ruleset: int | None) -> Child:
        (their_requests, requests), (replies, their_replies) = os.pipe(), os.pipe()
        errors = tempfile.TemporaryFile()  # noqa: SIM115
        theirs = [their_requests, their_replies, errors.fileno()]
        try:
            pid = self._ask(theirs if ruleset is None else [*theirs, ruleset])
        finally:
            os.close(their_requests)
            os.close(their_replies)

        channel = open(requests, "wb"), open(replies, "rb")  # noqa: SIM115
        return Child(pid, *channel, errors, kill=lambda: _kill(pid), reap=lambda: self._ask([]))

    def close(self) -> None:
        self._control.shutdown(socket.SHUT_RDWR)
        self._parent.wait()

    def _ask(self, descriptors: list[int]) -> int:
        with contextlib.suppress(OSError):
            socket.send_fds(self._control, [b"."], descriptors)
            if answer := self._control.recv(4, socket.MSG_WAITALL):
                return int.from_bytes(answer, "big")
        raise GraderError("The process that starts student processes has died.")


class FreshLauncher:
    """Starts a new interpreter for each student process, ahead of need. For any system."""

    def __init__(self, command: list[str], is_host: bool = False) -> None:
        """A host of WebAssembly runs no student code itself, so it can be used again."""
        self._command, self._is_host = command, is_host
        self._ready = [self._spawn()]
        self._current, self._uses = self._ready[0], 0

    def start(self, ruleset: int | None) -> Child:
        assert ruleset is None, "the sandbox needs the forking launcher"
        last, self._current = self._current, self._ready.pop()
        self._uses = self._uses + 1 if self._current is last else 1
        self._ready = self._ready or [self._spawn()]
        if self._is_host and self._uses < _GUESTS_A_HOST:
            return replace(self._current, give_back=partial(self._ready.append, self._current))
        return self._current

    def close(self) -> None:
        for child in (self._current, *self._ready):
            child.kill()
            child.reap()

    def _spawn(self) -> Child:
        errors = tempfile.TemporaryFile()  # noqa: SIM115
        pipe = subprocess.PIPE
        process = _interpreter(self._command, stdin=pipe, stdout=pipe, stderr=errors)
        assert process.stdin and process.stdout

        def kill() -> None:
            if process.returncode is None:
                _kill(process.pid)

        return Child(process.pid, process.stdin, process.stdout, errors, kill, process.wait)
