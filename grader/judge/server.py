"""The judge process's main program. It lives as long as its stdin is open."""

import contextlib
import os
import pickle
import queue
import threading
import traceback
from collections.abc import Callable
from typing import IO

from grader.errors import GraderError, UserError
from grader.judge.bench import Bench
from grader.judge.messages import Job


def main() -> None:
    requests, replies = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(nothing, 1)

    def send(message: object) -> None:
        pickle.dump(message, replies)
        replies.flush()

    bench = None
    try:
        bench = Bench(*pickle.load(requests))
        jobs: queue.SimpleQueue[Job] = queue.SimpleQueue()
        threading.Thread(target=_listen, args=(requests, jobs, bench), daemon=True).start()
        from grader.judge.runner import serve

        serve(bench, iter(jobs.get, None), send)
    except (UserError, GraderError) as error:
        _last_words(send, error)
    except BaseException:
        _last_words(send, GraderError(f"The judge failed:\n{traceback.format_exc()}"))
    finally:
        _leave(bench)


def _listen(requests: IO[bytes], jobs: "queue.SimpleQueue[Job]", bench: Bench) -> None:
    """Pass jobs on. When the grader closes the pipe or dies, stop at once, even in mid-job."""
    try:
        while True:
            jobs.put(pickle.load(requests))
    finally:
        _leave(bench)


def _last_words(send: Callable[[object], None], error: Exception) -> None:
    with contextlib.suppress(OSError):
        send(error)


_leaving = threading.Lock()


def _leave(bench: Bench | None) -> None:
    _leaving.acquire()
    try:
        if bench:
            bench.close()
    finally:
        os._exit(0)
