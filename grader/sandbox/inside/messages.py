"""What the judge sends over the bridge. `sandbox.process.Crossed` is what comes back."""

from typing import Any, Literal, NamedTuple

from grader.sandbox.inside.folders import Changes

# source: run it. operation: a `Request`. answer: the `Answer` to a callback.
Kind = Literal["source", "operation", "answer"]
# A module or class, or None for the environment; a name in it; the name's value.
Patch = tuple[Any, str, Any]


class Request(NamedTuple):
    """One thing to do, and all that the test has changed around the student's code."""

    operation: str
    operands: tuple[Any, ...]
    files: Changes = ()
    folder: str = "."  # the current one
    patches: tuple[Patch, ...] = ()
    random_states: tuple[tuple[str, Any], ...] = ()  # by module: a seed, or a whole state
    log_levels: tuple[tuple[str, int], ...] = ()  # by logger; empty if no test reads the log
    wants_warnings: bool = False
    fake_modules: tuple[tuple[str, Any], ...] = ()  # mocks that the test has put in `sys.modules`
    recursion_limit: int = 0  # if the test has changed it


class Answer(NamedTuple):
    """How a callback ended. With "call", `value` is a function to call on the student's side."""

    outcome: Literal["value", "raised", "call"]
    value: Any
    files: Changes = ()


END_OF_INPUT, INTERRUPT = 4, 3  # Ctrl+D and Ctrl+C at a terminal
COMMAND = "-c"  # in place of a file's name, as in `python -c CODE`
RESUME = "resume"  # the operation that gives a waiting program more input


class Typed(NamedTuple):
    """Input for a program."""

    keys: tuple[str | int, ...]  # texts that are not empty, `END_OF_INPUT` and `INTERRUPT`
    is_closed: bool  # whether that is all


class Script(NamedTuple):
    """A file to run as a program. All but its name is for what a test has added or changed."""

    file: str
    source: str | None = None  # in place of the file's own
    appended: str = ""  # code that runs after it
    beside: tuple[tuple[str, bytes], ...] = ()  # Python files to put in the current folder
