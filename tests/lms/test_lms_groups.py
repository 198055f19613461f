"""Groups as each LMS has them, and students across class lists. All are invented."""

from datetime import datetime, timezone
from pathlib import Path

import pytest
from lms.samples import saved

from grader.base.files import write_tree
from grader.lms.download.reading import read_class
from grader.lms.roster.groups import Groups, read_groups
from grader.lms.roster.member import ClassMember
from grader.lms.roster.people import People
from grader.lms.roster.roster import Roster, read_rosters

CASES = Path(__file__).parents[1] / "cases"
WORKSHEET = """Identifier,Full name,Email address,Status,Group,Grade,Maximum Grade
Participant 11,Ann Able,ann@example.edu,Submitted,Red,,10
Participant 12,Ben Bee,ben@example.edu,Submitted,Red,,10
Participant 13,Cy Cee,cy@example.edu,No submission,Default group,,10
Participant 14,Di Dee,di@example.edu,No submission,Default group,,10
"""
CANVAS = "Student,ID,SIS User ID,Section\nOne Early,1,a,A\nAnn Able,5103,b,A\nBen Bee,5104,c,A\n"


def owners(tmp_path, names, roster=None, groups=None):
    write_tree(tmp_path / "download", dict.fromkeys(names, b"pass"))
    with read_class(tmp_path / "download", roster, groups=groups) as download:
        found = {u.student.name or u.student.id: [*u.load()] for u in download.uploads}
        return found, [entry.message for entry in download.unmatched]


def test_moodles_number_beside_a_group_is_no_participants(tmp_path):
    entry = ["Red_13_assignsubmission_file/bet.py"]
    roster = read_rosters([saved(tmp_path, WORKSHEET)])
    assert owners(tmp_path, entry, roster) == ({"Ann Able": ["bet.py"], "Ben Bee": ["bet.py"]}, [])
    roster = read_rosters([saved(tmp_path, WORKSHEET.replace("Group,", "Other,"))])
    found, [message] = owners(tmp_path, entry, roster)
    assert found == {} and "--groups" in message


@pytest.mark.parametrize("late", ["", "LATE_"])
def test_a_canvas_group_whose_name_ends_in_a_number(tmp_path, late):
    entry, roster = [f"team_1_{late}5103_900128_bet.py"], read_rosters([saved(tmp_path, CANVAS)])
    assert owners(tmp_path, entry)[0] == {"5103": ["bet.py"]}
    assert owners(tmp_path, entry, roster)[0] == {"Ann Able": ["bet.py"]}
    export = "name,canvas_user_id,user_id,group_name\nx,5103,,Team_1\ny,5104,,Team_1\nz,1,,\n"
    members, warnings = read_groups(saved(tmp_path, export), roster, Roster([]))
    assert list(owners(tmp_path, entry, roster, Groups(members))[0]) == ["Ann Able", "Ben Bee"]
    assert warnings == []


def test_a_file_name_that_starts_with_numbers_is_no_id(tmp_path):
    roster = read_rosters([saved(tmp_path, CANVAS)])
    assert owners(tmp_path, ["earlyone_1_5103_5104_bet.py"], roster)[0] == {
        "One Early": ["5104_bet.py"]
    }


def test_a_row_may_hold_a_whole_group(tmp_path):
    roster = read_rosters([saved(tmp_path, CANVAS)])
    table = saved(tmp_path, "Pairs for week 3\n\nTeam;Student 1;Student 2\n7;B;Bee, Ben\n")
    members, _ = read_groups(table, roster, Roster([]))
    assert [(member.id, member.group) for member in members] == [("b", "7"), ("c", "7")]


def test_github_classrooms_roster_keeps_its_own_names_and_unlinked_students():
    roster = read_rosters([CASES / "classroom-roster-name/classroom_roster.csv"])
    with read_class(CASES / "classroom-roster-name/dl", roster) as download:
        assert [upload.student.name for upload in download.uploads] == ["Pia Invented"]
        assert [absent.student.name for absent in download.absent] == ["Lu Madeup"]


def test_gradescopes_export_gives_students_groups_and_times(tmp_path):
    with read_class(CASES / "gradescope-export/dl") as download:
        [upload] = download.uploads
        assert (
            upload.student.person
            == ClassMember("A16000000", "Zelda Invented", "zelda@example.edu").person
        )
        assert upload.submitted_at == datetime(2026, 10, 2, 20, tzinfo=timezone.utc)
    metadata = b"""
submission_1:
  :submitters:
  - {":name": Ann Able, ":sid": 007, ":email": ann@example.edu}
  - {":name": Ben Bee, ":sid": , ":email": Ben@example.edu}
  :created_at: !ruby/object:Time 2026-10-02 20:00:00 -07:00
submission_2:
  :submitters:
"""
    files = {
        "submission_metadata.yml": metadata,
        "submission_1/a.py": b"",
        "submission_2/a.py": b"",
    }
    write_tree(tmp_path / "assignment_5_export", files)
    roster = read_rosters([saved(tmp_path, "ID,Email\n007,\n8,ben@example.edu\n")])
    with read_class(tmp_path, roster) as download:
        assert [(u.student.id, u.student.group, u.submitted_at.hour) for u in download.uploads] == [
            ("007", "submission_1", 20),
            ("8", "submission_1", 20),
        ]
        assert [entry.key for entry in download.unmatched] == ["submission_2"]


def test_people_are_followed_by_any_id_and_namesakes_are_kept_apart():
    people = People()
    first = [
        ClassMember("007", "Sam Lee", student_id="007", username="sam"),
        ClassMember("7", "Al Oh", student_id="7"),
    ]
    assert people.add(first) == {"007": 0, "7": 1}
    assert people.add([ClassMember("sam"), ClassMember("9", "Al Oh", student_id="9")]) == {
        "sam": 0,
        "9": 2,
    }
    assert people.add([ClassMember("7", "Lee, Sam", lms_ids={"moodle": "7"})]) == {"7": 0}
