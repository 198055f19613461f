"""Recognising an assignment for another grader, which is more than only a solution."""

import re
from pathlib import Path

from grader.author.suites.recognising import Files, text_of

_SIGNS = (  # the grader, the end of a file's name, and words in it
    ("otter", r"otter_config\.json|\.otter|autograder[^/]*\.zip", ""),
    (
        "otter",
        r"\.(py|ipynb)",
        r"OK_FORMAT|\b(import|from) otter\b|# (ASSIGNMENT CONFIG|BEGIN TESTS)",
    ),
    ("nbgrader", r"nbgrader_config\.py", ""),
    ("nbgrader", r"\.ipynb", r'"nbgrader":\s*\{|BEGIN HIDDEN TESTS'),
    ("ok", r"\.ok", ""),
    ("ok or otter", r"\.py", r"""(?ms)^test\s*=\s*\{.*['"](suites|points)['"]"""),
    ("ok", r"\.ipynb", r"client\.api\.notebook"),
    ("check50", r"\.py", r"(?m)^\s*(import|from) check50\b"),
    ("check50", r"\.cs50\.ya?ml", ""),
)


def other_format(source: Path | None, files: Files) -> tuple[str, str] | None:
    """The grader, and the file that shows it. `files` lacks the hidden ones of `source`."""
    hidden = (
        [p.relative_to(source).as_posix() for p in source.rglob(".cs50.y*ml")] if source else []
    )
    for grader, ending, words in _SIGNS:
        for name in (*files, *hidden):
            if re.search(f"({ending})$", name) and (
                not words or re.search(words, text_of(files, name))
            ):
                return grader, name
    return None
