"""Grading programs with the other grader and with ours, and naming each difference in points."""

import math
import time
from collections import defaultdict
from fractions import Fraction

from grader.author.importers.draft import Assignment
from grader.author.importers.finding import find_assignment
from grader.author.suites.comparing import Comparison, Finding
from grader.author.suites.leaving_out import in_points
from grader.author.suites.programs import FEWEST_MUTANTS, NONSENSE, Program, wrong_programs
from grader.base.files import read_tree
from grader.course.exercise import ORIGINAL
from grader.grading.grader import Grader
from grader.judge.session.messages import Job, earned
from grader.text import one_line, shorten

_SLOW_SECONDS = 3


def compare_again(grader: Grader, most_mutants: int) -> Comparison:
    exercise = grader.exercise
    assert exercise.manifest.suite
    folder, name = exercise.folder / ORIGINAL, exercise.manifest.suite.imported_from
    found = find_assignment(folder, read_tree(folder), exercise.manifest.submit)
    return compare(grader, found[0] if found else Assignment(name, {}, ()), most_mutants)


def compare(grader: Grader, assignment: Assignment, most_mutants: int) -> Comparison:
    """Where the other grader is not installed or does not work, no program is compared."""
    exercise, name, own = grader.exercise, assignment.grader, assignment.own_runner
    assert exercise.manifest.suite
    left_out = exercise.manifest.suite.left_out
    findings = [
        Finding(f"left out: {key}", f"Left out: {key.rpartition('::')[2]}. {why}")
        for key, why in left_out.items()
    ]
    began = time.monotonic()
    first = own(exercise.reference()) if own else None
    is_slow = time.monotonic() - began > _SLOW_SECONDS
    programs = wrong_programs(exercise, FEWEST_MUTANTS if is_slow or not first else most_mutants)
    parts = {test.id: test.part for test in assignment.tests}
    partly = {*left_out, *(parts.get(key.rpartition("::")[2]) for key in left_out)}

    def differences(
        program: Program, theirs: dict[str, float] | None
    ) -> tuple[list[Finding], bool]:
        suite, outcome = grader.run(Job(program.files, False, verdicts_only=True))
        ours: dict[str, Fraction] = defaultdict(Fraction)
        why: dict[str, str] = {}
        for check in (check for check in suite.checks if check.id in parts):
            verdict = outcome.verdicts.get(check.id)
            ours[parts[check.id]] += earned(check, verdict) / check.scale if verdict else 0
            if failure := verdict.failure if verdict else outcome.problem:
                why.setdefault(
                    parts[check.id], f" Here: {shorten(one_line(failure.as_text()), 300)}"
                )
        found = []
        for part in dict.fromkeys([*ours, *theirs]) if theirs else ():
            here, there = float(ours[part]), theirs.get(part, 0) if theirs else 0
            is_marked_by_hand = part not in parts.values() and not there
            if not (math.isclose(here, there, abs_tol=1e-3) or part in partly or is_marked_by_hand):
                text = (
                    f"{part} gives {in_points(there)} under {name}, and {in_points(here)} here, "
                    f"for {program.name}."
                )
                found.append(
                    Finding(
                        f"differs: {part}",
                        text + why.get(part, ""),
                        here > there and program.name == NONSENSE,
                    )
                )
        return found, bool(why)

    def try_both(program: Program) -> tuple[int, list[Finding], bool, bool]:
        theirs = own(program.files) if own and first else None
        return programs.index(program), *differences(program, theirs), theirs is not None

    findings += (
        differences(Program("the solution", exercise.reference()), first)[0] if first else []
    )
    tried = sorted(grader.pool.each(try_both, programs), key=lambda one: one[0])
    for finding in (finding for _, found, _, _ in tried for finding in found):
        findings += [] if any(finding.key == known.key for known in findings) else [finding]
    compared = bool(first) + sum(is_compared for *_, is_compared in tried)
    return Comparison(name, compared, findings, any(is_noticed for _, _, is_noticed, _ in tried))
