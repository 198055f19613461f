"""Writing examples and their answers as ordinary pytest files."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

from grader.author.examples.answer_main import Answer
from grader.author.examples.answering import Answered
from grader.author.examples.reading import FILE, Example, Step, fault
from grader.author.examples.solution import Solution
from grader.text import one_line, shorten

TOOLS = "example_tools.py"
PUBLIC, HIDDEN = "test_public_examples.py", "test_hidden_examples.py"
_HEAD = f'''"""Made from {FILE} by `grader new`, with the answers of the solution."""

import pytest

import example_tools as _tools
from grader import check as _check
'''


def written_tests(solution: Solution, found: Answered) -> dict[str, bytes]:
    files = {TOOLS: Path(__file__).with_name(TOOLS).read_bytes()}
    for name in (PUBLIC, HIDDEN):
        imports, tests = set[str](), []
        for number, example in enumerate(found.examples, 1):
            if example.is_public == (name == PUBLIC):
                tests.append(_test(solution, found, example, number, imports))
        if tests:
            text = "\n\n\n".join([_HEAD + "\n".join(sorted(imports)), *tests]) + "\n"
            files[name] = text.encode("utf-8")
    return files


def _test(
    solution: Solution, found: Answered, example: Example, number: int, imports: set[str]
) -> str:
    """Adds to `imports` what it needs at the top of its file."""
    uses = solution.uses(example)
    body = [
        line
        for step in example.steps
        for line in _lines(solution, step, found.answers[step.line], example.is_exact, imports)
    ]
    if not any(line.lstrip().startswith(("assert ", "with pytest")) for line in body):
        raise fault(
            example.steps[-1],
            "Your solution returns and prints nothing here, so there is nothing to compare. Give "
            "what it changes a name above (items = [2, 1]), and ask for that below (items).",
        )
    own = [line for _, line in uses.values() if line]
    nodes = (node for step in example.steps for node in ast.walk(ast.parse(step.code)))
    assigned = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    if found.has_state:
        imports.add("import importlib")
        used = {file for one in found.examples for file, line in solution.uses(one).values() if line}
        modules = sorted(map(solution.module, used))
        body[:0] = [*(f"importlib.reload(importlib.import_module({m!r}))" for m in modules), *own]
    elif assigned & uses.keys():
        body[:0] = own
    imports.update(own)
    subject = next(iter(uses))
    # A report shows the titles of hidden checks too.
    title = f"Example {number}: {subject}"
    if example.is_public and len(example.steps) == 1:
        title = f"Example {number}: {shorten(one_line(example.steps[0].code or subject), 70)}"
    head = f"@_check(points={example.points:g}, category={subject!r})\ndef test_example_{number}():"
    return "\n    ".join([head, repr(title), *body])


def _lines(
    solution: Solution, step: Step, answer: Answer, is_exact: bool, imports: set[str]
) -> Iterator[str]:
    has_value = step.is_expression and not answer.raises
    has_value &= answer.value != "None" or not (answer.printed or solution.is_procedure(step))
    lines = [f"_got = {step.code}" if has_value else step.code]
    if step.program:
        lines = [f"_tools.run_program({', '.join(map(repr, step.program))})"]
    if answer.raises:
        module, name = answer.raises
        if module != "builtins":
            alias = f"_{module.replace('.', '_')}_module"
            imports.add(f"import {module} as {alias}")
            name = f"{alias}.{name}"
        lines = [f"with pytest.raises({name}):", f"    {lines[0]}"]
    is_printed = bool(answer.printed) and (is_exact or answer.raises[1:] in ((), ("SystemExit",)))
    is_printed |= bool(step.program)
    if is_printed or step.typed:
        arguments = [*map(repr, step.typed), *["exact=True"] * is_exact]
        yield f"with _tools.terminal({', '.join(arguments)}) as _screen:"
        lines = [f"    {line}" for line in lines]
    yield from lines
    if has_value:
        value = answer.value
        for module in re.findall(r"\b(datetime|decimal|fractions)\.\w+\(", value):
            imports.add(f"import {module} as _{module}")
        yield f"_wanted = {_with_private_modules(value)}"
        yield "assert _tools.settled(_got, _wanted) == _wanted"
    if is_printed:
        if step.program and not answer.printed:
            raise fault(
                step,
                "Your solution prints nothing here but prompts, so there is nothing to compare. "
                "Type other lines, or call its functions.",
            )
        yield f"_wanted = {answer.printed!r}"
        yield "assert _screen.printed(_wanted) == _wanted"


def _with_private_modules(value: str) -> str:
    """An example may use the name `datetime` for the class."""
    tree = ast.parse(value)
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            node.value.id = f"_{node.value.id}"
    return ast.unparse(tree)
