"""Reading examples.txt: calls, and programs with what is typed into them."""

import ast
import re
import shlex
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from grader.base.errors import UserError
from grader.base.formats import require_format
from grader.text import decode, one_line, shorten

FILE = "examples.txt"
FORMAT = 1
NAMES = re.compile(r"(?i)examples(\.txt){1,2}")  # Notepad may add an ending of its own

_OPTION = re.compile(
    r"(?i)(public|hidden|exact)|points?[\s:=]*(\d{1,5}(?:\.\d+)?)|(\d{1,5}(?:\.\d+)?)\s*points?"
)
_PROGRAM = re.compile(r"(?:\$ *)?(?:(?i:python3?|py|run)\s+)?(\"[^\"]+\.py\"|[\w./\\-]+\.py)(\s.*)?")
_TYPED = re.compile(r"(?i)\s*type: ?(.*)")
_RAISES = re.compile(r"([^#]*\S|.*\))\s+raises\s+([\w.]+)\s*(#.*)?")
_STATEMENTS = (ast.Expr, ast.Assign, ast.AugAssign, ast.Delete, ast.Import, ast.ImportFrom)


class Step(Struct, frozen=True):
    line: int
    text: str  # as the instructor wrote it
    code: str = ""  # empty for a program
    is_expression: bool = False
    program: tuple[str, ...] = ()  # its file and its arguments
    typed: tuple[str, ...] = ()
    raises: str = ""


class Example(Struct, frozen=True):
    steps: tuple[Step, ...] = ()
    points: float = 1
    is_public: bool = False
    is_exact: bool = False  # whether prompts and blanks count


def fault(step: Step, problem: str) -> UserError:
    text = shorten(one_line(step.text), 100)
    return UserError(f"{FILE}, line {step.line}: {text}\n{problem}\nNothing was made.")


def read_examples(data: bytes) -> list[Example]:
    """One for each paragraph."""
    paragraphs: list[list[Step]] = [[]]
    for number, text in enumerate(re.split(r"\r*\n|\r", decode(data)[0]), 1):
        if not any(paragraphs) and (version := re.fullmatch(r"(?i)\s*format[\s:=]*(\d+)\s*", text)):
            require_format(int(version[1]), FORMAT, FILE)
        elif not text.strip():
            paragraphs.append([])
        elif paragraphs[-1] or not text.lstrip().startswith("#"):
            paragraphs[-1].append(Step(number, text))
    return [example for lines in paragraphs if lines for example in _paragraph(lines)]


def one_call_each(examples: list[Example]) -> list[Example]:
    """Calls that share no variable need not stand or fall together."""
    found = []
    for example in examples:
        is_list = all(step.is_expression and ":=" not in step.code for step in example.steps)
        found += [replace(example, steps=(s,)) for s in example.steps] if is_list else [example]
    return found


def _paragraph(lines: list[Step]) -> Iterator[Example]:
    example, steps = Example(), list[Step]()
    first, waiting = lines[0], lines[::-1]
    while waiting:
        line = waiting.pop()
        text, typed = line.text.strip(), _TYPED.fullmatch(line.text)
        program = _PROGRAM.fullmatch(text)
        if program and steps and (not steps[-1].program or text.startswith("python ")):
            yield replace(example, steps=tuple(steps))
            steps = []
        if steps and (typed or steps[-1].program):
            keys = typed[1] if typed else line.text
            keys = keys if example.is_exact else keys.rstrip()  # which nobody sees in an editor
            steps[-1] = replace(steps[-1], typed=(*steps[-1].typed, keys))
        elif typed:
            raise fault(line, "Put this right below the call or the program that asks for it.")
        elif changed := _with_options(example, text):
            if steps:
                raise fault(line, "Put this right above its examples, after an empty line.")
            example = changed
        elif program:
            steps.append(replace(line, program=_words(line, program)))
        elif not text.startswith("#"):
            steps.append(_python(line, waiting))
    if not steps:
        raise fault(first, "No example follows this. Put it right above one, with no empty line.")
    yield replace(example, steps=tuple(steps))


def _with_options(example: Example, text: str) -> Example | None:
    """None unless the line is like "2 points, public"."""
    text = text.partition("#")[0]
    if _OPTION.sub("", text).strip(" \t,:") or not text or re.search(r"\d,\d", text):
        return None
    for word, *numbers in _OPTION.findall(text):
        if not word:
            example = replace(example, points=float("".join(numbers)))
        elif word.lower() == "exact":
            example = replace(example, is_exact=True)
        else:
            example = replace(example, is_public=word.lower() == "public")
    return example


def _words(line: Step, program: re.Match[str]) -> tuple[str, ...]:
    try:
        arguments = shlex.split(program[2] or "")
    except ValueError as error:
        raise fault(line, "A quotation mark is not closed. Close it.") from error
    if {"<", ">", "|"}.intersection(arguments):
        raise fault(line, "There is no shell here. Put what is typed on the lines below this one.")
    return program[1].strip('"').replace("\\", "/").removeprefix("./"), *arguments


def _python(line: Step, waiting: list[Step]) -> Step:
    """Takes more lines from `waiting` while a bracket is open."""
    text = line.text.strip().removeprefix(">>> ")
    while True:
        marked = _RAISES.fullmatch(text)
        try:
            body = ast.parse(marked[1] if marked else text).body
            break
        except (SyntaxError, ValueError) as error:
            if "never closed" in str(error) and waiting:
                text += "\n" + waiting.pop().text
                continue
            is_curly = re.search("[\u2018\u2019\u201c\u201d]", text)
            raise fault(
                line,
                f"This is not Python ({getattr(error, 'msg', error)}). "
                + ("Use straight quotation marks. " if is_curly else "")
                + "Write a call such as f(3), with no answer, or `python FILE.py`, or a line such "
                "as `2 points, public`. A remark starts with #.",
            ) from error
    if len(body) != 1 or not isinstance(body[0], _STATEMENTS):
        raise fault(line, "Write one call, assignment or import on each line, with no answer.")
    is_expression = isinstance(body[0], ast.Expr)
    code, raises = ast.unparse(body[0]), marked[2] if marked else ""
    return replace(line, code=code, is_expression=is_expression, raises=raises)
