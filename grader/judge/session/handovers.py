"""Where a test may hand its own values to an object that the student's code gave it.

In `abs(mean(xs) - 3) < 0.01`, an object's `-` would be handed the expected value. So an operation
with such a value goes to the student's side only if it goes there with the reference too.
"""

from collections.abc import Hashable
from dataclasses import dataclass, field

Handover = tuple[Hashable, ...]  # several ways to name one operation. Any that is allowed will do


@dataclass
class Handovers:
    allowed: frozenset[Hashable] | None = None  # None allows all, until the reference has been run
    asked: set[Handover] = field(default_factory=set)

    def allows(self, handover: Handover) -> bool:
        self.asked.add(handover)
        return self.allowed is None or not self.allowed.isdisjoint(handover)

    @property
    def names(self) -> frozenset[Hashable]:
        return frozenset(name for handover in self.asked for name in handover)

    def stayed_within(self, allowed: frozenset[Hashable]) -> bool:
        return not any(map(allowed.isdisjoint, self.asked))
