"""The line, and a call that can be repeated, under tests that type, print, patch and use files."""

import subprocess
import sys
import textwrap

import pytest
from adopting import adopted  # noqa: F401
from guides import ROOT

from grader.report.outline import pasteable
from grader.report.render import render_text

SOLUTION = """
    import random


    def greet():
        name = input("Name: ")
        print(f"Hello, {name}!")


    def save(path, lines):
        with open(path, "w", encoding="utf-8") as file:
            for line in lines:
                file.write(line + "\\n")


    def apply_all(function, values):
        return [function(value) for value in values]


    def roll():
        return random.randint(1, 6) + random.randint(1, 6)


    def doubled(values):
        found = list(values)
        for place in range(len(found)):
            found[place] *= 2
        return found


    def older():
        first = int(input())
        second = int(input())
        print("first" if first > second else "second")
"""
SCRIPT = """
    price = float(input("Price: "))
    count = int(input("Count: "))
    total = price * count
    print(f"Total: {total:.2f}")
"""
TESTS = """
    import subprocess
    import sys
    from unittest.mock import patch

    import pytest
    from work import apply_all, doubled, greet, older, roll, save


    def test_greet(monkeypatch, capsys):
        monkeypatch.setattr("builtins.input", lambda prompt: "Ada")
        greet()
        assert capsys.readouterr().out == "Hello, Ada!\\n"


    def test_save(tmpdir):
        tmpdir.join("out.txt").write("old")
        save(tmpdir.join("out.txt"), ["a", "b"])
        assert "a\\nb\\n" == tmpdir.join("out.txt").read()


    def test_apply_all():
        assert apply_all(lambda value: 2 * value, [1, 2, 5]) == [2, 4, 10]


    def test_greet_with_a_mock():
        with patch("builtins.input", return_value="Bo"), patch("builtins.print") as shown:
            greet()
        shown.assert_any_call("Hello, Bo!")


    def test_doubled():
        values = [1, 2]
        assert doubled(values) == [2, 4]
        assert values == [1, 2]


    def test_roll():
        with patch("random.randint", side_effect=[3, 4]):
            assert roll() == 7


    @pytest.mark.parametrize(("typed", "said"), [(["10", "9"], "first"), (["2", "3"], "second")])
    def test_older(typed, said, capsys):
        with patch("builtins.input", side_effect=typed):
            older()
        assert capsys.readouterr().out.strip() == said


    def test_till():
        command = [sys.executable, "till.py"]
        done = subprocess.run(command, input="2.5\\n3\\n", capture_output=True, text=True)
        assert done.stdout.endswith("Total: 7.50\\n")
"""


@pytest.fixture(scope="module")
def grade(adopted):  # noqa: F811
    files = {"work.py": SOLUTION, "till.py": SCRIPT, "test_work.py": TESTS}
    return adopted(files, ("work.py", "till.py"), locate=True, mutants=False)


def case(adopt, name):
    def texts(part):
        paths = (ROOT / "tests/cases" / name / part).glob("*.py")
        return {path.name: path.read_text(encoding="utf-8") for path in paths}

    student = {name: text.encode() for name, text in texts("student").items()}
    return adopt(texts("old"), locate=True, mutants=False).upload(student), student


def pasted(failure, files, folder):
    """What happens when a student pastes the lines into Python, and types what the test typed."""
    for name, data in files.items():
        (folder / name).write_bytes(data)
    command, typed = [sys.executable, "-c", pasteable(failure.call)], "\n".join(failure.typed)
    if failure.call[0].startswith("python "):
        command = [sys.executable, *failure.call[0].split()[1:]]
    return subprocess.run(command, input=typed, cwd=folder, capture_output=True, encoding="utf-8")


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("Hello, {", "hello, {", "It should be a capital letter."),
        ("Hello, {", "Hello,{", "A blank is missing."),
        ('"w"', '"a"', "something that the code has changed"),
        (' + "\\n")', ")", "arguments of the call"),
        ("list(values)", "values", "the argument that it passed"),
        ("function(value) for", "function(value) + 1 for", "got [3, 5, 11]"),
        (") + random", ") * random", "operator"),
        ("price * count", "price + count", "typed 2.5 3"),
        ("{total:.2f}", "{total:.1f}", "Total: 7.5"),
        ('int(input("Count: "))', 'input("Count: ")', "gives a text, even if digits are typed"),
    ],
)
def test_a_slip_gets_its_line_and_lines_that_run(grade, tmp_path, old, new, said):
    result, files = grade(old, new), grade.exercise.reference()
    [file] = (name for name, data in files.items() if old.encode() in data)
    [cause] = result.causes
    line = files[file].decode().partition(old)[0].count("\n") + 1
    assert (cause.file, cause.line, cause.proved) == (file, line, True)
    assert said in " ".join(render_text(result).split())
    [check] = (check for check in result.checks if check.id == cause.checks[0])
    wrong = {name: data.replace(old.encode(), new.encode()) for name, data in files.items()}
    done = pasted(check.failure, wrong, tmp_path)
    assert (done.returncode == 0) == (check.status == "failed" and "input(" not in new), done.stderr


def test_numbers_that_are_compared_as_texts_are_named(grade):
    [cause] = grade("int(input())", "input()").causes
    assert cause.proved and "text" in cause.explanation


def test_the_answer_is_told_from_the_expected_value_on_either_side(grade):
    [failure] = (check.failure for check in grade('"w"', '"a"').checks if check.failure)
    assert (failure.expected, failure.actual) == ("a\nb", "olda\nb")


def test_a_mock_in_place_of_print_gets_the_difference_marked(grade):
    failure = {c.id: c.failure for c in grade("Hello, {", "Hello {").checks}[
        "test_greet_with_a_mock"
    ]
    assert (failure.expected, failure.output) == ("'Hello, Bo!'", "Hello Bo!")
    assert "The first difference is at the ^." in failure.difference


def test_a_patch_that_the_code_misses_is_shown(grade):
    result = grade("import random\n", "class random:\n    randint = min\n")
    assert "The test replaces random.randint, and the code did not call that." in render_text(
        result
    )


@pytest.mark.parametrize(
    ("source", "line", "said"),
    [
        ("def main():\n{}\n", 1, "is never called"),
        ("def main():\n{}\nif __name__ == 'main':\n    main()\n", 6, "text in quotes"),
    ],
)
def test_a_program_that_never_starts_gets_its_line(grade, source, line, said):
    files = grade.exercise.reference()
    body = textwrap.indent(files["till.py"].decode().strip(), "    ")
    [cause] = grade.upload(files | {"till.py": source.format(body).encode()}).causes
    assert (cause.line, cause.proved) == (line, True) and said in cause.explanation


def test_the_same_work_gets_the_same_report_twice(grade):
    assert grade('"w"', '"a"') == grade('"w"', '"a"')


def test_what_was_typed_and_printed_is_shown(adopted, tmp_path):  # noqa: F811
    result, files = case(adopted, "typed-input")
    [cause], [check] = result.causes, result.checks
    assert (cause.line, cause.proved, check.failure.typed) == (4, True, ("1", "2", "4"))
    assert pasted(check.failure, files, tmp_path).stdout.endswith("4\n")


def test_a_test_that_pauses_does_so_only_when_it_is_graded(adopted, tmp_path):  # noqa: F811
    tests = f"""
        import time
        from work import twice

        def test_twice():
            def slow(value):
                time.sleep(0.001)
                return value + 1

            with open({str(tmp_path / "pauses")!r}, "a", encoding="utf-8") as log:
                log.write(time.sleep.__name__ + " ")
            assert twice(slow, 1) == 3
    """
    solution = "def twice(function, value):\n    return function(function(value))\n"
    grade = adopted({"work.py": solution, "test_work.py": tests}, locate=True, mutants=False)
    assert grade("function(function(value))", "function(value)").causes[0].proved
    assert "<lambda>" in (tmp_path / "pauses").read_text(encoding="utf-8")


def test_a_test_that_needs_an_earlier_one_does_not_stop_the_search(adopted):  # noqa: F811
    tests = """
        from work import note

        def test_first(capsys):
            note()
            assert capsys.readouterr().out == "Notes: 1\\n"

        def test_second(capsys):
            note()
            assert capsys.readouterr().out == "Notes: 2\\n"
    """
    solution = "SEEN = []\n\n\ndef note():\n    SEEN.append(1)\n    print('Notes:', len(SEEN))\n"
    grade = adopted({"work.py": solution, "test_work.py": tests}, locate=True, mutants=False)
    assert [(cause.line, cause.proved) for cause in grade("Notes", "notes").causes] == [(6, True)]


def test_a_slip_that_only_a_test_after_another_shows_gets_its_line(adopted):  # noqa: F811
    tests = """
        from work import add, count

        def test_add():
            add("milk")
            assert open("list.txt", encoding="utf-8").read() == "milk\\n"

        def test_count(capsys):
            count()
            assert capsys.readouterr().out == "Things: 1\\n"
    """
    solution = """
        def add(thing):
            with open("list.txt", "a", encoding="utf-8") as file:
                print(thing, file=file)

        def count():
            with open("list.txt", encoding="utf-8") as file:
                print("Things:", len(file.readlines()))
    """
    grade = adopted({"work.py": solution, "test_work.py": tests}, locate=True, mutants=False)
    [cause] = grade("Things", "things").causes
    assert cause.proved and "text in quotes" in cause.explanation and not cause.walk


def test_slips_in_a_decorator_get_their_line(adopted):  # noqa: F811
    tests = """
        from work import counted

        def test_counted():
            add = counted(lambda a, b: a + b)
            assert (add(1, 2), add(3, b=4)) == ((1, 3), (2, 7))
    """
    solution = """
        def counted(function):
            calls = 0

            def inner(*args, **named):
                nonlocal calls
                calls += 1
                return calls, function(*args, **named)

            return inner
    """
    grade = adopted({"work.py": solution, "test_work.py": tests}, locate=True, mutants=False)
    for old, new in [("function(*args", "function(args"), ("nonlocal calls", "pass")]:
        assert [cause.proved for cause in grade(old, new).causes] == [True]


def test_a_program_that_needs_its_arguments_gets_no_note(adopted):  # noqa: F811
    tests = """
        import subprocess, sys

        def test_shout():
            done = subprocess.run([sys.executable, "work.py", "a"], capture_output=True, text=True)
            assert done.stdout == "A\\n"
    """
    solution = (
        "import sys\n\ndef loud(word):\n    return word.upper()\n\nprint(loud(sys.argv[1]))\n"
    )
    grade = adopted({"work.py": solution, "test_work.py": tests}, mutants=False)
    result = grade("upper", "title")
    assert not result.causes and not result.notes


def test_assert_true_shows_what_the_call_gave(adopted, tmp_path):  # noqa: F811
    result, files = case(adopted, "assert-true")
    [cause] = result.causes
    assert (cause.line, cause.proved) == (2, True) and "`shout` prints" in cause.explanation
    for check in result.checks:
        assert check.failure.actual == "None" and check.failure.expected != "True"
        assert pasted(check.failure, files, tmp_path).stdout == "A\n"
