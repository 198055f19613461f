"""Due dates as people write them. Whatever could be read in two ways is refused."""

import difflib
import functools
import re
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, available_timezones

from grader.errors import UserError

_MONTHS = [
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
]
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_CLOCK = re.compile(
    r"""(?<![\d:+]) (?P<hour>\d\d?)
        (?: :(?P<minute>\d\d) (?: :(?P<second>\d\d) (?:[.,]\d+)? )? | (?=\ ?[ap]\.?m\b) )
        (?: \ ?(?P<half>[ap])\.?m\b\.? )?
        (?: \ ?(?P<offset> (?:utc|gmt)?[+-]\d\d?(?::?\d\d)?$
                        | (?:z|utc|gmt|[a-z]{1,3}[sde]t)\b ))?""",
    re.VERBOSE,
)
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


def show_time(moment: datetime, zone: tzinfo) -> str:
    return moment.astimezone(zone).strftime("%a %Y-%m-%d %H:%M:%S %Z")


def _date(words: str, text: str) -> date:
    numbers, month, weekday = [], None, None
    for word in re.findall(r"\d+|[^\W\d]+|[:+]", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", words)):
        if word.isdecimal():
            numbers.append(word)
        elif month is None and (found := _position(word, _MONTHS)):
            month = found
        elif found := _position(word, _WEEKDAYS):
            weekday = found
        elif word not in ("at", "of", "on"):
            raise ValueError(f"{word!r} is not understood")
    if len(numbers) == 1 and len(digits := numbers[0]) == 8:
        numbers = [digits[:4], digits[4:6], digits[6:]]
    years = [number for number in numbers if len(number) == 4]
    rest = [int(number) for number in numbers if len(number) != 4]
    if len(years) != 1 or len(rest) != (1 if month else 2):
        raise ValueError("it needs a day, a month and a four-digit year")
    if not 1970 < (year := int(years[0])) < 3000:
        raise ValueError(f"the year {year} is too far off")
    if month:
        day = date(year, month, rest[0])
    elif numbers[0] == years[0]:
        day = date(year, *rest)
    elif max(rest) > 12 or rest[0] == rest[1]:
        day = date(year, *sorted(rest))
    else:
        raise UserError(
            f"{text!r} can be read in two ways. Write the date as "
            f"{date(year, *rest)} or {date(year, rest[1], rest[0])} (year, month, day)."
        )
    if weekday and weekday != day.isoweekday():
        raise ValueError(f"{day} is a {_WEEKDAYS[day.weekday()].title()}")
    return day


def _position(word: str, names: list[str]) -> int | None:
    return next((i for i, name in enumerate(names, 1) if word[2:] and name.startswith(word)), None)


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
