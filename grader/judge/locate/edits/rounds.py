"""Edits for a function that deals with one item of a list, and never goes on to the rest."""

import ast
from collections.abc import Iterator

from grader.judge.locate.edits.moves import Place
from grader.judge.locate.edits.scope import Scope
from grader.judge.locate.edits.source import Candidate
from grader.judge.locate.edits.trees import walk, written
from grader.judge.locate.edits.vocabulary import assigned
from grader.sandbox.inside.sights import ROW

THE_REST = "the_rest"
_COST = 1.6
_MOST_CHOSEN = 2  # variables that may hold the item


def round_edits(place: Place, scope: Scope) -> Iterator[Candidate]:
    """For a `return` that follows a function's only loop. The function is to call itself there."""
    function, node, source = scope.function, place.node, scope.source
    if not (function and not function.owner and place.block is function.node.body):
        return
    loops = [one for one in walk(function.node) if isinstance(one, ast.For | ast.While)]
    if not (isinstance(node, ast.Return) and node.value and len(loops) == 1 and scope.parameters):
        return
    (items, *others), value, kinds = scope.parameters, node.value, scope.kinds
    if kinds.of_name(items) != {ROW} or loops[0].lineno > node.lineno:
        return

    def again(rest: str) -> str:
        return f"{function.name}({', '.join([rest, *others])})"

    def giving(new: str, whole: str) -> Candidate:
        edit = source.swap(value, f"{new} if len({whole}) > 1 else {whole}", THE_REST, _COST)
        return edit._replace(line=loops[0].lineno, more_lines=(node.lineno,), borrowed=True)

    if isinstance(value, ast.Name) and kinds.may_be(value, {ROW}):  # the loop moves it to one end
        row = value.id
        yield giving(f"{row}[:1] + {again(f'{row}[1:]')}", row)
        yield giving(f"{again(f'{row}[:-1]')} + {row}[-1:]", row)
    chosen = (name for part in loops[0].body for name in assigned(part) if name != items)
    fitting = [n for n in dict.fromkeys(chosen) if kinds.of_name(n) & kinds.of_name(f"{items}[]")]
    calls = (n for n in walk(value) if isinstance(n, ast.Call) and written(n.func) == function.name)
    call = next(calls, None)
    for name in fitting[:_MOST_CHOSEN]:  # the loop finds it
        item = "other" if name == "item" else "item"
        rest = again(f"[{item} for {item} in {items} if {item} is not {name}]")
        if call:
            yield source.swap(call, rest, "arguments", _COST)
        else:
            yield from (giving(new, items) for new in (f"[{name}] + {rest}", f"{rest} + [{name}]"))
