"""Writing what is made from `solutions/<exercise>/`: the starter, diagnoses and core rows."""

import contextlib
from fractions import Fraction
from typing import NamedTuple

import msgspec
from msgspec import UNSET
from msgspec.structs import replace

from grader.author.core import WrongRows, write_core_rows
from grader.author.mutate import try_mutants
from grader.base.errors import UserError
from grader.base.files import read_tree, write_file
from grader.course.exercise import PUBLIC_MANIFEST, Exercise, PublicManifest, text_digest
from grader.course.mistakes import Mistake, load_mistakes, make_mistake
from grader.course.starter import starter_files
from grader.grading.grader import Grader
from grader.judge.explain import diagnosis
from grader.judge.session.messages import Job
from grader.judge.session.options import Options


def stale_files(exercise: Exercise) -> list[str]:
    """The files of `starter/` that are not as `write_starter` would leave them."""
    wanted, found = (
        {name: _digest(name, data) for name, data in files.items()}
        for files in (starter_files(exercise), _in_starter(exercise))
    )
    return sorted(name for name in wanted | found if wanted.get(name) != found.get(name))


def _in_starter(exercise: Exercise) -> dict[str, bytes]:
    """The instructor's own Python file beside its notebook is neither shipped nor removed."""
    spared = exercise.notebooks.keys() & exercise.own_starter.keys()
    return {n: data for n, data in read_tree(exercise.starter_folder).items() if n not in spared}


def _digest(name: str, data: bytes) -> str:
    """Of the public manifest, only what a student's `check` goes by counts."""
    if name == PUBLIC_MANIFEST:
        with contextlib.suppress(msgspec.DecodeError):
            public = msgspec.json.decode(data, type=PublicManifest)
            manifest = (
                replace(public.manifest, suite=UNSET) if public.format == 1 else public.manifest
            )
            data = msgspec.json.encode(replace(public, manifest=manifest, built=UNSET))
    return text_digest(data)


def write_starter(exercise: Exercise) -> list[str]:
    """What the instructor has written in an adopted exercise's starter is left as it is."""
    files = starter_files(exercise)
    folder, own = exercise.starter_folder, exercise.own_starter
    for name in _in_starter(exercise).keys() - files.keys():
        (folder / name).unlink()
    for name, data in files.items():
        if own.get(name) != data:
            write_file(folder / name, data)
    for path in sorted(folder.rglob("*"), reverse=True):
        if path.is_dir() and not any(path.iterdir()):
            path.rmdir()
    return sorted(files)


class Observed(NamedTuple):
    """What the checks make of one known mistake."""

    signature: diagnosis.Signature
    lost: Fraction
    passes_public: bool
    tables: tuple[WrongRows, ...]


def observe_mistakes(grader: Grader) -> dict[str, Observed]:
    """Run the checks on each known mistake."""
    exercise = grader.exercise

    def observe(mistake: Mistake) -> tuple[str, Observed]:
        job = Job(make_mistake(exercise, mistake), student_tests=False, note_tables=True)
        suite, outcome = grader.run(job)
        if outcome.problem:
            raise UserError(
                f"{exercise.folder / 'mistakes.toml'}: the `edits` of {mistake.id!r} give code "
                f"that cannot be loaded. Correct them.\n{outcome.problem.as_text()}"
            )
        verdicts = outcome.verdicts
        failed = [c for c in suite.checks if c.id in verdicts and verdicts[c.id].status != "passed"]
        lost = sum((check.points for check in failed), Fraction(0))
        signature = diagnosis.signature(suite.checks, verdicts)
        passes_public = all(check.hidden for check in failed)
        return mistake.id, Observed(signature, lost, passes_public, outcome.tables)

    mistakes = load_mistakes(exercise).mistake
    found = dict(grader.pool.each(observe, mistakes))
    return {mistake.id: found[mistake.id] for mistake in mistakes}


def authors_options(exercise: Exercise) -> Options:
    """An author's own code may run without the sandbox. A mistake's example is a student's."""
    has_examples = any(mistake.example for mistake in load_mistakes(exercise).mistake)
    return Options(sandbox="required" if has_examples else "preferred")


def write_diagnoses(exercise: Exercise, jobs: int | None) -> int:
    """Write diagnoses.json and core_rows.json, and return how many mistakes they know."""
    with Grader(exercise, authors_options(exercise), jobs) as grader:
        observed = observe_mistakes(grader)
        write_core_rows(grader, (rows for seen in observed.values() for rows in seen.tables))
    found = {id: seen.signature for id, seen in observed.items()}
    write_file(exercise.folder / diagnosis.FILE, diagnosis.dump_signatures(exercise, found))
    return len(found)


def add_rows_for_mutants(exercise: Exercise, jobs: int | None) -> int:
    """Add core rows for the mutants that only other rows catch, and return how many those are."""
    with Grader(exercise, authors_options(exercise), jobs) as grader:
        late = [outcome for _, outcome in try_mutants(grader)[1] if outcome]
        write_core_rows(grader, (rows for outcome in late for rows in outcome.tables))
    return len(late)
