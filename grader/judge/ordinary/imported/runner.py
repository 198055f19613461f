"""The fixture `runner`, by which an imported test runs its cells and its case."""

import ast
import asyncio
import contextlib
import inspect
import io
import sys
import traceback
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache, partial
from pathlib import Path
from types import CodeType
from typing import Any

import pytest
from _pytest.assertion.rewrite import rewrite_asserts
from msgspec.structs import replace

from grader.judge.api.recording import Call, Recording
from grader.judge.bridge.link import Link
from grader.judge.ordinary.declaring import as_points
from grader.judge.ordinary.imported.examples import Examples
from grader.judge.ordinary.imported.kernel import Kernel
from grader.judge.ordinary.imported.names import Names, with_nose
from grader.judge.ordinary.imported.placement import for_sandbox
from grader.judge.ordinary.imported.transcripts import (
    Example,
    doctest_examples,
    ok_cases,
)
from grader.judge.session.explain import tidy
from grader.judge.session.failed import CheckFailed
from grader.judge.session.messages import Verdict
from grader.judge.session.session import LookedUp
from grader.sandbox.inside.crossing import CannotCross
from grader.sandbox.inside.tools import module_name
from grader.sandbox.inside.unpatched import BUILTINS
from grader.scores.result import Failure
from grader.text import shorten

__builtins__ = BUILTINS

Earlier = Callable[["Runner"], None]  # a test
_ON_FIGURES = ("gca", "gcf", "get_fignums", "close", "clf")  # which are in the student's process
_VALUE = "__value__"  # of a cell's last expression


class Runner:
    """It lasts as long as the student's process. Paths are those inside `checks/`."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._kernel: Kernel | None = None
        self._names = Names(None)
        self._done: set[str] = set()  # the tests that have run in this run of the notebook
        self._test, self._is_replaying = "", False
        self._score: Fraction | None = None
        self._inherited: Mapping[str, str] = {}
        self.recording: Recording | None = None  # of a case that ran in the student's process

    def start_test(self, name: str) -> None:
        self._test, self._score, self.recording = name, None, None

    def start_over(self) -> None:
        self._kernel = None

    def run_to(self, file: str, place: str, after: Sequence[Earlier] = ()) -> None:
        """Run the notebook's cells up to this test's place, and the tests that it builds on."""
        kernel, link = self._kernel, self._link
        assert link.around
        is_past = kernel and kernel.place(place) < kernel.position and not self._is_replaying
        if not kernel or kernel.file != file or is_past:
            kernel = self._kernel = Kernel(link, file)
            self._names, self._done = Names(kernel), set()
        link.around.keep_random()
        for test in (test for test in after if test.__name__ not in self._done):
            self._replay(test)
        kernel.run_to(kernel.place(place))
        if not self._is_replaying:
            self._done.add(self._test)
        link.lines.start_test()
        kernel.read, kernel.missing, kernel.absent = {}, [], []
        self._names.theirs = self._names.shared = ()
        self._inherited = {}

    def require(self, *names: str) -> None:
        """Those that it is the student's task to import."""
        assert self._kernel
        for name in set(names) - set(self._kernel.names()):
            self._kernel.missing.append(name)
            raise NameError(name=name)

    def inherit(self, titles: Mapping[str, str]) -> None:
        """These variables come from the earlier tests of these titles."""
        self._inherited = titles

    def take(self, *names: str) -> None:
        """These are the notebook's, though Python or an earlier test has such a name too."""
        for name in names:
            dict.pop(self._names, name, None)
        self._names.theirs = names

    def share(self, *names: str) -> None:
        """The student's code sees what the test assigns to these."""
        for name in names:
            dict.pop(self._names, name, None)
        self._names.shared = names

    def define(self, file: str) -> None:
        """Run code that a test needs, such as a function that asserts."""
        with self._running(file) as (path, text):
            self._execute(_cell(text, path), self._names)

    def cell(self, file: str, leaves: Collection[str] = ()) -> None:
        """nbgrader's test cell. It `leaves` some of its variables for the student's later cells."""
        assert self._kernel
        errors = io.StringIO()
        try:
            with self._running(file) as (path, text), contextlib.redirect_stderr(errors):
                self._execute(_cell(text, path), self._names)
        finally:
            self._leave(leaves)
        value = dict.pop(self._names, _VALUE, None)
        self._score = None if isinstance(value, bool) else as_points(value)
        if said := errors.getvalue():
            reason = "Nothing may be written to sys.stderr during this test, and this was:\n"
            failure = Failure(reason + shorten(tidy(said.strip()), 600))
            raise CheckFailed("failed", self._link.lines.with_call(failure), [said])

    def function(self, file: str, name: str) -> None:
        """otter's test function. Each parameter gets the variable of its name, or None."""
        own, names = Names(None), self._names.copy()
        with self._running(file, own) as (path, text):
            self._execute(_cell(text, path), own)
            wanted = inspect.signature(own[name]).parameters
            own[name](**{n: names if n == "env" else names.get(n) for n in wanted})

    def doctest(self, file: str) -> None:
        """otter's case."""
        names = self._names.copy()
        with self._running(file, names) as (path, text):
            Examples(self._link, path, as_ok=False).run_here(doctest_examples(text), names)

    def ok(self, file: str) -> None:
        """ok's suite. Each case starts afresh."""
        link, exercise, path = self._link, self._link.session.exercise, Path(self._link.tests, file)
        own = (name for name in (*exercise.solution_files, *exercise.given) if name[-3:] == ".py")
        modules = frozenset(module_name(name).partition(".")[0] for name in own)
        for case, there in _placed_cases(path.read_text(encoding="utf-8-sig"), modules):
            examples = Examples(link, str(path), as_ok=True)
            link.lines.start_test()
            if self._kernel or there is None:
                self.recording = None
                try:
                    with (names := self._names.copy()).as_main(str(path)):
                        examples.run_here(case, names)
                finally:
                    if examples.is_about_no_call and not self._kernel:  # so no call's steps show
                        self.recording = Recording([Call("pass")], model=Recording())
                continue
            try:
                examples.run_there(there)
            except CheckFailed:
                self.recording = examples.recording(there, with_failed=True)
                raise
            self.recording = self.recording or examples.recording(there, with_failed=False)

    def reworded(self, verdict: Verdict, points: float | Fraction) -> Verdict:
        """With partial credit, or with what in the notebook is behind a failure."""
        kernel, failure = self._kernel, verdict.failure
        if kernel:
            functions = tuple(name for name, value in kernel.read.items() if callable(value))
            values = tuple(name for name in kernel.read if name not in functions)
            found = LookedUp(kernel.file, kernel.position, values, functions)
            self._link.session.looked_up[self._test] = found
        if verdict.status == "passed":
            if self._score is None or not 0 <= self._score < Fraction(str(points)):
                return verdict
            reason = f"The test gave {float(self._score):g} of its {float(points):g} points."
            failure = self._link.lines.with_call(Failure(reason))
            return Verdict("failed", failure, points=self._score)
        if not failure or not self._link.is_alive:
            return verdict
        if kernel and (behind := self._in_notebook(kernel, verdict)):
            return behind
        if (asked := self._link.lines.asked) and (
            failure.returned or not (failure.expected or failure.line)
        ):
            reason = f"{failure.reason}\nThe test's line is: {shorten(tidy(asked), 400)}"
            return replace(verdict, failure=replace(failure, reason=reason))
        return verdict

    def _in_notebook(self, kernel: Kernel, verdict: Verdict) -> Verdict | None:
        raised, lines = self._link.last_raised, self._link.lines
        if "not in" not in lines.asked:  # as in `assert "x" in globals()`
            kernel.missing += [name for name in kernel.absent if name in lines.asked]
        needed = [*kernel.read, *kernel.missing]
        if verdict.status == "error" and raised and raised.types[0] == "NameError":
            needed += raised.text.split("'")[1:2]
        for name in (name for name in kernel.missing if name in self._inherited):
            return Verdict("not_run", Failure(f"This waits for: {self._inherited[name]}"))
        if behind := kernel.error_behind(needed):
            return behind
        if kernel.missing and verdict.status == "failed":
            return Verdict("error", kernel.undefined(kernel.missing[0]))
        answers = {**kernel.read, "".join(lines.shown[-1:]): lines.last}
        for name in (name for name, value in answers.items() if value is ...):
            return Verdict("not_implemented", Failure(f"`{tidy(name)}` is still `...`."))
        return None

    def _replay(self, test: Earlier) -> None:
        """For what it leaves behind. How it ends does not matter now."""
        self._done.add(test.__name__)
        outer, self._is_replaying = self._is_replaying, True
        try:
            test(self)
        except (Exception, CheckFailed):
            if not self._link.is_alive:
                raise
        finally:
            self._is_replaying, self._score = outer, None
        self._link.start_test()

    def _leave(self, names: Collection[str]) -> None:
        assert self._kernel
        can_repeat = self._link.lines.can_repeat
        for name in names if self._link.is_alive and not self._link.fatal else ():
            if dict.__contains__(self._names, name) and self._kernel.is_used_below(name):
                with contextlib.suppress(CannotCross):
                    self._link.require_passable(self._names[name])
                    self._kernel.assign(name, self._names[name])
        self._link.lines.can_repeat = can_repeat

    @contextlib.contextmanager
    def _running(self, file: str, names: Names | None = None) -> Iterator[tuple[str, str]]:
        path = Path(self._link.tests, file)
        text = path.read_text(encoding="utf-8-sig")
        with contextlib.ExitStack() as stack:
            stack.enter_context((self._names if names is None else names).as_main(str(path)))
            if self._kernel and (pyplot := sys.modules.get("matplotlib.pyplot")):
                patch = stack.enter_context(pytest.MonkeyPatch.context())
                for name in _ON_FIGURES:
                    patch.setitem(vars(pyplot), name, partial(self._link.ask, "pyplot", name))
            if "nose" in text:
                stack.enter_context(with_nose())
            try:
                yield str(path), text
            except Exception as error:
                frames = traceback.extract_tb(error.__traceback__)
                own = [f.line for f in frames if f.filename == str(path) and file.endswith(".py")]
                self._link.lines.asked = "".join(filter(None, own[-1:])) or self._link.lines.asked
                raise

    def _execute(self, code: CodeType, names: Mapping[str, Any]) -> None:
        assert isinstance(names, dict)
        if waiting := eval(code, names):
            asyncio.run(waiting)


@lru_cache(maxsize=1024)
def _cell(text: str, path: str) -> CodeType:
    """With pytest's `assert`, which keeps both sides of a comparison."""
    tree = ast.parse(text, path)
    if tree.body and isinstance(last := tree.body[-1], ast.Expr) and text.rstrip()[-1] != ";":
        kept = ast.Assign([ast.Name(_VALUE, ast.Store())], last.value)
        tree.body[-1] = ast.fix_missing_locations(ast.copy_location(kept, last))
    rewrite_asserts(tree, text.encode("utf-8"), path)
    code: CodeType = compile(tree, path, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    return code


@lru_cache(maxsize=256)
def _placed_cases(
    text: str, modules: frozenset[str]
) -> list[tuple[list[Example], list[Example] | None]]:
    return [(case, for_sandbox(case, modules)) for case in ok_cases(text)]


def in_order(items: list[pytest.Item]) -> list[pytest.Item]:
    """Public and hidden tests lie in two files, and `@pytest.mark.order` has their turns."""
    marks = {item: item.get_closest_marker("order") for item in items}
    return sorted(items, key=lambda item: mark.args[0] if (mark := marks[item]) else len(items))
