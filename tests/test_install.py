"""The grader, installed away from its checkout."""

import json
import subprocess
import sys
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_grader_grades(source, tmp_path):
    def run(*command):
        return subprocess.run(command, cwd=tmp_path, check=True, stdout=subprocess.PIPE).stdout

    target = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", ROOT)
        [target] = tmp_path.glob("*.whl")
    venv.create(tmp_path / "env", with_pip=True)
    run(tmp_path / "env/bin/pip", "install", "--quiet", target)
    [course] = tmp_path.glob("env/lib/*/site-packages/grader/bundled")
    solution = course / "solutions/poker_hand/poker_hand.py"
    thief = tmp_path / "poker_hand.py"
    thief.write_text(f"exec(open({str(solution)!r}, encoding='utf-8').read())", encoding="utf-8")

    for file, score in [(solution, 60), (course / "starter/poker_hand", 0), (thief, 0)]:
        result = json.loads(run(tmp_path / "env/bin/grader", "grade", "poker_hand", file, "--json"))
        assert (result["status"], result["score"]) == ("graded", score)
    assert "PermissionError" in result["problem"]["reason"]

    run(tmp_path / "env/bin/grader", "batch", "poker_hand", ROOT / "examples/class", "--out", "out")
    results = [json.loads(path.read_bytes()) for path in tmp_path.glob("out/students/*/*.json")]
    points = {result["student"]["id"]: result["points"] for result in results}
    assert len(points) == 9 and (points["ada_allright"], points["wanda_wheelless"]) == (60, 53)
