"""`grader start`, `check` and `hint`, through the real command line."""

import json
import shutil
import subprocess
import sys

import pytest
import toy
from guides import follow

from grader.base.errors import UserError
from grader.practice import hints
from grader.practice.folder import StudentFolder
from grader.scores.result import CheckResult

AREA_WRONG = toy.RIGHT.replace("return width * height", "return width + height")
UNTIDY = "import os\nimport re\nimport sys\nimport json\nimport abc\n" + toy.RIGHT
CHECK = CheckResult("test_a", "A", "C", "failed", 0, 1, hints=("one", "two", "three"))


def save(folder, source, name="shapes.py"):
    (folder / name).write_text(source, encoding="utf-8")


def words(done):
    return " ".join(done.stdout.split())


def test_start_keeps_work_and_restores_what_is_missing(cli, work, built_toy_course):
    save(work, "my work")
    (work / "README.md").unlink()
    done = cli("start", "shapes", "--course", built_toy_course, cwd=work)
    assert "Copied 1 file " in done.stdout and "Kept your own shapes.py." in done.stdout
    assert (work / "shapes.py").read_text(encoding="utf-8") == "my work"
    assert (work / "README.md").read_text(encoding="utf-8") == "# Shapes\n"


def test_start_does_not_mix_two_exercises(cli, work):
    done = cli("start", "bet", work)
    assert done.returncode == 2 and "holds your work on shapes" in done.stderr
    assert not (work / "bet.py").exists()


def test_a_failure_shows_the_call_and_a_hint_command_that_works(cli, work):
    save(work, AREA_WRONG)
    done = cli("check", work)
    assert done.returncode == 1
    assert ">>> area(2, 3), area(4, 5) expected (6, 20) got (5, 9)" in words(done)
    assert "0 of 1 public checks passed" in done.stdout and "Count the" not in done.stdout
    command = done.stdout.partition("Ask for a hint: ")[2]
    hinted = subprocess.run(command, shell=True, capture_output=True, encoding="utf-8")
    assert "(1 of 2) Count the squares." in hinted.stdout and "Multiply" not in hinted.stdout
    again = cli("hint", cwd=work)
    assert "(2 of 2) Multiply the sides." in again.stdout and "line that is wrong" in again.stdout
    assert "return width + height" not in done.stdout + hinted.stdout + again.stdout
    last = cli("hint", cwd=work)
    assert ">   10 | return width + height" in last.stdout and "width * height" not in last.stdout


def test_passing_is_not_taken_for_the_grade(cli, work):
    save(work, toy.WRONG)  # it fails only the hidden check
    done = cli("check", cwd=work)
    assert done.returncode == 0
    assert "public checks passed" in done.stdout
    assert "4 of the 10 points remain unchecked" in words(done)


def test_style_costs_what_grading_charges(cli, toy_course, tmp_path):
    save(toy_course, '[style]\nfree_findings = 1\nignore = ["N"]\n', "course.toml")
    cli("start", "shapes", tmp_path, "--course", toy_course)
    save(tmp_path, UNTIDY)
    checked = json.loads(cli("check", tmp_path, "--json").stdout)
    graded = json.loads(cli("grade", "shapes", tmp_path, "--json", "--course", toy_course).stdout)
    assert checked["style"] == graded["style"] and len(checked["style"]) == 5
    assert (checked["style_percent"], graded["score"]) == (13, 8.7)
    assert (checked["passed"], checked["next"], checked["unchecked_points"]) == (True, None, 4)


def test_input_at_the_top_reads_the_same_in_check_pytest_and_grade(cli, work, built_toy_course):
    save(work, toy.RIGHT + "input('Sides: ')\n")
    line = f"shapes.py, line {toy.RIGHT.count(chr(10)) + 1}"
    tested = subprocess.run(
        [sys.executable, "-m", "pytest"], cwd=work, capture_output=True, encoding="utf-8"
    )
    for done in (
        cli("check", work),
        tested,
        cli("grade", "shapes", work, "--course", built_toy_course),
    ):
        assert done.returncode == 0
        assert line in done.stdout and 'if __name__ == "__main__":' in words(done)
    assert "4 of the 10 points remain unchecked" in tested.stdout


def test_a_loose_file_gets_the_public_checks_of_its_exercise(cli, tmp_path, built_toy_course):
    save(tmp_path, toy.WRONG, "Shapes (1).py")
    found = json.loads(cli("check", tmp_path, "--json", "--course", built_toy_course).stdout)
    assert [(check["id"], check["status"]) for check in found["checks"]] == [
        ("test_area", "passed")
    ]
    assert found["notes"] == ["Shapes (1).py was graded as shapes.py."]


def test_broken_checks_are_not_blamed_on_the_solution(cli, work):
    save(work, "def (", "checks/test_public.py")
    done = cli("check", work)
    assert done.returncode == 1 and "copy it from the starter again" in done.stderr
    assert "Traceback (most" not in done.stderr.partition("cannot be loaded")[0]


def test_the_folder_is_found_from_near_by(work, built_toy_course, tmp_path_factory):
    for path in (work, work / "shapes.py", work / "README.md", work / "checks", work.parent):
        assert StudentFolder.find(path, built_toy_course) == StudentFolder(
            work, work, None, built_toy_course
        )
    shutil.copytree(work, work.with_name("other"))
    with pytest.raises(UserError, match="several exercises here"):
        StudentFolder.find(work.parent, built_toy_course)
    with pytest.raises(UserError, match="There is no exercise in"):
        StudentFolder.find(tmp_path_factory.mktemp("empty"), built_toy_course)


def test_a_named_file_is_checked_with_its_helpers_only(work):
    save(work, "from sides import twice\n" + toy.RIGHT, "second_try.py")
    save(work, "import deeper\ntwice = 2\n", "sides.py")
    for name in ("deeper.py", "unrelated.py"):
        save(work, "x = 1\n", name)
    place = StudentFolder.find(work / "second_try.py")
    files = place.submission(place.exercise()).files
    assert sorted(files) == ["deeper.py", "shapes.py", "sides.py"]
    assert files["shapes.py"].startswith(b"from sides")


def test_a_version_in_a_subfolder_is_checked_when_it_is_named(work):
    (work / "old").mkdir()
    save(work, toy.WRONG, "old/shapes.py")
    for path in (work / "old", work / "old" / "shapes.py"):
        place = StudentFolder.find(path)
        assert place.submission(place.exercise()).files["shapes.py"].decode() == toy.WRONG


def test_an_older_copy_is_a_warning(work):
    save(work, toy.RIGHT)
    save(work, toy.WRONG, "shapes copy.py")
    place = StudentFolder.find(work)
    submission = place.submission(place.exercise())
    assert submission.files["shapes.py"].decode() == toy.RIGHT
    assert "could not be handed in: Several different files" in submission.notes[0]


def test_edited_given_code_is_a_warning_but_line_ends_are_not(cli, tmp_path):
    cli("start", "bet", tmp_path)
    place, given = StudentFolder.find(tmp_path), tmp_path / "outcome.py"
    given.write_bytes(given.read_bytes().replace(b"\n", b"\r\n"))
    assert place.submission(place.exercise()).notes == ()
    given.write_bytes(given.read_bytes() + b"EXTRA = 1\n")
    [note] = place.submission(place.exercise()).notes
    assert note.startswith("You have changed outcome.py. Grading uses the original")
    given.unlink()
    [note] = place.submission(place.exercise()).notes
    assert note.startswith("outcome.py is missing")


@pytest.mark.parametrize(
    "stored", [b"", b"\xff{", b"[]", b'{"format": 1, "shown": {"e/test_a": "x"}}']
)
def test_hints_grow_and_start_again_after_damage(tmp_path, stored):
    (tmp_path / hints.FILE).write_bytes(stored)
    steps = [hints.ask_for_help(tmp_path, "e", CHECK) for _ in range(5)]
    assert [len(step.hints) for step in steps] == [1, 2, 3, 3, 3]
    assert [step.line for step in steps] == [False, False, False, True, True]
    assert hints.help_given(tmp_path, "other", CHECK).hints == ()


def test_hints_from_a_later_release_are_refused(tmp_path):
    (tmp_path / hints.FILE).write_bytes(b'{"format": 2, "shown": []}')
    with pytest.raises(UserError, match="later release"):
        hints.ask_for_help(tmp_path, "e", CHECK)


def test_where_nothing_can_be_written_all_hints_come_at_once(tmp_path):
    (tmp_path / hints.FILE).mkdir()  # stops root too, unlike permissions
    assert hints.ask_for_help(tmp_path, "e", CHECK) == hints.Help(CHECK.hints, 3, line=True)


def test_the_students_guide(cli, tmp_path):
    def on_the_starter(*arguments, cwd):
        done = cli(*arguments, cwd=cwd)
        done.returncode -= arguments == ("check",)  # which has to exit with 1
        return done

    follow("docs/students.md", on_the_starter, tmp_path)
    assert (tmp_path / "poker_hand" / hints.FILE).is_file()


@pytest.mark.parametrize("program", ["env/bin/python -m grader", "env/bin/grader"])
def test_start_prints_commands_that_work_from_a_venv_nearby(tmp_path, built_toy_course, program):
    (tmp_path / "env").symlink_to(sys.prefix)

    def shell(command):
        options = {"cwd": tmp_path, "env": {"PATH": "/nowhere"}, "encoding": "utf-8"}
        return subprocess.run(command, shell=True, capture_output=True, **options).stdout

    printed = shell(f"{program} start shapes --course {built_toy_course}")
    assert "0 of 1 public checks passed" in shell(" && ".join(printed.splitlines()[-2:]))
