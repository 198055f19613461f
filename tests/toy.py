"""A tiny course, for tests of everything but the bundled exercises."""

import textwrap

RIGHT = '''"""Areas and perimeters of rectangles."""


def area(width, height):
    """The area of a rectangle.

    >>> area(2, 3), area(4, 5)
    (6, 20)
    """
    return width * height


def perimeter(width, height):
    """The length of a rectangle's outline."""
    return 2 * (width + height)
'''
WRONG = RIGHT.replace("2 * (width + height)", "width + height")

MANIFEST = """
title = "Shapes"
submit = ["shapes.py"]

[categories]
Area = 6
Perimeter = 4

[starter."shapes.py"]
stubs = ["area", "perimeter"]

[limits]
call_seconds = 0.6
import_seconds = 1
"""
PUBLIC = '''
from grader import check


@check(points=6, category="Area", hint=["Count the squares.", "Multiply the sides."])
def test_area(student):
    """The area is width times height."""
    student.doctest("area")
'''
HIDDEN = '''
from grader import Cases, check

SIDES = range(1, 200)
RIGHT = [2 * side + 14 for side in SIDES]
OUTLINES = Cases(inputs={"side": SIDES}, expect={"perimeter($side, 7)": RIGHT})


@check(points=4, category="Perimeter", hint="A rectangle has four sides.")
def test_perimeter(student):
    """The perimeter goes all the way round."""
    student.expect_all(OUTLINES)
'''
MISTAKES = """
[[mistake]]
id = "half-way"
explanation = "Your perimeter counts only two sides."
edits = [["2 * (width + height)", "width + height"]]
"""


def write_course(folder, files=None):
    """Write the course's sources, with `files` added to the exercise or replacing its own."""
    standard = {
        "exercise.toml": MANIFEST,
        "README.md": "# Shapes\n",
        "shapes.py": RIGHT,
        "checks/test_public.py": PUBLIC,
        "checks/test_hidden.py": HIDDEN,
        "mistakes.toml": MISTAKES,
    }
    for name, text in (standard | (files or {})).items():
        path = folder / "solutions" / "shapes" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text), encoding="utf-8")
    return folder
