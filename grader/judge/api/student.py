"""The `student` fixture: all that a check can do with a submission. See docs/authors.md.

`None`, numbers, `Fraction`, `Decimal`, dates, paths, arrays, strings, bytes, and lists, tuples,
sets and dicts of those are copied between the processes.
"""

from collections.abc import Sequence
from typing import Any, NoReturn

from grader.judge.api.answers import Same, SymptomOf, describer, matches, show
from grader.judge.api.cases import Cases
from grader.judge.api.doctests import run_doctest
from grader.judge.api.recording import Expectation, TableRun
from grader.judge.api.replay import expect_all
from grader.judge.api.transcript import Transcript
from grader.judge.session.explain import contrast, tidy
from grader.judge.session.failed import CheckFailed
from grader.scores.result import Failure
from grader.text import command_line, shorten


class Student:
    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript

    def __getattr__(self, name: str) -> Any:
        """A name on the student's side."""
        if name.startswith("__"):
            raise AttributeError(name)
        return self._transcript.evaluate(name, lookup=True)

    def run(self, source: str) -> Any:
        """Run lines, and return the value of the last if it is an expression."""
        return self._transcript.evaluate(source)

    def expect(
        self, source: str, expected: Any, same: Same | None = None, symptom: SymptomOf = None
    ) -> None:
        """Run lines, and fail unless their value is the expected one."""
        transcript = self._transcript
        recording = transcript.recording
        recording.expectations[len(recording.calls)] = Expectation(expected, same)
        answer = transcript.evaluate(source, named=False)
        if not matches(expected, answer, same):
            wrong = transcript.wrong_answer(describer(symptom)(answer))
            raise transcript.mismatch(
                expected, answer, [symptom] if isinstance(symptom, str) else wrong
            )

    def expect_error(self, source: str, kind: str | type[BaseException]) -> None:
        """Run lines, and fail unless they raise `kind` or a subclass of it."""
        transcript, name = self._transcript, kind if isinstance(kind, str) else kind.__name__
        try:
            answer = transcript.evaluate(source, named=False)
        except CheckFailed as failed:
            if name not in failed.raised or failed.verdict.status == "not_implemented":
                raise
            transcript.lines.shown[-1] = "\n".join(
                f"# raises {name}: {line}" for line in source.splitlines()
            )
            return
        failure = Failure("", (), *contrast(f"{name} to be raised", show(answer)))
        raise transcript.failed("failed", failure, transcript.wrong_answer("no error"))

    def expect_all(self, cases: Cases, same: Same | None = None, symptom: SymptomOf = None) -> None:
        """Fail unless every row of `cases` gives the expected values."""
        if self._transcript.session.is_playback:  # its rows are tried one by one instead
            return
        recording = self._transcript.recording
        recording.tables.append(TableRun(cases, same, list(recording.calls)))
        try:
            expect_all(self._transcript, cases, same, describer(symptom))
        except CheckFailed as failed:
            recording.failed_in_table = True
            verdict = failed.verdict
            if isinstance(symptom, str) and verdict.status == "failed" and verdict.failure:
                raise CheckFailed("failed", verdict.failure, [symptom]) from None
            raise

    def fail(
        self, reason: str, expected: str = "", actual: str = "", symptom: str | None = None
    ) -> NoReturn:
        """Fail in the check's own words, below the lines that have run."""
        transcript = self._transcript
        transcript.recording.own_logic = True
        failure = Failure(shorten(tidy(reason), 1000), (), *contrast(str(expected), str(actual)))
        wrong = [symptom] if symptom else transcript.wrong_answer(f"{reason} {actual}")
        raise transcript.failed("failed", failure, wrong)

    def doctest(self, *names: str) -> None:
        """Run the examples in these docstrings of the starter."""
        for name in names:
            self._transcript.lines.shown.clear()
            run_doctest(self._transcript, name)

    def script(self, file: str, stdin: str = "", args: Sequence[str] = ()) -> str:
        """Run a file as a program, and return what it printed."""
        transcript = self._transcript
        shown = command_line(["python", file, *args])
        transcript.lines.typed[len(transcript.lines.shown)] = stdin.splitlines()
        source = f"__tools__.script({file!r}, {stdin!r}, {list(args)!r})"
        transcript.lines.last = str(transcript.ask(source, shown_as=shown).value).replace(
            "\r\n", "\n"
        )
        transcript.lines.output = ""
        return str(transcript.lines.last)

    def passed(self, check: str) -> bool:
        """Whether an earlier check passed."""
        return check in self._transcript.session.passed
