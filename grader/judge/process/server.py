"""The judge process's main program. It lives as long as its stdin is open."""

import contextlib
import os
import pickle
import queue
import threading
import traceback
from collections.abc import Callable
from typing import IO

from grader.base.errors import GraderError, UserError
from grader.judge.session.messages import AnyJob
from grader.judge.session.resources import JudgeResources


def main() -> None:
    requests, replies = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(nothing, 1)

    def send(message: object) -> None:
        pickle.dump(message, replies)
        replies.flush()

    resources = None
    try:
        resources = JudgeResources(*pickle.load(requests))
        jobs: queue.SimpleQueue[AnyJob] = queue.SimpleQueue()
        threading.Thread(target=_listen, args=(requests, jobs, resources), daemon=True).start()
        from grader.judge.process.runner import serve

        serve(resources, iter(jobs.get, None), send)
    except (UserError, GraderError) as error:
        _send_error(send, error)
    except BaseException:
        _send_error(send, GraderError(f"The judge failed:\n{traceback.format_exc()}"))
    finally:
        _leave(resources)


def _listen(
    requests: IO[bytes], jobs: "queue.SimpleQueue[AnyJob]", resources: JudgeResources
) -> None:
    """Pass jobs on. When the grader closes the pipe or dies, stop at once, even in mid-job."""
    try:
        while True:
            jobs.put(pickle.load(requests))
    finally:
        _leave(resources)


def _send_error(send: Callable[[object], None], error: Exception) -> None:
    with contextlib.suppress(OSError):
        send(error)


_leaving = threading.Lock()


def _leave(resources: JudgeResources | None) -> None:
    _leaving.acquire()
    try:
        if resources:
            resources.close()
    finally:
        os._exit(0)
