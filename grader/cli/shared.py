"""Options and output that several commands have in common."""

import functools
import getpass
import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from grader.judge.session.options import Options
from grader.sandbox.limits import SandboxMode
from grader.scores.result import Points, read_points
from grader.text import one_line, printable

Command = Callable[..., Any]


def typed_points(text: str) -> Points:
    if (points := read_points(text)) is None:
        raise click.BadParameter("write a number with at most two decimals, as in +2 or -1.5.")
    return points


def user_name() -> str:
    """Who is running the command, for the history of changes."""
    try:
        return getpass.getuser()
    except (OSError, KeyError, ImportError):  # as in a container, whose user may have no name
        return ""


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


def sandbox_options(command: Command) -> Command:
    """Add the flags that choose the sandbox, and pass them on as `sandbox`: None for neither."""

    @click.option(
        "--sandbox",
        type=click.Choice(["auto", "native", "wasm"]),
        help="auto, the default, takes the native sandbox where it is whole, else WebAssembly.",
    )
    @click.option(
        "--no-sandbox", is_flag=True, help="Run other people's code with your own rights. Risky."
    )
    @functools.wraps(command)
    def wrapper(sandbox: str | None, no_sandbox: bool, **rest: Any) -> Any:
        if sandbox and no_sandbox:
            raise click.UsageError("Give either --sandbox or --no-sandbox.")
        mode = "off" if no_sandbox else "required" if sandbox == "auto" else sandbox
        return command(sandbox=mode, **rest)

    return wrapper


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
        help="For hidden checks, show a failing call or only the hint. By default the call is "
        "shown, but not to a student while anybody can hand in.",
    )
    @click.option("--no-locate", is_flag=True, help="Do not search for the line that is wrong.")
    @sandbox_options
    @functools.wraps(command)
    def wrapper(
        full: bool,
        dataset: Path | None,
        feedback: Any,
        no_locate: bool,
        sandbox: SandboxMode | None,
        **rest: Any,
    ) -> Any:
        options = Options(
            full=full,
            dataset=dataset,
            feedback=feedback,
            sandbox=sandbox or "required",
            locate=not no_locate,
        )
        return command(options=options, **rest)

    return wrapper


def warn(text: str) -> None:
    click.echo(f"Warning: {printable(text)}", err=True)


def start_log(name: str) -> None:
    """For a command that runs for days: print what `name` logs, a line each."""

    class OneLine(logging.Formatter):
        def formatMessage(self, record: logging.LogRecord) -> str:
            return one_line(super().formatMessage(record))

    handler = logging.StreamHandler(sys.stdout)
    handler.setFormatter(OneLine("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    logging.getLogger(name).handlers = [handler]
    logging.getLogger(name).setLevel(logging.INFO)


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
