"""Edits that take a few lines at once from a right solution which is much like the student's.

The solution's variables get the student's names, and its lines are laid beside the student's.
Each edit makes some of the changes that this shows: up to three lines, or a third of the function.
"""

import io
import keyword
import tokenize
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import combinations, islice, pairwise, takewhile
from typing import NamedTuple

from grader.judge.locate.edits.scope import Scope
from grader.judge.locate.edits.source import Candidate
from grader.judge.locate.edits.trees import written
from grader.judge.locate.edits.vocabulary import assigned, own_attributes, parameters
from grader.judge.session.code import Function, is_text

_MODELS, _FEW_MODELS = 32, 8  # that are laid beside the student's function
_NEAREST, _FEW_NEAREST = 10, 4  # of those, from which lines are taken
_EDITS_A_MODEL, _FEW_EDITS = 130, 12
_MOST_CHANGES = 9  # between two functions. With more they have too little in common
_LONGEST = 60  # lines of a function
_LOOPS = ("for", "while")
_FOLLOWS = {
    "elif": ("if", "elif"),
    "else": ("if", "elif", "except", *_LOOPS),
    "except": ("try", "except"),
}


class _Row(NamedTuple):
    """A statement, or the head of one."""

    depth: int
    words: tuple[str, ...]
    first: int = 0  # its lines in the student's file. 0 for a borrowed one
    last: int = 0


class _Change(NamedTuple):
    start: int  # among the student's rows
    end: int
    rows: Sequence[_Row]
    size: int = 1  # the more of the rows that go, and those that come


def transplant_edits(scope: Scope, is_last: bool = False) -> Iterator[Candidate]:
    """Only the likeliest, unless this `is_last` of all that is tried."""
    assert scope.function
    source, node = scope.source, scope.function.node
    body = [line for line in node.body if not is_text(line)]
    if not body or source.indent(body[0]) is None or not scope.models:
        return
    own = _rows(source.cut(*source.lines(body[0], body[-1])), body[0].lineno)
    if not 0 < len(own) <= _LONGEST:
        return
    most, count = max(3, (len(own) + 1) // 3), _EDITS_A_MODEL if is_last else _FEW_EDITS
    models = scope.models[: _MODELS if is_last else _FEW_MODELS]
    renamed = {_with_own_names(model, scope.function, own): model for model in models[::-1]}
    found = [(_changes((*own,), rows), model) for rows, model in reversed(renamed.items()) if rows]
    found.sort(key=lambda pair: _size(pair[0]))
    for rank, (changes, model) in enumerate(found[: _NEAREST if is_last else _FEW_NEAREST]):
        valid = (chosen for chosen in _choices(changes, most) if _is_python(_with(chosen, own)))
        for chosen in islice(valid, count):
            if _cuts_off(chosen, len(own)) or _brings_a_loop(chosen, own):
                continue
            if not _lacks_a_variable(chosen, {*assigned(model.node)}, scope):
                # With all its changes the function is the solution's, and so is sure to be right.
                first, a_line = (2.3, 0.1) if len(chosen) == len(changes) else (2.6, 0.7)
                yield _edit(scope, own, chosen, first + a_line * _size(chosen) + 0.08 * rank)


def _size(changes: Sequence[_Change]) -> int:
    return sum([change.size for change in changes])


def _choices(changes: list[_Change], most: int) -> Iterator[tuple[_Change, ...]]:
    counts = range(1, min(len(changes), most) + 1) if len(changes) <= _MOST_CHANGES else ()
    for count in sorted(counts, key=lambda count: count < len(changes)):
        for chosen in combinations(changes, count):
            if _size(chosen) <= most and any(c.rows for c in chosen):
                yield chosen


def _with(chosen: Sequence[_Change], own: Sequence[_Row]) -> list[_Row]:
    rows = list(own)
    for change in reversed(chosen):
        rows[change.start : change.end] = change.rows
    return rows


def _is_python(rows: Sequence[_Row]) -> bool:
    """Whether the rows' depths fit together. Most mixtures of two functions fail at that."""
    heads: list[str] = []  # the first word of the latest row at each depth
    is_open = True
    for depth, words, _, _ in rows:
        if depth != len(heads) if is_open else depth >= len(heads):
            return False
        word = words[0]
        if word in _FOLLOWS and (is_open or heads[depth] not in _FOLLOWS[word]):
            return False
        heads[depth:], is_open = [word], words[-1] == ":"
    return not is_open


def _cuts_off(chosen: Sequence[_Change], length: int) -> bool:
    """Whether a borrowed `return` would leave some of the student's lines out of reach."""
    returning = [c for c in chosen if any(r[0] == 0 and r.words[0] == "return" for r in c.rows)]
    if not returning:
        return False
    kept = set(range(length)).difference(*(range(c.start, c.end) for c in chosen))
    return any(place >= change.end for change in returning for place in kept)


def _lacks_a_variable(chosen: Sequence[_Change], theirs: set[str], scope: Scope) -> bool:
    """Whether it uses a variable of the model's, and leaves out the line that sets it."""
    rows = [row.words for change in chosen for row in change.rows]
    new = {w for words in rows for w in words if w.removesuffix("_2") in theirs}
    is_set = (w for words in rows for w, after in pairwise(words) if after in ("=", "in", ","))
    return bool(new - {*is_set, *scope.variables})


def _brings_a_loop(chosen: Sequence[_Change], own: Sequence[_Row]) -> bool:
    """Whether it adds a loop with its whole body. That could do the task for the student."""
    rows = _with(chosen, own)
    loops = [place for place, row in enumerate(rows) if row.words[0] in _LOOPS]
    if len(loops) <= sum(row.words[0] in _LOOPS for row in own):
        return False
    for place in loops:
        head = rows[place]
        body = takewhile(lambda row: row.depth > head.depth, rows[place + 1 :])  # noqa: B023
        if not any(row.first for row in (head, *body)):
            return True
    return False


def _rows(text: str, first_line: int = 1) -> list[_Row]:
    rows: list[_Row] = []
    words: list[str] = []
    depth = start = 0
    skipped = (tokenize.COMMENT, tokenize.NL, tokenize.ENDMARKER)
    try:
        tokens = list(tokenize.generate_tokens(io.StringIO(text).readline))
    except (tokenize.TokenError, SyntaxError):
        return []
    for token in tokens:
        if token.type in (tokenize.INDENT, tokenize.DEDENT):
            depth += 1 if token.type == tokenize.INDENT else -1
        elif token.type == tokenize.NEWLINE:
            rows.append(_Row(depth, tuple(words), start, token.start[0] + first_line - 1))
            words = []
        elif token.type not in skipped:
            start = start if words else token.start[0] + first_line - 1
            is_plain = token.type == tokenize.STRING and "'" not in token.string
            word = token.string.replace('"', "'") if is_plain else token.string
            if words[-2:] == ["self", "."] or words[-1:] == ["."]:  # an attribute is one word
                word = "".join([*words[-1 - (words[-2:-1] == ["self"]) :], word])
                del words[-1 - word.startswith("self.") :]
            words.append(word)
    return [row._replace(depth=row.depth - rows[0].depth) for row in rows]


@lru_cache(maxsize=512)
def _model_rows(model: Function) -> list[_Row]:
    return _rows("".join(f"{written(n)}\n" for n in model.node.body if not is_text(n)))


@lru_cache(maxsize=512)
def _variables(function: Function) -> list[str]:
    fields = own_attributes(function.owner) if function.owner else []
    names = [name for name in assigned(function.node) if name not in parameters(function.node)]
    return [*names, *(f"self.{field}" for field in fields)]


@lru_cache(maxsize=512)
def _uses(rows: tuple[_Row, ...], variables: frozenset[str]) -> dict[str, Counter[object]]:
    """For each variable, the words that stand beside it."""
    found: dict[str, Counter[object]] = defaultdict(Counter)
    for row in rows:
        words = ["", *("v" if word in variables else word for word in row.words), "", ""]
        for place, word in enumerate(row.words, 1):
            if word in variables:
                before, after = words[place - 1], words[place + 1]
                weight = 3 if after == "=" or before == "for" else 1  # how it is set tells the most
                found[word].update(
                    [(before, 0), (0, after), (before, after), (place, *words)] * weight
                )
                found[word].update([(row.depth, place, before, after, words[place + 2])])
    return found


def _shared(one: Counter[object], other: Counter[object]) -> int:
    return sum(min(one[use], other[use]) for use in one.keys() & other.keys())


def _with_own_names(model: Function, function: Function, own: list[_Row]) -> tuple[_Row, ...]:
    """Each of the model's variables becomes the student's that is used most like it."""
    rows, theirs, mine = _model_rows(model), _variables(model), _variables(function)
    names = dict(zip(parameters(model.node), parameters(function.node), strict=False))
    their_uses = _uses((*rows,), frozenset([*theirs, *names]))
    my_uses = _uses((*own,), frozenset([*mine, *names.values()]))
    pairs = [(a, b) for a in theirs for b in mine if ("." in a) == ("." in b)]
    likeness = {(a, b): _shared(their_uses[a], my_uses[b]) + (a == b) / 2 for a, b in pairs}
    for a, b in sorted(pairs, key=lambda pair: -likeness[pair]):
        if a not in names and b not in names.values() and likeness[a, b]:
            names[a] = b
    taken = {*names.values(), *mine}
    names |= {name: f"{name}_2" for name in theirs if name in taken and name not in names}
    return tuple(_Row(row.depth, (*map(names.get, row.words, row.words),)) for row in rows)


@lru_cache(maxsize=64)
def _changes(own: tuple[_Row, ...], rows: tuple[_Row, ...]) -> list[_Change]:
    def keys(some: Sequence[_Row]) -> list[object]:
        return [(row.depth, *(w for w in row.words if w not in "()")) for row in some]

    found = []
    matcher = SequenceMatcher(None, keys(own), keys(rows), autojunk=False)
    for kind, start, end, first, last in matcher.get_opcodes():
        if kind != "equal":
            pairs = min(end - start, last - first)
            found += [_Change(start + n, start + n + 1, [rows[first + n]]) for n in range(pairs)]
            if end - start != last - first:
                size = max(end - start, last - first) - pairs
                found.append(_Change(start + pairs, end, rows[first + pairs : last], size))
    return found


def _edit(scope: Scope, own: list[_Row], chosen: Sequence[_Change], cost: float) -> Candidate:
    source = scope.source
    lines: list[int] = []
    spans = []
    for change in chosen:
        after = own[change.start - 1].last + 1 if change.start else own[0].first
        replaced = own[change.start : change.end]
        span = (replaced[0].first, replaced[-1].last) if replaced else (after, after - 1)
        spans.append(source.rows(*span))
        lines += [row.first for row in replaced or [own[max(change.start - 1, 0)]]]
    new = ""
    for change, (_, end), following in zip(chosen, spans, [*spans[1:], None], strict=True):
        for row in change.rows:
            new += f"{_indent(scope, own[: change.start + 1], row.depth)}{_text(row.words)}\n"
        new += source.cut(end, following[0]) if following else ""
    first, *more = dict.fromkeys(lines)
    is_added = all(change.start == change.end for change in chosen) and chosen[0].start
    kind = "lines" if more else "missing_after" if is_added else "line"
    return Candidate(source.file, spans[0][0], spans[-1][1], new, first, kind, cost, True, (*more,))


def _indent(scope: Scope, above: list[_Row], depth: int) -> str:
    """As the student indents the nearest line of that depth."""
    row = next(row for row in reversed(above) if row.depth <= depth)
    line = scope.source.cut(*scope.source.rows(row.first, row.first))
    return line[: len(line) - len(line.lstrip())] + "    " * (depth - row.depth)


@lru_cache(maxsize=4096)
def _text(words: tuple[str, ...]) -> str:
    text = last = ""
    for word in words:
        is_call = (
            word in "([" and not keyword.iskeyword(last) and (last[-1:].isalnum() or last in ")]")
        )
        is_tight = is_call or word[:1] in ".,:)]" or last in ("", "(", "[")
        text, last = text + ("" if is_tight else " ") + word, word
    return text
