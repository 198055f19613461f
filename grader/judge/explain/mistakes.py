"""Deciding which of the exercise's known mistakes a submission makes."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property

from grader.course.exercise import Exercise
from grader.course.mistakes import Mistake, load_mistakes
from grader.judge.explain import diagnosis
from grader.judge.session.messages import ExplainJob, Repair, Verdict

Named = dict[str, set[str]]  # by the mistake's id: the checks that it explains


class KnownMistakes:
    def __init__(self, exercise: Exercise) -> None:
        self._exercise = exercise

    @cached_property
    def by_id(self) -> dict[str, Mistake]:
        return {mistake.id: mistake for mistake in load_mistakes(self._exercise).mistake}

    @cached_property
    def signatures(self) -> dict[str, diagnosis.Signature]:
        stored, free = diagnosis.load_signatures(self._exercise), self._exercise.overrides.free
        return {
            name: {check: wrong for check, wrong in stored[name].items() if check not in free}
            for name in self.by_id
            if name in stored
        }

    def exact(
        self,
        job: ExplainJob,
        repairs: Sequence[Repair] = (),
        repaired: Mapping[str, Verdict] | None = None,
    ) -> Named:
        """Those whose wrong answers are exactly the student's, before or after the repairs."""
        categories = {check.id: check.category for check in job.checks}
        found: Named = {}
        # Once an unknown bug is repaired, a known one may show that was hidden behind it.
        for verdicts in (job.verdicts, repaired or {}):
            if signature := diagnosis.signature(job.checks, verdicts):
                for id in diagnosis.diagnose(signature, self.signatures, categories):
                    found[id] = set(self.signatures[id])
        # An edit that fixes a mistake's checks, and many more, shows that it was a side effect.
        explained = set[str]().union(*found.values())
        return {
            id: checks
            for id, checks in found.items()
            if not any(
                checks <= set(repair.checks) and _mostly_others(repair.checks, explained, job)
                for repair in repairs
            )
        }

    def beside_another_bug(
        self,
        job: ExplainJob,
        is_included: Callable[[str], bool],
        repairs: Sequence[Repair] = (),
        named: Collection[str] = (),
    ) -> Named:
        """Those whose wrong answers are all there, mixed with those of an unknown bug."""
        repaired = {check for repair in repairs for check in repair.checks}
        signature = diagnosis.signature(job.checks, job.verdicts)
        known = {id: one for id, one in self.signatures.items() if not repaired & set(one)}
        suspects = diagnosis.suspects(signature, known, [id for id in named if id in known])
        found: Named = {}
        for id in filter(is_included, suspects):
            same = diagnosis.same_answers(known[id], signature)
            if not any(same & checks for checks in found.values()):
                found[id] = same  # in its other checks, the unknown bug is at work too
        return found


def _mostly_others(checks: tuple[str, ...], explained: set[str], job: ExplainJob) -> bool:
    ran = [check for check in checks if job.verdicts[check].status != "not_run"]
    return 2 * sum(check not in explained for check in ran) > len(ran) + 1
