"""Notices: what needs the instructor, but belongs to no one student.

Each is kept with the download or inbox that it is about, so that reading another does not clear it.
"""

from msgspec import Struct

from grader.record.record import Record


class Notice(Struct, frozen=True):
    origin: str  # the download or inbox; empty where the first release did not say
    message: str
    key: str = ""  # of an unmatched entry: what goes before the = of --match
    candidates: tuple[str, ...] = ()  # the ids of the students whose work it may be


def notices(record: Record) -> list[Notice]:
    # The first release stored the messages alone.
    messages = record.fact("notices", list[str], [])
    inbox = record.fact("inbox", str, "")
    old = [Notice(inbox if " the inbox" in message else "", message) for message in messages]
    return old + record.fact("notices by origin", list[Notice], [])


def save_notices(record: Record, current: list[Notice]) -> None:
    with record.transaction():
        record.set_fact("notices", [])
        record.set_fact("notices by origin", current)


def set_inbox_notices(record: Record, inbox: str, messages: list[str]) -> bool:
    """Replace the notices about this inbox and the one before it. Return whether any changed."""
    before = notices(record)
    inboxes = {inbox, record.fact("inbox", str, inbox)}
    current = [notice for notice in before if notice.origin not in inboxes]
    current += [Notice(inbox, message) for message in messages]
    if changed := set(current) != set(before):
        save_notices(record, current)
    return changed
