"""Comparing a student's answer with the expected one, and spelling it for diagnosis."""

import contextlib
import sys
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from grader.judge.bridge.standins import PLAIN_BASES, is_stand_in

Same = Callable[[Any, Any], Any]
Describe = Callable[[Any], str]
# What stands for a wrong answer in diagnosis: a text, or a function of the answer.
SymptomOf = str | Callable[[Any], Any] | None

# What a check's own code raises when an answer has a form that its author did not foresee.
UNFORESEEN = (TypeError, ValueError, LookupError, AttributeError, ArithmeticError, RecursionError)


@dataclass(frozen=True, eq=False)
class NotAValue:
    """An object or exception given as an answer. It never equals the expected value."""

    text: str

    def __repr__(self) -> str:
        return self.text


def show(value: Any) -> str:
    """A value as a report gives it. The student's own `__repr__` may be the fault."""
    if not is_stand_in(value):
        return repr(value)
    base: Any = next((base for base in PLAIN_BASES if issubclass(type(value), base)), None)
    return str(base.__repr__(value)) if base else f"<{type(value).__name__} object>"


def matches(expected: Any, answer: Any, same: Same | None) -> bool:
    """An answer that makes the comparison raise is a wrong answer."""
    try:
        return bool(_is_equal(expected, answer) or (same and same(expected, answer)))
    except UNFORESEEN:
        return False


def _is_equal(expected: Any, answer: Any) -> bool:
    """Arrays and tables are equal if they have one shape, and are equal everywhere."""
    shapes = [() if is_stand_in(v) else getattr(v, "shape", ()) for v in (expected, answer)]
    if not any(shapes) or type(expected).__module__.startswith("_pytest"):
        return bool(expected == answer)
    numpy = sys.modules["numpy"]
    return bool(numpy.shape(expected) == numpy.shape(answer) and numpy.all(expected == answer))


def describer(symptom: SymptomOf) -> Describe:
    def describe(answer: Any) -> str:
        if callable(symptom) and not is_stand_in(answer):
            with contextlib.suppress(*UNFORESEEN):
                answer = symptom(answer)
        return _canonical(answer)

    return describe


def _canonical(value: Any) -> str:
    """One spelling for answers that differ only in form, as 90, 90.0 and Fraction(90) do."""
    if type(value) in (list, tuple):
        return f"[{', '.join(map(_canonical, value))}]"
    if type(value) in (int, float, Fraction) and abs(value) < 1e15:
        return f"{float(value):.12g}"
    return show(value)
