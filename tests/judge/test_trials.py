"""The quick ways of trying an edit give the same answers as running the edited file does."""

import ast
import contextlib
import random

import pytest
import toy

from grader.course.course import Course
from grader.judge.api.recording import Call
from grader.judge.locate.edits.kinds import Kinds
from grader.judge.locate.edits.source import Candidate
from grader.judge.locate.edits.vocabulary import CourseWords
from grader.judge.locate.probes import Probe
from grader.judge.locate.program import Evidence, Program
from grader.judge.locate.trials import Trials
from grader.judge.session.options import Options
from grader.judge.session.resources import JudgeResources
from grader.sandbox.inside.sights import NUMBER
from grader.sandbox.inside.trials import OUT_OF_STEPS

LIMIT = 3000
PROGRAMS = {
    "loops": """
def work(items):
    found = []  # é
    while items:
        best = items[0]
        for item in items:
            if item > best: best = item
        items.remove(best)
        found += [best * 2]
    return found[:3]
""",
    "two functions and a constant": """
STEP = 2
def half(n):
    return n // STEP
def work(items):
    total = sum([half(n) + len(items) for n in items])
    return total + work(items[1:]) if items else total
""",
    "variables that hide others": """
count = 0
def work(items):
    if not items:
        count = 1
    count += len(items)
    max = min(items)
    return max + count
""",
    "no space after a keyword": """
def work(items):
    if(len(items) % 2) == 0:
        return[0]
    return(items[0] - items[1]) / 2
""",
    "state at the top": """
seen = []
def work(items, more=[]):
    seen.append(items[0])
    more.append(items[1])
    return len(seen) + len(more)
""",
    "a class": """
class Base:
    def size(self):
        return 1
class Pile(Base):
    def __init__(self, items):
        self.__items = items
    def size(self):
        return super().size() + len(self.__items)
def work(items):
    return Pile(items).size() + 1
""",
    "chance": """
import random
def work(items):
    return random.randint(1, 1000) + len(items)
""",
}


@pytest.fixture(scope="module")
def resources(tmp_path_factory):
    exercise = Course.open(toy.write_course(tmp_path_factory.mktemp("course"))).exercise("shapes")
    with contextlib.closing(JudgeResources(exercise, Options())) as made:
        yield made


@contextlib.contextmanager
def trials_of(resources, text):
    files = {"shapes.py": text.lstrip().encode("utf-8")}
    with contextlib.closing(Trials(resources, files)) as trials:
        yield trials, Program(files)


def probe(source):
    return Probe("check", (Call(source),), {}, True)


def answer(run):
    return "an error" if run.raised or run.outcome == OUT_OF_STEPS else run.outcome


@pytest.mark.parametrize("name", PROGRAMS)
def test_an_edit_gives_what_the_edited_file_gives(resources, name):
    probes = [probe("work([3, 9, 4])")]
    with trials_of(resources, PROGRAMS[name]) as (trials, program):
        [run] = trials.measure(program, probes, [LIMIT], LIMIT)
        evidence = Evidence(dict.fromkeys(run.lines, 1), {})
        batches = program.edits(evidence, CourseWords(resources.exercise), ())
        edits = [edit for batch in batches for edit in batch]
        chance = random.Random(name)
        edits = chance.sample(edits, min(len(edits), 120))
        quick = trials.try_edits(program, edits, probes, [LIMIT], 10**9)
        answers = set()
        for edit, [got] in zip(edits, quick, strict=True):
            edited = program.with_edit(edit)
            if edited.code.trees and (runs := trials.measure(edited, probes, [LIMIT], LIMIT)):
                assert answer(got) == answer(runs[0]), edited.texts["shapes.py"]
                answers.add(answer(got))
    assert len(answers) > 3


def test_an_edit_does_not_reach_a_built_in_that_a_variable_hides(resources):
    text = "def work(items):\n    max = min(items)\n    return max\n"
    edit = Candidate("shapes.py", text.index("min"), text.index("(items)\n"), "max", 2, "", 0)
    with trials_of(resources, text) as (trials, program):
        [[run]] = trials.try_edits(program, [edit], [probe("work([1, 2])")], [LIMIT], LIMIT)
    assert "UnboundLocalError" in run.outcome


def test_an_edit_leaves_nothing_behind_for_the_next(resources):
    text = "count = 0\ndef work():\n    return count\n"
    place, news = text.index("return"), ["pass; ", "global count; count += 1; ", "pass; "]
    edits = [Candidate("shapes.py", place, place, new, 3, "", 0) for new in news]
    with trials_of(resources, text) as (trials, program):
        results = trials.try_edits(program, edits, [probe("work()")], [LIMIT], LIMIT)
    assert [run.outcome for [run] in results] == [f'[{{"value":{n}}}]' for n in (0, 1, 0)]


@pytest.mark.parametrize(
    "body",
    ["try:\n            int('x')\n        except:\n            pass", "next(n for n in [1, 2])"],
    ids=["a bare except", "a generator that is dropped"],
)
def test_code_that_swallows_the_limit_is_stopped_by_its_steps(resources, body):
    with trials_of(resources, f"def work():\n    while True:\n        {body}\n") as (trials, code):
        limits = range(100, 112)  # so that the limit falls on each step of a round
        runs = trials.measure(code, [probe("work()") for _ in limits], [*limits], LIMIT)
    assert [run.outcome for run in runs] == [OUT_OF_STEPS] * len(limits)


def test_the_kind_of_a_long_sum_is_found():
    node = ast.parse(" + ".join(["1"] * 80), mode="eval").body
    assert Kinds({}).of(node) == {NUMBER}
