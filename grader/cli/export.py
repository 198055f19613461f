"""`grader export`: the grades, as plain CSV or in the LMS's own gradebook file."""

from pathlib import Path

import click

from grader.cli.shared import course_option
from grader.deliver.export import grades_csv
from grader.deliver.gradebook import fill_gradebook
from grader.errors import UserError
from grader.lms.student import listed
from grader.record import Record
from grader.storage import write_file
from grader.text import plural, printable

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
    if column is not None and gradebook is None:
        raise UserError("--column names a column of the LMS's gradebook: add --gradebook FILE.")
    if to.suffix.lower() in (".xlsx", ".ods"):
        raise UserError(f"The grades are written as text, not as a workbook. Use {to.stem}.csv.")
    with Record.open(out) as record:
        grades = list(record.results())
        used = [gradebook, record.path, out / "index.html", *map(Path, record.rules.rosters)]
        if to.exists() and any(path and path.exists() and to.samefile(path) for path in used):
            raise UserError(f"--to would overwrite {to}, which the grader uses. Give another name.")
    graded = [grade for grade in grades if grade[1].status == "graded"]
    held = [s for s, r in grades if r.status != "graded" and (r.attention or r.status != "missing")]
    left_out = {
        "nothing handed in": [s for s, r in grades if r.status == "missing" and not r.attention],
        "in need of attention": held,
    }
    if not graded:
        raise UserError(f"Nobody in {out} has a grade yet. See {out / 'index.html'} for why.")

    warnings: tuple[str, ...] = ()
    if gradebook is None:
        _write(to, grades_csv(graded))
        click.echo(printable(f"Wrote {plural(len(graded), 'grade')} to {to}."))
    else:
        filled = fill_gradebook(gradebook, grades, column)
        if len(filled.unlisted) == len(graded):
            raise UserError(
                f"None of the graded students is in {gradebook}. Check that it is this class's, "
                "or run `grader batch` again with it as a --roster."
            )
        _write(to, filled.data)
        where = f"{filled.system}'s column {filled.column}"
        click.echo(printable(f"Wrote {plural(filled.written, 'grade')} to {to}, in {where}."))
        left_out["not in the gradebook"] = list(filled.unlisted)
        warnings = filled.warnings
    for reason, students in left_out.items():
        if students:
            click.echo(f"Left out, {reason}: {listed((s.label for s in students), len(students))}.")
    if flagged := [student.label for student, result in graded if result.attention]:
        see = f"See {out / 'index.html'} before you import."
        warnings += (f"These grades need your attention: {listed(flagged)}. {see}",)
    for warning in warnings:
        click.echo(printable(f"Warning: {warning}"), err=True)
    ctx.exit(1 if left_out.get("not in the gradebook") else 0)


def _write(path: Path, data: bytes) -> None:
    try:
        write_file(path, data)
    except OSError as error:
        raise UserError(
            f"Cannot write {path}: {error.strerror}. Close any program that has it open, "
            "or give --to another name."
        ) from error
