"""Grading a student's own tests by the planted mistakes that they catch.

These runs hold reference code, so all that leaves them is which kinds of mistake were missed
and a few names that stand in the student's own file. No text passes from one run to the next.

Each correct solution and each planted mistake gets a new process. Tests that fail by chance would
seem to catch mistakes, so three more runs of the reference are hidden among them. A suite that
fails those in two rounds earns nothing.
"""

import random
import re
from fractions import Fraction
from functools import cached_property

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from grader.base.filetypes import not_python
from grader.course.mistakes import load_mistakes, make_mistake
from grader.judge.session.explain import Explainer, tidy
from grader.judge.session.messages import OWN_TESTS, Check, Implementation, Verdict
from grader.judge.session.resources import JudgeResources
from grader.judge.session.unused_imports import dropped_note, without_unused_imports
from grader.sandbox.inside import wire
from grader.sandbox.inside.tools import module_name
from grader.sandbox.process import Stopped
from grader.scores.result import Failure, exact
from grader.text import plural, shorten

_NAMES_SHOWN = 3
_MAX_FATAL_TESTS = 4
_CONTROL_RUNS = 3
_HINTS = (
    "Test each rule of the handout once, with numbers for which a wrong formula gives a "
    "different answer.",
    "Go through the handout sentence by sentence. For each, ask which of your tests would fail "
    "if the code ignored it, and try the values on both sides of every limit.",
)


class _Run(Struct):
    tests: list[str] = []
    passed: set[str] = set()
    failed: dict[str, str] = {}
    problem: str = ""


class _OutOfTime(Exception):
    pass


class StudentTests:
    def __init__(self, resources: JudgeResources) -> None:
        self._resources, self._exercise = resources, resources.exercise
        manifest = self._exercise.manifest
        assert manifest.tests
        self.file, category = manifest.tests.file, manifest.tests.category
        title, points = "Your tests catch planted mistakes.", exact(manifest.categories[category])
        if resources.options.practice:
            title, points = "Your tests pass on your own code.", Fraction(0)
        hints = () if resources.options.practice else _HINTS
        self.check = Check(OWN_TESTS, title, category, points, hints)

    def run(self, files: dict[str, bytes], spent_seconds: float) -> Verdict:
        if self.file not in files:
            return Verdict("not_implemented", Failure(f"{self.file} was not handed in."))
        if document := not_python(self.file, files[self.file]):
            return Verdict("error", Failure(document, about_python=True))
        if files[self.file].decode("utf-8").strip() == self._exercise.stubs[self.file].strip():
            return Verdict("not_implemented", Failure(f"{self.file} is not implemented yet."))
        runs = _Runs(self._resources, self.file, files, spent_seconds)
        grade = self._on_own_code if self._resources.options.practice else self._grade
        try:
            verdict = grade(runs)
            if verdict.status == "error" and (tidied := without_unused_imports(files[self.file])):
                runs.files = files | {self.file: tidied}
                if (again := grade(runs)).status != "error":
                    told = [
                        dropped_note([self.file]),
                        again.failure.reason if again.failure else "",
                    ]
                    failure = replace(again.failure or Failure(), reason="\n".join(told).strip())
                    return replace(again, failure=failure)
            return verdict
        except _OutOfTime:
            reason = "Your tests are too slow, or too many never end. They are run many times."
            return Verdict("timeout", Failure(reason))

    @cached_property
    def _correct(self) -> list[str]:
        return self._compiled(
            [self._exercise.reference(), *self._exercise.authors_solutions().values()]
        )

    @cached_property
    def _planted(self) -> list[tuple[str, str]]:
        mistakes = [mistake for mistake in load_mistakes(self._exercise).mistake if mistake.plant]
        codes = self._compiled([make_mistake(self._exercise, mistake) for mistake in mistakes])
        return [(mistake.plant, code) for mistake, code in zip(mistakes, codes, strict=True)]

    def _compiled(self, implementations: list[Implementation]) -> list[str]:
        """The sandbox compiles them, since its Python may not be the judge's."""
        assert self._resources.for_tests
        modules = [
            {
                module_name(n): text
                for n, text in files.items()
                if n.endswith(".py") and n != self.file
            }
            for files in implementations
        ]
        texts = list({text for some in modules for text in some.values()})
        codes = dict(zip(texts, self._resources.for_tests.compile(texts), strict=True))
        return [wire.dumps(wire.encode({n: codes[t] for n, t in some.items()})) for some in modules]

    def _on_own_code(self, runs: "_Runs") -> Verdict:
        """Nothing here is secret, so the student is told everything."""
        run = runs.whole(None)
        if run.problem or not run.tests:
            return _unloadable(self.file, run.problem)
        if runs.last_stop:
            explain = Explainer(runs.files, self._exercise)
            return Verdict(*explain.stopped(runs.last_stop, runs.call_seconds))
        if not run.failed:
            return Verdict("passed")
        name, text = next(iter(run.failed.items()))
        reason = f"{len(run.failed)} of your {plural(len(run.tests), 'test')} failed."
        call = (shorten(tidy(f"# python -m pytest {name}"), 200),)
        return Verdict("failed", Failure(reason, call, traceback=shorten(tidy(text), 1500)))

    def _grade(self, runs: "_Runs") -> Verdict:
        first = runs.whole(self._correct[0])
        if not first.tests:
            own = runs.whole(None)
            if own.problem or not own.tests:
                return _unloadable(self.file, own.problem)
            reason = (
                f"{self.file} loads with your solution, but not with ours. Import only names that "
                "the handout gives, and keep calls of them inside the tests."
            )
            return Verdict("error", Failure(reason))
        valid = first.passed
        for implementation in self._correct[1:]:
            valid = valid and valid & runs.whole(implementation).passed
        valid, missed = self._try_planted(runs, valid)
        total, aside = len(self._planted), self._set_aside(runs, set(first.tests) - valid)
        if not missed:
            return Verdict("passed", Failure(aside) if aside else None)
        lines = [f"Your tests caught {total - len(missed)} of {total} planted mistakes."]
        lines += ["These kinds slipped through:", *(f"- {kind}" for kind in dict.fromkeys(missed))]
        reason = "\n".join([*lines, aside]).strip()
        share = Fraction(total - len(missed), total)
        return Verdict("failed", Failure(reason), points=self.check.points * share)

    def _try_planted(self, runs: "_Runs", valid: set[str]) -> tuple[set[str], list[str]]:
        """The tests that count, and the kinds of mistake that they miss.

        A test that fails by chance, or by counting runs, would seem to catch mistakes. So runs of
        the reference are hidden among them, in an order that nobody can foresee. Tests that fail
        there are set aside and the round is repeated, once.
        """
        planted = len(self._planted)
        codes = [code for _, code in self._planted] + [self._correct[0]] * _CONTROL_RUNS
        for _ in range(2):
            order = random.SystemRandom().sample(range(len(codes)), len(codes))
            passed = {n: runs.passed(codes[n]) if valid else set() for n in order}
            steady = valid.intersection(*(passed[n] for n in range(planted, len(codes))))
            if steady == valid:
                return valid, [self._planted[n][0] for n in range(planted) if valid <= passed[n]]
            valid = steady
        return set(), [kind for kind, _ in self._planted]

    def _set_aside(self, runs: "_Runs", tests: set[str]) -> str:
        if not tests:
            return ""
        written = re.findall(r"def (test\w{0,100})\(", runs.files[self.file].decode("utf-8"))
        reported = {test.partition("[")[0].rpartition("::")[2] for test in tests}
        names = [name for name in dict.fromkeys(written) if name in reported]
        shown = ", ".join(names[:_NAMES_SHOWN]) + (" and more" if names[_NAMES_SHOWN:] else "")
        return (
            "Tests that do not pass on every correct solution were set aside"
            f"{': ' + shown if shown else ''}. Test only what the handout states."
        )


class _Runs:
    """Runs of one student's tests, each in a new process, within one budget."""

    def __init__(
        self, resources: JudgeResources, file: str, files: dict[str, bytes], spent: float
    ) -> None:
        self._resources, self._file, self.files = resources, file, files
        limits = resources.exercise.manifest.limits
        self.call_seconds = limits.call_seconds
        self._seconds_left = limits.total_seconds - spent
        self._fatal: list[int] = []  # numbers of tests that kill the process on correct code
        self.last_stop: Stopped | None = None

    def whole(self, implementation: str | None) -> _Run:
        """Run on correct code. A test that never ends is left out from here on."""
        while True:
            try:
                return self._once(implementation)
            except Stopped as stop:
                self.last_stop = stop
                test = stop.beats[-1].step if stop.beats else 0
                if not 0 < test < 10_000 or test in self._fatal:
                    return _Run(problem="It ended Python, or never finished, while it was loaded.")
                if len(self._fatal) == _MAX_FATAL_TESTS:
                    raise _OutOfTime from None
                self._fatal.append(test)

    def passed(self, implementation: str) -> set[str]:
        """The tests that pass. If a mistake sends one into a loop, it has been caught."""
        try:
            return self._once(implementation).passed
        except Stopped:
            return set()

    def _once(self, implementation: str | None) -> _Run:
        exercise, sandbox = self._resources.exercise, self._resources.for_tests
        assert sandbox
        replaced = exercise.solution_files if implementation else ()
        files = {name: data for name, data in self.files.items() if name not in replaced}
        process = sandbox.start(exercise.with_given(files), exercise.manifest.seed)
        source = f"__tools__.extra['tests'].run(__tools__, {self._file!r}, {self._fatal})"
        try:
            reply = process.run(
                source,
                call_seconds=self.call_seconds,
                budget_seconds=self._seconds_left,
                data=implementation or "null",
                fresh=True,
            )
            return msgspec.convert(reply.value, _Run)
        except msgspec.ValidationError:
            return _Run(problem="It stopped pytest while it was being loaded.")
        except Stopped as stop:
            if stop.cause == "budget":
                raise _OutOfTime from None
            raise
        finally:
            process.close()
            self._seconds_left -= process.seconds


def _unloadable(file: str, problem: str) -> Verdict:
    if problem:
        failure = Failure(f"{file} could not be loaded.", traceback=shorten(tidy(problem), 1500))
        return Verdict("error", failure)
    return Verdict("failed", Failure(f"{file} has no tests. Their names must start with `test`."))
