"""The steps from a submission's verdicts to its causes."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from grader.judge.explain.causes import Clues, code_around, find_causes, joined
from grader.judge.explain.mistakes import KnownMistakes, Named
from grader.judge.explain.slips import STATE
from grader.judge.session.messages import OWN_TESTS, ExplainJob, Explanation, Repair
from grader.scores.result import Cause, Diagnosis

if TYPE_CHECKING:  # it needs pytest, which only a judge imports
    from grader.judge.explain.inquiry import Inquiry

_MOST_STUDIED = 4  # causes that get a function, a shorter example and steps


def open_checks(job: ExplainJob) -> list[str]:
    """Those that ran the student's code, and did not pass."""
    return [id for id, verdict in job.verdicts.items() if verdict.went_wrong and id != OWN_TESTS]


def explain(job: ExplainJob, mistakes: KnownMistakes, inquiry: "Inquiry | None") -> Explanation:
    """Without an `inquiry`, no code is run, and only the verdicts are used."""
    repairs = _repair(job, mistakes, inquiry) if inquiry and job.locate else []
    named = _name_mistakes(job, mistakes, inquiry, repairs)
    repairs = _without_half_repairs(repairs, named.values())
    named = _widen_mistakes(job, inquiry, repairs, named) if inquiry else named
    told = {Diagnosis(id, mistakes.by_id[id].explanation): checks for id, checks in named.items()}
    causes = _group(job, inquiry, repairs, told)
    if inquiry:
        causes = _study(job, inquiry, causes, named, repairs)
        causes = joined(causes, job.result, {check.id: check.points for check in job.checks})
    causes = [_with_code(cause, job, repairs) for cause in causes]
    return Explanation(tuple(causes), told, tuple(repairs))


def _shown_checks(job: ExplainJob) -> set[str]:
    hints_only = job.result.feedback == "hints"
    return {check.id for check in job.checks if not (hints_only and check.hidden)}


def _repair(job: ExplainJob, mistakes: KnownMistakes, inquiry: "Inquiry") -> list[Repair]:
    """Search for the line. Where known mistakes explain everything, it gets less time."""
    if job.result.feedback == "hints":
        return inquiry.repair(_shown_checks(job), True, ())
    known = set[str]().union(*mistakes.exact(job).values())
    on_dataset = {check.id for check in job.checks if check.uses_dataset}
    is_known = set(open_checks(job)) <= known | on_dataset
    for id in () if is_known else mistakes.beside_another_bug(job, inquiry.includes):
        known.update(mistakes.signatures[id])
    return inquiry.repair(_shown_checks(job), not is_known, known and known | on_dataset)


def _name_mistakes(
    job: ExplainJob, mistakes: KnownMistakes, inquiry: "Inquiry | None", repairs: Sequence[Repair]
) -> Named:
    if not inquiry:
        return mistakes.exact(job)
    named, before = mistakes.exact(job, repairs, inquiry.repaired_verdicts), mistakes.exact(job)
    edited = {slip.function for repair in repairs for slip in repair.slips}
    for id in named.keys() - before.keys():
        if edited & inquiry.functions_with(id):  # our own edit may have made that mistake
            del named[id]
    return named | mistakes.beside_another_bug(job, inquiry.includes, repairs, named)


def _without_half_repairs(repairs: list[Repair], mistakes: Iterable[set[str]]) -> list[Repair]:
    """An edit that fixes only some of one known mistake's checks has not found that mistake."""
    fixed = {check for repair in repairs for check in repair.checks}
    return [] if any(fixed < checks for checks in mistakes) else repairs


def _widen_mistakes(
    job: ExplainJob, inquiry: "Inquiry", repairs: Sequence[Repair], named: Named
) -> Named:
    """A mistake also explains a check to whose failing call it gives the same wrong answer."""
    explained = set[str]().union(*named.values(), *(repair.checks for repair in repairs))
    left = [c for c in open_checks(job) if c in _shown_checks(job) - explained]
    same = inquiry.same_answers(left, named) if named else {}
    return {id: checks | {c for c in same if same[c] == id} for id, checks in named.items()}


def _group(
    job: ExplainJob,
    inquiry: "Inquiry | None",
    repairs: Sequence[Repair],
    told: dict[Diagnosis, set[str]],
) -> list[Cause]:
    shown, fixed = _shown_checks(job), {check for repair in repairs for check in repair.checks}
    left = [check for check in open_checks(job) if check in shown - fixed]
    cells = inquiry.cells.blamed(left, with_swaps=job.locate) if inquiry else {}
    left = [check for check in left if check not in cells]
    edited = {slip.edit.file for repair in repairs for slip in repair.slips}
    clues = Clues(
        repairs,
        {one.explanation: checks for one, checks in told.items() if checks & shown},
        inquiry.functions(left) if inquiry else {},
        inquiry.none_givers(left) if inquiry else {},
        {check.id: check.needs for check in job.checks},
        {check.id: check.points for check in job.checks},
        name_files=len({*job.submit, *edited}) > 1,
        cells=cells,
    )
    return list(find_causes(job.result, clues))


def _study(
    job: ExplainJob,
    inquiry: "Inquiry",
    causes: list[Cause],
    named: Named,
    repairs: Sequence[Repair],
) -> list[Cause]:
    """Give the costliest causes a place if they have none, a shorter example, and steps."""
    leads = set(open_checks(job)) & _shown_checks(job)
    leads -= set(inquiry.cells.without_functions)
    for repair in repairs:  # alone, such a call would not end in the answer that is shown
        leads -= set(repair.checks) if repair.slips[0].kind in STATE else set()
    chosen = [cause for cause in causes if cause.checks[0] in leads][:_MOST_STUDIED]
    studied = chosen
    if job.locate:
        studied = [inquiry.with_place(cause, named) for cause in studied]
        studied = [inquiry.with_shorter_example(cause) for cause in studied]
    studied = inquiry.with_steps(studied)
    return [studied[chosen.index(cause)] if cause in chosen else cause for cause in causes]


def _with_code(cause: Cause, job: ExplainJob, repairs: Sequence[Repair]) -> Cause:
    if cause.kind == "not_implemented" or cause.place in ("function", "cell"):
        return cause
    if not (cause.line and cause.file and cause.file in job.files):
        return cause
    own = [repair for repair in repairs if cause.checks[0] in repair.checks]
    slips = [slip for repair in own for slip in repair.slips if slip.edit.file == cause.file]
    lines = {
        cause.line,
        *(n for s in slips for n in s.lines),
        *(e.line for r in own for e in r.rivals),
    }
    with_heads = any(slip.kind in ("indentation", "return_in_loop", "placement") for slip in slips)
    return replace(cause, code=code_around(job.files[cause.file], lines, with_heads))
