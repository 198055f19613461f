"""Telling a true repair from one that fits a few tests by chance.

The tests' numbers and words are changed a little, and each version of the code is run on them.
Nothing says that the task allows such inputs, and right code may word its output in its own way.
So versions are only compared: which of two answers more like the reference, and how often?
"""

import ast
import contextlib
import random
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import Any

from grader.judge.api.recording import Call
from grader.judge.api.suite import SuiteRun, SuiteRunner
from grader.judge.locate.nearness import shared
from grader.judge.locate.probes import FRESH, Probe, is_crash
from grader.judge.locate.program import Program
from grader.judge.locate.right_programs import Solutions
from grader.judge.locate.trials import Trials

_MODELS = 4  # tests from which inputs are made
_INPUTS = 40
_LONGEST = 2500  # characters, of a test's last call or of an answer
_CALL_STEPS, _ALL_STEPS = 10_000, 150_000
_NUMBER = re.compile(r"-?\d{1,9}(\.\d{1,9})?")
_WORD = re.compile(r"\\.|[\w.]+|\S")

Nearness = dict[Probe, float]  # to the reference's answer


def nearness_of(
    programs: Sequence[Program],
    words: str,
    run: SuiteRun,
    failing: Collection[str],
    suite: SuiteRunner,
    solutions: Solutions,
) -> list[Nearness]:
    """For each program. The new inputs often use the numbers and `words` of this piece of code."""
    probes = _inputs(run, failing, re.findall(r"\d+(?:\.\d+)?|(?<=['\"])\w+(?=['\"])", words))
    runs = solutions.measure(probes, _CALL_STEPS, _ALL_STEPS, None)
    right = {probe: one.outcome for probe, one in runs.items() if not is_crash(one.outcome)}
    found: list[Nearness] = []
    with contextlib.closing(Trials(suite.resources, run.files)) as trials:
        for program in programs:
            limits = [min(2000 + 30 * runs[probe].steps, 3 * _CALL_STEPS) for probe in right]
            own = trials.measure(program, [*right], limits, 3 * _ALL_STEPS, False) if right else []
            pairs = zip(right, own, strict=False)
            found.append({probe: likeness(right[probe], one.outcome) for probe, one in pairs})
    return found


def beats(one: Nearness, other: Nearness) -> bool:
    return _wins(one, other) >= 2 + 2 * _wins(other, one)


def does_harm(before: Nearness, after: Nearness) -> bool:
    """Whether answers that were just the reference's often are so no longer."""
    spoilt = _wins({probe: near for probe, near in before.items() if near == 1}, after)
    return spoilt >= max(2, _wins(after, before) / 2)


def _wins(one: Nearness, other: Nearness) -> int:
    return sum(near > other.get(probe, 1) for probe, near in one.items())


def likeness(right: str, given: str) -> float:
    """Of two outcomes, by their words and pairs of words. It is 1 only if they are the same."""
    if is_crash(given) or given == right:
        return float(given == right)
    one, other = (_WORD.findall(text[-_LONGEST:]) for text in (right, given))
    return 0.49 * (shared(one, other) + shared(pairwise(one), pairwise(other)))


def _inputs(run: SuiteRun, failing: Collection[str], words: Sequence[str]) -> list[Probe]:
    recordings = (case.recording for check in failing for case in run.cases.get(check, ()))
    models = (r.sketch or tuple(call.source for call in r.calls) for r in recordings)
    short = [lines for lines in dict.fromkeys(models) if lines and len(lines[-1]) <= _LONGEST]
    chance, found = random.Random(0), dict[tuple[str, ...], None]()
    for number in range(2 * _INPUTS if short else 0):
        with contextlib.suppress(SyntaxError, ValueError):
            found[_varied(short[number % min(len(short), _MODELS)], words, chance)] = None
    new = [lines for lines in found if lines not in short][:_INPUTS]
    return [Probe(FRESH, tuple(map(Call, lines)), {}, False) for lines in new]


def _varied(lines: Sequence[str], words: Sequence[str], chance: random.Random) -> tuple[str, ...]:
    trees = [ast.parse(line) for line in lines]
    values = [node for tree in trees for node in _values_in(tree)]
    if not values:
        raise ValueError("there is nothing to change")
    for node in chance.sample(values, min(len(values), chance.randint(1, 3))):
        node.value = _changed(node.value, words, chance)
    first = chance.choice(values)
    second = chance.choice([node for node in values if _kind(node.value) is _kind(first.value)])
    if chance.random() < 0.4:
        first.value, second.value = second.value, first.value
    return tuple(map(ast.unparse, trees))


def _values_in(tree: ast.AST) -> Iterator[ast.Constant]:
    for node in ast.walk(tree):
        value = node.value if isinstance(node, ast.Constant) else None
        is_text = type(value) is str and not re.search(r"^$|\.[a-z]{2,4}$", value)  # nor a file
        if isinstance(node, ast.Constant) and (is_text or type(value) in (int, float)):
            yield node


def _kind(value: Any) -> object:
    return _NUMBER if type(value) is str and _NUMBER.fullmatch(value) else type(value)


def _changed(value: Any, words: Sequence[str], chance: random.Random) -> Any:
    if type(value) is not str:
        known = [type(value)(float(word)) for word in words if _NUMBER.fullmatch(word)]
        near = [
            value + 1,
            value - 1,
            value + 3,
            value * 2,
            value / 2 if type(value) is float else value // 2,
        ]
        return chance.choice(known if known and chance.random() < 0.3 else near)
    if _NUMBER.fullmatch(value):
        return str(_changed(float(value) if "." in value else int(value), words, chance))
    parts = value.split(" ")
    place, roll = chance.randrange(len(parts)), chance.random()
    if _NUMBER.fullmatch(parts[place]):
        parts[place] = _changed(parts[place], words, chance)
    elif words and roll < 0.4:
        parts[place] = chance.choice(words)
    elif parts[1:] and roll < 0.7:
        chance.shuffle(parts)
    else:
        word = parts[place]
        parts[place] = chance.choice([word[1:], word[:-1], word[::-1], word + word[:1]])
    return " ".join(parts)
