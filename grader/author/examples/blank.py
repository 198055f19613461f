"""The examples.txt that is written for an instructor to fill in."""

import ast
from collections.abc import Iterator

from grader.author.examples.reading import FORMAT
from grader.author.examples.solution import Solution
from grader.author.suites.starters import is_script

_HEAD = f"""\
format {FORMAT}

# List what to try. Write no answers: your solution supplies them.
# A line that starts with # is a remark. An empty line ends an example.
#
# A call on each line. Each is hidden from students, and worth 1 point:
#     area(2, 3)
#     area(0, 1.5)
#
# Several lines on one object count as one example:
#     box = Box(2)
#     box.add("pen")
#     box.count()
#
# A program, and below it the lines that are typed (`type:` alone is an empty one):
#     python greet.py
#     Ada
#
# A call that asks for input, and one that is meant to crash:
#     ask_age()
#     type: 20
#     average([]) raises ZeroDivisionError
#
# Right above examples, with no empty line between, you can put any of these:
#     2 points, public, exact
# Students can run the public ones. With `exact`, prompts and blanks at line ends count too.

# These fit your solution. Take away the #, and put in values.
"""


def blank_file(solution: Solution) -> str:
    return _HEAD + "".join(
        "\n" + "".join(f"# {line}\n" for line in lines)
        for file, tree in solution.trees.items()
        for lines in _suggestions(file, tree)
    )


def _suggestions(file: str, tree: ast.Module) -> Iterator[list[str]]:
    if is_script(tree) or "__name__ == '__main__'" in ast.unparse(tree):
        yield [f'python "{file}"' if " " in file else f"python {file}"]
    for node in () if is_script(tree) else tree.body:
        if isinstance(node, ast.FunctionDef) and node.name[0] != "_" and node.name != "main":
            yield [f"{node.name}({_parameters(node)})"]
        elif isinstance(node, ast.ClassDef) and node.name[0] != "_":
            methods = {m.name: _parameters(m) for m in node.body if isinstance(m, ast.FunctionDef)}
            calls = [f"it.{name}({text})" for name, text in methods.items() if name[0] != "_"]
            if calls:
                yield [f"it = {node.name}({methods.get('__init__', '')})", *calls]


def _parameters(function: ast.FunctionDef) -> str:
    parameters = (*function.args.posonlyargs, *function.args.args)
    return ", ".join(one.arg for one in parameters if one.arg not in ("self", "cls"))
