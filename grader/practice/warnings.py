"""Warnings about work that passes `check`, but that grading would not accept."""

import ast
import re

from grader.course.exercise import Exercise
from grader.grading.environment import newer_python
from grader.intake.submission import Submission
from grader.judge.session.code import parse
from grader.text import listed, printable

_OLDEST_PYTHON = "3.10"  # that the grader runs on
_AT_THE_TOP = re.compile(r"(?m)^(?:class |def |from \S+ import |import )?(\w+)")


def grading_warnings(exercise: Exercise, submission: Submission) -> list[str]:
    return [
        *_forbidden(exercise, submission),
        *_newer_python(exercise, submission),
        *_helpers(exercise, submission),
        *_own_helpers_in_tests(exercise, submission),
    ]


def _forbidden(exercise: Exercise, submission: Submission) -> list[str]:
    """A public check may not reach the line, so the code is read too."""
    warnings = []
    for file, source in submission.sources(exercise).items() if exercise.manifest.forbid else ():
        nodes = list(ast.walk(parse(source.encode("utf-8")) or ast.Pass()))
        own = {name for node in nodes if (name := _defined(node))}
        for name in exercise.manifest.forbid or ():
            last = name.rpartition(".")[2]
            if lines := [
                getattr(n, "lineno", 1) for n in nodes if last in _used(n) and last not in own
            ]:
                warnings.append(
                    f"{file}, line {min(lines)}, uses `{name}`, which the exercise rules out. "
                    "Every check that reaches it loses its points."
                )
    return warnings


def _defined(node: ast.AST) -> str:
    match node:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name) | ast.arg(arg=name):
            return name
        case ast.Name(id=name, ctx=ast.Store()) | ast.Attribute(attr=name, ctx=ast.Store()):
            return name
    return ""


def _used(node: ast.AST) -> list[str | None]:
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name) | ast.alias(name=name):
            return [name]
        case ast.ImportFrom(module=module):
            return [module]
    return []


def _newer_python(exercise: Exercise, submission: Submission) -> list[str]:
    stated = exercise.manifest.python
    version, verb = (stated, "is") if stated else (_OLDEST_PYTHON, "may be")
    return [
        f"{newer}, but your work {verb} graded with Python {version}. Write that line another way."
        for newer in newer_python(submission.sources(exercise), int(version.removeprefix("3.")))
    ]


def _helpers(exercise: Exercise, submission: Submission) -> list[str]:
    helpers = sorted(submission.sources(exercise).keys() - set(exercise.manifest.submit))
    warning = f"Your code imports your own {listed(helpers)}. Hand that in too, or grading fails."
    return [printable(warning)] if helpers else []


def _own_helpers_in_tests(exercise: Exercise, submission: Submission) -> list[str]:
    """A student's tests are graded on our solutions, which lack the student's own helpers."""
    tests = exercise.manifest.tests
    if not tests or not (tree := parse(submission.files.get(tests.file, b""))):
        return []
    warnings = []
    for file in exercise.solution_files:
        module = file.removesuffix(".py").replace("/", ".")
        in_starter = set(_AT_THE_TOP.findall(exercise.stubs[file]))
        in_starter |= exercise.names.keys()
        if own := sorted(_taken_from(module, tree) - in_starter - {"*"}):
            warnings.append(
                f"{tests.file} uses {listed(own)} from {file}, which the handout does not ask for. "
                f"Your tests are graded on our versions of {file}, so that would cost their "
                f"points. Move what the tests need into {tests.file}."
            )
    return warnings


def _taken_from(module: str, tree: ast.Module) -> set[str]:
    """The names that the code imports from a module, or looks up in it."""
    nodes = list(ast.walk(tree))
    imports = (alias for node in nodes if isinstance(node, ast.Import) for alias in node.names)
    rebound = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    rebound |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    spellings = {alias.asname or module for alias in imports if alias.name == module} - rebound
    names = set()
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.module == module:
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.Attribute) and ast.unparse(node.value) in spellings:
            names.add(node.attr)
    return names
