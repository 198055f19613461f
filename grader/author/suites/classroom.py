"""GitHub Classroom's list of commands, each with its points."""

import posixpath
import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path

from grader.author.suites.classroom_lists import Entry, read_list
from grader.author.suites.recognising import Files, text_of
from grader.course.suite import Command
from grader.judge.ordinary.shell import read_command, scripts
from grader.scores.result import exact, rounded
from grader.text import plural, shorten

WRITTEN_TESTS = "test_classroom_commands.py"
_SET_UP = re.compile(r"(sudo (-\w+ )*)?((\S*python\S* -m )?\S*pip\S* |apt|source |\. |\S* -m venv)")
_STEP = re.compile(r"""(?:'[^']*'|"[^"]*"|>&|[^&;\n])+""")  # what stands between && or ;
_HEAD = '''"""GitHub Classroom's commands that run a program, as tests."""

import re
import subprocess


def printed(command, typed):
    done = subprocess.run(command, shell=True, input=typed, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout.replace("\\r\\n", "\\n").strip()
'''
_COMPARISONS = {
    "included": "{expected!r} in {call}",
    "exact": "{call} == {expected!r}",
    "regex": "re.search({expected!r}, {call})",
}


@dataclass
class Classroom:
    file: str = ""
    commands: list[Command] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)  # by a command's name: why
    written_tests: str = ""
    start: str = ""
    notes: list[str] = field(default_factory=list)


def read_classroom(source: Path, files: Files) -> Classroom:
    """It has no commands if the folder has no such list, or if the list gives no points."""
    listing = read_list(source)
    found, entries = Classroom(listing.file), listing.entries
    found.notes += (f"Not read, since {listing.file} is: {name}" for name in listing.unread)
    has_points = any(entry.points for entry in entries)
    for number, entry in enumerate(entries, 1):
        name = " ".join(entry.name.split()) or f"Command {number}"
        if name in (*found.left_out, *(command.name for command in found.commands)):
            name = f"{name} ({number})"
        points = rounded(exact(entry.points or 0))
        if run := _as_tests(entry, number, files, found):
            found.commands.append(Command(name, points if has_points else 1, run))
        elif points:
            found.left_out[name] = (
                f"Its command, `{shorten(entry.run, 100)}`, runs neither tests nor a Python file "
                f"({plural(points, 'point')}). Mark that with a rubric."
            )
    if not has_points and not found.written_tests:
        found.commands.clear()
        if entries:
            found.notes.append(f"{found.file} gives no points, so each test has 1.")
    for number, entry in enumerate(listing.shared, len(entries) + 1):
        points = rounded(exact(entry.points or 0))
        worth = plural(points, "point") if points else "its points"
        if found.commands:
            found.left_out[f"{entry.name or 'pytest'} ({number})"] = (
                f"It shares {worth} among pytest's tests, and a command is all or nothing here. "
                "Give each test a command of its own."
            )
        else:
            found.notes.append(
                f"{found.file} shares {worth} evenly among the tests. Here each test function has "
                "1 point. For another total, set the categories' points in course.toml."
            )
    return found


def _as_tests(entry: Entry, number: int, files: Files, found: Classroom) -> tuple[str, ...]:
    steps = [
        step.strip()
        for step in _STEP.findall(entry.run.replace(".github/", "github/"))
        if step.strip()
    ]
    steps = [step for step in steps if not _SET_UP.match(step) and not step.startswith("export ")]
    folder = ""
    if steps and steps[0].startswith("cd "):
        folder = posixpath.normpath(steps.pop(0)[3:].strip("'\" ")).removeprefix(".")
    if not steps or folder.startswith(("/", ".")) or (found.commands and folder != found.start):
        return ()
    found.start = folder
    is_about_output = entry.input or entry.output
    try:
        runs = [_runner(shlex.split(step), folder, files) for step in steps]
    except ValueError:
        return ()
    if len(runs) == 1 and runs[0]:
        return runs[0]
    if all(run[:1] == ("pytest",) and len(run) == 2 for run in runs) and not is_about_output:
        return ("pytest", *(run[1] for run in runs))
    command = re.sub(r"(?<!\S)\S*python[\d.]*(?= )", "python", " && ".join(steps))
    paths = list(scripts(read_command(command, True), Path("/", folder)))
    if not paths or any(path.relative_to(path.anchor).as_posix() not in files for path in paths):
        return ()
    call = f"printed({command!r}, {entry.input or ''!r})"
    expected = (entry.output or "").replace("\r\n", "\n").strip()
    claim = _COMPARISONS[entry.comparison or "included"]
    found.written_tests = found.written_tests or _HEAD
    found.written_tests += (
        f"\n\ndef test_command_{number}():\n"
        f"    assert {claim.format(expected=expected, call=call)}\n"
    )
    return "pytest", f"{posixpath.relpath(WRITTEN_TESTS, folder or '.')}::test_command_{number}"


def _runner(words: list[str], folder: str, files: Files) -> tuple[str, ...]:
    """pytest or unittest with its arguments, if that is what the words start."""
    while words and (re.match(r"\w+=", words[0]) or words[0] in ("poetry", "pipenv", "uv", "run")):
        words = words[1:]
    if not words or any(word in ("|", "||", ">", "<") for word in words):
        return ()
    program, arguments = posixpath.basename(words[0]), words[1:]
    if re.fullmatch(r"python[\d.]*|py", program) and arguments:
        if arguments[0] == "-m" and arguments[1:]:
            program, arguments = arguments[1], arguments[2:]
        else:
            text = text_of(files, posixpath.normpath(posixpath.join(folder, arguments[0])))
            if "unittest.main(" in text:
                module = posixpath.normpath(arguments[0]).removesuffix(".py").replace("/", ".")
                names = [f"{module}.{name}" for name in arguments[1:] if name[0] != "-"]
                return "unittest", *(names or [module])
            if "pytest.main(" in text and "def test" in text:
                return "pytest", arguments[0]
    if re.fullmatch(r"py\.?test(-3)?", program):
        return "pytest", *arguments
    return ("unittest", *arguments) if program == "unittest" else ()
