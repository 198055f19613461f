"""Converting the files of earlier releases, once and in one transaction. Only this knows them.

Formats 1 to 3 of `grader.sqlite3` held one exercise, with its own copy of the class. Format 1 of
`term.sqlite3` held the accommodations and the site's own tables. Format 4 of both knew no LMS.
"""

import json
import zlib
from collections import defaultdict
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from grader.course.settings import templates_folder
from grader.judge.explain.causes import Clues, find_causes
from grader.lms.roster.member import ClassMember
from grader.lms.roster.people import recognise
from grader.lms.roster.roster import Roster
from grader.record.attempts import Attempt, Grade, Style
from grader.record.backups import checked_copy
from grader.record.database import Damaged, as_json
from grader.record.job_log import JobOutcome
from grader.record.queue import Task
from grader.record.record import Record
from grader.record.schema import DELIVERY_COLUMNS, FORMAT, IDENTITIES
from grader.record.term import Term
from grader.report.basis import report_facts
from grader.scores.result import Result
from grader.scores.rules import FIRST_WORK, Accommodation, Arrival, Change, Rules

Row = dict[str, Any]
_SAME_FACTS = (
    *("rules", "overrides", "flags", "dataset", "locate", "opening", "marks released"),
    *("cloned", "ignored", "inbox"),
)
_REPLACED = """UPDATE adjustments SET replaced_by = (
    SELECT min(later.number) FROM adjustments later
    WHERE later.person = adjustments.person AND later.number > adjustments.number
    AND json_extract(later.change, '$.kind') = json_extract(adjustments.change, '$.kind')
    AND strftime('%s', later.recorded) - strftime('%s', adjustments.undone) IN (0, 1))"""


def upgrade(term: Term, keep: bool = True, out: Path | None = None) -> None:
    """Also gives a new file its tables. `out` is where the file was, if this is a copy."""
    if keep and 0 < (found := term.value("PRAGMA user_version")) < FORMAT:
        checked_copy(term, term.path.with_suffix(f".format-{found}.sqlite3"))
    with term.transaction():
        if (found := term.value("PRAGMA user_version")) == FORMAT:  # another process was quicker
            return
        if found == 4:
            return _add_lms(term)
        old = _Old(term)
        term.make_tables()
        try:
            if found and term.is_lone:
                _upgrade_out(term, old, found, out or term.folder)
            elif found:
                _upgrade_term(term, old)
        except (msgspec.DecodeError, ValueError, KeyError, TypeError) as error:
            raise Damaged(term.path, f"a stored value cannot be read ({error})") from error
        for table in old.tables:
            term.execute(f"DROP TABLE old_{table}")
    for file in term.folder.glob(f"{term.path.stem}*.sqlite3"):
        file.chmod(0o600)


def _add_lms(term: Term) -> None:
    term.run_script(IDENTITIES)
    for column in DELIVERY_COLUMNS:
        term.execute(f"ALTER TABLE seats ADD COLUMN {column}")
    term.execute(f"PRAGMA user_version = {FORMAT}")


class _Old:
    """The tables of the earlier format, set aside."""

    def __init__(self, term: Term) -> None:
        self._term = term
        query = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
        self.tables = term.column(query)
        for table in self.tables:
            term.execute(f"ALTER TABLE {table} RENAME TO old_{table}")

    def rows(self, table: str, where: str = "1", *values: object) -> list[Row]:
        """Some tables were made only when they were first needed."""
        if table not in self.tables and table in ("mail", "arrivals"):
            return []
        names = [column[1] for column in self._term.execute(f"PRAGMA table_info(old_{table})")]
        rows = self._term.execute(
            f"SELECT * FROM old_{table} WHERE {where} ORDER BY rowid", *values
        )
        return [dict(zip(names, row, strict=True)) for row in rows]


def _upgrade_term(term: Term, old: _Old) -> None:
    for row in old.rows("facts"):
        term.facts.set(f"_{row['name']}", row["value"])
    term.execute("INSERT INTO tokens SELECT * FROM old_tokens")
    stopped = JobOutcome(False, ["An upgrade came before its end. Start it again."])
    insert = "INSERT INTO jobs SELECT id, job, recorded, CASE json_extract(job, '$.kind') WHEN "
    insert += "'mail' THEN outcome ELSE coalesce(outcome, ?) END FROM old_jobs"
    term.execute(insert, as_json(stopped))
    term.execute("INSERT INTO history (id, recorded, author, what) SELECT * FROM old_events")
    for row in old.rows("accommodations"):
        student = msgspec.convert(json.loads(row["accommodation"])["student"], ClassMember)
        [known] = recognise([student], term.people(None)).known
        person = known or term.save_person(_lasting(student), enrolled=False)
        granted = as_json(term.decoded(row["accommodation"], Accommodation))
        term.insert("accommodations", **row | {"person": person.key, "accommodation": granted})


def _upgrade_out(term: Term, old: _Old, found: int, out: Path) -> None:
    facts = {row["name"]: json.loads(row["value"]) for row in old.rows("facts")}
    if "blank" not in facts:  # it was never used
        return
    record = term.add_record(out.name)
    _copy_facts(record, facts, out)
    people = _copy_people(record, old, facts)
    _copy_attempts(record, old, people, facts.get("inbox"))
    for table in ("adjustments", *(("marking", "regrades") if found == 3 else ())):
        for row in old.rows(table):
            own = {"number": row.pop("id"), "person": people[row.pop("student")].key}
            own |= _for_work_so_far(record, own["person"], row) if table == "adjustments" else {}
            term.insert(table, **{"author": ""} | row | own, exercise=record.id)
    if found < 3:
        term.execute(_REPLACED)
    for row in old.rows("allowances") if found == 3 else ():
        if days := json.loads(row["allowance"]).get("days"):
            granted = Accommodation("From the term that this exercise was in", days)
            term.set_accommodation(people[row["student"]], granted, "")
    _copy_mail(record, old, people)


def _for_work_so_far(record: Record, person: int, row: Row) -> Row:
    """Points and times held for any work. They stay with what there is, but not with new work."""
    change = record.term.decoded(row["change"], Change)
    attempts = record.attempts.of(record.term.person(person))
    if change.kind not in ("points", "submitted") or change.is_grade:
        return {}
    works = tuple(dict.fromkeys(one.digest for one in attempts))
    first = (FIRST_WORK,) if change.kind == "submitted" else ()
    return {"change": as_json(replace(change, works=works or first))}


def _copy_facts(record: Record, facts: dict[str, Any], out: Path) -> None:
    term = record.term
    for name in facts.keys() & _SAME_FACTS:
        record.facts.set(name, facts[name])
    record.facts.set("_blank", facts["blank"])
    record.facts.set("_was upgraded", True)
    record.facts.set("_saved comments", facts.get("saved comments", []))
    term.facts.set("rules", Rules(timezone=record.rules.timezone, rosters=record.rules.rosters))
    term.facts.set("has class list", bool(record.rules.rosters))
    for holder in (record.facts, term.facts):
        holder.set("_seen", facts.get("course.toml", {}))
    for name, new, holder in (
        ("course", "course", record.facts),
        ("settings", "_settings", term.facts),
    ):
        whole, way = facts.get(name, ""), facts.get(f"{name} from here", "")
        is_beside = way and ((out / way).is_file() or (out / way / "solutions").is_dir())
        holder.set_path(new, out / way if is_beside else Path(whole) if whole else None)
    notices = [
        {"origin": facts.get("inbox", "") if " the inbox" in text else "", "message": text}
        for text in facts.get("notices", ())
    ]
    record.facts.set("notices", notices + facts.get("notices by origin", []))


def _copy_people(record: Record, old: _Old, facts: dict[str, Any]) -> dict[str, ClassMember]:
    term, people = record.term, {}
    scores = {row["student"]: row["score"] for row in old.rows("published")}
    for row in old.rows("students"):
        member = term.decoded(row["student"], ClassMember)
        is_listed_group = not (record.rules.groups or {"moodle", "gradescope"} & {*member.lms_ids})
        lasting = replace(_lasting(member), group=member.group if is_listed_group else "")
        people[row["id"]] = student = term.save_person(lasting, bool(row["enrolled"]))
        group = "" if is_listed_group else member.group
        record.set_seat(student, **{"table_group" if record.rules.groups else "lms_group": group})
        record.set_seat(student, lms_ids=member.lms_ids)
        record.set_seat(student, is_carried_over=row["id"] in facts.get("carried over", ()))
        record.set_attention(student, row["attention"])
        update = "UPDATE seats SET folder = ?, score = ? WHERE person = ?"
        term.execute(update, row["id"], scores.get(row["id"]), student.key)
    record.regroup()
    roster, others = Roster(record.students()), {}
    for entry, who in facts.get("matches", {}).items():
        if len(found := roster.holders(who) or roster.named(who)) == 1:
            record.set_seat(found[0], entries=(*record.seat(found[0]).entries, entry))
        else:
            others[entry] = who
    record.facts.set("matches", others)
    return people


def _lasting(member: ClassMember) -> ClassMember:
    return replace(member.lasting(), group="")


def _copy_attempts(
    record: Record, old: _Old, people: dict[str, ClassMember], inbox: str | None
) -> None:
    """An attempt had a row for each member of a group, and a live one a row in `arrivals` too."""
    term, log = record.term, record.attempts
    for digest in term.column("SELECT digest FROM old_submissions"):
        [row] = old.rows("submissions", "digest = ?", digest)
        term.insert("submissions", digest=digest, submission=zlib.compress(row["submission"], 1))
    made: dict[object, Attempt] = {}
    for row in old.rows("arrivals"):
        attempt = _arrived(row, people[row["student"]], inbox or "")
        files = zlib.compress(row["submission"], 1) if row["submission"] else b""
        same = (attempt.arrival.time, row["digest"], row["git_commit"] or row["source"])
        made[same] = log.add(attempt, files, row["signature"])
    counts = {row["id"]: row["attempt"] for row in old.rows("students")}
    shared: dict[str, list[tuple[Attempt, bool]]] = defaultdict(list)
    for row in old.rows("attempts"):
        attempt, source = (
            term.decoded(row["attempt"], Attempt),
            json.loads(row["attempt"]).get("source", ""),
        )
        time = attempt.arrival.time
        attempt = replace(attempt, place=source, order=time.timestamp() if time else 0)
        attempt = replace(attempt, state="refused" if attempt.refusal else "waiting")
        attempt = made.get((time, attempt.digest, source)) or log.find(attempt) or log.add(attempt)
        shared[row["student"]].append((attempt, counts[row["student"]] == row["id"]))
    for id, attempts in shared.items():
        for attempt, is_counting in attempts:
            is_live = attempt.way != "download"
            log.share(
                attempt,
                people[id],
                "active" if is_counting else "earlier" if is_live else "withdrawn",
            )
            if attempt.digest:
                grades = old.rows("grades", "student = ? AND digest = ?", id, attempt.digest)
                _copy_grade(record, attempt, next(iter(grades), None), is_counting)
        record.recount(people[id])


def _arrived(row: Row, by: ClassMember, inbox: str) -> Attempt:
    is_site = row["source"].startswith("receipt ")
    return Attempt(
        digest=row["digest"],
        refusal=row["refusal"],
        arrival=Arrival(
            datetime.fromtimestamp(row["time"], timezone.utc), None, bool(row["git_commit"])
        ),
        way="site" if is_site else "inbox",
        origin="" if is_site else inbox,
        place=row["source"].removeprefix("receipt "),
        commit=row["git_commit"],
        order=row["time"],
        by=by.key,
        state=row["outcome"],
        task=Task.HAND_IN if row["outcome"] == "waiting" else None,
    )


def _copy_grade(record: Record, attempt: Attempt, row: Row | None, is_counting: bool) -> None:
    term = record.term
    if row:
        result = _with_causes(term.decoded(row["result"], Result))
        record.attempts.save_grade(attempt, Grade("", term.decoded(row["style"], Style), result))
    if is_counting and (not row or row["status"] == "expired"):
        term.queue.add(attempt.id, Task.REGRADE)


def _with_causes(result: Result) -> Result:
    """The first release stored none."""
    if result.causes or all(check.status == "passed" for check in result.checks):
        return result
    mistakes = {
        diagnosis.explanation: [c.id for c in result.checks if diagnosis.explanation in c.diagnosis]
        for diagnosis in result.diagnoses
    }
    return replace(result, causes=find_causes(result, Clues(mistakes=mistakes)))


def _copy_mail(record: Record, old: _Old, people: dict[str, ClassMember]) -> None:
    """The first release did not log what a report was made from. If neither work nor an
    adjustment has come since, it is taken to be today's report."""
    term, latest = record.term, defaultdict[str, str](str)
    for row in old.rows("attempts") + old.rows("adjustments"):
        times = (latest[row["student"]], row["recorded"], row.get("undone") or "")
        latest[row["student"]] = max(time[:19].replace("T", " ") for time in times)
    by_address = {student.email: student for student in record.students()}
    templates = templates_folder(record.facts.path("course"), term.facts.path("_settings"))
    rows = old.rows("mail")
    last = {row["student"]: row["id"] for row in rows if row["digest"] and row["state"] != "failed"}
    for row in rows:
        id, number = row.pop("student"), row.pop("id")
        student = record.student(people[id].key) or by_address.get(row["address"]) or people[id]
        if not row.get("basis") and last.get(id) == number and latest[id] <= row["changed"]:
            row["basis"] = f"first:{report_facts(record.result(student), templates)}"
        own = {"exercise": record.id, "person": student.key, "about": f"{term.id} {number}"}
        term.insert("mail", **{"basis": ""} | row | own)
