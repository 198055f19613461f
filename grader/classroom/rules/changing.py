"""Changing the rules, the class list or the groups, by a flag, a form or an edit of the file."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from grader.base.errors import UserError
from grader.classroom.changes import Account, Asker, NotMade, change, shortened
from grader.classroom.class_list import NO_ROSTER
from grader.classroom.publishing import published_scores, score_changes
from grader.classroom.rules.editing import edit_settings
from grader.classroom.rules.in_force import RulesRequest, files_stamp, put_in_force
from grader.classroom.rules.new_term import NewTermCheck
from grader.classroom.rules.sources import settings_of, settings_path
from grader.classroom.rules.writing_back import write_back
from grader.course.settings import FILE, Settings
from grader.record.opening import record_in
from grader.record.record import Record
from grader.record.term import Term

log = logging.getLogger(__name__)

FOLLOWED = "Followed course.toml and the class list."


def change_rules(term: Term, request: RulesRequest, asker: Asker, what: str = FOLLOWED) -> Account:
    """For the term as a whole, or for an exercise that it has."""
    with change(term, asker, what) as account:
        put_in_force(term, request, account)
    account.notes += write_back(term)
    return account


@contextmanager
def changing_exercise(
    term: Term, request: RulesRequest, asker: Asker, what: str, same_term: bool = False
) -> Iterator[tuple[Record, Account]]:
    """Put the rules in force, for an exercise that may be new. The block may change more."""
    assert request.out
    known = record_in(term, request.out.resolve())
    for name in () if known else ("index.html", "grades.csv", "students"):
        if (request.out / name).exists() and not (request.out / ".term.json").exists():
            raise UserError(
                f"{request.out / name} would be replaced. Choose an empty --out folder."
            )
    with change(term, asker, what) as account:
        check = NewTermCheck(known)
        record = put_in_force(term, request, account)
        assert record
        yield record, account
        account.warnings += check.flag_carried_over(record, same_term)
    account.notes += write_back(term)


def follow_edits(term: Term, course: Path | None) -> None:
    """Before a term's grades go out, so that they are by the rules that its files show."""
    if term.is_lone or not (settings := settings_of(term, course)).path:
        return
    if term.facts.get("_files followed", list[int], []) != files_stamp(term):
        before = published_scores(term)
        try:
            account = change_rules(term, RulesRequest(course=course), Asker("the files"))
        except NotMade as question:
            fix = (
                "If so, run `grader batch` or `grader open` with --yes. If not, correct the files."
            )
            raise UserError(f"{question}\n{fix}") from None
        changes = shortened([*map(str, score_changes(term, before))])
        for line in account.summary() + changes + account.warnings:
            log.warning("Following %s and the class list: %s", FILE, line.strip())
    for record in (one for one in term.records() if one.rules.late != settings.late):
        log.warning(
            "%s keeps an earlier late policy. `grader regrade %s` applies that of %s.",
            *(record.name, record.out, FILE),
        )


def require_class(record: Record) -> None:
    if not record.students():
        raise UserError(NO_ROSTER)


def edit_file(
    term: Term,
    values: Mapping[str, object],
    asker: Asker,
    what: str,
    under: Sequence[str] = (),
    request: RulesRequest | None = None,
) -> Account:
    """Set keys of course.toml that no flag has, and put them in force. Raises `NotMade`."""
    before, accounts = term.history.latest(1), []

    def put(settings: Settings) -> None:
        wanted = replace(request or RulesRequest(reads_class_list=False), settings=settings)
        with change(term, asker, what) as account:
            put_in_force(term, wanted, account)
        accounts.append(account)

    edit_settings(settings_file(term), values, under, put)
    if term.history.latest(1) == before:  # it moved no rule, as with the site's title
        term.history.add(asker.name, what)
    accounts[0].notes += write_back(term)
    return accounts[0]


def settings_file(term: Term) -> Path:
    """It need not exist yet."""
    return settings_path(term) or term.folder / FILE
