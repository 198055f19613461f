"""Running a suite under its own runner and under our judge, and naming each difference."""

import math
import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace

from grader.author.suites.drafting import example_id
from grader.author.suites.layouts import run_as_instructor
from grader.author.suites.leaving_out import in_points
from grader.author.suites.own_runner import MOST_SECONDS, OwnRun, run_own
from grader.author.suites.programs import NONSENSE, Program, wrong_programs
from grader.author.suites.recognising import looks_like_tests, suite_in, test_files
from grader.course.exercise import Exercise
from grader.course.suite import Adopted
from grader.grading.grader import Grader
from grader.judge.session.messages import Check, Job, JobResult, Suite, Verdict, earned
from grader.sandbox.inside.tools import module_name
from grader.text import one_line, plural, shorten

_OTHER_SEEDS = (1, 2, 3)


@dataclass(frozen=True)
class Finding:
    key: str  # as `accepted` in exercise.toml lists it
    text: str
    gives_points_away: bool = False  # which nobody can accept


@dataclass(frozen=True)
class Comparison:
    runner: str
    programs: int
    findings: list[Finding]
    notices_anything: bool  # whether any wrong program failed any test

    def open_findings(self, exercise: Exercise) -> list[Finding]:
        accepted = exercise.manifest.suite.accepted if exercise.manifest.suite else ()
        return [f for f in self.findings if f.gives_points_away or f.key not in accepted]


class _End(NamedTuple):
    """How one check ended. `points` is None where the own runner gives none of its own."""

    has_passed: bool
    points: float | None = None

    def __str__(self) -> str:
        if self.points is None:
            return "passes" if self.has_passed else "fails"
        return f"gives {in_points(self.points)}"


def compare(
    grader: Grader,
    most_mutants: int,
    there: OwnRun | None = None,
    here: tuple[Suite, JobResult] | None = None,
) -> Comparison:
    """`there` and `here` are the solution's two runs, if those have been made already."""
    own = _OwnSide(grader.exercise, there)
    suite, outcome = here or grader.run(Job(grader.exercise.reference(), False, verdicts_only=True))
    findings = [*own.not_run(), *_about_the_list(own, suite.checks)]
    findings += _differences(
        own, suite.checks, "the solution", own.ends(suite.checks, own.first), outcome
    )
    programs = wrong_programs(grader.exercise, most_mutants)

    def try_both(program: Program) -> tuple[Program, list[Finding], bool] | None:
        ends = own.ends(suite.checks, runs := own.run(program.files))
        if not all(run.has_ended for run in runs.values()):
            return None
        outcome = grader.run(Job(program.files, False, verdicts_only=True))[1]
        found = list(_differences(own, suite.checks, program.name, ends, outcome))
        for seed in _OTHER_SEEDS if found and own.uses_chance else ():
            again = own.ends(suite.checks, own.run(program.files, seed))
            ends = {id: end for id, end in ends.items() if again.get(id) == end}
            found = list(_differences(own, suite.checks, program.name, ends, outcome))
        return (
            program,
            found,
            len(outcome.verdicts) < len(suite.checks)
            or any(verdict.status != "passed" for verdict in outcome.verdicts.values()),
        )

    tried = sorted(
        filter(None, grader.pool.each(try_both, programs)), key=lambda t: programs.index(t[0])
    )
    findings += [finding for _, found, _ in tried for finding in found]
    first = {finding.key: finding for finding in reversed(findings)}
    first |= {finding.key: finding for finding in findings if finding.gives_points_away}
    ordered = [first[key] for key in dict.fromkeys(finding.key for finding in findings)]
    return Comparison(own.name, 1 + len(tried), ordered, any(noticed for _, _, noticed in tried))


class _OwnSide:
    def __init__(self, exercise: Exercise, solution: OwnRun | None) -> None:
        self._exercise, self._files = exercise, exercise.files_of_tests()
        assert (suite := exercise.manifest.suite)
        self.left_out, self._seconds = suite.left_out, float(MOST_SECONDS)
        ordinary = exercise.check_files(public_only=False)[1]
        self._has_only_examples = not ordinary
        self.suite = replace(suite, files=tuple(ordinary))
        if self._has_only_examples:
            self.suite = examples_suite(
                [posixpath.join(suite.root, n) for n in exercise.solution_files]
            )
            self.suite = replace(self.suite, root=suite.root)
        elif exercise.manifest.format == 1:  # which did not say how the tests are run
            ours = [name.removeprefix("checks/") for name in suite.own_checks]
            guess = replace(suite_in(self._files, test_files(self._files, ours)), root=suite.root)
            self.suite, solution = run_as_instructor(guess, self._with(exercise.reference()))
        is_whole = solution and not self.suite.commands
        self.first = {"": solution} if solution and is_whole else self.run(exercise.reference())
        self._seconds = 5 + 4 * max(run.seconds for run in self.first.values())
        texts = (*self._files.values(), *exercise.reference().values())
        self.uses_chance = any(b"random" in text for text in texts)

    @property
    def name(self) -> str:
        if self.suite.commands:
            return "GitHub Classroom's commands"
        if self._has_only_examples:
            return "doctest"
        return "Gradescope's runner" if self.suite.points == "gradescope" else self.suite.runner

    def run(self, work: Mapping[str, bytes], seed: int = 0) -> dict[str, OwnRun]:
        """By command. Without commands there is one run, which has no name."""
        suite, files = self.suite, self._with(work)
        seed += self._exercise.manifest.seed
        commands = {c.name: c.run for c in suite.commands if c.name not in self.left_out}
        whole = examples_command(suite) if self._has_only_examples else ()
        runs = (commands or {"": whole}).items()
        return {name: run_own(suite, files, run, seed, self._seconds) for name, run in runs}

    def ends(self, checks: tuple[Check, ...], runs: Mapping[str, OwnRun]) -> dict[str, _End]:
        """By check. One that the own runner did not get to has none."""
        found = {}
        for check in checks:
            run = runs.get(check.id) or runs.get("") or OwnRun()
            tests = [run.tests[name] for name in self.tests_of(check, run) if name in run.tests]
            cases = {c: end for test in tests for c, end in test.cases.items()}
            ends = {end for case, end in cases.items() if case not in self.left_out}
            if tests and "ours" not in ends and not (check.id in runs and run.errors):
                is_scored = self.suite.points == "gradescope" and not self.suite.commands
                score = (0 if "skipped" in ends else tests[0].score) if is_scored else None
                is_good = "failed" not in ends if self.suite.commands else ends == {"passed"}
                found[check.id] = _End(is_good, score if tests[0].weight or score else None)
        return found

    def tests_of(self, check: Check, run: OwnRun) -> list[str]:
        if not self._has_only_examples:
            return [name for name, _ in check.tests]
        files = {
            module_name(file).rpartition(".")[2]: file for file in self._exercise.solution_files
        }
        found = []
        for test in run.tests:
            module = posixpath.basename(test.partition("::")[0]).removesuffix(".py")
            name = f".{test.partition('::')[2]}.".partition(f".{module}.")[2].strip(".")
            if example_id(name or files.get(module, "")) == check.id:
                found.append(test)
        return found

    def not_run(self) -> Iterator[Finding]:
        suite, runs = self._exercise.manifest.suite, self.first.values()
        assert suite
        own_checks, ordinary = self._exercise.check_files(public_only=False)
        graded = [name.removeprefix("checks/") for name in (*own_checks, *ordinary)]
        used = {name for run in runs for name in (*run.imported, *(read for _, read in run.read))}
        ran = {self._files[name] for name in graded if name in self._files}
        for name, what in looks_like_tests(self._files).items():
            is_a_helper = name in used and f"checks/{name}" not in self.suite.files
            if self.suite.commands and what.endswith(("test", "tests", "points")):
                # A command may collect a file, and choose none of its tests.
                module = re.escape(posixpath.basename(name).removesuffix(".py")).encode("utf-8")
                imports = re.compile(rb"(?m)^\s*(from|import) [\w., ]*\b%s\b" % module)
                is_a_helper &= any(map(imports.search, ran))
            if not (self._files[name] in ran or is_a_helper or name in suite.copies):
                yield Finding(f"not run: {name}", f"Not run: {name}, which holds {what}.")
        for name in (name for name in suite.unsure if name not in self._exercise.manifest.submit):
            yield Finding(
                f"not handed in: {name}",
                f"The tests use {name}, and yours is used for every student. If students write "
                "it, adopt the folder again, and name each of their files with --submit.",
            )
        for name, why in suite.left_out.items():
            yield Finding(f"left out: {name}", f"Left out: {name}. {why}")

    def _with(self, work: Mapping[str, bytes]) -> dict[str, bytes]:
        return self._files | self._exercise.placed_for_tests(work)


def examples_suite(files: list[str]) -> Adopted:
    return Adopted(tuple(f"checks/{name}" for name in files))


def examples_command(suite: Adopted) -> tuple[str, ...]:
    return "pytest", "--doctest-modules", *(name.removeprefix("checks/") for name in suite.files)


def _about_the_list(own: _OwnSide, checks: tuple[Check, ...]) -> Iterator[Finding]:
    """Whether both have the same tests, with the same cases and the same points."""
    for command, run in own.first.items():
        for file, why in run.errors.items():
            text = f"{own.name} cannot load {file or 'the tests'}:\n{why.strip()}"
            yield Finding(f"differs: {file or 'all'}", text)
        here = [check for check in checks if command in ("", check.id)]
        graded = {name: check for check in here for name in own.tests_of(check, run)}
        counts = dict(test for check in here for test in check.tests)
        for name in dict.fromkeys([*run.tests, *graded]):
            test, check, key = run.tests.get(name), graded.get(name), f"differs: {name}"
            cases = [case for case in test.cases if case not in own.left_out] if test else []
            is_weighted = own.suite.points == "gradescope" and not command
            if name in own.left_out or (test and not cases) or (run.errors and not test):
                continue
            if not check:
                worth = in_points(test.weight if test and is_weighted else 1)
                yield Finding(
                    key, f"{name} ({worth}) is run by {own.name}, and is not graded here."
                )
            elif not test:
                worth = in_points(check.points)
                yield Finding(
                    key, f"{name} ({worth}) is graded here, and is not run by {own.name}."
                )
            elif counts.get(name, len(cases)) != len(cases):
                text = (
                    f"has {plural(len(cases), 'case')} under {own.name}, and {counts[name]} here."
                )
                yield Finding(key, f"{name} {text}")
            elif is_weighted and not math.isclose(test.weight, check.points / check.scale):
                there, ours = in_points(test.weight), in_points(check.points)
                yield Finding(key, f"{name} is worth {there} on Gradescope, and {ours} here.")


def _differences(
    own: _OwnSide,
    checks: tuple[Check, ...],
    program: str,
    ends: Mapping[str, _End],
    outcome: JobResult,
) -> Iterator[Finding]:
    for check in (check for check in checks if check.id in ends):
        theirs = ends[check.id]
        verdict = outcome.verdicts.get(check.id, Verdict("error", outcome.problem))
        got = float(earned(check, verdict) / check.scale)
        ours = _End(verdict.status == "passed", None if theirs.points is None else got)
        if theirs.points is None:
            is_same, is_more = ours.has_passed == theirs.has_passed, ours.has_passed
        else:
            is_same, is_more = math.isclose(got, theirs.points, abs_tol=1e-9), got > theirs.points
        # A stub never passes here, and `needs` is ours alone.
        if (
            is_same
            or verdict.status == "not_implemented"
            or (verdict.status == "not_run" and check.needs)
        ):
            continue
        if is_more and outcome.notes and program != NONSENSE:  # a file that stopped at its import
            continue
        name = check.tests[0][0] if check.tests and not own.suite.commands else check.id
        why = (
            f" Here: {shorten(one_line(verdict.failure.as_text()), 300)}" if verdict.failure else ""
        )
        text = (
            f"{name} ({in_points(check.points)}) {theirs} under {own.name}, and {ours} here, "
            f"for {program}.{why}"
        )
        yield Finding(f"differs: {name}", text, is_more and program == NONSENSE)
