"""Storing a download that has been read: its people, their work, and what could not be matched."""

import zlib
from collections.abc import Mapping

import msgspec

from grader.classroom.changes import Account
from grader.classroom.class_list import add_people, ask_about, has_class_list
from grader.classroom.downloads.notices import Notice, notices, save_notices
from grader.classroom.downloads.reading import Incoming, place_of, with_time_doubt
from grader.classroom.groups import regroup, share_marks
from grader.course.exercise import Exercise
from grader.intake.submission import Submission
from grader.lms.download.download import StudentUpload
from grader.lms.download.reading import IGNORE, MAY_BE_UNMATCHED, RECEIPT, SET_ASIDE
from grader.lms.roster.member import ClassMember, folded
from grader.lms.roster.roster import Roster
from grader.record.attempts import Attempt
from grader.record.counting import contenders
from grader.record.record import Record
from grader.text import listed, plural, printable


class Taking:
    """Use it once, within a `change`."""

    def __init__(
        self, record: Record, exercise: Exercise, incoming: Incoming, account: Account
    ) -> None:
        self._record, self._exercise, self._account = record, exercise, account
        self._incoming, self._download = incoming, incoming.download
        self._class = record.students()
        self._before = {s.key: record.attempts.counting(s) for s in record.term.people(None)}
        self._people: dict[str, ClassMember] = {}  # by their id in the download

    def take_in(self, matches: Mapping[str, str], replaces_others: bool) -> None:
        """`matches` are the new ones."""
        record = self._record
        on_last_worksheet = {
            key for key, seat in record.seats().items() if "moodle" in seat.lms_ids
        }
        self._enrol()
        if replaces_others:
            save_notices(record, [])
        self._add_earlier_attempts()
        given = {
            self._people[upload.student.id].key: self._store(upload, attempt)
            for upload, attempt in zip(self._download.uploads, self._incoming.attempts, strict=True)
        }
        owners = {attempt.place: key for key, attempt in given.items()}
        unmatched = {place_of(entry.entries) for entry in self._download.unmatched}
        for student in record.term.people(None):
            self._share(student, given.get(student.key), owners, unmatched, replaces_others)
        self._remember(matches)
        regroup(record, self._class, self._account)
        for student in record.students():
            old, now = self._before.get(student.key), record.attempts.counting(student)
            if student.group and student.key in given and (old and old.id) != (now and now.id):
                share_marks(record, student)
        self._update_notices(given)
        self._tell(given, matches)
        if not has_class_list(record.term):
            self._drop_those_without_work(on_last_worksheet)

    def _enrol(self) -> None:
        record, download = self._record, self._download
        members = [*self._incoming.on_worksheet, *(one.student for one in download.absent)]
        named = {m.id: m for m in (*members, *(upload.student for upload in download.uploads))}
        ask_about(record.term, self._incoming.doubts, self._account)
        people = add_people(record.term, list(named.values()), self._account)
        self._people = dict(zip(named, people, strict=True))
        present = {upload.student.id for upload in download.uploads}
        for id, person in self._people.items():
            seat, member = record.seat(person), named[id]
            if id in present or "moodle" in member.lms_ids:
                group = member.group if member.group not in (seat.table_group, person.group) else ""
                record.set_seat(person, lms_ids=member.lms_ids, lms_group=group)
                record.take_in(person)
        record.regroup()

    def _add_earlier_attempts(self) -> None:
        record, incoming = self._record, self._incoming
        keeps_grades = record.facts.get("_was upgraded", bool, False)
        for upload, latest, earlier in zip(
            self._download.uploads, incoming.attempts, incoming.earlier, strict=True
        ):
            student = self._people[upload.student.id]
            before = self._before.get(student.key)
            if not (keeps_grades and before and before.digest == latest.digest):
                for attempt in (one for one in earlier if one.digest):
                    record.attempts.share(self._store(upload, attempt), student)

    def _store(self, upload: StudentUpload, attempt: Attempt) -> Attempt:
        record, student = self._record, self._people[upload.student.id]
        files = (self._incoming.files / attempt.digest).read_bytes() if attempt.digest else b""
        if files and upload.submitted_at and upload.student.submitted_at:
            new = msgspec.msgpack.decode(zlib.decompress(files), type=Submission)
            attempt = with_time_doubt(record, self._exercise, student, upload, attempt, new)
        if known := record.attempts.find(attempt):
            return known
        same = [one for one in record.attempts.of(student) if one.digest == attempt.digest]
        attempt = record.attempts.add(attempt, files)
        graded = [one for one in same if one.state == "graded" and not one.task]
        if graded and (grade := record.attempts.grade(graded[-1])):
            record.attempts.save_grade(attempt, grade)
        return attempt

    def _share(
        self,
        student: ClassMember,
        new: Attempt | None,
        owners: Mapping[str, int],
        unmatched: set[str],
        replaces_others: bool,
    ) -> None:
        """Work from elsewhere stays, so that late work can come in a download of its own."""
        record, log = self._record, self._record.attempts
        for old in log.of(student):
            if old.way != "download" or (new and old.id == new.id):
                continue
            if (
                old.place in owners
                and not (new and new.place == old.place)
                and self._is_elses(old, student, owners)
            ):
                log.share(old, student, "void")
            elif (
                (replaces_others and old.origin != self._incoming.origin)
                or (old.origin == self._incoming.origin and not self._came_before(old, new))
                or (old.place in unmatched and not new)
            ):
                log.share(old, student, "withdrawn")
        if new:
            log.share(new, student)
        record.recount(student)

    def _came_before(self, old: Attempt, new: Attempt | None) -> bool:
        """Such an attempt stays, so that late work cannot lower a score."""
        aside = {printable(one.entry) for one in self._download.ignored if one.reason == SET_ASIDE}
        if not new or old.arrival.doubt or aside & {*old.place.split("\n")}:
            return False
        return 0 < old.order < new.order

    def _is_elses(self, old: Attempt, student: ClassMember, owners: Mapping[str, int]) -> bool:
        """Whether this very work has gone to another now. Tell of that, and act on it."""
        record, owner = self._record, self._record.term.person(owners[old.place])
        if not any((a.place, a.digest) == (old.place, old.digest) for a in self._incoming.attempts):
            return False
        was_in_class = any(one.key == student.key for one in self._class)
        if not was_in_class and not student.identifiers() and not self._before.get(owner.key):
            record.move(student, owner)  # it was the same student, known only by an entry's name
        elif was_in_class and not self._is_in_group(student) and not record.seat(student).lms_group:
            entry = old.place.partition("\n")[0].partition("/")[0]
            moved = f"{entry} has been the work of {student.label}, and goes to {owner.label}."
            if self._is_in_group(owner):
                lost = f"{student.label} is not in the group that handed in {entry}, and loses it."
                self._account.questions.append(lost)
            elif has_class_list(record.term):
                self._account.questions.append(moved)
            else:
                record.move(student, owner)
                self._account.lines.append(moved)
        return True

    def _is_in_group(self, student: ClassMember) -> bool:
        return any(one.key == student.key and one.group for one in self._class)

    def _remember(self, matches: Mapping[str, str]) -> None:
        """A match is kept with the person, so that it follows them."""
        if not matches:
            return
        record, roster = self._record, Roster(self._record.term.people())
        others = record.facts.get("matches", dict[str, str], {})
        for student in record.term.people(None):
            kept = tuple(entry for entry in record.seat(student).entries if entry not in matches)
            record.set_seat(student, entries=kept)
        for entry, who in matches.items():
            found = [] if who.casefold() == IGNORE else roster.holders(who) or roster.named(who)
            if len(found) == 1:
                record.set_seat(found[0], entries=(*record.seat(found[0]).entries, entry))
                self._account.lines.append(f"{entry} is the work of {found[0].label}.")
                others.pop(entry, None)
            else:
                others[entry] = who
                is_aside = who.casefold() == IGNORE
                self._account.lines.append(
                    f"{entry} is set aside." if is_aside else f"{entry} is the work of {who}."
                )
        record.facts.set("matches", others)

    def _update_notices(self, given: Mapping[int, Attempt]) -> None:
        """Store this download's notices. Another download's stay until they are dealt with."""
        record, download, origin = self._record, self._download, self._incoming.origin
        present = {self._people[upload.student.id].id for upload in download.uploads}
        matches = record.facts.get("matches", dict[str, str], {})
        dealt_with = {folded(key) for key, who in matches.items() if who.casefold() == IGNORE}
        dealt_with |= {folded(entry.key) for entry in download.uploads + download.unmatched}
        kept = [
            notice
            for notice in notices(record)
            if notice.origin not in ("", origin)
            and folded(notice.key) not in dealt_with
            and not (notice.candidates and present.issuperset(notice.candidates))
        ]
        new = [
            Notice(
                origin,
                printable(one.message),
                one.key,
                tuple(self._people[s.id].id for s in one.candidates),
            )
            for one in download.unmatched
        ]
        save_notices(record, kept + new)
        in_doubt = {id for notice in kept for id in notice.candidates}
        flags = [(upload.student, upload.attention) for upload in download.uploads]
        for member, attention in flags + [(one.student, one.attention) for one in download.absent]:
            student = self._people[member.id]
            counts = record.attempts.counting(student)
            is_elsewhere = counts and counts.origin != origin
            may_clear = not is_elsewhere or record.attention(student).startswith(MAY_BE_UNMATCHED)
            if attention and not (is_elsewhere and student.key in given):
                record.set_attention(student, attention)
            elif may_clear and (student.key in given or student.id not in in_doubt):
                record.set_attention(student, "")
        ignored: dict[str, list[str]] = {}
        read = {e for some in self._incoming.earlier for one in some for e in one.place.split("\n")}
        for item in (item for item in download.ignored if printable(item.entry) not in read):
            ignored.setdefault(printable(item.reason), []).append(printable(item.entry))
        if record.facts.set("ignored", ignored):
            record.overview_changed()
        for why, names in ignored.items():
            what = plural(len(names), "file") if why == RECEIPT else listed(names, 3)
            self._account.notes.append(f"Left out ({why}): {what}.")

    def _tell(self, given: Mapping[int, Attempt], matches: Mapping[str, str]) -> None:
        record, account = self._record, self._account
        roster = Roster(record.students())
        chosen = {
            s.key for who in matches.values() for s in roster.holders(who) or roster.named(who)
        }
        first, replaced, outdated, elsewhere = 0, [], [], 0
        for student in roster.students:
            old, now = self._before.get(student.key), record.attempts.counting(student)
            new = given.get(student.key)
            if (
                new
                and now
                and now.id != new.id
                and new.id not in [a.id for a in contenders(record, student)]
            ):
                outdated.append(student.label)
            elsewhere += bool(student.key not in given and now)
            if not (old and old.digest):
                first += bool(now and now.digest)
            elif now is None or now.digest != old.digest:
                what = "is replaced" if now and now.digest else "no longer counts"
                account.lines.append(f"{student.label}: their earlier work {what}.")
                is_from_elsewhere = now and now.origin != old.origin
                if student.key in chosen or (now and now.refusal and is_from_elsewhere):
                    account.questions.append(
                        f"{student.label} has other work, which would no longer count."
                    )
                elif now and (is_from_elsewhere or now.arrival.time != old.arrival.time):
                    replaced.append(student.label)
        if first and self._class:
            account.lines.append(f"First work comes in for {plural(first, 'student')}.")
        if elsewhere:
            account.notes.append(
                f"Work from elsewhere still counts for {plural(elsewhere, 'student')}."
            )
        if outdated:
            account.notes.append(f"Later work from elsewhere still counts for: {listed(outdated)}.")
        if replaced:
            account.warnings.append(
                f"This download replaces the earlier work of {plural(len(replaced), 'student')}: "
                f"{listed(replaced)}. If it is the wrong one, take it back in the term's history."
            )

    def _drop_those_without_work(self, on_last_worksheet: set[int]) -> None:
        """Without a class list, the class is whoever has work or is on a worksheet."""
        record, term = self._record, self._record.term
        named = [*self._incoming.on_worksheet]
        named += [student for entry in self._download.unmatched for student in entry.candidates]
        staying = term.with_work() | {self._people[student.id].key for student in named}
        for student in term.people():
            was_here = self._before.get(student.key) or (
                self._incoming.on_worksheet and student.key in on_last_worksheet
            )
            if was_here and student.key not in staying and not record.seat(student).table_group:
                term.save_person(student, enrolled=False)
                self._account.lines.append(
                    f"{student.label} is no longer in the download, and leaves the class."
                )
