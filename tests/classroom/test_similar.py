"""Look-alikes. All students are invented."""

import json
import random

import toy
from mailserver import USER, smtp, text_of  # noqa: F401
from week import SETTINGS, WITH_ADDRESSES, week  # noqa: F401

from benchmarks.copying import Scores, course_classes
from benchmarks.disguises import disguise
from grader.classroom.similar.ranking import THRESHOLD, Index
from grader.classroom.similar.shapes import shapes

WALKING = toy.RIGHT.replace(
    "    return 2 * (width + height)",
    """    steps, left = [], 4
    while left > 0:
        steps.append(width if left % 2 == 0 else height)
        left -= 1
    return sum(step for step in sorted(steps) if step is not None)""",
)


def keys(text):
    return {shape.key for shape in shapes({"work.py": text}, {"area", "perimeter"})}


def test_names_comments_layout_and_order_change_no_shape():
    for seed in range(20):
        assert keys(disguise(WALKING, {"area", "perimeter"}, random.Random(seed))) == keys(WALKING)
    assert keys(WALKING.replace("append(width", "append(left")) != keys(WALKING)


def test_any_text_has_shapes():
    for text in ("def f(:\n x = y + 1", "x = " + "-" * 50_000 + "1", "x = 0x" + "f" * 9000, "\0 a"):
        assert keys(text)


def test_what_most_of_the_class_wrote_counts_for_nothing():
    assert list(Index([keys(WALKING)] * 5 + [keys(toy.RIGHT)]).pairs()) == []
    assert [pair[:2] for pair in Index([keys(WALKING)] * 2 + [keys(toy.RIGHT)] * 5).pairs()] == [
        (0, 1)
    ]


def test_copies_of_our_solutions_are_found_and_the_solutions_are_not():
    scores = Scores()
    for one in list(course_classes())[::5]:
        one.add_to(scores, one.ours())
    copies = [score for some in scores.copies.values() for score in some]
    assert max(scores.independent) < THRESHOLD <= min(copies)


def test_the_command_leaves_out_partners_takes_earlier_terms_and_moves_no_grade(week):
    def pairs(*more):
        return [
            pair["students"] for pair in json.loads(week.run("similar", "out", *more, "--json"))
        ]

    copy = disguise(WALKING, {"area", "perimeter"}, random.Random(1)) + "# <b>bold</b>\n"
    for who, text in (("ann", WALKING), ("renee", copy), ("cy", toy.RIGHT)):
        week.hand_in(who, text)
    week.batch(path="lms")
    before = week.snapshot()
    assert pairs() == [["001", "002"]]
    assert "&lt;b&gt;bold" in week.read("out/similar.html")
    assert before.items() <= week.snapshot().items()

    week.write("old.csv", "Username\nolga\n")
    week.write("old/olga.py", WALKING)
    week.run(
        "batch", "shapes", "old", "--out", "2025/a", "--course", week.course, "--roster", "old.csv"
    )
    week.write("pairs.csv", "Group,Student\nA,ann\nA,renee\n")
    week.batch("--groups", "pairs.csv", path="lms", code=1)
    assert pairs() == [] and pairs("2025") == [["001", "olga"], ["002", "olga"]]
