"""What reports say where no single small edit explains a failure, and what they must not say."""

import pytest

from grader.report.render import render_html, render_text
from grader.scores.hiding import without_details

RIGHT = '''
def ranked(numbers):
    """The numbers, from the greatest to the least."""
    left, found = list(numbers), []
    while left:
        best = left[0]
        for number in left:
            if number > best:
                best = number
        left.remove(best)
        found.append(best)
    return found


def median(numbers):
    """The one in the middle."""
    return ranked(numbers)[len(numbers) // 2]


class Pile:
    """Things, and how often one was added."""

    def __init__(self, things=None):
        self.things = list(things or [])
        self.count = 0

    def add(self, thing):
        self.things.append(thing)
        self.count += 1

    def without(self, thing):
        rest = list(self.things)
        rest.remove(thing)
        return rest


class NamedPile(Pile):
    def __init__(self, name):
        super().__init__()
        self.name = name
'''.lstrip()
LISTS = [[3, 9, 1, 7, 5], [2, 8, 8, 4, 6, 1], [5, 1, 4], [1, 2, 3, 4, 5, 9], []]
CHECK = '''
@check(points=1)
def test_{}(student):
    """It works."""
'''
STEPS = {
    **{f"ranked_{n}": [(f"ranked({one})", sorted(one)[::-1])] for n, one in enumerate(LISTS)},
    "median": [("median([7, 1, 4, 9])", 4)],
    "apart": [
        "Pile().add(1)",
        "pile = Pile()",
        "pile.add(2)",
        ("pile.things, pile.count", ([2], 1)),
    ],
    "without": ["pile = Pile([1, 2])", ("pile.without(1), pile.things", ([2], [1, 2]))],
    "named": [("NamedPile('a').things", [])],
}


def checks():
    text = "from grader import check\n"
    for name, steps in STEPS.items():
        text += CHECK.format(name)
        for step in steps:
            is_call = isinstance(step, str)
            text += (
                f"    student.run({step!r})\n" if is_call else f"    student.expect(*{step!r})\n"
            )
    return text


@pytest.fixture(scope="module")
def grade(grader_for):
    manifest = f"""
        title = "Piles"
        submit = ["shapes.py"]
        categories.All = {len(STEPS)}
        starter."shapes.py".stubs = ["ranked", "median", "Pile.add", "NamedPile.__init__"]
    """
    files = {"exercise.toml": manifest, "shapes.py": RIGHT, "mistakes.toml": ""}
    files |= {"checks/test_public.py": "", "checks/test_hidden.py": checks()}
    return grader_for(files)


def with_ranked(body):
    start, end = RIGHT.index("    left, found"), RIGHT.index("\n\ndef median")
    return RIGHT[:start] + "".join(f"    {line}\n" for line in body) + RIGHT[end:]


def line_of(source, text):
    return source.partition(text)[0].count("\n") + 1


ONE_PASS = with_ranked(
    [
        "done = []",
        "for place in range(len(numbers) - 1):",
        "    pair = numbers[place : place + 2]",
        "    done.append(max(pair))",
        "    numbers[place + 1] = min(pair)",
        "return done + numbers[-1:]",
    ]
)


def test_a_wrong_method_is_not_proved_by_sorting_for_the_student(grade):
    result = grade(ONE_PASS)
    [cause] = result.causes
    assert not result.edits and not cause.proved
    assert (cause.place, cause.function, cause.code) == ("function", "ranked", ())
    assert "look in ranked" in render_text(result)


def test_a_wrong_method_gets_a_shorter_example_and_the_difference(grade):
    result = grade(ONE_PASS)
    example = result.causes[0].example
    assert example.call[-1].count(",") == 2
    assert example.difference == "The right items, in the wrong order."
    assert example.call[-1] in render_text(result) and example.call[-1] in render_html(result)
    assert example.call[-1] not in without_details(result, "later").to_json()


def test_the_function_at_fault_is_found_below_the_one_that_is_called(grade):
    helper = "\n\ndef middle(numbers):\n    return sum(numbers) / max(len(numbers), 1) + 0.25\n"
    [cause] = grade(
        RIGHT.replace("ranked(numbers)[len(numbers) // 2]", "middle(ranked(numbers))") + helper
    ).causes
    assert cause.function in ("middle", "median") or cause.proved
    assert cause.proved or "With a right `median` in place of yours" in cause.explanation


def test_an_edit_that_only_fits_the_checks_is_no_proof(grade):
    source = RIGHT.replace("in left:", "in left[:4]:")  # no check has more than six numbers
    result = grade(source)
    assert [edit.after.strip() for edit in result.edits if not edit.is_rival] == [
        "for number in left:"
    ]


@pytest.mark.parametrize(
    ("edits", "at", "said"),
    [
        ([("rest = list(self.things)", "rest = self.things")], "rest =", "two names stand for one"),
        (
            [("things=None", "things=[]"), ("list(things or [])", "things")],
            "things=[]",
            "is made only once",
        ),
        (
            [
                ("        self.count = 0\n", ""),
                ('added."""\n', 'added."""\n\n    count = 0\n'),
                ("self.count += 1", "Pile.count += 1"),
            ],
            "count = 0",
            "belongs to the class",
        ),
        (
            [("        super().__init__()\n", "")],
            "self.name =",
            "`super().__init__(...)` is missing",
        ),
        ([("    return found", "    print(found)")], "print(found)", "`ranked` prints its answer"),
    ],
)
def test_a_misunderstanding_is_named_with_its_line(grade, edits, at, said):
    source = RIGHT
    for old, new in edits:
        source = source.replace(old, new)
    [cause] = grade(source).causes
    assert (cause.line, cause.proved) == (line_of(source, at), True)
    assert said in cause.explanation


def test_a_mutable_default_that_does_no_harm_is_not_named(grade):
    source = RIGHT.replace("things=None", "things=[]").replace("> best", "< best")
    [cause] = grade(source).causes
    assert cause.line == line_of(source, "< best") and "default" not in cause.explanation


def test_a_function_that_gives_none_is_one_cause_with_its_callers(grade):
    result = grade(with_ranked(["for number in numbers:", "    numbers = [number]"]))
    [cause] = result.causes
    assert (cause.kind, cause.function) == ("none", "ranked") and "test_median" in cause.checks
    assert "`ranked` gave None" in cause.explanation and "sort()" not in render_text(result)


def test_where_code_stopped_is_not_called_wrong(grade):
    source = with_ranked(["seen = {n: n for n in numbers}", "return [seen[n + 99] for n in seen]"])
    result = grade(source)
    assert {cause.place for cause in result.causes} == {"stop"}
    assert "it stopped here" in render_text(result) and "\n  > " not in render_text(result)


def test_one_small_change_is_said_only_of_checks_that_it_fixes_alone(grade):
    source = RIGHT.replace("> best", "< best").replace("numbers) // 2]", "numbers) // 2 + 1]")
    first, second = grade(source).causes
    assert "One small change there makes" in first.explanation and "test_median" not in first.checks
    assert f"With line {first.line} put right too" in second.explanation


def test_steps_show_fields_and_end_in_the_answer(grade):
    result = grade(
        RIGHT.replace("> best", "< best").replace("        return rest", "        return self")
    )
    for cause in result.causes:
        [check] = (check for check in result.checks if check.id == cause.checks[0])
        wanted = "Pile(things=[1, 2], count=0)" if "without" in check.id else check.failure.actual
        assert f"returns {wanted}" in cause.walk[-1].text


def test_slips_that_hide_each_other_are_found(grade):
    source = RIGHT.replace("> best", "< best").replace("(best)", "(number)")
    result = grade(source)
    [cause] = result.causes
    marked = [line.number for line in cause.code if line.marked]
    assert marked == [line_of(source, text) for text in ("< best", "left.remove", "found.append")]


def test_a_function_that_deals_with_one_item_is_asked_about_the_others(grade):
    body = ["found = list(numbers)", "for n in range(len(found)):", "    if found[n] > found[0]:"]
    source = with_ranked([*body, "        found[0], found[n] = found[n], found[0]", "return found"])
    [cause] = grade(source).causes
    assert cause.proved and cause.line == line_of(source, "for n in")
    assert "every item" in cause.explanation and "small" not in cause.explanation
    assert not cause.small_slip


def test_a_method_may_get_its_right_name(grade):
    source = RIGHT.replace("def without", "def withuot")
    [cause] = grade(source).causes
    assert cause.proved and cause.line == line_of(source, "withuot")


def test_the_students_own_sort_is_kept(grade):
    result = grade(with_ranked(["return numbers.sort(reverse=True)"]))
    assert "numbers.sort(reverse=True); return numbers" in result.edits[0].after


def test_no_edit_goes_round_the_helper_that_is_wrong(grade):
    helper = "\n\ndef middle(numbers):\n    return sorted(str(numbers))[-1]\n"
    source = RIGHT.replace("ranked(numbers)[len(numbers) // 2]", "middle(numbers)") + helper
    [cause] = grade(source).causes
    assert not (cause.proved and cause.line == line_of(source, "middle(numbers)"))


def test_two_errors_of_one_function_are_one_cause(grade):
    body = ["seen = {n: str(n) for n in numbers}", "if len(seen) % 2:", "    return seen[-7][99]"]
    result = grade(with_ranked([*body, "return [divmod(n, 0) for n in seen]"]))
    [cause] = result.causes
    assert cause.function == "ranked" and cause.points == len(STEPS) - result.points


ROOT = """
def root(n):
    if n < 0:
        raise ValueError("negative")
    return n ** 0.5
""".lstrip()


@pytest.fixture(scope="module")
def grade_roots(grader_for):
    calls = [f"expect_error('root({n})', ValueError)" for n in (-1, -4, -9)]
    calls += [f"expect('root({n * n})', {n})" for n in (0, 2, 3)]
    checks = "".join(f"{CHECK.format(n)}    student.{call}\n" for n, call in enumerate(calls))
    manifest = f"""
        title = "Roots"
        submit = ["shapes.py"]
        categories.All = {len(calls)}
        starter."shapes.py".stubs = ["root"]
    """
    files = {"exercise.toml": manifest, "shapes.py": ROOT, "mistakes.toml": ""}
    hidden = f"from grader import check\n{checks}"
    return grader_for(files | {"checks/test_public.py": "", "checks/test_hidden.py": hidden})


@pytest.mark.parametrize(
    ("old", "new"), [("raise", "return"), ("ValueError", "TypeError"), ("n < 0", "n < -1")]
)
def test_a_repair_may_raise_the_error_that_a_check_expects(grade_roots, old, new):
    [cause] = grade_roots(ROOT.replace(old, new)).causes
    assert cause.proved and cause.line == line_of(ROOT, old)
