"""ok's assignments. A docstring is one check, and so is each scored suite of a test file."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace

from grader.author.importers.draft import Assignment, Files, Test, unique_id
from grader.author.importers.folders import (
    below,
    code_in_use,
    only_to_look_at,
    support_files,
    the_one,
    versions,
)
from grader.author.importers.in_notebook import Beside, Work, assignment
from grader.author.importers.notebooks import read_notebook
from grader.author.importers.ok.files import read_json
from grader.author.importers.ok.itself import own_runner
from grader.author.importers.ok.starter import without_answers
from grader.author.importers.ok.suites import OkTest, Settings, read_tests
from grader.author.importers.stubbing import with_stubs
from grader.author.suites.recognising import is_marked, text_of
from grader.base.errors import UserError
from grader.base.ipynb import is_ipynb
from grader.base.tomlfile import convert
from grader.course.suite import Cells
from grader.judge.ordinary.imported.transcripts import ok_cases

_NO_DOCSTRINGS = "The examples in docstrings are not graded, since no .ok file lists them."
_A_TEST = re.compile(r"""(?ms)^test\s*=\s*\{.*['"]suites['"]""")


def read(files: Files, submit: Sequence[str]) -> Assignment | None:
    if not (found := _settings(files, submit)):
        return None
    folder, settings = found
    inside = below(files, folder)
    sources = [name for name in settings.src if name.endswith(".py") or is_ipynb(name)]
    pairs = {name: versions(inside, name) for name in sources}
    solution = {name: data for name, (data, _) in pairs.items() if data is not None}
    if not solution or len(solution) < len(pairs):
        lacking = min(pairs.keys() - solution.keys(), default="Python file")
        raise UserError(
            f"That folder has tests for ok, but no {lacking}. Put your solution in it. Nothing "
            "was made."
        )
    tests = read_tests(settings, {**inside, **solution})
    left_out = {test.name: test.why_not for test in tests if test.why_not}
    helpers = {
        n: d for n, d in inside.items() if n.startswith("tests/") and not _is_a_test(inside, n)
    }
    apart = [
        n for n in inside if n in settings.src or n.startswith("tests/") or _is_a_test(inside, n)
    ]
    support = support_files(inside, apart)
    if notebook := next(filter(is_ipynb, solution), ""):
        solved, blank = read_notebook(notebook, solution[notebook]), pairs[notebook][1]
        work = Work(
            solved,
            read_notebook(notebook, blank) if blank else with_stubs(solved),
            Cells(),
            support,
        )
        tests.sort(key=lambda test: work.placing.place(test.name))
        made = assignment("ok", [work], _checks(tests, helpers, work), Beside(support, {}))
        return replace(made, left_out=left_out)
    checks = _checks(tests, helpers, None)
    pictures = only_to_look_at(support, code_in_use(solution, checks, support))
    has_examples = any(b">>> " in data for data in solution.values())
    named = [*settings.default_tests, *(key.partition(":")[2] for key in settings.tests)]
    asked = {name.rpartition(".")[2] for name in named}
    starter = {
        name: blank or without_answers(solution[name], asked) for name, (_, blank) in pairs.items()
    }
    return Assignment(
        *("ok", solution, checks),
        starter={name: data for name, data in starter.items() if data} | pictures,
        given={name: data for name, data in support.items() if name not in pictures},
        left_out=left_out,
        notes=[_NO_DOCSTRINGS] * (has_examples and "doctest" not in str(settings.tests.values())),
        own_runner=own_runner(settings, inside, tests),
    )


def _settings(files: Files, submit: Sequence[str]) -> tuple[str, Settings] | None:
    """With their folder. Without a .ok file, the tests' imports show what students hand in."""
    names = [name for name in files if name.endswith(".ok") and not name.startswith("github/")]
    if names:
        depth = min(name.count("/") for name in names)
        read = {
            n: convert(read_json(n, text_of(files, n)), Settings, n)
            for n in names
            if n.count("/") == depth
        }
        asked = {posixpath.basename(name).removesuffix(".py") for name in submit}
        chosen = [n for n in read if asked & {posixpath.splitext(s)[0] for s in read[n].src}]
        name = the_one(chosen or [*read], (), "assignments for ok")
        return posixpath.dirname(name), read[name]
    if not (tests := [name for name in files if _is_a_test(files, name)]):
        return None
    text = "\n".join(text_of(files, name) for name in tests)
    modules = re.findall(r">>> +(?:from|import) +(\w+)", text)
    code = [
        n for n in files if "/" not in n and not is_marked(n) and (n[:-3] in modules or is_ipynb(n))
    ]
    asked = {name.removesuffix(".py") for name in submit}
    src = [name for name in code if posixpath.splitext(name)[0] in asked] or code
    if src[1:] and not submit:
        the_one(src, (), "files that students may be writing")
    return "", Settings(src, dict.fromkeys(tests, "ok_test"))


def _is_a_test(files: Files, name: str) -> bool:
    return name.endswith(".py") and bool(_A_TEST.search(text_of(files, name)))


def _checks(tests: Sequence[OkTest], helpers: Files, work: Work | None) -> list[Test]:
    """Students can run a suite's open cases. If it has hidden ones, those have its points."""
    checks: list[Test] = []
    for test in tests:
        for number, suite in enumerate(test.suites, 1):
            title = f"{test.title}, suite {number}" if test.suites[1:] else test.title
            pieces = [
                (suite.open, title, not suite.hidden, True),
                (suite.hidden, f"{title} (hidden cases)", True, False),
            ]
            needs: list[str] = []
            for text, title, has_points, is_public in (piece for piece in pieces if piece[0]):
                id = unique_id(test.name, checks)
                file, points = f"cases/{id[5:]}.txt", suite.points * has_points
                used = {name: data for name, data in helpers.items() if _stem(name) in text}
                used |= {"tests/__init__.py": helpers.get("tests/__init__.py", b"")} if used else {}
                check = Test(
                    id,
                    test.name,
                    title,
                    test.title,
                    points,
                    is_public,
                    [f"runner.ok({file!r})"],
                    ["runner"],
                    needs,
                )
                check = replace(check, files={file: text.encode("utf-8"), **used})
                code = "\n".join(e.source for case in ok_cases(text) for e in case)
                checks.append(work.placing.placed(check, test.name, code) if work else check)
                needs = [id]
    return checks


def _stem(name: str) -> str:
    return posixpath.splitext(posixpath.basename(name))[0]
