"""One submission in the judge: loading it, restarting its process and counting its seconds."""

import copy
import zlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from grader.base.cells import CELL_MARK, is_notebook
from grader.base.filetypes import not_python
from grader.judge.session.explain import Explainer
from grader.judge.session.failed import CheckFailed
from grader.judge.session.handovers import Handovers
from grader.judge.session.messages import Verdict
from grader.judge.session.pace import Pace
from grader.judge.session.resources import JudgeResources
from grader.judge.session.skipping import (
    Skipped,
    names_lost,
    reported,
    skipped_note,
    without_statements,
)
from grader.judge.session.unused_imports import dropped_note, without_unused_import
from grader.sandbox.inside.tools import module_name
from grader.sandbox.process import Frames, Raised, Reply, Stopped, StudentProcess
from grader.scores.result import CheckStatus, Failure

_TESTS_SHARE = 0.3  # of the time, kept for the student's own tests however the checks go
_RESERVE = 0.3  # of the rest, shared equally among the checks
_FURTHER_SHARE = 1 / 3  # of the time, added for the rows of tables beyond their core
_OVERTIME = 3  # times a stated speed limit, to see if a slow answer is right
_QUICK_LOAD_SECONDS = 0.3
_CLOCK_LAG = 0.05  # the student's clock is read only now and then
_MOST_DROPPED = 40  # imports, or rounds of a notebook's statements
_FAILURES_SHOWN = 3
_STOPPED = (
    "{} stopped while it was being imported.\n{}\n"
    "What it had defined by then was graded. Code that should run only when you start the file "
    'yourself belongs under `if __name__ == "__main__":`.'
)


class LookedUp(NamedTuple):
    """What a check has taken from a notebook."""

    file: str
    place: int  # how many cells had run
    values: tuple[str, ...]  # by name
    functions: tuple[str, ...]


class Session:
    is_playback = False  # whether it only repeats answers that were given before

    def __init__(
        self,
        resources: JudgeResources,
        files: dict[str, bytes],
        progress: Callable[[int, int], None] = lambda done, total: None,
        core_only: bool = False,
    ) -> None:
        self.exercise, self.progress = resources.exercise, progress
        self.limits = self.exercise.manifest.limits
        share = 1 - _TESTS_SHARE if self.exercise.manifest.tests else 1
        seconds = self.limits.total_seconds * share
        self.explain = Explainer(files, self.exercise)
        self.passed: set[str] = set()
        self.bulk_runs: dict[Any, Any] = {}  # what checks share
        self.problem: tuple[CheckStatus, Failure] | None = None  # why nothing can be checked
        self.missing: dict[str, Failure] = {}  # a name that the student lacks: why
        self.stuck: dict[tuple[str, int], Verdict] = {}  # by file and index: cells that did not end
        self.looked_up: dict[str, LookedUp] = {}  # by check
        self.notes: list[str] = []
        # By file. One is dropped when a test runs that file again, and types what it asks for.
        self.import_notes: dict[str, str] = {}
        self.requests = 0
        self.handovers, self.packages = Handovers(), resources.for_checks.packages
        self.crossing_seconds = 0.0  # that the judge has spent on the bridge's messages
        self._excused = 0.0  # and that the student's end has
        self._sandbox, self._for_second_process, self.files = (
            resources.for_checks,
            resources.for_second_process,
            files,
        )
        self._total = seconds
        self._extra = self.limits.full_seconds if resources.options.whole_dataset else 0
        self.core_rows = resources.core_rows
        further = self.limits.total_seconds * _FURTHER_SHARE
        self.pace = Pace(0) if core_only else Pace(further, self._extra)
        self.samples: list[Frames] = []  # where the code was, at each heartbeat
        self._process: StudentProcess | None = None
        self._spent = self._timeout_seconds = self._load_seconds = 0.0
        self._check_deadline = self._deadline = seconds
        self._cuts: dict[str, int] = {}  # file: the line from which it is not run
        self._dropped: list[str] = []  # the places of imports that are left out
        self._skips = 0
        self.skipped_names: set[str] = set()  # that only a notebook's failing statements define
        self._unfinished: set[str] = set()
        self._printing: set[str] = set()
        self._loaded_once = self._asks_for_input = False

    @property
    def all_notes(self) -> list[str]:
        return [*self.notes, *self.import_notes.values()]

    @property
    def all_seconds(self) -> float:
        return self._spent + (self._process.seconds if self._process else 0)

    @property
    def seconds(self) -> float:
        """Those that count against the limits."""
        return max(self.all_seconds - self._excused, 0) - self.pace.spent

    @property
    def process(self) -> StudentProcess | None:
        """The one that is running."""
        return self._process if self._process and self._process.alive else None

    @property
    def out_of_time(self) -> bool:
        return self.seconds >= self._deadline

    def begin_check(self, uses_dataset: bool = False, share_to_come: float = 0) -> None:
        """Start a check's clock. It cannot eat into what is kept for the checks still to come."""
        extra = self._extra if uses_dataset else 0
        self._deadline = max(self._deadline, self._total + extra)
        latest = self._deadline - self._total * _RESERVE * share_to_come
        self._check_deadline = min(self.seconds + self.limits.check_seconds + extra, latest)

    def extend_check(self) -> None:
        """Give the check one more call's time, since a run shared with others used up its own."""
        self._check_deadline = self.seconds + self.limits.call_seconds

    def call_limit(self, seconds: float | None) -> float:
        """The seconds for one call: a quarter as many once timeouts have used 25% of the total."""
        limit = seconds or self.limits.call_seconds
        return limit / 4 if self._timeout_seconds >= self._total / 4 else limit

    def charge(self, seconds: float) -> None:
        """Count time that a timeout took in the judge."""
        self._spent += seconds
        self.count_timeout(seconds)

    def count_timeout(self, seconds: float) -> None:
        self._timeout_seconds += seconds

    def count_crossing(self, ours: float, theirs: float) -> None:
        """`theirs` is taken off the student's clock, as far as that has run."""
        self.crossing_seconds += ours
        self._excused = min(self._excused + theirs, self.all_seconds + _CLOCK_LAG)

    def overtime(self, limit: float) -> float:
        """How long a call may go on past a stated speed. Code that may be looping gets no more."""
        return limit if self._timeout_seconds else _OVERTIME * limit

    def run(self, source: str, seconds: float, again: bool = False, **request: Any) -> Reply:
        """Run source, in a new process if the last one died. Raises `Stopped` if this one does.

        With `again`, it only carries on after a pause.
        """
        if not again:
            self.requests = zlib.crc32(source.encode("utf-8", "replace"), self.requests)
        if not (self._process and self._process.alive):
            self.load()
            request["fresh"] = True
        if self.problem:
            raise CheckFailed(*self.problem)
        try:
            reply = self._run(source, seconds, self._check_deadline, **request)
        except Stopped as stop:
            self._timeout_seconds += seconds if stop.cause == "call" else 0
            raise
        if reply.error and "MemoryError" in reply.error.types:
            self.close()  # a global may still hold the memory
        return reply

    def load(self) -> None:
        """Start a process and import the submission, or set `problem`."""
        errors: dict[str, Failure] = {}
        for file in self.exercise.solution_files:
            if file.endswith(".py") and (document := not_python(file, self.files.get(file, b""))):
                self.problem = "error", Failure(document, about_python=True)
        while not self.problem and not self._try_to_load(errors):
            pass
        if not self._loaded_once and self._dropped:
            self.notes.append(dropped_note(self._dropped))
        if not self._loaded_once and not self.problem:
            # Only the first load is reported: no hidden input has been seen by then.
            self.import_notes = {
                file: _STOPPED.format(file, failure.as_text())
                for file, failure in errors.items()
                if file in self._asked.values()  # else checks only run it, perhaps with arguments
            }
        self._loaded_once, self._unfinished = True, set(errors)
        self._load_seconds = self._process.seconds if self._process else 0

    def stopped_in(self, file: str) -> bool:
        """Whether the file did not run to its end when it was imported."""
        return file in self._unfinished

    def prints_at_import(self, file: str) -> bool:
        return file in self._printing - self._unfinished

    def second_process(self) -> "Session | None":
        """The same submission in a second process, to share a large dataset with. Close it."""
        if self._for_second_process is None:
            return None
        second_process = copy.copy(self)
        second_process._sandbox, second_process._process, second_process._spent = (
            self._for_second_process,
            None,
            self.all_seconds,
        )
        second_process.pace = copy.copy(self.pace)
        second_process.progress = lambda done, total: None
        return second_process

    def use_new_process(self) -> bool:
        """Have the next call get a new process, unless importing the submission is slow."""
        if self._load_seconds < _QUICK_LOAD_SECONDS:
            self.close()
        return self._process is None

    def close(self) -> None:
        if self._process:
            self._process.close()
            self._spent, self._process = self.all_seconds, None

    def _run(self, source: str, seconds: float, deadline: float, **request: Any) -> Reply:
        assert self._process
        budget = min(deadline, self._deadline) - self.seconds
        if budget <= 0:
            raise Stopped("budget", [])
        process = self._process
        try:
            return process.run(source, call_seconds=seconds, budget_seconds=budget, **request)
        finally:
            self.samples += process.samples

    def _try_to_load(self, errors: dict[str, Failure]) -> bool:
        """Returns False if it is to be tried again, without the part of a file that failed."""
        exercise = self.exercise
        present = [n for n in exercise.solution_files if n in self.files and n.endswith(".py")]
        present.sort(key=lambda name: not name.endswith("/__init__.py"))
        file = ""
        try:
            self._start()
            for file in present:
                call = f"load({file!r}, {self._cuts.get(file)})"
                if file in exercise.manifest.scripts:
                    call = f"compile({file!r}) and None"
                if (reply := self._tool(call)).output:
                    self._printing.add(file)
                if error := reply.error:
                    self._asks_for_input |= error.types[0] == "InputRequested"
                    if self._drop_unused_import(error):
                        return False
                    if self._skip_failing(file, error):
                        return False
                    errors.setdefault(file, self.explain.raised(error)[1])
                    if file in exercise.manifest.scripts:
                        self._set_problem("error", file, errors[file])
            modules = [module_name(name) for name in present]
            lacking = self._tool(f"bind({modules!r}, {exercise.names!r})").value
        except Stopped as stop:
            status, failure = self.explain.stopped(stop, self.limits.import_seconds)
            frames = stop.crash_frames or (stop.beats[-1].frames if stop.beats else [])
            if self._skip(file, frames, failure):
                return False
            errors.setdefault(file, failure)
            if file in self._cuts or self._loaded_once:
                self._set_problem(status, file, errors[file])
            self._cuts[file] = frames[0][1] if frames and frames[0][0] == file else 0
            return False
        self._note_missing(lacking if isinstance(lacking, list) else [], errors)
        return True

    def _start(self) -> None:
        self.close()
        exercise = self.exercise
        self._process = self._sandbox.start(exercise.with_given(self.files), exercise.manifest.seed)
        if not exercise.checks_mention_hash:
            self._tool("pin_hashes()")
        if exercise.by_cells or any(map(is_notebook, self.files.values())):
            self._tool(f"be_like_jupyter({CELL_MARK!r})")

    def _drop_unused_import(self, error: Raised) -> bool:
        """Leave out the import that raised `error`, if the code never uses what it names."""
        frames = self.explain.own(error.frames)
        if not frames or len(self._dropped) == _MOST_DROPPED:
            return False
        file, line, _ = frames[-1]
        if not (source := without_unused_import(self.files[file], line)):
            return False
        self._dropped.append(f"{file}, line {line}")
        self._rewrite(file, source)
        return True

    def _may_skip(self, file: str, frames: Frames) -> bool:
        is_due = not self._loaded_once and self._skips < _MOST_DROPPED
        return (
            is_due
            and is_notebook(self.files.get(file, b""))
            and bool(frames)
            and frames[0][0] == file
        )

    def _skip_failing(self, file: str, error: Raised) -> bool:
        """One missing package can fail a hundred statements, so one run finds them all."""
        if not self._may_skip(file, error.frames):
            return False
        self._start()
        found = reported(self._tool(f"failing_statements({file!r})").value)
        return self._skip(file, error.frames, self.explain.raised(error)[1], found)

    def _skip(
        self, file: str, frames: Frames, failure: Failure, found: Sequence[Skipped] = ()
    ) -> bool:
        """Leave out a notebook's statements that were `found` to fail, or the one in `frames`."""
        if not self._may_skip(file, frames):
            return False
        source = without_statements(self.files[file], found or [Skipped(frames[0][1])])
        if source == self.files[file]:
            return False
        self._skips += 1
        self.skipped_names |= names_lost(self.files[file], source)
        if self._skips <= _FAILURES_SHOWN:
            self.notes.append(skipped_note(file, failure, found[1:]))
        self._rewrite(file, source)
        return True

    def _rewrite(self, file: str, source: bytes) -> None:
        self.files = self.files | {file: source}
        self.explain = Explainer(self.files, self.exercise)

    def _tool(self, call: str) -> Reply:
        seconds = self.limits.import_seconds
        return self._run(f"__tools__.{call}", seconds, self._deadline, fresh=True)

    @property
    def _asked(self) -> dict[str, str]:
        """The names that the student has to define, each with its file."""
        asked: dict[str, str] = {}
        for file in self.exercise.solution_files:
            prefix = f"from {module_name(file)} import "
            asked |= {n: file for n, line in self.exercise.names.items() if line.startswith(prefix)}
        return asked

    def _note_missing(self, lacking: list[Any], errors: dict[str, Failure]) -> None:
        asked = self._asked
        self.missing = {n: self.explain.undefined(f, n) for n, f in asked.items() if n in lacking}
        needed = self.exercise.stubbed_names & set(asked)
        # Ordinary tests may run such a file as a program, and ask for none of its functions.
        is_a_program = self.exercise.manifest.suite and (self._asks_for_input or self._printing)
        if needed and needed <= set(self.missing) and not is_a_program:
            if errors:
                self._set_problem("error", *next(iter(errors.items())))
            else:
                failures = [self.missing[name] for name in sorted(needed)]
                reason = "\n".join(failure.reason for failure in failures)
                self.problem = "error", replace(failures[0], reason=reason)

    def _set_problem(self, status: CheckStatus, file: str, failure: Failure) -> None:
        reason = f"{failure.reason}\nPython could not load {file}, so no check could run."
        self.problem = self.problem or (status, replace(failure, reason=reason))
