"""Stand-ins for objects that stay in the student process."""

from collections.abc import Callable, Iterator
from typing import Any

Evaluate = Callable[..., Any]

_OPERATORS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "add": "+", "sub": "-", "mul": "*"}
_OPERATORS |= {"truediv": "/", "floordiv": "//", "mod": "%", "and": "&", "or": "|"}
_CONVERSIONS = {"int": "int", "float": "float", "str": "str", "bool": "bool", "len": "len"}
_CONVERSIONS |= {"abs": "abs", "hash": "hash", "next": "next"}


class Proxy:
    """Turns each use into a line of source. Its repr is the expression that names it."""

    def __init__(self, evaluate: Evaluate, name: str, text: str, is_class: bool = False) -> None:
        vars(self).update(_evaluate=evaluate, _name=name, _text=text, _is_class=is_class)

    def __repr__(self) -> str:
        return str(self._name)

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("__"):
            raise AttributeError(attribute)
        return self._evaluate(f"{self!r}.{attribute}", lookup=True)

    def __setattr__(self, attribute: str, value: Any) -> None:
        self._evaluate(f"{self!r}.{attribute} = {value!r}")

    def __call__(self, *values: Any, **named: Any) -> Any:
        arguments = [*map(repr, values), *(f"{name}={value!r}" for name, value in named.items())]
        return self._evaluate(f"{self!r}({', '.join(arguments)})", constructed=self._is_class)

    def __eq__(self, other: object) -> Any:
        return isinstance(other, Proxy) and self._evaluate(f"{self!r} == {other!r}")

    def __ne__(self, other: object) -> Any:
        return not isinstance(other, Proxy) or self._evaluate(f"{self!r} != {other!r}")

    def __contains__(self, item: Any) -> Any:
        return self._evaluate(f"{item!r} in {self!r}")

    def __getitem__(self, key: Any) -> Any:
        return self._evaluate(f"{self!r}[{key!r}]")

    def __setitem__(self, key: Any, value: Any) -> None:
        self._evaluate(f"{self!r}[{key!r}] = {value!r}")

    def __iter__(self) -> Iterator[Any]:
        items = self._evaluate(f"list({self!r})")
        return iter([items[index] for index in range(len(items))])


def _forward(template: str) -> Callable[..., Any]:
    return lambda self, *other: self._evaluate(template.format(self, *other))


for _method, _symbol in _OPERATORS.items():
    setattr(Proxy, f"__{_method}__", _forward(f"{{!r}} {_symbol} {{!r}}"))
for _method, _function in _CONVERSIONS.items():
    setattr(Proxy, f"__{_method}__", _forward(f"{_function}({{!r}})"))


def show(value: Any) -> str:
    """A value as a report gives it."""
    return str(value._text) if isinstance(value, Proxy) else repr(value)
