"""otter's assignments: a master notebook, or the autograder that `otter assign` made of one."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from grader.author.importers.draft import Assignment, Files, Test, unique_id
from grader.author.importers.folders import below, support_files, the_one
from grader.author.importers.in_notebook import Beside, Work, assignment
from grader.author.importers.notebooks import Notebook, notebooks_with, read_notebook
from grader.author.importers.otter.generated import read_generated
from grader.author.importers.otter.itself import own_runner
from grader.author.importers.otter.master import read_master, read_yaml, settings_of, starter_of
from grader.author.importers.otter.parts import Parts, Settings
from grader.author.importers.otter.questions import Question, case_points, for_students
from grader.author.suites.recognising import text_of
from grader.base.errors import UserError
from grader.base.tomlfile import convert
from grader.course.suite import Cells
from grader.judge.ordinary.imported.transcripts import doctest_examples

MASTER = r"(?i)#\s+BEGIN\s+QUESTION"
_UNSAVED = "The master has no saved outputs, which are the expected answers. Run it, and save it."
_SEEDING = """import random as _random
_random.seed({0})
try:
    import numpy as _numpy
    _numpy.random.seed({0})
except ImportError:
    pass"""


def read(files: Files, submit: Sequence[str]) -> Assignment | None:
    masters = [n for n in notebooks_with(files, MASTER) if "dist/" not in n]
    parts = (
        _of_master(files, the_one(masters, submit, "master notebooks"))
        if masters
        else read_generated(files, submit)
    )
    if not parts:
        return None
    parts.solution.require_python()
    settings, seeding = parts.settings, ""
    if settings.seed is not None:
        seeding = (
            f"{settings.seed_variable} = {{0}}" if settings.seed_variable else _SEEDING
        ).format(settings.seed)
    public = {question.name: for_students(question) for question in parts.questions}
    is_ok_format = not any(case.function for question in parts.questions for case in question.cases)
    metadata = parts.starter.metadata | {"otter": {"OK_FORMAT": is_ok_format, "tests": public}}
    starter = parts.starter._replace(metadata=metadata)
    work = Work(parts.solution, starter, Cells(before_each=seeding), parts.beside.for_students)
    total = sum(sum(case_points(question)) for question in parts.questions)
    scale = (
        Fraction(str(settings.points_possible)) / total
        if settings.points_possible and total
        else Fraction(1)
    )
    tests: list[Test] = []
    for question in sorted(parts.questions, key=lambda one: work.placing.place(one.name)):
        for test in _tests(work, question, scale, tests):
            tests.append(test)
    found = assignment("otter", [work], tests, parts.beside)
    return replace(
        found,
        left_out=_not_carried_over(settings),
        rubric={name: Fraction(str(points)) for name, points in parts.manual.items()},
        notes=[*found.notes, *parts.notes],
        advice=_UNSAVED
        if parts.master and is_ok_format and not any(c.outputs for c in parts.master.cells)
        else "",
        own_runner=own_runner(parts, work, float(scale)),
    )


def _of_master(files: Files, name: str) -> Parts:
    notebook, folder = read_notebook(name, files[name]), posixpath.dirname(name)
    master = read_master(notebook, _outside(files, notebook))
    inside, seed = below(files, folder), master.settings.get("seed") or {}

    def named(key: str) -> dict[str, bytes]:
        listed = [posixpath.normpath(str(one)) for one in master.settings.get(key) or ()]
        return {
            n: d for n, d in inside.items() if any(f"{n}/".startswith(f"{one}/") for one in listed)
        }

    texts = "\n".join(cell.source for cell in master.solution.cells)
    secret = {n: data for n, data in named("autograder_files").items() if n not in named("files")}
    used = {n: d for n, d in support_files(inside, secret).items() if _is_named(n, texts)}
    settings = dict(found) if isinstance(found := master.settings.get("generate"), dict) else {}
    if isinstance(seed, dict) and seed.get("variable"):
        settings |= {"seed_variable": seed["variable"], "seed": seed.get("autograder_value")}
    settings["plugins"] = master.settings.get("plugins") or settings.get("plugins") or []
    starter = starter_of(master.solution)
    if isinstance(seed, dict) and seed.get("variable"):
        setting = rf"(?m)^(\s*{re.escape(str(seed['variable']))}\s*=).*"
        cells = (
            c._replace(source=re.sub(setting, rf"\1 {seed.get('student_value')}", c.source))
            for c in starter.cells
        )
        starter = starter.with_cells([*cells])
    beside = Beside(used | named("files"), secret)
    read_settings = convert(settings, Settings, f"{name}: `generate`")
    return Parts(
        master.solution,
        starter,
        master.questions,
        read_settings,
        beside,
        master.manual,
        master=notebook,
    )


def settings_file(files: Files) -> list[str]:
    """The paths of the masters' `config_file`, which may lead out of the folder."""
    found = []
    for name in notebooks_with(files, "config_file"):
        if path := settings_of(read_notebook(name, files[name])).get("config_file"):
            found.append(posixpath.normpath(posixpath.join(posixpath.dirname(name), str(path))))
    return found


def _outside(files: Files, notebook: Notebook) -> dict[str, Any]:
    for path in settings_file({notebook.name: files[notebook.name]}):
        for name in (path, posixpath.basename(path)):
            if name in files:
                return read_yaml(name, text_of(files, name))
        raise UserError(
            f"{notebook.name} takes its settings from {path}, and there is no such file. Put a "
            "copy "
            "of it beside the notebook. Nothing was made."
        )
    return {}


def _is_named(file: str, text: str) -> bool:
    """A master's folder may hold much that students must not get."""
    module = re.escape(file.removesuffix(".py"))
    return file in text or bool(re.search(rf"(?m)^\s*(import|from) {module}\b", text))


def _tests(work: Work, question: Question, scale: Fraction, tests: list[Test]) -> Iterator[Test]:
    """With `all_or_nothing`, the last case has the points, and needs all the others."""
    cases = [*enumerate(zip(question.cases, case_points(question), strict=True), 1)]
    total, ids = sum(points for _, (_, points) in cases), list[str]()
    for number, (case, points) in sorted(
        cases, key=lambda one: question.all_or_nothing and one[1][0].hidden
    ):
        id, title = (
            unique_id(f"{question.name}_{number}", tests),
            case.name or f"{question.name} - {number}",
        )
        is_last, code = len(ids) + 1 == len(cases), case.code
        points = points if not question.all_or_nothing else Fraction(total * is_last)
        file = f"cases/{id[5:]}.{'py' if case.function else 'txt'}"
        call = f"function({file!r}, {case.function!r})" if case.function else f"doctest({file!r})"
        try:
            code = (
                code if case.function else "\n".join(one.source for one in doctest_examples(code))
            )
        except ValueError as error:
            raise UserError(f"The test {title} cannot be read: {error}. Correct it.") from error
        test = Test(
            id,
            question.name,
            title,
            question.name,
            points * scale,
            not case.hidden,
            [f"runner.{call}"],
        )
        test = replace(
            test,
            fixtures=["runner"],
            needs=[*ids] if question.all_or_nothing and is_last else [],
            hint="" if case.hidden else case.failure_message or "",  # it may give the answer
            files={file: f"{case.code.strip()}\n".encode()},
        )
        ids.append(id)
        yield work.placing.placed(test, question.name, code)


def _not_carried_over(settings: Settings) -> dict[str, str]:
    found = {}
    if settings.score_threshold is not None:
        found["score_threshold"] = (
            f"otter gives all the points from a share of {settings.score_threshold:g} on, and none "
            "below it. Here each student gets the points that their tests earn."
        )
    if settings.plugins:
        found["plugins"] = (
            "otter's plugins are not run, so any change that they make to points is lost."
        )
    return found
