"""The figures of a run, as Markdown."""

import platform
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import psutil

from grader.base.files import write_file
from grader.grading.grader import versions
from grader.judge.process.pool import usable_cores

PAGE = Path(__file__).resolve().parents[1] / "docs/benchmarks.md"
START, END = "<!-- figures -->", "<!-- end of figures -->"


@dataclass(frozen=True)
class Row:
    what: str
    value: float | None  # None if it was not run
    unit: str = "s"
    most: float | None = None  # the target
    detail: str = ""
    least: float | None = None  # the target, where more is better

    def cells(self) -> tuple[str, ...]:
        target = "" if self.most is None else f"at most {self._show(self.most)}"
        target = target if self.least is None else f"at least {self._show(self.least)}"
        if self.value is None:
            return self.what, "not run", target, self.detail
        is_met = (self.least or 0) <= self.value and (self.most is None or self.value <= self.most)
        target += ": **missed**" if target and not is_met else ""
        return self.what, self._show(self.value), target, self.detail

    def _show(self, value: float) -> str:
        return f"{value:,.0f} {self.unit}" if value >= 100 else f"{value:.3g} {self.unit}"


def markdown(rows: Iterable[tuple[str, Row]], notes: Iterable[str]) -> str:
    lines = [["Part", "What", "Figure", "Target", "Detail"], ["---"] * 5]
    lines += [[part, *row.cells()] for part, row in rows]
    cleaned = ([" ".join(cell.replace("|", "/").split()) for cell in line] for line in lines)
    table = "".join(f"| {' | '.join(line)} |\n" for line in cleaned)
    return table + "\n" + "".join(f"- {note}\n" for note in notes)


def machine() -> list[str]:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text(encoding="utf-8"))
    memory = psutil.virtual_memory().total / 2**30
    return [
        f"Last run: {date.today()}, on {usable_cores()} cores of "
        f"{model[1] if model else platform.machine()}, "
        f"{memory:.0f} GiB, Linux {platform.release().partition('-')[0]}. "
        f"Load average at the start: {psutil.getloadavg()[0]:.1f}.",
        "Ours: " + ", ".join(map(" ".join, versions().items())) + ".",
    ]


def write_page(figures: str, page: Path = PAGE) -> None:
    """Replace the rows of the parts that were run, and the notes on the same subjects."""
    text = page.read_text(encoding="utf-8")
    start, end = text.index(START) + len(START), text.index(END)
    old, new = _by_subject(text[start:end]), _by_subject(figures)
    lines = [line for group in (old | new).values() for line in group]
    rows, notes = ("".join(f"{line}\n" for line in lines if line[0] == mark) for mark in "|-")
    write_file(page, f"{text[:start]}\n{rows}\n{notes}{text[end:]}")


def _by_subject(figures: str) -> dict[str, list[str]]:
    """The subject of a row is its part, and that of a note is its first two words."""
    found: dict[str, list[str]] = {}
    for line in filter(None, figures.split("\n")):
        found.setdefault(" ".join(line.split()[: 2 if line[0] == "|" else 3]), []).append(line)
    return found
