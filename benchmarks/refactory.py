"""The Refactory data set (Hu and others, ASE 2019) as a course, with its students' programs.

It is `data.zip` of `githubhuyang/refactory` at f05583a5. Each example becomes a check, with no
known mistakes.
"""

import ast
import json
from collections.abc import Sequence
from pathlib import Path

from grader.base.files import write_tree
from grader.course import Course
from grader.course.exercise import Exercise

FILE = "task.py"
_CHECK = """

@check(points=1)
def test_{number}(student):
    {call!r}
    student.expect({call!r}, {expected})
"""


def write_exercise(
    question: Path, course: Path, forbid: Sequence[str] = (), correct: Sequence[bytes] = ()
) -> Exercise:
    """Each of the question's examples is one check. There is no known mistake."""
    reference = _read(question / "code/reference/reference.py")
    checks = [
        _CHECK.format(
            number=path.stem[-3:],
            call=_read(path).strip(),
            expected=_read(path.with_name(path.name.replace("input", "output"))).strip(),
        )
        for path in sorted(question.glob("ans/input_*.txt"))
    ]
    functions = [node.name for node in ast.parse(reference).body]
    prelude = _read(path) if (path := question / "code/global.py").exists() else ""
    constants = [n.targets[0].id for n in ast.parse(prelude).body if isinstance(n, ast.Assign)]
    manifest = f"""
        title = "{question.name}"
        submit = ["{FILE}"]
        given = ["prelude.py"]
        imports = {json.dumps([f"from prelude import {name}" for name in constants])}
        forbid = {json.dumps(forbid)}
        categories.All = {len(checks)}
        starter."{FILE}".stubs = {json.dumps(functions)}
        limits.call_seconds = 0.3
    """
    files = {
        "exercise.toml": manifest,
        FILE: reference,
        "prelude.py": prelude,
        "checks/test_public.py": "from grader import check\n" + "".join(checks),
    }
    others = {f"correct/class-{number}/{FILE}": data for number, data in enumerate(correct, 1)}
    folder = course / "solutions" / question.name
    write_tree(folder, {name: text.encode() for name, text in files.items()} | others)
    return Course.open(course).exercise(question.name)


def programs(question: Path, kind: str) -> dict[str, bytes]:
    """The `correct` or the `wrong` programs. The course ran its global.py before each."""
    start = b"from prelude import *\n" if (question / "code/global.py").exists() else b""
    paths = sorted(question.glob(f"code/{kind}/*.py"))
    return {path.stem: start + path.read_bytes() for path in paths}


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8")
