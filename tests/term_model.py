"""The rules of a term, written a second time and as simply as can be. It imports no grader."""

import copy
import math
from dataclasses import dataclass, field
from fractions import Fraction

DAY = 86_400
SLIP_DAYS = 2
MARKED = "shapes"  # the exercise that has a rubric and groups. It is due first


@dataclass(frozen=True)
class Work:
    name: str  # written into its file
    points: int
    time: float
    download: int | None = None


@dataclass
class Seat:
    work: list = field(default_factory=list)  # in the order in which it became theirs
    bonus: int = 0
    extension: int = 0
    mark: int | None = None
    mark_from: int | None = None  # the download with which a partner's mark came
    group: str = ""

    @property
    def counting(self):
        return max(reversed(self.work), key=lambda work: work.time, default=None)


@dataclass
class Model:
    dues: dict
    listed: dict = field(default_factory=dict)  # by person in the class: their id and address
    seats: dict = field(default_factory=dict)

    def copy(self):
        return copy.deepcopy(self)

    def seat(self, exercise, person):
        return self.seats.setdefault((exercise, person), Seat())

    def partners(self, exercise, person):
        """The others of their group, in order of id."""
        group = self.seat(exercise, person).group if person in self.listed else ""
        others = (p for p in sorted(self.listed, key=self.listed.get) if p != person)
        return [p for p in others if group and self.seat(exercise, p).group == group]

    def hand_in(self, exercise, person, work):
        members = [person, *self.partners(exercise, person)]
        for member in members:
            self.seat(exercise, member).work.append(work)
        for member in members:
            if self.seat(exercise, member).counting == work:
                self._share_mark(exercise, member, work.download)
        return members

    def set_groups(self, groups):
        moved = [p for p in self.listed if self.seat(MARKED, p).group != groups.get(p, "")]
        for exercise, person in list(self.seats):
            if exercise == MARKED:
                self.seat(MARKED, person).group = groups.get(person, "")
        self.join_groups(moved)

    def join_groups(self, people):
        for person in sorted(people, key=self.listed.get):
            theirs = [self.seat(MARKED, p).counting for p in self.partners(MARKED, person)]
            if not self.seat(MARKED, person).work and any(theirs):
                self.seat(MARKED, person).work.append(next(filter(None, theirs)))
                self._share_mark(MARKED, person, None)

    def mark(self, person, points):
        work = self.seat(MARKED, person).counting
        for member in (person, *self.partners(MARKED, person)):
            if (seat := self.seat(MARKED, member)).counting == work and seat.mark != points:
                seat.mark, seat.mark_from = points, None

    def score(self, exercise, person):
        """The score, or the word for why there is none."""
        seat = self.seat(exercise, person)
        if not seat.work:
            return seat.bonus or "missing"
        if exercise == MARKED and seat.mark is None:
            return "pending"
        spent = min(self._days_late(MARKED, person), SLIP_DAYS) if exercise != MARKED else 0
        days = max(self._days_late(exercise, person) - (SLIP_DAYS - spent), 0)
        points = seat.counting.points + (seat.mark or 0)
        return float(points * (1 - Fraction(days, 10)) + seat.bonus)

    def _days_late(self, exercise, person):
        seat = self.seat(exercise, person)
        late = seat.counting.time - self.dues[exercise] if seat.work else 0
        return max(math.ceil(late / DAY) - seat.extension, 0)

    def _share_mark(self, exercise, person, download):
        own = self.seat(exercise, person)
        for seat in (self.seat(exercise, p) for p in self.partners(exercise, person)):
            if own.mark is None and seat.counting == own.counting and seat.mark is not None:
                own.mark, own.mark_from = seat.mark, download
