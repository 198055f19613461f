"""A starter for a solved notebook that does not mark its answers."""

import ast

from grader.author.importers.notebooks import Notebook
from grader.author.suites.notebook_starters import secret_lines, text_for_students
from grader.course.notebook.cells import CellReader
from grader.judge.session.bindings import bound, mentioned

_GRADERS = {"otter", "grader", "ok", "Notebook"}


def with_stubs(solution: Notebook) -> Notebook:
    """Any code may be an answer. So only imports, a grader's calls and bare names are kept."""
    reader = CellReader()
    code = {
        c.number: "\n".join(reader.read(c.source).lines) for c in solution.cells if c.kind == "code"
    }
    stubs = {number: _stubs(text) for number, text in code.items()}
    secret = secret_lines("\n".join(code.values()), "\n".join(stubs.values()))
    texts = (
        stubs[c.number] if c.number in stubs else text_for_students(c, secret)
        for c in solution.cells
    )
    return solution.with_cells(
        [c._replace(source=text) for c, text in zip(solution.cells, texts, strict=True)]
    )


def _stubs(code: str) -> str:
    lines = []
    for node in ast.parse(code).body if not code.startswith("%%") else ():
        if isinstance(node, ast.Import | ast.ImportFrom) or mentioned(node) & _GRADERS:
            lines.append(ast.unparse(node))
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            node.body = [*node.body[: bool(ast.get_docstring(node))], ast.Expr(ast.Constant(...))]
            lines.append(ast.unparse(node))
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            lines += [f"{name} = ..." for name in sorted(bound(node))]
    return "\n".join(dict.fromkeys(lines))
