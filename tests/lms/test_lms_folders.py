"""Classes that come as a plain folder or zip, or as Git clones."""

import os
import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lms.samples import (
    EXCEL,
    GRADEBOOKS,
    IMANI,
    RENEE,
    SAM,
    SAM2,
    TADHG,
    ZOE,
    listing,
    saved,
    unpacked,
    zipped,
)

from grader.base.errors import Refused, UserError
from grader.lms.download.reading import read_class
from grader.lms.roster.member import safe_id
from grader.lms.roster.roster import read_rosters

REQUIRED = ["poker_hand.py"]
either = pytest.mark.parametrize("pack", [zipped, unpacked])


def read(path, roster=None, matches=None, **more):
    with read_class(path, roster, None, matches, required=REQUIRED, **more) as download:
        loaded = {}
        for upload in download.uploads:
            try:
                loaded[upload.student.id] = upload.load()
            except Refused as error:
                loaded[upload.student.id] = str(error)
        return download, loaded


@either
@pytest.mark.parametrize("wrapper", ["", "class/", "class/class/"])
def test_a_file_a_folder_or_a_zip_for_each_student(tmp_path, pack, wrapper):
    inner = zipped(tmp_path, {"poker_hand.py": b"c"}).read_bytes()
    files = {"ada.py": b"a", "bo.b/poker_hand.py": b"b", "cy.ZIP": inner, "README.md": b""}
    download, loaded = read(pack(tmp_path, {wrapper + name: files[name] for name in files}))
    assert download.format == "plain folder"
    assert loaded == {
        "ada": {"ada.py": b"a"},
        "bo.b": {"poker_hand.py": b"b"},
        "cy": {"cy.ZIP/poker_hand.py": b"c"},
    }
    assert [item.entry for item in download.ignored] == ["README.md"]


@either
@pytest.mark.parametrize(
    "names",
    [
        ["poker_hand.py", "cards.py"],
        ["Poker_Hand-1.py", "cards.py"],
        ["as05/poker_hand.py", "as05/cards.py"],
        ["src/poker_hand.py", "tests/test_it.py"],
    ],
)
def test_a_class_of_one_is_not_taken_for_a_wrapper(tmp_path, pack, names):
    _, loaded = read(pack(tmp_path, {f"ada/{name}": b"" for name in names}))
    assert loaded == {"ada": dict.fromkeys(names, b"")}


def test_entries_are_matched_by_anything_certain(tmp_path):
    names = ["410021.py", "TObrella@example.edu.py", "starrow_poker_hand.py"]
    names += ["Tarrow_Sam_00410058.py", "van der Holk, Renee.py", "imani.py"]
    download, loaded = read(unpacked(tmp_path, dict.fromkeys(names, b"")), read_rosters([EXCEL]))
    assert loaded == {
        id: {n: b""} for id, n in zip([ZOE, TADHG, SAM, SAM2, RENEE], names, strict=False)
    }
    ((unmatched,), (absent,)) = download.unmatched, download.absent
    assert [student.id for student in unmatched.candidates] == [absent.student.id] == [IMANI]
    assert unmatched.message in absent.attention


@pytest.mark.parametrize("other", ["ada.zip", "ada/a.py", "ADA.py"])
def test_two_entries_for_one_student_are_never_merged(tmp_path, other):
    path, key = zipped(tmp_path, {"ada.py": b"1", other: b"2", "bo.py": b""}), other.split("/")[0]
    download, loaded = read(path)
    assert list(loaded) == ["bo"]
    assert {item.key for item in download.unmatched} == {"ada.py", key}
    assert [bool(absent.attention) for absent in download.absent] == [True]
    assert read(path, matches={key: "ignore"})[1]["ada"] == {"ada.py": b"1"}
    assert list(read(path, matches={key: "ada2"})[1]) == ["ada", "ada2", "bo"]


def test_dated_names_are_not_taken_for_canvas(tmp_path):
    _, loaded = read(zipped(tmp_path, {"ada_2026_10_02.py": b"", "bo_2026_10_03.py": b""}))
    assert list(loaded) == ["ada_2026_10_02", "bo_2026_10_03"]


def test_an_id_outranks_a_name(tmp_path):
    path = unpacked(tmp_path, {"iokwerra.py": b"1", "Imani Okwerra.py": b"2"})
    download, loaded = read(path, read_rosters([EXCEL]))
    assert loaded == {IMANI: {"iokwerra.py": b"1"}}
    assert [item.key for item in download.unmatched] == ["Imani Okwerra.py"]


@either
def test_clones_are_matched_by_the_login_after_the_slug(tmp_path, pack):
    roster = '"identifier","github_username","github_id","name"\n'
    roster += '"410021","Zoe-QV","11",""\n"tobrella","jane","12",""\n'
    roster += '"starrow@example.edu","sam","13",""\n'
    files = {}
    for login in ("zoe-qv", "mary-jane", "sam"):
        files[f"as-05-submissions/as-05-{login}/poker_hand.py"] = login.encode()
        files[f"as-05-submissions/as-05-{login}/.git/HEAD"] = b""
    download, loaded = read(pack(tmp_path, files), read_rosters([saved(tmp_path, roster), EXCEL]))
    assert download.format == "Git clones"
    assert loaded == {ZOE: {"poker_hand.py": b"zoe-qv"}, SAM: {"poker_hand.py": b"sam"}}
    assert [item.key for item in download.unmatched] == ["as-05-mary-jane"]


@pytest.mark.skipif(os.name == "nt", reason="needs links and pipes")
def test_one_bad_entry_never_stops_the_class(tmp_path):
    path = unpacked(tmp_path, {"ada/poker_hand.py": b"a", "bo/notes": b"", "fay/.git/HEAD": b""})
    (path / "bo" / "poker_hand.py").symlink_to(path / "ada" / "poker_hand.py")
    (path / "cy").symlink_to(path / "ada")
    (path / "di").mkdir()
    os.mkfifo(path / "ed.py")
    _, loaded = read(path)
    assert loaded["ada"] == {"poker_hand.py": b"a"}
    assert all("is a link" in loaded[id] for id in ("bo", "cy", "ed"))
    assert loaded["di"] == loaded["fay"] == {}


def test_paths_that_leave_the_download_are_refused(tmp_path):
    names = ["ada.py", "../up.py", "/root.py", "bo/../ada.py", "CON.py", "a:b.py"]
    _, loaded = read(zipped(tmp_path, dict.fromkeys(names, b"")))
    assert sum("leaves" in found for found in loaded.values()) == 3
    assert all(safe_id(id) == id for id in loaded) and len(loaded) == 6


def test_the_output_and_the_roster_may_lie_inside_the_class(tmp_path):
    path = unpacked(tmp_path, {"ada.py": b"", "out/grades.csv": b"", "people.txt": b""})
    assert list(read(path, skip=[path / "out", path / "people.txt", tmp_path])[1]) == ["ada"]


def test_what_is_no_class_is_refused(tmp_path):
    with pytest.raises(UserError, match="holds no submissions"):
        read(tmp_path)
    with pytest.raises(UserError, match="neither a folder nor a complete zip"):
        read(saved(tmp_path, "PK\3\4", "half.zip"))


def test_the_suggested_command_is_safe_to_paste(tmp_path):
    name = "it's $(echo x) `y`.py"
    download, _ = read(zipped(tmp_path, {name: b""}), read_rosters([EXCEL]))
    argument = download.unmatched[0].message.split("--match ")[1].split(", giving")[0]
    assert argument.startswith("'") and shlex.split(argument) == [f"{name}=STUDENT"]


@settings(derandomize=True, deadline=None)
@given(st.text() | st.sampled_from(["", ".", "..", "nul", "Com1.x", "a.", "x" * 300]), st.text())
def test_ids_are_safe_folder_names_and_stay_apart(one, other):
    id = safe_id(one)
    assert id.isprintable() and 0 < len(id.encode()) < 120 and not set(id) & set('<>:"/\\|?*')
    assert id[0] not in ". " and id[-1] not in ". "
    assert id.split(".")[0].lower() not in ("nul", "com1")
    assert one == other or id != safe_id(other)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.sets(
        st.lists(
            st.sampled_from(
                [
                    "a",
                    "B",
                    "_",
                    "-",
                    "1",
                    "/",
                    ".py",
                    " - ",
                    "_1_2_",
                    "_7_assignsubmission_file",
                    "LATE_",
                    "_attempt_2026-13-02-01-15-20",
                    ".txt",
                    "1-2 - N - Oct 2, 2026 115 AM",
                ]
            ),
            max_size=5,
        ).map(lambda parts: f"x{''.join(parts)}.py".removeprefix("x1")),
        min_size=1,
        max_size=6,
    )
)
def test_every_entry_is_accounted_for_once(tmp_path_factory, names):
    names = {name for name in names if not any(part.startswith(".") for part in name.split("/"))}
    path = zipped(tmp_path_factory.mktemp("class"), dict.fromkeys(names | {"z.py"}, b""))
    download, _ = read(path)
    seen = [entry for item in (*download.uploads, *download.unmatched) for entry in item.entries]
    assert sorted(seen + [item.entry for item in download.ignored]) == sorted(names | {"z.py"})


CANVAS = listing("canvas_entries.txt")


def read_canvas(path, matches=None):
    return read(path, read_rosters([GRADEBOOKS["canvas"]]), matches)


@either
@pytest.mark.parametrize("name", ["submissions.zip", "week5/Submissions (1).ZIP"])
def test_a_download_that_is_still_zipped_is_opened(tmp_path, pack, name):
    inner = zipped(tmp_path, CANVAS).read_bytes()
    download, loaded = read_canvas(pack(tmp_path, {name: inner, "grades.csv": b""}))
    assert download.format == "Canvas" and not download.unmatched
    assert set(loaded) == {ZOE, TADHG, SAM, SAM2, RENEE}
    assert loaded[SAM] == {"poker_hand.py": b"tarrowsam_5103_900128_poker_hand.py"}


@pytest.mark.parametrize(
    ("names", "ids"),
    [(["ada/poker_hand.py", "bo.py"], {"ada", "bo"}), (["poker_hand.py", "cards.py"], {"work"})],
)
def test_the_only_zip_is_a_class_or_one_student_s(tmp_path, names, ids):
    inner = zipped(tmp_path, dict.fromkeys(names, b"")).read_bytes()
    assert set(read(unpacked(tmp_path, {"work.zip": inner}))[1]) == ids


def test_a_download_beside_its_own_files_is_left_out(tmp_path):
    files = CANVAS | {"submissions.zip": zipped(tmp_path, CANVAS).read_bytes()}
    download, loaded = read_canvas(unpacked(tmp_path, files))
    assert len(loaded) == 5 and not download.unmatched
    assert "submissions.zip" in [item.entry for item in download.ignored]


def test_several_downloads_are_not_taken_for_students(tmp_path):
    files = {f"old/{name}": b"" for name in CANVAS}
    files["new.zip"] = zipped(tmp_path, CANVAS).read_bytes()
    with pytest.raises(UserError, match=r"several downloads here: new\.zip; old"):
        read_canvas(unpacked(tmp_path, files))


@pytest.mark.parametrize("as_zip", [True, False])
def test_a_student_s_entry_never_passes_for_a_download(tmp_path, as_zip):
    files = {f"iokwerra/{name}": b"" for name in CANVAS}
    files = {"iokwerra.zip": zipped(tmp_path, CANVAS).read_bytes()} if as_zip else files
    assert set(read_canvas(unpacked(tmp_path, files))[1]) == {IMANI}


def test_work_that_was_added_to_a_download_is_matched_by_id(tmp_path):
    added = {"iokwerra.py": b"by mail", f"{TADHG}/poker_hand.py": b"again"}
    download, loaded = read_canvas(unpacked(tmp_path, CANVAS | added))
    assert loaded[IMANI] == {"iokwerra.py": b"by mail"}
    markers = {upload.student.id: upload.marked_late for upload in download.uploads}
    assert markers == {ZOE: False, SAM: False, SAM2: False, RENEE: True, IMANI: None}
    assert {item.key for item in download.unmatched} == {"5102", TADHG}
    assert "--match 5102=ignore to grade the other" in download.unmatched[1].message
    _, loaded = read_canvas(tmp_path / "download", {"5102": "ignore"})
    assert loaded[TADHG] == {"poker_hand.py": b"again"}


def test_namesakes_are_told_of_the_export_that_settles_them(tmp_path):
    download, _ = read(unpacked(tmp_path, CANVAS), read_rosters([EXCEL]))
    advice = "Canvas's gradebook export as a further --roster, or with --match 5103=STUDENT"
    assert advice in download.unmatched[0].message
