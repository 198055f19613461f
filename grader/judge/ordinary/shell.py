"""As much of a shell as tests use round `python FILE`: pipes, redirections, `&&` and `||`."""

import codecs
import os
import re
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

_PYTHON = re.compile(r"(?i)(python[\d.]*|py)(\.exe)?")
_BUILT_IN = ("cd", "echo", "printf", "cat", "true")
# These only read text, so the real ones can be given what the student's code printed.
_FILTERS = ("grep", "diff", "cmp", "head", "tail", "tr", "wc", "cut", "uniq")


class Ended(NamedTuple):
    code: int
    out: str = ""
    errors: str = ""


@dataclass
class Step:
    joint: str  # what stands before it: ";", "&&", "||" or "|"
    words: list[str] = field(default_factory=list)
    redirections: dict[str, str] = field(default_factory=dict)
    script: str = ""  # the Python file that it runs. `words` are then the arguments


RunScript = Callable[[Path, list[str], str], Ended]  # with the file, its arguments and the input
RunFilter = Callable[[list[str], str], Ended]


def read_command(command: Any, is_shell: bool) -> list[Step]:
    """Empty unless it runs a Python file, and nothing else but the tools above."""
    steps = read_steps(command, is_shell)
    return steps if any(step.script for step in steps) else []


def read_steps(command: Any, is_shell: bool) -> list[Step]:
    """Empty if it runs anything but Python files and the tools above."""
    try:
        if isinstance(command, str | bytes | Path):
            steps = [*_steps(os.fsdecode(command))]
        elif is_shell:
            return read_steps(command[0], True)
        else:
            steps = [Step(";", [os.fsdecode(word) for word in command])]
        for step in steps:
            if step.words[0] not in (*_BUILT_IN, *_FILTERS):
                step.script, *step.words = _python_words(step.words)
    except (ValueError, IndexError):
        return []
    return steps


def _steps(text: str) -> Iterator[Step]:
    text = re.sub(r"2> */dev/null", "", text).replace("2>&1", "<> errors")
    splitter = shlex.shlex(text.replace("\\", "/") if os.name == "nt" else text, None, True, True)
    splitter.whitespace_split, splitter.commenters = True, ""
    step = Step(";")
    for word in (words := iter(list(splitter))):
        if word in (";", "&&", "||", "|"):
            yield step
            step = Step(word)
        elif word in ("<", ">", ">>", "<<<", "<>"):
            step.redirections[word] = next(words, "")
        elif re.fullmatch(r"[|&;<>()]+", word):
            raise ValueError(word)
        else:
            step.words.append(word)
    yield step


def _python_words(words: list[str]) -> list[str]:
    """The file and its arguments."""
    if words[0] == "timeout":
        words = words[2:]
    if os.path.basename(words[0]) == "env":
        words = words[1:]
    if _PYTHON.fullmatch(os.path.basename(words[0])):
        words = words[1:]
        while words[0] in ("-u", "-B", "-3"):
            words = words[1:]
        if words[0] == "-m":
            words = [words[1].replace(".", "/") + ".py", *words[2:]]
    if not words[0].endswith(".py"):
        raise ValueError(words[0])
    return words


def is_interactive(steps: list[Step]) -> bool:
    """Whether it is one program, with its input and output left to the test."""
    *before, last = steps
    is_alone = last.joint != "|" and all(s.words[:1] == ["cd"] and not s.script for s in before)
    return bool(last.script) and is_alone and last.redirections.keys() <= {"<>"}


def scripts(steps: list[Step], folder: Path) -> Iterator[Path]:
    for step in steps:
        if step.script:
            yield _script(folder, step)
        elif step.words[0] == "cd":
            folder /= step.words[-1]


def _script(folder: Path, step: Step) -> Path:
    path = Path(os.path.abspath(folder / step.script))
    return (
        path.with_suffix("") / "__main__.py"
        if not path.exists() and path.with_suffix("").is_dir()
        else path
    )


def run(steps: list[Step], typed: str, script: RunScript, tool: RunFilter) -> Ended:
    """In the current folder, which `cd` changes."""
    code, out, errors, piped, is_skipping = 0, "", "", "", False
    for step, after in zip(steps, [*(step.joint for step in steps[1:]), ";"], strict=True):
        if step.joint != "|":
            is_skipping = (step.joint, code == 0) in (("&&", False), ("||", True))
        if is_skipping:
            continue
        try:
            ended = _run_step(step, piped if step.joint == "|" else typed, script, tool)
        except OSError as error:
            ended = Ended(1, "", f"{error}\n")
        code, errors = ended.code, errors + ended.errors
        out, piped = (out, ended.out) if after == "|" else (out + ended.out, "")
    return Ended(code, out, errors)


def _run_step(step: Step, typed: str, script: RunScript, tool: RunFilter) -> Ended:
    places = step.redirections
    if "<" in places:
        typed = Path(places["<"]).read_text(encoding="utf-8")
    if "<<<" in places:
        typed = places["<<<"] + "\n"
    if step.script:
        ended = script(_script(Path(), step), step.words, typed)
    else:
        ended = (
            tool(step.words, typed) if step.words[0] in _FILTERS else _built_in(step.words, typed)
        )
    if "<>" in places:
        ended = Ended(ended.code, ended.out + ended.errors)
    for sign, mode in ((">", "w"), (">>", "a")):
        if sign in places:
            with open(
                places[sign].replace("/dev/null", os.devnull), mode, encoding="utf-8"
            ) as file:
                file.write(ended.out)
            ended = ended._replace(out="")
    return ended


def _built_in(words: list[str], typed: str) -> Ended:
    name, *given = words
    if name == "cd":
        os.chdir(given[-1])
    if name == "cat":
        return Ended(
            0, "".join(Path(n).read_text(encoding="utf-8") for n in given) if given else typed
        )
    if name not in ("echo", "printf"):
        return Ended(0)
    text = " ".join(word for word in given if word not in ("-e", "-n", "--"))
    text = codecs.decode(text.encode("latin-1", "backslashreplace"), "unicode_escape")
    return Ended(0, text if name == "printf" or "-n" in given else f"{text}\n")
