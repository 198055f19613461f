"""Doctests from the instructor's copy: run on the student's side, compared on the judge's."""

import doctest
import re
from functools import cache

from grader.base.errors import GraderError
from grader.course.stubs import docstrings
from grader.judge.api.transcript import Transcript
from grader.judge.session.differences import text_difference
from grader.judge.session.explain import contrast
from grader.judge.session.failed import CheckFailed
from grader.judge.session.python_errors import odd_answer
from grader.scores.result import Failure


def run_doctest(transcript: Transcript, name: str) -> None:
    stubs = transcript.session.exercise.stubs
    found = (_examples(source, "" if name == file else name) for file, source in stubs.items())
    examples = next((examples for examples in found if examples), None)
    if not examples:
        raise GraderError(f"student.doctest({name!r}): the starter has no examples by that name.")
    for example in examples:
        _run_example(transcript, example)


@cache
def _examples(source: str, name: str) -> list[doctest.Example]:
    examples = doctest.DocTestParser().get_examples(docstrings(source).get(name, ""))
    return [example for example in examples if not example.options.get(doctest.SKIP)]


def _run_example(transcript: Transcript, example: doctest.Example) -> None:
    source = example.source.rstrip()
    wanted_error = (example.exc_msg or "").partition(":")[0].strip().rpartition(".")[2]
    try:
        outputs = transcript.ask(f"__tools__.example({example.source!r})", shown_as=source).value
    except CheckFailed as failed:
        if wanted_error and wanted_error in failed.raised:
            return
        raise
    # What the student's own code prints on the side does not count against them.
    if not (isinstance(outputs, list) and [type(text) for text in outputs] == [str, str]):
        outputs = ["", "<no readable answer>"]
    flags = sum(flag for flag, on in example.options.items() if on)
    checker = doctest.OutputChecker()
    if wanted_error or not any(checker.check_output(example.want, got, flags) for got in outputs):
        everything, shown = outputs
        transcript.lines.output = everything.removesuffix(shown)
        if transcript.lines.output and example.want.strip().count("\n"):  # it is meant to print
            shown, transcript.lines.output = everything, ""
        want = (example.exc_msg or example.want).rstrip("\n") or "nothing"
        odd = (
            "" if wanted_error else _odd_output(want, shown.strip(), bool(transcript.lines.output))
        )
        values = contrast(want, shown.rstrip("\n") or "nothing")
        marked = "" if odd or wanted_error else text_difference(*values)
        failure = Failure(odd, (), *values, about_python=bool(odd), difference=marked)
        raise transcript.failed("failed", failure, transcript.wrong_answer(outputs[1]))


def _odd_output(want: str, shown: str, printed: bool) -> str:
    """A doctest has only the text of each value, so the types are read from that."""

    def value(text: str) -> object:
        if re.fullmatch(r"-?\d{1,20}", text):
            return 0
        return "" if text[:1] in ("'", '"') and text[-1:] == text[:1] else object()

    return odd_answer(value(want), value(shown) if shown else None, shown, printed)
