"""From points to a score: style, Git, lateness and manual changes, each with its arithmetic."""

import hashlib
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Literal

from msgspec.structs import replace

from grader.scores.lateness import Lateness, lateness, latest
from grader.scores.result import Adjustment, Points, Result, SlipDays, StyleFinding, exact, rounded
from grader.scores.rules import (
    Allowance,
    Arrival,
    Change,
    LatePolicy,
    Rules,
    SlipPolicy,
    StylePolicy,
)
from grader.text import plural

MOST_FINDINGS = 100  # style findings that count for one submission

_GRADED_TWICE = (
    "Points that you gave while there was nothing to grade are now added to graded work. Take "
    "them back with `grader adjust OUT STUDENT --undo NUMBER`, or repeat that change to keep them."
)


def apply_policy(
    result: Result,
    style: Iterable[StyleFinding] = (),
    rules: Rules = Rules(),  # noqa: B008 - frozen
    arrival: Arrival = Arrival(),  # noqa: B008 - frozen
    changes: Sequence[Change] = (),
    allowance: Allowance = Allowance(),  # noqa: B008 - frozen
) -> Result:
    """Give the checks' result its adjustments and its score."""
    if excuse := latest(changes, "excused"):
        note = f"You are excused from this exercise, so it does not count: {excuse.reason}"
        result = replace(result, status="excused", attention="", notes=(note, *result.notes))
        return _with_balance(replace(result, unmarked=()), allowance, 0)
    late = lateness(rules, arrival, changes, allowance)
    result = _adjusted(result, style, rules, arrival, changes, late)
    if fixed := latest(changes, "set"):
        amount = rounded(exact(fixed.points) - exact(result.score))
        reason = f"{fixed.reason}: the score is set to {fixed.points}. "
        reason += f"{fixed.points} - {result.score} = {amount:+}"
        result = replace(
            result,
            status="graded",
            score=fixed.points,
            adjustments=(*result.adjustments, Adjustment("manual", amount, reason)),
            attention=result.attention if result.status == "grader_error" else "",
            unmarked=(),
        )
    return _with_balance(result, allowance, late.slip_days if result.files else 0)


def concern_of(result: Result) -> str:
    """A short name for why this very work needs attention."""
    facts = (sorted(result.files.items()), result.attention)
    return hashlib.sha256(ascii(facts).encode("ascii")).hexdigest()[:12]


def without_accepted(result: Result, changes: Sequence[Change]) -> Result:
    """Work needs no attention for a reason that the instructor has accepted."""
    accepted = latest(changes, "accepted")
    if accepted and result.has_points and accepted.concern == concern_of(result):
        return replace(result, attention="")
    return result


def _with_balance(result: Result, allowance: Allowance, spent: int) -> Result:
    if allowance.slip_days is None:
        return result
    days = SlipDays(spent, allowance.slip_days - spent)
    note = f"Slip days: {days.spent} spent on this exercise, and {days.left} left after it."
    return replace(result, slip_days=days, notes=(*result.notes, note))


def _adjusted(
    result: Result,
    style: Iterable[StyleFinding],
    rules: Rules,
    arrival: Arrival,
    changes: Sequence[Change],
    late: Lateness,
) -> Result:
    manual = [
        Adjustment("manual", change.points, f"{change.reason}: {change.points:+}")
        for change in changes
        if change.kind == "points"
    ]
    if result.status == "grader_error" or (result.status == "missing" and not manual):
        return result
    if result.status == "missing":  # The instructor has graded it by hand.
        return _scored(replace(result, status="graded", attention=""), manual)

    findings = tuple(f for f in style if not f.code.startswith(rules.style.ignore))[:MOST_FINDINGS]
    notes = list(result.notes)
    credits = _slip_credits(result, rules.slips) if rules.slips.gives_credit else []
    points = rounded(_total(result.points, credits))  # the percentages below are of this
    shares = []
    if percent := style_percent(len(findings), rules.style):
        why = (
            f"{plural(len(findings), 'style finding')} ({rules.style.free_findings} would be free)."
        )
        shares.append(_share("style", -percent, points, why))
    if arrival.via_git and rules.git.percent:
        shares.append(_share("git", exact(rules.git.percent), points, "Submitted through Git."))
    daily = exact(rules.late.percent_per_day)
    if percent := late_percent(late.days, rules.late):
        cap = f", {rounded(percent)}% at most" if percent < late.days * daily else ""
        why = f"{late.remark} Each day costs {rounded(daily)}%{cap}."
        shares.append(_share("late", -percent, points, why))
    elif late.remark:
        notes.append(late.remark)

    # Deductions stop at zero, so that they never eat into points that the instructor adds.
    shares = _stop_at_zero(points, shares)
    twice = _GRADED_TWICE if any(c.is_grade and c.points > 0 for c in changes) else ""
    attention = " ".join(filter(None, [result.attention, late.attention, twice]))
    result = replace(result, style=findings, late=late.days > 0, notes=tuple(notes))
    return _scored(replace(result, attention=attention), credits + shares + manual)


def late_percent(days: int, policy: LatePolicy) -> Fraction:
    """The percentage that so many late days cost."""
    return min(days * exact(policy.percent_per_day), exact(policy.max_percent))


def style_percent(findings: int, policy: StylePolicy) -> Fraction:
    """The percentage that so many findings cost."""
    if findings <= policy.free_findings:
        return Fraction(0)
    further = (findings - policy.free_findings - 1) * exact(policy.step_percent)
    return min(exact(policy.min_percent) + further, exact(policy.max_percent))


def _slip_credits(result: Result, policy: SlipPolicy) -> list[Adjustment]:
    """Give back what each proved small slip cost beyond the most that the course allows."""
    percent = exact(policy.max_percent)
    most = rounded(exact(result.max_points) * percent / 100)
    credits = []
    for cause in result.causes:
        if cause.small_slip and cause.points > most:
            amount = rounded(exact(cause.points) - exact(most))
            reason = (
                f"The slip {'in' if cause.cell else 'on'} {cause.line_name} cost {cause.points} "
                "points. A small slip costs at "
                f"most {rounded(percent)}% of {result.max_points}, which is {most}. "
                f"{cause.points} - {most} = {amount:+}"
            )
            credits.append(Adjustment("slip", amount, reason))
    return credits


def _share(
    kind: Literal["style", "git", "late"], percent: Fraction, points: Points, why: str
) -> Adjustment:
    amount = rounded(exact(points) * percent / 100)
    return Adjustment(kind, amount, f"{why} {rounded(percent):+}% of {points} = {amount:+}")


def _total(points: Points, adjustments: Iterable[Adjustment]) -> Fraction:
    return sum((exact(adjustment.points) for adjustment in adjustments), exact(points))


def _stop_at_zero(points: Points, adjustments: list[Adjustment]) -> list[Adjustment]:
    """Trim the last deductions, so that the figures shown still add up to the score."""
    trimmed = list(adjustments)
    for index, old in reversed(list(enumerate(adjustments))):
        if old.points < 0 and (total := _total(points, trimmed)) < 0:
            amount = rounded(min(exact(old.points) - total, Fraction(0)))
            reason = f"{old.reason}, cut to {amount} as a score stops at 0"
            trimmed[index] = Adjustment(old.kind, amount, reason)
    return trimmed


def _scored(result: Result, adjustments: list[Adjustment]) -> Result:
    adjustments = _stop_at_zero(result.points, adjustments)
    score = rounded(_total(result.points, adjustments))
    return replace(result, adjustments=tuple(adjustments), score=score)
