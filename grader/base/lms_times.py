"""Times of submission, as an LMS shows them or as a spreadsheet has rewritten them."""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta, tzinfo

from grader.base.dates import YEAR_LAST, read_date

_CLOCK = re.compile(r"\d[:h]\d\d")
_OFFSET = re.compile(r"(?i)(z|utc|gmt|[+-]\d\d:?\d\d)$")
_SERIAL = re.compile(r"[4-6]\d{4}[.,]\d{4,}")


def day_comes_first(texts: Iterable[str]) -> bool | None:
    """Whether a column's dates put the day first, as 13/10/2026 does. None if they do not show."""
    dates = list(filter(None, map(YEAR_LAST.search, texts)))
    dots_put_day_first = all(int(found[3]) <= 12 for found in dates if found[2] == ".")
    orders = set()
    for found in dates:
        if int(found[1]) > 12 or (found[2] == "." and dots_put_day_first):
            orders.add(True)
        elif int(found[3]) > 12:
            orders.add(False)
    return orders.pop() if len(orders) == 1 else None


def read_time(text: str, zone: tzinfo | None, day_first: bool | None = None) -> datetime:
    """The time in `text`, in `zone` unless it names an offset. ValueError gives the cause."""
    if _SERIAL.fullmatch(text):  # a spreadsheet's count of days
        minutes = round(float(text.replace(",", ".")) * 86400) // 60
        return datetime(1899, 12, 30, tzinfo=zone) + timedelta(minutes=minutes)
    if not _CLOCK.search(text):
        raise ValueError("it has no time of day")
    time = read_date(text, day_first).replace(microsecond=0)
    if time.tzinfo is None:
        return time.replace(tzinfo=zone)
    if not _OFFSET.search(text):  # letters such as CST stand for several zones
        raise ValueError("its time zone is not certain")
    return datetime.fromisoformat(time.isoformat())  # with one of Python's own zones
