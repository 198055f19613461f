"""The queue: those attempts, of any exercise, for which the worker has something to do."""

from enum import IntEnum
from typing import NamedTuple

from grader.record.database import Database

_AHEAD = 100  # of the tasks that can wait, how many are looked at in one go


class Task(IntEnum):
    """The most urgent first."""

    REPLY = 1  # write the robot's email
    HAND_IN = 2
    LINE = 3  # search for the wrong line, in work that has its score
    DOWNLOAD = 4
    REGRADE = 5


class Queued(NamedTuple):
    attempt: int
    exercise: int
    person: int | None  # who handed it in. None for work from a download
    task: Task
    turn: int
    time: float


class Queue:
    def __init__(self, database: Database) -> None:
        self._database = database

    def heads(self, left_out: list[int], only: int | None) -> list[Queued]:
        """Each student's first hand-in that waits, and the first of the other tasks.

        `left_out` are exercises. With `only`, it is for that exercise, without the site's work.
        """
        columns = "a.id, exercise, person, task, turn, coalesce(time, 0)"
        where = f"task IS NOT NULL AND exercise NOT IN ({', '.join(map(str, left_out))}) "
        where += "AND exercise NOT IN (SELECT id FROM exercises WHERE removed)"
        if only:
            where += f" AND exercise = {only:d} AND json_extract(attempt, '$.way') IS NOT 'site'"
        rows = self._database.execute(
            f"SELECT {columns}, min(a.id) FROM attempts a INDEXED BY attempts_queued "
            f"WHERE {where} AND task <= {Task.HAND_IN:d} GROUP BY exercise, person"
        )
        rows += self._database.execute(
            f"SELECT {columns} FROM attempts a INDEXED BY attempts_queued WHERE {where} "
            f"AND task > {Task.HAND_IN:d} ORDER BY task, id LIMIT {_AHEAD}"
        )
        return [Queued(row[0], row[1], row[2], Task(row[3]), row[4], row[5]) for row in rows]

    def count(self, exercise: int | None, *tasks: Task) -> int:
        """With no `tasks`, count all."""
        kinds = ", ".join(f"{task:d}" for task in tasks or Task)
        query = f"SELECT count(*) FROM attempts WHERE task IN ({kinds}) "
        return int(self._database.value(f"{query} AND exercise = coalesce(?, exercise)", exercise))

    def place(self, attempt: int, exercises: list[int]) -> int:
        """That of a hand-in among those to `exercises`, from 1."""
        query = f"SELECT count(*) FROM attempts WHERE task = {Task.HAND_IN:d} AND id < ? "
        query += f"AND exercise IN ({', '.join(map(str, exercises))})"
        return int(self._database.value(query, attempt)) + 1

    def add(self, attempt: int, task: Task) -> None:
        update = "UPDATE attempts SET task = ?, turn = turn + 1 WHERE id = ?"
        self._database.execute(update, task.value, attempt)

    def finish(self, queued: Queued, then: Task | None = None) -> None:
        """A task that was queued anew in the meantime stays."""
        update = "UPDATE attempts SET task = ? WHERE id = ? AND turn = ?"
        self._database.execute(update, then and then.value, queued.attempt, queued.turn)
