"""Plain words for the errors that beginners meet most. They are about Python, not the exercise."""

import ast
import builtins
import difflib
import re
import sys
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from grader.judge.session.code import (
    INVISIBLE,
    Code,
    Function,
    character_name,
    is_init,
    lacks_super,
)
from grader.sandbox.inside.evaluation import EVALUATED

_BUILT_IN = {"list": list, "str": str, "dict": dict, "set": set, "tuple": tuple, "int": int}
_A_FUNCTION = r"'?(?:method|function|builtin_function_or_method)\b"
_IN_PLACE = ("append", "sort", "reverse", "extend", "remove", "insert", "shuffle")
_SPECIAL = {"<": "__lt__", ">": "__gt__", "<=": "__le__", ">=": "__ge__"}
_NOT_CALLED = (
    "A function or method is named here, but never called. Without `()` after its name, you get "
    "the function itself and not its answer."
)


class Advice(NamedTuple):
    text: str
    file: str = ""  # where to look, if that is not the line that raised
    line: int = 0


def odd_answer(expected: Any, actual: Any, shown: str, printed: bool) -> str:
    """Explain an answer that is not merely wrong, but the wrong kind of thing."""
    if actual is None and expected is not None:
        if printed:
            return "It gave None. Return the answer; printing it is not enough."
        return "It gave None, which is also what a function gives if it reaches no `return`."
    if re.match(rf"<(bound |built-in )?{_A_FUNCTION}", shown):
        return "It gave a function instead of the function's answer. Is `()` missing after a name?"
    if type(actual) is str and type(expected) in (int, float, bool, list, tuple):
        wanted = {int: "a number", float: "a number", bool: "True or False"}.get(type(expected))
        return f"It gave text (a str) where {wanted or f'a {type(expected).__name__}'} is expected."
    if type(expected) is str and type(actual) in (int, float, list, tuple):
        return f"It gave a value of type {type(actual).__name__} where text (a str) is expected."
    return ""


def closest(word: str, words: Iterable[str]) -> str | None:
    """The one of `words` that `word` could be a misspelling of."""
    return _closest(word, frozenset(words))


@lru_cache(maxsize=256)
def _closest(word: str, words: frozenset[str]) -> str | None:
    others = sorted(words - {word})
    plain = {other.replace("_", "").lower(): other for other in reversed(others)}
    close = difflib.get_close_matches(word.replace("_", "").lower(), plain, n=1, cutoff=0.75)
    return plain[close[0]] if close else None


class Adviser:
    """Explains one error. `file` and `line` are the last of the student's lines that ran."""

    def __init__(self, code: Code, asked_for: Iterable[str], file: str, line: int) -> None:
        self._code, self._file, self._line = code, file, line
        self._asked_for = set(asked_for)  # the names in the starter and in the given code

    def advice(self, kind: str, text: str) -> Advice | None:
        rules: list[tuple[str, Callable[..., Advice | None]]] = [
            (rf"\w+Error: .*{EVALUATED}", self._not_python),
            (r"(?:Syntax|Indentation|Tab)Error: (.*)", self._syntax),
            (r"NameError: name '(\w+)' is not defined", self._unknown_name),
            (r"UnboundLocalError: .*?'(\w+)'", self._unassigned),
            (rf"(?:Type|Attribute)Error: .*'{_A_FUNCTION}'", lambda: Advice(_NOT_CALLED)),
            (r"(?:Type|Attribute)Error: .*'NoneType'", self._none),
            (
                r"AttributeError: .*?'([\w.]+)' (?:object )?has no attribute '(\w+)'",
                self._attribute,
            ),
            (r"TypeError: (?:\w+\.)*(\w+)\(\) takes (?:from )?\d+ .* given", self._missing_self),
            (r"TypeError: (\w+)\(\) takes no arguments", lambda c: self._lacks(c, "__init__")),
            (
                r"TypeError: (__\w+__)(?:\(\))? (?:returned non-|should return )(\w+)",
                self._returned,
            ),
            (r"TypeError: '([<>]=?)' not supported .* of '(\w+)' and '\2'", self._no_operator),
            (r"TypeError: argument of type '(\w+)'", lambda c: self._lacks(c, "__contains__")),
            (r"TypeError: int\(\) argument .* not '(\w+)'", lambda c: self._lacks(c, "__int__")),
            (r"TypeError: '(\w+)' object is not callable", self._not_callable),
            (r"TypeError: .*(?:concatenate str|'int' and 'str'|'str' and 'int')", self._mixed),
        ]
        for pattern, rule in rules:
            if found := re.match(pattern, f"{kind}: {text}"):
                return rule(*found.groups())
        return None

    def _not_python(self) -> Advice:
        """`eval` was given a text that is not Python. With no line, that was the check's doing."""
        text = "That text was run as Python, and Python cannot read it. Texts in it need quotes."
        found = [function for function in self._code.functions if function.node.name == "__repr__"]
        if self._line or len(found) != 1:
            return Advice(text)
        lines = [node.lineno for node in ast.walk(found[0].node) if isinstance(node, ast.Return)]
        text += " `__repr__` should give code that builds the object again."
        return Advice(text, found[0].file, max(lines, default=found[0].node.lineno))

    def _syntax(self, message: str) -> Advice | None:
        if found := re.search(r"invalid .*character .*U\+([0-9A-F]{4})\b", message):
            character = chr(int(found[1], 16))
            what = "an invisible character" if INVISIBLE.match(character) else "the character"
            return Advice(
                f"This line holds {what} {character_name(character)}, which Python cannot read. "
                "It often comes with text copied from a web page or document. Type the line again."
            )
        if "tabs and spaces" in message:
            return Advice(
                "Some lines are indented with tabs and some with spaces. Use spaces only."
            )
        if "expected an indented block" in message:
            return Advice("After a line that ends in `:`, the next line must start further right.")
        if "indent" in message:
            return Advice("Lines of one block must start in the same column. Use spaces only.")
        if "outside" in message:
            return Advice("This line is not indented far enough to be inside its function or loop.")
        return Advice("Python cannot read this line. The fault is here, or just before it.")

    def _unknown_name(self, name: str) -> Advice | None:
        function = self._code.function_at(self._file, self._line)
        if function and function.owner:
            if name == "self":
                return self._no_self(function)
            if name in _members(function.owner):
                return Advice(
                    f"Inside a method, write `self.{name}` to reach the object's `{name}`."
                )
        if name in sys.stdlib_module_names and self._uses_as_module(name):
            return Advice(f"The module `{name}` is not imported. Import it at the top of the file.")
        own, built_in = self._bound_names(function), (n for n in dir(builtins) if n[0] != "_")
        if other := closest(name, {*own, *built_in}) if name not in own else None:
            return Advice(f"Python knows nothing called `{name}`. Did you mean `{other}`?")
        return Advice(
            f"Python knows nothing called `{name}` here. Check its spelling, and that it is "
            "given a value, or imported, before this line."
        )

    def _unassigned(self, name: str) -> Advice:
        return Advice(f"`{name}` has no value yet on this line. Give it one on every path to here.")

    def _none(self) -> Advice:
        kept = (n.value for _, n in self._code.nodes() if isinstance(n, ast.Assign | ast.Return))
        names = (getattr(value.func, "attr", "") for value in kept if isinstance(value, ast.Call))
        text = "A value here is None. A function that ends without `return` gives None"
        if name := next((name for name in names if name in _IN_PLACE), ""):
            text += f", and so does `{name}()`, which changes its list in place"
        return Advice(f"{text}.")

    def _attribute(self, owner: str, name: str) -> Advice | None:
        if owner in _BUILT_IN:
            other = closest(name, (n for n in dir(_BUILT_IN[owner]) if n[0] != "_"))
            guess = f" Did you mean `{other}`?" if other else ""
            return Advice(f"This value is of type {owner}, which has no `{name}`.{guess}")
        defined = {
            member: (file, line)
            for file, node in self._code.nodes()
            if isinstance(node, ast.ClassDef)
            for member, line in _members(node).items()
        }
        if advice := self._no_super(owner, name):
            return advice
        if name in defined:
            return self._lacks(owner, "__init__", only_if_misspelt=True)
        is_wanted = name in self._asked_for or not self._file
        if other := closest(name, defined.keys() - self._asked_for if is_wanted else ()):
            return Advice(f"You wrote `{other}`. Did you mean `{name}`?", *defined[other])
        if not is_wanted and (other := closest(name, defined.keys() | self._asked_for)):
            return Advice(f"This {owner} has no `{name}`. Did you mean `{other}`?")
        for function in self._code.functions:
            for node in ast.walk(function.node) if function.name == f"{owner}.__init__" else ():
                if isinstance(node, ast.Name) and (node.id, type(node.ctx)) == (name, ast.Store):
                    text = f"Without `self.` before it, `{name}` is gone when `__init__` ends."
                    return Advice(text, function.file, node.lineno)
        return self._lacks(owner, name)

    def _no_super(self, owner: str, name: str) -> Advice | None:
        """The missing attribute is one that the parent's `__init__` would have set."""
        inits = {f.owner.name: f for f in self._code.functions if f.owner and is_init(f)}
        own = inits.get(owner)
        if not (own and own.owner and lacks_super(own)) or name in _members(own.owner):
            return None
        parents = [inits.get(ast.unparse(base)) for base in own.owner.bases]
        if any(p and p.owner and name in _members(p.owner) for p in parents):
            text = (
                f"`{name}` is set by the parent class's `__init__`, which never runs: the "
                f"`__init__` of {owner} does not call `super().__init__(...)`."
            )
            return Advice(text, own.file, own.node.lineno)
        return None

    def _lacks(self, owner: str, name: str, only_if_misspelt: bool = False) -> Advice | None:
        """The class `owner` lacks a method: it may be misspelt, or stand outside the class."""
        own = {f.node.name: f for f in self._code.functions if f.owner and f.owner.name == owner}
        if name in own:
            return None
        spellings = own.keys() - self._asked_for
        if name == "__init__" and "__int__" in own and own["__int__"].node.args.args[1:]:
            spellings.add("__int__")
        if other := closest(name, spellings):
            text = f"You wrote `{other}`. Did you mean `{name}`?"
            if name.startswith("__"):
                text += " Python calls only that exact name, with two underscores on each side."
            return Advice(text, own[other].file, own[other].node.lineno)
        methods = {function.node for function in self._code.functions if function.owner}
        for file, node in () if only_if_misspelt else self._code.nodes():
            if isinstance(node, ast.FunctionDef) and node.name == name and node not in methods:
                text = f"`{name}` is not a method of {owner}. Indent it like the other methods."
                return Advice(text, file, node.lineno)
        return None

    def _missing_self(self, name: str) -> Advice | None:
        for function in self._code.functions:
            node = function.node
            first = [argument.arg for argument in node.args.posonlyargs + node.args.args][:1]
            if (
                function.owner
                and node.name == name
                and not node.decorator_list
                and first != ["self"]
            ):
                return self._no_self(function)
        return None

    def _no_self(self, function: Function) -> Advice:
        text = (
            f"`{function.node.name}` has no `self`. Python passes the object to a method as its "
            "first argument, so `self` must be the first parameter."
        )
        return Advice(text, function.file, function.node.lineno)

    def _returned(self, method: str, wanted: str) -> Advice | None:
        what = {"string": "text (a str)", "None": "nothing"}.get(
            wanted, f"a value of type {wanted}"
        )
        text = f"Python requires `{method}` to return {what}, and yours does not."
        found = [function for function in self._code.functions if function.node.name == method]
        if len(found) != 1:
            return Advice(text)
        returns = [node for node in ast.walk(found[0].node) if isinstance(node, ast.Return)]
        text += "" if returns else " It has no `return`."
        return Advice(
            text, found[0].file, (returns[0] if len(returns) == 1 else found[0].node).lineno
        )

    def _no_operator(self, operator: str, owner: str) -> Advice | None:
        return self._lacks(owner, _SPECIAL[operator])

    def _not_callable(self, kind: str) -> Advice:
        return Advice(
            f"A value of type {kind} is followed by `(...)`, as if it were a function. Either the "
            "brackets are wrong, or a variable has taken the name of a function or method."
        )

    def _mixed(self) -> Advice:
        return Advice("This line mixes text and a number. Convert one, with `str()` or `int()`.")

    def _uses_as_module(self, name: str) -> bool:
        return any(
            isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == name
            for _, node in self._code.nodes()
        )

    def _bound_names(self, function: Function | None) -> set[str]:
        """The names that the line can see: the function's own, and those at the top of its file."""
        tree = self._code.trees.get(self._file)
        nodes = [*ast.walk(function.node)] if function else []
        names = set()
        for top in tree.body if tree else ():
            if isinstance(top, ast.FunctionDef | ast.ClassDef):
                names.add(top.name)
            else:
                nodes += ast.walk(top)
        names |= {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
        names |= {n.asname or n.name for n in nodes if isinstance(n, ast.alias)}
        return names | {node.arg for node in nodes if isinstance(node, ast.arg)}


def _members(owner: ast.ClassDef) -> dict[str, int]:
    """A class's methods, constants and the attributes that it sets, each with its first line."""
    found: dict[str, int] = {}
    for node in owner.body:
        if isinstance(node, ast.FunctionDef):
            found.setdefault(node.name, node.lineno)
        for target in node.targets if isinstance(node, ast.Assign) else ():
            found.setdefault(getattr(target, "id", ""), node.lineno)
    for inner in ast.walk(owner):
        if isinstance(inner, ast.Attribute) and isinstance(inner.ctx, ast.Store):
            found.setdefault(inner.attr, inner.lineno)
    return found
