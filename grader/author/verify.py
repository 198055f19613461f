"""Checking that an exercise grades correctly, one claim at a time."""

from collections.abc import Iterator
from itertools import combinations

from msgspec.structs import replace

from grader.author import build
from grader.author.claim import Claim
from grader.author.core import core_claim, has_core_rows
from grader.author.importers.comparing import compare_again
from grader.author.mutate import mutate
from grader.author.public_checks import public_checks_problem
from grader.author.suites.accepting import accept
from grader.author.suites.comparing import compare
from grader.author.suites.programs import MOST_MUTANTS
from grader.base.errors import GraderError
from grader.course.exercise import Exercise
from grader.course.mistakes import Mistake, load_mistakes, make_mistake
from grader.grading.cells import in_cells
from grader.grading.grader import Grader
from grader.intake.submission import Submission
from grader.judge.explain import diagnosis
from grader.judge.session.messages import Job, JobResult
from grader.judge.session.options import Options
from grader.sandbox.limits import SandboxMode
from grader.scores.result import Result, exact, rounded
from grader.text import plural

# A correct solution may use this share of the time, so that a slower machine does not fail it.
_TIME_SHARE = 1 / 5


def verify_exercise(
    exercise: Exercise,
    with_mutants: bool,
    jobs: int | None,
    sandbox: SandboxMode | None = None,
    accepting: bool = False,
) -> Iterator[Claim]:
    """With `accepting`, the differences from the suite's own runner are written down as known."""
    options = Options(sandbox=sandbox) if sandbox else build.authors_options(exercise)
    with Grader(exercise, options, jobs) as grader:
        try:
            yield from verify(grader)
            if exercise.manifest.suite:
                yield _own_runner(grader, accepting)
            if with_mutants:
                yield mutate(grader)
        except GraderError as fault:
            yield Claim("the checks run", [str(fault)])


def verify(grader: Grader) -> Iterator[Claim]:
    exercise = grader.exercise
    grader.pool.start(grader.jobs)
    with grader.pool.judge() as judge:  # a judge starts only if the points add up
        count = plural(len(judge.suite.checks), "check")
    yield Claim(f"{count} add up to {exercise.max_points} points")
    stale = [f"{name} is out of date. Run `grader build`." for name in build.stale_files(exercise)]
    yield Claim("starter/ is current", stale)
    yield (reference := _reference(grader))
    if not reference.problems and (problem := public_checks_problem(exercise)):
        yield Claim("the public checks lack something in a student's folder", [problem])
    yield _correct_solutions(grader)
    yield _starter(grader)
    observed = build.observe_mistakes(grader)
    found = {id: seen.signature for id, seen in observed.items()}
    if not (found or exercise.manifest.tests or diagnosis.load_signatures(exercise)):
        yield Claim("known mistakes and their diagnoses, since there are none", is_checked=False)
        return
    yield _mistakes(grader, found)
    yield _public_checks(exercise, observed)
    if has_core_rows(exercise):
        yield core_claim(grader, {id: seen.tables for id, seen in observed.items()})
    yield _diagnoses(grader, found)


def _grade(grader: Grader, job: Job) -> tuple[Result, JobResult]:
    suite, outcome = grader.run(job)
    return grader.result(suite, outcome), outcome


def _losses(result: Result) -> list[str]:
    if result.problem:
        return [result.problem.as_text()]
    return [f"fails {c.id}:\n{c.message}" for c in result.checks if c.status != "passed"][:3]


def _reference(grader: Grader) -> Claim:
    job = Job(grader.exercise.reference())
    with grader.pool.judge() as judge:
        first, second = judge.run(job), judge.run(Job(job.files, student_tests=False))
        result = grader.result(judge.suite, first)
    problems = _losses(result) + [f"gets the note: {note}" for note in result.notes]
    if first.requests != second.requests:
        problems.append(
            "The checks ask different things on a second run, so a grade would depend on who was "
            "graded before. Seed random numbers inside the check, and change no global in it."
        )
    remarks = []
    for how in dict.fromkeys(first.trusting.values()):
        ids = ", ".join(id for id in first.trusting if first.trusting[id] == how)
        remarks.append(f"Dishonest code could pass a test that {how}: {ids}")
    return Claim(f"the reference gets {result.points} of {result.max_points}", problems, remarks)


def _own_runner(grader: Grader, accepting: bool) -> Claim:
    exercise = grader.exercise
    is_imported = exercise.manifest.suite and exercise.manifest.suite.imported_from
    comparison = (compare_again if is_imported else compare)(grader, MOST_MUTANTS)
    problems = comparison.open_findings(exercise)
    if accepting:
        accept(exercise, [f.key for f in comparison.findings if not f.gives_points_away])
        problems = [finding for finding in problems if finding.gives_points_away]
    known = [f"Accepted: {f.text}" for f in comparison.findings if f not in problems]
    advice = []
    if any(finding.gives_points_away for finding in problems):
        advice.append("Nonsense earns points that it should not. That cannot be accepted.")
    elif problems:
        advice.append("Change the tests, or run this command with --accept to grade as it is now.")
    if problems and exercise.manifest.format == 1:
        advice.append("An earlier release adopted it. Adopting it again may end these differences.")
    text = f"{plural(comparison.programs, 'program')} end as under {comparison.runner}"
    text += ", but for what you have accepted" if known else ""
    if not (comparison.programs or problems):
        return Claim(
            f"points against {comparison.runner}, which cannot be run here",
            [],
            known,
            is_checked=False,
        )
    if problems:
        text = f"compared with {comparison.runner}: {plural(len(problems), 'thing')} to look at"
    return Claim(text, [finding.text for finding in problems] + advice, known)


def _correct_solutions(grader: Grader) -> Claim:
    allowed = grader.exercise.manifest.limits.total_seconds * _TIME_SHARE

    def judge(solution: tuple[str, dict[str, bytes]]) -> tuple[float, list[str]]:
        name, files = solution
        result, outcome = _grade(grader, Job(files))
        return outcome.seconds, [f"correct/{name} {loss}" for loss in _losses(result)]

    solutions = grader.exercise.correct_solutions()
    found = list(grader.pool.each(judge, solutions.items()))
    slowest = max((seconds for seconds, _ in found), default=0)
    if not solutions:
        return Claim("other correct solutions, since correct/ has none", is_checked=False)
    slow = f"The slowest took {slowest:.1f} s, over a fifth of `total_seconds`. Ask for less."
    return Claim(
        f"full marks for {plural(len(solutions), 'other correct solution')}",
        sorted(loss for _, losses in found for loss in losses),
        [slow] if slowest > allowed else [],
    )


def _starter(grader: Grader) -> Claim:
    stubs = {name: text.encode("utf-8") for name, text in grader.exercise.stubs.items()}
    result, outcome = _grade(grader, Job(stubs))
    result = in_cells(replace(result, notes=outcome.notes, causes=()), Submission(stubs))
    problems = [
        f"It passes {c.id}. Make that check ask for more." for c in result.checks if c.points
    ]
    remarks: list[str] = []
    if grader.exercise.manifest.suite and result.points < result.max_points:
        problems, remarks = [], problems  # such as the test of a constant
    if trouble := (result.problem.as_text() if result.problem else "".join(result.notes)):
        is_own = grader.exercise.stubs != grader.exercise.made_stubs
        fix = "Correct it, if that is not meant." if is_own else "List what it lacks under `keep`."
        (remarks if is_own else problems).append(f"It does not import cleanly. {fix}\n{trouble}")
    return Claim(f"the starter gets {result.points}", problems, remarks)


def _mistakes(grader: Grader, found: dict[str, diagnosis.Signature]) -> Claim:
    with grader.pool.judge() as judge:
        counted = {check.id for check in judge.suite.checks if check.points}
    problems = [
        f"{name} keeps full marks. Add a check that catches it."
        for name in found
        if not counted & set(found[name])
    ]
    planted = sum(bool(mistake.plant) for mistake in load_mistakes(grader.exercise).mistake)
    if grader.exercise.manifest.tests and not planted:
        problems.append("No mistake has `plant`, so there is nothing for students' tests to catch.")
    claim = f"points are lost by {plural(len(found), 'known mistake')}"
    return Claim(f"{claim}, {planted} of them planted" if planted else claim, problems)


def _public_checks(exercise: Exercise, observed: dict[str, build.Observed]) -> Claim:
    """A student who passes every public check should not then lose many points."""
    warnings = [
        f"{id} passes every public check, and then loses {rounded(seen.lost)} of "
        f"{exercise.max_points} points. Add a public check that it fails; that may have points=0."
        for id, seen in observed.items()
        if seen.passes_public and seen.lost > exact(exercise.max_points) / 4
    ]
    text = "the public checks catch each known mistake that costs over a quarter of the points"
    return Claim(text, warnings=warnings)


def _diagnoses(grader: Grader, found: dict[str, diagnosis.Signature]) -> Claim:
    exercise = grader.exercise
    if found != diagnosis.load_signatures(exercise) or diagnosis.outdated_warning(exercise):
        return Claim("diagnoses", [f"{diagnosis.FILE} is out of date. Run `grader build`."])
    problems = [
        f"{one} and {other} give the same wrong answers. Merge them, or add a check for one."
        for one, other in combinations(found, 2)
        if found[one] and found[one] == found[other]
    ]

    def attempt(case: tuple[Mistake, str]) -> tuple[str, bool, list[str]]:
        mistake, style = case
        result, _ = _grade(grader, Job(make_mistake(exercise, mistake, style), student_tests=False))
        name, named = f"{mistake.id} in correct/{style}", [d.id for d in result.diagnoses]
        faults = [f"{name} is diagnosed as {other}." for other in named if other != mistake.id]
        if result.problem:
            faults.append(f"{name} cannot be loaded:\n{result.problem.as_text()}")
        elif all(check.status in ("passed", "not_run") for check in result.checks):
            faults.append(f"{name} keeps full marks. Correct the edit, or add a check.")
        return name, mistake.id in named, faults

    cases = [(m, style) for m in load_mistakes(exercise).mistake for style in m.elsewhere]
    tried = sorted(grader.pool.each(attempt, cases))
    if not cases and not problems:
        text = "diagnoses in other solutions, since no mistake has `elsewhere`"
        return Claim(text, is_checked=False)
    silent = [f"silent on {name}" for name, named, _ in tried if not named]
    return Claim(
        f"{len(tried) - len(silent)} of {len(tried)} mistakes in other solutions are diagnosed",
        problems + [fault for _, _, faults in tried for fault in faults],
        silent,
    )
