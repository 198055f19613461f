"""The process in which the instructor's own solution answers the examples."""

import datetime
import decimal
import dis
import faulthandler
import fractions
import math
import os
import random
import sys
import time
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from grader.author.examples.example_tools import run_program, terminal
from grader.author.examples.reading import Example, Step

_MOST_CHARACTERS = 100_000
_DRAWS = 25  # of an example that uses `random`, since a coin may well fall the same way twice
_LATER = datetime.timedelta(days=400, hours=7, minutes=11, seconds=13)
CHANGES = (
    "Your solution's answer changes from run to run ({} and then {}). It may rest on chance, the "
    "clock, the order of a set, or a file that another example writes. Ask for something that "
    "stays the same, such as sorted(...) or len(...) of it, or delete the line."
)


class Order(Struct, frozen=True):
    examples: list[Example]
    imports: list[list[str]]  # for each example
    import_folders: list[str]
    seconds: float  # for one line
    is_fresh: bool = True  # whether each example has the solution imported anew
    is_later: bool = False  # on another day, and from the last example to the first


class Answer(Struct, frozen=True):
    value: str = "None"  # as Python source
    raises: tuple[str, ...] = ()  # the module and the name of the class
    printed: str = ""
    problem: str = ""  # why it is of no use, and what to do

    def __str__(self) -> str:
        told = self.raises[1] if self.raises else self.value
        return (repr(self.printed) if self.printed and told == "None" else told)[:60]


class _NotComparable(Exception):
    pass


def main() -> None:
    order = msgspec.json.decode(sys.stdin.buffer.read(), type=Order)
    folder, cases = Path.cwd(), [*zip(order.examples, order.imports, strict=True)]
    sys.path[:0] = [str(folder / name) for name in order.import_folders]
    if order.is_later:
        _move_the_clock()
    found: dict[int, Answer] = {}
    for example, imports in cases[::-1] if order.is_later else cases * (2 - order.is_fresh):
        before, first = random.getstate(), dict[int, Answer]()
        for _ in range(_DRAWS):
            if order.is_fresh:
                _forget(folder)
            for line, answer in _answers(example, imports, folder, order.seconds):
                if first.setdefault(line, answer) != answer:
                    answer = Answer(problem=CHANGES.format(first[line], answer))
                    first[line] = answer if not first[line].problem else first[line]
            if random.getstate() == before or any(one.problem for one in first.values()):
                break
        # Without a fresh start, the second round shows what the first has left behind.
        found |= first
    (folder.parent / "answers.json").write_bytes(msgspec.json.encode(found))
    os._exit(0)  # the solution may have left a thread running


def _answers(
    example: Example, imports: list[str], folder: Path, seconds: float
) -> Iterator[tuple[int, Answer]]:
    names: dict[str, Any] = {}
    for step in example.steps:
        (folder.parent / "line").write_text(str(step.line), encoding="utf-8")
        faulthandler.dump_traceback_later(seconds, exit=True, file=2)
        os.chdir(folder)
        try:
            with terminal():
                exec("\n".join(imports if step is example.steps[0] else ()), names)
        except BaseException as error:
            problem = (
                f"Your solution cannot be imported: {_told(error, folder)}. Correct it. What asks "
                'for input or runs the program belongs under `if __name__ == "__main__":`.'
            )
            yield step.line, Answer(problem=problem)
            return
        yield step.line, _answer(step, example.is_exact, names, folder)


def _answer(step: Step, is_exact: bool, names: dict[str, Any], folder: Path) -> Answer:
    answer, value = Answer(), None
    with terminal(*step.typed, exact=is_exact) as screen:
        try:
            if step.program:
                run_program(*step.program)
            else:
                value = (eval if step.is_expression else exec)(step.code, names)
        except BaseException as error:
            answer = _raised(step, error, folder)
    if answer.problem:
        return answer
    if step.raises and not answer.raises:
        return Answer(problem=f"Your solution raises nothing here. Delete `raises {step.raises}`.")
    if unread := screen.unread():
        return Answer(
            problem=f"Your solution ends before it reads {unread[0][:60]!r}. Delete that line, or "
            "put an empty line above it if it is not meant to be typed."
        )
    try:
        answer = replace(answer, value=_source(value), printed=screen.printed())
    except _NotComparable as error:
        return Answer(problem=str(error))
    except (RecursionError, ValueError):  # Python does not write out a huge number
        return Answer(problem="The answer is too large or too deep. Ask for a part of it.")
    if len(answer.value) + len(answer.printed) > _MOST_CHARACTERS:
        return Answer(problem="The answer is too long. Use a smaller example, or ask for len(...).")
    return answer


def _raised(step: Step, error: BaseException, folder: Path) -> Answer:
    """An exception is an answer if the solution says `raise`, or the example says `raises`."""
    kinds = [kind for kind in type(error).__mro__[:-1] if kind.__qualname__.isidentifier()]
    kinds = [kind for kind in kinds if kind.__name__[0] != "_" and kind.__module__ != "__main__"]
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    assert last
    code = last.tb_frame.f_code
    is_raise = dis.opname[code.co_code[last.tb_lasti]] == "RAISE_VARARGS"
    is_meant = is_raise and _is_inside(code.co_filename, folder) and not step.program
    if step.raises:
        kinds = [kind for kind in kinds if kind.__name__ == step.raises.rpartition(".")[2]]
    is_meant = is_meant or bool(step.raises)
    if kinds and is_meant and not isinstance(error, NotImplementedError):
        return Answer(raises=(kinds[0].__module__, kinds[0].__name__))
    if isinstance(error, EOFError):
        how = "on a line of its own" if step.program else "as in `type: 3`"
        return Answer(problem=f"Your solution asks for more input. Add it right below, {how}.")
    fix = "Correct the example or the solution."
    if not (step.program or isinstance(error, NotImplementedError)):
        fix += f" If students' code must raise that, end the line with: raises {type(error).__name__}"
    return Answer(problem=f"Your solution fails on this: {_told(error, folder)}.\n{fix}")


def _told(error: BaseException, folder: Path) -> str:
    places = [
        f" ({Path(os.path.relpath(frame.filename, folder)).as_posix()}, line {frame.lineno})"
        for frame in traceback.extract_tb(error.__traceback__)
        if _is_inside(frame.filename, folder)
    ]
    return f"{type(error).__name__}: {error}"[:300].removesuffix(": ") + "".join(places[-1:])


def _source(value: Any) -> str:
    """A subclass counts as the plain type, since a student need not choose the same one."""
    if value is None or isinstance(value, bool):
        return repr(value)
    if isinstance(value, float) and not math.isfinite(value):
        return f"float('{float(value)}')"
    if isinstance(value, str) and " at 0x" in value:
        raise _NotComparable(
            "The answer holds an object's address, which changes from run to run. Give the class "
            "a __repr__, or ask for the object's fields."
        )
    for kind in (int, float, complex, str, bytes):
        if isinstance(value, kind):
            return kind.__repr__(value)
    if isinstance(value, dict):
        return "{" + ", ".join(sorted(f"{_source(k)}: {_source(value[k])}" for k in value)) + "}"
    if isinstance(value, set | frozenset):
        items = "{" + ", ".join(sorted(map(_source, value))) + "}" if value else "set()"
        return items if isinstance(value, set) else f"frozenset({items})"
    if isinstance(value, list):
        return f"[{', '.join(map(_source, value))}]"
    if isinstance(value, tuple):
        return f"({', '.join(map(_source, value))}{',' * (len(value) == 1)})"
    if type(value) in (decimal.Decimal, fractions.Fraction):
        return f"{type(value).__module__}.{value!r}"
    is_time = isinstance(value, datetime.date | datetime.time | datetime.timedelta)
    if is_time and "zoneinfo" not in repr(value):
        return repr(value).replace("_Later(", "datetime.datetime(")
    kind_name = type(value).__name__
    fix = "Give it a name (it = ...), and ask for its fields or for str(it) on the lines below."
    if hasattr(value, "tolist"):
        fix = "Put .tolist() after it."
    elif hasattr(value, "__iter__"):
        fix = "Put list(...) around it."
    elif callable(value):
        fix = "Call it, with brackets."
    raise _NotComparable(f"The answer holds an object ({kind_name}) that cannot be compared. {fix}")


def _is_inside(file: object, folder: Path) -> bool:
    is_file = isinstance(file, str) and not file.startswith("<")
    return is_file and Path(os.path.abspath(str(file))).is_relative_to(folder)


def _forget(folder: Path) -> None:
    for name, module in [*sys.modules.items()]:
        if str(getattr(module, "__dict__", {}).get("__file__")).startswith(str(folder)):
            del sys.modules[name]


def _move_the_clock() -> None:
    real, seconds = datetime.datetime, time.time

    class _Later(datetime.datetime):
        @classmethod
        def now(cls, tz: Any = None) -> Any:
            return real.now(tz) + _LATER

    vars(time)["time"] = lambda: seconds() + _LATER.total_seconds()
    if any(b".now(" in path.read_bytes() for path in Path().rglob("*.py")):
        vars(datetime)["datetime"] = _Later
