"""Turning the exception that ended an ordinary test into the report's failure."""

import ast
import linecache
import re
import subprocess
import traceback
from typing import Any, cast

import pytest
from msgspec.structs import replace

from grader.judge.api.plugin import RELATIONS
from grader.judge.bridge.link import Link
from grader.judge.bridge.standins import is_stand_in
from grader.judge.ordinary.sides import failed_statement, is_second_theirs, was_printed
from grader.judge.session.differences import nearest_difference, text_difference, with_difference
from grader.judge.session.explain import contrast, tidy
from grader.judge.session.failed import CheckFailed
from grader.judge.session.messages import Verdict
from grader.judge.session.python_errors import odd_answer
from grader.scores.result import Failure
from grader.text import shorten

Comparison = tuple[str, Any, Any]  # an operator, and its two sides

_RELATIONS = RELATIONS | {
    "near": "about",
    "items": "in any order:",
    "matches": "text that matches",
}
_REVERSED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_ASSERTIONS = {
    "NotEqual": "!=",
    "AlmostEqual": "near",
    "CountEqual": "items",
    "LessEqual": "<=",
    "GreaterEqual": ">=",
    "Equal": "==",
    "Less": "<",
    "Greater": ">",
    "IsNot": "is not",
    "Is": "is",
    "NotIn": "not in",
    "In": "in",
    "Regex": "matches",
}
_CONSTANTS = {"assertTrue": True, "assertFalse": False, "assertIsNone": None}
_ABOUT_EXIT = re.compile(
    r"(?i)return_?code|exit|status|\bcode\b|\br(c|et)\b|\b(system|call|wait)\("
)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_DERIVED = "What the test compares is not the call's answer itself, which is shown as returned."
_ARGUMENT = "What the test compares is the argument that it passed, as that is after the call."
_CHANGED = (
    "What the test compares is something that the code has changed, such as a list or a file."
)
NO_INPUT_LEFT = (
    "Your code asked for more input than the test types. Look for an input() too many, or for a "
    "loop that does not stop when it should."
)


def verdict_of(error: BaseException, link: Link, comparison: Comparison | None) -> Verdict:
    """`comparison` is that of the last plain `assert` that failed."""
    if isinstance(error, CheckFailed):
        return error.verdict
    last = link.lines.shown[-1:]
    if link.missing and isinstance(error, AttributeError):
        return link.missing.verdict
    if raised := link.errors.get(id(error)):
        status, failure = link.session.explain.raised(raised)
        if link.has_no_input_left and isinstance(error, StopIteration | IndexError):
            failure = replace(failure, reason=NO_INPUT_LEFT, about_python=False)
        return CheckFailed(
            status, link.lines.with_call(failure), [f"{last} {raised.types[0]}"]
        ).verdict
    if waited := _waited_in_vain(error, link):
        return CheckFailed("failed", link.lines.with_call(waited), [f"{last} {waited}"]).verdict
    message, answer = _COLOUR.sub("", str(error)), None
    found = _from_unittest(error)
    if ending := _wrong_exit(error, link, found[0] if found else comparison):
        failure = ending
    elif not isinstance(error, AssertionError | pytest.fail.Exception):
        reason = f"After this, the test itself stopped: {type(error).__name__}: {_told(message)}"
        is_used = link.lines.last is not None or "NoneType" in message
        failure = Failure(
            _with_line(reason, error, link), (), *contrast("", _answer(link) * is_used)
        )
        answer = contrast("", shown(link.lines.last))[1]
    else:
        message = f"\n{message}".partition("\nassert ")[0].strip()
        if found or comparison:
            failure, answer = _mismatch(
                link, error, *(found or (cast(Comparison, comparison), message))
            )
        else:
            failure = refusal(link, message.replace("DID NOT RAISE", "It did not raise"), error)
            answer = contrast("", shown(link.lines.last) if last else "")[1]
    wrong = f"{last} {failure.actual if answer is None else answer}"
    return CheckFailed("failed", link.lines.with_call(_with_error(failure, link)), [wrong]).verdict


def _with_error(failure: Failure, link: Link) -> Failure:
    """A test may catch what the last call raised, and fail with words that do not show it."""
    if not (link.last_raised and link.lines.has_raised) or "SystemExit" in link.last_raised.types:
        return failure
    caught = link.session.explain.raised(link.last_raised)[1]
    if link.has_no_input_left:
        caught = replace(caught, reason=NO_INPUT_LEFT)
    if not caught.line:
        return failure
    reason = f"{caught.reason}\nThe test caught that error, and then failed. {failure.reason}"
    place = {"traceback": caught.traceback, "file": caught.file, "line": caught.line}
    return replace(failure, reason=reason.strip(), **place)


def _with_line(reason: str, error: BaseException | None, link: Link) -> str:
    statement = error and failed_statement(error, link.tests)
    if isinstance(statement, ast.Assert):
        statement = ast.Assert(statement.test)
    return f"{reason}\n    {shorten(tidy(ast.unparse(statement)), 200)}" if statement else reason


def _waited_in_vain(error: BaseException, link: Link) -> Failure | None:
    """For a test that has given up on a program that it talks to."""
    kind = type(error)
    if kind.__module__ == "pexpect.exceptions" and (wanted := vars(error).get("grader_wanted")):
        return not_printed(link, *wanted)  # which `Terminal` has noted
    is_late = kind is subprocess.TimeoutExpired or kind.__name__ == "TIMEOUT"
    return Failure(NO_INPUT_LEFT) if is_late else None


def not_printed(link: Link, wanted: str, is_pattern: bool, unread: str) -> Failure:
    """For a program that has ended, or waits for input, and has not printed what it should."""
    ending = "It has ended." if link.lines.exit else "It is waiting for input."
    reason = f"Your program did not print what the test was waiting for. {_crash(link) or ending}"
    wanted, unread = (link.lines.placeless(t.replace("\r\n", "\n")) for t in (wanted, unread))
    if is_pattern and re.search(r"[][\\^$*+?(){}|]", wanted):
        return Failure(reason, (), *contrast(f"text that matches {wanted}", repr(unread)))
    failure = Failure(reason, (), *contrast(repr(wanted), repr(unread) if unread else "nothing"))
    if "\n" in wanted.strip():
        return with_difference(failure, wanted, unread)
    if "\n" in unread.strip():
        return replace(failure, difference=nearest_difference(wanted.strip(), unread))
    difference = nearest_difference(wanted.strip(), unread.strip("\n"))
    return replace(failure, difference=difference or text_difference(wanted, unread.strip("\n")))


def refusal(link: Link, message: str, error: BaseException | None = None) -> Failure:
    """For a test that says no more than that it is not content."""
    if printing := _missing_print(link, message):
        return printing
    reason = _told(message) or _with_line("That is not what the test asks for.", error, link)
    return Failure(reason, (), *contrast("", _answer(link)))


def _missing_print(link: Link, message: str) -> Failure | None:
    """For a mock in place of `print` that was not called with one text, as the test wanted."""
    found = re.search(r"""(?:^|Expected: )print\(('.*'|".*")\)(?: call not found|\n)""", message)
    try:
        wanted = ast.literal_eval(found[1]) if found else None
    except (SyntaxError, ValueError):
        return None
    if type(wanted) is not str:
        return None
    reason = "The test looks for one call of `print` with exactly this text."
    difference = nearest_difference(wanted, link.lines.all_output)
    return Failure(reason, (), contrast(repr(wanted), "")[0], difference=difference)


def _answer(link: Link) -> str:
    """What the last line gave. The run of a program gives nothing, nor does a call that raised."""
    lines = link.lines
    is_call = lines.shown and not lines.shown[-1].startswith(("python ", "import "))
    return shown(lines.last) if is_call and not lines.has_raised else ""


def _wrong_exit(error: BaseException, link: Link, comparison: Comparison | None) -> Failure | None:
    """If what the test did not like is the exit code of a program, or of `sys.exit`."""
    stops = [raised.text for raised in link.errors.values() if raised.types[0] == "SystemExit"]
    code, errors = link.lines.exit or (None, "")
    if stops and "SystemExit" in link.lines.errors.values() and stops[-1].isdecimal():
        code = int(stops[-1][:9])
    if isinstance(error, subprocess.CalledProcessError):
        comparison = "==", error.returncode, 0
    else:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.line or "" for frame in frames if frame.filename.startswith(link.tests)]
        if not (isinstance(error, AssertionError) and _ABOUT_EXIT.search("".join(lines[-1:]))):
            return None
    if not comparison or comparison[0] not in ("==", "!="):
        return None
    relation, *sides = comparison
    if any(type(side) is not int for side in sides) or code not in sides:
        return None
    sides.remove(code)
    reason = f"The program ended with exit code {code}. Code 0 means that all went well."
    if said := errors.strip().splitlines()[-6:]:
        reason += " It said:\n" + shorten(tidy("\n".join(said)), 600)
    wanted = f"{'an exit code other than' if relation == '!=' else 'exit code'} {sides[0]}"
    return Failure(reason, (), wanted, f"exit code {code}")


def _look_alike(relation: str, value: Any) -> str:
    """Why two values that are shown in the same way did not do."""
    if relation == "is":
        return "They look the same, but the test asks for the very same object, and not a copy."
    inner = [*value.values()] if type(value) is dict else value
    parts = [*inner] if type(inner) in (list, tuple, set) else [value]
    if kind := next((type(part).__name__ for part in parts if is_stand_in(part)), ""):
        return (
            f"They look the same, but == says that they differ. Two {shorten(tidy(kind), 60)} "
            "objects are equal only if the class has an `__eq__` method that says so."
        )
    return "They look the same, but == says that they differ. Compare their types."


def _told(message: str) -> str:
    """A test's own words, without the colours that it has for a terminal."""
    return shorten(tidy(_COLOUR.sub("", message)), 600)


def shown(value: Any) -> str:
    try:
        return repr(value)
    except (Exception, CheckFailed):  # the student's `__repr__` may be what is wrong
        return f"<{type(value).__name__} object>"


def _mismatch(
    link: Link, error: BaseException, comparison: Comparison, message: str
) -> tuple[Failure, str]:
    """The failure, and the wrong answer as diagnosis compares it."""
    relation, actual, expected = comparison
    lines, printed = link.lines, link.lines.all_output
    wanted = _RELATIONS.get(relation, "")
    is_in_text = relation.endswith("in") and isinstance(expected, str)
    if is_in_text or is_second_theirs((actual, expected), error, link):
        actual, expected = expected, actual
        wanted = _RELATIONS.get(_REVERSED.get(relation, relation), "")
        if relation.endswith("in"):
            wanted = "something with" if relation == "in" else "something without"
    got = shown(actual)
    texts = [lines.placeless(text) for text in (f"{wanted} {shown(expected)}".strip(), got)]
    values = contrast(*texts)
    is_direct = actual is lines.last and bool(lines.shown)
    if type(actual) is bool and not is_direct:  # as in `assertTrue(f(2) == 4)`
        return refusal(link, message, error), values[1]
    is_equality = relation in ("==", "is")
    odd = odd_answer(expected, actual, got, bool(lines.output)) if is_direct and is_equality else ""
    is_alike = is_equality and tidy(shown(expected)) == tidy(got)
    advice = _look_alike(relation, actual) if is_alike else odd
    returned = ""
    if not (is_direct or lines.last is None or was_printed(actual, printed)):
        returned = contrast("", _answer(link))[1]
        returned = "" if returned == values[1] else returned
    about = returned and _DERIVED
    if any(actual is value for value in lines.passed) and _names_an_argument(actual, error, link):
        about = _ARGUMENT
    elif lines.last is None and actual is not None and _answer(link):
        about = "" if was_printed(actual, printed) or printed else _CHANGED
    reason = "\n".join(filter(None, [_told(message), advice, about, _crash(link)]))
    failure = Failure(reason, (), *values, about_python=bool(odd) and not is_alike)
    if type(expected) is str and type(actual) is str:
        expected, actual = lines.placeless(expected), lines.placeless(actual)
        if relation == "in":
            failure = replace(failure, difference=nearest_difference(expected, actual))
    if is_equality and not is_alike:
        failure = with_difference(failure, expected, actual)
    return replace(failure, returned=returned), values[1]


def _crash(link: Link) -> str:
    """If the program whose output is wrong did not get to its end."""
    code, errors = link.lines.exit or (0, "")
    last = errors.strip().rpartition("\n")[2] if code and "Traceback" in errors else ""
    if last.startswith("EOFError"):
        return NO_INPUT_LEFT
    return last and f"The program stopped with an error: {shorten(tidy(last), 200)}"


def _names_an_argument(value: Any, error: BaseException, link: Link) -> bool:
    """Whether the failed line names the test's own variable for it, and not the call's answer."""
    for frame, number in traceback.walk_tb(error.__traceback__):
        if (code := frame.f_code).co_filename.startswith(link.tests):
            lines = linecache.getlines(code.co_filename)[code.co_firstlineno - 1 : number]
            names = [
                name for name, one in frame.f_locals.items() if one is value and name[0] != "@"
            ]
            if type(value) in (list, dict, set) and names and len(lines) > 1:
                return bool(re.search(rf"(assert |assert\w+\(|== ){names[0]}\b(?!\))", lines[-1]))
    return False


def _from_unittest(error: BaseException) -> tuple[Comparison, str] | None:
    """The arguments of the `assertEqual`, or the like, that failed, and the author's message."""
    for frame, _ in traceback.walk_tb(error.__traceback__):
        code = frame.f_code
        if frame.f_globals.get("__name__") == "unittest.case" and code.co_name.startswith("assert"):
            sides = [frame.f_locals.get(name) for name in code.co_varnames[1:3]]
            message = frame.f_locals.get("msg")
            # Some of these methods put their own words into `msg`.
            is_authors = type(message) is str and code.co_name.endswith(("Equal", "Is", "In"))
            message = str(message) if is_authors else ""
            if code.co_name in _CONSTANTS:
                message = str(frame.f_locals.get("msg") or "").partition(" : ")[2]
                return ("==", sides[0], _CONSTANTS[code.co_name]), message
            found = (sign for end, sign in _ASSERTIONS.items() if code.co_name.endswith(end))
            relation = (
                None
                if "Raises" in code.co_name or "NotAlmost" in code.co_name
                else next(found, None)
            )
            return ((relation, sides[0], sides[1]), message) if relation else None
    return None
