"""Following students from one exercise to the next, whichever ids each class list gave them."""

from collections import Counter
from collections.abc import Sequence

from grader.lms.roster.member import ClassMember, folded, loose, name_keys

_Key = tuple[str, str]
_OWN_NUMBERS = ("canvas", "brightspace", "github")  # they mean nothing in another system


class People:
    """Gives each person a number."""

    def __init__(self) -> None:
        self.students: list[ClassMember] = []  # by number, as the latest list has them
        self._numbers: dict[_Key, int] = {}

    def add(self, students: Sequence[ClassMember]) -> dict[str, int]:
        """Add one class list, and return each student's number by id. No two get the same."""
        keys = {student.id: _keys(student) for student in students}
        holders = Counter(key for own in keys.values() for key in own)
        keys = {id: [key for key in own if holders[key] == 1] for id, own in keys.items()}
        numbers: dict[str, int] = {}
        taken: set[int] = set()
        for depth in (1, None):  # first those whose id is exactly as it was
            for student in (student for student in students if student.id not in numbers):
                for key in keys[student.id][:depth]:
                    number = self._numbers.get(key)
                    if number is not None and number not in taken:
                        if (
                            key[0] == "name"
                            and _has_ids(student)
                            and _has_ids(self.students[number])
                        ):
                            continue  # namesakes
                        numbers[student.id] = number
                        taken.add(number)
                        break
        for student in students:
            number = numbers.setdefault(student.id, len(self.students))
            if number == len(self.students):
                self.students.append(student)
            elif _has_ids(student) or not _has_ids(self.students[number]):
                self.students[number] = student
            self._numbers |= dict.fromkeys(keys[student.id], number)
        return numbers


def _has_ids(student: ClassMember) -> bool:
    """Moodle numbers its participants anew for each assignment, so that is no lasting id."""
    return bool(student.identifiers().keys() - {"moodle"})


def _keys(student: ClassMember) -> list[_Key]:
    known = {kind: id for kind, id in student.identifiers().items() if kind != "moodle"}
    keys = [(kind if kind in _OWN_NUMBERS else "", loose(id)) for kind, id in known.items()]
    if student.id != student.lms_ids.get("moodle"):
        keys = [("id", folded(student.id)), *keys, *([] if known else [("", loose(student.id))])]
    return list(dict.fromkeys([*keys, *(("name", key) for key in sorted(name_keys(student))[:1])]))
