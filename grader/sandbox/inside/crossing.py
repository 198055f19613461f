"""How a test and the student's code pass values to each other. Both ends use it.

Values that cannot change are copied. Lists, dicts and the like are copied too, but keep a number,
so that a change on one side is made on the other. Anything else stays where it is, and the other
side gets a stand-in.
"""

import collections
import itertools
import sys
from collections.abc import Callable, Iterable
from fractions import Fraction
from json import dumps, loads
from types import ModuleType
from typing import Any

from grader.sandbox.inside import values, wire

MAX_BYTES = 7 * 1024 * 1024
_MAX_BITS = 400_000  # of one int
_WATCHED = 32  # shared values, beyond those in use, that are looked at for changes
_WATCHED_BYTES = 30_000  # a larger one is looked at only when it is in use
_FOLDER = "<<the working folder>>"  # each side has its own
_FLAT = {type(None), bool, int, float, str}
_CONTAINERS: dict[type, str] = {list: "list", dict: "dict", set: "set", bytearray: "bytearray"}
_CONTAINERS |= {
    getattr(collections, name): name for name in ("Counter", "OrderedDict", "defaultdict", "deque")
}
_CONTAINER_NAMED = {name: kind for kind, name in _CONTAINERS.items()}
_CHANGING = ("array", "frame", "series")
_FIXED: dict[type, Callable[[Any], Iterable[Any]]] = {
    tuple: iter,
    frozenset: iter,
    range: lambda value: (value.start, value.stop, value.step),
    slice: lambda value: (value.start, value.stop, value.step),
    complex: lambda value: (value.real, value.imag),
    Fraction: lambda value: (value.numerator, value.denominator),
}
_BUILD: dict[str, Callable[[list[Any]], Any]] = {
    "tuple": tuple,
    "frozenset": lambda items: frozenset(_few(items)),
    "range": lambda parts: range(*parts),
    "slice": lambda parts: slice(*parts),
    "complex": lambda parts: complex(*parts),
    "Fraction": lambda parts: Fraction(*map(int.__int__, parts)),
    "bytes": lambda parts: bytes.fromhex(*parts),
    "int": lambda parts: int(parts[0][: _MAX_BITS // 4 + 4], 16),
    "constant": lambda parts: {"NotImplemented": NotImplemented, "Ellipsis": ...}[parts[0]],
}


class CannotCross(BaseException):
    """Its text says why. It is no `Exception`, so that neither side's code swallows it."""


class Crossing:
    """One end. A subclass says how its own objects are described, and how stand-ins are made."""

    def __init__(self, first_number: int, folder: str, given: Iterable[str]) -> None:
        """`given` names the modules of which each side has its own copy."""
        self.objects: dict[int, Any] = {}
        self.given = set(given)
        self._folder, self._numbers = dumps(folder)[1:-1], itertools.count(first_number, 2)
        self._parity = first_number % 2
        self._number_of: dict[int, int] = {}  # by id()
        self._agreed: dict[int, str] = {}  # the content that both sides have of a shared value
        self._watched: dict[int, None] = {}
        self._queue: dict[int, None] = {}
        self._unpacking = 0

    def describe(self, value: Any) -> Any:
        raise NotImplementedError

    def stand_in(self, description: Any) -> Any:
        raise NotImplementedError

    def pack(self, value: Any, in_use: Any = ()) -> str:
        """The value, and every shared value that has changed. Raises `CannotCross`.

        Those in `in_use`, which the other side has sent, are looked at however old or large.
        """
        outer, self._queue = self._queue, {}
        try:
            self.encode(in_use)
            text, changed = dumps(self.encode(value)), {}
            size, done = len(text), set[int]()
            used = None
            while size <= MAX_BYTES:
                if not self._queue and used is None:
                    used = list(done)
                    self._queue = {} if self._unpacking else dict(self._watched)
                if not self._queue:
                    break
                number, _ = self._queue.popitem()
                if number not in done:
                    done.add(number)
                    content = dumps(self._content(self.objects[number]))
                    if content != self._agreed.get(number):
                        changed[number], size = content, size + len(content)
        except RecursionError:
            raise CannotCross("A value is nested too deeply to be passed.") from None
        except (OverflowError, ValueError):
            size = MAX_BYTES + 1
        finally:
            self._queue = outer
        if size > MAX_BYTES:
            raise CannotCross("A value is too large to be passed. The limit is about 3 to 7 MB.")
        self._agreed |= changed
        self._watch(used or ())
        shared = ",".join(f"[{number},{content}]" for number, content in changed.items())
        return f"[{text},[{shared}]]".replace(self._folder, _FOLDER)

    def unpack(self, text: str) -> Any:
        """The reverse of `pack`. Any exception means that the text was malformed."""
        value, shared = loads(text.replace(_FOLDER, self._folder))
        self._unpacking += 1
        try:
            for number, (kind, *content) in shared:
                if number not in self.objects:
                    self.share(self._empty(kind, content), number)
                elif number not in self._agreed:
                    raise ValueError("that is not a shared value")
            # Objects come first, since a dict may need their hashes.
            for number, content in sorted(shared, key=lambda pair: pair[1][0] != "object"):
                self._fill(self.objects[number], *content)
                self._agreed[number] = dumps(content)
            self._watch(number for number, _ in reversed(shared))
            return self.decode(value)
        finally:
            self._unpacking -= 1

    def share(self, value: Any, number: int | None = None) -> int:
        """The value's number. `number` is given if the other side has chosen it."""
        if number is not None:
            if type(number) is not int or self.is_own(number):
                raise ValueError("that number is not the other side's to choose")
            self.objects[number] = value
            return self._number_of.setdefault(id(value), number)
        if id(value) not in self._number_of:
            self.objects[self._number_of.setdefault(id(value), next(self._numbers))] = value
        return self._number_of[id(value)]

    def is_own(self, number: int) -> bool:
        return number % 2 == self._parity

    def is_lent(self, value: Any) -> bool:
        """Whether it is one of this side's objects, of which the other side has a stand-in."""
        number = self._number_of.get(id(value))
        return number is not None and self.is_own(number) and number not in self._agreed

    def is_data(self, value: Any) -> bool:
        """Whether it is of a kind that crosses as a copy."""
        library = str(type(value).__module__).partition(".")[0]
        return type(value) in (*_FLAT, *_FIXED, *_CONTAINERS, bytes) or library in values.LIBRARIES

    def encode(self, value: Any) -> Any:
        kind = type(value)
        if kind in _FLAT:
            if kind is int and value.bit_length() > _MAX_BITS:
                raise OverflowError
            return {"int": [hex(value)]} if kind is int and value.bit_length() > 4000 else value
        if kind in _FIXED:
            return {kind.__name__: self._items(_FIXED[kind](value))}
        if kind is bytes or kind is memoryview:
            return {"bytes": [value.hex()]}
        if value is NotImplemented or value is ...:
            return {"constant": [repr(value)]}
        number = self._number_of.get(id(value))
        is_shared = kind in _CONTAINERS or number in self._agreed or self._is_given_object(value)
        if number is not None and not is_shared and not self.is_own(number):
            return {"known": number}
        if not is_shared and (found := self._library_value(value)):
            if found[0] not in _CHANGING:
                return {"value": wire.tagged(*found)}
            is_shared = True
        if is_shared:
            self._queue[number := self.share(value)] = None
            return {"known": number}
        description = self.describe(value)
        return {"new": [self.share(value), description]}

    def decode(self, data: Any) -> Any:
        if type(data) is not dict:
            if type(data) is list:
                raise ValueError("a list must have a number")
            return data
        [(tag, content)] = data.items()
        if tag == "known":
            return self.objects[content]
        if tag == "value":
            return wire.decode(content)
        if tag == "new":
            if content[0] not in self.objects:
                self.share(self.stand_in(content[1]), content[0])
            return self.objects[content[0]]
        return _BUILD[tag](self._decoded(content))

    def given_class(self, module: str, name: str) -> type | None:
        found: Any = _given_module(module) if module in self.given else None
        for part in name.split("."):
            found = getattr(found, "__dict__", {}).get(part)
        return found if isinstance(found, type) and found.__module__ == module else None

    def _library_value(self, value: Any) -> tuple[str, list[Any]] | None:
        library = str(type(value).__module__).partition(".")[0]
        return values.take_apart(value) if library in values.LIBRARIES else None

    def _is_given_object(self, value: Any) -> bool:
        """Objects of the given code's simple classes are shared, field by field."""
        kind: Any = type(value)
        return (
            kind.__module__ in self.given
            and kind.__new__ is object.__new__
            and self.given_class(kind.__module__, kind.__qualname__) is kind
        )

    def _items(self, items: Iterable[Any]) -> list[Any]:
        found = list(items)
        kinds = set(map(type, found))
        is_flat = kinds <= _FLAT and (int not in kinds or len(found) > 100)
        return found if is_flat else [self.encode(item) for item in found]

    def _decoded(self, items: list[Any]) -> list[Any]:
        return items if set(map(type, items)) <= _FLAT else [self.decode(item) for item in items]

    def _content(self, value: Any) -> list[Any]:
        kind = _CONTAINERS.get(type(value))
        if kind == "bytearray":
            return [kind, value.hex()]
        if kind and isinstance(value, dict):
            extra = self.encode(getattr(value, "default_factory", None))
            return [kind, self._items(value), self._items(value.values()), extra]
        if kind:
            return [kind, self._items(value), getattr(value, "maxlen", None)]
        if self._is_given_object(value):
            fields = {name: getattr(value, name) for name in _slots(value) if hasattr(value, name)}
            fields |= getattr(value, "__dict__", {})
            name = [type(value).__module__, type(value).__qualname__]
            return ["object", name, list(fields), self._items(fields.values())]
        try:
            return ["value", wire.encode(value)]
        except wire.NotPlain as error:
            raise CannotCross(f"An array or table cannot be passed: {error}.") from None

    def _empty(self, kind: str, content: list[Any]) -> Any:
        if kind == "value":
            return wire.decode(content[0])
        if kind == "object":
            found: Any = self.given_class(*content[0])
            return object.__new__(found)
        return collections.deque((), content[1]) if kind == "deque" else _CONTAINER_NAMED[kind]()

    def _fill(self, value: Any, kind: str, *content: Any) -> None:
        if kind == "object" and self._is_given_object(value):
            getattr(value, "__dict__", {}).clear()
            for name, field in zip(content[1], self._decoded(content[2]), strict=True):
                if not name.startswith("__"):
                    object.__setattr__(value, name, field)
        elif kind == "value" and self._library_value(value):
            if self._number_of[id(value)] in self._agreed:
                _overwrite(value, wire.decode(content[0]))
        elif _CONTAINERS[type(value)] != kind:
            raise ValueError("a shared value cannot change its type")
        elif kind == "bytearray":
            value[:] = bytes.fromhex(content[0])
        elif isinstance(value, dict):
            pairs = list(
                zip(_few(self._decoded(content[0])), self._decoded(content[1]), strict=True)
            )
            value.clear()
            for key, item in pairs:
                value[key] = item
            if isinstance(value, collections.defaultdict):
                value.default_factory = self.decode(content[2])
        else:
            items = self._decoded(content[0])
            value.clear()
            value.update(_few(items)) if kind == "set" else value.extend(items)

    def _watch(self, numbers: Iterable[int]) -> None:
        for number in numbers:
            self._watched.pop(number, None)
            if len(self._agreed.get(number, "")) < _WATCHED_BYTES:
                self._watched[number] = None
        if len(self._watched) > _WATCHED:
            self._watched = dict.fromkeys(list(self._watched)[-_WATCHED:])


def _given_module(name: str) -> ModuleType:
    __import__(name)
    return sys.modules[name]


def _slots(value: Any) -> list[str]:
    members = (item for kind in type(value).__mro__ for item in vars(kind).items())
    return [name for name, member in members if type(member).__name__ == "member_descriptor"]


def _few(keys: list[Any]) -> list[Any]:
    """Numbers and tuples can be chosen to collide, which would make a large set slow to build."""
    if len(keys) > wire.MAX_KEYS and len(set(map(hash, keys))) < len(keys) - wire.MAX_KEYS:
        raise ValueError("too many keys have one hash")
    return keys


def _overwrite(value: Any, new: Any) -> None:
    """Change an array, a series or a frame in place."""
    if hasattr(value, "_update_inplace"):
        value._update_inplace(new)
    elif value.flags.writeable and value.shape == new.shape:
        value[...] = new
