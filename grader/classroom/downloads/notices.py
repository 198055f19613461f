"""Notices: what needs the instructor, but belongs to no one student.

Each is kept with the download or inbox that it is about, so that reading another does not clear it.
"""

from msgspec import Struct

from grader.record.record import Record


class Notice(Struct, frozen=True):
    origin: str  # the download or inbox; empty if it is not known
    message: str
    key: str = ""  # of an unmatched entry: what goes before the = of --match
    candidates: tuple[str, ...] = ()  # the ids of the students whose work it may be


def notices(record: Record) -> list[Notice]:
    return record.facts.get("notices", list[Notice], [])


def save_notices(record: Record, current: list[Notice]) -> None:
    if current != notices(record):
        with record.term.transaction():
            record.facts.set("notices", current)
            record.overview_changed()


def set_inbox_notices(record: Record, inbox: str, messages: list[str]) -> None:
    """Replace the notices about this inbox and the one before it."""
    with record.term.transaction():
        inboxes = {inbox, record.facts.get("inbox", str, inbox)}
        others = [notice for notice in notices(record) if notice.origin not in inboxes]
        save_notices(record, others + [Notice(inbox, message) for message in messages])
