"""`grader batch`: grade a class."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from grader.base.text import listed, one_line, plural, printable, shorten
from grader.classroom.batch import BatchRequest, grade_class
from grader.classroom.download import DownloadChoices, DownloadSummary
from grader.classroom.publishing import ScoreChange
from grader.cli.class_flags import class_options
from grader.cli.shared import course_option, grading_options, jobs_option, progress_bar
from grader.judge.session.options import Options
from grader.report.overview import Overview
from grader.scores.rules import Rules


def _matches(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for key, _, who in (map(str.strip, value.rpartition("=")) for value in values):
        if pairs.setdefault(key, who) != who:
            raise click.BadParameter(
                one_line(f"{key} is given to both {pairs[key]} and {who}. ")
                + " If they are a group, list them in a table and give it with --groups FILE."
            )
    if not all([*pairs, *pairs.values()]):
        raise click.BadParameter("write it as ENTRY=STUDENT, or as ENTRY=ignore.")
    return pairs


@click.command("batch")
@click.argument("name", metavar="EXERCISE")
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for this exercise's grades and reports.",
)
@class_options
@click.option(
    "--match",
    "matches",
    multiple=True,
    callback=_matches,
    metavar="ENTRY=STUDENT",
    help="Say whose work an entry is, or set it aside with ENTRY=ignore.",
)
@click.option("--git/--no-git", default=None, help="You cloned the entries: give the Git credit.")
@click.option("--replace", is_flag=True, help="Work from earlier downloads no longer counts.")
@jobs_option
@click.option("--cluster", metavar="ADDRESS", help="Grade on this Dask scheduler's workers.")
@grading_options
@course_option
@click.pass_context
def command(
    ctx: click.Context,
    name: str,
    path: Path,
    out: Path,
    flags: dict[str, Any],
    matches: dict[str, str],
    git: bool | None,
    replace: bool,
    same_term: bool,
    jobs: int | None,
    cluster: str | None,
    options: Options,
    course: Path | None,
) -> None:
    """Grade a class. PATH is an LMS download, or a folder with one entry a student.

    Run it again at any time: only what changed is graded. The course, roster, groups, due date,
    zone, matches and --git are remembered in the --out folder.
    """
    request = BatchRequest(
        exercise=name,
        course=course,
        download=path,
        out=out,
        rules=flags,
        choices=DownloadChoices(matches, git, replace, same_term),
        options=options,
        jobs=jobs,
        cluster=cluster,
    )
    done = grade_class(request, _Printer())
    print_summary(done.overview, done.graded, done.changes, out)
    ctx.exit(1 if done.overview.attention or done.overview.notices else 0)


class _Printer:
    def started(self, download: DownloadSummary, settings: Path | None, rules: Rules) -> None:
        lines = [f"Settings: {settings}"] if settings else []
        if rules.rosters:
            lines.append(f"Roster: {', '.join(Path(name).name for name in rules.rosters)}")
        found = f"Found {plural(download.uploads, 'submission')} ({download.format})"
        credit = ", with the Git credit" if download.via_git else ""
        lines.append(f"{found}{credit}. {rules.describe_due()}")
        lines += [f"Note: {remark}" for remark in download.remarks]
        for line in lines + [f"Warning: {warning}" for warning in download.warnings]:
            click.echo(one_line(line))

    @contextmanager
    def grading(self) -> Iterator[Callable[[int, int], None]]:
        try:
            with progress_bar("Grading") as progress:
                yield progress
        except KeyboardInterrupt:
            self.remark("\nThe grades so far are saved. Run it again to carry on.")
            raise

    def remark(self, line: str) -> None:
        click.echo(line, err=True)


def print_summary(overview: Overview, graded: int, changes: list[ScoreChange], out: Path) -> None:
    unchanged = sum(row.has_work for row in overview.rows) - graded
    click.echo(f"Graded {graded:,} now" + (f", {unchanged:,} unchanged." if unchanged > 0 else "."))
    if changes:
        click.echo(f"\n{plural(len(changes), 'score')} changed:")
    for change in changes:
        click.echo(f"  {one_line(change.student.label)}: {change.before} -> {change.after}")
    if overview.attention or overview.notices:
        click.secho("\nNeeds your attention:", bold=True)
    for notice in overview.notices:
        click.echo(f"  {printable(notice)}")
    for reason, rows in overview.concerns.items():
        click.echo(f"  {listed(row.label for row in rows)}: {shorten(one_line(reason), 400)}")
    if overview.missing:
        click.echo(f"\nNothing from: {listed(row.label for row in overview.missing)}")
    if overview.pending:
        sheet = f"grader mark {out} --to marks.csv"
        click.echo(f"\nWaiting for marks: {len(overview.pending):,}. `{sheet}` writes a sheet.")
    click.echo(f"\n{overview.summary()}")
    click.echo(f"Overview: {out / 'index.html'}\nGrades:   {out / 'grades.csv'}")
