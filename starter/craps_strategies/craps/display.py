"""Draws a simulation as text. It is all ASCII, which any console can show."""

import math

from craps.simulator import Session, Spread, Summary

WIDTH = 64
HEIGHT = 10


def comparison(summaries: dict[str, Summary]) -> str:
    """Return a table with one row for each player."""
    rows = [["Player", "Throws", "Highest stake", "Final stake", "Left ahead"]]
    for name, summary in summaries.items():
        ahead = sum(session.final > session.stakes[0] for session in summary.sessions)
        figures = [_cell(summary.duration), _cell(summary.highest, "$"), _cell(summary.final, "$")]
        rows.append([name, *figures, f"{ahead / len(summary.sessions):.0%}"])
    widths = [max(len(cell) for cell in column) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    lines = ["   ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return "\n".join(lines)


def _cell(spread: Spread, unit: str = "") -> str:
    return f"{unit}{spread.mean:,.0f} +/- {spread.deviation:,.0f}"


def luck(name: str, summary: Summary) -> str:
    """Say how far chance may have moved the mean final stake: two standard errors."""
    margin = 2 * summary.final.deviation / math.sqrt(len(summary.sessions))
    return f"Luck could move the mean final stake of {name} by ${margin:,.0f} either way."


def charts(sessions: dict[str, Session]) -> str:
    """Return a chart of stake over time for each player, all over the same throws."""
    throws = max(1, *(session.duration for session in sessions.values()))
    return "\n\n".join(
        f"{name} leaves with ${float(session.final):,.2f} after throw {session.duration}.\n"
        + _chart(session, throws)
        for name, session in sessions.items()
    )


def _chart(session: Session, throws: int) -> str:
    """Each row stands for `step` dollars, and the whole width for `throws` throws."""
    step = max(1, math.ceil(session.highest / HEIGHT))
    levels = [max(0, round(stake / step)) for stake in session.stakes]
    grid = [["." if level == levels[0] else " "] * WIDTH for level in range(HEIGHT + 1)]
    for column in range(WIDTH):
        start, end = column * throws // WIDTH, (column + 1) * throws // WIDTH
        if passed := levels[start : end + 1]:
            for level in range(min(passed), max(passed) + 1):
                grid[level][column] = "#"
    lines = [
        f"{f'${level * step:,}':>8} |{''.join(row)}".rstrip() for level, row in enumerate(grid)
    ]
    axis = [f"{'+':>10}{'-' * WIDTH}", f"{'0':>11}{f'throw {throws}':>{WIDTH - 1}}"]
    return "\n".join([*reversed(lines), *axis])
