"""`grader similar`."""

import json
from pathlib import Path

import click

from grader.classroom.similar.finding import PAGE, SIDE_BY_SIDE, find_similar
from grader.classroom.similar.ranking import THRESHOLD
from grader.cli.shared import course_option, print_utf8, warn
from grader.text import listed, one_line, plural

_DETAILS = """
OUT/similar.html shows the first 40 pairs. Each pair has a member from OUT. Partners, and a
student's own earlier terms, are left out. --json prints [{"students": [a, b], "similarity":
0.98}], with `second_from` if b is from MORE.

Each function's syntax is cut into overlapping runs of six steps, without the student's own names,
comments, type hints or layout. Runs from the starter or given code count for nothing, and neither
do those that over half the class has. The others weigh more the rarer they are. Similarity is the
share of a program's weight that the other has too, reduced if there is little of it. So a copy of
a very short or very usual solution cannot be found.
"""


@click.command(epilog=_DETAILS)
@click.argument("out", type=click.Path(path_type=Path))
@click.argument("others", metavar="[MORE]...", nargs=-1, type=click.Path(path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print the pairs as JSON.")
@click.option(
    "--threshold",
    type=click.FloatRange(0.05, 1),
    default=THRESHOLD,
    help=f"The least similarity to list. Default: {THRESHOLD}.",
)
@course_option
def command(
    out: Path, others: tuple[Path, ...], as_json: bool, threshold: float, course: Path | None
) -> None:
    """Rank the submissions in OUT that look alike, and show them side by side.

    MORE are earlier terms, or their OUTs for the same exercise. No grade changes.
    """
    pairs, unreadable = find_similar(out, others, course, threshold)
    if unreadable:
        names = listed(unreadable, len(unreadable))
        warn(one_line(f"Not valid Python, so read these yourself: {names}."))
    if as_json:
        listing = [
            {"students": [first.student.id, second.student.id], "similarity": similarity}
            | ({"second_from": str(second.record.out)} if second.is_other_class else {})
            for first, second, similarity in pairs
        ]
        return print_utf8(json.dumps(listing, indent=2) + "\n")
    click.echo(f"{plural(len(pairs), 'pair')} with a similarity of {threshold} or more.")
    for first, second, similarity in pairs[:SIDE_BY_SIDE]:
        click.echo(f"  {similarity:.2f}  {one_line(f'{first.label} and {second.label}')}")
    if pairs:
        click.echo("Looking alike is no proof of copying. Read both, and ask the students.")
    click.echo(f"Side by side: {out / PAGE}")
