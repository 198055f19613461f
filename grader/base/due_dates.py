"""Due dates and time zones as instructors write them. An ambiguous one is refused."""

import difflib
import functools
import re
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, available_timezones

from grader.base.dates import AmbiguousDate, read_date
from grader.base.errors import UserError

_CLOCK = re.compile(
    r"""(?<![\d:+]) (?P<hour>\d\d?)
        (?: :(?P<minute>\d\d) (?: :(?P<second>\d\d) (?:[.,]\d+)? )? | (?=\ ?[ap]\.?m\b) )
        (?: \ ?(?P<half>[ap])\.?m\b\.? )?
        (?: \ ?(?P<offset> (?:utc|gmt)?[+-]\d\d?(?::?\d\d)?$
                        | (?:z|utc|gmt|[a-z]{1,3}[sde]t)\b ))?""",
    re.VERBOSE,
)
_WEEKDAY = re.compile(r"(?<![a-z])(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?")
_EXAMPLE = 'Write it like "2026-10-02 23:59".'


def named_zone(name: str) -> ZoneInfo:
    """The zone called `name`, in any letter case and with spaces for underscores."""
    key = name.strip().replace(" ", "_").lower()
    known = dict(_zones())
    if key not in known:
        known |= {zone.rpartition("/")[2]: known[zone] for zone in known}
        # Short names, such as EST, resemble places that have nothing to do with them.
        close = difflib.get_close_matches(key, known, n=1, cutoff=0.8 if len(key) > 4 else 1)
        fix = f"Did you mean {known[close[0]]}?" if close else "Name one like America/Los_Angeles."
        raise UserError(f"{name!r} is not a named time zone. {fix}")
    return ZoneInfo(known[key])


@functools.cache
def _zones() -> dict[str, str]:
    """EST has no summer time and Etc/GMT+2 lies west of Greenwich, so such names are left out."""
    places = [zone for zone in available_timezones() if "/" in zone and "GMT" not in zone]
    return {zone.lower(): zone for zone in sorted([*places, "UTC"])}


def parse_time(text: str, zone: tzinfo) -> datetime:
    """The last second that `text` covers: 23:59 and a date alone both mean 23:59:59."""
    words = re.sub(r"(?<=\d)t(?=\d)", " ", " ".join(text.lower().split()))
    words = re.sub(r"(12(:00)? )?\bnoon\b", "12:00", words)
    if "midnight" in words:
        raise UserError(f"{text!r} could be the start or the end of that day. {_EXAMPLE}")
    clock = _CLOCK.search(words)
    try:
        day = _date(_CLOCK.sub(" ", words, count=1), text)
        local = datetime.combine(day, _time(clock) if clock else time(23, 59, 59))
        return _in_zone(local, clock["offset"] if clock else None, zone, text)
    except (ValueError, OverflowError) as error:
        raise UserError(f"Cannot read {text!r} as a date and time: {error}. {_EXAMPLE}") from error


def local_zone() -> tzinfo:
    return datetime.now().astimezone().tzinfo or timezone.utc


def show_time(moment: datetime, zone: tzinfo) -> str:
    return moment.astimezone(zone).strftime("%a %Y-%m-%d %H:%M:%S %Z")


def _date(words: str, text: str) -> date:
    """The date in `words`, which are what is left of `text` without its time of day."""
    weekday = _WEEKDAY.search(words)
    words = re.sub(r"\b(at|on)\b", " ", _WEEKDAY.sub(" ", words)).strip(" ,")
    if iso := re.fullmatch(r"(\d{4})-?(\d\d)-?(\d\d)", words):
        day = date(*map(int, iso.groups()))
    elif not re.search(r"(?<!\d)\d{4}(?!\d)", words):
        raise ValueError("it needs a day, a month and a four-digit year")
    elif re.search("[:+]", words):
        raise ValueError("its time of day is not understood")
    else:
        try:
            day = read_date(words).date()
        except AmbiguousDate as error:
            one, other = error.choices
            raise UserError(
                f"{text!r} can be read in two ways. Write the date as {one} or {other} "
                "(year, month, day)."
            ) from error
    if not 1970 < day.year < 3000:
        raise ValueError(f"the year {day.year} is too far off")
    if weekday and weekday[1] != f"{day:%a}".lower():
        raise ValueError(f"{day} is a {day:%A}")
    return day


def _time(clock: re.Match[str]) -> time:
    hour, minute = int(clock["hour"]), int(clock["minute"] or 0)
    if clock["half"]:
        if not 1 <= hour <= 12:
            raise ValueError("with am or pm, the hour runs from 1 to 12")
        hour = hour % 12 + (12 if clock["half"] == "p" else 0)
    if (hour, minute) == (24, 0):
        return time(23, 59, 59)
    return time(hour, minute, int(clock["second"] or 59))


def _in_zone(local: datetime, offset: str | None, zone: tzinfo, text: str) -> datetime:
    if offset in ("z", "utc", "gmt"):
        return local.replace(tzinfo=timezone.utc).astimezone(zone)
    if offset and (parts := re.search(r"([+-])(\d\d??):?(\d\d)?$", offset)):
        shift = timedelta(hours=int(parts[2]), minutes=int(parts[3] or 0))
        stated = timezone(shift if parts[1] == "+" else -shift)
        return local.replace(tzinfo=stated).astimezone(zone)
    first, second = (local.replace(tzinfo=zone, fold=fold) for fold in (0, 1))
    if first.timestamp() > second.timestamp():
        raise UserError(
            f"{text!r} does not exist in {zone}: the clocks skip it. Pick another time."
        )
    if offset:
        for moment in (first, second):
            if offset.upper() == moment.tzname():
                return moment
        raise ValueError(f"{zone} is on {first.tzname()} then, not {offset.upper()}")
    if first.timestamp() < second.timestamp():
        raise UserError(
            f"{text!r} happens twice in {zone}, as the clocks go back. "
            f"Write {first.isoformat()} or {second.isoformat()}."
        )
    return first
