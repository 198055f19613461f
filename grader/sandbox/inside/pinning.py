"""Making chance repeat itself, so that the same files get the same score."""

import builtins
import itertools
import linecache
import random
import weakref
from typing import Any

_SCRAMBLE = 0x9E3779B97F4A7C15  # so that a set's order is fixed, but is not the order of arrival


def pin_seeds() -> None:
    """Have `random.seed()` and `Random()` take their seeds from a fixed series."""
    real, seeds = random.Random.seed, itertools.count(1_000_003)

    def seed(self: random.Random, a: Any = None, version: int = 2) -> None:
        real(self, next(seeds) if a is None else a, version)

    shared = vars(random)["_inst"]
    setattr(random.Random, "seed", seed)  # noqa: B010 - mypy refuses the plain form
    vars(random)["seed"] = shared.seed


def pin_hashes(folder: str) -> None:
    """Give objects of the classes in `folder` a hash that does not depend on their address."""
    build, numbers = builtins.__build_class__, itertools.count(1)
    known: dict[int, tuple[int, object]] = {}  # by id: the hash, and what removes it again

    def __hash__(self: object) -> int:
        if (key := id(self)) not in known:
            forget = weakref.ref(self, lambda _: known.pop(key, None))
            known[key] = (next(numbers) * _SCRAMBLE >> 40) % 2**31, forget
        return known[key][0]

    def build_class(body: Any, name: str, /, *bases: Any, **options: Any) -> Any:
        made, code = build(body, name, *bases, **options), body.__code__
        if (
            code.co_filename.startswith(folder)
            and getattr(made, "__hash__", None) is object.__hash__
            and made.__weakrefoffset__
            # A decorator such as `dataclass` would take ours for the class's own.
            and "@" not in linecache.getline(code.co_filename, code.co_firstlineno)
        ):
            type.__setattr__(made, "__hash__", __hash__)
        return made

    builtins.__build_class__ = build_class
