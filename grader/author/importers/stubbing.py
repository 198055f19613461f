"""A starter for a solved notebook that does not mark its answers."""

import ast

from grader.author.importers.notebooks import Notebook
from grader.course.notebook.cells import CellReader
from grader.judge.session.bindings import bound, mentioned

_GRADERS = {"otter", "grader", "ok", "Notebook"}


def with_stubs(solution: Notebook) -> Notebook:
    """Any code may be an answer. So only imports, a grader's calls and bare definitions are kept."""
    reader = CellReader()
    cells = (
        cell._replace(source=_stubs("\n".join(reader.read(cell.source).lines))) if cell.kind == "code" else cell
        for cell in solution.cells
    )
    return solution.with_cells([*cells])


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
