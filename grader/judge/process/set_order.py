"""Finding the places in a program where the order of a set may show.

Sets are followed by name, with no regard to scope. A place too many only costs a further run.
"""

import ast
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from enum import Flag
from functools import reduce
from operator import or_

_SETS = ("set", "frozenset", "Set", "FrozenSet")
_BLIND = {"len", "bool", "any", "all", "sum", "isinstance"}
_RANKING = {"sorted", "min", "max"}
_IN_ORDER = """list tuple iter enumerate zip map filter dict fromkeys join extend str repr format
    print deque Counter OrderedDict reduce chain islice cycle accumulate groupby product
    combinations combinations_with_replacement permutations pairwise zip_longest"""
_READERS = set(_IN_ORDER.split())
_STORING = {"append", "add", "insert", "setdefault", "appendleft", "put"}
_SET_OPERATORS = ast.BitAnd | ast.BitOr | ast.BitXor | ast.Sub
_MOST_ROUNDS = 20  # each follows every set at least one name further
_Function = ast.FunctionDef | ast.AsyncFunctionDef


class _May(Flag):
    """What a value may have to do with sets."""

    NOT = 0
    BE = 1
    HOLD = 2


def _part(whole: _May) -> _May:
    return _May.BE | _May.HOLD if _May.HOLD in whole else _May.NOT


def _whole(part: _May) -> _May:
    return _May.HOLD if part else _May.NOT


def _same(value: _May) -> _May:
    return value


_Flow = tuple[ast.AST, Callable[[_May], _May], set[str]]  # a value, what of it, and to which names


class Sets:
    """Which names may be sets, or hold some. A function's name stands for what it returns."""

    def __init__(self, trees: Iterable[ast.Module], given_sets: Collection[str] = ()) -> None:
        """`given_sets` names the functions and classes that are called with one from outside."""
        self._nodes = [node for tree in trees for node in ast.walk(tree)]
        self._names = defaultdict(lambda: _May.NOT, dict.fromkeys(_SETS, _May.BE))
        self._parameters: dict[str, set[str]] = defaultdict(set)
        for node in self._nodes:
            for function in node.body if isinstance(node, ast.ClassDef) else [node]:
                if isinstance(function, _Function) and function.name in (_name(node), "__init__"):
                    names = {n.arg for n in ast.walk(function.args) if isinstance(n, ast.arg)}
                    self._parameters[_name(node)] |= names - {"self"}
        for name in given_sets:
            self._names |= dict.fromkeys(self._parameters.get(name, ()), _May.BE | _May.HOLD)
        flows = [flow for node in self._nodes for flow in self._flows(node)]
        for _ in range(_MOST_ROUNDS):
            if not sum(self._pass_on(*flow) for flow in flows):
                break

    def receivers(self) -> set[str]:
        """The names of all that is called with a set, and defined elsewhere."""
        calls = (node for node in self._nodes if isinstance(node, ast.Call))
        names = {_name(call.func) for call in calls if self._any(_arguments(call))}
        return names - self._parameters.keys()

    def read_in_order(self) -> list[ast.expr]:
        values = (value for node in self._nodes for value in _read(node))
        return [value for value in values if _May.BE in self._may(value)]

    def _pass_on(self, value: ast.AST, share: Callable[[_May], _May], names: set[str]) -> bool:
        """Whether that told anything new."""
        may = share(self._may(value))
        new = {name: self._names[name] | may for name in names if may not in self._names[name]}
        self._names |= new
        return bool(new)

    def _any(self, nodes: Iterable[ast.AST]) -> _May:
        return reduce(or_, map(self._may, nodes), _May.NOT)

    def _may(self, node: ast.AST) -> _May:
        match node:
            case ast.Name(id=name) | ast.Attribute(attr=name):
                return self._names[name]
            case ast.Constant() | ast.Compare() | ast.JoinedStr() | ast.UnaryOp():
                return _May.NOT
            case ast.Set(elts=parts):
                return _May.BE | _whole(self._any(parts))
            case ast.SetComp(elt=part):
                return _May.BE | _whole(self._may(part))
            case ast.List() | ast.Tuple() | ast.Dict():
                return _whole(self._any(ast.iter_child_nodes(node)))
            case ast.ListComp(elt=part) | ast.GeneratorExp(elt=part) | ast.DictComp(value=part):
                return _whole(self._may(part))
            case ast.Subscript(value=whole) | ast.Starred(value=whole):
                return _part(self._may(whole))
            case ast.IfExp(body=one, orelse=other):
                return self._any([one, other])
            case ast.BinOp(op=op, left=left, right=right) if isinstance(op, _SET_OPERATORS):
                called = {_name(side.func) for side in (left, right) if isinstance(side, ast.Call)}
                return self._any([left, right]) | _May(bool(called & {"keys", "items"}))
            case ast.Call():
                return self._result(node)
        return self._any(ast.iter_child_nodes(node))

    def _result(self, call: ast.Call) -> _May:
        name = _name(call.func)
        if name in _BLIND:
            return _May.NOT
        if name in self._parameters:
            return self._names[name]
        owner = [call.func.value] if isinstance(call.func, ast.Attribute) else []
        given = self._any([*owner, *_arguments(call)])
        if name in _SETS or name in _READERS or name in ("sorted", "keys", "values", "items"):
            return self._names[name] | (given & _May.HOLD)
        return _whole(given) if name == "defaultdict" else given | _part(given)

    def _flows(self, node: ast.AST) -> Iterator[_Flow]:
        match node:
            case ast.Assign(targets=targets, value=value):
                yield from (_flow(value, target) for target in targets)
            case ast.AugAssign() | ast.AnnAssign() | ast.NamedExpr() if node.value:
                yield _flow(node.value, node.target)
            case ast.For() | ast.comprehension():
                yield node.iter, _part, _targets(node.target)
            case ast.arg(arg=name, annotation=ast.expr() as hint):
                yield (hint.value if isinstance(hint, ast.Subscript) else hint), _same, {name}
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                for inner in ast.walk(node):
                    if isinstance(inner, ast.Return | ast.Yield):
                        yield inner, _whole if isinstance(inner, ast.Yield) else _same, {node.name}
                yield from ((v, _same, self._parameters[node.name]) for v in node.args.defaults)
            case ast.Call(func=function) if _name(function) in self._parameters:
                yield from ((v, _same, self._parameters[_name(function)]) for v in _arguments(node))
            case ast.Call(func=ast.Attribute(attr=method, value=owner)) if method in _STORING:
                yield from ((value, _whole, _targets(owner)) for value in node.args)


def _flow(value: ast.expr, target: ast.expr) -> _Flow:
    match target:
        case ast.Subscript():
            return value, _whole, _targets(target)
        case ast.Tuple() | ast.List():
            return value, _part, _targets(target)
    return value, _same, _targets(target)


def _read(node: ast.AST) -> list[ast.expr]:
    """The values that this node goes through from first to last."""
    match node:
        case ast.For(iter=value) | ast.comprehension(iter=value):
            return [value]
        case ast.Starred(value=value, ctx=ast.Load()) | ast.YieldFrom(value=value):
            return [value]
        case ast.FormattedValue(value=value) | ast.AugAssign(op=ast.Add(), value=value):
            return [value]
        case ast.Assign(targets=[ast.Tuple() | ast.List()], value=value):
            return [value]
        case ast.Call(func=ast.Attribute(attr="pop", value=value), args=[]):
            return [value]
        case ast.Call(func=function, args=values):
            has_ties = len(values) == 1 and any(each.arg == "key" for each in node.keywords)
            if _name(function) in _READERS or (has_ties and _name(function) in _RANKING):
                return [value for value in values if not isinstance(value, ast.Starred)]
    return []


def _arguments(call: ast.Call) -> list[ast.expr]:
    return [*call.args, *(keyword.value for keyword in call.keywords)]


def _targets(node: ast.AST) -> set[str]:
    match node:
        case ast.Tuple(elts=parts) | ast.List(elts=parts):
            return set().union(*map(_targets, parts))
        case ast.Subscript(value=whole) | ast.Starred(value=whole):
            return _targets(whole)
    return {_name(node)} - {""}


def _name(node: ast.AST) -> str:
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name
        case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
            return name
    return ""
