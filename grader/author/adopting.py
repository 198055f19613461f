"""Making an exercise from a folder that holds a working solution and its tests."""

import dataclasses
import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path

from msgspec.structs import replace

from grader.author.adoption import (
    Adoption,
    adopting_grader,
    require_fairness,
    require_points,
    total_earned,
)
from grader.author.build import write_starter
from grader.author.examples.missing import missed_mutants
from grader.author.examples.reading import FILE
from grader.author.examples.supplying import asked_for_examples, examples_file, supplied
from grader.author.examples.writing import TOOLS
from grader.author.importers.finding import find_assignment
from grader.author.importers.importing import import_assignment
from grader.author.new import next_place, room_for
from grader.author.suites.classroom import WRITTEN_TESTS, Classroom, read_classroom
from grader.author.suites.comparing import compare, examples_command, examples_suite
from grader.author.suites.drafting import Draft
from grader.author.suites.layouts import Layout, find_layout, run_as_instructor
from grader.author.suites.leaving_out import left_out_here, left_out_there, require_passes
from grader.author.suites.notebook_starters import notebooks_in
from grader.author.suites.own_runner import run_own
from grader.author.suites.programs import FEWEST_MUTANTS, USUAL_MUTANTS
from grader.author.suites.recognising import (
    is_marked,
    looks_like_tests,
    suite_in,
    test_files,
    text_of,
    without_solution_mark,
)
from grader.author.suites.surveying import Survey, survey
from grader.base.errors import GraderError, Refused, UserError
from grader.base.files import write_file, write_tree
from grader.course.course import Course
from grader.course.exercise import Exercise
from grader.course.notebook.converting import as_python
from grader.intake.upload import folder_entries
from grader.judge.session.messages import Check, Job
from grader.scores.result import Points, rounded
from grader.text import listed

_SLOW_SECONDS = 5
_MOST_TRIES = 4
_FOR_EXAMPLES = 10  # times as many mutants as the comparison gets


def adopt(course: Path, name: str, source: Path, submit: Sequence[str]) -> Adoption:
    submit = [re.sub(r"\.ipynb$", ".py", file) for file in submit]
    files = _read(source, course)
    if imported := find_assignment(source, files, submit):
        return import_assignment(course, name, *imported)
    files = _with_notebooks_as_code(files, submit)
    with room_for(course, name) as folder:
        classroom = read_classroom(source, files)
        layout, examples = _layout(classroom, files, submit), None
        if not layout:
            if not examples_file(files):
                _require_only_a_solution(classroom, files)
                raise asked_for_examples(source, files)
            examples = supplied(source, files, submit)
            layout, submit = examples.layout, examples.submit
        require_passes(layout, source)
        layout = _without_old_output(layout)
        found = survey(layout, submit)
        draft = Draft(name, files, layout, found, notebooks_in(source))
        draft.public_checks = examples.public if examples else ()
        write_tree(folder, draft.files())
        write_tree(course / "starter" / name, draft.own_starter())
        left_out = classroom.left_out | left_out_there(layout)
        order = next_place(Course.open(course))

        def write_manifest(categories: dict[str, Points]) -> Exercise:
            write_file(folder / "exercise.toml", draft.manifest(order, categories, left_out))
            return Course.open(course).exercise(name)

        for _ in range(_MOST_TRIES):
            with adopting_grader(write_manifest({"Examples": 0})) as grader:
                suite, outcome = grader.run(Job(grader.exercise.reference(), verdicts_only=True))
                if outcome.problem:
                    raise GraderError(
                        f"The solution cannot be loaded:\n{outcome.problem.as_text()}"
                    )
                if not (more := left_out_here(layout, suite.checks, outcome)):
                    require_points([check.points for check in suite.checks], left_out)
                    draft.crossing_seconds = outcome.crossing_seconds
                    is_slow = layout.run.seconds + outcome.crossing_seconds > _SLOW_SECONDS
                    count = FEWEST_MUTANTS if is_slow else USUAL_MUTANTS
                    comparison = compare(grader, count, layout.run, (suite, outcome))
                    break
            if _lacks_packages(more, draft, found):
                draft.packages = sorted([*found.packages, *found.packages_of_tests])
            else:
                left_out |= more
        else:
            raise GraderError(
                "These tests pass only after others that had to be left out, so nothing was made: "
                f"{listed(more)}. Give each test a set-up of its own."
            )
        require_fairness(comparison, found.submit)
        exercise = write_manifest(_categories(suite.checks))
        write_starter(exercise)
        deselected = tuple(t for t in layout.run.deselected if t not in layout.run.tests)
        helpers = [name for name in found.for_tests if not name.endswith("__init__.py")]
        points = total_earned(suite.checks, outcome)
        notes = (draft.about_the_handout(), *classroom.notes)
        adoption = Adoption(
            exercise, suite.checks, points, left_out, comparison, helpers, deselected, notes
        )
        if not examples:
            unused = [f"The folder has tests, so {n} is not used." for n in files if n == FILE]
            return dataclasses.replace(adoption, notes=(*notes, *unused))
        slowest = max(test.seconds for test in layout.run.tests.values())
        return dataclasses.replace(
            adoption,
            for_tests=[name for name in helpers if name != TOOLS],
            notes=(*notes, *examples.notes),
            examples=examples.file,
            missed=missed_mutants(exercise, _FOR_EXAMPLES * count, slowest),
        )


def _read(source: Path, course: Path) -> dict[str, bytes]:
    if not source.is_dir():
        raise UserError(f"--from names {source}, which is not a folder.")
    ours = [course.resolve() / part for part in ("solutions", "starter")]
    try:
        found = [*folder_entries(source)]
        if any((source / ".github").rglob("test*.py")):  # hidden folders are not kept
            found += folder_entries(source / ".github", "github/")
        entries = [entry for entry in found if not entry.link]
        files = {
            entry.name: entry.read()
            for entry in entries
            if not any((source.resolve() / entry.name).is_relative_to(part) for part in ours)
        }
    except Refused as refusal:
        raise UserError(str(refusal)) from refusal
    return files


def _with_notebooks_as_code(files: dict[str, bytes], submit: Sequence[str]) -> dict[str, bytes]:
    """A notebook that the tests need is taken as the Python file of the same name."""
    files, tests = dict(files), "\n".join(text_of(files, name) for name in test_files(files))
    for name in [name for name in files if name.endswith(".ipynb")]:
        file = f"{name[:-6]}.py"
        module = re.escape(posixpath.basename(without_solution_mark(file))[:-3])
        is_needed = file in submit or re.search(rf"\b{module}\b", tests) or not tests
        if is_needed and file not in files and name not in looks_like_tests({name: files[name]}):
            try:
                files[file] = as_python(name, files.pop(name))[0].encode("utf-8")
            except Refused as refusal:
                raise UserError(str(refusal)) from refusal
    return files


def _layout(classroom: Classroom, files: dict[str, bytes], submit: Sequence[str]) -> Layout | None:
    """None if the folder has no tests. The examples of examples.txt go before docstrings."""
    if classroom.written_tests:
        files[WRITTEN_TESTS] = classroom.written_tests.encode("utf-8")
    suite = suite_in(files, test_files(files, apart_from=submit))
    texts = "\n".join(text_of(files, name) for name in files if name.endswith(".py"))
    notebooks = (f"{name[:-3]}.ipynb" for name in files if name.endswith(".py"))
    read = (
        n for n in notebooks if re.search(rf"""{re.escape(posixpath.basename(n))}['"]""", texts)
    )
    suite = replace(suite, notebooks=tuple(name for name in read if name not in files))
    if classroom.commands:
        is_pytest = any(command.run[0] == "pytest" for command in classroom.commands)
        suite = replace(suite, commands=tuple(classroom.commands), start=classroom.start)
        suite = replace(suite, runner="pytest" if is_pytest else "unittest", points="one_each")
    if suite.files or suite.settings or suite.commands:
        layout = find_layout(suite, files)
        if layout.run.tests or suite.files or suite.commands:
            return layout
    others = looks_like_tests(files)
    code = [name for name in files if name.endswith(".py") and name not in others]
    code = [name for name in code if re.search(r"(?m)^[ \t]*>>> ", text_of(files, name))]
    code = [n for n in code if n in submit] or [n for n in code if not is_marked(n)] or code
    if not code or examples_file(files):
        return None
    suite = examples_suite(code)
    return Layout(suite, files, run_own(suite, files, examples_command(suite)))


def _require_only_a_solution(classroom: Classroom, files: dict[str, bytes]) -> None:
    """Tests that cannot be read must not pass for no tests."""
    others = looks_like_tests(files) | ({classroom.file: "commands"} if classroom.left_out else {})
    if others:
        kinds = "".join(
            f" {name} holds {what}, which cannot be adopted."
            for name, what in [*others.items()][:3]
        )
        raise UserError(
            f"That folder has no tests for pytest or unittest.{kinds} Put tests beside the "
            "solution, in files with names like test_NAME.py."
        )


def _without_old_output(layout: Layout) -> Layout:
    """A file that an earlier run left behind would be an answer that nobody had to give."""
    if not (stale := [name for name in layout.run.written if not name.endswith(".py")]):
        return layout
    files = {name: data for name, data in layout.files.items() if name not in stale}
    suite, run = run_as_instructor(layout.suite, files)
    cleaner = Layout(suite, files, run, layout.sources)
    return cleaner if run.passed == layout.run.passed and not run.errors else layout


def _lacks_packages(failures: dict[str, str], draft: Draft, found: Survey) -> bool:
    """Tests that pass arrays, say, need numpy on both sides, even if the solution does not."""
    return bool(set(found.packages_of_tests) - set(draft.packages)) and not all(
        "skips" in why for why in failures.values()
    )


def _categories(checks: Sequence[Check]) -> dict[str, Points]:
    points: dict[str, Fraction] = defaultdict(Fraction)
    for check in checks:
        points[check.category] += check.points
    return {category: rounded(total) for category, total in points.items()}
