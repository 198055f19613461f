"""How the part `refactory` counts a repair, on an invented question in that data set's form."""

import sys
from pathlib import Path

import pytest

if sys.platform != "linux":
    pytest.skip("the benchmarks need Linux", allow_module_level=True)

from benchmarks import locating
from benchmarks.brafar import with_functions
from benchmarks.counting import FRESH_INPUTS, Rules, Verdict, fresh_calls
from benchmarks.edits import applied
from benchmarks.lab import Lab
from grader.base.files import write_tree
from grader.scores.result import Edit

RIGHT = """def top_k(numbers, k):
    best = []
    while len(best) < k:
        best.append(max(numbers))
        numbers.remove(best[-1])
    return best
"""
WRONG = RIGHT.replace("max(", "min(")
SORTING = RIGHT.replace("max(numbers)", "sorted(numbers)[-1]")


@pytest.fixture
def question(tmp_path: Path) -> Path:
    files = {
        "ans/input_001.txt": "top_k([1, 3, 2], 2)\n",
        "ans/output_001.txt": "[3, 2]\n",
        "code/global.py": "import math\n",
        "code/reference/reference.py": RIGHT,
        "code/correct/right.py": RIGHT,
        "code/wrong/passes.py": SORTING,
        "code/wrong/slip.py": WRONG.replace("\n", "\r\n"),
    }
    write_tree(folder := tmp_path / "question_5", {n: t.encode() for n, t in files.items()})
    return folder


@pytest.mark.parametrize(
    ("program", "repaired", "verdict"),
    [
        (WRONG, RIGHT, "located"),
        (WRONG.replace("    ", "\t").replace("\n", "  # why\n\n"), RIGHT, "located"),
        (SORTING.replace(")[-1]", ")[0]"), SORTING, "located"),
        (WRONG, None, "no repair"),
        (WRONG, WRONG, "fails examples"),
        (WRONG, "raise SystemExit(0)", "fails examples"),
        (WRONG, "while True: pass", "fails examples"),
        (WRONG, SORTING, "bypasses"),
        (WRONG, RIGHT.replace("< k", "< 2"), "fails fresh"),
        (WRONG, RIGHT.replace("best", "top"), "too large"),
        (WRONG + "x = 1\n" * 9, RIGHT.replace("best", "top") + "x = 1\n" * 9, "located"),
    ],
)
def test_verdicts(question: Path, program: str, repaired: str | None, verdict: Verdict) -> None:
    assert Rules.of(question).verdict(program, repaired) == verdict


@pytest.mark.parametrize("number", range(1, 6))
def test_fresh_inputs_are_seeded_and_are_not_examples(number: int) -> None:
    first, *rest = fresh_calls(number, [])
    calls = fresh_calls(number, [(first.replace(", ", ","), "")])
    assert calls[:-1] == rest and first not in calls and len(set(calls)) == FRESH_INPUTS


def test_an_edit_finds_its_line_after_earlier_edits() -> None:
    files = {"a.py": b"a\nx\nb\nx\nc\n", "data": b"\xff"}
    edits = [
        Edit("a.py", 1, "a", "a\nd\ne"),
        Edit("a.py", 4, "x", "y"),
        Edit("a.py", 3, "x\nb", "z"),
    ]
    assert applied(files, edits) == files | {"a.py": b"a\nd\ne\nz\ny\nc\n"}
    with pytest.raises(ValueError, match="does not fit"):
        applied(files, [Edit("a.py", 1, "z", "y")])


def test_what_brafar_does_not_print_is_kept() -> None:
    helper = "import math\n\ndef helper():\n    pass\n\n"
    assert with_functions(helper + WRONG, RIGHT) == helper + RIGHT.strip()


def test_our_proof_is_applied_and_counted(question: Path, tmp_path: Path) -> None:
    lab = Lab(tmp_path, tmp_path, quick=True, refactory=tmp_path)
    [outcome] = locating.ours(lab, 5, "class")
    assert (outcome.id, outcome.verdict) == ("slip", "located")
    assert list(tmp_path.glob("*/solutions/question_5/correct/class-1/task.py"))
