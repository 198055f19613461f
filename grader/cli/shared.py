"""Options and output that several commands have in common."""

import functools
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from grader.judge.session.options import Options

Command = Callable[..., Any]


def _chosen_course(ctx: click.Context, _: click.Parameter, value: Path | None) -> Path | None:
    before_command = ctx.meta.get("course")
    return value or (Path(before_command) if before_command else None)


# Gives the command `course: Path | None`, for `Course.open`.
course_option = click.option(
    "--course",
    type=click.Path(path_type=Path),
    callback=_chosen_course,
    metavar="DIR",
    help="The course folder. Default: the bundled course.",
)
jobs_option = click.option(
    "--jobs", type=click.IntRange(min=1), help="How many to grade at once. Default: one a core."
)
no_sandbox_option = click.option(
    "--no-sandbox", is_flag=True, help="Run other people's code with your own rights. Risky."
)


def grading_options(command: Command) -> Command:
    """Add the flags that say how to grade, and pass them on as one `options: Options`."""

    @click.option("--full", is_flag=True, help="Use the whole dataset instead of a sample.")
    @click.option(
        "--dataset",
        type=click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path),
        help="Use this dataset file instead of the course's.",
    )
    @click.option(
        "--feedback",
        type=click.Choice(["full", "hints"]),
        default="full",
        help="For hidden checks, show a failing call (full, the default) or only the hint.",
    )
    @click.option("--no-locate", is_flag=True, help="Do not search for the line that is wrong.")
    @no_sandbox_option
    @functools.wraps(command)
    def wrapper(
        full: bool,
        dataset: Path | None,
        feedback: Any,
        no_locate: bool,
        no_sandbox: bool,
        **rest: Any,
    ) -> Any:
        sandbox: Any = "off" if no_sandbox else "required"
        options = Options(
            full=full, dataset=dataset, feedback=feedback, sandbox=sandbox, locate=not no_locate
        )
        return command(options=options, **rest)

    return wrapper


def print_utf8(text: str) -> None:
    """Write data, such as JSON, to stdout as UTF-8 whatever the console's encoding."""
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode("utf-8"))
    sys.stdout.buffer.flush()


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yield `update(done, total)`. The bar is drawn on stderr, and only in a terminal."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task(label, total=None)
        yield lambda done, total: progress.update(task, completed=done, total=total)
