"""The load that all graders run. The peers' tests are made from our exercise, its one source.

That exercise is `poker_load`, in `benchmarks/course/`.
"""

import ast
import sys
from pathlib import Path

from grader.course.course import Course

COURSE = Course.open(Path(__file__).with_name("course"))
EXERCISE = COURSE.exercise("poker_load")


def small_cases() -> list[tuple[str, object]]:
    """The source and the expected value of each `student.expect` in the public checks."""
    tree = ast.parse((EXERCISE.folder / "checks/test_public.py").read_bytes())
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
    expects = (call.args for call in calls if ast.unparse(call.func) == "student.expect")
    return [(ast.literal_eval(source), ast.literal_eval(value)) for source, value in expects]


def write_hands(path: Path, full: bool = False) -> None:
    """The 10,000 hands, or the million, as plain text."""
    data = COURSE.dataset("hands").load(None, full)
    rows = zip(data.hands, data.categories, strict=True)
    path.write_text("".join(f"{hand} {category}\n" for hand, category in rows), encoding="utf-8")


def hands_loop(path: Path) -> list[str]:
    """Lines that read each hand in `path`, build it, and compare its category with the label."""
    return [
        f"with open({str(path)!r}, encoding='utf-8') as lines:",
        "    for line in lines:",
        "        assert int(PokerHand(line[:14].split())) == int(line[15]), line",
    ]


def test_bodies(hands: Path) -> list[list[str]]:
    """The lines of each of the 41 tests."""
    small = [[f"assert ({source}) == {value!r}"] for source, value in small_cases()]
    return [*small, hands_loop(hands)]


def bare(bodies: list[list[str]]) -> list[str]:
    """A command that runs these lines with no grader, in a function, where Python is fastest."""
    lines = [f"    {line}" for body in bodies for line in body]
    source = "\n".join(["from poker_hand import PokerHand", "def main():", *lines, "main()"])
    return [sys.executable, "-c", source]
