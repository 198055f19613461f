"""Telling what the files beside an assignment are for."""

import posixpath
import re
from collections.abc import Collection, Iterable, Sequence

from grader.author.importers.draft import Files, Test
from grader.author.suites.recognising import (
    is_marked,
    text_of,
    without_solution_mark,
    without_starter_mark,
)
from grader.author.suites.surveying import imported_files
from grader.base.errors import UserError
from grader.base.ipynb import is_ipynb
from grader.text import listed

_TO_LOOK_AT = re.compile(r"(?i)\.(png|jpe?g|gif|svg|pdf|html?|md|docx|mp4|css|js|ico)$")
_OF_GRADERS = re.compile(
    r"(?i)(^|/)(\.|(github|submitted|autograded|feedback|dist|autograder|student|source)/)"
    r"|(^|/)(ok|gradebook\.db|(nbgrader|otter|assign)_config\.\w+|autotests\.yml|environment\.yml)$"
    r"|\.(ok|otter)$|autograder[^/]*\.zip$"
)


def below(files: Files, folder: str) -> dict[str, bytes]:
    """By their names inside that folder."""
    start = f"{folder}/" if folder else ""
    return {n.removeprefix(start): data for n, data in files.items() if n.startswith(start)}


def support_files(files: Files, apart_from: Collection[str] = ()) -> dict[str, bytes]:
    """Those that students get beside their work: no solution, notebook or grader's own file."""
    return {
        name: data
        for name, data in files.items()
        if not (name in apart_from or is_ipynb(name) or is_marked(name) or _OF_GRADERS.search(name))
    }


def code_in_use(solution: Files, tests: Sequence[Test], given: Files) -> str:
    """The text of the solution and the tests, and of the given modules that those import."""
    files = {**solution, **{name: data for test in tests for name, data in test.files.items()}}
    used = {n: text_of(files, n) for n in files if n.endswith(".py") or n.startswith("cases/")}
    for name in (waiting := [*used]):
        for other in imported_files(name, used[name], [n for n in given if n not in used]):
            used[other] = text_of(given, other)
            waiting.append(other)
    return "\n".join(used.values())


def only_to_look_at(files: Files, code: str) -> dict[str, bytes]:
    """Pictures and documents that no code names. They need not be copied for each student."""

    def is_named(name: str) -> bool:
        words = {posixpath.basename(name), *name.split("/")[:-1], f"*{posixpath.splitext(name)[1]}"}
        is_put_together = re.search(
            rf"""[}}'"]{re.escape(posixpath.splitext(name)[1])}['"]""", code
        )
        return bool(is_put_together) or any(word in code for word in words)

    return {n: data for n, data in files.items() if _TO_LOOK_AT.search(n) and not is_named(n)}


def versions(files: Files, name: str) -> tuple[bytes | None, bytes | None]:
    """The instructor's solution of a file and the starter, as far as the folder has them."""

    def twin(unmarked: Iterable[tuple[str, str]]) -> bytes | None:
        found = (n for n, plain in unmarked if n != plain and plain == as_code(name))
        return next((files[others[n]] for n in found), None)

    others = {as_code(n): n for n in files if is_ipynb(n) == is_ipynb(name)}
    solution = twin((n, without_solution_mark(n)) for n in others)
    starter = twin((n, without_starter_mark(n)) for n in others)
    plain = files.get(name)
    return (plain, starter) if solution is None else (solution, starter or plain)


def as_code(name: str) -> str:
    """The Python file that a notebook is graded as."""
    return re.sub(r"(?i)\.ipynb$", ".py", name)


def the_one(names: Sequence[str], submit: Sequence[str], what: str) -> str:
    """`--submit` chooses among several."""
    wanted = {posixpath.basename(name) for name in submit}
    chosen = [n for n in names if as_code(n) in submit]
    chosen = chosen or [n for n in names if posixpath.basename(as_code(n)) in wanted] or [*names]
    if len(chosen) > 1:
        raise UserError(
            f"That folder has several {what}: {listed(chosen)}. Adopt one at a time: name it with "
            "--submit FILE, or give its own folder with --from."
        )
    return chosen[0]
