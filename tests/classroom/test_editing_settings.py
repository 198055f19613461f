"""The site changes course.toml however it is written, or else leaves it alone."""

import itertools

import pytest
from msgspec.structs import replace

from grader.base.errors import UserError
from grader.classroom.rules.editing import edit_settings
from grader.course.settings import read_settings

KEYS = (
    "",
    "exercises.a.weight = 2\n",
    "exercises.a.rubric.X = 1\nexercises.a.rubric.Y = 1\n",
    'exercises.b.weight = 2\ntimezone = "UTC"\nexercises.b.column = "B"\n',
    "late.grace_minutes = 1\ndue.a = 2026-10-10\n",
    "late = {grace_minutes = 1}\n",
)
TABLES = (
    "",
    '[exercises.a]\nweight = 2\n[site]\ntitle = "T"\n[exercises.a.rubric]\nX = 1\n',
    "[exercises.c]\nweight = 2\n[late]\nslip_days = 3\n[exercises.d]\nweight = 1",
    '[exercises.a]\nrubric."X y" = 3\nweight = 1\n',
    "[exercises.a.limits]\ncall_seconds = 3\n",
)


@pytest.mark.parametrize("name", ["a", "week 1.2"])
@pytest.mark.parametrize("rubric", [{}, {'Clear "names"': 3, "Größe": 1.5}])
def test_only_what_is_asked_for_changes(tmp_path, name, rubric):
    path, tried = tmp_path / "course.toml", 0
    for keys, tables in itertools.product(KEYS, TABLES):
        path.write_text(f"# Mine\n{keys}{tables}", encoding="utf-8-sig", newline="\r\n")
        try:
            old = read_settings(path)
        except UserError:  # it names one table twice
            continue
        edit_settings(path, {"rubric": rubric}, under=("exercises", name))
        edit_settings(path, {"late.slip_days": 2, "timezone": "Asia/Tokyo"})
        exercises = old.exercises | {name: replace(old.of(name), rubric=rubric)}
        late = replace(old.late, slip_days=2)
        wanted = replace(old, exercises=exercises, late=late, timezone="Asia/Tokyo")
        assert read_settings(path) == wanted
        assert path.read_text(encoding="utf-8").startswith("# Mine\n")
        tried += 1
    assert tried > 15


def test_a_file_that_cannot_be_changed_safely_is_left_alone(tmp_path):
    path, text = tmp_path / "course.toml", "exercises = {b = {weight = 1}}\n"
    path.write_text(text, encoding="utf-8")
    with pytest.raises(UserError, match="Edit that file"):
        edit_settings(path, {"rubric": {"X": 1}}, under=("exercises", "a"))
    assert path.read_text(encoding="utf-8") == text
