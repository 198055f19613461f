"""What a class's download holds, once every entry has been accounted for."""

from dataclasses import dataclass
from datetime import datetime

from grader.base.errors import UserError
from grader.intake.upload import Entry, gather
from grader.lms.roster.member import ClassMember


@dataclass(frozen=True)
class StudentUpload:
    """The latest work that one student has in a download."""

    student: ClassMember
    entries: tuple[str, ...]  # their names in the download
    files: tuple[Entry, ...]  # under the names that the student gave them
    submitted_at: datetime | None = None  # with its zone
    marked_late: bool | None = None  # Canvas's marker, which comes without a time
    attention: str = ""  # why the instructor has to look, although the work can be graded
    time_doubt: str = ""  # why a time is lacking that this LMS gives; matters with a due date
    serial: int = 0  # rises with each upload, where the LMS gives that in place of a time
    key: str = ""  # what would go before the = of --match
    is_for_group: bool = False  # the entry names the student's group, and no one member
    earlier: tuple["StudentUpload", ...] = ()  # their other attempts in it, the oldest first

    def load(self) -> dict[str, bytes]:
        """Read the files, while the download is open. Raises Refused."""
        return gather(self.files)


@dataclass(frozen=True)
class Absent:
    """A student with nothing to grade: missing, unless there is a reason for attention."""

    student: ClassMember
    attention: str = ""


@dataclass(frozen=True)
class Unmatched:
    """Work that is not known to be any one student's."""

    key: str  # what goes before the = of --match
    entries: tuple[str, ...]
    candidates: tuple[ClassMember, ...]
    message: str  # the cause, the candidates and how to settle it


@dataclass(frozen=True)
class Ignored:
    entry: str
    reason: str


@dataclass(frozen=True)
class Download:
    format: str  # "Canvas", "Moodle", "Blackboard", "Git clones", "plain folder" and so on
    uploads: tuple[StudentUpload, ...]
    absent: tuple[Absent, ...]
    unmatched: tuple[Unmatched, ...]
    ignored: tuple[Ignored, ...]
    warnings: tuple[str, ...] = ()
    lacks_zone: bool = False  # there are times, left out because no zone was given

    def require_times(self) -> None:
        """Call this when there is a due date: it refuses to go on without the times' zone."""
        if self.lacks_zone:
            raise UserError(
                f"{self.format} gives times of submission without a time zone. Name the zone that "
                "it shows you times in, such as --timezone America/Los_Angeles."
            )
