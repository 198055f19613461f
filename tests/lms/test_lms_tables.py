"""Tables of groups as people lay them out, and what a spreadsheet leaves in any table."""

from pathlib import Path

import openpyxl
import pytest
from lms.samples import saved

from grader.base.errors import UserError
from grader.lms.roster.groups import read_groups
from grader.lms.roster.roster import Roster, read_rosters
from grader.lms.roster.table import read_table

CASE = Path(__file__).parents[1] / "cases" / "groups-tables"
PAIRS = {"Red": ["ann", "bob"], "Green": ["cat", "dan"]}
RED = {"Red": ["ann", "bob"]}


def groups(path, has_roster=True):
    roster = read_rosters([CASE / "roster.csv"]) if has_roster else None
    members, warnings = read_groups(path, roster, Roster([]))
    found = {}
    for member in members:
        found.setdefault(member.group, []).append(member.username or member.id)
    return found, warnings


def workbook(folder, rows, merged=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(folder / "book.xlsx")
    return folder / "book.xlsx"


@pytest.mark.parametrize("has_roster", [True, False])
def test_a_partner_merged_cells_and_a_name_on_the_first_row_only(has_roster):
    three = PAIRS | {"Blue": ["eve", "fox"]}
    assert groups(CASE / "partner.csv", has_roster) == (PAIRS, [])
    assert groups(CASE / "merged.xlsx", has_roster) == (three, [])
    found, [warning] = groups(CASE / "filldown.csv", has_roster)
    assert found == three and "the group above" in warning


@pytest.mark.parametrize(
    "text",
    [
        "Group,Student,Partner\nRed,ann,bob",
        "Group,Student,Partner\nRed,ann,bob\nRed,bob,ann",
        "Group,Partner,Partner\nRed,ann,bob",
        "Group,Name,Email,Partner's name,Partner's email\nRed,A.,ann@example.edu,Bob Baker,",
        "Group,Student,Teammate 1,Teammate 2 (optional)\nRed,ann,bob,N/A",
        "Group,First member,2nd member\nRed,ann,bob",
        "Group,Email 1,Email 2\nRed,ann@example.edu,bob@example.edu",
        "Group,First name,Last name\nRed,Ann,Able\nRed,Bob,Baker",
        'Group,Student\nRed,"ann, bob"',
        'Group,Members\nRed,"Able, Ann; Baker, Bob"',
        'Group,Team members\nRed,"Ann Able\nBob Baker"',
        'Group,Students\nRed,"100,101"',
        "Group,Students\nRed,Ann Able and bob",
        "Group,Member emails\nRed,ann@example.edu bob@example.edu",
        "Timestamp,Email Address,Team name,Member 1 name,Member 1 email,Email of member 2,"
        "Member 3 email\n10/2/2026 9:00,ta@example.edu,Red,Annie,ann@example.edu,Bob@example.edu,",
        "ID,Completion time,Email,Team name,Your partner\n102,9:00,ann@example.edu,Red,bob",
    ],
)
def test_layouts_of_one_pair(tmp_path, text):
    assert groups(saved(tmp_path, text)) == (RED, [])


def test_without_a_roster_a_name_with_a_comma_stays_whole(tmp_path):
    table = saved(tmp_path, 'Group,Student\nRed,"ann, bob"\nBlue,"Eng, Eve"\nTan,a+b@example.edu')
    found, _ = groups(table, has_roster=False)
    assert found["Red"] == ["ann", "bob"] and len(found["Blue"]) == len(found["Tan"]) == 1


@pytest.mark.parametrize(
    "text",
    ["Group,Student\nRed,ann\nRed,bob\n,cat", "Group,Student,Partner\nRed,ann,bob\n,cat,"],
)
def test_an_empty_cell_below_a_whole_group_is_no_group(tmp_path, text):
    found, [warning] = groups(saved(tmp_path, text))
    assert found == RED and "Cat Cole" in warning and "has no group" in warning


def test_an_empty_cell_below_merged_ones_is_no_group(tmp_path):
    rows = [["Group", "Student"], ["Red", "ann"], [None, "bob"], [None, "cat"]]
    found, [warning] = groups(workbook(tmp_path, rows, ["A2:A3"]))
    assert found == RED and "line 4" in warning


def test_a_column_of_students_is_never_dropped_in_silence(tmp_path):
    found, [warning] = groups(saved(tmp_path, "Group,Student,Works with,Topic\nRed,ann,bob,Dice"))
    assert found == {"Red": ["ann"]} and "'Works with'" in warning and "Bob Baker" in warning


@pytest.mark.parametrize(("cell", "named"), [("ann, zed", "zed"), ("Zed, Zoe", "Zed, Zoe")])
def test_the_unknown_one_in_a_cell_is_named(tmp_path, cell, named):
    with pytest.raises(UserError, match=f"line 2: No student has .* '{named}'"):
        groups(saved(tmp_path, f'Group,Members\nRed,"{cell}"'))


@pytest.mark.parametrize("error", ["#DIV/0!", "#N/A", "#NAME?"])
def test_an_error_cell_is_named_but_is_empty_in_a_roster(tmp_path, error):
    rows = [["Student ID", "Username", "Style"], ["7", "ann", "2"], ["8", error, "2"]]
    for path in (workbook(tmp_path, rows), saved(tmp_path, "\n".join(map(",".join, rows)))):
        with pytest.raises(UserError) as refusal:
            read_table(path, lambda cells: "Style" in cells)
        assert f"line 3: the cell B3, under 'Username', holds the error {error}" in str(
            refusal.value
        )
        students = read_rosters([path]).students
        assert [(student.id, student.username) for student in students] == [("7", "ann"), ("8", "")]
