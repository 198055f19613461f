"""New calls that are like the checks' own: fresh ones to test a repair, and shorter ones to show.

Nothing tells us which inputs a task allows. So a new call keeps to all that is true of every call
which the checks make of that function, and counts only if the right solutions agree on it.
"""

import ast
import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import chain, combinations, islice, permutations
from operator import itemgetter
from typing import Any, NamedTuple

from grader.judge.api.answers import Same
from grader.judge.api.recording import Call, Raises
from grader.judge.locate.probes import Probe

_FEWEST = 3  # calls of one function, from which to tell what it takes
_TRIES = 600
_MOST_KEPT = 100
Arguments = tuple[Any, ...]
_kept: dict[tuple[str, int], list[Arguments]] = {}


class Example(NamedTuple):
    function: str
    arguments: Arguments
    imports: tuple[Call, ...]
    same: Same | None

    @property
    def calls(self) -> tuple[Call, ...]:
        return *self.imports, Call(f"{self.function}({', '.join(map(repr, self.arguments))})")


def examples_in(probe: Probe) -> Iterator[Example]:
    """Its calls of a function with plain values, if nothing else comes before them."""
    imports: tuple[Call, ...] = ()
    for place, call in enumerate(() if probe.item else probe.calls):
        if call.source.startswith(("import ", "from ")):
            imports += (call,)
            continue
        if not (parts := _plain_call(call.source)):
            return
        if (found := probe.expectations.get(place)) and not isinstance(found.expected, Raises):
            yield Example(*parts, imports, found.same)


@lru_cache(maxsize=512)
def _plain_call(source: str) -> tuple[str, Arguments] | None:
    try:
        node = ast.parse(source, mode="eval").body
        assert isinstance(node, ast.Call) and not node.keywords
        function = ast.unparse(node.func)
        assert function.replace(".", "_").isidentifier()
        return function, tuple(ast.literal_eval(argument) for argument in node.args)
    except (AssertionError, SyntaxError, ValueError, TypeError, RecursionError):
        return None


class Inputs:
    """What the checks give one function."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self._model = examples[0]
        self._seen = [example.arguments for example in examples]

    @cached_property
    def _rules(self) -> "list[Rule]":
        return [rule for rule in _rules(self._seen) if all(_holds(rule, one) for one in self._seen)]

    def fresh(self, count: int) -> list[Example]:
        """The same for a whole class, so the last ones are kept."""
        if (key := (repr(self._seen), count)) not in _kept:
            if len(_kept) > _MOST_KEPT:
                _kept.clear()
            _kept[key] = self._fresh_arguments(count)
        return [self._model._replace(arguments=one) for one in _kept[key]]

    def _fresh_arguments(self, count: int) -> list[Arguments]:
        chance, found = random.Random(0), {repr(one): one for one in self._seen}
        before, columns = len(found), [*zip(*self._seen, strict=True)]
        for _ in range(_TRIES):
            arguments = _with_a_match([_like(column, chance) for column in columns], chance)
            if self._allows(arguments):
                found.setdefault(repr(arguments), arguments)
            if len(found) == before + count:
                break
        return [*found.values()][before:]

    def shorter(self, example: Example, count: int) -> list[Example]:
        """With only some of the items of its longest sequence, the fewest first."""
        values = example.arguments
        place = max(range(len(values)), key=lambda n: _length(values[n]), default=None)
        if place is None or type(whole := values[place]) not in (list, tuple):
            return []
        parts = chain.from_iterable(
            combinations(whole, n) for n in range(1, min(len(whole) - 1, 5))
        )
        found = {}
        for part in islice(parts, _TRIES):
            short = [
                min(v, len(part)) if self._is_count(n, place) else v for n, v in enumerate(values)
            ]
            short[place] = type(whole)(part)
            if self._allows(tuple(short)):
                found[repr(short)] = example._replace(arguments=tuple(short))
        return [*found.values()][:count]

    def _is_count(self, place: int, of: int) -> bool:
        return all(
            type(one[place]) is int and 0 <= one[place] <= _length(one[of]) for one in self._seen
        )

    def _allows(self, arguments: Arguments) -> bool:
        return all(_holds(rule, arguments) for rule in self._rules)


def inputs_of(probes: Iterable[Probe]) -> dict[str, Inputs]:
    """By function, for those that are called often enough, and always with as many arguments."""
    found: dict[str, dict[str, Example]] = defaultdict(dict)
    for example in chain.from_iterable(map(examples_in, probes)):
        found[example.function][repr(example.arguments)] = example
    return {
        name: Inputs([examples[key] for key in sorted(examples)])
        for name, examples in found.items()
        if len(examples) >= _FEWEST and len({len(e.arguments) for e in examples.values()}) == 1
    }


def _length(value: Any) -> int:
    return len(value) if type(value) in (list, tuple) else -1


def _like(column: Sequence[Any], chance: random.Random) -> Any:
    """A value made of the parts of these."""
    model = chance.choice(column)
    if all(type(value) is int for value in column):
        return chance.choice([model, chance.randint(min(column), max(column))])
    if not all(type(value) in (list, tuple) for value in column):
        return model
    items = [item for value in column for item in value]
    if len({*map(len, column)}) == 1 and len({*map(type, items)}) > 1:  # a record
        return type(model)(_like(part, chance) for part in zip(*column, strict=True))
    if len({*map(type, items)}) != 1:
        return model
    longest = max(map(len, column))
    size = min(
        chance.choice([len(model), chance.randint(1, 3), longest + chance.randint(0, 3)]), 12
    )
    made = [_like(items, chance) for _ in range(size)]
    if made and chance.random() < 0.3:  # with repeats
        made = chance.choices(made, k=size)
    order = chance.choice([None, None, None, None, False, True])
    is_sortable = type(items[0]) in (int, float, str)
    return type(model)(sorted(made, reverse=order) if order is not None and is_sortable else made)


def _with_a_match(values: list[Any], chance: random.Random) -> Arguments:
    """Now and then, a number is one of a sequence's items. Many slips show only at such a match."""
    items = [item for value in values if _length(value) > 0 for item in value if type(item) is int]
    is_matched = items and chance.random() < 0.4
    return tuple(chance.choice(items) if is_matched and type(v) is int else v for v in values)


Rule = Callable[[Arguments], bool]


def _rules(seen: Sequence[Arguments]) -> Iterator[Rule]:
    """Things that a task may promise of its arguments."""
    for n, first in enumerate(seen[0]):
        yield from _size_rules(n, _length(first))
        parts: list[Callable[[Any], Any]] = [lambda item: item, *map(itemgetter, range(3))]
        for part in parts:
            yield from _item_rules(n, part)
    for a, b in permutations(range(len(seen[0])), 2):
        yield from _pair_rules(a, b)


def _size_rules(n: int, size: int) -> Iterator[Rule]:
    yield lambda values: _length(values[n]) == size
    yield lambda values: bool(values[n])
    yield lambda values: values[n] >= 0


def _item_rules(n: int, part: Callable[[Any], Any]) -> Iterator[Rule]:
    yield lambda values: len({*map(part, values[n])}) == len(values[n])
    yield lambda values: sorted(values[n], key=part) == list(values[n])
    yield lambda values: sorted(values[n], key=part, reverse=True) == list(values[n])


def _pair_rules(a: int, b: int) -> Iterator[Rule]:
    yield lambda values: values[a] <= values[b]
    yield lambda values: values[a] < values[b]
    yield lambda values: values[a] <= len(values[b])
    yield lambda values: values[a] < len(values[b])
    yield lambda values: len(values[a]) == len(values[b])
    yield lambda values: values[a] in values[b]
    yield lambda values: any(values[a] in item for item in values[b])


def _holds(rule: Rule, arguments: Arguments) -> bool:
    try:
        return bool(rule(arguments))
    except (TypeError, LookupError):
        return False
