"""Which system wrote a roster, and what each of its columns means."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from grader.base.errors import UserError
from grader.lms.roster.member import letters_only
from grader.lms.roster.table import Table

# Titles by field, squashed, the best first.
_TITLES = {
    "student_id": "sisuserid orgdefinedid studentid studentidnumber studentidno studentnumber "
    "studentno studentnum studentnr sisid idnumber idno sid emplid universityid campusid uin "
    "matriculationnumber matrikelnummer matricula numeroetudiant id",
    "username": "username sisloginid loginid login loginname netid userlogin userid user "
    "benutzername nomdutilisateur nombredeusuario usuario",
    "email": "email emailaddress emailaddr studentemail studentemailaddress mail emailadresse "
    "courriel adressedecourriel correo correoelectronico direcciondecorreo",
    "name": "fullname studentname name student displayname sortablename vollstandigername "
    "nomcomplet nombrecompleto nom nombre",
    "first": "firstname givenname givennames forename first fname vorname prenom",
    "last": "lastname surname familyname last lname nachname apellido apellidos",
    "github": "githubusername githublogin githubuser github",
    "identifier": "identifier",
}
_SYNONYMS = {field: titles.split() for field, titles in _TITLES.items()}
_FIELDS = {title: field for field, titles in _SYNONYMS.items() for title in titles}
GROUP_TITLES = [
    "groupname",
    "group",
    "teamname",
    "team",
    "groupcode",
    "pair",
    "gruppe",
    "groupe",
    "grupo",
    "equipe",
]
_SECTION_TITLES = ["section", "sections", "sectionname", "labsection"]
_NAMES = {"name", "first", "last"}
_SOMEONE_ELSE = re.compile("advis|parent|guardian|instructor|teacher|tutor|partner|emergency")

ADDRESS = re.compile(r"[^\s@<>,;]+@[^\s@<>,;]+")
PARTICIPANT = re.compile(r"\D+(\d+)")
CANVAS_COLUMN = re.compile(r"(?P<title>.+) \((?P<id>\d+)\)")
BLACKBOARD_COLUMN = re.compile(r"(?P<title>.+?) *(\[(?P<about>[^\[]*)\])? *\|(?P<id>\d+)")
BRIGHTSPACE_COLUMN = re.compile(r"(?P<title>.+) Points Grade *(<(?P<about>.*)>)?", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    system: str  # "Canvas", "Moodle", "Blackboard", "Brightspace", or empty for any other roster
    fields: dict[str, int]  # the column of each
    warnings: tuple[str, ...] = ()

    @property
    def is_github_classroom(self) -> bool:
        """There, `identifier` is the instructor's word, and `name` is what a student chose."""
        return not self.system and {"identifier", "github"} <= self.fields.keys()


def header_score(cells: Sequence[str]) -> int:
    fields = {_FIELDS[title] for title in map(letters_only, cells) if title in _FIELDS}
    if _moodle_times(cells):
        fields.add("submitted")
    return len(fields) + (2 if fields - _NAMES else 0)


def find_layout(table: Table) -> Layout:
    titles = [letters_only(cell) for cell in table.header.cells]
    fields = {}
    for field, synonyms in _SYNONYMS.items():
        if title := next((title for title in synonyms if title in titles), None):
            fields[field] = titles.index(title)
    system = _system(table, titles)
    if system == "Canvas":
        fields["canvas"] = titles.index("id")
        if fields["student_id"] == fields["canvas"]:
            del fields["student_id"]
    elif system == "Moodle":
        own = _participant_column(table, titles) or 0
        fields = {field: i for field, i in fields.items() if i != own} | {"moodle": own}
        if times := _moodle_times(table.header.cells):
            fields["submitted"] = times[0]
    elif system == "Blackboard" and "username" in fields:
        fields["blackboard"] = fields["username"]
    could_be_half = "name" in fields and titles[fields["name"]] in ("name", "nom", "nombre")
    if could_be_half and len(fields.keys() & {"first", "last"}) == 1:  # "Name" beside "Vorname"
        fields["last" if "first" in fields else "first"] = fields.pop("name")

    warnings = []
    if "email" not in fields and (index := _address_column(table, fields)) is not None:
        fields["email"] = index
        if system != "Moodle":
            title = table.header.cells[index]
            warnings.append(f"{table.path}: the column {title!r} was taken for the addresses.")
        elif index > 1:
            fields.setdefault("name", 1)
    _require_clear(table, titles, fields)
    # Only Moodle's column says that students hand in together. Another may mean a tutor's group.
    for field, known in (
        ("section", _SECTION_TITLES),
        ("group", GROUP_TITLES * (system == "Moodle")),
    ):
        if title := next((title for title in known if title in titles), None):
            fields[field] = titles.index(title)
    return Layout(system, fields, tuple(warnings))


def field_of(title: str) -> str:
    """What a column with this title holds of a student. Empty if that is not known."""
    return _FIELDS.get(letters_only(title), "")


def no_header(path: object) -> UserError:
    return UserError(
        f"{path} has no header row with a column that tells students apart. "
        'Give it one titled "Student ID", "Username" or "Email".'
    )


def _system(table: Table, titles: list[str]) -> str:
    cells = table.header.cells
    if "id" in titles and (
        {"sisloginid", "sisuserid"} & set(titles)
        or ("section" in titles and any(map(CANVAS_COLUMN.fullmatch, cells)))
    ):
        return "Canvas"
    if {"endoflineindicator", "orgdefinedid"} & set(titles):
        return "Brightspace"
    if any(map(BLACKBOARD_COLUMN.fullmatch, cells)):
        return "Blackboard"
    return "Moodle" if _participant_column(table, titles) is not None else ""


def _participant_column(table: Table, titles: list[str]) -> int | None:
    """Where a Moodle worksheet has "Participant 880301", in any language."""
    index = titles.index("identifier") if "identifier" in titles else 0
    cells = table.column(index)
    numbered = [cell for cell in cells if PARTICIPANT.fullmatch(cell)]
    if len(numbered) * 2 <= len(cells):
        return None
    could_be = titles[index] in ("id", "identifier") or titles[index] not in _FIELDS
    translated = could_be and _moodle_times(table.header.cells)
    return index if translated or numbered[0].casefold().startswith("participant") else None


def _moodle_times(cells: Sequence[str]) -> tuple[int, int] | None:
    """Where "Last modified (submission)" and "Last modified (grade)" are, in any language."""
    seen: dict[str, int] = {}
    for index, cell in enumerate(cells):
        if found := re.fullmatch(r"(\D+?) ?[(（]\D+[)）]", cell):
            if found[1] in seen:
                first = seen[found[1]]
                return (index, first) if "submission" in cell.casefold() else (first, index)
            seen[found[1]] = index
    return None


def _address_column(table: Table, fields: dict[str, int]) -> int | None:
    """The one column of addresses, under a title that is not known."""
    found = [
        index
        for index, title in enumerate(table.header.cells)
        if index not in fields.values() and not _SOMEONE_ELSE.search(title.casefold())
        if (cells := table.column(index)) and all(map(ADDRESS.fullmatch, cells))
        if len(set(cells)) * 2 > len(table.rows)
    ]
    if len(found) > 1:
        titles = " and ".join(repr(table.header.cells[index]) for index in found)
        raise table.error(table.header, f'{titles} hold addresses. Title the right one "Email".')
    return found[0] if found else None


def _require_clear(table: Table, titles: list[str], fields: dict[str, int]) -> None:
    if not fields.keys() - _NAMES:
        raise no_header(table.path)
    for index in fields.values():
        for other, title in enumerate(titles):
            if title == titles[index] and table.column(other) != table.column(index):
                message = f"two columns are titled {table.header.cells[index]!r}. Rename one."
                raise table.error(table.header, message)
