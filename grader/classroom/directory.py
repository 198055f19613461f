"""Who may use the site, and in which role."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from grader.course.settings import SiteSettings
from grader.lms.roster.member import ClassMember, folded
from grader.record.identities import Identity

OWNER = ""  # the holder who runs the site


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
    key: int = 0  # of a student
    identity: int = 0  # of staff whom an LMS has signed in

    @property
    def holder(self) -> str:
        """What a link or a session is issued to. It passes to nobody else with an address."""
        if self.identity:
            return f"lms #{self.identity}"
        return f"#{self.key} {self.address}" if self.key else self.address

    @property
    def is_staff(self) -> bool:
        return self.role >= Role.ASSISTANT

    @property
    def is_instructor(self) -> bool:
        return self.role == Role.INSTRUCTOR


def lms_staff(identity: Identity, site: SiteSettings) -> User:
    """One whom course.toml lists only as an assistant is no more than that."""
    user = identity.user
    lesser = {*map(folded, site.assistants)} - {"", *map(folded, site.instructors)}
    is_instructor = user.role == "instructor" and folded(user.email) not in lesser
    role = Role.INSTRUCTOR if is_instructor else Role.ASSISTANT
    return User(role, user.name or user.member.id, identity=identity.number)


class Directory:
    def __init__(
        self, site: SiteSettings, students: Sequence[ClassMember], staff: Sequence[Identity] = ()
    ) -> None:
        self.students = [User(Role.STUDENT, s.name or s.id, s.email, s.key) for s in students]
        self._by_holder = {user.holder: user for user in self.students}
        self._by_holder |= {user.holder: user for user in (lms_staff(s, site) for s in staff)}
        self._by_address: dict[str, list[User]] = defaultdict(list)
        self._by_login: dict[str, list[User]] = defaultdict(list)
        for user, student in zip(self.students, students, strict=True):
            self._by_address[folded(user.address)].append(user)
            for login in {folded(student.username), folded(student.student_id)}:
                self._by_login[login].append(user)
        self._names = Counter(folded(student.name) for student in students)
        owner = site.instructors[0].strip() if len(site.instructors) == 1 else "An instructor"
        self._by_holder[OWNER] = User(Role.INSTRUCTOR, owner)
        roles = {Role.ASSISTANT: site.assistants, Role.INSTRUCTOR: site.instructors}
        self._staff = {
            folded(name): User(role, name.strip(), name.strip())
            for role, names in roles.items()
            for name in names
        }

    def is_shared(self, name: str) -> bool:
        return bool(name) and self._names[folded(name)] > 1

    def holder(self, holder: str) -> User | None:
        """Whom a link or a session signs in. It ends when the person's address changes."""
        return self._by_holder.get(holder) or self.find(holder)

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
