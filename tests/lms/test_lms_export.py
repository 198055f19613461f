"""Plain CSV, and gradebooks that differ from the LMS's own only as its import needs."""

import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lms.samples import EXCEL, GRADEBOOKS, IMANI, RENEE, SAM, SAM2, TADHG, ZOE, saved

from grader.base.errors import UserError
from grader.lms.gradebook import filling
from grader.lms.gradebook.plain_csv import grades_csv
from grader.lms.roster.member import ClassMember
from grader.lms.roster.roster import read_rosters
from grader.scores.result import Adjustment, Result

SCORES = {ZOE: 63, TADHG: 48.6, SAM: 0, RENEE: 54}
CANVAS = GRADEBOOKS["canvas"].read_text(encoding="utf-8")


def fill_gradebook(path, grades, title=None, scale=False):
    return filling.fill_gradebook(path, filling.ColumnGrades(grades, title, scale))


def grade(student, score, status="graded", max_points=60, **more):
    about = {"exercise": "poker_hand", "title": "Poker hands", "student": student.person}
    numbers = {"points": score, "max_points": max_points, "score": score}
    return student, Result(status=status, **about, **numbers, **more)


def grades(**more):
    status = {SAM2: "grader_error", IMANI: "missing"}
    students = read_rosters([EXCEL]).students
    return [grade(s, SCORES.get(s.id, 0), status.get(s.id, "graded"), **more) for s in students]


def test_canvas():
    filled = fill_gradebook(GRADEBOOKS["canvas"], grades(), "77005")
    assert filled.data.decode() == (
        "Student,ID,SIS User ID,SIS Login ID,Section,Assignment 05 (77005)\n"
        ",,,,,Manual Posting\n"
        "    Points Possible,,,,,60.00\n"
        '"O\'Brellan, Tadhg",5102,00410034,tobrella,CS 20P-01,48.6\n'
        '"Quiñónez-Varr, Zoë",5101,00410021,zquinone,CS 20P-01,63\n'
        '"Tarrow, Sam",5103,00410047,starrow,CS 20P-01,0\n'
        '"van der Holk, Renée",5105,00410069,r_vanderholk,CS 20P-01,54\n'
    )
    assert (filled.written, filled.warnings, filled.unlisted) == (4, (), ())


def test_moodle_gets_the_maximum_in_place_of_extra_credit():
    lines = GRADEBOOKS["moodle"].read_bytes().splitlines(keepends=True)
    written = {1: b"48.6", 3: b"60", 4: b"0", 6: b"54"}
    rows = [lines[n].replace(b",,60.00", b",%b,60.00" % score) for n, score in written.items()]
    filled = fill_gradebook(GRADEBOOKS["moodle"], grades())
    assert filled.data == b"".join([lines[0], *rows])
    (warning,) = filled.warnings
    assert "maximum was written for: Zoë" in warning and "with 63" in warning


def test_blackboard():
    lines = GRADEBOOKS["blackboard"].read_bytes().decode("utf-16").splitlines()
    written = {0: "Assignment 05 [Total Pts: 60 Score] |550105", 1: 48.6, 3: 63, 4: 0, 6: 54}
    rows = ["\t".join([*lines[n].split("\t")[:6], f'"{cell}"\n']) for n, cell in written.items()]
    filled = fill_gradebook(GRADEBOOKS["blackboard"], grades())
    assert (filled.data, filled.warnings) == (b"\xff\xfe" + "".join(rows).encode("utf-16-le"), ())


def test_brightspace():
    filled = fill_gradebook(GRADEBOOKS["brightspace"], grades())
    assert filled.data.decode().split("\r\n") == [
        "\ufeffOrgDefinedId,Username,Assignment 05 Points Grade <Numeric MaxPoints:60>,"
        "End-of-Line Indicator",
        "#00410034,#tobrella,48.6,#",
        "#00410021,#zquinone,63,#",
        "#00410047,#starrow,0,#",
        "#00410069,#r_vanderholk,54,#",
        "",
    ]
    (warning,) = filled.warnings
    assert "Can Exceed" in warning and "Zoë" in warning


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16-be"])
def test_semicolons_decimal_commas_and_the_encoding_are_kept(tmp_path, encoding):
    text = CANVAS.replace(",", ";").replace("; ", ", ").replace(".", ",").replace("\n", "\r\n")
    wanted = fill_gradebook(GRADEBOOKS["canvas"], grades(), "77005").data.decode()
    wanted = wanted.replace(",", ";").replace("; ", ", ").replace(".", ",").replace("\n", "\r\n")
    path = saved(tmp_path, text, encoding=encoding)
    assert fill_gradebook(path, grades(), "77005").data == wanted.encode(encoding)


def test_a_translated_worksheet(tmp_path):
    head = "Identifiant,Nom,Courriel,Statut,Note,Note maximale,Ouvert,Date (remis),Date (note)\n"
    row = 'Participant7,Sam Tarrow,starrow@example.edu,Remis,{},"60,00",Oui,-,-\n'
    filled = fill_gradebook(saved(tmp_path, head + row.format("")), [grade(grades()[2][0], 1.5)])
    assert filled.data.decode() == head + row.format('"1,5"')


def test_the_column_is_chosen_only_when_nothing_else_fits(tmp_path):
    same_worth = saved(tmp_path, CANVAS.replace("50.00,60.00", "60.00,60.00"))
    with pytest.raises(UserError, match='--column.*"Assignment 04".*"Assignment 05"'):
        fill_gradebook(same_worth, grades())
    with pytest.raises(UserError, match="no column 'Assignment 0'"):
        fill_gradebook(same_worth, grades(), "Assignment 0")
    for title in ("assignment 05", "77005", "Assignment 05 (77005)"):
        assert fill_gradebook(same_worth, grades(), title).columns[0].id == "77005"
    titled = saved(tmp_path, CANVAS.replace("Assignment 04", "HW 4: Poker Hand"))
    assert fill_gradebook(titled, grades()).columns[0].id == "77004"


def test_an_empty_column_is_not_taken_for_the_exercises(tmp_path):
    alone = CANVAS.replace("Assignment 04 (77004)", "Notes")
    assert fill_gradebook(saved(tmp_path, alone), grades()).columns[0].id == "77005"
    for text in (CANVAS, *(t.replace("Assignment 05", "Midterm") for t in (CANVAS, alone))):
        with pytest.raises(UserError, match="does not show which column.*--column"):
            fill_gradebook(saved(tmp_path, text), grades())


def test_scaling_excuses_and_canvas_own_late_policy():
    zoe, tadhg, *_ = (student for student, _ in grades())
    late = (Adjustment("late", -5, ""),)
    both = [grade(zoe, 45, adjustments=late), grade(tadhg, 0, "excused")]
    filled = fill_gradebook(GRADEBOOKS["canvas"], both, "Assignment 04", scale=True)
    rows = list(csv.reader(io.StringIO(filled.data.decode())))
    assert {row[1]: row[-1] for row in rows[2:]} == {"5101": "37.5", "5102": "EX"}
    assert "score x 50 / 60" in filled.warnings[0]
    assert any("--no-late-penalty" in warning and "Zoë" in warning for warning in filled.warnings)


def test_another_assignments_grades_are_not_overwritten_unasked(tmp_path):
    only_the_old = saved(tmp_path, CANVAS.replace("Assignment 05 (77005)", "Notes"))
    with pytest.raises(UserError, match='--column.*"Assignment 04"'):
        fill_gradebook(only_the_old, grades())


def test_what_the_import_would_change_is_said():
    everyone = [grade(student, 41) for student, _ in grades()]
    filled = fill_gradebook(GRADEBOOKS["canvas"], everyone, "Assignment 04")
    maximum, *others = filled.warnings
    assert "out of 60, but the column is out of 50" in maximum
    assert b"Okwerra" not in filled.data and any("excused" in w and "Imani" in w for w in others)
    (changes,) = (warning for warning in others if "will change" in warning)
    assert "from 47.50 to 41" in changes and SAM not in changes


def test_students_graded_without_a_roster_find_their_rows():
    students = [
        ClassMember("5104", lms_ids={"canvas": "5104"}),
        ClassMember("TOBRELLA"),
        ClassMember("410021"),
    ]
    students += [ClassMember("Sam Tarrow"), ClassMember("stranger")]
    filled = fill_gradebook(
        GRADEBOOKS["canvas"], [grade(s, n) for n, s in enumerate(students)], "77005"
    )
    rows = list(csv.reader(io.StringIO(filled.data.decode())))[3:]
    assert {row[1]: row[-1] for row in rows} == {"5104": "0", "5102": "1", "5101": "2"}
    assert [student.id for student in filled.unlisted] == ["Sam Tarrow", "stranger"]


def test_the_wrong_file_is_refused(tmp_path):
    with pytest.raises(UserError, match="not a gradebook"):
        fill_gradebook(EXCEL, grades())
    student = ClassMember("1", "Sam Tarrow", "starrow@example.edu", lms_ids={"moodle": "1"})
    with pytest.raises(UserError, match="another assignment"):
        fill_gradebook(GRADEBOOKS["moodle"], [grade(student, 1)])
    text = GRADEBOOKS["moodle"].read_text(encoding="utf-8").replace("60.00", "Pass")
    with pytest.raises(UserError, match="no column that takes points"):
        fill_gradebook(saved(tmp_path, text), grades())


def test_a_name_in_a_gradebook_does_not_become_a_formula(tmp_path):
    path = saved(tmp_path, CANVAS.replace("O'Brellan", "=1+1"))
    assert b'"\'=1+1, Tadhg",5102' in fill_gradebook(path, grades(), "77005").data


def test_plain_csv():
    late = (
        Adjustment("late", -0.1, ""),
        Adjustment("manual", 0.1, ""),
        Adjustment("manual", 0.2, ""),
    )
    lines = grades_csv(grades(adjustments=late)).decode("utf-8-sig").splitlines()
    assert (
        lines[0]
        == "id,name,email,username,status,score,max_points,points,style,git,late,manual,attention"
    )
    assert lines[2].endswith("tobrella,graded,48.6,60,48.6,0,0,-0.1,0.3,")
    assert lines[6] == f"{IMANI},Imani Okwerra,iokwerra@example.edu,iokwerra,missing,,,,,,,,"


@settings(derandomize=True, deadline=None)
@given(st.text('=+-@ \t\r\n";,a', max_size=6))
def test_no_plain_cell_is_a_formula(text):
    data = grades_csv([grade(ClassMember(text, text, text, text), 1, attention=text)])
    for delimiter in ",;":
        for row in csv.reader(io.StringIO(data.decode("utf-8-sig")), delimiter=delimiter):
            assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in row)
