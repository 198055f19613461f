"""Long work that staff have asked of the site. What a kill cuts short is done again."""

from typing import Literal, NamedTuple

from msgspec import Struct

from grader.record.database import Database, as_json, now

_TITLES = {
    "download": "Grading a download",
    "regrade": "Grading again",
    "rules": "Applying new rules",  # in the history of an earlier release
    "mail": "Sending mail",
}


Kind = Literal["download", "regrade", "rules", "mail"]


class Job(Struct, frozen=True, omit_defaults=True):
    kind: Kind
    out: str  # the folder's name in the term
    author: str
    flags: tuple[str, ...] = ()  # those of `grader mail`, without the dashes
    lines: tuple[str, ...] = ()  # what there is to say from the start
    size: int = 0  # how many attempts it queued
    only: tuple[str, ...] = ()  # the students to mail, if not all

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
    def __init__(self, record: Database) -> None:
        self._record = record

    def add(self, job: Job) -> int:
        return self._record.insert("jobs", job=as_json(job), recorded=now())

    def finish(self, number: int, outcome: JobOutcome) -> None:
        self._record.execute("UPDATE jobs SET outcome = ? WHERE id = ?", as_json(outcome), number)

    def get(self, number: int) -> PastJob | None:
        return next(iter(self._select("id = ?", number)), None)

    def unfinished(self) -> list[PastJob]:
        return self._select("outcome IS NULL ORDER BY id")

    def latest(self, out: str, most: int) -> list[PastJob]:
        return self._select("json_extract(job, '$.out') = ? ORDER BY id DESC LIMIT ?", out, most)

    def _select(self, condition: str, *values: object) -> list[PastJob]:
        decode = self._record.decoded
        return [
            PastJob(n, decode(job, Job), at, decode(end, JobOutcome) if end else None)
            for n, job, at, end in self._record.execute(
                f"SELECT * FROM jobs WHERE {condition}", *values
            )
        ]
