"""A small notebook exercise, and notebooks as Jupyter saves them."""

import base64
import json
import struct
import zlib

from adopting import adopt_quickly, encoded

from grader.author.build import write_starter
from grader.base.files import write_file, write_tree
from grader.course.course import Course

RIGHT = "def to_f(c):\n    scaled = c * FACTOR\n    return scaled + FREEZING_POINT\n"
STUB = "def to_f(c):\n    raise NotImplementedError\n"
CONSTANTS = "%matplotlib inline\nFACTOR = 9 / 5\nFREEZING_POINT = 32"
TESTS = """
    from hw import to_f

    def test_freezing():
        assert to_f(0) == 32

    def test_boiling():
        assert to_f(100) == 212
"""


def text(source, **more):
    return {"cell_type": "markdown", "metadata": {}, "source": source.splitlines(True), **more}


def code(source, *outputs):
    cell = {"cell_type": "code", "execution_count": None, "outputs": list(outputs)}
    return text(source) | cell


def notebook(*cells):
    cells = [code(cell) if isinstance(cell, str) else cell for cell in cells]
    document = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    return json.dumps(document, indent=1, ensure_ascii=False).encode()


def work(solution=RIGHT, answer="Your answer here.", *more):
    """The solution is cell 3, and the written answer cell 4."""
    return notebook(text("# Temperatures"), CONSTANTS, solution, text(answer), *more)


STARTER = work(STUB)


def notebook_course(folder):
    """A course whose one exercise, `task`, has a notebook as its starter and public tests."""
    source, course = folder / "source", folder / "course"
    solution = CONSTANTS.partition("\n")[2] + "\n" + RIGHT
    write_tree(source, encoded({"hw.py": solution, "test_hw.py": TESTS}))
    manifest = (
        adopt_quickly(course, "task", source, mutants=False).exercise.folder / "exercise.toml"
    )
    public = b'public_checks = ["checks/test_hw.py"]'
    write_file(manifest, manifest.read_bytes().replace(b"public_checks = []", public))
    write_file(course / "starter/task/hw.ipynb", STARTER)
    write_starter(Course.open(course).exercise("task"))
    return course


def png(width=240, height=120):
    """A picture with a diagonal line."""

    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    rows = (b"\0" + bytes(255 * (x // 2 != y) for x in range(240)) for y in range(119, -1, -1))
    head = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0))
    parts = head + chunk(b"IDAT", zlib.compress(b"".join(rows))) + chunk(b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + parts


def shown(**data):
    """A saved output. `image_png` stands for "image/png"."""
    data = {kind.replace("_", "/"): value for kind, value in data.items()}
    return {"output_type": "display_data", "metadata": {}, "data": data}


def printed(words):
    return {"output_type": "stream", "name": "stdout", "text": words.splitlines(True)}


def encoded_png(*size):
    return base64.b64encode(png(*size)).decode()
