"""Turning a judge's verdicts into a `Result` with causes, asking it for evidence on the way."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace

from grader.course.exercise import Exercise
from grader.course.mistakes import load_mistakes
from grader.grading import diagnosis
from grader.grading.causes import Clues, code_around, find_causes
from grader.grading.scoring import score
from grader.judge.process.client import Judge
from grader.judge.session.messages import (
    INVISIBLE_NOTE,
    LAST_CALL,
    OWN_TESTS,
    CompareJob,
    Evidence,
    EvidenceJob,
    IncludesJob,
    JobResult,
    Suite,
    Walk,
    WalkJob,
)
from grader.judge.session.options import Options
from grader.scores.result import Cause, Diagnosis, Result
from grader.text import plural

_MAX_WALKS = 4


@dataclass(frozen=True)
class Explaining:
    exercise: Exercise
    options: Options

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
        open_checks = [
            check.id
            for check in suite.checks
            if (verdict := outcome.verdicts.get(check.id)) and check.id != OWN_TESTS
            if verdict.status in ("failed", "error", "timeout")
        ]
        judge = judge if open_checks else None
        hints_only = self.options.feedback == "hints"
        evidence = Evidence()
        if judge:
            known = set[str]().union(*self._mistakes(suite, outcome, evidence).values())
            is_known = all(
                c.id in known or c.uses_dataset for c in suite.checks if c.id in open_checks
            )
            # Where known mistakes explain everything, the line is only a bonus.
            if not (is_known or hints_only):
                beside = self._beside_another_bug(suite, outcome, evidence, (), judge)
                known.update(*(self._signatures[id] for id in beside))
            known |= {c.id for c in suite.checks if known and c.uses_dataset}
            explained_ids = () if hints_only else tuple(sorted(known))
            job = EvidenceJob(locate, hints_only or not is_known, hints_only, explained_ids)
            evidence = judge.evidence(job)
        named = self._mistakes(suite, outcome, evidence)
        named |= self._beside_another_bug(suite, outcome, evidence, named, judge) if judge else {}
        evidence = _without_half_repairs(evidence, named.values())
        explained = {c for checks in named.values() for c in checks}
        explained |= {check for repair in evidence.repairs for check in repair.checks}
        unexplained = tuple(check for check in open_checks if check not in explained)
        if judge and named and unexplained:
            for check, id in judge.same_answers(CompareJob(unexplained, tuple(named))).items():
                named[id].add(check)
        told = {Diagnosis(id, self._explanations[id]): checks for id, checks in named.items()}
        result = score(blank, suite.checks, outcome, told, self.options.feedback)

        shown = {check.id for check in suite.checks if not (hints_only and check.hidden)}
        clues = Clues(
            evidence.repairs,
            {d.explanation: checks for d, checks in told.items() if checks & shown},
            evidence.functions,
            {check.id: check.needs for check in suite.checks},
            {check.id: check.points for check in suite.checks},
            name_files=len(self.exercise.solution_files) > 1
            or any(
                s.edit.file not in self.exercise.manifest.submit
                for r in evidence.repairs
                for s in r.slips
            ),
        )
        causes = find_causes(result, clues)
        places = {c.checks[0]: _place(c) for c in causes if c.checks[0] in open_checks}
        walks = judge.walks(WalkJob(dict(list(places.items())[:_MAX_WALKS]))) if judge else {}
        edits = tuple(slip.edit for repair in evidence.repairs for slip in repair.slips)
        causes = tuple(_illustrated(c, files, walks.get(c.checks[0]), evidence) for c in causes)
        notes = result.notes
        if any(slip.kind == "invisible" for repair in evidence.repairs for slip in repair.slips):
            notes = tuple(note for note in notes if INVISIBLE_NOTE not in note)  # a cause says it
        if freed := [c for c in result.checks if c.id in self.exercise.overrides.free]:
            notes += (
                f"Your instructor has freed {plural(len(freed), 'check')}, so everyone gets the "
                'points. Look for "Free for everyone" among the checks that passed.',
            )
        unknown, each = diagnosis.unknown_answers(suite.checks, outcome.verdicts, named.values())
        result = replace(result, wrong_answers=unknown, wrong_by_check=each)
        return replace(result, causes=causes, edits=edits, notes=notes)

    def _mistakes(
        self, suite: Suite, outcome: JobResult, evidence: Evidence
    ) -> dict[str, set[str]]:
        """The known mistakes that the submission makes, each with the checks that it fails."""
        categories = {check.id: check.category for check in suite.checks}
        found: dict[str, set[str]] = {}
        # Once an unknown bug is repaired, a known one may show that was hidden behind it.
        for verdicts in (outcome.verdicts, evidence.verdicts):
            if signature := diagnosis.signature(suite.checks, verdicts):
                for id in diagnosis.diagnose(signature, self._signatures, categories):
                    found[id] = set(self._signatures[id])
        # An edit that fixes a mistake's checks, and many more, shows that it was a side effect.
        explained = set[str]().union(*found.values())
        return {
            id: checks
            for id, checks in found.items()
            if not any(
                checks <= set(repair.checks) and _mostly_others(repair.checks, explained, outcome)
                for repair in evidence.repairs
            )
        }

    def _beside_another_bug(
        self,
        suite: Suite,
        outcome: JobResult,
        evidence: Evidence,
        named: Collection[str],
        judge: Judge,
    ) -> dict[str, set[str]]:
        """Known mistakes whose wrong answers are all there, mixed with those of an unknown bug."""
        repaired = {check for repair in evidence.repairs for check in repair.checks}
        signature = diagnosis.signature(suite.checks, outcome.verdicts)
        known = {
            id: theirs for id, theirs in self._signatures.items() if not repaired & set(theirs)
        }
        suspects = diagnosis.suspects(signature, known, [id for id in named if id in known])
        found: dict[str, set[str]] = {}
        for id in judge.includes(IncludesJob(tuple(suspects))) if suspects else ():
            same = diagnosis.same_answers(known[id], signature)
            if not any(same & checks for checks in found.values()):
                found[id] = same  # in its other checks, the unknown bug is at work too
        return found

    @cached_property
    def _explanations(self) -> dict[str, str]:
        return {m.id: m.explanation for m in load_mistakes(self.exercise).mistake}

    @cached_property
    def _signatures(self) -> dict[str, diagnosis.Signature]:
        stored = diagnosis.load_signatures(self.exercise)
        free = self.exercise.overrides.free
        return {
            name: {check: wrong for check, wrong in stored[name].items() if check not in free}
            for name in self._explanations
            if name in stored
        }


def _without_half_repairs(evidence: Evidence, mistakes: Iterable[set[str]]) -> Evidence:
    """An edit that fixes only some of one known mistake's checks has not found that mistake."""
    fixed = {check for repair in evidence.repairs for check in repair.checks}
    if any(checks & fixed and checks - fixed and fixed <= checks for checks in mistakes):
        return replace(evidence, repairs=())
    return evidence


def _mostly_others(checks: tuple[str, ...], explained: set[str], outcome: JobResult) -> bool:
    ran = [check for check in checks if outcome.verdicts[check].status != "not_run"]
    return 2 * sum(check not in explained for check in ran) > len(ran) + 1


def _place(cause: Cause) -> tuple[str, int]:
    if cause.file and cause.line:
        return cause.file, cause.line
    return "", LAST_CALL if cause.kind == "error" else 0


def _illustrated(
    cause: Cause, files: Mapping[str, bytes], walk: Walk | None, evidence: Evidence
) -> Cause:
    """Add the student's own lines, and the walk-through."""
    if walk:
        cause = replace(cause, walk=walk.steps)
        if cause.kind == "error" and not cause.line:  # the wrong kind of thing was returned here
            cause = replace(cause, file=walk.file, line=walk.last_line)
    if cause.kind == "not_implemented" or not (cause.line and cause.file and cause.file in files):
        return cause
    edits = (s.edit for r in evidence.repairs if cause.checks[0] in r.checks for s in r.slips)
    marked = {cause.line, *(edit.line for edit in edits if edit.file == cause.file)}
    return replace(cause, code=code_around(files[cause.file], marked))
