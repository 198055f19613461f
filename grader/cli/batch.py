"""`grader batch`: grade a class."""

import functools
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import click

from grader.batch import Pool, batch_key, grade_pending
from grader.cli.shared import Command, course_option, grading_options, jobs_option, progress_bar
from grader.course import Course
from grader.enrolment import Intake, take_in
from grader.errors import UserError
from grader.exercise import Exercise
from grader.grading import Grader
from grader.lms.student import listed
from grader.options import Options
from grader.publish import Move, publish_class, publish_student, take_moves
from grader.record import Record, sole_owner
from grader.report.overview import Overview
from grader.result import Person
from grader.robot.layout import LABEL
from grader.scoring import ungraded
from grader.settings import load_settings
from grader.text import one_line, plural, printable, shorten


def class_options(command: Command) -> Command:
    """Add the flags that override course.toml, and pass them on as `flags`, for `adopt_rules`."""

    @click.option(
        "--roster",
        multiple=True,
        type=click.Path(exists=True, dir_okay=False, resolve_path=True),
        help="The class list: an LMS export, CSV or xlsx. Repeat it to join several.",
    )
    @click.option("--due", metavar="TIME", help='Such as "2026-10-02 23:59", or "none".')
    @click.option("--timezone", metavar="ZONE", help="Such as America/Los_Angeles.")
    @functools.wraps(command)
    def wrapper(roster: tuple[str, ...], due: str | None, timezone: str | None, **rest: Any) -> Any:
        due = "" if due and due.strip().lower() == "none" else due
        return command(flags={"rosters": roster or None, "due": due, "timezone": timezone}, **rest)

    return wrapper


def _matches(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    pairs = {key.strip(): who.strip() for key, _, who in (v.rpartition("=") for v in values)}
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
    jobs: int | None,
    cluster: str | None,
    options: Options,
    course: Path | None,
) -> None:
    """Grade a class. PATH is an LMS download, or a folder with one entry a student.

    Run it again at any time: only what changed is graded. The roster, due date, zone, matches
    and --git are remembered in the --out folder.
    """
    exercise = Course.open(course).exercise(name)
    settings = load_settings(course)
    from_file = settings.rules(exercise) if settings.path else None
    if out.resolve() == path.resolve():
        raise UserError("--out is the folder of submissions. Give the results one of their own.")
    with (
        sole_owner(out),
        Record.create(out, ungraded(exercise, Person(""))) as record,
        _pool(exercise, options, jobs, cluster) as pool,
    ):
        # Bad input, or a reference that falls short, leaves the record as it was.
        with record.transaction():
            rules = record.adopt_rules(from_file, flags)
            record.set_fact("course", str(course.resolve()) if course else "")
            _refuse_inbox(path, record)
            intake = take_in(record, exercise, path, matches, git, alone=replace)
            intake.remarks += dropped_flags(record, options)
            _print_start(intake, settings.path, rules.describe_due(), rules.rosters)
            if record.pending(batch_key(exercise, options)):
                pool.require_sound()
        try:
            with progress_bar("Grading") as progress:
                graded = grade_pending(record, exercise, options, pool, progress)
        except KeyboardInterrupt:
            click.echo("\nThe grades so far are saved. Run it again to carry on.", err=True)
            raise
        students = record.students()
        for student in students:
            publish_student(record, student)
        overview = publish_class(record)
        _print_summary(overview, graded, take_moves(record, students), out)
    ctx.exit(1 if overview.attention or overview.notices else 0)


def _pool(
    exercise: Exercise, options: Options, jobs: int | None, cluster: str | None
) -> AbstractContextManager[Pool]:
    if cluster is None:
        return Grader(exercise, options, jobs)
    from grader.cluster import Cluster

    return Cluster(cluster, exercise, options, jobs, functools.partial(click.echo, err=True))


def _refuse_inbox(path: Path, record: Record) -> None:
    if (path / LABEL).is_file() or record.fact("inbox", str, "") == printable(str(path.resolve())):
        raise UserError(
            f"{path} is a robot's inbox, and only the robot knows the order and times of what is "
            "in it. Grade it with `grader robot --once`."
        )


def dropped_flags(
    record: Record, options: Options, others: dict[str, bool] | None = None
) -> list[str]:
    """These are not remembered, so say when one is left out."""
    given = (others or {}) | {
        "--full": options.full,
        "--dataset": options.dataset is not None,
        "--feedback hints": options.feedback == "hints",
    }
    before = record.fact("flags", dict[str, bool], {})
    record.set_fact("flags", before | given)
    dropped = [flag for flag in given if before.get(flag) and not given[flag]]
    return [f"The last run used {flag}, and this one does not." for flag in dropped]


def _print_start(intake: Intake, settings: Path | None, due: str, rosters: tuple[str, ...]) -> None:
    lines = [f"Settings: {settings}"] if settings else []
    lines += [f"Roster: {', '.join(Path(name).name for name in rosters)}"] if rosters else []
    credit = ", with the Git credit" if intake.via_git else ""
    lines += [f"Found {plural(intake.handins, 'submission')} ({intake.format}){credit}. {due}"]
    for line in lines + [f"Note: {remark}" for remark in intake.remarks]:
        click.echo(one_line(line))


def _print_summary(overview: Overview, graded: int, moves: list[Move], out: Path) -> None:
    unchanged = sum(row.status != "missing" for row in overview.rows) - graded
    click.echo(f"Graded {graded:,} now" + (f", {unchanged:,} unchanged." if unchanged > 0 else "."))
    if moves:
        click.echo(f"\n{plural(len(moves), 'score')} changed:")
    for move in moves:
        click.echo(f"  {one_line(move.student.label)}: {move.before} -> {move.after}")
    if overview.attention or overview.notices:
        click.secho("\nNeeds your attention:", bold=True)
    for notice in overview.notices:
        click.echo(f"  {printable(notice)}")
    for reason, rows in overview.concerns.items():
        click.echo(f"  {listed(row.label for row in rows)}: {shorten(one_line(reason), 400)}")
    if overview.missing:
        click.echo(f"\nNothing from: {listed(row.label for row in overview.missing)}")
    click.echo(f"\n{overview.summary()}")
    click.echo(f"Overview: {out / 'index.html'}\nGrades:   {out / 'grades.csv'}")
