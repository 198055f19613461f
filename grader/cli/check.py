"""`grader check`."""

import contextlib
import os
import sys
import threading
import time
from pathlib import Path

import click
import msgspec

from grader.base.errors import GraderError, UserError
from grader.cli.shared import course_option, print_utf8
from grader.practice.checker import Checker, PracticeResult, checking
from grader.practice.command import own_command, quoted
from grader.practice.folder import StudentFolder
from grader.practice.hints import Help
from grader.practice.watch import watch
from grader.text import printable

_DETAILS = """
It also runs your own tests on your code, and checks your style. Style findings do not change the
exit code. Notes warn of what could go wrong in grading, such as a changed given file. Packages
that the exercise does not allow fail here too.

DIR can be an exercise's folder (one with checks/exercise.json), anything in it, or a folder that
holds exactly one. Name another version of your solution in it, or a zip, to check that instead.
Files anywhere else get the public checks of the course's exercise that asks for them.

--watch also sees changes in subfolders and on network drives, and cuts short a check that hangs.
Ctrl-C ends it, with exit code 0.
"""

path_argument = click.argument(
    "path", metavar="[DIR]", type=click.Path(exists=True, path_type=Path), default="."
)


@click.command(epilog=_DETAILS)
@path_argument
@click.option("--watch", "-w", "watching", is_flag=True, help="Check again after every save.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
@course_option
@click.pass_context
def command(
    ctx: click.Context, path: Path, watching: bool, as_json: bool, course: Path | None
) -> None:
    """Run the public checks on your work in DIR, by default the current folder.

    Exits with 1 while a check fails.
    """
    with checking(StudentFolder.find(path, course)) as checker:
        checker.warm_up()  # the judge starts while the rest is imported
        if watching:
            with contextlib.suppress(KeyboardInterrupt):
                _watch(checker, as_json, hint_command(path, course))
            click.echo("\nStopped watching.", err=True)
            return
        from grader.practice.screen import offer_of_help, print_practice_result

        practice, help = checker.check(locate=as_json), Help()
        if not as_json:
            practice, help = _with_help(checker, practice)
    if as_json:
        print_utf8(msgspec.json.format(practice.to_json()).decode("utf-8") + "\n")
    else:
        print_practice_result(practice, help)
        if offer := offer_of_help(practice, help):
            click.echo(f"Stuck? Ask for {offer}: {hint_command(path, course)}")
    ctx.exit(0 if practice.passed else 1)


def hint_command(path: Path, course: Path | None) -> str:
    words = [own_command(), "hint"]
    words += [quoted(path)] if path.resolve() != Path.cwd() else []
    words += ["--course", quoted(course)] if course else []
    return printable(" ".join(words))


def _with_help(checker: Checker, practice: PracticeResult) -> tuple[PracticeResult, Help]:
    """Hints that were asked for stay on the screen until their check passes."""
    with contextlib.suppress(UserError):  # `hint` reports that
        return checker.with_help(practice)
    return practice, Help()


def _watch(checker: Checker, as_json: bool, how_to_ask: str) -> None:
    from grader.practice.screen import offer_of_help, print_practice_result

    at_keyboard = not as_json and all(s and s.isatty() for s in (sys.stdin, sys.stdout))
    drawing = threading.RLock()
    latest: PracticeResult | Exception | None = None

    def begin() -> None:
        if at_keyboard:
            click.echo("Checking ...")

    def show(outcome: PracticeResult | Exception, ask: bool = False) -> None:
        nonlocal latest
        if as_json:
            error = {"passed": False, "error": printable(str(outcome))}
            line = (
                outcome.to_json()
                if isinstance(outcome, PracticeResult)
                else msgspec.json.encode(error)
            )
            print_utf8(line.decode("utf-8") + "\n")
            return
        with drawing:
            latest, offer = outcome, ""
            click.clear()
            if isinstance(outcome, PracticeResult):
                practice, help = (
                    checker.with_help(outcome, ask) if ask else _with_help(checker, outcome)
                )
                print_practice_result(practice, help, brief=True)
                if step := offer_of_help(practice, help):
                    offer = f"Enter: {step}. " if at_keyboard else f"For {step}: {how_to_ask}\n"
            else:
                click.echo(f"Error: {printable(str(outcome))}")
            click.echo(f"\n{time.strftime('%H:%M:%S')} Watching for saves. {offer}Ctrl-C: stop.")

    def listen() -> None:
        # Not through sys.stdin, whose lock a waiting thread would hold while Python exits.
        with contextlib.suppress(OSError):
            while os.read(0, 1024):
                with drawing:
                    try:
                        if latest:
                            show(latest, ask=True)
                    except (UserError, GraderError) as error:
                        show(error)

    if at_keyboard:
        threading.Thread(target=listen, daemon=True).start()
    watch(checker, begin, show)
