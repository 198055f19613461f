"""Giving a record what its ledger has and it lacks, as after a restore."""

from msgspec.structs import replace

from grader.lms.roster.member import ClassMember
from grader.lms.roster.people import recognise
from grader.record.ledger import HandIn, Mailing, Passback, Recovered
from grader.record.mail_log import RECOVERED
from grader.record.queue import Task
from grader.record.record import Record
from grader.record.term import Term


def catch_up(term: Term, everything: bool = False) -> Recovered:
    """With `everything`, look through the whole ledger and not only its end."""
    done = Recovered()
    if not (everything or term.ledger.is_ahead):
        return done
    with term.transaction():
        term.ledger.is_replaying = True
        try:
            _replay(term, everything, done)
        finally:
            term.ledger.is_replaying = False
        if everything or done.unplaced:
            term.facts.set("_unplaced", bool(done.unplaced))
    return done


def _replay(term: Term, everything: bool, done: Recovered) -> None:
    records = {record.name: record for record in term.records(None)}
    people: dict[tuple[int, str], ClassMember] = {}
    mailings: dict[str, tuple[Record, ClassMember, Mailing]] = {}
    for line in term.ledger.unseen(everything):
        record = term.record_named(line.out) if term.is_lone else records.get(line.out)
        if record is None:
            done.unplaced += [line] if isinstance(line.what, HandIn) else []
            continue
        if (known := (line.student.key, line.student.id)) not in people:
            people[known] = _person(term, line.student)
        student = people[known]
        if isinstance(line.what, Mailing):
            mailings[line.what.about] = record, student, line.what
        elif isinstance(line.what, Passback):
            record.deliveries.note_sent(student.key, line.what.time)
        elif not record.attempts.find(line.what.attempt):
            attempt = replace(line.what.attempt, by=student.key, state="waiting", task=Task.HAND_IN)
            record.attempts.add(attempt, line.what.files, line.what.signature)
            done.hand_ins.append(student)
    for about, (record, student, mailing) in mailings.items():
        if term.value("SELECT state FROM mail WHERE about = ?", about) != mailing.state:
            record.mail.mark(record.mail.add(student, mailing), mailing.state, RECOVERED)
            done.emails += mailing.state in ("sent", "unknown")


def _person(term: Term, student: ClassMember) -> ClassMember:
    """One who joined after the backup is kept until the class list is read again."""
    is_known = term.value("SELECT 1 FROM people WHERE key = ?", student.key)
    if is_known and (holder := term.person(student.key)) == replace(student, group=holder.group):
        return holder
    [known] = recognise([student], term.people(None)).known
    return known or term.save_person(replace(student, key=0, group=""), enrolled=False)
