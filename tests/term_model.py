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
    bonus: dict = field(default_factory=dict)  # by the work that it belongs to, or None
    picked: tuple = ()  # the work that staff chose, and then all that there was to choose from
    extension: int = 0
    mark: int | None = None
    mark_from: int | None = None  # the download with which a partner's mark came
    marked: Work | None = None  # what the mark was last given for
    group: str = ""


@dataclass
class Model:
    dues: dict
    listed: dict = field(default_factory=dict)  # by person in the class: their id and address
    seats: dict = field(default_factory=dict)
    best: set = field(default_factory=set)  # the exercises where the best attempt counts
    closed: set = field(default_factory=set)

    def copy(self):
        return copy.deepcopy(self)

    def seat(self, exercise, person):
        return self.seats.setdefault((exercise, person), Seat())

    def counting(self, exercise, person):
        seat = self.seat(exercise, person)
        picked = seat.picked if seat.picked and seat.picked[0] in seat.work else ()
        newest_first = sorted(seat.work, key=lambda work: work.time)[::-1]
        running = []
        for work in [w for w in newest_first if w not in picked] + list(picked[:1]):
            running.append(work)
            if exercise not in self.best and not self._days_late(exercise, person, work):
                break

        def worth(work):
            spent = min(self._days_late(exercise, person, work), self._slip_days(exercise, person))
            mark = 2 if exercise == MARKED else 0
            return self._score(exercise, person, work, mark), 0 if mark else -spent

        return max(running, key=worth, default=None)

    def can_hand_in(self, exercise, person, now):
        extension = self.seat(exercise, person).extension
        is_extended = extension and now <= self.dues[exercise] + extension * DAY
        return exercise not in self.closed or bool(is_extended)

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
            if self.counting(exercise, member) == work:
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
            theirs = [self.counting(MARKED, p) for p in self.partners(MARKED, person)]
            if not self.seat(MARKED, person).work and any(theirs):
                self.seat(MARKED, person).work.append(next(filter(None, theirs)))
                self._share_mark(MARKED, person, None)

    def mark(self, person, points):
        work = self.counting(MARKED, person)
        for member in (person, *self.partners(MARKED, person)):
            seat = self.seat(MARKED, member)
            if self.counting(MARKED, member) == work and (seat.mark, seat.marked) != (points, work):
                seat.mark, seat.marked, seat.mark_from = points, work, None

    def score(self, exercise, person):
        """The score, or the word for why there is none."""
        seat = self.seat(exercise, person)
        if not seat.work:
            return seat.bonus.get(None) or "missing"
        if exercise == MARKED and seat.mark is None:
            return "pending"
        return float(self._score(exercise, person, self.counting(exercise, person), seat.mark or 0))

    def _score(self, exercise, person, work, mark):
        days = max(self._days_late(exercise, person, work) - self._slip_days(exercise, person), 0)
        bonus = self.seat(exercise, person).bonus
        return (
            (work.points + mark) * (1 - Fraction(days, 10))
            + bonus.get(None, 0)
            + bonus.get(work, 0)
        )

    def _slip_days(self, exercise, person):
        earlier = self.counting(MARKED, person) if exercise != MARKED else None
        return SLIP_DAYS - (
            min(self._days_late(MARKED, person, earlier), SLIP_DAYS) if earlier else 0
        )

    def _days_late(self, exercise, person, work):
        late = work.time - self.dues[exercise]
        return max(math.ceil(late / DAY) - self.seat(exercise, person).extension, 0)

    def _share_mark(self, exercise, person, download):
        own = self.seat(exercise, person)
        for partner in self.partners(exercise, person):
            seat, work = self.seat(exercise, partner), self.counting(exercise, partner)
            if (
                own.mark is None
                and seat.mark is not None
                and work == self.counting(exercise, person)
            ):
                own.marked = seat.marked
                own.mark, own.mark_from = seat.mark, download
