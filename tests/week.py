"""One invented class on the toy exercise, run through the command line."""

import csv
import json

import pytest

ROSTER = "Student ID,Name,Username\n001,Ann Able,ann\n002,Renée Bee,renee\n003,Cy Cee,cy\n"
WITH_ADDRESSES = "Student ID,Name,Username,Email,Section\n" + "".join(
    f"{row},{row.rpartition(',')[2]}@example.edu,{section}\n"
    for row, section in zip(ROSTER.splitlines()[1:], "AAB", strict=True)
)
DUE = ("--due", "2026-10-02 23:59", "--timezone", "America/Los_Angeles")


class Week:
    def __init__(self, cli, course, folder):
        self.cli, self.course, self.folder, self.out = cli, course, folder, folder / "out"
        self.write("roster.csv", ROSTER)

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text, encoding="utf-8")

    def arguments(self, path="class"):
        return [
            "batch",
            "shapes",
            path,
            "--out",
            "out",
            "--course",
            str(self.course),
            "--jobs",
            "1",
        ]

    def run(self, *arguments, code=0, env=None):
        done = self.cli(*arguments, cwd=self.folder, env=env)
        assert done.returncode == code and "Traceback" not in done.stderr, done.stdout + done.stderr
        return done.stdout + done.stderr

    def batch(self, *flags, path="class", **more):
        return self.run(*self.arguments(path), *flags, **more)

    def adjust(self, *arguments, **more):
        return self.run("adjust", "out", *arguments, **more)

    def scores(self):
        """By id, after making sure that grades.csv and the students' folders agree."""
        paths = self.out.glob("students/*/result.json")
        results = {path.parent.name: json.loads(path.read_bytes()) for path in paths}
        found = {i: r["score"] if r["status"] == "graded" else None for i, r in results.items()}
        with (self.out / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
            listed = {row["id"]: row["score"] for row in csv.DictReader(file)}
        assert listed == {i: "" if score is None else str(score) for i, score in found.items()}
        return found

    def snapshot(self):
        files = (p for p in self.out.rglob("*") if p.is_file() and p.suffix != ".lock")
        return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in files}

    def result(self, id, out="out"):
        return json.loads((self.folder / out / "students" / id / "result.json").read_bytes())

    def read(self, name):
        return (self.folder / name).read_text(encoding="utf-8-sig")

    def hand_in(self, who, text, day="10-01", folder="lms"):
        """As Blackboard names it, at noon of a day in 2026."""
        self.write(f"{folder}/Shapes_{who}_attempt_2026-{day}-12-00-00_shapes.py", text)


SETTINGS = 'timezone = "UTC"\nrosters = ["roster.csv"]\ndue.shapes = "2026-10-02"\n'


@pytest.fixture
def week(cli, toy_course, tmp_path):
    week = Week(cli, toy_course, tmp_path)
    week.write("roster.csv", WITH_ADDRESSES)
    week.write("course.toml", SETTINGS)
    return week
