"""Giving each member of a group the group's work."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import msgspec

from grader.lms.download.download import StudentUpload
from grader.lms.download.formats import Submitter
from grader.lms.roster.groups import Groups
from grader.lms.roster.member import ClassMember, loose
from grader.lms.roster.roster import Roster
from grader.text import listed

Fingerprint = Callable[[StudentUpload], object]  # equal for uploads that hold the same work


def group_named(submitter: Submitter, told: str | None, groups: Groups, roster: Roster) -> str:
    """The group after which an entry is named, or which --match has `told`. Else empty."""
    if told is not None:
        return "" if roster.holders(told) else groups.named(told)
    if submitter.system == "gradescope" or roster.named(submitter.name):
        return ""
    if submitter.system == "canvas" and roster.with_lms_id("canvas", submitter.key):
        return ""  # the id is a member's, and surer than the name
    for name in (*submitter.guesses, submitter.name, submitter.name.partition(" - ")[0]):
        if not submitter.system and roster.holders(name):
            return ""
        if group := groups.named(name):
            return group
    return ""


def share(
    uploads: Iterable[StudentUpload], groups: Groups, fingerprint: Fingerprint
) -> Iterator[StudentUpload]:
    """One upload for each student who handed in, or whose group did."""
    by_group = defaultdict(list)
    for upload in uploads:
        if group := groups.of(upload.student) or upload.student.group:
            by_group[group].append(upload)
        else:
            yield upload
    for group, handed_in in by_group.items():
        own = {loose(u.student.id): u for u in handed_in if not u.is_for_group}
        members = {loose(member.id): member for member in groups.members.get(group, ())}
        members |= {id: upload.student for id, upload in own.items()}
        common, concern = min(handed_in, key=_order), ""
        if any(fingerprint(other) != fingerprint(common) for other in handed_in if other != common):
            common = max(handed_in, key=_order)
            concern = (
                f"The group {group} has handed in different work: "
                f"{listed(u.entries[0].partition('/')[0] for u in handed_in)}. Set aside what "
                f"should not count, with --match ENTRY=ignore."
            )
        for id, member in members.items():
            upload = own.get(id, common) if concern else common
            attention = f"{upload.attention} {concern}".strip()
            yield replace(upload, student=in_group(member, group), attention=attention)


def in_group(student: ClassMember, group: str) -> ClassMember:
    return msgspec.structs.replace(student, group=group)


def _order(upload: StudentUpload) -> tuple[float, bool, int]:
    time = upload.submitted_at.timestamp() if upload.submitted_at else 0
    return time, bool(upload.marked_late), upload.serial
