"""`grader export`: the grades, as plain CSV or in the LMS's own gradebook file."""

from pathlib import Path
from typing import Any

import click

from grader.classroom.gradebook.several import ExportRequest, export_folders
from grader.classroom.gradebook.single import NOT_IN_GRADEBOOK
from grader.classroom.gradebook.totals import GradebookChoices
from grader.cli.shared import course_option, typed_points, warn
from grader.scores.result import Points
from grader.text import listed, plural, printable

_DETAILS = """
Students without a grade are left out, unless --zeros gives them 0. The exit code is 1 if a graded
student has no row in the gradebook.

The command warns of grades that would change, and says when you may need --scale or
--no-late-penalty. Read that before you import, since Brightspace shows imported grades to students
at once.

--gradebook keeps the file's encoding, byte-order mark, delimiter, quoting, decimal mark and line
ends. It keeps these columns:

\b
  Canvas       those up to Section, and the assignment
  Moodle       all
  Blackboard   those that are not grades, and the assignment
  Brightspace  OrgDefinedId, Username, the assignment, End-of-Line Indicator

A score above the maximum is written as it is, except for Moodle, which would skip it and so gets
the maximum. Students whom the LMS has excused are left out. One whom you excused gets EX in
Canvas, and a warning elsewhere.

Without --column, the column is the first of these that exists:

\b
  1. The exercise's `column` in course.toml.
  2. The only one whose title ends in the exercise's name or title.
  3. The file's only column for points, if its title has a word such as
     Assignment, Homework or Lab, and it has the exercise's maximum or no
     grades. In Moodle's worksheet, always that column.

With several exercises, each fills a column. Give --column EXERCISE=TITLE, or --column TITLE once
for each in order. --column total=TITLE also writes the total, scaled to that column. Where a
student has no grade, the cell stays as the LMS has it. Moodle's worksheet takes only one exercise.

--weight, or `weight` in course.toml, changes what an exercise weighs in the total. Each exercise
then needs one; only a weight of 0 can stand alone. --drop-lowest N, or `drop_lowest` under
[gradebook], drops the N exercises that would cost the student most, and always keeps one.
"""

_FILE = click.Path(dir_okay=False, path_type=Path)


def _weights(ctx: click.Context, param: Any, values: tuple[str, ...]) -> dict[str, Points]:
    pairs = (value.rpartition("=") for value in values)
    weights = {name: typed_points(number) for name, _, number in pairs}
    if "" in weights or min(weights.values(), default=0) < 0:
        raise click.BadParameter("write it as EXERCISE=N, with a number that is 0 or more.")
    return weights


@click.command("export", epilog=_DETAILS)
@click.argument("paths", metavar="OUT...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--to", required=True, type=_FILE, help="The file to write.")
@click.option("--gradebook", type=_FILE, help="A fresh export of the LMS's gradebook, to fill in.")
@click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="[EXERCISE=]TITLE",
    help="An assignment's column, by title or id. Repeatable.",
)
@click.option("--scale", is_flag=True, help="Scale the scores to each column's maximum.")
@click.option("--out-of", type=click.IntRange(min=1), metavar="N", help="Scale each score to N.")
@click.option(
    "--weight", multiple=True, callback=_weights, metavar="EXERCISE=N", help="For the total."
)
@click.option("--drop-lowest", type=click.IntRange(min=0), metavar="N", help="From each total.")
@click.option("--no-late-penalty", is_flag=True, help="Leave lateness to the LMS's own policy.")
@click.option("--zeros", is_flag=True, help="Write 0 for missing work that is past due.")
@course_option
def command(
    paths: tuple[Path, ...],
    out_of: int | None,
    weight: dict[str, Points],
    drop_lowest: int | None,
    no_late_penalty: bool,
    zeros: bool,
    **flags: Any,
) -> None:
    """Write the grades for an LMS to import, or as plain CSV.

    Give one OUT, several, or a term: the folder that holds them.
    """
    choices = GradebookChoices(weight, drop_lowest, out_of, not no_late_penalty, zeros)
    done = export_folders(paths, ExportRequest(**flags, choices=choices))
    where = f", in {done.column}" if done.column else ""
    wrote = f"Wrote {plural(done.written, 'grade')} to {flags['to']}{where}. {done.rule}"
    click.echo(printable(wrote.strip()))
    for reason, students in done.left_out.items():
        if students:
            click.echo(f"Left out, {reason}: {listed((s.label for s in students), len(students))}.")
    for warning in done.warnings:
        warn(warning)
    click.get_current_context().exit(1 if done.left_out.get(NOT_IN_GRADEBOOK) else 0)
