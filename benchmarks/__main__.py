"""Measure the grader against its targets and its peers. docs/benchmarks.md gives the method."""

import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import click

if sys.platform != "linux":
    sys.exit("The benchmarks need Linux, as the native sandbox does. WSL 2 will do.")

from benchmarks import (
    adoption,
    causes,
    classes,
    copying,
    exercism,
    imports,
    locating,
    passback,
    sandboxes,
    singles,
    sites,
    table,
    terms,
)
from benchmarks.lab import Lab
from benchmarks.meter import Failed

PARTS: dict[str, Callable[..., Iterator[table.Row]]] = {
    "peers": classes.peers,
    "suite": classes.suite,
    "full": singles.full,
    "regrade": classes.regrade,
    "scale": classes.scale,
    "course": singles.course,
    "student": singles.student,
    "robot": classes.robot,
    "bugs": causes.bugs,
    "slips": causes.slips,
    "refactory": locating.refactory,
    "exercism": exercism.exercism,
    "adoption": adoption.adoption,
    "imports": imports.imports,
    "copying": copying.copying,
    "similar": copying.similar,
    "term": terms.term,
    "site": sites.site,
    "lti": passback.lti,
    "wasm": sandboxes.wasm,
    "parity": sandboxes.parity,
}
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")


@click.command(
    help=f"Print the figures of these parts, or of all: {', '.join(PARTS)}.",
    epilog="The other graders are installed once from PyPI. Delete their folder to get their "
    "latest releases. The exit code is 1 if something could not be run, but not for a missed "
    "target.",
)
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)), metavar="[PART]...")
@click.option("--quick", is_flag=True, help="Tiny sizes, only to see that everything runs.")
@click.option("--write", is_flag=True, help="Put these parts' rows into docs/benchmarks.md.")
@click.option(
    "--environments",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    default=CACHE / "cards-and-dice/peers",
    show_default=True,
    help="Where the other graders are installed, and kept for the next run.",
)
@click.option(
    "--refactory",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="The unpacked `data` folder of the Refactory data set. The part `refactory` needs it.",
)
@click.option(
    "--brafar",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="A checkout of LinnaX7/brafar-python, to run beside us in the part `refactory`.",
)
@click.option(
    "--exercism",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="A checkout of exercism/python. The part `exercism` needs it.",
)
@click.option(
    "--adoption",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="A folder of assignments, or a folder of such sets. For `adoption` and `slips`.",
)
@click.option(
    "--imports",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="A set of assignments for other graders. The part `imports` needs it.",
)
@click.option("--only", multiple=True, metavar="NAME", help="For those two parts: this assignment.")
@click.option(
    "--keep",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    help="For `adoption`: where to keep what it printed, the courses and the results.",
)
def main(
    parts: tuple[str, ...],
    quick: bool,
    write: bool,
    environments: Path,
    only: tuple[str, ...],
    keep: Path | None,
    **data: Path | None,
) -> None:
    if write and quick:
        raise click.UsageError("--write takes real figures. Leave out --quick.")
    if write and only:
        raise click.UsageError("--write takes whole sets. Leave out --only.")
    needs = {part: part for part in data} | {"slips": "adoption"}
    lacking = [part for part, folder in needs.items() if not data[folder]]
    for part in set(parts) & set(lacking):
        raise click.UsageError(f"The part `{part}` needs --{needs[part]} DIR.")
    parts = parts or tuple(part for part in PARTS if part not in lacking)
    notes = table.machine() + ["**A quick run, with tiny classes and no million hands.**"] * quick
    rows: list[tuple[str, table.Row]] = []
    assignments = data.pop("adoption")
    arguments = {"adoption": (assignments, only, keep), "slips": (assignments,)}
    arguments["imports"] = (data.pop("imports"), only)
    with tempfile.TemporaryDirectory() as scratch:
        lab = Lab(Path(scratch), environments, quick, notes, **data)
        for part in dict.fromkeys(parts):
            try:
                for row in PARTS[part](lab, *arguments.get(part, ())):
                    click.echo(f"{part}: {row.what}: {row.cells()[1]}", err=True)
                    rows.append((part, replace(row, most=None, least=None) if quick else row))
            except Failed as failure:
                click.echo(f"{part}: {failure}", err=True)
                rows.append((part, table.Row("The rest of this part", None)))
    click.echo(figures := table.markdown(rows, notes))
    if write:
        table.write_page(figures)
    sys.exit(any(row.value is None for _, row in rows))


main(prog_name="python run.py benchmarks")
