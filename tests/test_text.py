import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.text import command_line, decode

WORDS = [
    "Zoë",
    "Quiñónez",
    "O’Neil",
    "Иван",
    "李雷",
    "Ó",
    "Bob",
    "A♠",
    "♣♥♦",
    "1,",
    "\n",
    "═══",
    "6? Q?",
]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.lists(st.sampled_from(WORDS), max_size=30).map(" ".join),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
)
def test_utf_8_and_any_marked_file_read_back(text, encoding):
    assert decode(f"id,name\n{text}".encode(encoding)) == (f"id,name\n{text}", encoding)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le", "utf-16-be"])
def test_files_without_a_mark(encoding):
    text = "Student ID;Name\n7;Zoë O’Neil\n"
    assert decode(text.encode(encoding)) == (text, encoding)


@settings(derandomize=True, deadline=None)
@given(st.binary(), st.sampled_from([None, "nonsense", "gbk", "hex"]))
def test_any_bytes_give_text(data, declared):
    text, encoding = decode(data, declared)
    assert text.lstrip("\ufeff") == data.decode(encoding).lstrip("\ufeff")


def test_a_command_is_quoted_so_that_windows_can_run_it_too():
    words = ["python", "howl.py", "foo bar", "", "$HOME"]
    assert command_line(words) == """python howl.py "foo bar" "" '$HOME'"""
    assert shlex.split(command_line(words)) == words
