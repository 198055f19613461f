"""The examples in the first two exercises' handouts, references and given code are true."""

import subprocess
import sys
from pathlib import Path

import pytest

SOLUTIONS = Path(__file__).parents[2] / "solutions"

# A closing fence would be read as expected output.
RUN_EXAMPLES = """
import doctest, importlib, pathlib, sys
handout = pathlib.Path("README.md").read_text(encoding="utf-8").replace("```", "")
tests = [doctest.DocTestParser().get_doctest(handout, {}, "handout", "README.md", 0)]
for name in sys.argv[1:]:
    tests += doctest.DocTestFinder().find(importlib.import_module(name))
runner = doctest.DocTestRunner()
for test in tests:
    runner.run(test)
print(runner.failures, runner.tries)
"""


@pytest.mark.parametrize(
    "exercise, modules",
    [
        ("bet", ["bet", "outcome"]),
        ("craps_player", ["craps_player", "craps.bet", "craps.dice", "craps.table"]),
    ],
)
def test_examples(exercise, modules):
    output = subprocess.check_output(
        [sys.executable, "-B", "-c", RUN_EXAMPLES, *modules],
        cwd=SOLUTIONS / exercise,
        encoding="utf-8",
    )
    failures, tried = map(int, output.splitlines()[-1].split())
    assert failures == 0 and tried > 20, output
