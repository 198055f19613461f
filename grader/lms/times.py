"""Reading the times that an LMS shows, in the user's language or as a spreadsheet respelt them."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import datetime, timedelta, tzinfo

# English, German, French, Spanish, Portuguese, Italian and Dutch.
_MONTHS = [
    "january januar janner janvier enero janeiro gennaio januari",
    "february februar fevrier febrero fevereiro febbraio februari",
    "march marz mrz mars marzo marco maart mrt",
    "april avril abril aprile",
    "may mai mayo maio maggio mei",
    "june juni juin junio junho giugno",
    "july juli juillet julio julho luglio",
    "august aout agosto augustus",
    "september septembre septiembre setembro settembre",
    "october oktober octobre octubre outubro ottobre",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dezembro dicembre",
]
_MONTH = {
    name[:length]: number
    for number, names in enumerate(_MONTHS, 1)
    for name in names.split()
    for length in range(3, len(name) + 1)
    if name[:length] != "jui"
}
_CLOCK = re.compile(
    r"(?<!\d)(?P<hour>\d\d?)[:h](?P<minute>\d\d)(:(?P<second>\d\d)([.,]\d+)?)?"
    r"( ?(?P<half>[ap])\.? ?m\b\.?)?( ?(?P<offset>(z|utc|gmt)$|[+-]\d\d:?\d\d$))?"
)
_NUMERIC = re.compile(r"(?<!\d)(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
_SERIAL = re.compile(r"[4-6]\d{4}[.,]\d{4,}")


def day_comes_first(texts: Iterable[str]) -> bool | None:
    """What a column's dates, such as 13/10/2026, show of their order. None if they do not."""
    orders = set()
    for found in filter(None, map(_NUMERIC.search, texts)):
        if int(found[1]) > 12 or found[2] == ".":
            orders.add(True)
        elif int(found[3]) > 12:
            orders.add(False)
    return orders.pop() if len(orders) == 1 else None


def read_time(text: str, zone: tzinfo | None, day_first: bool | None = None) -> datetime:
    """The time in `text`, in `zone` unless it names an offset. ValueError gives the cause."""
    if _SERIAL.fullmatch(text):  # a spreadsheet's count of days
        minutes = round(float(text.replace(",", ".")) * 86400) // 60
        return datetime(1899, 12, 30, tzinfo=zone) + timedelta(minutes=minutes)
    plain = unicodedata.normalize("NFKD", text.casefold())
    plain = "".join(c for c in plain if not unicodedata.combining(c))
    if not (clock := _CLOCK.search(plain)):
        raise ValueError("it has no time of day")
    hour = int(clock["hour"])
    if clock["half"] and hour <= 12:
        hour = hour % 12 + (12 if clock["half"] == "p" else 0)
    if offset := clock["offset"]:
        zone = datetime.strptime("Z" if offset.isalpha() else offset, "%z").tzinfo
    before, after = plain[: clock.start()], plain[clock.end() :]
    if not before.isascii() or (after.strip(" .") not in ("", "uhr", "h") and before):
        raise ValueError("its language or time zone is not known")
    year, month, day = _date(f"{before} {after}", day_first)
    return datetime(
        year, month, day, hour, int(clock["minute"]), int(clock["second"] or 0), 0, zone
    )


def _date(text: str, day_first: bool | None) -> tuple[int, int, int]:
    numbers = [int(number) for number in re.findall(r"\d{1,9}", text)]
    months = [_MONTH[word] for word in re.findall("[a-z]+", text) if word in _MONTH]
    if len(numbers) == 3 and numbers[0] > 1900:
        return numbers[0], numbers[1], numbers[2]
    if len(numbers) == 3 and _NUMERIC.search(text):
        if day_first is None and numbers[0] != numbers[1]:
            raise ValueError("either number could be the month")
        day, month, year = numbers if day_first else (numbers[1], numbers[0], numbers[2])
    elif len(numbers) == 2 and months:
        month = months[-1]  # "mar." before it is a Tuesday
        day, year = sorted(numbers) if numbers[0] > 1900 else numbers
    else:
        raise ValueError("its date is in no known form")
    return year + (2000 if year < 100 else 0), month, day
