"""`grader serve`: the class's site."""

from pathlib import Path
from typing import Any

import click

from grader.base.addresses import is_loopback
from grader.base.errors import UserError
from grader.classroom.sign_in import LINK_MINUTES
from grader.cli.mail_flags import mail_options
from grader.cli.shared import course_option, start_log, warn
from grader.text import one_line
from grader.web.context import Site
from grader.web.server import ServeRequest, serve

_DETAILS = """
--port 0 takes any free port. Student code always runs in a sandbox here.
"""


@click.command(epilog=_DETAILS)
@click.argument("term", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
@click.option("--port", type=click.IntRange(0, 65535), default=8000, help="Default: 8000.")
@click.option("--host", default="127.0.0.1", help="Default: 127.0.0.1, this computer only.")
@click.option("--url", help="Where people reach the site, if a proxy stands before it.")
@click.option("--demo", is_flag=True, help="Make an invented term, where you can be anyone.")
@click.option(
    "--jobs", type=click.IntRange(min=1), help="How many to grade at once. Default: up to 4."
)
@click.option("--cluster", metavar="ADDRESS", help="Grade on this Dask scheduler's workers.")
@click.option(
    "--sandbox",
    type=click.Choice(["auto", "native", "wasm"]),
    default="auto",
    help="auto, the default, takes the native sandbox where it is whole, else WebAssembly.",
)
@click.option("--no-sandbox", is_flag=True, hidden=True)
@mail_options
@course_option
def command(
    sandbox: Any, no_sandbox: bool, mail_flags: dict[str, Any], course: Path | None, **flags: Any
) -> None:
    """Run the site where students hand in and read feedback, and staff mark.

    TERM is a folder with one OUT for each exercise. It may be new.
    """
    if no_sandbox:
        raise UserError("The site never grades without a sandbox. Try --sandbox wasm.")

    def started(site: Site, link: str) -> None:
        if not (is_loopback(flags["host"]) or site.url.startswith("https:")):
            warn(
                "Without TLS, others on the network can read all and sign in as anyone. "
                "Put a proxy before the site, and give its https address with --url."
            )
        click.echo(one_line(f"The site of {flags['term']} is at {site.url}/"))
        if site.is_demo:
            click.echo("Open it, and choose who to be. Everyone there is invented.")
        elif not site.has_way_in:
            click.echo(
                "Students cannot sign in until there is a mail server (see --smtp), or an LMS is "
                "connected under Settings."
            )
        click.echo(f"The instructor's link works once, for {LINK_MINUTES} minutes:\n{link}")
        click.echo("Ctrl-C stops the site.")

    start_log("grader")
    request = ServeRequest(
        **flags,
        course=course and course.resolve(),
        sandbox="required" if sandbox == "auto" else sandbox,
        mail=mail_flags,
    )
    serve(request, started)
