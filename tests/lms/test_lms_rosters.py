"""Rosters, however they were saved, and how several are joined."""

import csv
import io
import itertools
from datetime import datetime, timezone

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lms.samples import EXCEL, EXPECTED, GRADEBOOKS, RENEE, SAM, SAMPLES, ZOE, ZONE, saved

from grader.base.errors import UserError
from grader.base.lms_times import day_comes_first, read_time
from grader.lms.roster.roster import read_rosters

CLASS = [(s["id"], s["name"], s["email"], s["username"]) for s in EXPECTED["students"]]
TEXT = EXCEL.read_text(encoding="utf-8-sig")
RESAVED = SAMPLES / "roster_excel_cp1252_semicolon.csv"


def people(*paths):
    return [(s.id, s.name, s.email, s.username) for s in read_rosters(paths, ZONE).students]


@pytest.mark.parametrize("gradebook", GRADEBOOKS.values())
def test_rosters_join_in_any_order(gradebook):
    orders = [read_rosters(p, ZONE) for p in itertools.permutations([gradebook, EXCEL, RESAVED])]
    assert len({repr((roster.students, roster.warnings)) for roster in orders}) == 1
    assert people(gradebook, EXCEL) == CLASS
    assert read_rosters([gradebook, EXCEL]).warnings == ()


def test_a_resaved_roster_keeps_its_accents_and_regains_its_zeros():
    roster = read_rosters([RESAVED])
    assert roster.find(ZOE).name == "Zoë Quiñónez-Varr"
    assert "cp1252" in roster.warnings[0] and "leading zeros" in roster.warnings[0]
    assert people(RESAVED, GRADEBOOKS["canvas"]) == CLASS
    assert "lost their leading zeros" in read_rosters([RESAVED, GRADEBOOKS["canvas"]]).warnings[1]


@pytest.mark.parametrize(
    "text",
    [
        "CS 20P, autumn\nStudent list\n\n" + TEXT,
        "sep=;\n" + TEXT.replace(",", ";"),
        TEXT.replace("\n", "\r"),
        TEXT.replace(",", " , "),
        TEXT + TEXT,
        TEXT + "Total,6\n6 students\n```\n",
        TEXT.replace("Student ID", "STUDENT_NUMBER").replace("Last Name", "Surname"),
        TEXT.replace("Last Name,First Name", "Name,Vorname").replace("E-mail", "Campus contact"),
        TEXT.replace(ZOE, f'="{ZOE}"').replace(SAM, f"'{SAM}").replace(RENEE, f"{RENEE}.0"),
        TEXT.replace("zquinone@example.edu", "Zoë <zquinone@example.edu>"),
        TEXT.encode().decode("cp1252"),
        TEXT + f"{SAM},Tarrow,Sam,starrow,starrow@example.edu,02\n",
    ],
)
def test_other_spellings_give_the_same_class(tmp_path, text):
    assert people(saved(tmp_path, text)) == CLASS


@pytest.mark.parametrize("cell", ["410034", "410034.0", '"410,034"', "4.10034E+05", '"410034,00"'])
def test_an_id_that_became_a_number(tmp_path, cell):
    assert people(saved(tmp_path, f"ID,Name\n{cell},A B\n"))[0][0] == "410034"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no header row"),
        ("Name,Section\nAda,1\n", "no header row"),
        ("1,Ada,ada@example.edu\n", "no header row"),
        ("ID,Name\n", "lists no students"),
        ("<html><table></table></html>", "web page"),
        ("PK\3\4", "not a workbook"),
        ("ID,Name\n4.1E+05,Ada\n", "line 2: a spreadsheet has rounded the id '4.1E"),
        ("ID,Name\n1,Tarrow, Sam\n", "line 2: it has more cells"),
        ('ID,Name,Note\n1,Ada,"x\n2,Bo,y\n', "line 2: a quotation mark is not closed"),
        ('ID,Name\n1,"Ada\n2,"Bo"\n', "line 2: a quotation mark is not closed"),
        ("ID,Name\n1,Ada\n1,Bo\n", "line 2 and .*line 3 share an id"),
        ("Username,Name\nada,Ada\nADA,Bo\n", "line 2 and .*line 3 share an id"),
        ("ID,Email,Email\n1,a@x,b@x\n", "two columns are titled 'Email'"),
        ("ID,Home,Work\n1,a@x,b@x\n", "'Home' and 'Work' hold addresses"),
    ],
)
def test_what_cannot_be_read_names_its_cause(tmp_path, text, cause):
    with pytest.raises(UserError, match=cause):
        read_rosters([saved(tmp_path, text)])


def test_rosters_that_contradict_each_other(tmp_path):
    with pytest.raises(UserError, match="different student ids"):
        read_rosters([EXCEL, saved(tmp_path, "Student ID,Username\n999,starrow\n")])
    with pytest.raises(UserError, match="share an id or address"):
        read_rosters([EXCEL, saved(tmp_path, f"Student ID,Username\n{ZOE},starrow\n")])


def test_doubtful_rows_are_reported(tmp_path):
    text = "ID,Name,Email,Advisor\n007,A,t@x,p@x\n7,B,t@x,q@x\n8,C,none yet,r@x\n,D,,\n"
    roster = read_rosters([saved(tmp_path, text)])
    assert [
        roster.find(key) and roster.find(key).name for key in ("007", "7", "07", "t@x", "08")
    ] == ["A", "B", None, None, "C"]
    for part in ("'none yet' is not one address", "line 5 has no id", "share the address t@x"):
        assert any(part in warning for warning in roster.warnings)


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Class")
    for row in [["CS 20P"], [], *csv.reader(io.StringIO(TEXT))]:
        sheet.append([int(cell) if cell.isdigit() else cell for cell in row])
    book.save(tmp_path / "class.xlsx")
    assert people(tmp_path / "class.xlsx") == [(id.lstrip("0"), *rest) for id, *rest in CLASS]
    sheet.append([12345678901234567, "Long"])
    book.save(tmp_path / "class.xlsx")
    with pytest.raises(UserError, match="rounded the id"):
        people(tmp_path / "class.xlsx")
    book.copy_worksheet(sheet)
    book.save(tmp_path / "class.xlsx")
    with pytest.raises(UserError, match="several sheets"):
        people(tmp_path / "class.xlsx")


def test_a_translated_moodle_worksheet(tmp_path):
    text = (
        "ID;Vollständiger Name;E-Mail-Adresse;Status;Bewertung;Bestwertung;Änderbar;"
        "Zuletzt geändert (Abgabe);Zuletzt geändert (Bewertung)\n"
        "Teilnehmer/in7;Ada B;a@x;Abgegeben;;60,00;Ja;Freitag, 2. Oktober 2026, 21:05;-\n"
        "Teilnehmer/in8;Cy D;c@x;Abgegeben;;60,00;Ja;02/10/2026 21:05;-\n"
    )
    ada, cy = read_rosters([saved(tmp_path, text)], ZONE).students
    assert (ada.id, ada.name, ada.email) == ("7", "Ada B", "a@x")
    assert ada.submitted_at == datetime(2026, 10, 2, 21, 5, tzinfo=ZONE)
    assert cy.submitted_at is None and "either number could be the month" in cy.time_doubt


def test_moodle_columns_may_move_and_drafts_are_pointed_out(tmp_path):
    text = GRADEBOOKS["moodle"].read_text(encoding="utf-8-sig")
    rows = csv.reader(
        io.StringIO(text.replace("Submitted for grading,", "Draft (not submitted),", 1))
    )
    out = io.StringIO()
    csv.writer(out).writerows(row[::-1] for row in rows)
    roster = read_rosters([saved(tmp_path, out.getvalue())])
    assert roster.students == read_rosters([GRADEBOOKS["moodle"]]).students
    assert "only a draft" in roster.warnings[0] and "Tadhg" in roster.warnings[0]


@pytest.mark.parametrize(
    "text",
    [
        "Tuesday, 13 October 2026, 1:15 AM",
        "Tuesday, October 13, 2026, 1:15\u202fa.m.",
        "mar. 13 oct. 2026, 01h15",
        "martes, 13 de octubre de 2026, 01:15",
        "2026-10-13T01:15:00",
        "2026-10-13T08:15:00Z",
        "2026/10/13 01:15",
        "13.10.2026 01:15",
        "13/10/26 1:15",
        "10/13/2026 1:15:00 AM",
        "13-Oct-26 01:15",
        "2026年10月13日 上午1:15",
        "46308.05208333",
    ],
)
def test_spellings_of_a_time(text):
    assert read_time(text, ZONE, day_comes_first([text])) == datetime(
        2026, 10, 13, 8, 15, tzinfo=timezone.utc
    )


@pytest.mark.parametrize(
    "text",
    [
        "2026-10-13",
        "2026-10-13 1:15 EST",
        "02/10/2026 1:15",
        "2026-13-01 1:15",
        "31 June 2026 1:15",
    ],
)
def test_a_time_that_is_not_certain_is_not_read(text):
    with pytest.raises(ValueError):
        read_time(text, ZONE)


@pytest.mark.parametrize(
    ("other", "month"), [("", 10), ("13.10.2026", 10), ("10/13/2026", 10), ("10.13.2026", 2)]
)
def test_dots_put_the_day_first_unless_the_column_shows_otherwise(other, month):
    text = "02.10.2026 23:59"
    assert read_time(text, ZONE, day_comes_first([text, other])).month == month


@settings(derandomize=True, deadline=None)
@given(st.datetimes(datetime(2000, 1, 1), datetime(2099, 1, 1)))
def test_any_minute_is_read_back(time):
    time = time.replace(second=0, microsecond=0)
    for form in ("%A, %d %B %Y, %I:%M %p", "%b %d, %Y %H:%M", "%Y-%m-%d %H:%M:%S"):
        assert read_time(time.strftime(form), None) == time


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(
        st.from_regex(r"""[A-Zé][a-zñ;|"']{4,8} Li""", fullmatch=True), min_size=1, max_size=4
    ),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"]),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
    st.permutations(range(3)),
)
def test_any_dialect_is_read_back(tmp_path_factory, names, delimiter, encoding, quoting, order):
    wanted = [(f"00{n}", name, f"s{n}@example.edu") for n, name in enumerate(names)]
    out = io.StringIO()
    rows = ([row[i] for i in order] for row in [("Student ID", "Name", "Email"), *wanted])
    csv.writer(out, delimiter=delimiter, quoting=quoting).writerows(rows)
    path = saved(tmp_path_factory.mktemp("roster"), out.getvalue(), encoding=encoding)
    assert [person[:3] for person in people(path)] == wanted


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.sampled_from([EXCEL, *GRADEBOOKS.values()]), st.integers(0, 600), st.binary(max_size=9))
def test_a_damaged_roster_is_read_or_explained(tmp_path_factory, source, at, noise):
    data, path = source.read_bytes(), tmp_path_factory.mktemp("roster") / "damaged.csv"
    path.write_bytes(data[:at] + noise + data[at + 5 :])
    try:
        assert 0 < len(people(path)) <= 9
    except UserError as error:
        assert "damaged.csv" in str(error)
