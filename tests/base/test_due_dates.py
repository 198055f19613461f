from datetime import datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.base.due_dates import named_zone, parse_time
from grader.base.errors import UserError

LA = named_zone("America/Los_Angeles")


@pytest.mark.parametrize(
    "text",
    [
        "2026-10-02",
        " 2026-10-02  23:59 ",
        "2026-10-02T23:59:59",
        "2026-10-02T23:59:59.999",
        "2026-10-02T23:59:59-07:00",
        "2026-10-02 23:59 -0700",
        "2026-10-02 23:59 UTC-7",
        "2026-10-03T06:59:59Z",
        "2026-10-03 06:59 GMT",
        "2026-10-02 24:00",
        "2026/10/2 11:59pm",
        "20261002",
        "02.10.2026 23:59",
        "2.10.2026",
        "Fri 2. 10. 2026, 23:59",
        "2 October 2026",
        "02-Oct-2026 23:59",
        "Oct. 2nd, 2026 at 11:59 P.M.",
        "Friday, October 2, 2026 11:59\u202fPM PDT",
        "11:59 pm on Fri 2 Oct 2026",
        "11:59 pm PDT, 2 Oct 2026",
    ],
)
def test_spellings_of_one_deadline(text):
    assert parse_time(text, LA).isoformat() == "2026-10-02T23:59:59-07:00"


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("10/23/2026 5pm", "2026-10-23T17:00:59-07:00"),
        ("23.10.2026 17:00:00", "2026-10-23T17:00:00-07:00"),
        ("10.23.2026 17:00:00", "2026-10-23T17:00:00-07:00"),
        ("noon, 3 Dec 2026", "2026-12-03T12:00:59-08:00"),
        ("12:00 Sat 3 Oct 2026", "2026-10-03T12:00:59-07:00"),
        ("12:00 Oct 3 2026", "2026-10-03T12:00:59-07:00"),
        ("2026-12-03 12:30 am", "2026-12-03T00:30:59-08:00"),
        ("2026-11-01 01:30:00 PST", "2026-11-01T01:30:00-08:00"),
    ],
)
def test_other_times(text, meaning):
    assert parse_time(text, LA).isoformat() == meaning


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        ("01/02/2026", "2026-01-02 or 2026-02-01"),
        ("2026-03-08 02:30", "the clocks skip it"),
        ("2026-11-01 01:30:00", "2026-11-01T01:30:00-07:00 or 2026-11-01T01:30:00-08:00"),
        ("2026-10-02 midnight", "the start or the end"),
        ("10/23/26", "four-digit year"),
        ("Oct 2", "four-digit year"),
        ("Monday 2026-10-02", "is a Friday"),
        ("2026-10-02 23:59 EST", "is on PDT then"),
        ("2026-02-30", "2026-10-02 23:59"),
        ("2026-10-02 25:00", "2026-10-02 23:59"),
        ("0001-01-01 00:00", "year"),
        ("next week", "four-digit year"),
        ("2 Octopus 2026", "not a date in any known form"),
    ],
)
def test_doubtful_times_are_refused_with_the_fix(text, fix):
    with pytest.raises(UserError, match=fix):
        parse_time(text, LA)


def test_zones_are_named():
    assert named_zone(" america/los angeles") is LA
    with pytest.raises(UserError, match="Name one like"):
        named_zone("EST")
    with pytest.raises(UserError, match="Did you mean Europe/Berlin"):
        named_zone("Berlin")
    for name in ("PST", "EST", "UTC+2", "Etc/GMT+2", "../x"):
        with pytest.raises(UserError, match="not a named time zone"):
            named_zone(name)


@settings(derandomize=True, deadline=None)
@given(
    st.integers(0, 10**9),
    st.sampled_from(["%Y-%m-%d %H:%M:%S", "%A, %d %B %Y %I:%M:%S %p", "%b %d, %Y %H:%M:%S"]),
)
def test_a_written_time_reads_back(seconds, pattern):
    moment = datetime(2020, 1, 1, tzinfo=named_zone("UTC")) + timedelta(seconds=seconds)
    assert parse_time(moment.strftime(pattern), moment.tzinfo) == moment


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.lists(st.sampled_from([*"0129:-/+ .z²٣", "2026", "9999", "oct", "pm", "12"])).map("".join)
)
def test_any_text_gives_a_time_or_a_message(text):
    try:
        assert parse_time(text, LA).tzinfo is LA
    except UserError as error:
        assert repr(text) in str(error)
