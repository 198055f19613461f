"""Stand-ins for objects that stay in the student process."""

import dis
import math
import re
import sys
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any, Protocol

from grader.judge.session.failed import CheckFailed

_OPERATORS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "add": "+", "sub": "-", "mul": "*"}
_OPERATORS |= {"truediv": "/", "floordiv": "//", "mod": "%", "and": "&", "or": "|"}
_CONVERSIONS = {"int": "int", "float": "float", "str": "str", "bool": "bool", "len": "len"}
_CONVERSIONS |= {"abs": "abs", "hash": "hash", "next": "next"}
_ITEMS = {"contains": "{1} in {0}", "getitem": "{0}[{1}]", "setitem": "{0}[{1}] = {2}"}
_BRACKETS: dict[type, str] = {list: "[]", tuple: "()", set: "{}"}
_CHANGING = (list, dict, set)


class Asking(Protocol):
    lines: list[str]

    def evaluate(
        self,
        source: str,
        lookup: bool = False,
        constructed: bool = False,
        named: bool = True,
        sent: str | None = None,
    ) -> Any: ...

    def peek(self, source: str) -> Any: ...


class Proxy:
    """Turns each use into a line of source."""

    def __init__(self, asking: Asking, name: str, text: str, is_class: bool = False) -> None:
        vars(self).update(_asking=asking, _name=name, _text=text, _is_class=is_class)

    def __repr__(self) -> str:
        """The object's own for `repr(proxy)`. In an f-string it is the name, for use in source."""
        is_asked = _is_a_call_in_a_check(sys._getframe(1))
        return str(self._asking.evaluate(f"repr({self._name})") if is_asked else self._name)

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("__"):
            raise AttributeError(attribute)
        return self._asking.evaluate(f"{self._name}.{attribute}", lookup=True)

    def __setattr__(self, attribute: str, value: Any) -> None:
        self._asking.evaluate(f"{self._name}.{attribute} = {source_of(value)}")

    def __call__(self, *values: Any, **named: Any) -> Any:
        """If the call changes a list, dict or set that it is given, the check's own changes too."""
        arguments = [*(("", value) for value in values), *((f"{n}=", v) for n, v in named.items())]
        shown = [f"{label}{source_of(value)}" for label, value in arguments]
        kept = {n: value for n, (_, value) in enumerate(arguments) if type(value) in _CHANGING}
        sent = [
            f"{label}(_given{n} := {source_of(value)})" if n in kept else shown[n]
            for n, (label, value) in enumerate(arguments)
        ]
        source, real = (f"{self._name}({', '.join(parts)})" for parts in (shown, sent))
        result = self._asking.evaluate(source, constructed=self._is_class, sent=real)
        for number, value in kept.items():
            now = self._asking.peek(f"_given{number}")
            if type(now) is type(value) and now != value:
                value.clear()
                value.extend(now) if type(value) is list else value.update(now)
        return result

    def __eq__(self, other: object) -> Any:
        return isinstance(other, Proxy) and self._asking.evaluate(f"{self._name} == {other._name}")

    def __ne__(self, other: object) -> Any:
        is_plain = not isinstance(other, Proxy)
        return is_plain or self._asking.evaluate(f"{self._name} != {source_of(other)}")

    def __iter__(self) -> Iterator[Any]:
        """One item at a time, since there may be no end to them."""
        if self._text in ("<list object>", "<tuple object>"):
            items = self._asking.evaluate(f"list({self._name})")
            yield from [items[index] for index in range(len(items))]
            return
        iterator = self._asking.evaluate(f"iter({self._name})")
        while True:
            try:
                item = next(iterator)
            except CheckFailed as failed:
                if "StopIteration" not in failed.raised:
                    raise
                self._asking.lines.pop()
                return
            yield item


def source_of(value: Any) -> str:
    """Source that gives the value, with no import."""
    kind = type(value)
    if kind is Proxy:
        return str(value._name)
    if kind is float and not math.isfinite(value):
        return f"float('{value}')"
    if kind is dict:
        return "{" + ", ".join(f"{source_of(k)}: {source_of(v)}" for k, v in value.items()) + "}"
    if kind in (list, tuple, set) and value:
        brackets = _BRACKETS[kind]
        comma = "," if kind is tuple and len(value) == 1 else ""
        return f"{brackets[0]}{', '.join(map(source_of, value))}{comma}{brackets[1]}"
    library = kind.__module__.partition(".")[0]
    if library == "numpy":
        array = f"__import__('numpy').array({source_of(value.tolist())}, {str(value.dtype)!r})"
        return array if kind.__name__ == "ndarray" else f"{array}[()]"
    if library == "pathlib":
        return f"__import__('pathlib').Path({str(value)!r})"
    if library == "datetime":
        return re.sub(r"\bdatetime\.", "__import__('datetime').", repr(value))
    return f"__import__('decimal').{value!r}" if library == "decimal" else repr(value)


def _is_a_call_in_a_check(frame: FrameType) -> bool:
    library = str(frame.f_globals.get("__name__")).partition(".")[0]
    is_a_check = library not in (*sys.stdlib_module_names, "_pytest", "grader")
    return is_a_check and "CALL" in dis.opname[frame.f_code.co_code[frame.f_lasti]]


def _forward(template: str) -> Callable[..., Any]:
    def forward(self: Proxy, *others: Any) -> Any:
        return self._asking.evaluate(template.format(*map(source_of, (self, *others))))

    return forward


for _method, _template in _ITEMS.items():
    setattr(Proxy, f"__{_method}__", _forward(_template))
for _method, _symbol in _OPERATORS.items():
    setattr(Proxy, f"__{_method}__", _forward(f"{{}} {_symbol} {{}}"))
for _method, _function in _CONVERSIONS.items():
    setattr(Proxy, f"__{_method}__", _forward(f"{_function}({{}})"))


def show(value: Any) -> str:
    """A value as a report gives it."""
    return str(value._text) if isinstance(value, Proxy) else repr(value)
