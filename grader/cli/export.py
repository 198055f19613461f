"""`grader export`: the grades, as plain CSV or in the LMS's own gradebook file."""

from pathlib import Path

import click

from grader.base.text import listed, plural, printable
from grader.classroom.exporting import NOT_IN_GRADEBOOK, export_grades
from grader.cli.shared import course_option

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command("export")
@click.argument("out", type=click.Path(path_type=Path))
@click.option("--to", required=True, type=_FILE, help="The file to write.")
@click.option("--gradebook", type=_FILE, help="A fresh export of the LMS's gradebook, to fill in.")
@click.option("--column", metavar="TITLE", help="The assignment's column, by title or id.")
@course_option
@click.pass_context
def command(
    ctx: click.Context,
    out: Path,
    to: Path,
    gradebook: Path | None,
    column: str | None,
    course: Path | None,
) -> None:
    """Write the grades of the batch in OUT for an LMS to import, or as plain CSV."""
    done = export_grades(out, to, gradebook, column)
    where = f", in {done.column}" if done.column else ""
    click.echo(printable(f"Wrote {plural(done.written, 'grade')} to {to}{where}."))
    for reason, students in done.left_out.items():
        if students:
            click.echo(f"Left out, {reason}: {listed((s.label for s in students), len(students))}.")
    for warning in done.warnings:
        click.echo(printable(f"Warning: {warning}"), err=True)
    ctx.exit(1 if done.left_out.get(NOT_IN_GRADEBOOK) else 0)
