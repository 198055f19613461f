"""A result without what it says of the hidden checks' inputs and answers."""

from msgspec.structs import replace

from grader.scores.result import Cause, CheckResult, Result


def with_hints_only(result: Result) -> Result:
    """For a result that was graded with full feedback, once the exercise gives only hints."""
    if result.feedback == "hints":
        return result
    checks = {check.id: _hint_only(check) for check in result.checks}
    told = " ".join(check.diagnosis for check in checks.values())
    return replace(
        result,
        checks=tuple(checks.values()),
        causes=tuple(_cause(cause, checks) for cause in result.causes),
        diagnoses=tuple(one for one in result.diagnoses if one.explanation in told),
        feedback="hints",
    )


def _hint_only(check: CheckResult) -> CheckResult:
    if not check.hidden or check.status in ("passed", "not_run"):
        return check
    message = "".join(f"Hint: {hint}" for hint in check.hints[:1])
    return replace(check, failure=None, diagnosis="", message=message)


def _cause(cause: Cause, checks: dict[str, CheckResult]) -> Cause:
    lead = checks[cause.checks[0]]
    if not lead.hidden or lead.status == "not_run":
        return cause
    public_first = sorted(cause.checks, key=lambda id: checks[id].failure is None)
    text = "Your instructor shows only hints for the hidden checks."
    return Cause(tuple(public_first), cause.points, text, hint="".join(lead.hints[:1]))
