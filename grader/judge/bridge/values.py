"""What each value becomes as it crosses the bridge, seen from the judge."""

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, Any

from grader.judge.bridge import libraries, standins
from grader.judge.bridge.lending import is_pure
from grader.judge.bridge.standins import Mirror, StudentModule, is_stand_in
from grader.sandbox.inside.crossing import CannotCross, Crossing
from grader.sandbox.inside.operations import protocols_of

if TYPE_CHECKING:
    from grader.judge.bridge.link import Link

_FEW, _REMEMBERED = 20, 5000


class Values(Crossing):
    def __init__(self, link: "Link", given: Collection[str]) -> None:
        # Without surroundings the two sides share no folder, and no path is to be translated.
        super().__init__(0, link.tests if link.around else "\0no folder", given)
        self._link, self._packages = link, link.session.packages
        self._modules: dict[int, tuple[StudentModule, Any]] = {}  # by id(): with its stand-in
        self._sent: dict[Any, Any] = {}
        self._by_name: set[int] = set()  # the id() of each value that was sent by its name

    @property
    def is_unpacking(self) -> bool:
        return bool(self._unpacking)

    def stands_for(self, module: StudentModule, stand_in: Any) -> None:
        self._modules[id(module)] = module, stand_in

    def has_stand_in(self, module: StudentModule) -> bool:
        return id(module) in self._modules

    def name_of(self, value: Any) -> tuple[str, str] | None:
        return libraries.shared_name(value, self.given | self._packages)

    def is_lent(self, value: Any) -> bool:
        return super().is_lent(value) and id(value) not in self._by_name

    def encode(self, value: Any) -> Any:
        found = self._modules.get(id(value))
        self._remember(value)
        return super().encode(found[1] if found else value)

    def decode(self, data: Any) -> Any:
        return self._as_sent(super().decode(data))

    def _items(self, items: Iterable[Any]) -> list[Any]:
        found = list(items)
        for item in found if len(found) <= _FEW else ():
            self._remember(item)
        return super()._items(found)

    def _decoded(self, items: list[Any]) -> list[Any]:
        found = super()._decoded(items)
        return [*map(self._as_sent, found)] if len(found) <= _FEW else found

    def _remember(self, value: Any) -> None:
        """A text or number that comes back is the very one that was sent, as `is` may ask."""
        if key := _key(value):
            if len(self._sent) > _REMEMBERED:
                self._sent.clear()
            self._sent[key] = value

    def _as_sent(self, value: Any) -> Any:
        return self._sent.get(_key(value), value)

    def describe(self, value: Any) -> Any:
        self._link.lines.can_repeat = False
        if name := self.name_of(value):
            self._by_name.add(id(value))
            return ["name", *name]
        if isinstance(value, type) and issubclass(value, BaseException):
            bases = [base for base in value.__bases__ if issubclass(base, BaseException)]
            return ["error class", value.__name__, [*map(self.encode, bases)]]
        if isinstance(value, BaseException):
            # The message of a failed `assert` in a callback would give the expected value away.
            is_verdict = isinstance(value, AssertionError) or not isinstance(value, Exception)
            arguments = () if is_verdict else value.args
            return ["error", self.encode(type(value)), self.encode(arguments)]
        if is_stand_in(value):
            raise CannotCross("It passes an object that the solution made in an earlier process.")
        self._link.require_lendable(value)
        return ["object", type(value).__name__, protocols_of(type(value)), is_pure(value)]

    def stand_in(self, description: Any) -> Any:
        match description:
            case ["class", [str(module), str(name)], list(bases), bool(by_identity), list(special)]:
                if found := libraries.real_class(module, name) or self.given_class(module, name):
                    return found
                bases = [base for base in map(self.decode, bases) if isinstance(base, type)]
                if name in ("KeyboardInterrupt", "GeneratorExit") and module == "builtins":
                    bases = [Exception]
                looks_like = libraries.disguise(module, name, self._packages)
                shape = standins.Shape(module[:200], name[:200], by_identity, special, looks_like)
                return standins.mirror(self._link, shape, bases, self.given)
            case ["hint", origin, parts]:
                return libraries.type_hint(self.decode(origin), self.decode(parts))
            case ["error", kind, arguments, str(text)]:
                return standins.error(self.decode(kind), self.decode(arguments), text)
            case ["object", kind, plain, member]:
                kind, plain = self.decode(kind), self.decode(plain)
                if isinstance(kind, Mirror):
                    return standins.instance(kind, plain)
                if member and kind.__module__ in self.given:
                    return kind.__members__[member]
                return self._odd_object(kind, plain)
        raise ValueError("not a description")

    def _odd_object(self, kind: type, plain: Any) -> Any:
        """An object of a class that the judge has too, but that does not cross by value."""
        is_a_table = kind.__module__.startswith(("numpy", "pandas"))  # and too large to be copied
        looks_like = kind if kind.__module__ in self.given or is_a_table else None
        shape = standins.Shape(
            kind.__module__, kind.__name__, False, protocols_of(kind), looks_like
        )
        bases = [] if plain is None else [type(plain)]
        return standins.instance(standins.mirror(self._link, shape, bases, ()), plain)


def _key(value: Any) -> Any:
    kind = type(value)
    if kind is str:
        return value if len(value) < 1000 else None
    is_small = kind is float or (kind is int and value.bit_length() < 200)
    if kind is tuple and len(value) <= _FEW:
        is_small = all(type(item) is not tuple and _key(item) for item in value)
    return (repr(value),) if is_small else None
