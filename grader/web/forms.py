"""The kinds of field that the site's forms have, and reading a form."""

from collections.abc import Callable, Sequence
from datetime import date
from typing import Any, TypeVar

from flask import request
from wtforms import BooleanField, Field, Form
from wtforms.form import BaseForm

from grader.base.errors import UserError
from grader.scores.result import read_points
from grader.text import one_line

__all__ = ["Form", "Tick"]

F = TypeVar("F", bound=BaseForm)
Tick = BooleanField


class Text(Field):  # type: ignore[misc]
    """Without the blanks round it. Its `data` is empty if nothing was typed."""

    empty: Any = ""

    def __init__(self, label: str = "", needs: str = "", **options: Any) -> None:
        """`needs` says what to do if it is left empty. Without that, it may be."""
        super().__init__(label, **options)
        self._needs = needs

    def process_formdata(self, values: Sequence[str]) -> None:
        text = values[0].strip().replace("\r\n", "\n") if values else ""
        self.data = self.empty
        if text:
            self.data = self.parse(text)
        elif self._needs:
            raise ValueError(self._needs)

    def parse(self, text: str) -> Any:
        return text


class Line(Text):
    def __init__(self, label: str = "", longest: int = 500, **options: Any) -> None:
        super().__init__(label, **options)
        self._longest = longest

    def parse(self, text: str) -> str:
        return one_line(text)[: self._longest]


class Whole(Text):
    empty = None

    def __init__(
        self, label: str = "", least: int = 1, most: int = 10**9 - 1, **options: Any
    ) -> None:
        super().__init__(label, **options)
        self._least, self._most = least, most

    def parse(self, text: str) -> int:
        if (
            text.isascii()
            and text.isdigit()
            and len(text) < 10
            and self._least <= int(text) <= self._most
        ):
            return int(text)
        raise ValueError(
            f"{self.label.text}: write a whole number from {self._least:,} to {self._most:,}."
        )


class Number(Text):
    """Points, as people type them."""

    empty = None

    def parse(self, text: str) -> Any:
        if (points := read_points(text)) is None:
            raise ValueError(
                f"{self.label.text}: write a number with at most two decimals, such as 2 or 1.5."
            )
        return points


class Percent(Number):
    def __init__(self, label: str, **options: Any) -> None:
        super().__init__(label, f"{label}: write a number from 0 to 100.", **options)

    def parse(self, text: str) -> Any:
        if not 0 <= (percent := super().parse(text)) <= 100:
            raise ValueError(self._needs)
        return percent


class Day(Text):
    empty = None

    def parse(self, text: str) -> date:
        try:
            return date.fromisoformat(text)
        except ValueError:
            raise ValueError(f"{self.label.text}: write it like this: 2026-10-20.") from None


class Choice(Text):
    empty = None

    def __init__(self, label: str, choices: Sequence[str], **options: Any) -> None:
        super().__init__(label, **options)
        self._choices = choices

    def parse(self, text: str) -> str:
        if text not in self._choices:
            raise ValueError(f"{self.label.text}: choose one of those that are offered.")
        return text


def read(kind: Callable[[], F]) -> F:
    """The form that was sent. Raises `UserError` with all that is wrong in it."""
    form = kind()
    form.process(request.form)
    if not form.validate():
        raise UserError(" ".join(text for texts in form.errors.values() for text in texts))
    return form


def read_fields(**fields: Any) -> dict[str, Any]:
    """For fields whose names come from the page, such as one for each criterion."""
    data: dict[str, Any] = read(lambda: BaseForm(fields)).data
    return data
