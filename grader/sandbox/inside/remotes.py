"""What the student's code gets in place of a function or object of the test's."""

import types
from collections.abc import Callable
from typing import Any

from grader.sandbox.inside.operations import PROTOCOLS, Ask, forwarding_methods
from grader.sandbox.inside.unpatched import BUILTINS

__builtins__ = BUILTINS

_DISGUISES = {
    "function": types.FunctionType,
    "method": types.MethodType,
    "generator": types.GeneratorType,
}
_FIXED = {type(None), bool, int, float, str}
_REMEMBERED = 20_000  # answers of one function


def remote(ask: Ask, name: str, protocols: list[str], is_pure: bool) -> Any:
    """`is_pure` is for a function whose answer depends on its arguments alone."""
    disguise = _DISGUISES.get(name)

    def attribute(self: Any, attribute: str) -> Any:
        if attribute == "__class__":  # which `inspect.isfunction` goes by
            return disguise or type(self)
        if attribute == "__signature__" and disguise:
            return signature_from(*ask("signature", self))
        return ask("getattr", self, attribute)

    methods = forwarding_methods(ask)
    fields = {n: method for n, method in methods.items() if n not in PROTOCOLS or n in protocols}
    fields["__getattribute__"] = attribute
    if name == "function":  # in a class, it becomes a method
        fields["__get__"] = lambda self, owner, kind=None: (
            self if owner is None else types.MethodType(self, owner)
        )
    if is_pure:
        fields["__call__"] = _remembering(methods["__call__"])
    return object.__new__(type(name, (), fields))


def _remembering(call: Callable[..., Any]) -> Callable[..., Any]:
    """A simple sort asks its `key` the same thing hundreds of times. Ask the judge once."""
    answers: dict[str, Any] = {}

    def remembering(self: Any, /, *values: Any, **named: Any) -> Any:
        if named or not _is_fixed(values):
            return call(self, *values, **named)
        if (key := repr(values)) in answers:
            return answers[key]
        answer = call(self, *values)
        if _is_fixed((answer,)) and len(answers) < _REMEMBERED and len(key) < 200:
            answers[key] = answer
        return answer

    return remembering


def _is_fixed(values: tuple[Any, ...]) -> bool:
    return all(type(v) in _FIXED or (type(v) is tuple and _is_fixed(v)) for v in values)


def signature_parts(function: Any) -> tuple[Any, ...]:
    """A function's parameters and type hints, as data. What is absent is an empty tuple."""
    import inspect

    def present(value: Any) -> tuple[Any, ...]:
        return () if value is inspect.Parameter.empty else (value,)

    found = inspect.signature(function)
    parameters = tuple(
        (p.name, int(p.kind), present(p.default), present(p.annotation))
        for p in found.parameters.values()
    )
    return parameters, present(found.return_annotation)


def signature_from(parameters: tuple[Any, ...], returns: tuple[Any, ...]) -> Any:
    from inspect import Parameter, Signature

    def or_empty(values: tuple[Any, ...]) -> Any:
        return values[0] if values else Parameter.empty

    listed = [
        Parameter(name, kind, default=or_empty(default), annotation=or_empty(hint))
        for name, kind, default, hint in parameters
    ]
    return Signature(listed, return_annotation=or_empty(returns))
