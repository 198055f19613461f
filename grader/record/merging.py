"""Making the lone OUTs in a folder part of its term. Their own records are kept beside them."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from msgspec.structs import replace

from grader.base.errors import UserError
from grader.base.files import replace_file
from grader.lms.roster.member import ClassMember
from grader.lms.roster.people import completed, recognise, with_free_id
from grader.record.backups import back_up, backups_of, check_pages, check_values, checked_copy
from grader.record.database import Damaged, Database
from grader.record.ledger import ledger_of
from grader.record.locks import sole_owner
from grader.record.opening import lone_outs_in, opened, write_label
from grader.record.record import Record
from grader.record.schema import FORMAT, LONE_FILE
from grader.record.term import Term
from grader.record.upgrading import upgrade
from grader.scores.rules import Rules

KEPT = "grader.kept.sqlite3"
_LOGS = ("attempts", "shares", "grades", "seats", "adjustments", "marking", "regrades", "mail")


def take_in_lone_outs(term: Term) -> None:
    """If this is killed, the next call goes on with it."""
    if not lone_outs_in(term.folder):
        return
    with sole_owner(term.folder, "merging", wait=-1):
        outs = lone_outs_in(term.folder)
        with ExitStack() as stack:
            for out in outs:
                for doing in ("watching", "grading", "mailing"):
                    stack.enter_context(sole_owner(out, doing))
            new = [out for out in outs if not _is_merged(term, out)]
            lone = [(stack.enter_context(_upgraded_copy(out)), out.name) for out in new]
            found = [(record, name) for copy, name in lone for record in copy.records(None)]
            with term.transaction():
                for record, name in sorted(found, key=lambda one: one[0].rules.order(one[1])):
                    _merge(term, record, name)
            back_up(term)
            for out in outs:
                _retire(term, out)


def _is_merged(term: Term, out: Path) -> bool:
    if not (record := term.record_named(out.name)):
        return False
    if record.facts.get("_merging", bool, False):
        return True
    raise UserError(
        f"{out} has a record of its own, but the term has an exercise of that name too. Give "
        f"the folder another name, or move its {LONE_FILE} away."
    )


@contextmanager
def _upgraded_copy(out: Path) -> Iterator[Term]:
    path = out / LONE_FILE
    with tempfile.TemporaryDirectory(prefix=".", dir=out) as scratch:
        with closing(Database(path)) as old:
            if (found := check_pages(old)) == 0 and (out / "grades.csv").exists():
                raise Damaged(path, "the file has been emptied")
            with opened(path) if found == FORMAT else closing(old) as source:
                checked_copy(source, Path(scratch, LONE_FILE))
        with closing(Term(Path(scratch, LONE_FILE))) as copy:
            copy.path = path  # what it remembers of other files is relative to that
            upgrade(copy, keep=False, out=out)
            check_values(copy)
            yield copy


def _retire(term: Term, out: Path) -> None:
    path, record = out / LONE_FILE, term.record_named(out.name)
    if record:
        write_label(record)
    for file in (*backups_of(path), ledger_of(path)):
        file.unlink(missing_ok=True)
    path.chmod(0o600)
    replace_file(path, out / KEPT)
    if record:
        record.facts.set("_merging", False)


def _merge(term: Term, source: Record, name: str) -> None:
    lone, others = source.term, term.records(None)
    before = {student.key for student in term.people()}
    keys = _merge_people(term, lone)
    record = term.add_record(name)
    for fact, value in lone.execute("SELECT name, value FROM facts WHERE exercise = ?", source.id):
        term.insert("facts", exercise=record.id, name=fact, value=value)
    record.facts.set_path("course", source.facts.path("course"))
    record.facts.set("_merging", True)
    record.facts.set("_has own policy", True)
    _copy_logs(record, lone, keys)
    record.set_removed(source.is_removed)
    for past in lone.accommodations():
        student = term.person(keys[past.student.key])
        if not past.ended and all(p.student.key != student.key for p in term.accommodations()):
            term.set_accommodation(student, past.accommodation, past.author)
    for row in lone.execute("SELECT recorded, author, what, details FROM history ORDER BY id"):
        term.insert(
            "history", **dict(zip(("recorded", "author", "what", "details"), row, strict=True))
        )
    now = {student.key for student in term.people()}
    _leave_out(record, now - {keys[student.key] for student in source.students()})
    for other in others:
        _leave_out(other, now - before)
    _merge_rules(term, lone, is_first=not others)
    term.score_changed()


def _merge_people(term: Term, lone: Term) -> dict[int, int]:
    """Their keys in the term, by those in the OUT. The later exercise's details count."""
    keys, enrolled = {}, {student.key: student for student in term.people()}
    present, theirs = {student.key for student in lone.people()}, lone.people(None)
    is_read = bool(term.facts.get("_class list", str, ""))  # then the term's list is the newer
    for new, known in zip(theirs, recognise(theirs, term.people(None)).known, strict=True):
        is_in = new.key in present or bool(known and known.key in enrolled)
        member = replace(new, key=0)
        if known:
            is_newer = new.key in present and not is_read and bool(new.identifiers())
            newer, older = (new, known) if is_newer else (known, new)
            member = replace(completed(newer, older), key=known.key)
            _follow_address(term, known, member)
        if is_in:
            enrolled.pop(member.key, None)
            member = with_free_id(member, enrolled.values())
        member = term.save_person(member, is_in)
        enrolled |= {member.key: member} if is_in else {}
        keys[new.key] = member.key
    return keys


def _follow_address(term: Term, old: ClassMember, new: ClassMember) -> None:
    """Becoming a term is no reason to send a report again."""
    if old.email != new.email:
        update = "UPDATE mail SET detail = 'sent to ' || address, address = ? "
        update += "WHERE person = ? AND address = ? AND state IN ('sent', 'unknown')"
        term.execute(update, new.email, old.key, old.email)


def _copy_logs(record: Record, lone: Term, keys: dict[int, int]) -> None:
    term = record.term
    for digest in lone.column("SELECT digest FROM submissions"):
        files = lone.value("SELECT submission FROM submissions WHERE digest = ?", digest)
        term.execute("INSERT OR IGNORE INTO submissions VALUES (?, ?)", digest, files)
    attempts: dict[int, int] = {}
    for table in _LOGS:
        names = [column[1] for column in lone.execute(f"PRAGMA table_info({table})")]
        for values in lone.execute(f"SELECT * FROM {table} ORDER BY rowid"):
            row = dict(zip(names, values, strict=True))
            id = row.pop("id", 0)
            row |= (
                {"exercise": record.id, "person": keys.get(row["person"])}
                if "person" in row
                else {}
            )
            if "attempt" in row and table != "attempts":
                row["attempt"] = attempts.get(row["attempt"])
            if table == "seats":
                delete = "DELETE FROM seats WHERE exercise = ? AND person = ?"
                term.execute(delete, record.id, row["person"])
            if table == "mail" and term.value("SELECT 1 FROM mail WHERE about = ?", row["about"]):
                row["about"] += f" {record.id}"  # one OUT is a copy of another
            new = term.insert(table, **row)
            attempts |= {id: new} if table == "attempts" else {}
    for key, new in keys.items():
        _follow_address(term, replace(lone.person(key), key=new), term.person(new))


def _leave_out(record: Record, keys: set[int]) -> None:
    """Work that has been graded must not become missing for those who were not in its class."""
    is_open = record.facts.get("opening", dict[str, object], {}).get("state") == "open"
    if record.rules.rosters and not is_open and record.with_work():
        for key in keys:
            update = "UPDATE seats SET left_out = 1 WHERE exercise = ? AND person = ?"
            record.term.execute(update, record.id, key)


def _merge_rules(term: Term, lone: Term, is_first: bool) -> None:
    """Where the OUTs had different rosters, the class stays as it is until one is named."""
    ours, theirs = (one.facts.get("rules", Rules, Rules()) for one in (term, lone))
    if lone.facts.get("has class list", bool, False):
        term.facts.set("has class list", True)
    is_read = term.facts.get("_class list", str, "")
    if (settings := lone.facts.path("_settings")) and not (
        is_read and term.facts.path("_settings")
    ):
        term.facts.set_path("_settings", settings)
    if is_first and ours == Rules():
        term.facts.set("rules", theirs)
        term.facts.set("_seen", lone.facts.get("_seen", Rules, Rules()))
    elif ours.rosters != theirs.rosters and not is_read:
        term.facts.set("rules", replace(ours, rosters=()))
        term.facts.set("_seen", replace(term.facts.get("_seen", Rules, Rules()), rosters=()))
