"""Starts commands, judges and own runners without the cost of starting Python and importing.

A server does the imports once, and forks for each of them. So each is still a process of
its own, with its own folder, environment, output and exit code.
"""

import atexit
import contextlib
import gc
import json
import os
import runpy
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from importlib import import_module, metadata
from pathlib import Path
from types import ModuleType

# Variables that begin so are read only while Python starts.
READ_AT_START = ("PYTHON", "TZ", "LANG", "LC_", "LD_")
# What commands import only when they come to need it.
LIBRARIES = ("charset_normalizer", "dateparser", "nbformat", "rich.progress", "yaml")
MAINS = {"judge": "grader.judge.process.server", "own_runner": "grader.author.suites.own_main"}
FORKING = "WARM_HELPERS"  # tells a command that the test which started it forks its helpers
_CLEAN_UP = []
# On macOS, system libraries are not safe to use after a fork.
CAN_FORK = hasattr(os, "fork") and sys.platform != "darwin"


def _environment(added=None):
    return os.environ | {"PYTHONIOENCODING": "utf-8"} | (added or {})


def _read_at_start(environment):
    return {name: value for name, value in environment.items() if name.startswith(READ_AT_START)}


class Commands:
    """Starts the grader's commands. `env` adds to the environment."""

    def __init__(self):
        self._server = _Server("command", [sys.executable], _environment())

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
        self._server.close()

    def _start(self, arguments, cwd, env, out, err, own_session):
        command = [sys.executable, "-m", "grader", *map(str, arguments)]
        environment = _environment(env)
        if not CAN_FORK or not self._server.suits(environment):
            return subprocess.Popen(
                command,
                cwd=cwd,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                start_new_session=own_session,
            )
        with open(os.devnull, "rb") as nothing:
            streams = [nothing.fileno(), out.fileno(), err.fileno()]
            return self._server.fork(command, cwd, environment, streams, own_session)


class Helpers:
    """Starts the processes that the grader itself starts: judges, and a suite's own runner."""

    def __init__(self):
        self._servers = {}

    def start(self):
        """Now, so that all forks of this process share the servers."""
        environment = os.environ | {"PYTHONHASHSEED": "0"}
        self._servers = {
            "judge": _Server("judge", [sys.executable, "-X", "utf8"], environment),
            "own_runner": _Server(
                "own_runner", [sys.executable], environment | {"PYTHONUTF8": "1"}
            ),
        }
        for server in self._servers.values():
            server.start()

    @contextlib.contextmanager
    def forked(self):
        """Meanwhile, `subprocess.Popen` gives a fork in place of each of those."""
        helpers = self

        class Popen(subprocess.Popen):
            def __new__(cls, args, *more, **options):
                return helpers._fork(args, **options) or super().__new__(cls)

        real, subprocess.Popen = subprocess.Popen, Popen
        os.environ[FORKING] = "1"
        try:
            yield
        finally:
            subprocess.Popen = real
            os.environ.pop(FORKING, None)

    def close(self):
        for server in self._servers.values():
            server.close()

    def _fork(self, command, stdin=None, stdout=None, stderr=None, cwd=None, env=None, **options):
        is_code = isinstance(command, list) and command[-3:-2] == ["-c"]
        kind = next((kind for kind in MAINS if is_code and MAINS[kind] in command[-2]), None)
        if not (CAN_FORK and kind and command[-1] == str(Path(__file__).parents[1])):
            return None
        assert stdin == subprocess.PIPE
        server = self._servers.setdefault(kind, _Server(kind, command[:-3], env))
        if not server.suits(env):
            return None
        (theirs, ours), replies = os.pipe(), os.pipe() if stdout == subprocess.PIPE else None
        streams = [
            theirs,
            replies[1] if replies else stdout.fileno(),
            stderr.fileno() if stderr else 2,
        ]
        process = server.fork(command, cwd, env, streams, options["start_new_session"])
        os.close(theirs)
        process.stdin = os.fdopen(ours, "wb")
        if replies:
            os.close(replies[1])
            process.stdout = os.fdopen(replies[0], "rb")
        return process


class _Server:
    def __init__(self, kind, python, environment):
        self._command, self._environment = [*python, __file__, kind], environment
        self._process = None
        self._lock = threading.Lock()

    def suits(self, environment):
        return _read_at_start(environment) == _read_at_start(self._environment)

    def fork(self, command, cwd, environment, streams, own_session):
        ours, theirs = socket.socketpair()
        with self._lock, theirs:
            if not self._process:
                self.start()
            socket.send_fds(self._requests, [b"!"], [theirs.fileno(), *streams])
        request = [command, os.path.abspath(cwd or "."), environment, own_session]
        ours.sendall(json.dumps(request, default=os.fspath).encode() + b"\n")
        return Forked(command, ours)

    def close(self):
        if self._process and self._starter == os.getpid():
            self._requests.close()
            self._process.wait()

    def start(self):
        self._starter = os.getpid()
        self._requests, theirs = socket.socketpair()
        environment = {k: v for k, v in self._environment.items() if k not in ("TMPDIR", "TEMP")}
        with theirs:
            self._process = subprocess.Popen(self._command, env=environment, stdin=theirs)


def _text_file():
    return tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace")


class Forked:
    """The part of `subprocess.Popen` that tests use."""

    def __init__(self, args, connection):
        self.args, self.returncode, self._connection = args, None, connection
        self.stdin = self.stdout = None
        self._lock = threading.Lock()
        self.pid = self._read_number()

    def communicate(self, data, timeout=None):
        with self.stdin:
            self.stdin.write(data)
        self.wait(timeout)

    def poll(self):
        with contextlib.suppress(subprocess.TimeoutExpired):
            return self.wait(0)

    def wait(self, timeout=None):
        if self.returncode is None:
            ending = select.poll()
            ending.register(self._connection, select.POLLIN)
            if not ending.poll(None if timeout is None else timeout * 1000):
                raise subprocess.TimeoutExpired(self.args, timeout)
            with self._lock:
                if self.returncode is None:
                    self.returncode = self._read_number()
        return self.returncode

    def __del__(self):
        self._connection.close()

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


def _warm_command():
    from grader.cli import SECTIONS

    commands = [f"grader.cli.{name}" for section in SECTIONS.values() for name in section]
    for name in (*commands, *LIBRARIES):
        # The command that needs a broken module will show what is wrong with it.
        with contextlib.suppress(Exception):
            import_module(name)
    _warm_libraries()
    with contextlib.suppress(Exception):
        _warm_the_grader()


def _warm_the_grader():
    """What depends only on the installation."""
    from grader.grading import grader
    from grader.sandbox.confinement import Confinement

    grader.versions(), grader.engine_digest(), grader._grading_digest()
    Confinement.choose("preferred")


def _warm_libraries():
    """What they would work out again in each command: languages, encodings, and templates."""
    import jinja2

    from grader.base.lms_times import read_time
    from grader.report.code import code_file
    from grader.text import decode

    (
        read_time("2026-10-02 23:59:30", None),
        decode("Renée ♠\n".encode("utf-16")),
        code_file("a.py", b"a = 1"),
    )
    folder, start = tempfile.mkdtemp(prefix="grader-templates-"), jinja2.Environment.__init__
    _CLEAN_UP.append(lambda: shutil.rmtree(folder, ignore_errors=True))

    def with_cache(self, *values, **options):
        start(self, *values, **options)
        self.bytecode_cache = jinja2.FileSystemBytecodeCache(folder, f"{type(self).__module__}-%s")

    jinja2.Environment.__init__ = with_cache


def _warm_judge():
    for name in ("process.server", "process.runner", "ordinary.suite", "explain.inquiry"):
        import_module(f"grader.judge.{name}")
    import_module("grader.sandbox.confinement").Confinement.choose("preferred")
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    _warm_pytest("-ppytest_jsonreport.plugin")


def _warm_own_runner():
    import_module(MAINS["own_runner"])
    _warm_pytest("-pno:xdist")


def _warm_pytest(*options):
    """A run of its own, since pytest has to be the one that imports its plugins."""
    import pytest

    _remember_metadata()
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "path", [*sys.path])
        Path(folder, "test_warming.py").write_bytes(b"def test_it():\n    assert [1] == [2]\n")
        options += ("-pno:cacheprovider", "-c", os.devnull, "--rootdir", folder, "--capture=no")
        with open(os.devnull, "w", encoding="utf-8") as out, contextlib.redirect_stdout(out):
            pytest.main([*options, folder], plugins=[_ShortLists()])
    sys.modules.pop("test_warming", None)


def _remember_metadata():
    """Each start of pytest reads that of every installed package, several times."""

    def remembered(read, known):
        def get(distribution):
            if (path := str(distribution._path)) not in known:
                known[path] = read(distribution)
            return known[path]

        return property(get)

    for name in ("entry_points", "files", "metadata"):
        read = getattr(metadata.PathDistribution, name).fget
        setattr(metadata.PathDistribution, name, remembered(read, {}))


class _ShortLists:
    """Each start of pytest searches `dir()` of its own parts for hooks and fixtures.

    That takes half of a short run, so this plugin has them list nothing else.
    """

    def pytest_sessionfinish(self, session):
        for plugin in filter(None, session.config.pluginmanager.get_plugins()):
            part = plugin if isinstance(plugin, ModuleType) else type(plugin)
            if getattr(part, "__module__", part.__name__).startswith("_pytest."):
                names = [name for name in dir(plugin) if self._is_sought(part, name)]
                part.__dir__ = lambda *self, names=names: names

    def _is_sought(self, part, name):
        value = getattr(part, name, None)
        marks = ("_fixture_function_marker", "_pytestfixturefunction")  # from 8.4 on, and before
        return name.startswith("pytest_") or any(hasattr(value, mark) for mark in marks)


def _fork_for_each_request():
    """Returns only in a fork, with the descriptors that came with its request."""
    running = {}  # by pid: the connection to the one who waits for it

    def report_ends(*_):
        with contextlib.suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                with contextlib.suppress(OSError, KeyError), running.pop(ended[0]) as test:
                    test.sendall(b"%12d" % os.waitstatus_to_exitcode(ended[1]))

    signal.signal(signal.SIGCHLD, report_ends)
    with socket.socket(fileno=os.dup(0)) as requests:
        while descriptors := socket.recv_fds(requests, 1, 4)[1]:
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])  # until it is listed
            if pid := os.fork():
                running[pid] = socket.socket(fileno=descriptors[0])
                for descriptor in descriptors[1:]:
                    os.close(descriptor)
            else:
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                for test in running.values():
                    test.close()
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
            if not pid:
                return descriptors
    for clean_up in _CLEAN_UP:
        clean_up()
    os._exit(0)


def _become_the_command(connection, *streams):
    with socket.socket(fileno=connection) as test, test.makefile() as lines:
        try:
            command, cwd, environment, own_session = json.loads(lines.readline())
            if own_session:
                os.setsid()
            test.sendall(b"%12d" % os.getpid())
        except (ConnectionError, ValueError):  # the one who asked has been killed
            os._exit(1)
    os.chdir(cwd)
    for number, descriptor in enumerate(streams):
        os.dup2(descriptor, number)
        os.close(descriptor)
    os.environ.clear()
    os.environ.update(environment)
    tempfile.tempdir = None
    sys.orig_argv = command


def _exit(code):
    """As Python does, but without freeing every object, for which a fork must copy them all."""
    threading._shutdown()
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(code)


def _main(kind):
    del sys.path[0]
    with socket.socket(fileno=os.dup(0)) as requests:
        if not requests.recv(1, socket.MSG_PEEK):  # it was never needed
            return
    {"command": _warm_command, "judge": _warm_judge, "own_runner": _warm_own_runner}[kind]()
    helpers = Helpers()
    if kind == "command":
        helpers.start()
    gc.freeze()
    _become_the_command(*_fork_for_each_request())
    if kind == "command":
        sys.argv = sys.orig_argv[2:]
        forking = helpers.forked() if FORKING in os.environ else contextlib.nullcontext()
        try:
            with contextlib.closing(helpers), forking:
                runpy.run_module("grader", run_name="__main__", alter_sys=True)
        except SystemExit as ending:
            if isinstance(ending.code, int):
                _exit(ending.code)
            raise
    else:
        *_, code, home = sys.orig_argv
        sys.argv = ["-c", home]
        sys.modules["__main__"] = main = ModuleType("__main__")
        exec(code, vars(main))


if __name__ == "__main__":
    _main(sys.argv[1])
