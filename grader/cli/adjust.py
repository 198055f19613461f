"""`grader adjust`."""

from pathlib import Path
from typing import Any

import click

from grader.classroom.adjusting import AdjustRequest, adjust
from grader.classroom.terms import open_out
from grader.cli.shared import course_option, typed_points, user_name
from grader.text import one_line

_DETAILS = """
--days and --due extend the class's or section's due date. They replace an earlier extension, and
cancel Canvas's late marker.

--submitted overrides the LMS's time or marker for the student's latest attempt. If they have none,
it applies to their first.

--points are added after the percentages. Extra points belong to the attempt that counts, and a
deduction to all attempts so far. For a missing or refused submission, they are the whole score. If
work comes later, they are added to its score, and it needs attention.

--set holds whatever the work, marks, rules and other adjustments give. With --excuse, the student
has no grade for the exercise, and spends no slip days on it.

Every change needs a --reason, but for --accept and --undo. A change that is repeated with the same
reason counts once.
"""


@click.command("adjust", epilog=_DETAILS)
@click.argument("out", type=click.Path(path_type=Path))
@click.argument("student", metavar="[STUDENT]", required=False)
@click.option("--days", type=click.IntRange(1, 999), help="Extend the class's due date by days.")
@click.option("--due", metavar="TIME", help="Extend the due date to this time.")
@click.option("--submitted", metavar="TIME", help="Record when the work really came in.")
@click.option("--points", metavar="+N|-N", type=typed_points, help="Add or take away points.")
@click.option("--set", "score", metavar="N", type=typed_points, help="Fix the score, for good.")
@click.option("--excuse", is_flag=True, help="The exercise does not count for this student.")
@click.option("--accept", is_flag=True, help="The score stands, and needs no more attention.")
@click.option("--pick", type=click.IntRange(1), metavar="N", help="Let attempt N count.")
@click.option(
    "--attempt",
    type=click.IntRange(1),
    metavar="N",
    help="The attempt that --points or --submitted is for.",
)
@click.option("--for-student", is_flag=True, help="--points hold for later attempts too.")
@click.option("--group", "whole_group", is_flag=True, help="For each member of their group.")
@click.option("--reason", help="Why. The student's report shows it.")
@click.option("--undo", type=int, metavar="NUMBER", help="Take back a listed adjustment.")
@click.option("--history", is_flag=True, help="Also list what was taken back, and who did what.")
@course_option
def command(out: Path, reason: str | None, course: Path | None, **flags: Any) -> None:
    """Grant an extension or change a score. With no change given, list those made so far.

    OUT is the --out folder of `grader batch`. STUDENT is an id, username, address or name, or
    the name of a group.
    """
    request = AdjustRequest(**flags, reason=one_line(reason or ""), author=user_name())
    with open_out(out) as record:
        done = adjust(record, request)
    for remark in dict.fromkeys(done.remarks):
        click.echo(remark)
    for score_line, result in done.changed:
        click.echo(score_line)
        for adjustment in result.adjustments:
            click.echo(f"  {adjustment.kind}: {adjustment.reason}")
    click.echo("\n".join(done.listing))
