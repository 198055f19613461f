"""Long work that staff have asked of the site. What a kill cuts short is done again."""

from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct

from grader.record.database import as_json, now
from grader.record.term_record import TermRecord

_TITLES = {
    "download": "Grading a download",
    "regrade": "Grading again",
    "rules": "Applying new rules",
    "mail": "Sending mail",
}


class Job(Struct, frozen=True, omit_defaults=True):
    kind: Literal["download", "regrade", "rules", "mail"]
    out: str  # the folder's name in the term
    author: str
    download: str = ""  # its path
    matches: dict[str, str] = {}
    flags: tuple[str, ...] = ()  # those of `grader batch` or `grader mail`, without the dashes

    @property
    def title(self) -> str:
        return _TITLES[self.kind]


class JobOutcome(Struct, frozen=True):
    worked: bool
    lines: list[str]


class PastJob(NamedTuple):
    number: int
    job: Job
    recorded: str
    outcome: JobOutcome | None  # None until it has ended


class JobLog:
    def __init__(self, record: TermRecord) -> None:
        self._record = record

    def add(self, job: Job) -> int:
        with self._record.transaction():
            self._record.execute("INSERT INTO jobs VALUES (NULL, ?, ?, NULL)", as_json(job), now())
            return int(self._record.value("SELECT last_insert_rowid()"))

    def finish(self, number: int, outcome: JobOutcome) -> None:
        self._record.execute("UPDATE jobs SET outcome = ? WHERE id = ?", as_json(outcome), number)

    def get(self, number: int) -> PastJob | None:
        return next(iter(self._select("id = ?", number)), None)

    def unfinished(self) -> list[PastJob]:
        return self._select("outcome IS NULL ORDER BY id")

    def latest(self, out: str, most: int) -> list[PastJob]:
        return self._select("json_extract(job, '$.out') = ? ORDER BY id DESC LIMIT ?", out, most)

    def _select(self, condition: str, *values: object) -> list[PastJob]:
        decode = msgspec.json.decode
        return [
            PastJob(n, decode(job, type=Job), at, decode(end, type=JobOutcome) if end else None)
            for n, job, at, end in self._record.execute(
                f"SELECT * FROM jobs WHERE {condition}", *values
            )
        ]
