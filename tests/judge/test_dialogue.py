"""Tests that talk to a running program. Adoption compares each with a real process."""

import pytest
from adopting import adopted, failed  # noqa: F401

GUESS = {
    "guess.py": """
        import sys
        tries = 0
        while True:
            try:
                while True:
                    try:
                        guess = int(input("Guess: "))
                        break
                    except EOFError:
                        print("Bye")
                        guess = None
                        break
                    except:
                        print("Not a number", file=sys.stderr)
            except:
                continue
            tries += 1
            if guess is None:
                sys.exit(3)
            with open("log.txt", "a") as log:
                log.write(f"{guess}\\n")
            if guess == 37:
                break
            print("Too small" if guess < 37 else "Too large")
        print("Right after", tries)
    """,
    "test_guess.py": """
        import subprocess, sys
        from subprocess import PIPE
        import pexpect, pytest

        def start(**options):
            command = [sys.executable, "-u", "guess.py"]
            return subprocess.Popen(command, stdin=PIPE, stdout=PIPE, text=True, **options)
        def say(program, line):
            program.stdin.write(f"{line}\\n")
            program.stdin.flush()
            return program.stdout.readline()
        def test_each_line_depends_on_the_last_answer():
            open("log.txt", "w").close()
            program, low, high, said = start(), 0, 64, []
            while len(said) < 7:
                said.append((low + high) // 2)
                answer = say(program, said[-1])
                if "Right" in answer:
                    break
                low, high = (said[-1], high) if "small" in answer else (low, said[-1])
            assert answer == "Guess: Right after 6\\n"
            assert program.wait() == 0
            assert open("log.txt").read().split() == [str(number) for number in said]
        def test_waits():
            program = start()
            assert say(program, 36) == "Guess: Too small\\n"
            assert program.poll() is None
            with pytest.raises(subprocess.TimeoutExpired):
                program.wait(0.01)
            program.kill()
            assert program.wait() == -9
        def test_two_at_once():
            one, other = start(), start(stderr=subprocess.STDOUT)
            assert say(one, 50) == "Guess: Too large\\n"
            assert say(other, "x") == "Guess: Not a number\\n"
            assert say(one, 37) == "Guess: Right after 2\\n"
            assert other.communicate("1\\n")[0].endswith("Too small\\nGuess: Bye\\n")
            assert other.returncode == 3
        def test_terminal():
            program = pexpect.spawn(sys.executable, ["guess.py"], encoding="utf-8")
            program.expect("Guess: ")
            program.sendline("38")
            program.expect_exact("Too large")
            assert program.before == "38\\r\\n"
            assert program.expect(["Right", pexpect.TIMEOUT], timeout=0.01) == 1
            program.sendeof()
            program.expect(pexpect.EOF)
            assert program.before.endswith("Guess: Bye\\r\\n")
            assert program.wait() == 3
    """,
}
THREAD = """
        import queue, threading
        def test_one_line():
            assert say(start(), 2) == "Guess: Too small\\n"
        def test_reading_thread():
            program, lines = start(), queue.Queue()
            threading.Thread(target=lambda: [*map(lines.put, program.stdout)], daemon=True).start()
            for guess, answer in ((1, "Too small"), (37, "Right after 2")):
                print(guess, file=program.stdin, flush=True)
                assert lines.get(timeout=20) == f"Guess: {answer}\\n"
"""


@pytest.fixture(scope="module")
def grade(adopted):  # noqa: F811
    return adopted(GUESS, locate=True, mutants=False)


def failure(result, id):
    return next(check.failure for check in result.checks if check.id == id)


def test_every_way_of_talking_works_as_with_a_real_process(grade):
    assert grade.exercise.manifest.submit == ("guess.py",)
    assert not grade.exercise.manifest.suite.left_out
    result = grade()
    assert (len(result.checks), failed(result)) == (4, [])


def test_the_report_shows_what_was_typed_and_finds_the_line(grade):
    result = grade('"Too large"', '"Too Large"')
    assert [cause.line for cause in result.causes] == [24]
    for id, typed in (("test_two_at_once", ("50",)), ("test_terminal", ("38",))):
        found = failure(result, id)
        assert (found.call, found.typed) == (("python guess.py",), typed)
        assert "It should be a small letter." in found.difference


def test_a_thread_may_read_the_output_and_a_test_that_would_hang_fails_at_once(adopted):  # noqa: F811
    tests = GUESS["test_guess.py"].partition("def test_each")[0] + THREAD
    grade = adopted(GUESS | {"test_guess.py": tests}, mutants=False)
    assert failed(grade()) == []
    result = grade('print("Too small"', 'print(end="Too small" + "\\n" * (guess == 1)')
    assert failed(result) == ["test_one_line"]
    reason = failure(result, "test_one_line").reason
    assert reason.startswith("Your program is waiting for input, while the test is waiting for")


@pytest.mark.slow
def test_it_works_in_webassembly(adopted):  # noqa: F811
    grade = adopted(GUESS, mutants=False, sandbox="wasm")
    assert failed(grade()) == []
    assert failed(grade("sys.exit(3)", "sys.exit(4)")) == ["test_two_at_once", "test_terminal"]
