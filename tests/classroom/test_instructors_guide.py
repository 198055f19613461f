import csv
import shutil

from guides import ROOT, follow


def test_the_week_runs_as_written(cli, tmp_path):
    examples = shutil.copytree(ROOT / "examples", tmp_path / "examples")
    follow("docs/instructors.md", cli, tmp_path)
    with (examples / "import.csv").open(encoding="utf-8-sig", newline="") as file:
        grades = {row["Student"]: row["Poker Hand (77005)"] for row in csv.DictReader(file)}
    assert float(grades["Allright, Ada"]) == float(grades["Zipfile, Zoë"]) == 60
    assert float(grades["Syntax, Sid"]) == 0 and "Missing, Mia" not in grades
