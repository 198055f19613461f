"""Which report files were last written for each student, and which score the instructor saw."""

from grader.record.database import Database


class Published:
    def __init__(self, record: Database) -> None:
        self._record = record

    def stamp(self, student: str) -> str | None:
        """The hash that was stored with the student's files."""
        query = "SELECT stamp FROM published WHERE student = ?"
        stamp: str | None = self._record.value(query, student)
        return stamp

    def save(self, student: str, stamp: str, score: str) -> None:
        self._record.execute(
            "INSERT INTO published VALUES (?1, ?2, ?3, ?3) ON CONFLICT (student) "
            "DO UPDATE SET stamp = excluded.stamp, score = excluded.score",
            *(student, stamp, score),
        )

    def unannounced(self) -> dict[str, tuple[str, str]]:
        """By student, the score that the instructor was last told and the present one."""
        query = "SELECT student, announced, score FROM published WHERE announced != score"
        return {student: (before, now) for student, before, now in self._record.execute(query)}

    def mark_announced(self, student: str) -> None:
        self._record.execute("UPDATE published SET announced = score WHERE student = ?", student)
