"""A change that can move grades is worked out, shown, and only then made. It can be taken back.

It is made in a transaction, which is rolled back unless the change has been agreed to. So the
preview comes from the code that makes the change. Triggers note each cell's old value, which is
how the history takes it back.

A command asks first, for example, if an id now stands beside another name, or if most of those who
have handed in would leave the class.
"""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from grader.base.errors import UserError
from grader.classroom.publishing import ScoreChange, score_text
from grader.lms.roster.member import ClassMember
from grader.record.term import Term
from grader.text import one_line

_MOST_LINES = 25  # of each kind, in a terminal
_Seat = tuple[int, int]  # exercise and person


@dataclass(frozen=True)
class Asker:
    """Who asks for a change, and how much of it they have agreed to."""

    name: str = ""
    says_yes: bool = False  # to any question
    # On the site nothing is made unseen. This is the fingerprint of the account that was shown.
    seen: str | None = None


@dataclass
class Account:
    """Who is affected by a change, and how."""

    what: str
    lines: list[str] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)  # where work would move or be lost
    notes: list[str] = field(default_factory=list)  # about the files, and no part of the change
    warnings: list[str] = field(default_factory=list)
    undoes: int | None = None  # the number of an earlier change
    is_undone_in_history: bool = True
    scores: list[ScoreChange] = field(default_factory=list)  # only while it is not made

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(ascii((self.lines, self.questions)).encode("ascii")).hexdigest()[:16]

    @property
    def affects_anyone(self) -> bool:
        return bool(self.lines or self.questions or self.scores)

    def summary(self) -> list[str]:
        return shortened([*self.lines, *map(str, self.scores)])


class NotMade(UserError):
    """The change waits for a yes. Nothing of it has been stored."""

    def __init__(self, account: Account) -> None:
        self.account = account
        lines = ["Nothing was changed yet. This would happen:", *account.summary()]
        lines += ["Is this right?", *shortened(account.questions)]
        super().__init__("\n".join(lines))


class _Stop(Exception):
    pass


@contextmanager
def change(term: Term, asker: Asker, what: str) -> Iterator[Account]:
    """What the block stores is kept if the asker agrees to its account. Else raises `NotMade`."""
    account, after = Account(what), dict[_Seat, tuple[ClassMember, str]]()
    try:
        with term.transaction():
            stale = _stale_seats(term)
            with term.history.following() as journal:
                yield account
                term.settle()
            if not _agrees(asker, account):
                touched = {seat for seat, n in _stale_seats(term).items() if stale.get(seat) != n}
                after = _scores(term, touched)
                raise _Stop
            if journal or account.undoes:
                details = account.lines + account.questions
                term.history.add(asker.name, account.what, details, journal, account.undoes)
    except _Stop:
        names = {record.id: record.name for record in term.records(None)}
        for seat, (_, before) in _scores(term, set(after)).items():
            if before != after[seat][1]:
                account.scores.append(
                    ScoreChange(names[seat[0]], after[seat][0], before, after[seat][1])
                )
        raise NotMade(account) from None


def shortened(lines: list[str]) -> list[str]:
    more = [f"... and {len(lines) - _MOST_LINES:,} more."] if lines[_MOST_LINES:] else []
    return [f"  {one_line(line)}" for line in lines[:_MOST_LINES] + more]


def _agrees(asker: Asker, account: Account) -> bool:
    if asker.seen is not None:
        return asker.seen == account.fingerprint
    return asker.says_yes or not account.questions


def _stale_seats(term: Term) -> dict[_Seat, int]:
    return {(r.id, key): n for r in term.records() for key, n in r.stale_seats().items()}


def _scores(term: Term, seats: set[_Seat]) -> dict[_Seat, tuple[ClassMember, str]]:
    return {
        (record.id, student.key): (student, score_text(record.result(student, summary=True)))
        for record in term.records()
        for student in record.students()
        if (record.id, student.key) in seats
    }
