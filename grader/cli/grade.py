"""`grader grade`."""

from pathlib import Path

import click

from grader.cli.shared import course_option, grading_options, print_utf8, progress_bar, warn
from grader.grading.single import grade_path
from grader.judge.session.options import Options
from grader.text import printable

_DETAILS = """
--json prints UTF-8. --edits never writes the edits to --out. With --feedback hints, a hidden check
shows its title and hint, and nothing that the student's code produced.

An upload that is refused gets the status `missing` and exit code 1, with the reason in `problem`
and `attention`.
"""


@click.command(epilog=_DETAILS)
@click.argument("name", metavar="EXERCISE")
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print result.json instead of the report.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Also write result.json, report.html and report.txt into this folder.",
)
@click.option("--edits", is_flag=True, help="For staff: also show the edits that made checks pass.")
@grading_options
@course_option
@click.pass_context
def command(
    ctx: click.Context,
    name: str,
    path: Path,
    as_json: bool,
    out: Path | None,
    edits: bool,
    options: Options,
    course: Path | None,
) -> None:
    """Grade one submission: a file, a folder or a zip."""
    with progress_bar("Dataset") as progress:
        result = grade_path(
            name, course, path, options, progress, lambda: _load_reports(as_json), warn
        )
    from grader.report.render import write_reports
    from grader.report.terminal import print_edits, print_report

    if out:
        write_reports(result, out)
    if as_json:
        print_utf8(result.to_json(with_edits=edits))
    else:
        print_report(result)
        if edits:
            print_edits(result)
    if result.attention:
        click.echo(f"Needs attention: {printable(result.attention)}", err=True)
        ctx.exit(1)


def _load_reports(as_json: bool) -> None:
    """Import and compile the report's templates. It is slow, so it runs while the judge starts."""
    from grader.report.render import environment

    if not as_json:
        environment().get_template("report.txt.j2")
