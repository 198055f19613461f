"""What the grader and its judge process say to each other. Both are trusted."""

from collections.abc import Mapping
from fractions import Fraction

from msgspec import Struct
from msgspec.structs import replace

from grader.scores.result import Cause, CheckStatus, Diagnosis, Edit, Failure, Result, Visibility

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


INVISIBLE_NOTE = "has the invisible character"  # words of the note that names one


class ExplainJob(Struct, frozen=True):
    """Asks why the last `Job` lost points. It gets an `Explanation`."""

    result: Result  # its points
    checks: tuple[Check, ...]
    verdicts: "dict[str, Verdict]"
    files: Mapping[str, bytes]
    submit: tuple[str, ...]  # the names of those that the exercise asks for
    locate: bool  # search for the line


AnyJob = Job | ExplainJob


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

    @property
    def went_wrong(self) -> bool:
        """Whether the check ran the student's code, and did not pass."""
        return self.status in ("failed", "error", "timeout")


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
    function: str = ""  # that holds the line
    more_lines: tuple[int, ...] = ()

    @property
    def lines(self) -> tuple[int, ...]:
        return self.edit.line, *self.more_lines


class Repair(Struct, frozen=True):
    """Edits that together made these checks pass, and broke none."""

    slips: tuple[Slip, ...]
    checks: tuple[str, ...]
    after: tuple[Slip, ...] = ()  # those of earlier repairs, if these checks need them too
    rivals: tuple[Edit, ...] = ()  # on other lines. Each does as well as the one slip's edit
    beyond: tuple[Edit, ...] = ()  # needed only for inputs that no check has


class Explanation(Struct, frozen=True):
    causes: tuple[Cause, ...]
    mistakes: dict[Diagnosis, set[str]]  # the known ones, each with the checks that it explains
    repairs: tuple[Repair, ...]
