"""Running the commands that a guide shows, so that the guide stays true."""

import re
import shlex
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def commands(page):
    """Each command in a page's `sh` and `console` blocks, with the output shown below it."""
    text = (ROOT / page).read_text(encoding="utf-8")
    found = []
    for kind, block in re.findall(r"(?ms)^```(sh|console)\n(.*?)^```", text):
        for line in block.replace("\\\n", " ").splitlines():
            if kind == "console" and not line.startswith("$ "):
                found[-1][1].append(line)
            elif words := shlex.split(line.removeprefix("$ "), comments=True):
                found.append((words, []))
    return found


def follow(page, cli, cwd):
    """Run a page's `grader` and `cd` commands in order, starting in `cwd`.

    Each must succeed and print the lines that the page shows, where `...` stands for any text.
    """
    for (program, *arguments), shown in commands(page):
        if program == "cd":
            cwd = cwd / arguments[0]
            continue
        assert program == "grader", f"{page} runs {program}: put that in a `text` block"
        done = cli(*arguments, cwd=cwd)
        assert done.returncode == 0, f"grader {shlex.join(arguments)}\n{done.stdout}{done.stderr}"
        printed = " ".join(done.stdout.replace("\\", "/").split())
        pieces = [" ".join(piece.split()) for line in shown for piece in line.split("...")]
        for piece in pieces:
            assert piece in printed, f"{page} shows {piece!r}, but the output is:\n{done.stdout}"
            printed = printed.partition(piece)[2] if piece else printed
