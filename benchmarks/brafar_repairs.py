"""Run in BRAFAR's own environment: repairs programs, and adds a line of JSON for each to a file.

The process is ended by SIGVTALRM when a program has used its time.
"""

import functools
import importlib
import json
import signal
import sys
import time
from types import SimpleNamespace
from typing import Any


def main() -> None:
    job = json.load(sys.stdin)
    sys.path.insert(0, job["checkout"])
    # It gives a test 10 ms on the clock. Count CPU time, so that a busy machine costs it nothing.
    timers: Any = importlib.import_module("timeout_decorator.timeout_decorator")
    in_cpu_time = {"SIGALRM": signal.SIGPROF, "ITIMER_REAL": signal.ITIMER_PROF}
    timers.signal = SimpleNamespace(**vars(signal) | in_cpu_time)
    core: Any = importlib.import_module("basic_framework.core")
    searcher: Any = importlib.import_module("basic_framework.searcher")
    core.get_file_list = lambda paths, rate: list(paths)
    if not job["as_shipped"]:
        # The size of a patch is a statistic for its paper, and no part of a repair.
        core.ProgramTree.calculate_distance_func = lambda *_: 0
    # As in a run on a whole class, it reads the right programs once.
    searcher.regularize = functools.cache(searcher.regularize)
    read = functools.cache(searcher.get_programs)
    searcher.get_programs = lambda paths: read(tuple(paths))

    def repair(paths: list[str]) -> list[object]:
        question = job["question"]
        reference, examples = f"{question}/code/reference", f"{question}/ans"
        run = core.S_Brafar(question, paths, job["right"], reference, examples, 100, 15)
        return [found["Repair Code"] for found in run._S_Brafar__repair_map.values()]

    repair([])
    with open(job["answers"], "a", encoding="utf-8", buffering=1) as answers:
        for path in job["wrong"]:
            started = time.thread_time()
            signal.setitimer(signal.ITIMER_VIRTUAL, job["seconds"])
            try:
                [code] = repair([path])
            except (Exception, SystemExit):
                code = None
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            seconds = time.thread_time() - started
            print(json.dumps([code if isinstance(code, str) else None, seconds]), file=answers)


if __name__ == "__main__":
    main()
