"""`grader adjust`."""

import re
from fractions import Fraction
from pathlib import Path

import click

from grader.base.text import one_line
from grader.classroom.adjusting import AdjustRequest, adjust
from grader.cli.shared import course_option
from grader.scores.result import Points, rounded


def _points(_: click.Context, __: click.Parameter, text: str | None) -> Points | None:
    if text is None:
        return None
    number = text.strip().replace("\N{MINUS SIGN}", "-").replace(",", ".")
    if not re.fullmatch(r"[+-]?(\d{1,6}(\.\d\d?)?|\.\d\d?)", number):
        raise click.BadParameter("write the change with at most two decimals, as in +2 or -1.5.")
    return rounded(Fraction(number))


@click.command("adjust")
@click.argument("out", type=click.Path(path_type=Path))
@click.argument("who", metavar="[STUDENT]", required=False)
@click.option("--days", type=click.IntRange(1, 999), help="Extend the class's due date by days.")
@click.option("--due", metavar="TIME", help="Extend the due date to this time.")
@click.option("--submitted", metavar="TIME", help="Record when the work really came in.")
@click.option("--points", metavar="+N|-N", callback=_points, help="Add or take away points.")
@click.option("--reason", help="Why. The student's report shows it.")
@click.option("--undo", type=int, metavar="NUMBER", help="Take back a listed adjustment.")
@course_option
def command(
    out: Path,
    who: str | None,
    days: int | None,
    due: str | None,
    submitted: str | None,
    points: Points | None,
    reason: str | None,
    undo: int | None,
    course: Path | None,
) -> None:
    """Grant an extension or change a score. With no change given, list those made so far.

    OUT is the --out folder of `grader batch`. STUDENT is an id, username, address or name.
    """
    request = AdjustRequest(who, days, due, submitted, points, one_line(reason or ""), undo)
    done = adjust(out, request)
    for remark in done.remarks:
        click.echo(remark)
    if done.result:
        click.echo(done.score_line)
        for adjustment in done.result.adjustments:
            click.echo(f"  {adjustment.kind}: {adjustment.reason}")
    click.echo("\n".join(done.listing) or "No adjustments.")
