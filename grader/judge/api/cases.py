"""A table of inputs and expected answers, prepared once and sent in bulk."""

import ast
import copy
import random
import re
import textwrap
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from operator import itemgetter
from typing import Any

from grader.base.errors import GraderError
from grader.judge.api.literals import source_of
from grader.sandbox.inside import wire

CHUNK_ROWS = 4000
_PLACEHOLDER = re.compile(r"\$(\w+)")

Shuffle = Callable[[Sequence[Any]], list[Any]]


@dataclass(frozen=True)
class Chunk:
    """Some rows, shuffled. Only `data` is ever sent."""

    in_order: Sequence[int]
    shuffle: Shuffle
    data: str
    expected: list[list[Any]]  # one column for each expression

    def __len__(self) -> int:
        return len(self.in_order)

    @cached_property
    def rows(self) -> list[int]:
        """The row at each place."""
        return self.shuffle(self.in_order)


class Cases:
    """Many inputs for the same lines of source. docs/authors.md shows their use."""

    def __init__(
        self,
        *,
        inputs: Mapping[str, Iterable[Any]],
        expect: Mapping[str, Iterable[Any]],
        setup: str = "",
    ) -> None:
        self.setup = textwrap.dedent(setup).strip("\n").rstrip()
        self.inputs = {name: _column(values) for name, values in inputs.items()}
        self.expect = {expression: _column(values) for expression, values in expect.items()}
        lengths = {name: len(column) for name, column in (self.inputs | self.expect).items()}
        if not (inputs and expect) or len(set(lengths.values())) != 1 or 0 in lengths.values():
            raise GraderError(f"Cases needs `inputs` and `expect` of one length above 0: {lengths}")
        self.rows: Sequence[int] = range(max(lengths.values()))
        self.expressions = tuple(self.expect)
        self.whole = self
        self._chunks: dict[tuple[int, int], Chunk] = {}

    def only(self, *expressions: str, rows: Iterable[int] | None = None) -> "Cases":
        """A part of the table. Parts of one table share one run of it."""
        part = copy.copy(self)
        part.expressions = expressions or self.expressions
        part.rows = self.rows if rows is None else _column(rows)
        part._chunks = {}
        for cached in ("loop", "key"):
            vars(part).pop(cached, None)
        if unknown := set(expressions) - set(self.expect):
            raise GraderError(f"Cases.only: {unknown} is not among {list(self.expect)}.")
        if not part.rows:
            raise GraderError("Cases.only: `rows` is empty, so the check could not fail.")
        return part

    def source(self, text: str, row: int) -> str:
        """`setup` or an expression, with one row's inputs written out."""
        return self._fill(text, lambda name: source_of(self.inputs[name][row]))

    @cached_property
    def key(self) -> str:
        """Names this table, or this part of one, in `core_rows.json`."""
        shape = self.setup, self.expressions, len(self.whole.rows), list(self.rows)
        return f"{zlib.crc32(ascii(shape).encode('ascii')):08x}"

    @cached_property
    def loop(self) -> str:
        """The source of a function that passes each row's answers to its second argument."""
        body = ast.parse(self._fill(self.setup, "__{}__".format)).body
        answers = [f"({self._fill(text, '__{}__'.format)}\n)" for text in self.expressions]
        names = "".join(f"__{name}__, " for name in self.inputs)
        tree: Any = ast.parse(
            f"def __loop__(_all_rows_, _give_answer_):\n for {names} in _all_rows_:\n"
            f"  _give_answer_(({', '.join(answers)}))"
        )
        tree.body[0].body[0].body[:0] = body
        return ast.unparse(tree)

    def chunk(self, number: int, seed: int) -> Chunk | None:
        """One run of rows, shuffled, or None past the last. Each is prepared only once."""
        rows = self.rows[number * CHUNK_ROWS : (number + 1) * CHUNK_ROWS]
        if rows and (number, seed) not in self._chunks:
            self._chunks[number, seed] = self._prepare(rows, seed)
        return self._chunks.get((number, seed))

    def _prepare(self, rows: Sequence[int], seed: int) -> Chunk:
        shuffle = _shuffle(len(rows), seed)

        def pick(column: Sequence[Any]) -> list[Any]:
            if isinstance(rows, range) and rows.step == 1:
                return shuffle(column[rows.start : rows.stop])
            return shuffle([column[row] for row in rows])

        data = wire.dumps([wire.encode(pick(column)) for column in self.inputs.values()])
        expected = [pick(self.expect[text]) for text in self.expressions]
        return Chunk(rows, shuffle, data, expected)

    def _fill(self, text: str, value: Callable[[str], str]) -> str:
        return _PLACEHOLDER.sub(lambda m: value(m[1]) if m[1] in self.inputs else m[0], text)


def spread(rows: Sequence[int], count: int) -> list[int]:
    """Rows from the first to the last, evenly apart."""
    if len(rows) <= count:
        return list(rows)
    return [rows[n * (len(rows) - 1) // (count - 1)] for n in range(count)]


def _column(values: Iterable[Any]) -> Sequence[Any]:
    return values if isinstance(values, list | tuple | range) else list(values)


@cache
def _shuffle(size: int, seed: int) -> Shuffle:
    getter = itemgetter(*random.Random(seed).sample(range(size), size))
    return lambda column: list(getter(column) if size > 1 else column)
