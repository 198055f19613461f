"""Making an inbox: for each student a folder and a bare repository that no classmate can open."""

import os
import shutil
import struct
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from grader.base.errors import UserError
from grader.base.files import write_tree
from grader.classroom.class_list import NO_ROSTER
from grader.course import Course
from grader.course.settings import load_settings
from grader.intake import inbox as layout
from grader.lms.roster.member import safe_id
from grader.lms.roster.roster import Roster, read_rosters
from grader.service.inbox.accounts import account

# Set here, these win over a student's own settings, which could switch the hook off.
_CONFIG = b"""\
[core]
\trepositoryformatversion = 0
\tbare = true
\thooksPath = hooks
[receive]
\tmaxInputSize = 50m
"""


@dataclass(frozen=True)
class NewInbox:
    students: int
    warnings: tuple[str, ...]  # about the rosters
    without_login: list[str]  # the folders of students who have no login on this machine
    closed_parent: Path | None  # a folder above the inbox that students cannot pass through


def make_inbox(
    inbox: Path, exercise: str, course: Path | None, rosters: Sequence[str] | None
) -> NewInbox:
    """Set up the inbox for the class in `rosters`, or else in the rosters of course.toml."""
    name = Course.open(course).exercise(exercise).name
    if not (rosters := rosters or load_settings(course).rosters):
        raise UserError(NO_ROSTER)
    roster = read_rosters(map(Path, rosters))
    without = [folder.name for folder, has_login in set_up(inbox, name, roster) if not has_login]
    closed = next((folder for folder in inbox.parents if not folder.stat().st_mode & 0o011), None)
    return NewInbox(len(roster.students), roster.warnings, without, closed)


def set_up(inbox: Path, exercise: str, roster: Roster) -> Iterator[tuple[Path, bool]]:
    """Yield each student's folder and whether they have a login. Nothing handed in changes."""
    inbox.mkdir(parents=True, exist_ok=True)
    layout.require_inbox(inbox, exercise)
    inbox.chmod(0o755)
    layout.write_label(inbox, exercise)
    robot = inbox.stat().st_uid
    existing = {s.id: path for path in sorted(inbox.iterdir()) if (s := roster.find(path.name))}
    for student in roster.students:
        name = safe_id(student.username or student.id)
        folder = inbox / (name if roster.find(name) == student else student.id)
        if not folder.exists():
            folder = existing.get(student.id, folder)
        repository = inbox / f"{folder.name}.git"
        if folder.is_symlink() or repository.is_symlink():
            raise UserError(f"{folder} or its repository is a link. Remove it and run this again.")
        folder.mkdir(mode=0o700, exist_ok=True)
        folder.chmod(0o700)
        if not repository.exists():
            _make_repository(repository)
        uid = account(student)
        if uid is not None:
            _share(folder, uid, robot)
            info = repository.stat()
            # Only while it is still ours alone: later it may hold the student's links.
            if info.st_uid == os.geteuid() != uid and not info.st_mode & 0o077:
                for path in [*sorted(repository.rglob("*"), reverse=True), repository]:
                    _share(path, uid, robot)
        yield folder, uid is not None


def _make_repository(path: Path) -> None:
    draft = path.with_name(f".{path.name}")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(mode=0o700)
    for name in ("objects", "refs/heads", "refs/tags", layout.PUSHES):
        (draft / name).mkdir(parents=True)
    files = {
        "HEAD": b"ref: refs/heads/main\n",
        "config": _CONFIG,
        # The zip holds the files as they were committed, whatever .gitattributes says.
        "info/attributes": b"* -export-ignore -export-subst -text -filter -ident\n",
        "hooks/pre-receive": Path(__file__).with_name("pre-receive.sh").read_bytes(),
    }
    write_tree(draft, files)
    (draft / "hooks/pre-receive").chmod(0o700)
    draft.rename(path)


def _share(path: Path, student: int, robot: int) -> None:
    """Open `path` to these two users alone. Root gives it away; anyone else needs an ACL."""
    rights = 7 if path.stat().st_mode & 0o100 else 6
    path.chmod(rights << 6)
    if os.geteuid() == 0:
        os.chown(path, student, -1)
    users = sorted({student, robot} - {0})
    if users == [path.stat().st_uid]:
        return
    try:
        if sys.platform != "linux":
            raise OSError(0, "they need Linux")
        os.setxattr(path, "system.posix_acl_access", _acl(users, rights))
        if path.is_dir():
            os.setxattr(path, "system.posix_acl_default", _acl(users, rights))
    except OSError as error:
        raise UserError(
            f"Cannot set an access control list on {path}: {error.strerror}. Put the inbox on a "
            "file system that has POSIX ACLs, or let root own the inbox and run the robot."
        ) from error


def _acl(users: list[int], rights: int) -> bytes:
    """An ACL as Linux stores it, since `setfacl` is often not installed."""
    owner, user, group, mask, others, nobody = 0x01, 0x02, 0x04, 0x10, 0x20, 0xFFFFFFFF
    entries = [(owner, rights, nobody), *((user, rights, uid) for uid in users)]
    entries += [(group, 0, nobody), (mask, rights, nobody), (others, 0, nobody)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in entries)
