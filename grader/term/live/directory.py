"""Who may use the site, and in which role."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum

from grader.course.settings import SiteSettings
from grader.lms.roster.member import ClassMember, folded
from grader.lms.roster.people import People
from grader.term.live.exercises import LiveExercise

OWNER = ""  # stands for the address of whoever runs the site


class Role(IntEnum):
    VISITOR = 0
    STUDENT = 1
    ASSISTANT = 2
    INSTRUCTOR = 3


@dataclass(frozen=True)
class User:
    role: Role
    name: str = ""
    address: str = ""
    classes: dict[str, ClassMember] = field(default_factory=dict)  # a student, by name of OUT

    @property
    def is_staff(self) -> bool:
        return self.role >= Role.ASSISTANT

    @property
    def is_instructor(self) -> bool:
        return self.role == Role.INSTRUCTOR


class Directory:
    def __init__(
        self,
        site: SiteSettings,
        roster: Sequence[ClassMember],
        exercises: Iterable[LiveExercise],
        owner: str,
    ) -> None:
        """Where lists disagree on a student's address, the term's `roster` counts."""
        people = People()
        classes: dict[int, dict[str, ClassMember]] = defaultdict(dict)
        addresses: dict[int, str] = {}
        for name, students in [*((one.name, one.students) for one in exercises), (None, roster)]:
            numbers = people.add(students)
            for student in students:
                number = numbers[student.id]
                addresses[number] = student.email or addresses.get(number, "")
                if name:
                    classes[number][name] = student
        self.students = [
            User(Role.STUDENT, student.name or student.id, addresses[number], classes[number])
            for number, student in enumerate(people.students)
        ]
        self._by_address: dict[str, list[User]] = defaultdict(list)
        self._by_login: dict[str, list[User]] = defaultdict(list)
        for user, student in zip(self.students, people.students, strict=True):
            self._by_address[folded(user.address)].append(user)
            self._by_login[folded(student.username)].append(user)
            if folded(student.student_id) != folded(student.username):
                self._by_login[folded(student.student_id)].append(user)
        self._owner = User(Role.INSTRUCTOR, owner)
        roles = {Role.ASSISTANT: site.assistants, Role.INSTRUCTOR: site.instructors}
        self._staff = {
            folded(name): User(role, name.strip(), name.strip())
            for role, names in roles.items()
            for name in names
        }

    def holder(self, address: str) -> User | None:
        """Whom a link or session that was issued to `address` signs in."""
        return self._owner if address == OWNER else self.find(address)

    def find(self, key: str, logins_too: bool = False) -> User | None:
        """The one person with this address, or else this username or student id."""
        if not (key := folded(key)):
            return None
        found = self._by_address.get(key) or (logins_too and self._by_login.get(key)) or []
        return self._staff.get(key) or (found[0] if len(found) == 1 else None)

    @property
    def without_own_address(self) -> list[User]:
        """The students who cannot be mailed a link: they have no address, or share one."""
        return [user for user in self.students if not self.find(user.address)]
