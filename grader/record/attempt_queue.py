"""The attempts that have come to the robot or the site, and how each of them ended."""

import math
from datetime import datetime, timezone
from typing import Literal, NamedTuple

import msgspec

from grader.intake.submission import Submission
from grader.record.record import Record

# error: a fault of the grader, tried again at the next start.  repeat: the files that count.
QueueStatus = Literal["waiting", "graded", "error", "refused", "repeat", "over_limit"]

_TABLE = """
CREATE TABLE IF NOT EXISTS arrivals (
    id INTEGER PRIMARY KEY, student TEXT NOT NULL, source TEXT NOT NULL, time REAL NOT NULL,
    git_commit TEXT NOT NULL, digest TEXT NOT NULL, refusal TEXT NOT NULL,
    signature TEXT NOT NULL,  -- of the files' places and ctimes, so that they are read only once
    outcome TEXT NOT NULL DEFAULT 'waiting',
    submission BLOB)  -- until it is an attempt in the record
"""
_INDEX = "CREATE INDEX IF NOT EXISTS arrivals_by_student ON arrivals (student, time)"
_WAITING = (
    "CREATE INDEX IF NOT EXISTS arrivals_waiting ON arrivals (time) WHERE outcome = 'waiting'"
)
_COLUMNS = "student, source, time, git_commit, digest, refusal"


class QueuedAttempt(NamedTuple):
    student: str
    source: str  # its place in the inbox, or its receipt from the site
    time: float
    commit: str  # empty unless it was pushed
    digest: str  # of the Submission; empty if it was refused
    refusal: str

    @property
    def moment(self) -> datetime:
        return datetime.fromtimestamp(self.time, timezone.utc)


class AttemptQueue:
    def __init__(self, record: Record) -> None:
        self._record = record
        record.execute(_TABLE)
        record.execute(_INDEX)
        record.execute(_WAITING)

    def signatures(self) -> dict[str, str]:
        """How each source looked when it was last read."""
        return dict(self._record.execute("SELECT source, signature FROM arrivals ORDER BY id"))

    def last_from(self, source: str) -> tuple[int, QueuedAttempt, QueueStatus] | None:
        query = f"SELECT id, outcome, {_COLUMNS} FROM arrivals WHERE source = ? ORDER BY id DESC"
        rows = self._record.execute(f"{query} LIMIT 1", source)
        return (rows[0][0], QueuedAttempt(*rows[0][2:]), rows[0][1]) if rows else None

    def latest(self, student: str) -> int:
        return int(self._record.value("SELECT max(id) FROM arrivals WHERE student = ?", student))

    def add(self, queued: QueuedAttempt, signature: str, submission: Submission | None) -> None:
        self._record.execute(
            f"INSERT INTO arrivals ({_COLUMNS}, signature, submission) VALUES (?,?,?,?,?,?,?,?)",
            *queued,
            signature,
            submission and msgspec.msgpack.encode(submission),
        )

    def touch(self, number: int, signature: str) -> None:
        self._record.execute("UPDATE arrivals SET signature = ? WHERE id = ?", signature, number)

    def queue_heads(self) -> list[tuple[int, QueuedAttempt]]:
        """Each student's earliest arrival that waits, earliest first."""
        rows = self._record.execute(
            f"SELECT id, min(time), {_COLUMNS} FROM arrivals WHERE outcome = 'waiting' "
            "GROUP BY student ORDER BY 2"
        )
        return [(row[0], QueuedAttempt(*row[2:])) for row in rows]

    def waiting(self, before: float = math.inf) -> int:
        query = "SELECT count(*) FROM arrivals WHERE outcome = 'waiting' AND time < ?"
        return int(self._record.value(query, before))

    def errors(self) -> int:
        return int(self._record.value("SELECT count(*) FROM arrivals WHERE outcome = 'error'"))

    def of_student(self, student: str) -> list[tuple[QueuedAttempt, QueueStatus]]:
        query = f"SELECT outcome, {_COLUMNS} FROM arrivals WHERE student = ? ORDER BY time"
        return [(QueuedAttempt(*row[1:]), row[0]) for row in self._record.execute(query, student)]

    def submission(self, number: int) -> Submission:
        packed = self._record.value("SELECT submission FROM arrivals WHERE id = ?", number)
        return msgspec.msgpack.decode(packed, type=Submission)

    def finish(self, number: int, status: QueueStatus) -> None:
        self._record.execute(
            "UPDATE arrivals SET outcome = ?1, submission = "
            "CASE WHEN ?1 IN ('error', 'over_limit') THEN submission END WHERE id = ?2",
            status,
            number,
        )

    def retry_errors(self) -> None:
        self._record.execute("UPDATE arrivals SET outcome = 'waiting' WHERE outcome = 'error'")

    def times(self, student: str, status: QueueStatus) -> list[float]:
        query = "SELECT time FROM arrivals WHERE student = ? AND outcome = ?"
        return [time for (time,) in self._record.execute(query, student, status)]
