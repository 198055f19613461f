"""Getting the solution's answers, and making sure that they are the same each time.

Only the instructor's own code is run this way, in a copy of the folder, so there is no sandbox.
"""

import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import msgspec
from msgspec.structs import replace

from grader.author.examples.answer_main import CHANGES, Answer, Order
from grader.author.examples.reading import Example, fault, one_call_each
from grader.author.examples.solution import Solution
from grader.base.errors import GraderError
from grader.base.files import write_tree
from grader.base.installation import PACKAGE

MOST_SECONDS = 20.0
_OTHER_SEEDS = (1, 2, 3, 4)  # a set of two texts has only two orders
_START = (
    "import sys; home = sys.argv.pop(); sys.path[:] = [home, *filter(None, sys.path)]; "
    "import grader; del sys.path[0]; from grader.author.examples.answer_main import main; main()"
)


@dataclass(frozen=True)
class Answered:
    examples: list[Example]
    answers: dict[int, Answer]  # by line
    has_state: bool  # whether the solution remembers something from one call to the next


def answered(solution: Solution, paragraphs: list[Example]) -> Answered:
    examples = one_call_each(paragraphs)
    answers = _run(solution, examples)
    has_state = _run(solution, examples, is_fresh=False) != answers
    if has_state:
        examples, answers = paragraphs, _run(solution, paragraphs)
    steps = [step for example in examples for step in example.steps]
    for step in steps:
        if problem := answers[step.line].problem:
            raise fault(step, problem)
    for seed in _OTHER_SEEDS:
        again = _run(solution, examples, seed)
        for step in steps:
            if (first := answers[step.line]) != (second := again.get(step.line, first)):
                raise fault(step, CHANGES.format(first, "an error" if second.problem else second))
    return Answered(examples, answers, has_state)


def _run(
    solution: Solution, examples: list[Example], seed: int = 0, is_fresh: bool = True
) -> dict[int, Answer]:
    imports = [[line for _, line in solution.uses(example).values()] for example in examples]
    roots = sorted(set(map(solution.root, solution.sources)))
    order = Order(examples, imports, roots, MOST_SECONDS, is_fresh)
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("GRADER_", "PYTHONOPT"))}
    environment |= {"PYTHONHASHSEED": str(seed), "PYTHONUTF8": "1", "MPLBACKEND": "Agg"}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        home = Path(temporary).resolve()
        write_tree(home / "solution", solution.files)
        with (home / "errors").open("wb") as errors:
            subprocess.run(
                [sys.executable, "-c", _START, str(PACKAGE.parent)],
                input=msgspec.json.encode(replace(order, is_later=seed == _OTHER_SEEDS[-1])),
                stdout=subprocess.DEVNULL,
                stderr=errors,
                cwd=home / "solution",
                env=environment,
            )
        if (home / "answers.json").is_file():
            return msgspec.json.decode((home / "answers.json").read_bytes(), type=dict[int, Answer])
        said = (home / "errors").read_text(encoding="utf-8", errors="replace")
        if not (home / "line").is_file():
            raise GraderError(f"The solution could not be run, so nothing was made:\n{said[-1500:]}")
        line = int((home / "line").read_text(encoding="utf-8"))
    what = f"had not ended after {MOST_SECONDS:g} s" if "Timeout (" in said else "stops Python itself"
    raise fault(
        next(step for example in examples for step in example.steps if step.line == line),
        f"Your solution {what}. Correct it, or use a smaller example.",
    )
