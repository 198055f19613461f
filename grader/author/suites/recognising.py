"""Telling from names and text which files are tests, and what runs them."""

import fnmatch
import posixpath
import re
from collections.abc import Collection, Mapping

from grader.course.suite import Adopted, Runner
from grader.text import decode, plural

Files = Mapping[str, bytes]

_TEST_NAME = re.compile(
    r"(^|/)([Tt]ests?([\d_A-Z-][^/]*)?|[^/]*([_-]tests?|Tests?|_?[Tt]ester))\.(py|txt|rst|md)$"
)
_IN_TESTS = re.compile(r"(?i)(^|/)(\w+_)?(tests?|testing)(_\w+)?/")
_HAS_TESTS = re.compile(
    r"(?m)^[ \t]*(async )?def test|^def load_tests|^class (.*TestCase\):|Test\w*\(\w)"
)
_HAS_EXAMPLES = re.compile(r"(?m)^[ \t]*>>> ")
_FOR_PYTEST = re.compile(r"(?m)^(async )?def test|^class Test\w*(\(\))?:|^(import|from) pytest")
_WEIGHTS = re.compile(r"(?m)^[ \t]*@(\w+\.)*(weight|partial_credit)\(")
_DISCOVER = re.compile(r"""discover\(\s*(?:start_dir\s*=\s*)?['"]([^'"]+)['"]([^)]*)""")
_FOUND_UNASKED = {
    "pytest": re.compile(r"test_.*\.py|.*_test\.py|test.*\.txt"),
    "unittest": re.compile(r"test\w*\.py"),
}
_SETTINGS = {  # in pytest's own order, each with the words that make a file one of settings
    "pytest.toml": "",
    "pytest.ini": "",
    "pyproject.toml": "[tool.pytest",
    "tox.ini": "[pytest]",
    "setup.cfg": "[tool:pytest]",
}
_OTHER_GRADERS = {  # by the end of a file's name and words in it
    (".py", r"(?m)^test\s*=\s*\{"): "tests for ok or otter",
    (".py", r"(?m)^\s*(import|from) (check50|otter)\b"): "checks for check50 or otter",
    (".ipynb", r'"grade":\s*true|BEGIN TESTS'): "a notebook with tests for nbgrader or otter",
}
_COPY = r"solutions?|solns?|sols?|answers?|key|ref|reference|instructor|solved|model|correct"
_BLANK = r"starters?|starter[_-]?code|templates?|skeletons?|handouts?|stubs?|release|blank"


def text_of(files: Files, name: str) -> str:
    return decode(files[name])[0] if name in files else ""


def without_solution_mark(name: str) -> str:
    """The path that `solution/hw.py` or `hw_solution.py` is the instructor's copy of."""
    return _without(_COPY, name)


def without_starter_mark(name: str) -> str:
    return _without(_BLANK, name)


def _without(words: str, name: str) -> str:
    plain = re.sub(rf"(?i)(^|(?<=/))(\w+[_-])?({words})/", "", name)
    return re.sub(rf"(?i)[_-]({words})(?=\.py$)|(^|(?<=/))({words})[_-](?=[^/]+$)", "", plain)


def is_marked(name: str) -> bool:
    """Whether its path says that it is a solution or a starter."""
    is_bare = re.fullmatch(rf"(?i)({_COPY}|{_BLANK})\.py", posixpath.basename(name))
    return (
        bool(is_bare) or name != without_solution_mark(name) or name != without_starter_mark(name)
    )


def is_among_tests(name: str) -> bool:
    return bool(_IN_TESTS.search(name))


def test_files(files: Files, apart_from: Collection[str] = ()) -> list[str]:
    """Those that a person would take for tests of pytest, unittest or doctest."""
    names = [n for n in files if n not in apart_from and not n.endswith("conftest.py")]
    code = [n for n in names if n.endswith(".py") and _HAS_TESTS.search(text_of(files, n))]
    found = [name for name in code if _TEST_NAME.search(name) or is_among_tests(name)]
    found = found or [n for n in code if re.search(r"def test_|TestCase\)", text_of(files, n))]
    texts = (n for n in names if n.endswith((".txt", ".rst", ".md")) and _TEST_NAME.search(n))
    found += [name for name in texts if _HAS_EXAMPLES.search(text_of(files, name))]
    # The starter's folder, say, may hold a second copy.
    plain = [name for name in found if not is_marked(posixpath.dirname(name) + "/")]
    return plain or found


def looks_like_tests(files: Files) -> dict[str, str]:
    """Every file that may hold tests, with what they are worth as far as its text says."""
    found = {}
    for name in files:
        text = text_of(files, name) if name.endswith((".py", ".ipynb", ".txt", ".rst")) else ""
        kinds = (
            kind
            for (ending, words), kind in _OTHER_GRADERS.items()
            if name.endswith(ending) and re.search(words, text)
        )
        tests = (
            len(re.findall(r"(?m)^[ \t]*(?:async )?def test", text)) if name[-3:] == ".py" else 0
        )
        is_named = _TEST_NAME.search(name) or (is_among_tests(name) and name.endswith(".py"))
        weights = re.findall(
            r"""(?:@weight\(|@partial_credit\(|['"]points['"]: *)([\d.]*\d)""", text
        )
        points = f" worth {sum(map(float, weights)):g} points" if weights else ""
        if kind := next(kinds, ""):
            found[name] = f"{kind}{points}"
        elif tests and (
            is_named or "TestCase" in text or re.search(r"(?m)^def test_\w*\(\)", text)
        ):
            found[name] = plural(tests, "test") + points
        elif is_named and re.search(r"(?m)^(assert |[ \t]*>>> )", text):
            found[name] = "assertions or examples"
    return found


def suite_in(files: Files, tests: list[str]) -> Adopted:
    """The runner of these tests, with its settings, and where it is most likely started."""
    texts = [text_of(files, name) for name in tests]
    is_weighted = any(_WEIGHTS.search(text) for text in texts)
    is_weighted &= any(b"gradescope_utils" in files[name] for name in files if name[-3:] == ".py")
    settings = _settings(files, tests)
    has_cases = any("unittest" in text for text in texts)
    wants_pytest = any(name.endswith("conftest.py") for name in files) or bool(settings)
    wants_pytest |= any(_FOR_PYTEST.search(text) or "unittest" not in text for text in texts)
    needs_unittest = is_weighted and not any("import pytest" in text for text in texts)
    needs_unittest |= any("def load_tests" in text for text in texts)
    runner: Runner = "unittest" if has_cases and (needs_unittest or not wants_pytest) else "pytest"
    start = posixpath.dirname(settings)
    told = None
    if runner == "unittest":
        settings, tests = "", [name for name in tests if name[-3:] == ".py"]
        start, tests = (told := _discovered(files, tests)) or ("", tests)
    usual = [name for name in tests if _FOUND_UNASKED[runner].fullmatch(posixpath.basename(name))]
    if not (settings or told) and usual and usual != tests:
        return suite_in(files, usual)
    return Adopted(
        tuple(f"checks/{name}" for name in tests),
        runner=runner,
        settings=settings,
        start=start,
        points="gradescope" if is_weighted else "one_each",
    )


def _settings(files: Files, tests: list[str]) -> str:
    folder = posixpath.commonpath([posixpath.dirname(name) for name in tests] or [""])
    while True:
        for name, words in _SETTINGS.items():
            if (path := posixpath.join(folder, name)) in files and words in text_of(files, path):
                return path
        if not folder:
            return ""
        folder = posixpath.dirname(folder)


def _discovered(files: Files, tests: list[str]) -> tuple[str, list[str]] | None:
    """The folder of a script such as Gradescope's run_tests.py, and the files that it finds."""
    for script in (name for name in files if name.endswith(".py") and not is_marked(name)):
        if found := _DISCOVER.search(text_of(files, script)):
            start = posixpath.dirname(script)
            inside = found[1].removeprefix("/autograder/source").lstrip("/")
            folder = posixpath.normpath(posixpath.join(start, inside)).removeprefix(".")
            pattern = re.search(r"""['"]([^'"]*\.py)['"]""", found[2])
            chosen = [
                name
                for name in tests
                if f"/{name}".startswith(f"/{folder}/".replace("//", "/"))
                and fnmatch.fnmatch(posixpath.basename(name), pattern[1] if pattern else "test*.py")
            ]
            if chosen:
                return start, chosen
    return None
