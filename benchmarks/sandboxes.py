"""The WebAssembly sandbox against the native one: what it costs, and whether grades agree.

`wasm` grades the mixed class in each sandbox. Building the guest is not timed.
"""

from collections.abc import Iterator

from benchmarks.lab import Lab, mixed_solutions
from benchmarks.table import Row
from grader.course.course import Course
from grader.course.exercise import Exercise
from grader.course.mistakes import load_mistakes, make_mistake
from grader.grading.grader import Grader
from grader.judge.session.messages import Job
from grader.judge.session.options import Options
from grader.sandbox.confinement import Confinement
from grader.sandbox.limits import SandboxMode


def wasm(lab: Lab) -> Iterator[Row]:
    Confinement.choose("wasm")  # the guest is built once on a machine, so that is not timed
    exercise = Course.open().exercise("poker_hand")
    solutions, size = mixed_solutions(exercise), max(lab.students // 5, 2)
    native, _ = lab.batch(exercise, solutions, size, memory=True)
    guest, _ = lab.batch(exercise, solutions, size, memory=True, sandbox="wasm")
    what = "CPU of a `poker_hand` batch as WebAssembly, against native"
    yield Row(what, guest.cpu / native.cpu, "×", 2, f"{guest}; {native}")
    detail = f"native: {native.usage.megabytes:.0f} MB"
    yield Row("Its peak memory", guest.usage.megabytes, "MB", detail=detail)


def parity(lab: Lab) -> Iterator[Row]:
    total, odd = 0, []
    for exercise in Course.open().exercises():
        compared, different = differences(exercise, every=99 if lab.quick else 1)
        total += compared
        odd += [f"{exercise.name}/{name}" for name in different]
    share, detail = 100 * (1 - len(odd) / total), " ".join([f"Of {total}.", *odd])
    yield Row("The same points in both sandboxes", share, "%", least=100, detail=detail)


def differences(exercise: Exercise, every: int) -> tuple[int, list[str]]:
    """How many solutions were graded, and the names of those with other points on any check."""
    correct = [("reference", exercise.reference()), *exercise.correct_solutions().items()]
    wrong = [(m.id, make_mistake(exercise, m)) for m in load_mistakes(exercise).mistake]
    work = [*correct[::every], *wrong[:: min(every, len(wrong) // 2)]]

    def points(sandbox: SandboxMode) -> dict[str, object]:
        with Grader(exercise, Options(sandbox=sandbox, locate=False), None) as grader:

            def one(named: tuple[str, dict[str, bytes]]) -> tuple[str, object]:
                suite, outcome = grader.run(Job(named[1]))
                checks = grader.result(suite, outcome).checks
                return named[0], ([check.points for check in checks], outcome.lacked)

            return dict(grader.pool.each(one, work))

    native, guest = points("native"), points("wasm")
    return len(work), sorted(name for name in native if native[name] != guest[name])
