"""`grader grade`."""

from pathlib import Path

import click

from grader.cli.shared import course_option, grading_options, print_utf8, progress_bar
from grader.course import Course
from grader.grading import Grader
from grader.options import Options
from grader.policy import Arrival, Rules
from grader.result import Person
from grader.scoring import ungraded
from grader.settings import load_settings
from grader.single import grade_upload
from grader.text import one_line, printable


@click.command()
@click.argument("name", metavar="EXERCISE")
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print result.json instead of the report.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Also write result.json, report.html and report.txt into this folder.",
)
@grading_options
@course_option
@click.pass_context
def command(
    ctx: click.Context,
    name: str,
    path: Path,
    as_json: bool,
    out: Path | None,
    options: Options,
    course: Path | None,
) -> None:
    """Grade one submission: a file, a folder or a zip."""
    exercise = Course.open(course).exercise(name)
    rules = Rules(style=load_settings(course).rules(exercise).style)
    with Grader(exercise, options, jobs=1) as grader:
        grader.pool.start(1)
        # Imported and compiled here, while the judge starts.
        from grader.report import render_text, write_reports
        from grader.report.terminal import print_report

        if not as_json:
            render_text(ungraded(exercise, Person("")))
        person = Person(one_line(path.resolve().name if path.is_dir() else path.stem))
        with progress_bar("Dataset") as progress:
            result = grade_upload(grader, path, person, rules, Arrival(), progress)
    if out:
        write_reports(result, out)
    if as_json:
        print_utf8(result.to_json())
    else:
        print_report(result)
    if result.attention:
        click.echo(f"Needs attention: {printable(result.attention)}", err=True)
        ctx.exit(1)
