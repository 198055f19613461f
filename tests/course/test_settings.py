import pytest

from grader.base.errors import UserError
from grader.course.course import Course
from grader.course.settings import load_settings
from grader.scores.rules import Rules

ZONE = 'timezone = "Europe/Berlin"\n'


def load(folder, text, encoding="utf-8"):
    (folder / "course.toml").write_text(text, encoding=encoding)
    return load_settings(folder)


def rules(settings):
    return settings.rules(Course.open().exercise("bet"))


def test_the_course_folder_comes_before_the_current_one(tmp_path, monkeypatch):
    (course := tmp_path / "course").mkdir()
    monkeypatch.chdir(tmp_path)
    assert load_settings(course).path is None and rules(load_settings()) == Rules()
    load(tmp_path, "[git]\npercent = 1")
    assert load_settings(course).git.percent == 1
    assert load(course, "[git]\npercent = 2").path == course / "course.toml"
    assert (load_settings(course).git.percent, load_settings().git.percent) == (2, 1)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_paths_are_relative_to_the_file(tmp_path, encoding):
    text = (
        "rosters = 'listes\\élèves.csv'\n[mail]\nfrom = 'Zoë <z@example.edu>'\nca_file = 'ca.pem'"
    )
    settings = load(tmp_path, text, encoding)
    assert settings.rosters == (str(tmp_path / "listes" / "élèves.csv"),)
    assert settings.mail.sender == "Zoë <z@example.edu>"
    assert settings.mail.ca_file == str(tmp_path / "ca.pem")


@pytest.mark.parametrize(
    "due", ["2026-10-02", "2026-10-02 23:59:59", "2026-10-02T21:59:59Z", '"2 Oct 2026 11:59 pm"']
)
def test_toml_dates_and_text_mean_the_same(tmp_path, due):
    found = rules(load(tmp_path, f"{ZONE}[due]\nbet = {due}"))
    assert found.describe_due() == "Due Fri 2026-10-02 23:59:59 CEST (Europe/Berlin)."


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("format = 2\nnovelty = 1", "later release"),
        ("[late]\npercent_a_day = 5", "Did you mean `percent_per_day`"),
        ("[late]\npercent_per_day = 150", "late.percent_per_day"),
        ("[style]\nmin_percent = 30", "above `style.max_percent`"),
        ('timezone = "CET"', "`timezone`.*not a named time zone"),
        (ZONE + '[due]\nbet = "01/02/2026"', "`due.bet`.*two ways"),
        (ZONE + "[due]\nbett = 2026-10-02", "Did you mean bet"),
        (ZONE + "due = 2026-10-02", r"Write a line \[due\]"),
        ("[due]\nbet = 2026-10-02", "needs a named time zone"),
        ("[due]\nbet = 2026-10-02\n" + ZONE, r"`timezone` above \[due\]"),
    ],
)
def test_mistakes_are_named(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        rules(load(tmp_path, text)).describe_due()
