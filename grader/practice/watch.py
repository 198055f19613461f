"""Checking again after every save.

It also polls every 0.15 s, to see changes in subfolders and on network drives.
"""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path

from grader.base.errors import GraderError, UserError
from grader.practice.checker import Checker, PracticeResult
from grader.practice.folder import StudentFolder

_POLL_SECONDS = 0.15
_QUIET_MILLISECONDS = 20  # an editor may save in several steps: write, rename, delete
_OLD_CHECK_SECONDS = 0.5  # for a check of code that has been saved over since


def watch(
    checker: Checker, begin: Callable[[], None], show: Callable[[PracticeResult | Exception], None]
) -> None:
    """Call `begin`, and then `show`, now and after every change. Only Ctrl-C ends it."""

    def run(outdated: threading.Event) -> None:
        outcome: PracticeResult | Exception
        try:
            outcome = checker.check()
        except (UserError, GraderError, OSError) as error:
            outcome = error
        if not outdated.is_set():
            show(outcome)

    outdated = threading.Event()
    running: Future[None] | None = None
    seen: object = None
    with ThreadPoolExecutor(1) as worker:
        try:
            for _ in _moments(checker.student_folder.folder):
                if running and running.done():
                    running.result()  # a closed pipe, say
                if (now := _snapshot(checker.student_folder)) == seen:
                    continue
                outdated.set()
                while running and wait([running], _OLD_CHECK_SECONDS).not_done:
                    checker.close()  # it is stuck in a loop that this save may have fixed
                begin()
                seen, outdated = now, threading.Event()
                running = worker.submit(run, outdated)
        finally:
            outdated.set()
            checker.close()


def _snapshot(student_folder: StudentFolder) -> object:
    try:
        stats = {e.name: (student_folder.folder / e.name).lstat() for e in student_folder.entries()}
    except (OSError, UserError) as error:  # in the middle of a save, or broken for longer
        return str(error)
    return {name: (info.st_size, info.st_mtime_ns, info.st_ino) for name, info in stats.items()}


def _moments(folder: Path) -> Iterator[object]:
    """When to look: at once, whenever the system reports a change, and at short intervals.

    The intervals cover subfolders, and network and WSL folders, which report nothing.
    """
    yield None
    with contextlib.suppress(ImportError, OSError, RuntimeError):
        import watchfiles

        yield from watchfiles.watch(
            folder,
            recursive=False,
            force_polling=False,
            debounce=200,
            step=_QUIET_MILLISECONDS,
            rust_timeout=int(_POLL_SECONDS * 1000),
            yield_on_timeout=True,
        )
    while True:
        time.sleep(_POLL_SECONDS)
        yield None
