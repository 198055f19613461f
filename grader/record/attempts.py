"""One exercise's attempts: their files, their grades, and whose work each is."""

import zlib
from collections.abc import Iterable
from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from grader.intake.submission import Submission
from grader.lms.roster.member import ClassMember
from grader.record.database import Damaged, Database, as_json
from grader.record.queue import Task
from grader.scores.result import Result, StyleFinding
from grader.scores.rules import Arrival

Way = Literal["download", "inbox", "site"]
# error: a fault of the grader.  repeat: the files that count already.
State = Literal["waiting", "graded", "error", "refused", "repeat", "over_limit", "closed"]
# withdrawn: it is theirs, but cannot count.  void: it was given to them by mistake.
# earlier: replaced under an earlier release's rule, so it counts only if the best one does.
ShareState = Literal["active", "withdrawn", "void", "earlier"]
Style = tuple[StyleFinding, ...]
_COLUMNS = "a.attempt, a.id, a.person, a.state, a.task"


class Attempt(Struct, frozen=True, omit_defaults=True):
    """One time that work came in. It has either files, or why they were refused."""

    digest: str = ""  # of the Submission
    refusal: str = ""
    arrival: Arrival = Arrival()
    way: Way = "download"
    origin: str = ""  # the download or inbox
    place: str = ""  # its entries in the download, its path in the inbox, or its receipt's code
    commit: str = ""  # if it was pushed
    serial: int = 0  # rises with each upload, where the LMS gives that in place of a time
    order: float = 0  # its time, or just after the one before if the clock has been set back
    # The rest is in columns of its own.
    id: int = 0
    by: int | None = None  # who handed it in. None for work from a download
    state: State = "waiting"
    task: Task | None = None

    @property
    def name(self) -> str:
        """Unlike its id, this is the same in every record."""
        return f"{self.digest[:12]} {self.order}"


class Grade(NamedTuple):
    key: str  # of the checks and flags that gave it
    style: Style
    result: Result


def packed(submission: Submission) -> bytes:
    return zlib.compress(msgspec.msgpack.encode(submission), 1)


class AttemptLog:
    def __init__(self, database: Database, exercise: int) -> None:
        self._database, self._exercise = database, exercise

    def add(self, attempt: Attempt, files: bytes = b"", signature: str = "") -> Attempt:
        """Store an attempt, with its `packed` files unless they are stored already."""
        time = attempt.arrival.time
        with self._database.transaction():
            if files:
                insert = "INSERT OR IGNORE INTO submissions VALUES (?, ?)"
                self._database.execute(insert, attempt.digest, files)
            id = self._database.insert(
                "attempts",
                exercise=self._exercise,
                person=attempt.by,
                attempt=_stored(attempt),
                place=attempt.place,
                time=time and time.timestamp(),
                state=attempt.state,
                task=attempt.task and attempt.task.value,
                signature=signature,
            )
        return replace(attempt, id=id)

    def find(self, attempt: Attempt) -> Attempt | None:
        """The stored attempt that is the same as this one."""
        same = "a.place = ? AND a.attempt = ?"
        return next(iter(self._select("", same, attempt.place, _stored(attempt))), None)

    def get(self, id: int) -> Attempt:
        return self._select("", "a.id = ?", id)[0]

    def counting(self, student: ClassMember) -> Attempt | None:
        join = "JOIN seats s ON s.attempt = a.id AND s.exercise = a.exercise"
        return next(iter(self._select(join, "s.person = ?", student.key)), None)

    def of(self, student: ClassMember, states: Iterable[ShareState] = ()) -> list[Attempt]:
        """The student's work, in the order in which it became theirs."""
        join = "JOIN shares s ON s.attempt = a.id AND s.exercise = a.exercise"
        state = f"IN ({', '.join(map(repr, states))})" if states else "!= 'void'"
        return self._select(join, f"s.person = ? AND s.state {state} ORDER BY s.id", student.key)

    def handed_in_by(self, students: Iterable[ClassMember]) -> list[Attempt]:
        """All that came from them to the site or the inbox, graded or not. The oldest is first."""
        keys = ", ".join(str(student.key) for student in students)
        return self._select("INDEXED BY attempts_by_person", f"a.person IN ({keys}) ORDER BY a.id")

    def last_at(self, place: str) -> Attempt | None:
        return next(iter(self._select("", "a.place = ? ORDER BY a.id DESC LIMIT 1", place)), None)

    def failed(self) -> list[Attempt]:
        return self._select("INDEXED BY attempts_failed", "a.state = 'error' AND a.person")

    def after_the_close(self) -> list[Attempt]:
        return self._select("", "a.state = 'closed' ORDER BY a.id")

    def owners(self, attempt: Attempt) -> list[int]:
        query = "SELECT person FROM shares WHERE attempt = ? AND state != 'void'"
        return self._database.column(query, attempt.id)

    def share(self, attempt: Attempt, student: ClassMember, state: ShareState = "active") -> None:
        row = (state, self._exercise, student.key, attempt.id)
        where = "WHERE exercise = ?2 AND person = ?3 AND attempt = ?4"
        if (known := self._database.value(f"SELECT state, ?1 FROM shares {where}", *row)) is None:
            insert = "INSERT INTO shares (state, exercise, person, attempt) VALUES (?, ?, ?, ?)"
            self._database.execute(insert, *row)
        elif known != state:
            self._database.execute(f"UPDATE shares SET state = ?1 {where}", *row)

    def set_state(self, attempt: Attempt, state: State) -> None:
        self._database.execute("UPDATE attempts SET state = ? WHERE id = ?", state, attempt.id)

    def signatures(self) -> dict[str, str]:
        """How each place in the inbox looked when it was last read."""
        query = "SELECT place, signature FROM attempts WHERE exercise = ? AND signature != ''"
        return dict(self._database.execute(f"{query} ORDER BY id", self._exercise))

    def set_signature(self, attempt: Attempt, signature: str) -> None:
        update = "UPDATE attempts SET signature = ? WHERE id = ?"
        self._database.execute(update, signature, attempt.id)

    def submission(self, digest: str) -> Submission:
        stored = self._database.value("SELECT submission FROM submissions WHERE digest = ?", digest)
        return msgspec.msgpack.decode(unpacked(self._database, stored), type=Submission)

    def grade(self, attempt: Attempt, summary: bool = False) -> Grade | None:
        """A `summary` has only what a score needs, and is much quicker to read."""
        query = f"SELECT key, style, {'summary' if summary else 'result'} FROM grades"
        for key, style, text in self._database.execute(f"{query} WHERE attempt = ?", attempt.id):
            text = text if summary else unpacked(self._database, text)
            decoded = self._database.decoded
            return Grade(key, decoded(style, Style), decoded(text, Result))
        return None

    def save_grade(self, attempt: Attempt, grade: Grade) -> None:
        key, style, result = grade
        slips = tuple(replace(c, code=(), walk=()) for c in result.causes if c.small_slip)
        unseen = (check for check in result.checks if check.visibility)
        checks = tuple(replace(check, failure=None, message="", diagnosis="") for check in unseen)
        summary = replace(result.brief(), causes=slips, checks=checks, files=result.files)
        row = (attempt.id, key, as_json(style), as_json(summary))
        whole = zlib.compress(msgspec.json.encode(result), 1)
        self._database.execute("REPLACE INTO grades VALUES (?, ?, ?, ?, ?)", *row, whole)
        self.set_state(attempt, "error" if result.status == "grader_error" else "graded")

    def graded_digests(self, key: str) -> set[str]:
        query = "SELECT json_extract(a.attempt, '$.digest') FROM attempts a JOIN grades g "
        query += "ON g.attempt = a.id WHERE exercise = ? AND key = ? AND state = 'graded'"
        return set(self._database.column(query, self._exercise, key))

    def keys(self) -> dict[int, str]:
        """By attempt, the key of its grade."""
        query = "SELECT a.id, key FROM attempts a JOIN grades g ON g.attempt = a.id"
        return dict(self._database.execute(f"{query} WHERE exercise = ?", self._exercise))

    def _select(self, join: str, where: str, *values: object) -> list[Attempt]:
        query = f"SELECT {_COLUMNS} FROM attempts a {join} WHERE a.exercise = ? AND {where}"
        decoded = self._database.decoded
        return [
            replace(decoded(text, Attempt), id=id, by=by, state=state, task=task and Task(task))
            for text, id, by, state, task in self._database.execute(query, self._exercise, *values)
        ]


def unpacked(database: Database, stored: bytes) -> bytes:
    try:
        return zlib.decompress(stored)
    except (zlib.error, TypeError) as error:
        raise Damaged(database.path, f"a stored value cannot be read ({error})") from error


def _stored(attempt: Attempt) -> str:
    return as_json(replace(attempt, id=0, by=None, state="waiting", task=None))
