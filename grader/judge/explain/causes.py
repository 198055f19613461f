"""Grouping the checks that did not pass into causes, the strongest evidence first."""

import re
import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

from msgspec.structs import replace

from grader.judge.explain.slips import PYTHON_WORDS, explain_repair
from grader.judge.session.code import INVISIBLE
from grader.judge.session.messages import OWN_TESTS, Repair
from grader.scores.hiding import ONLY_HINTS
from grader.scores.result import (
    Cause,
    CauseKind,
    CheckResult,
    CodeLine,
    Failure,
    Result,
    exact,
    rounded,
)
from grader.text import printable, shorten

UNEXPLAINED = "We could not tell which line causes this."
_HIDDEN_BY = (
    "For now, this stops at line {}, which another cause explains. With that put right, "
    "it still does not pass."
)
_NOT_WRITTEN = "These checks reach code that is not implemented yet."
_SEVERAL = " These checks may fail for more than one reason, so start with the first."
_GAVE_NONE = {
    "ends": "`{}` gave None: after line {} it ended without a `return`.",
    "prints": "`{}` gave None: after line {} it ended without a `return`. It printed something, "
    "but printing shows a value, and does not return it.",
    "returns": "`{}` gave None, with the `return` on line {}.",
}


class NoneGiver(NamedTuple):
    file: str
    function: str
    line: int  # the last that it ran
    how: str  # a key of `_GAVE_NONE`


class InCell(NamedTuple):
    """A notebook's cell that is at fault."""

    file: str
    line: int  # of the student's first statement there that matters
    told: str
    is_line: bool  # whether that line is known to be the wrong one


@dataclass(frozen=True)
class Clues:
    """What is known about a result's failures, beside the result itself."""

    repairs: Sequence[Repair] = ()
    mistakes: Mapping[str, Collection[str]] = field(default_factory=dict)  # explanation: checks
    functions: Mapping[str, frozenset[str]] = field(default_factory=dict)  # by check: those it runs
    nones: Mapping[str, NoneGiver] = field(default_factory=dict)  # by check
    needs: Mapping[str, Sequence[str]] = field(default_factory=dict)
    points: Mapping[str, Fraction] = field(default_factory=dict)  # by check, before rounding
    name_files: bool = False  # whether there is more than one that a line could be in
    cells: Mapping[str, InCell] = field(default_factory=dict)  # by check


@dataclass
class _Group:
    kind: CauseKind
    checks: list[CheckResult]
    explanation: str = ""
    repair: Repair | None = None


def find_causes(result: Result, clues: Clues) -> tuple[Cause, ...]:
    """The costliest comes first. Of two that cost the same, the earlier."""
    left = {check.id: check for check in result.checks if check.status != "passed"}
    order = list(left)

    def take(ids: Iterable[str]) -> list[CheckResult]:
        return [left.pop(id) for id in sorted(left.keys() & set(ids), key=order.index)]

    groups = [_Group("tests", take([OWN_TESTS]))]
    if result.problem:
        groups.append(_Group("error", take(order)))
    groups.append(
        _Group("not_implemented", take(c for c in left if left[c].status == "not_implemented"))
    )
    groups += [_Group("edit", take(repair.checks), repair=repair) for repair in clues.repairs]
    for explanation, checks in clues.mistakes.items():
        repaired = [g for g in groups if g.repair and _is_most_of(checks, g.repair.checks)]
        if repaired:
            repaired[0].explanation = f"{repaired[0].explanation} {explanation}".strip()
        groups.append(_Group("known_mistake", take(checks), explanation))
    for cell in dict.fromkeys(clues.cells.values()):
        groups.append(_Group("unexplained", take(c for c in clues.cells if clues.cells[c] == cell)))
    for name in dict.fromkeys(giver.function for giver in clues.nones.values()):
        groups.append(
            _Group("none", take(c for c in clues.nones if clues.nones[c].function == name))
        )
    groups += [_Group("error", take(ids)) for ids in _same_errors(left.values())]
    ran = [check for check in left.values() if check.status != "not_run"]
    groups += [_Group("unexplained", take(ids)) for ids in _same_code(ran, clues.functions)]
    groups = [group for group in groups if group.checks]
    for check in left.values():
        if group := _waits_for(check, groups, clues.needs):
            group.checks.append(check)
        else:
            groups.append(_Group("unexplained", [check]))
    groups.sort(key=lambda group: order.index(group.checks[0].id))
    causes = [_cause(group, result, clues) for group in groups]
    return tuple(sorted(causes, key=lambda cause: -cause.points))


def joined(causes: Sequence[Cause], result: Result, points: Mapping[str, Fraction]) -> list[Cause]:
    """Causes that nothing explains, and that have been placed in one function, become one."""
    found: dict[object, Cause] = {}
    hidden = {check.id for check in result.checks if check.hidden}
    for cause in sorted(causes, key=lambda cause: cause.checks[0] in hidden):
        is_open = cause.function and cause.kind in ("error", "unexplained")
        first = found.setdefault(
            key := (cause.file, cause.function) if is_open else cause.checks, cause
        )
        if first is not cause:
            ids, told = (*first.checks, *cause.checks), first.explanation
            lost = _lost([check for check in result.checks if check.id in ids], points)
            told = told.replace("this check passes", "one of these checks passes")
            told = told if _SEVERAL in told else told + _SEVERAL
            found[key] = replace(first, checks=ids, points=lost, explanation=told)
    order = [cause.checks[0] for cause in causes]
    return sorted(found.values(), key=lambda cause: (-cause.points, order.index(cause.checks[0])))


def _lost(checks: Iterable[CheckResult], points: Mapping[str, Fraction]) -> float:
    lost = (points.get(c.id, exact(c.max_points)) - exact(c.points) for c in checks)
    return rounded(sum(lost, Fraction(0)))


def code_around(source: bytes, marked: Collection[int], with_heads: bool) -> tuple[CodeLine, ...]:
    """The marked lines, and the two before and the one after each.

    `with_heads` adds the lines that open their blocks, to show their indentation.
    """
    lines = source.decode("utf-8", "replace").expandtabs(4).split("\n")
    near = {n for line in marked for n in range(line - 2, line + 2) if 0 < n <= len(lines)}
    near |= {n for line in marked for n in _heads(lines, line)} if with_heads else set()
    shown = [n for n in sorted(near) if n in marked or lines[n - 1].strip()]
    margin = min((len(lines[n - 1]) - len(lines[n - 1].lstrip()) for n in shown), default=0)
    texts = {n: printable(shorten(lines[n - 1][margin:].rstrip(), 160)) for n in shown}
    return tuple(CodeLine(n, INVISIBLE.sub(_spelt_out, texts[n]), n in marked) for n in shown)


def _heads(lines: Sequence[str], line: int) -> list[int]:
    found, depth = list[int](), sys.maxsize
    for number in range(min(line, len(lines)), 0, -1):
        text = lines[number - 1]
        if text.strip()[:1] not in "#" and (indent := len(text) - len(text.lstrip())) < depth:
            found, depth = [*found, number], indent
    return found[1:4]


def _spelt_out(character: re.Match[str]) -> str:
    return f"<U+{ord(character[0]):04X}>"


def _is_most_of(some: Collection[str], all_checks: Collection[str]) -> bool:
    return 2 * len(set(some) & set(all_checks)) > len(all_checks)


def _same_errors(checks: Iterable[CheckResult]) -> Iterable[list[str]]:
    """The checks that end in one kind of error on one line."""
    found: dict[object, list[str]] = {}
    for check in checks:
        if (failure := check.failure) and check.status in ("error", "timeout"):
            place = (failure.file, failure.line) if failure.line else failure.reason
            kind = failure.reason.partition(":")[0] if check.status == "error" else ""
            found.setdefault((place, kind), []).append(check.id)
    return found.values()


def _same_code(
    checks: list[CheckResult], functions: Mapping[str, frozenset[str]]
) -> list[list[str]]:
    """Group checks whose failing calls share a function. Where that is not known, by category."""
    groups: list[tuple[set[str], list[str]]] = []
    for check in sorted(checks, key=lambda check: not functions.get(check.id)):
        category = f"category {check.category}"
        keys, ids = {*functions.get(check.id, ())}, [check.id]
        joined = (
            [group for group in groups if group[0] & keys]
            if keys
            else [g for g in groups if category in g[0]][:1]
        )
        groups = [group for group in groups if group not in joined]
        keys = keys.union([category], *(group[0] for group in joined))
        groups.append((keys, [id for group in joined for id in group[1]] + ids))
    return [ids for _, ids in groups]


def _waits_for(
    check: CheckResult, groups: list[_Group], needs: Mapping[str, Sequence[str]]
) -> _Group | None:
    """The group of the check that this one needs, or else of one that used up the time."""
    reason = check.failure.reason if check.failure else ""
    for fits in (
        lambda other: other.id in needs.get(check.id, ()) or reason.endswith(f": {other.title}"),
        lambda other: other.status == "timeout",
        lambda other: other.status == "not_run" and other.message == check.message,
    ):
        if found := [group for group in groups if any(map(fits, group.checks))]:
            return found[0]
    return None


def _cause(group: _Group, result: Result, clues: Clues) -> Cause:
    checks = sorted(group.checks, key=lambda c: (c.status == "not_run", c.failure is None))
    lead = checks[0]
    cause = Cause(tuple(c.id for c in checks), _lost(checks, clues.points), "", kind=group.kind)
    failure = (result.problem if group.kind != "tests" else None) or lead.failure or Failure()
    hint = lead.hints[0] if lead.hints and not failure.about_python else ""
    if group.repair:
        slips, first = (
            group.repair.slips,
            min((s.edit for s in group.repair.slips), key=lambda e: e.line),
        )
        told = explain_repair(group.repair, cause.checks, clues.name_files, failure)
        is_about_python = slips[0].kind in PYTHON_WORDS
        return replace(
            cause,
            explanation=told if is_about_python else f"{group.explanation} {told}".strip(),
            file=first.file,
            line=first.line,
            proved=True,
            small_slip=len(slips) == 1 and not slips[0].borrowed,
            hint="" if is_about_python else hint,
        )
    if group.kind == "unexplained" and (cell := clues.cells.get(lead.id)):
        cause = replace(cause, file=cell.file, line=cell.line, explanation=cell.told, hint=hint)
        return replace(cause, place="line" if cell.is_line else "cell")
    if group.kind == "none":
        file, name, line, how = clues.nones[lead.id]
        cause = replace(cause, file=file, line=line, place="stop", function=name)
        return replace(cause, explanation=_GAVE_NONE[how].format(name, line))
    mended = (slip for repair in clues.repairs for slip in repair.slips)
    if group.kind == "error" and any(
        s.edit.file == failure.file and failure.line in s.lines for s in mended
    ):
        return replace(
            cause, kind="unexplained", explanation=_HIDDEN_BY.format(failure.line), hint=hint
        )
    if failure.line:
        # Most errors in the use of Python are on the line that raises them. Others need not be.
        is_wrong = group.kind == "not_implemented" or (
            failure.about_python and "NoneType" not in failure.reason
        )
        cause = replace(
            cause, file=failure.file, line=failure.line, place="line" if is_wrong else "stop"
        )
    if group.kind == "unexplained" and failure.about_python:
        cause = replace(cause, kind="error")
    if cause.kind == "unexplained" and lead.hidden and result.feedback == "hints":
        return replace(cause, explanation=ONLY_HINTS, hint=hint)
    if cause.kind == "unexplained":
        told = UNEXPLAINED + (_SEVERAL if sum(c.status != "not_run" for c in checks) > 1 else "")
        return replace(cause, explanation=told, hint=hint)
    if group.kind == "not_implemented":
        reasons = list(
            dict.fromkeys(c.failure.reason for c in checks if c.failure and c.status != "not_run")
        )
        return replace(cause, explanation="\n".join(reasons[:8]) or _NOT_WRITTEN, hint=hint)
    return replace(cause, explanation=group.explanation or failure.reason or lead.title, hint=hint)
