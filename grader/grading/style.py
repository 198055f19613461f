"""Style and practices: what ruff finds in students' own code, in plain words."""

import ast
import contextlib
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

import msgspec

from grader.base.cells import CELL_MARK
from grader.base.errors import GraderError
from grader.course.exercise import Exercise
from grader.grading.ruff import Diagnostic, run_ruff
from grader.intake.submission import Submission
from grader.scores.adjustments import MOST_FINDINGS
from grader.scores.result import StyleFinding
from grader.text import one_line, shorten

LINE_LENGTH = 120

REASONS = {
    "A001": "`{}` hides Python's built-in of that name. Choose another name.",
    "A002": "The parameter `{}` hides Python's built-in of that name. Choose another name.",
    "B006": "A list, dict or set as a default value is shared by all calls. Use None instead.",
    "E501": f"The line is longer than {LINE_LENGTH} characters, which is hard to read. Split it.",
    "E702": "Statements joined by `;` are easy to overlook. Give each its own line.",
    "E711": "Compare with None by `is` or `is not`: a class can change what `==` means.",
    "E712": "There is no need to compare with True or False. Write `if x:` or `if not x:`.",
    "E722": "A bare `except:` also hides your own bugs. Name the error that you expect.",
    "E741": "The name `{}` looks like a digit. Choose one that says what it holds.",
    "F401": "`{}` is imported but never used. Remove the import.",
    "F403": "`import *` hides where names come from. Import the ones you need by name.",
    "F601": "This key is in the dict twice, so its first value is lost.",
    "F632": "`is` asks whether two objects are the same one. Compare values with `==`.",
    "F811": "`{}` is defined again here, so the earlier definition is never used.",
    "F841": "`{}` is given a value that is never used. Use it or remove it.",
    "N801": "Class names are written like `CapWords`. Rename `{}`.",
    "N802": "Function names are written like `lower_case`. Rename `{}`.",
    "N803": "Parameter names are written like `lower_case`. Rename `{}`.",
    "N806": "Variable names are written like `lower_case`. Rename `{}`.",
    "PLW0603": "Changing the global `{}` makes code hard to test. Pass it in and return it.",
    "S307": "`eval` runs any text as code. There is nearly always a safer, plainer way.",
    "T100": "A breakpoint was left in. Remove it before you hand in.",
}
_ABOUT_NAMES = ("A", "N", "E741")
_FAIR_IN_TESTS = ("E711", "E712", "S307")  # as in `assert not x == None`, `eval(repr(x))`
_CAMEL_CASE = re.compile(r"_*[a-z]\w*[a-z\d_][A-Z]\w*|_*[a-z][A-Z]\w*")


def style_findings(
    exercise: Exercise, submissions: Iterable[Submission]
) -> list[tuple[StyleFinding, ...]]:
    """The findings for each submission, in order, from one run of ruff."""
    if exercise.manifest.style is False:
        return [() for _ in submissions]
    sources = [submission.sources(exercise) for submission in submissions]
    files = [(i, name, text) for i, own in enumerate(sources) for name, text in own.items()]
    starter = _Starter(exercise)
    found: list[list[StyleFinding]] = [[] for _ in sources]
    for (i, name, text), linted in zip(files, lint([f[2] for f in files]), strict=True):
        if text.startswith(CELL_MARK):
            continue  # a notebook is a place to try things out, so its style costs nothing
        diagnostics = [each for each in linted or () if each.holds_for(sys.version_info.minor)]
        if linted is None:
            reason = "The style checker gave up on this file. Is it huge, or nested very deeply?"
            found[i].append(StyleFinding(name, 1, "unchecked", reason))
        elif all(diagnostic.code in REASONS for diagnostic in diagnostics):  # else: a syntax error
            found[i] += _findings(name, text.split("\n"), diagnostics, starter)
    return [tuple(_capped(findings)) for findings in found]


def _capped(findings: list[StyleFinding]) -> Iterator[StyleFinding]:
    """Each rule has a cap of its own, so that a rule which the course ignores hides no other."""
    counts: Counter[str] = Counter()
    for finding in findings:
        counts[finding.code] += 1
        if counts[finding.code] <= MOST_FINDINGS:
            yield finding


class _Starter:
    """The lines and names that the exercise gave the student. They cost no style points."""

    def __init__(self, exercise: Exercise) -> None:
        self.tests = exercise.manifest.tests.file if exercise.manifest.tests else None
        self.lines = {line.strip() for stub in exercise.stubs.values() for line in stub.split("\n")}
        self.imports = {
            name: {imported for node in _nodes(stub) for imported in _imported(node)}
            for name, stub in exercise.stubs.items()
        }
        sources: list[str | bytes] = [*exercise.stubs.values()]
        sources += [data for name, data in exercise.given.items() if name.endswith(".py")]
        self.names = {
            name for source in sources for node in _nodes(source) if (name := _bound(node))
        }
        # Where the exercise writes camelCase, a student may follow its example.
        self.camel_case = any(_CAMEL_CASE.fullmatch(name) for name in self.names)

    def excuses(self, file: str, line: str, code: str, name: str) -> bool:
        if code.startswith(_ABOUT_NAMES) and name in self.names:
            return True
        if code in ("N802", "N803", "N806") and self.camel_case and _CAMEL_CASE.fullmatch(name):
            return True
        return (
            (code != "F811" and line.strip() in self.lines)
            or (code == "F401" and name in self.imports.get(file, ()))
            or (code in ("F401", "F403") and file.endswith("__init__.py"))  # it passes names on
            or (code == "N806" and name.isupper())  # a constant
            or (code in _FAIR_IN_TESTS and file == self.tests)
        )


def _nodes(source: str | bytes) -> Iterator[ast.AST]:
    with contextlib.suppress(SyntaxError, ValueError):
        yield from ast.walk(ast.parse(source))


def _bound(node: ast.AST) -> str | None:
    match node:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name) | ast.arg(arg=name):
            return name
        case ast.Name(id=name, ctx=ast.Store()) | ast.Attribute(attr=name, ctx=ast.Store()):
            return name
    return None


def _imported(node: ast.AST) -> list[str]:
    if not isinstance(node, ast.Import | ast.ImportFrom):
        return []
    package = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
    return [package + alias.name for alias in node.names]


def _findings(
    file: str, lines: list[str], diagnostics: list[Diagnostic], starter: _Starter
) -> Iterator[StyleFinding]:
    """A badly chosen name is one finding, however often it is used."""
    seen = set()
    for diagnostic in diagnostics:
        code, row = diagnostic.code or "", diagnostic.location.row
        quoted = re.search("`(.*?)`", diagnostic.message)
        name = quoted[1] if quoted else ""
        key = (code, name, None if code.startswith((*_ABOUT_NAMES, "PLW0603")) else row)
        if key not in seen and not starter.excuses(file, "".join(lines[row - 1 : row]), code, name):
            seen.add(key)
            yield StyleFinding(file, row, code, REASONS[code].format(shorten(one_line(name), 60)))


def lint(texts: Sequence[str]) -> list[list[Diagnostic] | None]:
    """None stands for a file that crashes or stalls ruff. The others are then tried without it."""
    if not texts:
        return []
    try:
        return [*_run_ruff(tuple(texts))]
    except (subprocess.SubprocessError, msgspec.DecodeError):
        if len(texts) > 1:
            return [diagnostics for text in texts for diagnostics in lint([text])]
    try:
        _run_ruff(("",))
    except subprocess.SubprocessError as error:
        raise GraderError("ruff fails even on an empty file. Reinstall the grader.") from error
    return [None]


@lru_cache(maxsize=1)  # `check` asks about the same files for their syntax, and then their style
def _run_ruff(texts: tuple[str, ...]) -> list[list[Diagnostic]]:
    return run_ruff(texts, f"--select={','.join(REASONS)}", f"--line-length={LINE_LENGTH}")
