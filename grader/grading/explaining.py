"""Turning a judge's verdicts into a `Result` with causes."""

from collections.abc import Mapping

from msgspec.structs import replace

from grader.course.exercise import Exercise
from grader.grading.scoring import score
from grader.judge.explain.diagnosis import unknown_answers
from grader.judge.explain.mistakes import KnownMistakes
from grader.judge.explain.steps import explain, open_checks
from grader.judge.process.client import Judge
from grader.judge.session.messages import INVISIBLE_NOTE, ExplainJob, JobResult, Suite
from grader.judge.session.options import Options
from grader.scores.result import Result
from grader.text import plural


class Explaining:
    def __init__(self, exercise: Exercise, options: Options) -> None:
        self._exercise, self._feedback = exercise, options.feedback
        self._mistakes = KnownMistakes(exercise)

    def result(
        self,
        blank: Result,
        suite: Suite,
        outcome: JobResult,
        files: Mapping[str, bytes],
        judge: Judge | None,
        locate: bool,
    ) -> Result:
        """`judge` has just graded `files`. Without it, only the verdicts are used."""
        result = score(blank, suite.checks, outcome, {}, self._feedback)
        submit = tuple(self._exercise.solution_files)
        job = ExplainJob(result, suite.checks, outcome.verdicts, dict(files), submit, locate)
        is_asked = judge and open_checks(job)
        found = judge.explain(job) if judge and is_asked else explain(job, self._mistakes, None)
        if found.mistakes:
            result = score(blank, suite.checks, outcome, found.mistakes, self._feedback)
        notes, slips = result.notes, [slip for repair in found.repairs for slip in repair.slips]
        if any(slip.kind == "invisible" for slip in slips):
            notes = tuple(note for note in notes if INVISIBLE_NOTE not in note)  # a cause says it
        if freed := [c for c in result.checks if c.id in self._exercise.overrides.free]:
            notes += (
                f"Your instructor has freed {plural(len(freed), 'check')}, so everyone gets the "
                'points. Look for "Free for everyone" among the checks that passed.',
            )
        unknown, each = unknown_answers(suite.checks, outcome.verdicts, found.mistakes.values())
        edits = (
            *(s.edit for s in slips),
            *(e for r in found.repairs for e in (*r.beyond, *r.rivals)),
        )
        result = replace(result, wrong_answers=unknown, wrong_by_check=each)
        return replace(result, causes=found.causes, edits=edits, notes=notes)
