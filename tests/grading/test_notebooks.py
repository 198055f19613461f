"""A notebook that is right in Jupyter gets full marks, and a wrong one is told its cell."""

import json
import subprocess
import sys

import pytest
from adopting import adopted, failed  # noqa: F401

from grader.base.errors import Refused
from grader.course.notebook.converting import as_python

TO_F = "def to_f(c):\n    return c * 9 / 5 + 32\n"
BY_FACTOR = "def to_f(c):\n    return c * FACTOR + 32\n"
TESTS = """
    import pytest
    from temps import *

    @pytest.mark.parametrize("c,f", [(0, 32), (100, 212), (-40, -40)])
    def test_to_f(c, f):
        assert to_f(c) == pytest.approx(f)
"""


def notebook(*cells):
    code = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    listed = [code | {"source": cell} for cell in cells]
    return json.dumps(
        {"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": listed}
    ).encode()


@pytest.fixture(scope="module")
def run(adopted):
    grade = adopted({"temps.py": TO_F, "test_temps.py": TESTS}, locate=True, mutants=False)
    return lambda *cells: grade.upload({"hw.ipynb": notebook(*cells)})


PLOTS = """%matplotlib inline
import matplotlib.pyplot as plt, seaborn as sns
from tqdm.auto import tqdm
plt.rcParams["figure.figsize"] = (4, 3)
def to_f(c):
    figure, (left, middle, right) = plt.subplots(1, 3)
    line, = left.plot([c])
    for bar in right.bar([1], [2]):
        pass
    plt.show()
    return c * 9 / 5 + sum(tqdm([30, 2], desc="adding"))
"""
AWAITS = """import asyncio
async def nine():
    yield 9
task = asyncio.create_task(asyncio.sleep(0, 5))
async for top in nine():
    FACTOR = top / await task
"""
QUIET = {
    "display": ["display('start')\ndef to_f(c):\n    display(c)\n    return c * 9 / 5 + 32"],
    "IPython": [
        "from IPython.display import HTML, display\nimport IPython.display as d\n"
        "display(HTML('<b>'))\nd.clear_output()\nget_ipython().system('ls')\n" + TO_F
    ],
    "widgets": ["from ipywidgets import interact\n@interact(c=(0, 9))\n" + TO_F],
    "time": ["%time A = 9\nB = %time 5\nif A:\n    %time FACTOR = A / \\\n B", BY_FACTOR],
    "cell magics": ["\n#@title Go\n%%capture --no-stderr\n%%time\n%prun -s time A = 1\n" + TO_F],
    "timeit": [TO_F + "%timeit -n 9 to_f(1)", "%%timeit\nto_f = None", "%%HTML\n<b>it's</b>"],
    "writefile": [
        "%%writefile temps.py\nFACTOR = 0",
        "%%writefile temps-2.py\nFACTOR = 1",
        "%%writefile temps.py\nFACTOR = 9 / 5",
        "%%writefile -a temps.py\n" + BY_FACTOR,
        "import temps\nfrom temps import *\n!python temps.py",
    ],
    "written helpers": [
        "%%writefile /content/nine.txt\n9",
        "%%file helper.py\nFACTOR = int(open('nine.txt').read()) / 5",
        "%run helper.py\n" + BY_FACTOR,
    ],
    "await": [AWAITS + BY_FACTOR],
    "indented": ["  def to_f(c):\n      return c * FACTOR + 32", " A = 9\nFACTOR = A / 5"],
    "future": ["A = 1", "from __future__ import annotations\n" + TO_F.replace("(c)", "(c: Later)")],
    "global": ["FACTOR = 1", "global FACTOR\nFACTOR = 9 / 5\n" + BY_FACTOR],
    "help": ["len?\n??len\nstr.*find*?\n%time?\n" + TO_F + "to_f??", "%%time?", "?"],
    "prompts": [">>> def to_f(c):\n...     return c * FACTOR + 32", "In [1]: FACTOR = 9 / 5"],
    "not magics": ['A = """\n%time !\n!ls"""\nFACTOR = (len(A) + 9\n%100) % 12 / 5\n' + BY_FACTOR],
    "plots": [PLOTS],
    "otter": [
        "# Initialize Otter\nimport otter\ngrader = otter.Notebook('hw.ipynb')",
        TO_F + "grader.check('q1')",
        "grader.check_all()\ngrader.export(pdf=False, run_tests=True)",
    ],
}


@pytest.mark.parametrize("form", QUIET)
def test_right_in_jupyter_is_right_here_without_a_word(run, form):
    result = run(*QUIET[form])
    assert not failed(result) and not result.attention
    assert result.notes == ("The code cells of hw.ipynb were graded as temps.py.",)


def test_a_command_is_skipped_alone(run):
    commands = "pip install x\n!echo it's \\\n  1st (\nfiles = !ls\nfor f in files:\n    !rm {f}\n"
    result = run(commands + TO_F, "%%bash\nto_f=1", "%%writefile ../x.py\n")
    assert not failed(result)
    assert result.notes[1:] == (
        "Commands that cannot run here were skipped: hw.ipynb, cell 1, line 1; cell 1, line 2; "
        "cell 1, line 4; cell 1, line 6; cell 2, line 1; cell 3, line 1.",
    )


def test_a_statement_that_fails_is_skipped_alone(run):
    colab = "from google.colab import drive\ndrive.mount('/content/drive')\n"
    data = "import absent, math\nA = 9; open('absent.csv'); B = 5\n" + "absent.plot(\n)\n" * 60
    newer = 'print(f"{ {"a": 1}["a"] }")\nname = input()\n'
    result = run(colab, data + newer + "FACTOR = math.fabs(A / B)\n" + BY_FACTOR)
    said = "\n".join(result.notes)
    assert not failed(result) and len(said) < 1500
    assert "hw.ipynb, cell 1, line 1" in said and "cell 2, line 2: FileNotFoundError" in said


@pytest.mark.slow
def test_a_statement_that_waits_too_long_is_skipped_alone(run):
    result = run("import asyncio\nawait asyncio.sleep(99)\n" + TO_F)
    assert not failed(result) and "hw.ipynb, cell 1, line 2" in result.notes[1]


BEFORE = (
    "\n\n%%time\n!pip install \\\n  x\nimport otter, asyncio\nawait asyncio.sleep(0)\nopen('no')\n"
)


@pytest.mark.parametrize(
    ("cells", "place"),
    [
        ([BEFORE + "display(1)\n" + TO_F.replace("+", "-")], (1, 11)),
        ([BY_FACTOR, BEFORE + "%time FACTOR = 9 / 4"], (2, 9)),
        (["1", "%%writefile temps.py\n" + TO_F.replace("+", "-")], (2, 3)),
        (["from helper import to_f", "%%writefile helper.py\n" + TO_F.replace("+", "-")], (2, 3)),
    ],
    ids=["function", "top level", "written", "helper"],
)
def test_the_search_finds_the_cell_and_line(run, cells, place):
    (cause,) = run(*cells).causes
    assert (cause.file, cause.cell, cause.line, cause.proved) == ("hw.ipynb", *place, True)


ODD = {
    "commands": "!ls\n" * 50_000,
    "help": "a" * 400_000 + " ?",
    "many long ones": ("a" * 1900 + " ?\n") * 200,
    "wrappers": "%time " * 300 + "1",
    "cell magics": "%%time\n" * 50_000,
    "continued": "!a \\\n" * 50_000,
    "prompts": ">>> " + '"""' * 100_001,
    "nested": "(" * 100_000,
    "long sum": "1" + "+1" * 100_000,
    "characters": "a = '\0\ud800'\n!\x0c\u2028%%",
    "unfinished": "x = 1 \\",
    "return": "return 1",
}


@pytest.mark.parametrize("form", ODD)
def test_an_odd_cell_spares_the_others(form):
    source = as_python("hw.ipynb", notebook(ODD[form], TO_F)).source
    assert "to_f" in compile(source, "hw.py", "exec").co_names


@pytest.mark.parametrize("cells", [["1"] * 5001, ["#" * 2_000_000]], ids=["cells", "code"])
def test_a_huge_notebook_is_refused(cells):
    with pytest.raises(Refused, match="too large"):
        as_python("hw.ipynb", notebook(*cells))


def test_ipython_is_not_imported_for_other_work():
    code = "import sys, grader.intake.submission; sys.exit('IPython' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_statement_that_fails_is_not_blamed_on_the_line_that_needs_it(run):
    result = run(BY_FACTOR, "FACTOR = 9 / fiv")
    assert [(cause.place, cause.proved) for cause in result.causes] == [("stop", False)]
    assert "cell 2, line 1" in result.notes[1]
