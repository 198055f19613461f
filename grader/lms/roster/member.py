"""One member of a class, and the forms in which ids and names are compared."""

import hashlib
import re
import unicodedata
from datetime import datetime
from difflib import SequenceMatcher

from msgspec import Struct
from msgspec.structs import replace

from grader.base.files import DEVICE
from grader.scores.result import Person

_UNSAFE = re.compile(r'[<>:"/\\|?*]|^[. ]|[. ]$')


class ClassMember(Struct, frozen=True, omit_defaults=True):
    id: str  # unique in the class ignoring case, and safe as a folder name
    name: str = ""
    email: str = ""
    username: str = ""
    student_id: str = ""
    lms_ids: dict[str, str] = {}  # by system: canvas, moodle, blackboard, brightspace, github
    other_names: tuple[str, ...] = ()  # as further rosters have them
    submitted_at: datetime | None = None  # from Moodle's worksheet; naive if no zone was given
    time_doubt: str = ""  # why the worksheet's time could not be read
    sections: tuple[str, ...] = ()
    group: str = ""  # those who share it hand in together
    key: int = 0  # ours, which stays when all the rest changes. 0 until they are in a record

    @property
    def person(self) -> Person:
        return Person(self.id, self.name, self.email)

    @property
    def label(self) -> str:
        """The student as a message names them, told apart from any namesake."""
        known = dict.fromkeys(filter(None, [self.id, self.username or self.email]))
        return f"{self.name} ({', '.join(known)})" if self.name else self.id

    def lasting(self) -> "ClassMember":
        """Without what holds for one assignment only: Moodle's number, and its time."""
        lms_ids = {system: id for system, id in self.lms_ids.items() if system != "moodle"}
        return replace(self, lms_ids=lms_ids, submitted_at=None, time_doubt="")

    def identifiers(self) -> dict[str, str]:
        """Everything that tells this student from others, by kind."""
        own = {"student_id": self.student_id, "username": self.username, "email": self.email}
        return {kind: value for kind, value in (own | self.lms_ids).items() if value}


def folded(text: str) -> str:
    """`text` without differences of case or Unicode form."""
    return unicodedata.normalize("NFC", text.strip().casefold())


def loose(identifier: str) -> str:
    """An id as it compares after a spreadsheet has dropped its leading zeros."""
    key = folded(identifier)
    return (key.lstrip("0") or "0") if key.isdigit() else key


def letters_only(text: str) -> str:
    """Only the letters and digits of `text`, without accents or case."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text.casefold())))


def words(text: str) -> list[str]:
    return [word for part in re.split(r"[\s,_]+", text) if (word := letters_only(part))]


def name_keys(student: ClassMember) -> set[str]:
    """The student's names, squashed, with the family name last or first."""
    names = [words(name)[:12] for name in (student.name, *student.other_names)]
    return {"".join(name[cut:] + name[:cut]) for name in names for cut in range(len(name))}


def has_another_name(student: ClassMember, name: str) -> bool:
    """Whether `name` is clearly not the student's. One with a few garbled letters still is."""
    keys, letters = name_keys(student), letters_only(name)
    return bool(keys and letters) and not any(
        key in letters or SequenceMatcher(None, key, letters).ratio() >= 0.75 for key in keys
    )


def kind_of(identifier: str) -> str:
    """The field of `Student` that a text of unstated meaning looks like."""
    if "@" in identifier:
        return "email"
    if " " in identifier:
        return "name"
    return "student_id" if identifier.isdigit() else "username"


def safe_id(text: str) -> str:
    """`text` as a folder name for any system. A changed id gains a hash, to stay its own."""
    text = unicodedata.normalize("NFC", text)
    safe = _UNSAFE.sub("_", "".join(c if c.isprintable() else "_" for c in text))
    safe = safe.encode("utf-8")[:100].decode("utf-8", "ignore")
    if DEVICE.match(safe):
        safe = f"_{safe}"
    if safe and safe == text:
        return safe
    return f"{safe}-{hashlib.sha256(text.encode('utf-8', 'replace')).hexdigest()[:6]}"
