"""Stopping a test that goes round for ever in the judge, as on a linked list that became a ring."""

import contextlib
import signal
import sys
from collections.abc import Iterator
from io import FileIO

from grader.judge.bridge.link import Link
from grader.sandbox.inside.unpatched import BUILTINS
from grader.scores.result import Failure

__builtins__ = BUILTINS

_TICK_SECONDS = 0.1
_REASON = (
    "The test did not finish working through what your code gave it. Look for something without "
    "an end, such as a chain of objects that leads back into itself."
)


@contextlib.contextmanager
def no_runaway(link: Link) -> Iterator[None]:
    """Between two calls, a test gets the time and memory of one call. Windows has no such timer."""
    if not hasattr(signal, "setitimer"):
        yield
        return
    session, megabytes = link.session, _megabytes()
    calls, seconds = link.calls, 0.0

    def tick(*_: object) -> None:
        nonlocal calls, seconds
        calls, seconds = link.calls, _TICK_SECONDS + (seconds if calls == link.calls else 0)
        is_huge = _megabytes() - megabytes > session.limits.memory_mb // 2
        if not link.fatal and (is_huge or seconds > link.limit()):
            session.charge(seconds)
            raise link.fail("timeout", Failure(_REASON))

    before = signal.signal(signal.SIGVTALRM, tick)
    signal.setitimer(signal.ITIMER_VIRTUAL, _TICK_SECONDS, _TICK_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def _megabytes() -> float:
    """Linux gives the memory in use now. Elsewhere there is only the most so far."""
    import resource

    with contextlib.suppress(OSError), FileIO("/proc/self/statm") as file:
        return int(file.read().split()[1]) * resource.getpagesize() / 2**20
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (2**20 if sys.platform == "darwin" else 2**10)
