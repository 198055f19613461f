"""Students' logins on the robot's machine."""

import sys

from grader.lms.roster.member import ClassMember


def account(student: ClassMember) -> int | None:
    """The student's user id on this machine, if their username or id is a login here."""
    if sys.platform != "win32":
        import pwd

        for login in filter(None, (student.username, student.username.lower(), student.id)):
            try:
                return pwd.getpwnam(login).pw_uid or None
            except (KeyError, ValueError):
                continue
    return None
