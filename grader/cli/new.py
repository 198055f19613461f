"""`grader new`."""

import textwrap
from collections.abc import Iterator
from pathlib import Path

import click

from grader.author.adopting import adopt
from grader.author.adoption import Adoption
from grader.author.demo import write_demo
from grader.author.new import is_course, new_course, new_exercise
from grader.author.suites.comparing import Comparison
from grader.base.errors import UserError
from grader.cli.shared import course_option
from grader.practice.command import own_command, quoted
from grader.text import listed, one_line, plural, printable

_DETAILS = """
The sample is built, and passes `grader verify`. Its file to hand in is NAME.py, or my_NAME.py if
Python could not import it under the first name.
"""

_MOST_MISSED = 15
_KINDER = (
    "One rule is kinder here: if a student's file lacks a name, or stops while it is imported, "
    "only the tests that need the missing part fail."
)
_KINDER_IN_NOTEBOOKS = (
    "Some rules are kinder here: a failed import or a missing file ends only its own line, a "
    "warning costs nothing, and numpy's `np.True_` counts as `True`."
)


@click.command(epilog=_DETAILS)
@click.argument("words", nargs=-1, metavar="course DIR | exercise NAME | demo DIR")
@click.option(
    "--from",
    "source",
    metavar="FOLDER",
    type=click.Path(path_type=Path),
    help="Adopt this folder, which holds a working solution, with or without tests.",
)
@click.option("--submit", metavar="FILE", multiple=True, help="With --from: a file to hand in.")
@course_option
def command(
    words: tuple[str, ...], source: Path | None, submit: tuple[str, ...], course: Path | None
) -> None:
    """Make a course or an exercise, built and ready to edit. Nothing is overwritten.

    \b
    grader new course DIR                  a course with one sample exercise
    grader new exercise NAME --course DIR  an exercise, and the course if need be
    grader new exercise NAME --from FOLDER --course DIR  one made from your own solution
    grader new demo DIR                    an invented term, to try things on
    """
    if (submit and not source) or (source and words[:1] == ("course",)):
        raise click.UsageError("--submit goes with --from, and --from with `exercise NAME`.")
    if len(words) == 1 and words[0] not in ("course", "exercise"):
        words = ("exercise" if course or source else "course", *words)
    match words:
        case ["demo", folder]:
            names = ", ".join(write_demo(Path(folder)))
            click.echo(one_line(f"Made {folder}, with an invented class's work on {names}."))
            return
        case ["course", folder]:
            course = Path(folder)
            exercise = new_course(course)
        case ["course"] if course:
            exercise = new_course(course)
        case ["exercise", name]:
            # Never the bundled course by default: an upgrade would take the work away.
            if not (course or is_course(Path())):
                raise UserError(
                    "This folder is not a course. Say where the exercise belongs with "
                    "--course DIR, which is made if it does not exist."
                )
            if source:
                _tell(adopt(course or Path(), name, source, submit), course or Path())
                return
            exercise = new_exercise(course := course or Path(), name)
        case _:
            raise click.UsageError("Say what to make: `course DIR` or `exercise NAME`.")

    where = f"{exercise.name} --course {one_line(quoted(course))}"
    parts = {
        "README.md": "the handout",
        exercise.manifest.submit[0]: "the reference solution",
        "exercise.toml": "the points, and what students get",
        "checks/": "the public and the hidden checks",
        "mistakes.toml": "mistakes that must lose points",
        "correct/": "other solutions that must get full marks",
    }
    made = one_line(str(course / "solutions" / exercise.name))
    click.echo(f"Made {made}, a small exercise on leap years for you to rewrite:\n")
    for part, purpose in parts.items():
        click.echo(f"  {part:{max(map(len, parts))}}  {purpose}")
    click.echo("\nAfter each change:\n")
    for step in ("build", "verify"):
        click.echo(f"  {own_command()} {step} {where}")


def _tell(adoption: Adoption, course: Path) -> None:
    """Exits with 1 if there is a list for the instructor to accept."""
    exercise, comparison = adoption.exercise, adoption.comparison
    manifest, findings = exercise.manifest, comparison.findings
    visible = sum(not check.hidden for check in adoption.checks)
    is_imported = manifest.suite and manifest.suite.imported_from
    starter = (
        "A starter with stubs" if exercise.stubs == exercise.made_stubs else "Your own starter"
    )
    starter = "The starter" if is_imported else starter
    optional = manifest.suite.optional_packages if manifest.suite else ()
    lines = [
        f"Made {course / 'solutions' / exercise.name}.",
        f"Your solution gets {adoption.points} of {exercise.max_points} points, "
        f"in {plural(len(adoption.checks), 'check')}.",
        f"Students hand in: {', '.join(exercise.to_hand_in)}",
        "Their code can also use: "
        f"{listed([*manifest.packages, *optional, *exercise.given], 30) or 'nothing'}",
    ]
    if fixed := [name for name in exercise.fixed if name.endswith(".py")]:
        lines.append(f"Their own copies of these are ignored: {', '.join(fixed)}")
    if adoption.for_tests:
        lines.append(f"For the tests alone: {', '.join(adoption.for_tests)}")
    if adoption.deselected:
        has_commands = manifest.suite and manifest.suite.commands
        chooser = "Classroom's commands" if has_commands else "your pytest settings"
        lines.append(f"Not run, as {chooser} say: {listed(adoption.deselected)}")
    if manifest.public_checks:
        lines.append(f"Students can run {plural(visible, 'check')} themselves.")
    elif adoption.examples:
        lines.append("Students get no checks to run, until you write `public` above an example.")
    else:
        shown = f" Reports show all the feedback of {plural(visible, 'check')}." if visible else ""
        lines.append(
            "Students get no checks to run, until you list a file under `public_checks` in "
            f"exercise.toml.{shown}"
        )
    lines += [
        *adoption.notes,
        f"{'The starter notebook' if exercise.notebooks else starter} is in "
        f"{course / 'starter' / exercise.name}. Read it before release. Your edits there are kept.",
        _KINDER_IN_NOTEBOOKS if exercise.by_cells else _KINDER,
        _about_the_comparison(comparison),
    ]
    click.echo("\n".join(map(one_line, lines)))
    for finding in findings:
        click.echo("  - " + textwrap.indent(printable(finding.text), "    ").lstrip())
    name, where = exercise.name, f"--course {quoted(course)}"
    if adoption.examples:
        click.echo("\n".join(map(printable, _about_examples(adoption, course))))
    if findings:
        accept = f"{own_command()} verify {name} --accept {where}"
        click.echo(one_line(f"Change those tests, or else accept the list: {accept}"))
        raise SystemExit(1)
    click.echo(
        one_line(f"To grade a class: {own_command()} batch {name} DOWNLOAD --out OUT {where}")
    )


def _about_the_comparison(comparison: Comparison) -> str:
    name, count = comparison.runner, len(comparison.findings)
    if not comparison.programs:
        rest = f" {plural(count, 'thing').capitalize()} to look at:" if count else ""
        return (
            f"Not compared with {name} itself, which is not installed or cannot grade this.{rest}"
        )
    found = f"{plural(count, 'thing')} to look at." if count else "no difference."
    return f"Compared with {name} on {comparison.programs} programs, test by test: {found}"


def _about_examples(adoption: Adoption, course: Path) -> Iterator[str]:
    name, missed = adoption.exercise.name, adoption.missed
    if given := [file for file in adoption.exercise.given if file.endswith(".py")]:
        yield (
            f"Students get your {', '.join(given)} in full. If they are to write that, name each "
            "of their files with --submit."
        )
    if missed and missed.tried:
        yield (
            f"The examples notice {missed.tried - len(missed.mutants)} of "
            f"{plural(missed.tried, 'mutant')}: your solution with one small change."
            + " They miss these. Add an example for each that is wrong:"
            * bool(missed.mutants)
        )
        for mutant in missed.mutants[:_MOST_MISSED]:
            change = mutant.name.removeprefix(f"{mutant.file}: ")
            yield f"  - {mutant.file}, line {mutant.line}: {change}"
        if missed.tried < missed.made or len(missed.mutants) > _MOST_MISSED:
            verify = f"{own_command()} verify {name} --mutate --course {quoted(course)}"
            yield f"There are more. For all of them: {verify}"
    yield (
        f"To change the examples: edit {adoption.examples}, delete {course / 'solutions' / name} "
        f"and {course / 'starter' / name} (first save any edits of yours there), and run this "
        "command again."
    )
