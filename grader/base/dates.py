"""Dates as people write them. A date that could be read in two ways is refused.

Words are read in English, German, French, Spanish, Portuguese, Italian, Dutch, Swedish, Danish,
Norwegian, Finnish, Russian, Turkish, Chinese, Japanese and Korean.
"""

import re
from datetime import date, datetime
from typing import Any

# Not every language: some share a month's name and mean different months by it.
_LANGUAGES = ["en", "de", "fr", "es", "pt", "it", "nl", "sv", "da", "nb", "fi", "ru", "tr"]
_LANGUAGES += ["zh", "ja", "ko"]
YEAR_LAST = re.compile(r"(?<![\d:])(\d\d?)([-/. ]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:])")
_YEAR_FIRST = re.compile(r"\d{4}[-/. ]+(\d\d?)[-/. ]+\d\d?(?![\d:])")


class AmbiguousDate(ValueError):
    """Either of two numbers could be the month, as in 01/02/2026."""

    def __init__(self, first: int, second: int, year: int) -> None:
        super().__init__("either number could be the month")
        self.choices = date(year, first, second), date(year, second, first)


def read_date(text: str, day_first: bool | None = None) -> datetime:
    """Read a whole date, with its time if it has one. Raises `ValueError` with the cause.

    `day_first` gives the order of a date such as 01/02/2026, where the caller knows it.
    Otherwise dots, as in 01.02.2026, mean that the day comes first.
    """
    import dateparser  # slow to import

    settings: Any = {"STRICT_PARSING": True, "PARSERS": ["absolute-time"]}
    if numbers := _YEAR_FIRST.search(text):
        if int(numbers[1]) > 12:  # the library would swap it with the day
            raise ValueError(f"there is no month {numbers[1]}")
        settings["DATE_ORDER"] = "YMD"
    elif numbers := YEAR_LAST.search(text):
        first, second, year = map(int, numbers.group(1, 3, 4))
        if day_first is None and first != second and max(first, second) <= 12:
            if numbers[2] != ".":
                raise AmbiguousDate(first, second, year)
            day_first = True
        settings["DATE_ORDER"] = "DMY" if day_first or first > 12 else "MDY"
    found = dateparser.parse(text, languages=_LANGUAGES, settings=settings)
    if found is None:
        raise ValueError("it is not a date in any known form")
    return found
