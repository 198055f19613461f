"""The `grader` command. Each subcommand parses its flags, calls one function and prints.

A subcommand is the `command` of the module of its name, which is imported only when it is used.
"""

import io
import os
import sys
from importlib import import_module
from typing import Any

import click

from grader.base.errors import GraderError, UserError
from grader.base.installation import VERSION
from grader.text import printable

SECTIONS = {
    "For students": {
        "list": "Show the exercises, in order, with their points.",
        "start": "Copy an exercise's starter files into a folder.",
        "check": "Run the public checks on your work.",
        "hint": "Show the next hint for the first failing check.",
        "submit": "Hand your work in to the course's robot.",
        "dataset": "Print a dataset.",
    },
    "For instructors": {
        "grade": "Grade one submission.",
        "batch": "Grade a class.",
        "regrade": "Grade a class again, after the checks have changed.",
        "adjust": "Grant an extension or change a score.",
        "accommodate": "Give a student extra time for the whole term.",
        "mark": "Give marks and comments.",
        "similar": "Find submissions that look alike.",
        "term": "Show each student across the exercises.",
        "export": "Write the grades for an LMS to import.",
        "mail": "Preview or send the reports.",
        "robot": "Grade and mail work as it arrives.",
        "history": "List who changed what, or take a change back.",
        "backup": "Copy a whole term, also while it runs.",
        "restore": "Go back to a backup, after damage.",
    },
    "For the class's site": {
        "serve": "Run the site: hand in, read feedback, mark.",
        "open": "Open an exercise for hand-in, or close it.",
        "answer": "List and answer requests for a regrade.",
        "link": "Print a link that signs someone in.",
    },
    "For exercise authors": {
        "new": "Make a course or an exercise.",
        "copy": "Make a bundled exercise your own.",
        "mistake": "Turn a class's common wrong answers into a known mistake.",
        "solutions": "Add a class's right work to the correct solutions.",
        "build": "Write starter/ from solutions/.",
        "verify": "Check that an exercise grades correctly.",
        "release": "Write the student bundle or a Gradescope autograder.",
    },
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for section in SECTIONS.values() for name in section]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"grader.cli.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl(list(commands.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (UserError, GraderError, OSError) as error:
            click.echo(f"Error: {printable(str(error))}", err=True)
            ctx.exit(1 if isinstance(error, GraderError) else 2)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, prog_name="grader")
@click.option("--course", metavar="DIR", help="The course folder. Default: the bundled course.")
@click.pass_context
def main(ctx: click.Context, course: str | None) -> None:
    """Check, grade and return Python exercises."""
    ctx.meta["course"] = course
    for stream in (sys.stdout, sys.stderr):
        # A character that the console lacks becomes an escape, which Python reads back as itself.
        if isinstance(stream, io.TextIOWrapper):
            # Windows would give a pipe or file its old code page, which has no card suits.
            is_free = not (stream.isatty() or os.environ.get("PYTHONIOENCODING"))
            stream.reconfigure(encoding="utf-8" if is_free else None, errors="backslashreplace")
