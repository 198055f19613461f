"""What the grader and its judge process say to each other. Both are trusted."""

from fractions import Fraction

from msgspec import Struct
from msgspec.structs import replace

from grader.scores.result import CheckStatus, Edit, Failure, Step, Visibility

# The number of wrong answers and the sum of their hashes. Both add up over separate mistakes.
Symptom = tuple[int, int]
OWN_TESTS = "your_tests"  # the id of the check on a student's own tests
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
    scale: Fraction = Fraction(1)  # by which course.toml has changed its points
    tests: tuple[tuple[str, int], ...] = ()  # the ordinary tests behind it, and their cases
    visibility: Visibility | None = None
    instead: str = ""  # what `@hide_errors` shows in place of a failure


class Suite(Struct, frozen=True):
    """The judge's first message: the checks, and how student code will be confined."""

    checks: tuple[Check, ...]
    protections: tuple[str, ...]


class Job(Struct, frozen=True):
    files: dict[str, bytes]
    student_tests: bool = True
    stop_at_first_failure: bool = False  # of a check that has points
    core_only: bool = False  # run no row of a table beyond its core
    verdicts_only: bool = False  # run the checks once, with no look at what else could happen
    note_tables: bool = False  # fill in `JobResult.tables`


class EvidenceJob(Struct, frozen=True):
    """Asks what links the checks that failed in the last `Job`. It gets an `Evidence`."""

    locate: bool
    thorough: bool  # try unlikely edits too
    public_only: bool  # use no hidden input
    explained: tuple[str, ...] = ()  # the checks that known mistakes account for


class CompareJob(Struct, frozen=True):
    """Asks which of these failed checks get the same wrong answer from one of these mistakes."""

    checks: tuple[str, ...]
    mistakes: tuple[str, ...]


class IncludesJob(Struct, frozen=True):
    """Asks of which of these mistakes the last `Job` gave all the wrong answers, or nearly all."""

    mistakes: tuple[str, ...]


INVISIBLE_NOTE = "has the invisible character"  # words of the note that names one
LAST_CALL = -1  # as a line: whichever function gave the answer


class WalkJob(Struct, frozen=True):
    """Asks for a `Walk` through the failing call of each of these checks of the last `Job`."""

    places: dict[str, tuple[str, int]]  # by check: the file and line to show, or ("", 0)


AnyJob = Job | EvidenceJob | CompareJob | IncludesJob | WalkJob


class Progress(Struct, frozen=True):
    done: int
    total: int


class Verdict(Struct, frozen=True):
    status: CheckStatus
    failure: Failure | None = None
    symptom: Symptom | None = None  # None if the failure says nothing about which mistake it was
    points: Fraction | None = None  # if the test gave its own: some, extra or less than none
    check_raised: bool = (
        False  # the check's own code raised; the answer or the check may be at fault
    )
    answers: frozenset[int] = frozenset()  # the hashes behind `symptom`; they stay in the judge


def earned(check: Check, verdict: Verdict) -> Fraction:
    if verdict.points is not None:
        return verdict.points * check.scale
    return check.points if verdict.status == "passed" else Fraction(0)


def for_sending(verdicts: dict[str, Verdict]) -> dict[str, Verdict]:
    return {id: replace(v, answers=frozenset()) if v.answers else v for id, v in verdicts.items()}


class JobResult(Struct, frozen=True):
    verdicts: dict[str, Verdict]  # by check id; a check that is absent was not run
    problem: Failure | None = None
    notes: tuple[str, ...] = ()
    seconds: float = 0  # on the student's clock
    requests: int = 0  # a hash of all that the checks sent
    rows: tuple[int, int] = (0, 0)  # of all tables: how many were run, of how many
    attention: str = ""  # why the instructor has to look
    # Each table that was run: its key, and its wrong rows if none of them is a core row.
    tables: tuple[tuple[str, tuple[int, ...]], ...] = ()
    unusable: dict[str, str] = {}  # ordinary tests that were skipped or unsafe, and why
    trusting: dict[str, str] = {}  # checks that dishonest code could pass, and how
    lacked: tuple[str, ...] = ()  # what the code needed, and the sandbox does not have
    crossing_seconds: float = 0  # that the judge spent on the bridge's messages


class Slip(Struct, frozen=True):
    """One edit, and the kind of slip that it puts right."""

    kind: str  # a key of `slips.WORDS`
    edit: Edit
    borrowed: bool  # it took code from one of our solutions


class Repair(Struct, frozen=True):
    """Edits that together made these checks pass, and broke none."""

    slips: tuple[Slip, ...]
    checks: tuple[str, ...]


class Evidence(Struct, frozen=True):
    repairs: tuple[Repair, ...] = ()
    verdicts: dict[str, Verdict] = {}  # after the repairs. Only their symptoms may be used
    functions: dict[str, frozenset[str]] = {}  # by check: those that its failing call runs


class Walk(Struct, frozen=True):
    file: str
    steps: tuple[Step, ...]
    last_line: int  # the last that the function ran
