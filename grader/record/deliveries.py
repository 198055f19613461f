"""What an LMS has of one exercise's scores, and which of them may have changed since."""

from msgspec import Struct

from grader.lms.lti.values import Score
from grader.record.database import Database, as_json

_NOWHERE = "json_remove(delivery, '$.columns')"  # no column is known to have the score


class Delivery(Struct, frozen=True, omit_defaults=True):
    """One student's."""

    subject: str = ""  # for whom the LMS took it
    score: Score | None = None  # None before the first, and after one was taken back
    columns: tuple[str, ...] = ()  # that have it
    time: float = 0  # when the last of them took it
    remark: str = ""  # on what the LMS made of it
    problem: str = ""  # why what came after it has not gone


class Deliveries:
    def __init__(self, database: Database, exercise: int) -> None:
        self._database, self._exercise = database, exercise

    def all(self) -> dict[int, Delivery]:
        """By person."""
        query = "SELECT person, delivery FROM seats WHERE exercise = ?"
        rows = self._database.execute(query, self._exercise)
        return {key: self._database.decoded(text, Delivery) for key, text in rows}

    def of(self, person: int) -> Delivery:
        query = "SELECT delivery FROM seats WHERE exercise = ? AND person = ?"
        return self._database.decoded(self._database.value(query, self._exercise, person), Delivery)

    def failed(self) -> int:
        """Of those who are in the class."""
        query = "SELECT count(*) FROM seats JOIN people ON key = person WHERE exercise = ? "
        query += "AND enrolled AND json_extract(delivery, '$.problem') NOTNULL"
        return int(self._database.value(query, self._exercise))

    def unsent(self) -> dict[int, int]:
        """By person, a number that rises whenever their score may have changed."""
        query = "SELECT person, unsent FROM seats WHERE exercise = ? AND unsent"
        return dict(self._database.execute(query, self._exercise))

    def save(self, person: int, delivery: Delivery) -> None:
        update = "UPDATE seats SET delivery = ? WHERE exercise = ? AND person = ?"
        with self._database.transaction():
            self._database.execute(update, as_json(delivery), self._exercise, person)

    def settle(self, done: dict[int, int]) -> None:
        """Each number is as `unsent` gave it, so that a change since then is not forgotten."""
        update = "UPDATE seats SET unsent = 0 WHERE exercise = ? AND person = ? AND unsent = ?"
        with self._database.transaction():
            for person, number in done.items():
                self._database.execute(update, self._exercise, person, number)

    def look_again(self) -> None:
        """Have every score compared with what the LMS has."""
        with self._database.transaction():
            update = "UPDATE seats SET unsent = unsent + 1 WHERE exercise = ?"
            self._database.execute(update, self._exercise)

    def note_sent(self, person: int, time: float) -> None:
        """The LMS took a score at that time. If that is news, theirs is sent again."""
        update = f"UPDATE seats SET delivery = {_NOWHERE}, unsent = unsent + 1 WHERE exercise = ? "
        update += "AND person = ? AND json_extract(delivery, '$.time') < ?"
        with self._database.transaction():  # SQLite may read a float's last digit differently
            self._database.execute(update, self._exercise, person, time - 0.001)

    def forget(self, everything: bool = False) -> None:
        """Have every score sent again. With `everything`, none is known to have gone at all."""
        kept = "'{}'" if everything else _NOWHERE
        with self._database.transaction():
            update = f"UPDATE seats SET delivery = {kept} WHERE exercise = ?"
            self._database.execute(update, self._exercise)
            self.look_again()
