"""Finding the files to hand in, and their solution, in a folder of check50's checks."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatch
from typing import NamedTuple

from grader.author.importers.check50.files import all_named_in, included_by, named_in
from grader.author.importers.check50.settings import Settings
from grader.author.importers.draft import Files
from grader.author.suites.recognising import without_solution_mark, without_starter_mark
from grader.base.errors import UserError
from grader.text import listed


class Work(NamedTuple):
    solution: Files
    starter: Files
    given: Files  # what the solution names
    used: set[str]  # by the checks
    secrets: set[str]  # of those, the copies of the solution


def work_in(others: Files, settings: Settings, code: bytes, submit: Sequence[str]) -> Work:
    """`code` is that of the checks, and `others` are the folder's other files."""
    submit = submit or _handed_in(settings, code, others)
    copies = {name: _solution_of(name, submit, others) for name in submit}
    solution = {name: others[copy] for name, copy in copies.items()}
    own = {*map(posixpath.basename, submit)}
    versions = {name for name in others if _plain_name(name) in own} | {*copies.values()}
    secrets = {name for name in versions - {*submit} if name.encode() in code}
    plain = {name: data for name, data in others.items() if name not in versions}
    named = all_named_in([*solution.values()], plain)
    given = {name: plain[name] for name in sorted(named) if not name.startswith("../")}
    used = all_named_in([code], plain | {name: others[name] for name in secrets})
    drivers = b"\n".join(others[name] for name in used if name.endswith(".py"))
    secrets |= named_in(drivers, versions - {*submit}) & {n for n in versions if "/" not in n}
    handout = {name: plain[name] for name in plain.keys() & {"README.md"}}
    return Work(solution, _starter(copies, others) | handout, given, used | secrets, secrets)


def _plain_name(name: str) -> str:
    return posixpath.basename(without_starter_mark(without_solution_mark(name)))


def _handed_in(settings: Settings, code: bytes, others: Files) -> list[str]:
    """The files that the settings ask for, or else those that the checks use and do not bring."""
    brought, there = included_by(code, others), {*map(_plain_name, others)}
    spelt = [name for name in settings.included if not re.search(r"[*?\[]", name)]
    found = [
        *settings.required,
        *(name for name in spelt if name.endswith(".py") and name in there),
    ]
    if not found:
        words = re.findall(r"(?<![\w./{}])(?:\./)?([\w-]+\.py)\b", code.decode("utf-8", "replace"))
        found = [n for n in words if n not in brought and n not in ("check50.py", "__init__.py")]
        found = [name for name in found if name in there] or found[:1]
    if not any(name.endswith(".py") for name in found):
        raise UserError(
            f"These checks are for {listed(found) if found else 'no Python file'}, and only Python "
            "can be graded here. If students hand in a Python file, name it with --submit FILE."
        )
    for name in found:  # a module that the solution imports is part of the work too
        helpers = named_in(others.get(name, b""), others) - brought - {*found}
        is_taken = [n for n in helpers if any(fnmatch(n, one) for one in settings.included or "*")]
        found += sorted(n for n in is_taken if n.endswith(".py") and "/" not in n)
    return list(dict.fromkeys(found))


def _solution_of(name: str, submit: Sequence[str], others: Files) -> str:
    marked = (n for n in others if n != without_solution_mark(n))
    found = [n for n in marked if without_solution_mark(n).removeprefix("../") == name]
    found += ["solution.py"] * (len(submit) == 1) + [name, f"../{name}"]
    if copy := next((copy for copy in found if copy in others), None):
        return copy
    raise UserError(
        f"That folder has checks for {name}, but no solution, so nothing was made. Put a {name} "
        f"that passes them in solution/{name} there, and try again. Students do not get it."
    )


def _starter(copies: Mapping[str, str], others: Files) -> dict[str, bytes]:
    found = {}
    for name, copy in copies.items():
        blanks = [n for n in others if n != name and without_starter_mark(n) == name]
        for blank in (n for n in (name, *blanks) if others.get(n, others[copy]) != others[copy]):
            found[name] = others[blank]
    return found
