import io
import os
import stat
import zipfile

import pytest
import toy
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.base.errors import Refused
from grader.course.course import Course
from grader.intake.submission import prepare
from grader.intake.upload import MB, Entry, gather, read_upload

SOURCE = toy.RIGHT + "\n# Zoë's ♠\n"
RIGHT, WRONG = SOURCE.encode(), toy.WRONG.encode()


@pytest.fixture(scope="module")
def exercise(built_toy_course):
    return Course.open(built_toy_course).exercise("shapes")


def zipped(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def upload_of(data, name="work.zip"):
    return gather([Entry(name, len(data), lambda: data)])


@pytest.mark.parametrize(
    "name",
    [
        *("Shapes.py", "SHAPES.PY", "shapes (1).py", "shapes(2).py", "shapes-1.py", "shapes 2.py"),
        *("shapes-0f8fad5b-d9cb-469f-a165-70867728950e.py", "shapes (1)-3.py", "shapes - Copy.py"),
        *("shapes.py.txt", "shapes.py.py", "shapes.txt", "shapes", "shapes.py (1)", "homework5.py"),
        *("Copy of shapes.py", "as05/as05/shapes.py", "shapes.py-1.txt", "sam_shapes_final.py"),
        "sam.tarrow.py",
    ],
)
def test_a_mangled_name_is_forgiven_with_a_note(exercise, name):
    submission = prepare(exercise, {name: RIGHT, "notes.txt": b"hello"})
    assert submission.files["shapes.py"] == RIGHT
    assert submission.notes == (f"{name} was graded as shapes.py.",)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_any_usual_encoding_and_line_end(exercise, encoding, ending):
    saved = SOURCE.replace("\n", ending).encode(encoding)
    assert prepare(exercise, {"shapes.py": saved}).files["shapes.py"] == RIGHT


@pytest.mark.parametrize(
    ("head", "text", "encoding"),
    [
        ("", "Zoë’s", "cp1252"),
        ("# -*- coding: gbk -*-\n", "形状", "gbk"),
        ("#!/usr/bin/env python\n# coding=cp1252\n", "♠", "utf-8"),
        ("# coding: nonsense\n", "♠", "utf-16"),
    ],
)
def test_text_survives_whatever_the_file_declares(exercise, head, text, encoding):
    saved = f"{head}NAME = '{text}'\n{toy.RIGHT}".encode(encoding)
    names = {}
    exec(prepare(exercise, {"shapes.py": saved}).files["shapes.py"], names)
    assert names["NAME"] == text


def test_nested_zips_and_what_tools_leave_behind(exercise):
    junk = ["__MACOSX/a/._shapes.py", "a/.DS_Store", "a/.ipynb_checkpoints/shapes.py"]
    junk += ["a/env/pyvenv.cfg", "a/env/lib/shapes.py", "a/shapes.py~", "a/shapes.py.bak"]
    inner = zipped({"a\\shapes.py": RIGHT, "a/broken.zip": b"PK"} | dict.fromkeys(junk, WRONG))
    assert prepare(exercise, upload_of(zipped({"inner.zip": inner}))).files["shapes.py"] == RIGHT


@pytest.mark.parametrize("rival", ["old/shapes.py", "shapes (1).py", "Shapes.py"])
def test_two_different_candidates_are_reported(exercise, rival):
    with pytest.raises(Refused, match="Several different files") as refusal:
        prepare(exercise, {"shapes.py": RIGHT, rival: WRONG})
    assert rival in str(refusal.value)


def test_copies_starters_and_data_do_not_compete(exercise):
    upload = {
        "mine/shapes.py": RIGHT,
        "copy/shapes.py": RIGHT.replace(b"\n", b"\r\n"),
        "shapes.py": exercise.stubs["shapes.py"].encode(),
        "mine/shapes.txt": b"3 4",
    }
    assert prepare(exercise, upload).files["shapes.py"] == RIGHT


def test_an_exercises_own_folder_stands_for_its_reference(exercise):
    upload = {"exercise.toml": b"", "shapes.py": RIGHT, "correct/short/shapes.py": WRONG}
    assert prepare(exercise, upload).files["shapes.py"] == RIGHT


def test_helpers_get_their_names_back_and_count_as_sources(exercise):
    upload = {"shapes-1.py": b"from sides import *\n", "sides-1.py": RIGHT, "unused.py": b""}
    assert list(prepare(exercise, upload).sources(exercise)) == ["shapes.py", "sides.py"]


def test_a_large_stray_file_is_left_out_but_a_large_source_is_refused(exercise):
    submission = prepare(exercise, {"shapes.py": RIGHT, "demo.mp4": bytes(2 * MB)})
    assert list(submission.files) == ["shapes.py"]
    with pytest.raises(Refused, match="limit for one file is 1 MB"):
        prepare(exercise, {"shapes.py": RIGHT + b"#" * MB})


def test_nothing_to_grade_says_what_was_there(exercise):
    with pytest.raises(Refused, match="no shapes.py. It holds essay.docx"):
        prepare(exercise, {"essay.docx": b"words"})


@pytest.mark.parametrize("name", ["../shapes.py", "/tmp/shapes.py", "a\\..\\..\\x.py", "C:/x.py"])
def test_a_path_that_leaves_the_folder_is_refused(name):
    with pytest.raises(Refused, match="leaves the submission's folder"):
        upload_of(zipped({name: RIGHT}))


def test_links_and_pipes_are_refused(tmp_path):
    link = zipfile.ZipInfo("shapes.py")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    with pytest.raises(Refused, match="is a link"):
        upload_of(zipped({link: b"elsewhere.py"}))
    for name, make in {"link": lambda path: path.symlink_to(tmp_path), "pipe": os.mkfifo}.items():
        (tmp_path / name).mkdir()
        make(tmp_path / name / "shapes.py")
        with pytest.raises(Refused, match="is a link"):
            read_upload(tmp_path / name)


def test_archives_beyond_the_limits_are_refused():
    deep = zipped({"a.zip": zipped({"b.zip": zipped({"c.zip": zipped({"shapes.py": RIGHT})})})})
    for data, cause in [
        (zipped({"zeros": bytes(51 * MB)}), "too large"),
        (zipped({str(n): b"" for n in range(2001)}), "too large"),
        (deep, "too many zips"),
        (zipped({"shapes.py": RIGHT}, zipfile.ZIP_BZIP2), "unusual compression"),
    ]:
        with pytest.raises(Refused, match=cause):
            upload_of(data)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 10**6), st.integers(0, 255)), min_size=1, max_size=4))
def test_a_damaged_zip_gives_the_right_file_or_a_refusal(exercise, damage):
    data = bytearray(zipped({zipfile.ZipInfo("work/shapes.py"): RIGHT}))
    for place, byte in damage:
        data[place % len(data)] = byte
    try:
        files = prepare(exercise, upload_of(bytes(data))).files
    except Refused as refusal:
        assert str(refusal).endswith(".")
    else:
        assert files["shapes.py"] in (RIGHT, b"")


@pytest.mark.parametrize("count", [1, 1024, 1025, 100_000])
def test_trailing_nuls_are_not_taken_for_utf_16(exercise, count):
    submission = prepare(exercise, {"shapes.py": RIGHT + bytes(count)})
    assert (submission.files["shapes.py"], submission.notes) == (RIGHT, ())
