"""One line of what `grader verify` finds."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Claim:
    text: str
    problems: list[str] = field(default_factory=list)  # the claim holds if there are none
    remarks: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # it does not hold, but grades are right
    is_checked: bool = True  # False if there was nothing to try it on
