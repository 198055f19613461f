"""Students who hand in together. All are invented."""

import toy
from mailserver import USER, smtp, text_of  # noqa: F401
from week import SETTINGS, WITH_ADDRESSES, week  # noqa: F401

PAIR = "Group,Student\nTeam 1,ann\nteam 1,Renée Bee\n"


def test_one_hand_in_gives_each_member_the_grade_and_a_mail(week, smtp):
    week.write("pairs.csv", PAIR)
    week.hand_in("ann", toy.WRONG, "10-03")
    assert "Found 1 submission" in week.batch("--groups", "pairs.csv", path="lms")
    assert week.scores() == {"001": 5.4, "002": 5.4, "003": None}
    server = smtp()
    week.run("mail", "out", "--send", "--smtp", server.url, "--from", USER)
    assert sorted(server.recipients) == ["ann@example.edu", "renee@example.edu"]
    assert "group Team 1, with Ann Able" in text_of(server.to("renee@example.edu")[0])

    week.adjust("renee", "--days", 1, "--reason", "Ill")
    week.adjust("team 1", "--points", "+1", "--reason", "Neat")
    assert week.scores() == {"001": 6.4, "002": 7, "003": None}
    week.adjust("renee", "--group", "--undo", 2)
    assert "Graded 0 now" in week.batch(path="lms")
    assert week.scores() == {"001": 5.4, "002": 6, "003": None}

    week.write("pairs.csv", "Group,Student\nTeam 1,ann\nTeam 1,cy\n")
    assert "Renée Bee (002, renee) is not in the group that" in week.batch(path="lms", code=2)
    week.batch("--yes", path="lms")
    assert week.scores() == {"001": 5.4, "002": None, "003": 5.4}


def test_two_hand_ins_need_attention_only_if_they_differ(week):
    week.write("pairs.csv", PAIR)
    week.hand_in("ann", toy.RIGHT, "10-04")
    week.hand_in("renee", toy.RIGHT)
    week.batch("--groups", "pairs.csv", path="lms")
    assert week.scores() == {"001": 10, "002": 10, "003": None}
    week.hand_in("renee", toy.WRONG)
    assert "Team 1 has handed in different work" in week.batch(path="lms", code=1)
    assert "Would send" not in week.run("mail", "out", code=1)
    week.batch("--match", "ann=ignore", path="lms")
    assert week.scores() == {"001": 6, "002": 6, "003": None}


def test_groups_need_no_roster_and_an_entry_may_name_the_group(week):
    (week.folder / "course.toml").unlink()
    week.write("pairs.csv", "Group,Student\nRed,ann\nRed,ben\nBlue,cy\nBlue,dee\n")
    week.write("class/ann.py", toy.RIGHT)
    week.write("class/blue/shapes.py", toy.WRONG)
    week.batch("--groups", "pairs.csv")
    assert week.scores() == {"ann": 10, "ben": 10, "cy": 6, "dee": 6}


def test_bad_groups_name_the_row_and_change_nothing(week):
    week.hand_in("ann", toy.RIGHT)
    week.batch(path="lms")
    before = week.snapshot()
    for row, words in (("B,ann", "in 'Team 1' on line 2"), ("B,nobody", "No student has")):
        week.write("pairs.csv", PAIR + row)
        output = week.batch("--groups", "pairs.csv", path="lms", code=2)
        assert "pairs.csv, line 4" in output and words in output
    twice = ("--match", "x=ann", "--match", "x=cy")
    assert "--groups FILE" in week.batch(*twice, path="lms", code=2)
    assert week.snapshot() == before


def test_the_robot_answers_each_member_and_counts_attempts_for_the_group(week, smtp):
    week.write("pairs.csv", PAIR)
    week.write("course.toml", 'rosters = "roster.csv"')
    where, server = ("shapes", "--inbox", "inbox", "--course", week.course), smtp()
    week.run("robot", *where, "--setup")
    flags = ("--out", "out", "--once", "--settle", 0, "--smtp", server.url, "--from", USER)
    for who, text in (("ann", toy.WRONG), ("renee", toy.RIGHT)):
        week.write(f"inbox/{who}/shapes.py", text)
        week.run("robot", *where, *flags, "--groups", "pairs.csv", "--attempts-per-day", 1)
    assert week.scores() == {"001": 6, "002": 6, "003": None}
    report, notice = map(text_of, server.to("renee@example.edu"))
    assert "6 / 10" in report and "limit of 1 attempt" in notice
