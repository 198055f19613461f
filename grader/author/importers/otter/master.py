"""otter's master notebook, which holds the questions, their solutions and their tests."""

import ast
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from grader.author.importers.notebooks import Notebook, indent_of, marked_lines, new_cell
from grader.author.importers.otter.questions import Case, Question
from grader.base.errors import UserError
from grader.base.ipynb import SavedCell, output_text
from grader.base.tomlfile import convert

ANSWER = "_Type your answer here, replacing this text._"
_BOUNDARY = re.compile(
    r"(?i)#\s+(?:(begin|end)\s+(question|prompt|solution|tests)|assignment\s+config)"
)
_FENCE = re.compile(r"(?ms)^[ \t]*```otter[ \t]*\n(.*?)\n[ \t]*```[ \t]*$")
_IGNORED_CELL = re.compile(r"(?i)(##\s*ignore\s*##|#\s*ignore)")
_TEST_CONFIG = re.compile(
    r"""(?is)(?:.\s*=\s*)?"{1,3}\s*#\s*BEGIN\s*TEST\s*CONFIG[^\n]*\n(.*?)^"{1,3}\s*#\s*END\s*TEST\s*CONFIG[^\n]*\n?""",
    re.MULTILINE,
)
_DROPPED = ("# SOLUTION NO PROMPT", "# BEGIN PROMPT", "# END PROMPT", "# SEED")
_TARGET = re.compile(r"""\s*[\w.]+(\[.*?\])*(,\s*[\w.]+(\[.*?\])*)*\s*=(?!=)""")
_START = """try:
    import otter

    grader = otter.Notebook({!r})
except ImportError:

    class grader:
        def check(question):
            print("Save the notebook, and run the checks as README.md says. Keep this cell.")"""
_LOCKED = {"editable": False, "deletable": False}


class Master(NamedTuple):
    settings: dict[str, Any]  # its ASSIGNMENT CONFIG
    solution: Notebook
    questions: list[Question]
    manual: dict[str, float]  # the points of those that people mark


def read_master(notebook: Notebook, outside: dict[str, Any]) -> Master:
    """`outside` has the settings of its `config_file`."""
    settings = outside | settings_of(notebook)
    is_ok_format = (settings.get("tests") or {}).get("ok_format", True)
    found = Master(settings, notebook, [], {})
    cells, blocks, asked, cases = list[SavedCell](), list[str](), dict[str, Any](), list[Case]()
    for cell in unfenced(notebook):
        boundary = _BOUNDARY.match(cell.source) if cell.kind == "raw" else None
        side, block = (str(word).lower() for word in (boundary.groups() if boundary else ("", "")))
        if side == "begin":
            if (block == "question") == bool(blocks) or blocks[1:]:
                raise notebook.fault(
                    cell, f"BEGIN {block.upper()} is out of place. Check the END cells above it."
                )
            blocks.append(block)
            if block == "question":
                asked, cases = _yaml(notebook, cell, cell.source), []
        elif side == "end":
            if blocks[-1:] != [block]:
                raise notebook.fault(cell, f"END {block.upper()} has no BEGIN cell to go with it.")
            if blocks.pop() == "question":
                _end_question(found, cell, asked, cases, cells)
        elif blocks[1:] == ["tests"]:
            cases += [_case(notebook, cell, is_ok_format)] if cell.source.strip() else []
        elif not boundary:
            cells.append(_kept(notebook, cell, blocks[1:] == ["solution"]))
    if blocks:
        raise notebook.fault(
            notebook.cells[-1], f"The last BEGIN {blocks[-1].upper()} has no END cell."
        )
    if settings.get("init_cell", True):
        name = notebook.name.rpartition("/")[2]
        cells.insert(0, new_cell("code", _START.format(name), **_LOCKED))
    return found._replace(solution=notebook.with_cells(cells))


def settings_of(notebook: Notebook) -> dict[str, Any]:
    cells = (c for c in unfenced(notebook) if is_settings(c))
    return {k: v for cell in cells for k, v in _yaml(notebook, cell, cell.source).items()}


def is_settings(cell: SavedCell) -> bool:
    found = _BOUNDARY.match(cell.source)
    return cell.kind == "raw" and bool(found and not found[1])


def unfenced(notebook: Notebook) -> Iterator[SavedCell]:
    """An `otter` fence in a text cell counts as a raw cell."""
    for cell in notebook.cells:
        if not _IGNORED_CELL.match(cell.source):
            parts = _FENCE.split(cell.source) if cell.kind == "markdown" else [cell.source]
            for number, part in enumerate(parts):
                if part.strip() or len(parts) == 1:
                    yield cell._replace(source=part, kind="raw" if number % 2 else cell.kind)


def starter_of(solution: Notebook) -> Notebook:
    """Without the answers. An autograder's notebook has the same marks and tags as a master."""
    cells = []
    for cell in solution.cells:
        tags = [
            tag for tag in cell.metadata.get("tags") or () if tag != "otter_assign_solution_cell"
        ]
        is_answer = len(tags) < len(cell.metadata.get("tags") or ()) and "otter_include" not in tags
        if cell.kind == "code":
            try:
                cell = cell._replace(source="\n".join(_without_solution(cell.source)))
            except ValueError as error:
                raise solution.fault(cell, str(error)) from error
        elif is_answer:
            cell = cell._replace(source=ANSWER)
        cells.append(cell._replace(metadata=cell.metadata | {"tags": tags}))
    return solution.with_cells(cells)


def _without_solution(code: str) -> Iterator[str]:
    for role, line in marked_lines(code, r"^\s*# BEGIN SOLUTION", r"# END SOLUTION\s*$"):
        if role == "begin" and "NO PROMPT" not in line:
            yield f"{indent_of(line)}..."
        elif role == "outside" and not line.rstrip().endswith(_DROPPED):
            target = _TARGET.match(line)
            blank = f"{target[0]} ..." if target else f"{indent_of(line)}..."
            yield blank if re.search("# ?SOLUTION", line) else line


def _kept(notebook: Notebook, cell: SavedCell, is_solution: bool) -> SavedCell:
    try:
        lines = [*marked_lines(cell.source, r"(?i)^\s*#\s*BEGIN\s*IGNORE", r"# END IGNORE\s*$")]
    except ValueError as error:
        raise notebook.fault(cell, str(error)) from error
    kept = (
        line for role, line in lines if role == "outside" and not line.rstrip().endswith("# IGNORE")
    )
    tags = [*(cell.metadata.get("tags") or ()), *["otter_assign_solution_cell"] * is_solution]
    return cell._replace(source="\n".join(kept), metadata=cell.metadata | {"tags": tags})


def _end_question(
    found: Master, end: SavedCell, asked: dict[str, Any], cases: list[Case], cells: list[SavedCell]
) -> None:
    if "name" not in asked:
        raise found.solution.fault(end, "The question that ends here has no `name`. Give it one.")
    points = asked.get("points")
    points = points.get("each", 1) * len(cases) if isinstance(points, dict) else points
    fields = asked | {"name": str(asked["name"]), "points": points}
    question = convert(fields, Question, f"{found.solution.name}, the question {asked['name']}")
    if not cases:
        if asked.get("manual") and isinstance(question.points, float) and question.points:
            found.manual[question.name] = question.points
        return
    found.questions.append(Question(question.name, cases, question.points, question.all_or_nothing))
    if asked.get("check_cell", True) and not all(case.hidden for case in cases):
        cells.append(new_cell("code", f'grader.check("{question.name}")', **_LOCKED))
    elif cells:
        cells[-1] = cells[-1]._replace(
            metadata=cells[-1].metadata | {"otter": {"tests": [question.name]}}
        )


def _case(notebook: Notebook, cell: SavedCell, is_ok_format: bool) -> Case:
    """What the cell's saved output says is what its code has to give."""
    first, code = cell.source.partition("\n")[0], cell.source
    fields: dict[str, Any] = {"hidden": bool(re.match(r"(?i)\s*#.*\bhidden\b", first))}
    if config := _TEST_CONFIG.match(code):
        fields, code = fields | _yaml(notebook, cell, config[1]), code[config.end() :]
    try:
        statements = ast.parse(code).body
    except SyntaxError as error:
        raise notebook.fault(cell, f"This test is not Python: {error.msg}. Correct it.") from error
    if is_ok_format:
        texts = (ast.unparse(statement).replace("\n\n", "\n").strip() for statement in statements)
        examples = "".join(">>> " + text.replace("\n", "\n... ") + "\n" for text in texts)
        saved = (output for output in cell.outputs if "ename" not in output)
        fields["code"] = examples + "".join(map(output_text, saved))
    elif statements and isinstance(statements[0], ast.FunctionDef):
        fields |= {"code": ast.unparse(statements[0]), "function": statements[0].name}
    else:
        raise notebook.fault(
            cell, "With `ok_format: false`, a test's cell must start with a function."
        )
    return convert(fields | {"name": None}, Case, f"{notebook.name}, cell {cell.number}")


def _yaml(notebook: Notebook, cell: SavedCell, text: str) -> dict[str, Any]:
    return read_yaml(f"{notebook.name}, cell {cell.number}", text)


def read_yaml(where: str, text: str) -> dict[str, Any]:
    try:
        found = yaml.safe_load(text) or {}
    except yaml.YAMLError as error:
        found = error
    if not isinstance(found, dict):
        why = f" {' '.join(str(found).split())}" if isinstance(found, Exception) else ""
        raise UserError(f"{where} cannot be read as settings. Write each as `key: value`.{why}")
    return found
