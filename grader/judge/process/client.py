"""Starting a judge process and handing it jobs. This side never imports pytest."""

import contextlib
import os
import pickle
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from typing import Any, cast

from grader.base.errors import GraderError
from grader.base.installation import PACKAGE
from grader.base.priority import lower_priority
from grader.course.exercise import Exercise
from grader.judge.session.messages import (
    ExplainJob,
    Explanation,
    Job,
    JobResult,
    Progress,
    Suite,
)
from grader.judge.session.options import Options

# Import this very copy of the grader, and nothing from the current folder.
_START = (
    "import sys; home = sys.argv.pop(); sys.path[:] = [home, *filter(None, sys.path)]; "
    "import grader; del sys.path[0]; from grader.judge.process.server import main; main()"
)
_KEPT_OUT = (
    "GRADER_SMTP",
    "GRADER_PROXY",
    "PYTEST_",
    "PYTHONOPTIMIZE",
    "PYTHONWARNINGS",
    "PYTHONINSPECT",
)
# A judge that takes this many times the student's limit has hung, however busy the machine is.
_HANG_FACTOR = 12
_START_SECONDS = 1200  # the first judge on a machine may have to build the WebAssembly sandbox
WAKE_SECONDS = 0.2  # Windows notices Ctrl-C only between waits
_ENDED = object()


class Judge:
    def __init__(self, exercise: Exercise, options: Options) -> None:
        limits = exercise.manifest.limits
        extra = limits.full_seconds if options.whole_dataset else 0
        self._hang_seconds = _HANG_FACTOR * max(limits.total_seconds + extra, 10)
        self._suite: Suite | None = None
        environment = {k: v for k, v in os.environ.items() if not k.startswith(_KEPT_OUT)}
        environment |= {"PYTHONHASHSEED": "0", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        home = str(PACKAGE.parent)
        self._process = subprocess.Popen(
            [sys.executable, "-X", "utf8", "-c", _START, home],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
            # Ctrl-C is for the grader, which then closes the pipe.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._messages: queue.SimpleQueue[object] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()
        self._send((exercise, options))

    def lower_priority(self) -> None:
        """Let this program's own threads go first. Call it before the judge starts processes."""
        lower_priority(self._process.pid, 10)

    @property
    def suite(self) -> Suite:
        """Waits for the judge to be ready. Raises if the exercise or the machine is not."""
        if self._suite is None:
            self._suite = self._receive(_START_SECONDS)
        return self._suite

    def run(self, job: Job, progress: Callable[[int, int], None] | None = None) -> JobResult:
        _ = self.suite
        self._send(job)
        while isinstance(message := self._receive(), Progress):
            if progress:
                progress(message.done, message.total)
        assert isinstance(message, JobResult)
        return message

    def explain(self, job: ExplainJob) -> Explanation:
        self._send(job)
        return cast(Explanation, self._receive())

    def close(self) -> None:
        """Safe from any thread, and in mid-job."""
        assert self._process.stdin
        with contextlib.suppress(OSError):
            self._process.stdin.close()
        try:
            self._process.wait(10)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def _send(self, message: object) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError, ValueError):  # its error is read next
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()

    def _listen(self) -> None:
        """In a thread, since Windows does not let Ctrl-C interrupt the reading of a pipe."""
        assert self._process.stdout
        with self._process.stdout as replies, contextlib.suppress(Exception):
            while True:
                self._messages.put(pickle.load(replies))
        self._messages.put(_ENDED)

    def _receive(self, seconds: float = 0) -> Any:
        message, deadline = None, time.monotonic() + max(seconds, self._hang_seconds)
        while message is None:
            try:
                message = self._messages.get(timeout=WAKE_SECONDS)
            except queue.Empty:
                if time.monotonic() > deadline:
                    self.close()
                    message = _ENDED
        if message is _ENDED:
            self._messages.put(_ENDED)
            raise GraderError("The judge process ended, or hung, before it gave a result.")
        if isinstance(message, Exception):
            raise message
        return message
