"""The bulk downloads of Canvas, Moodle, Blackboard and Brightspace."""

import unicodedata
import zipfile
from datetime import datetime

import pytest
from lms.samples import (
    EXCEL,
    EXPECTED,
    GRADEBOOKS,
    IMANI,
    RENEE,
    SAM,
    SAM2,
    SAMPLES,
    TADHG,
    ZOE,
    ZONE,
    listing,
    saved,
    unpacked,
    zipped,
)

from grader.base.errors import UserError
from grader.lms.download.reading import read_class
from grader.lms.roster.roster import read_rosters

LISTINGS = [(lms, name) for lms, about in EXPECTED["lms"].items() for name in about["listings"]]
DUE = datetime.fromisoformat(EXPECTED["assignment"]["due"])


def wrapped(pack):
    def save(folder, files):
        inside = {f"Assignment 05/{name}": data for name, data in files.items()}
        return pack(folder, inside | {"__MACOSX/._x": b"", ".DS_Store": b""})

    return save


def decomposed(folder, files):
    return unpacked(folder, {unicodedata.normalize("NFD", n): data for n, data in files.items()})


def without_utf8_flag(folder, files):
    path = zipped(folder, files)
    data = bytearray(path.read_bytes())
    for signature, flags in ((b"PK\3\4", 7), (b"PK\1\2", 9)):
        for at in range(len(data)):
            if data[at : at + 4] == signature:
                data[at + flags] &= ~8
    path.write_bytes(data)
    with zipfile.ZipFile(path) as archive:
        assert not any(info.flag_bits & 0x800 for info in archive.infolist())
    return path


def by_id(items):
    return {item.student.id: item for item in items}


def roster_for(lms):
    return read_rosters([GRADEBOOKS[lms], EXCEL], ZONE)


@pytest.mark.parametrize(
    "pack", [zipped, unpacked, wrapped(zipped), wrapped(unpacked), decomposed, without_utf8_flag]
)
@pytest.mark.parametrize(("lms", "name"), LISTINGS)
def test_every_listing_gives_its_stated_result(tmp_path, lms, name, pack):
    files = listing(name)
    with read_class(pack(tmp_path, files), roster_for(lms), ZONE) as download:
        uploads, absent = by_id(download.uploads), by_id(download.absent)
        loaded = {id: upload.load() for id, upload in uploads.items()}
    ignored = {item.entry: item.reason for item in download.ignored}
    unmatched = {item.key: item for item in download.unmatched}
    assert download.format.lower() == lms
    assert download.warnings == ()
    assert [id for id in absent if not absent[id].attention] == [IMANI]
    assert len(uploads) + len(absent) == 6
    accounted = [
        entry for item in (*uploads.values(), *unmatched.values()) for entry in item.entries
    ]
    assert sorted([*accounted, *ignored]) == sorted(files)

    reasons = {"receipt": "receipt", "test_student": "test student", "ignore": "not a student's"}
    for want in EXPECTED["lms"][lms]["listings"][name]:
        if want["kind"] != "submission":
            assert reasons[want["kind"]] in ignored[want["entry"]]
        elif not want["latest"]:
            assert ignored[want["entry"]] == "an earlier attempt"
        elif want.get("must_ask"):
            item = unmatched[want["lms_id"]]
            assert [student.id for student in item.candidates] == want["candidates"]
            assert f"--match {want['lms_id']}=STUDENT" in absent[want["student_id"]].attention
        else:
            upload = uploads[want["student_id"]]
            assert loaded[want["student_id"]][want["original_name"]] == files[want["entry"]]
            assert upload.student.email == want["email"]
            assert upload.student.lms_ids[lms] == want["lms_id"]
            assert (upload.attention, upload.time_doubt) == ("", "")
            if lms == "canvas":
                assert (upload.marked_late, upload.submitted_at) == (want["late"], None)
            else:
                assert upload.submitted_at == datetime.fromisoformat(want["submitted_at"])
                assert (upload.submitted_at > DUE) == want["late"]


@pytest.mark.parametrize(
    ("name", "ids"),
    [
        ("canvas_entries.txt", "5101 5102 5103 5104 5105"),
        ("moodle_entries_flat.txt", "880301 880302 880303 880304 880305"),
        ("blackboard_entries.txt", "r_vanderholk starrow starrow2 tobrella zquinone"),
        ("brightspace_entries_flat.txt", "73011 73012 73013 73014 73015"),
    ],
)
def test_without_a_roster_the_lms_id_is_the_id(tmp_path, name, ids):
    with read_class(zipped(tmp_path, listing(name))) as download:
        assert list(by_id(download.uploads)) == ids.split()
        assert download.unmatched == download.absent == ()


@pytest.mark.parametrize("name", ["canvas_entries.txt", "moodle_entries_flat.txt"])
def test_a_roster_without_lms_ids_places_only_unique_names(tmp_path, name):
    with read_class(zipped(tmp_path, listing(name)), read_rosters([EXCEL]), ZONE) as download:
        assert list(by_id(download.uploads)) == [ZOE, TADHG, RENEE]
        assert [[s.id for s in item.candidates] for item in download.unmatched] == [[SAM, SAM2]] * 2


def test_match_settles_namesakes_one_at_a_time(tmp_path):
    path, roster = (
        zipped(tmp_path, listing("brightspace_entries_flat.txt")),
        roster_for("brightspace"),
    )
    with read_class(path, roster, ZONE, {"73013": "STARROW"}) as download:
        assert list(by_id(download.uploads)[SAM].load()) == ["poker_hand.py"]
        assert [s.id for item in download.unmatched for s in item.candidates] == [SAM2]
    with read_class(path, roster, ZONE, {"73013": SAM, "73014": "410058", "9": SAM}) as download:
        assert list(by_id(download.uploads)[SAM2].load()) == ["poker_hand (1).py"]
        assert download.unmatched == ()
        assert download.warnings == ("--match names nothing in this download: 9.",)
    with read_class(path, roster, ZONE, {"73013": SAM, "73014": SAM}) as download:
        assert [item.key for item in download.unmatched] == ["73013", "73014"]
    with pytest.raises(UserError, match=f"not one student.*{SAM}.*{SAM2}"):
        read_class(path, roster, ZONE, {"73013": "Sam Tarrow"}).__enter__()


def test_ignoring_the_last_attempt_brings_back_the_one_before(tmp_path):
    path = zipped(tmp_path, listing("brightspace_entries_folders.txt"))
    last = "73012-64005 - Tadhg O'Brellan - Oct 2, 2026 905 AM"
    with read_class(path, roster_for("brightspace"), ZONE, {last: "ignore"}) as download:
        assert by_id(download.uploads)[TADHG].submitted_at == datetime(
            2026, 10, 2, 1, 15, tzinfo=ZONE
        )


def test_a_namesake_who_is_not_on_the_roster_is_not_taken_for_a_resubmission(tmp_path):
    files = {f"{id}-1 - Imani Okwerra - Oct 2, 2026 905 AM - a.py": b"" for id in (7, 8)}
    with read_class(zipped(tmp_path, files), roster_for("brightspace"), ZONE) as download:
        assert (download.uploads, len(download.unmatched)) == ((), 2)
        assert by_id(download.absent)[IMANI].attention


def test_brightspace_username_tells_namesakes_apart(tmp_path):
    files = {
        "1-9 - starrow Sam Tarrow - Oct 2, 2026 905 AM - a.py": b"1",
        "2-9 - starrow2 - Sammy Tarrow - 2 October 2026 2105 - a.py": b"2",
    }
    with read_class(zipped(tmp_path, files), roster_for("brightspace"), ZONE) as download:
        found = {h.student.id: (h.load()["a.py"], h.submitted_at.hour) for h in download.uploads}
    assert found == {SAM: (b"1", 9), SAM2: (b"2", 21)}


@pytest.mark.parametrize(("lms", "name"), LISTINGS)
def test_times_without_a_zone_are_not_guessed(tmp_path, lms, name):
    with read_class(zipped(tmp_path, listing(name)), read_rosters([GRADEBOOKS[lms]])) as download:
        assert {upload.submitted_at for upload in download.uploads} == {None}
    if lms == "canvas":
        download.require_times()
    else:
        with pytest.raises(UserError, match="--timezone"):
            download.require_times()


def test_moodle_without_its_worksheet_says_that_times_are_lacking(tmp_path):
    with read_class(zipped(tmp_path, listing("moodle_entries_flat.txt")), None, ZONE) as download:
        doubts = [upload.time_doubt for upload in download.uploads]
    assert len(doubts) == 5 and all("grading worksheet" in doubt for doubt in doubts)


def test_the_worksheet_of_another_assignment_places_nobody(tmp_path):
    text = GRADEBOOKS["moodle"].read_text(encoding="utf-8").replace("8803", "9903")
    roster = read_rosters([saved(tmp_path, text)], ZONE)
    with read_class(zipped(tmp_path, listing("moodle_entries_flat.txt")), roster, ZONE) as download:
        assert download.uploads == ()
        assert all("old or wrong export" in item.message for item in download.unmatched)


def test_namesakes_whom_two_rosters_cannot_join_are_not_called_missing(tmp_path):
    roster = read_rosters([GRADEBOOKS["moodle"], GRADEBOOKS["canvas"]], ZONE)
    with read_class(zipped(tmp_path, listing("moodle_entries_flat.txt")), roster, ZONE) as download:
        assert [id for id, a in by_id(download.absent).items() if a.attention] == [SAM, SAM2]


def test_a_blackboard_receipt_gives_the_username_and_the_file_names(tmp_path):
    stem = "Assignment 05_r_vanderholk_attempt_2026-10-03-00-20-05"
    receipt = (SAMPLES / "blackboard_receipt.txt").read_bytes()
    receipt = receipt.replace(b"05_poker_hand.py", b"05_poker5fhand.py")
    path = zipped(tmp_path, {f"{stem}.txt": receipt, f"{stem}_poker5fhand.py": b"x"})
    with read_class(path) as download:
        (upload,) = download.uploads
        assert (upload.student.id, upload.student.name) == ("r_vanderholk", "Renée van der Holk")
        assert upload.load() == {"poker_hand.py": b"x"}
    with read_class(path, read_rosters([saved(tmp_path, "Username\nvanderholk\n")])) as download:
        assert download.uploads == ()


def test_a_last_attempt_without_files_leaves_the_one_before_it(tmp_path):
    files = listing("blackboard_entries.txt")
    files["Assignment 05_zquinone_attempt_2026-10-05-08-00-00.txt"] = b"A comment"
    with read_class(zipped(tmp_path, files), roster_for("blackboard"), ZONE) as download:
        upload = by_id(download.uploads)[ZOE]
    assert (upload.submitted_at.day, "no files" in upload.attention) == (1, True)


def test_canvas_oddities(tmp_path):
    (tmp_path / "inner").mkdir()
    files = {
        "LATE_anon_12345_7_a.py": b"",
        "tarrowsam_5103_text.html": b"",
        "teamace_late_5101_8_work.zip": zipped(tmp_path / "inner", {"a.py": b"x"}).read_bytes(),
        "newcomerann_6000_9_a.py": b"",
        "sent by mail.py": b"",
    }
    with read_class(zipped(tmp_path, files), roster_for("canvas")) as download:
        uploads = by_id(download.uploads)
        assert (uploads[ZOE].load(), uploads[ZOE].marked_late) == ({"work.zip/a.py": b"x"}, True)
        assert list(uploads[SAM].load()) == ["text.html"]
    assert [item.key for item in download.unmatched] == ["6000", "anon_12345", "sent by mail.py"]
    assert '--match "sent by mail.py=STUDENT"' in download.unmatched[2].message
    assert "teamace for Zoë" in download.warnings[0]
