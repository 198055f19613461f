"""`grader release`."""

from pathlib import Path

import click

from grader.author.release import release
from grader.cli.shared import course_option, warn
from grader.scores.hiding import FeedbackRule
from grader.text import printable

_DETAILS = """
The bundle holds the starter, a README.md with the handout, and grader.py. That file offers
`check`, `hint` and `submit`, and installs missing packages into .venv. The part of the grader that
it needs is in .grader/, which grading ignores, so the whole folder can be handed in. The same
course, grader and Python give the same zip, byte for byte.

So that no answer is given away, nothing is written if the handout shows a line of the reference
that no stub, given file or public check shows. Nor is it if a file in the bundle, even inside a
zip or gzip, holds most of a solution, hidden checks, mistakes.toml or diagnoses.json. Lines under
16 characters, imports, `def` and `class` lines and comments do not count.

--gradescope writes setup.sh, run_autograder, requirements.txt, runner/, course/ with this one
exercise and its dataset, and autograder.json. That holds `format`, `exercise`, `feedback`,
`style`, `git`, `slips`, `overrides`, `late` and `timezone`.
"""


@click.command(epilog=_DETAILS)
@click.argument("name", metavar="EXERCISE")
@click.option(
    "--to",
    type=click.Path(dir_okay=False, path_type=Path),
    required=True,
    metavar="FILE.zip",
    help="The zip to write.",
)
@click.option("--gradescope", is_flag=True, help="Write an autograder for Gradescope instead.")
@click.option(
    "--feedback",
    type=click.Choice(["later", "full", "hints"]),
    help="With --gradescope: when hidden checks show their inputs. Default: later, on publishing.",
)
@click.option("--late", is_flag=True, help="With --gradescope: deduct for lateness, by [late].")
@course_option
def command(
    name: str,
    to: Path,
    gradescope: bool,
    feedback: FeedbackRule | None,
    late: bool,
    course: Path | None,
) -> None:
    """Write the bundle that students download, or a Gradescope autograder."""
    done = release(name, course, to, gradescope, feedback, late)
    for warning in done.warnings:
        warn(warning)
    if gradescope:
        advice = [
            "It holds the solutions: never give it to students. Upload it under Configure "
            f"Autograder, and set the assignment's autograder points to {done.points}."
        ]
    else:
        advice = [
            "Give it to students. They need only Python, and its README.md tells them the rest."
        ]
    for other in done.answers:
        advice.append(f"It holds the answer to {other}: wait until that is past its last late day.")
    click.echo(printable("\n".join([f"Wrote {to} ({done.size / 1000:,.0f} kB).", *advice])))
