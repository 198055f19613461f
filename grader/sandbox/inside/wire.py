"""The channel's format, for both ends: JSON with a length in front, and tags for other types."""

import contextlib
from collections.abc import Callable
from fractions import Fraction
from itertools import chain
from json import JSONEncoder, loads  # by name, since a test may patch `json`
from typing import IO, Any

from grader.sandbox.inside import values
from grader.sandbox.inside.unpatched import BUILTINS

__builtins__ = BUILTINS

MAX_REPLY_BYTES = 8 * 1024 * 1024
# Keys chosen to collide would make a larger set or dict slow to build.
MAX_KEYS = 20_000

_WRITER = JSONEncoder(separators=(",", ":"), check_circular=False, ensure_ascii=False)
_MANY = 100
_SCALARS = {type(None), bool, int, float, str}


class NotPlain(TypeError):
    """The value cannot cross the channel."""


def send(stream: IO[bytes], message: str) -> None:
    data = message.encode("utf-8", "surrogatepass")
    stream.write(len(data).to_bytes(4, "big") + data)
    stream.flush()


def receive(stream: IO[bytes], limit: int = 2**32) -> Any:
    """Read one message. Raises `EOFError` at the end, and `ValueError` for anything malformed."""
    header = stream.read(4)
    size = int.from_bytes(header, "big")
    if size > limit:
        raise ValueError("the message is too large")
    data = stream.read(size)
    if len(header) < 4 or len(data) < size:
        raise EOFError
    return loads(data.decode("utf-8", "surrogatepass"))


def dumps(encoded: Any) -> str:
    return _WRITER.encode(encoded)


def encode(value: Any) -> Any:
    """Turn a plain value into JSON types. A subclass becomes its base, whatever it overrides."""
    kind = type(value)
    if kind in _SCALARS:
        return value
    if kind is tuple and _SCALARS.issuperset(map(type, value)):  # common, so done quickly
        return {"tuple": [*value]}
    for base, encoder in _ENCODERS:
        if issubclass(kind, base):
            return encoder(value)
    with contextlib.suppress(OverflowError):
        if found := values.take_apart(value):
            return tagged(*found)
    raise NotPlain(f"a {kind.__name__} is not a plain value")


def tagged(tag: str, parts: list[Any]) -> Any:
    """The wire form of what `values.take_apart` gave."""
    return {"value": _items([tag, *parts])}


def decode(data: Any) -> Any:
    """The reverse of `encode`. Any failure means that the data was malformed."""
    if type(data) is list:
        return data if _is_flat(data) else [decode(item) for item in data]
    if type(data) is dict:
        [(tag, content)] = data.items()
        if tag in ("set", "frozenset", "dict") and len(content) > MAX_KEYS:
            raise ValueError("too many keys")
        return _DECODERS[tag](decode(content))
    return data


def _is_flat(items: list[Any]) -> bool:
    """Whether a list holds only scalars, or only lists of them. Bulk data mostly does."""
    kinds = set(map(type, items))
    if kinds == {list}:
        kinds = set(map(type, chain.from_iterable(items)))
    return kinds <= _SCALARS


def _items(iterable: Any) -> list[Any]:
    items = list(iterable)
    return items if _is_flat(items) else [encode(item) for item in items]


def _list(items: list[Any]) -> Any:
    """Many texts cross as one, which is several times faster."""
    if len(items) >= _MANY and type(items[0]) is str:
        with contextlib.suppress(TypeError):
            if (joined := "\n".join(items)).count("\n") == len(items) - 1:
                return {"lines": joined}
    return _items(items)


def _keyed(tag: str, iterable: Any) -> dict[str, Any]:
    items = _items(iterable)
    if len(items) > MAX_KEYS:
        raise NotPlain("too many keys")
    return {tag: items}


def _fraction(parts: list[Any]) -> Fraction:
    numerator, denominator = parts
    return Fraction(numerator, denominator)


_ENCODERS: list[tuple[type, Callable[[Any], Any]]] = [
    (list, lambda value: _list(list.copy(value))),
    (tuple, lambda value: {"tuple": _items(tuple.__iter__(value))}),
    (int, int.__int__),
    (str, str.__str__),
    (float, float.__float__),
    (Fraction, lambda value: {"fraction": [int(value.numerator), int(value.denominator)]}),
    (dict, lambda value: _keyed("dict", map(list, dict.items(value)))),
    (set, lambda value: _keyed("set", set.__iter__(value))),
    (frozenset, lambda value: _keyed("frozenset", frozenset.__iter__(value))),
    (bytes, lambda value: {"bytes": bytes.hex(value)}),
    (bytearray, lambda value: {"bytes": bytearray.hex(value)}),
    (complex, lambda value: {"complex": [float(value.real), float(value.imag)]}),
]
_DECODERS: dict[str, Callable[[Any], Any]] = {
    "lines": lambda text: str.split(text, "\n"),
    "tuple": tuple,
    "value": lambda parts: values.put_together(parts[0], parts[1:]),
    "fraction": _fraction,
    "dict": dict,
    "set": set,
    "frozenset": frozenset,
    "bytes": bytes.fromhex,
    "complex": lambda parts: complex(*parts),
}
