"""`grader submit`: hand work in to a robot's inbox."""

import hashlib
from pathlib import Path

import click

from grader.base.errors import UserError
from grader.cli.shared import course_option
from grader.practice.submit import submit
from grader.text import one_line


@click.command()
@click.argument(
    "path", type=click.Path(exists=True, resolve_path=True, path_type=Path), default="."
)
@click.option(
    "--inbox",
    type=click.Path(resolve_path=True, path_type=Path),
    envvar="GRADER_INBOX",
    show_envvar=True,
    metavar="DIR",
    help="The inbox that your instructor named.",
)
@click.option("--student", metavar="ID", help="Your folder in the inbox. Default: your login.")
@course_option
def command(path: Path, inbox: Path | None, student: str | None, course: Path | None) -> None:
    """Hand in PATH, by default the current folder, and print a receipt."""
    if inbox is None:
        raise UserError("Say where to hand in, with --inbox DIR. Your instructor has the path.")
    receipt = submit(path, inbox, student)
    click.echo(f"Handed in at {receipt.time:%Y-%m-%d %H:%M:%S %Z}, by the server's clock.")
    click.echo(f"Receipt: {one_line(str(receipt.zip))}")
    for name, content in sorted(receipt.files.items()):
        digest = hashlib.sha256(content).hexdigest()[:12]
        click.echo(f"  {one_line(name)}  {len(content):,} bytes  SHA-256 {digest}")
    for name in receipt.missing:
        click.echo(f"Note: {name} is missing, and will earn nothing.")
    click.echo("Your report will come by mail.")
