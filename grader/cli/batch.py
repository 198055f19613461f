"""`grader batch`: grade a class."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import click

from grader.classroom.changes import Asker
from grader.classroom.downloads.queueing import DownloadRequest, Taken
from grader.classroom.rules.in_force import RulesRequest
from grader.classroom.rules.sources import course_of, settings_path
from grader.cli.asking import asks_first, print_account, print_changes
from grader.cli.class_flags import class_options
from grader.cli.shared import course_option, grading_options, jobs_option, progress_bar
from grader.judge.session.options import Options
from grader.service.commands import Outcome, grade_download
from grader.service.graders import Graders
from grader.text import listed, one_line, printable, shorten

_DETAILS = """
Give every --roster file each time that you give one, since they replace the last run's. A Moodle
worksheet belongs to this exercise alone. --opens, --closes, --counts and --same-term are
remembered too. --jobs, --cluster, --yes and --replace hold for one run, and --replace leaves work
from the site or an inbox.

Nothing changes after bad input, or if the author's solution loses points. The latter gives exit
code 1. PATH is refused if it is a robot's inbox, or if most of its entries cannot be graded.

A later run grades a student again only if their files, the checks, the grading flags or the part
of the grader that gives points have changed, or their grade was a `grader_error`. A new due date
or policy changes scores without grading again. Each grade is saved at once, so the next run
continues one that was killed. Until then, ungraded work shows as `grader_error`.

Later work in PATH counts. If PATH is another download, and lacks a student or has an older time or
Canvas attachment id for them, the work that they had still counts. If PATH is the same and their
entry is gone, they are missing. With no roster, they are then taken off the class list.
"""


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


@click.command("batch", epilog=_DETAILS)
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
@asks_first
def command(
    asker: Asker,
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
    zone, matches and --git are remembered.
    """
    request = DownloadRequest(
        rules=RulesRequest(out=out, exercise=name, course=course, flags=flags, has_download=True),
        path=path,
        matches=matches,
        git=git,
        replace=replace,
        same_term=same_term,
        options=options,
    )
    graders = Graders(jobs, cluster, lambda line: click.echo(line, err=True))
    finish(grade_download(request, asker, graders, partial(_started, course), grading_bar), out)


def _started(course: Path | None, taken: Taken) -> None:
    record, lines = taken.record, []
    if settings := settings_path(record.term, course):
        is_here = settings.resolve().is_relative_to(Path.cwd())
        lines.append(
            f"Settings: {settings.resolve().relative_to(Path.cwd()) if is_here else settings}"
        )
    if rosters := dict.fromkeys(record.rules.rosters + record.rules.worksheets):
        lines.append(f"Roster: {', '.join(Path(name).name for name in rosters)}")
    if not course and (last := course_of(record)):
        taken.account.notes.append(f"The course is {last}, as in the last run.")
    for line in (*lines, taken.found):
        click.echo(one_line(line))
    print_account(taken.account)


@contextmanager
def grading_bar() -> Iterator[Callable[[int, int], None]]:
    try:
        with progress_bar("Grading") as progress:
            yield progress
    except KeyboardInterrupt:
        click.echo("\nThe grades so far are saved. Run it again to carry on.", err=True)
        raise


def finish(done: Outcome, out: Path) -> None:
    """Print the summary, and exit with 1 if something needs the instructor."""
    overview = done.overview
    assert overview
    unchanged = sum(row.has_work for row in overview.rows) - done.graded
    click.echo(
        f"Graded {done.graded:,} now" + (f", {unchanged:,} unchanged." if unchanged > 0 else ".")
    )
    print_changes(done.changes, out.resolve().name)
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
    click.get_current_context().exit(1 if overview.attention or overview.notices else 0)
