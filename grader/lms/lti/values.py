"""What an LMS tells of its course and its people, and what it is told of a grade."""

import json
import re
from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from msgspec import Struct

from grader.lms.roster.member import ClassMember, safe_id
from grader.scores.result import Points

# test: the made-up student of "Student View".  other: such as an observer or a designer.
LmsRole = Literal["student", "assistant", "instructor", "test", "other"]

_IN_COURSE = re.compile(
    r"(?:https?://purl\.imsglobal\.org/vocab/lis/v2/membership[#/]|urn:lti:role:ims/lis/)?"
    r"(\w+)(?:[#/](\w+))?"
)
_FULL_INSTRUCTORS = (None, "PrimaryInstructor", "SecondaryInstructor", "Lecturer")


def least_role(roles: Iterable[str]) -> LmsRole:
    """Only roles in the course count. Canvas also lists whatever someone is anywhere else."""
    roles = [role.strip() for role in roles]
    found = [match.groups() for role in roles if (match := _IN_COURSE.fullmatch(role))]
    if any(role.endswith("#TestUser") for role in roles):
        return "test"
    if any(main == "Learner" for main, _ in found):
        return "student"
    if any(
        main == "TeachingAssistant" or (main == "Instructor" and kind not in _FULL_INSTRUCTORS)
        for main, kind in found
    ):
        return "assistant"
    return "instructor" if any(main == "Instructor" for main, _ in found) else "other"


class LmsUser(Struct, frozen=True, omit_defaults=True):
    subject: str  # the LMS's id for them
    role: LmsRole
    name: str = ""
    email: str = ""
    student_id: str = ""
    username: str = ""

    @property
    def is_staff(self) -> bool:
        return self.role in ("assistant", "instructor")

    @property
    def member(self) -> ClassMember:
        """As a class list would have them."""
        id = self.student_id or self.username or self.email or f"lms-{self.subject}"
        return ClassMember(safe_id(id), self.name, self.email, self.username, self.student_id)


class LmsCourse(Struct, frozen=True, omit_defaults=True):
    issuer: str
    client_id: str
    deployment: str
    id: str
    title: str = ""
    members_url: str = ""  # each is empty if the LMS does not offer that service
    columns_url: str = ""
    scopes: tuple[str, ...] = ()  # what we may do with its gradebook

    @property
    def platform(self) -> str:
        """Subjects and course ids mean something only within this."""
        return json.dumps([self.issuer, self.client_id, self.deployment])

    def is_same(self, other: "LmsCourse") -> bool:
        return (self.platform, self.id) == (other.platform, other.id)


class Score(Struct, frozen=True, omit_defaults=True):
    points: Points
    most: Points
    submitted: datetime | None = None
    is_late: bool = False  # and it is left to the LMS to deduct for that
