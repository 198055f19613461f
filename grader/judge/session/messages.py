"""What the grader and its judge process say to each other. Both are trusted."""

from fractions import Fraction

from msgspec import Struct

from grader.scores.result import CheckStatus, Failure

# The number of wrong answers and the sum of their hashes. Both add up over separate mistakes.
Symptom = tuple[int, int]
Implementation = dict[str, bytes]  # file name: source


class Check(Struct, frozen=True):
    """A check as its author declared it."""

    id: str
    title: str
    category: str
    points: Fraction
    hints: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    hidden: bool = False
    uses_dataset: bool = False


class Suite(Struct, frozen=True):
    """The judge's first message: the checks, and how student code will be confined."""

    checks: tuple[Check, ...]
    protections: tuple[str, ...]


class Job(Struct, frozen=True):
    files: dict[str, bytes]
    student_tests: bool = True
    stop_at_first_failure: bool = False


class Progress(Struct, frozen=True):
    done: int
    total: int


class Verdict(Struct, frozen=True):
    status: CheckStatus
    failure: Failure | None = None
    symptom: Symptom | None = None  # None if the failure says nothing about which mistake it was
    share: Fraction = Fraction(0)  # of the points, for a failed check that gives partial credit
    check_raised: bool = (
        False  # the check's own code raised; the answer or the check may be at fault
    )


class JobResult(Struct, frozen=True):
    verdicts: dict[str, Verdict]  # by check id; a check that is absent was not run
    problem: Failure | None = None
    notes: tuple[str, ...] = ()
    seconds: float = 0  # on the student's clock
    requests: int = 0  # a hash of all that the checks sent
