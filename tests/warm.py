"""Runs `python -m grader` without the cost of starting Python and importing the grader.

A server does the imports once, and forks for each command. So a command is still a process of
its own, with its own folder, environment, output and exit code.
"""

import contextlib
import gc
import json
import os
import runpy
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from importlib import import_module

# Variables that begin so are read only while Python starts.
READ_AT_START = ("PYTHON", "TZ", "LANG", "LC_", "LD_")
# What commands import only when they come to need it.
LIBRARIES = ("charset_normalizer", "dateparser", "nbformat", "rich.progress", "yaml")
# On macOS, system libraries are not safe to use after a fork.
CAN_FORK = hasattr(os, "fork") and sys.platform != "darwin"


def _environment(added=None):
    return os.environ | {"PYTHONIOENCODING": "utf-8"} | (added or {})


def _read_at_start(environment):
    return {name: value for name, value in environment.items() if name.startswith(READ_AT_START)}


class Commands:
    """Starts the grader's commands. `env` adds to the environment."""

    def __init__(self):
        self._environment = _environment()
        self._server = None
        self._lock = threading.Lock()

    def run(self, *arguments, cwd=None, env=None):
        """Like `subprocess.run`, with the output as text."""
        with _text_file() as out, _text_file() as err:
            process = self._start(arguments, cwd, env, out, err, own_session=False)
            try:
                process.wait(600)
            finally:
                process.kill()
            out.seek(0)
            err.seek(0)
            return subprocess.CompletedProcess(
                process.args, process.returncode, out.read(), err.read()
            )

    def start(self, *arguments, output, cwd=None, env=None):
        """Like `subprocess.Popen`, in a session of its own. `output` is an open file."""
        return self._start(arguments, cwd, env, output, output, own_session=True)

    def close(self):
        if self._server:
            self._requests.close()
            self._server.wait()

    def _start(self, arguments, cwd, env, out, err, own_session):
        command = [sys.executable, "-m", "grader", *map(str, arguments)]
        environment = _environment(env)
        if not CAN_FORK or _read_at_start(environment) != _read_at_start(self._environment):
            return subprocess.Popen(
                command,
                cwd=cwd,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                start_new_session=own_session,
            )
        ours, theirs = socket.socketpair()
        with self._lock, theirs:
            if not self._server:
                self._start_server()
            umask = os.umask(0o022)
            os.umask(umask)
            socket.send_fds(self._requests, [b"!"], [theirs.fileno(), out.fileno(), err.fileno()])
        request = [command, os.path.abspath(cwd or "."), environment, umask, own_session]
        ours.sendall(json.dumps(request, default=os.fspath).encode() + b"\n")
        return Forked(command, ours)

    def _start_server(self):
        self._requests, theirs = socket.socketpair()
        with theirs:
            self._server = subprocess.Popen(
                [sys.executable, __file__], env=self._environment, stdin=theirs
            )


def _text_file():
    return tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace")


class Forked:
    """The part of `subprocess.Popen` that tests use."""

    def __init__(self, args, connection):
        self.args, self.returncode, self._connection = args, None, connection
        self.pid = self._read_number()

    def poll(self):
        with contextlib.suppress(subprocess.TimeoutExpired):
            return self.wait(0)

    def wait(self, timeout=None):
        if self.returncode is None:
            if not select.select([self._connection], [], [], timeout)[0]:
                raise subprocess.TimeoutExpired(self.args, timeout)
            self.returncode = self._read_number()
            self._connection.close()
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    def _read_number(self):
        said = self._connection.recv(12, socket.MSG_WAITALL)
        assert said, f"The warm interpreter could not run {self.args}"
        return int(said)


def _import_everything():
    from grader.cli import SECTIONS

    commands = [f"grader.cli.{name}" for section in SECTIONS.values() for name in section]
    for name in (*commands, *LIBRARIES):
        # The command that needs a broken module will show what is wrong with it.
        with contextlib.suppress(Exception):
            import_module(name)
    gc.freeze()


def _fork_for_each_request():
    """Returns only in a fork, with the descriptors that came with its request."""
    with socket.socket(fileno=os.dup(0)) as requests:
        while descriptors := socket.recv_fds(requests, 1, 3)[1]:
            if not os.fork():
                return descriptors
            for descriptor in descriptors:
                os.close(descriptor)
            _reap()
    _reap()
    os._exit(0)


def _reap():
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _become_the_command(connection, out, err):
    """Forks again. The parent reports the exit code, and the child returns."""
    with socket.socket(fileno=connection) as test, test.makefile() as lines:
        command, cwd, environment, umask, own_session = json.loads(lines.readline())
        if pid := os.fork():
            with contextlib.suppress(OSError, KeyboardInterrupt):
                test.sendall(b"%12d" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
            os._exit(0)
        if own_session:
            os.setsid()
        os.chdir(cwd)
        test.sendall(b"%12d" % os.getpid())
    for number, descriptor in enumerate((os.open(os.devnull, os.O_RDONLY), out, err)):
        os.dup2(descriptor, number)
        os.close(descriptor)
    os.umask(umask)
    os.environ.clear()
    os.environ.update(environment)
    tempfile.tempdir = None
    sys.orig_argv, sys.argv = command, command[2:]


if __name__ == "__main__":
    del sys.path[0]
    _import_everything()
    _become_the_command(*_fork_for_each_request())
    runpy.run_module("grader", run_name="__main__", alter_sys=True)
