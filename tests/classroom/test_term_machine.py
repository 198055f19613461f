"""Terms played by chance against a separate model. All students are invented.

TERM_MACHINE_EXAMPLES and TERM_MACHINE_SEED make a longer or another run.
"""

import itertools
import os
import shutil
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack, closing
from datetime import datetime, timezone
from functools import partial
from pathlib import Path

import pytest
import toy
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from mailserver import USER, smtp, text_of  # noqa: F401
from term_model import DAY, MARKED, SLIP_DAYS, Model, Work

from grader.base.errors import Refused
from grader.classroom import copies
from grader.classroom.adjusting import AdjustRequest, adjust
from grader.classroom.changes import Asker
from grader.classroom.current import CurrentTerm
from grader.classroom.downloads.queueing import DownloadRequest, queue_download
from grader.classroom.history import undo
from grader.classroom.mailing import plan_mail
from grader.classroom.marks.giving import Marks, sharing_work, store_marks
from grader.classroom.opening import OpenRequest, open_exercise
from grader.classroom.receipts import take_upload
from grader.classroom.rules.changing import change_rules
from grader.classroom.rules.in_force import RulesRequest
from grader.classroom.rules.sources import exercise_of
from grader.classroom.showing import shown_to
from grader.course.settings import MailSettings
from grader.intake.upload import Entry
from grader.mail.plan import Choices
from grader.mail.settings import read_sender, read_server
from grader.mail.smtp import Connection
from grader.record.backups import back_up
from grader.record.opening import opened
from grader.service.graders import Graders
from grader.service.inbox.polling import Inbox
from grader.service.outbox import Outbox
from grader.service.worker import Worker

NAMES = {"ann": "Ann Able", "bo": "Bo Bell", "cy": "Cy Cee", "di": "Di Dee", "ed": "Ed Eel"}
EXERCISES, YES, ASKING = (MARKED, "more"), Asker("prof", says_yes=True), Asker("prof")
people, exercises, points = map(st.sampled_from, (sorted(NAMES), EXERCISES, (10, 6)))
late_days = st.sampled_from((-1, 0.25))


class WarmGraders(Graders):
    def close(self):
        """They serve every term."""


def utc(seconds):
    return datetime.fromtimestamp(seconds, timezone.utc)


class TermMachine(RuleBasedStateMachine):
    def __init__(self, course, graders, server):
        super().__init__()
        self.course, self.graders, self.server = course, graders, server
        self.folder, self.open_files = Path(tempfile.mkdtemp()).resolve(), ExitStack()
        self.numbers, self.first_email = itertools.count(100), len(server.messages)
        now = int(time.time())
        self.model = Model({MARKED: now - 2.5 * DAY, "more": now - 0.5 * DAY})
        self.receipts, self.downloads, self.replies = [], {}, set()
        dues = "".join(
            f'due.{n} = "{utc(t):%Y-%m-%d %H:%M:%S}"\n' for n, t in self.model.dues.items()
        )
        rules = f"late.slip_days = {SLIP_DAYS}\nexercises.{MARKED}.rubric.Names = 2\n"
        self.write("course.toml", f'timezone = "UTC"\n{dues}{rules}')
        (self.folder / "inbox").mkdir()
        self.start()
        self.upload_list({name: self.new_identity(name) for name in ("ann", "bo", "cy")})
        for name in EXERCISES:
            wanted = OpenRequest(exercise=name, course=course, out=self.folder / name, state="open")
            open_exercise(self.term, wanted, ASKING)
        self.make_backup()
        self.hand_in_to_the_inbox("ann", 6)

    def start(self):
        self.open_files.close()
        self.term = self.open_files.enter_context(opened(self.folder / "term.sqlite3"))

    def teardown(self):
        self.open_files.close()
        shutil.rmtree(self.folder)

    def write(self, name, text):
        (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def new_identity(self, person):
        return str(number := next(self.numbers)), f"{person}{number}@example.edu"

    def seat(self, exercise, person):
        record = self.term.record_named(exercise)
        return record, next(one for one in record.students() if one.username == person)

    def new_work(self, points, at, download=None):
        work = Work(f"work{next(self.numbers)}", points, at, download)
        return work, f"{toy.RIGHT if points == 10 else toy.WRONG}# {work.name}\n"

    def change(self, request, asker, takes_back):
        last = self.term.history.latest(1)
        change_rules(self.term, request, asker)
        if takes_back and self.term.history.latest(1) != last:
            undo(self.term, self.term.history.latest(1)[0].number, YES)

    def upload_list(self, listed, asker=ASKING, takes_back=False):
        rows = "".join(f"{id},{NAMES[p]},{p},{address}\n" for p, (id, address) in listed.items())
        path = self.write(
            f"list{next(self.numbers)}.csv", f"Student ID,Name,Username,Email\n{rows}"
        )
        self.change(RulesRequest(flags={"rosters": (str(path),)}), asker, takes_back)
        if not takes_back:
            joining, self.model.listed = listed.keys() - self.model.listed.keys(), listed
            self.model.join_groups(joining)

    def upload_groups(self, groups, takes_back=False):
        rows = "".join(f"{name},{self.model.listed[p][1]}\n" for p, name in groups.items())
        path = self.write(f"groups{next(self.numbers)}.csv", f"Group,Student\n{rows}")
        flags = {"groups": str(path) if groups else ""}
        self.change(RulesRequest(out=self.folder / MARKED, flags=flags), ASKING, takes_back)
        if not takes_back:
            self.model.set_groups(groups)

    def work_the_queue(self):
        if self.term.queue.count(None):
            with closing(CurrentTerm(self.term, "required")) as current:
                worker = Worker(self.term, current, self.graders, threading.Event())
                worker.run(lambda: worker.problems or not self.term.queue.count(None))
                assert not worker.problems

    def send_mail(self, record=None):
        mail = MailSettings(self.server.url, USER)
        outbox = Outbox(
            self.term, Connection(read_server(mail)), read_sender(mail), threading.Event()
        )
        if record:
            outbox.send_reports(record, partial(plan_mail, record, Choices(flagged=True)))
        outbox.run(lambda: True)

    def count_hand_in(self, exercise, person, work, is_mailed):
        members = self.model.hand_in(exercise, person, work)
        self.replies |= {(work.name, member) for member in members if is_mailed}

    @rule(person=people, takes_back=st.booleans())
    def join_or_leave(self, person, takes_back):
        listed = dict(self.model.listed)
        if not listed.pop(person, None):
            listed[person] = self.new_identity(person)
        if listed:
            self.upload_list(listed, YES, takes_back)

    @rule(person=people, part=st.sampled_from((0, 1)), takes_back=st.booleans())
    def change_id_or_address(self, person, part, takes_back):
        if old := self.model.listed.get(person):
            new = self.new_identity(person)
            changed = (new[0], old[1]) if part == 0 else (old[0], new[1])
            self.upload_list(self.model.listed | {person: changed}, ASKING, takes_back)

    @rule()
    def renumber(self):
        ids = [id for id, _ in self.model.listed.values()]
        pairs = zip(self.model.listed.items(), ids[1:] + ids[:1], strict=True)
        self.upload_list({person: (id, address) for (person, (_, address)), id in pairs}, YES)

    @rule(
        groups=st.dictionaries(people, st.sampled_from(("Red", "Blue"))), takes_back=st.booleans()
    )
    def change_groups(self, groups, takes_back):
        self.upload_groups({p: g for p, g in groups.items() if p in self.model.listed}, takes_back)

    @rule(exercise=exercises, person=people, points=points, restarts=st.booleans())
    def hand_in_on_the_site(self, exercise, person, points, restarts):
        if person in self.model.listed:
            (work, text), (record, student) = (
                self.new_work(points, time.time()),
                self.seat(exercise, person),
            )
            files = [Entry("shapes.py", len(text), text.encode)]
            handing_in = partial(
                take_upload, record, exercise_of(record), student, files, work.time
            )
            if not self.model.can_hand_in(exercise, person, work.time):
                with pytest.raises(Refused, match="closed"):
                    handing_in()
                return
            code = handing_in()
            self.receipts.append((exercise, person, work, code))
            self.count_hand_in(exercise, person, work, is_mailed=False)
            if restarts:
                self.start()

    @rule(person=people, points=points)
    def hand_in_to_the_inbox(self, person, points):
        if person in self.model.listed:
            time.sleep(0.01)  # the clock of files is coarser than ours
            work, text = self.new_work(points, time.time())
            self.write(f"inbox/{person}/shapes.py", text)
            record = self.term.record_named(MARKED)
            inbox = Inbox(self.folder / "inbox", record, settle=0)
            while inbox.collect(exercise_of(record), record.students()) is not None:
                pass
            self.receipts.append((MARKED, person, work, None))
            self.count_hand_in(MARKED, person, work, is_mailed=True)

    @rule(exercise=exercises, person=people, points=points, days=late_days)
    def upload_a_download(self, exercise, person, points, days):
        if person in self.model.listed:
            number = next(self.numbers)
            work, text = self.new_work(points, self.model.dues[exercise] + days * DAY, number)
            entry = f"HW{number}_{person}_attempt_{utc(work.time):%Y-%m-%d-%H-%M-%S}_shapes.py"
            path = self.write(f"download{number}/{entry}", text).parent
            rules = RulesRequest(out=self.folder / exercise, has_download=True)
            queue_download(self.term, DownloadRequest(rules=rules, path=path), ASKING)
            members = self.model.hand_in(exercise, person, work)
            self.downloads[self.term.history.latest(1)[0].number] = exercise, members, work

    @precondition(lambda self: self.downloads)
    @rule(data=st.data())
    def take_back_a_download(self, data):
        number = data.draw(st.sampled_from(sorted(self.downloads)))
        exercise, members, work = self.downloads.pop(number)
        undo(self.term, number, YES)
        for seat in (self.model.seat(exercise, member) for member in members):
            seat.work.remove(work)
            if seat.mark_from == work.download:
                seat.mark = seat.mark_from = seat.marked = None

    @rule(exercise=exercises, person=people, bonus=st.integers(1, 3), days=st.integers(1, 2))
    def adjust_a_score(self, exercise, person, bonus, days):
        if person in self.model.listed:
            reason, work = f"Reason {next(self.numbers)}", self.model.counting(exercise, person)
            adjust(
                self.term.record_named(exercise),
                AdjustRequest(person, days, points=bonus, reason=reason),
            )
            seat = self.model.seat(exercise, person)
            seat.bonus[work], seat.extension = seat.bonus.get(work, 0) + bonus, days

    @rule(exercise=exercises, person=people, data=st.data())
    def pick_an_attempt(self, exercise, person, data):
        if person in self.model.listed and (seat := self.model.seat(exercise, person)).work:
            work, (record, student) = (
                data.draw(st.sampled_from(seat.work)),
                self.seat(exercise, person),
            )
            files = [
                record.attempts.submission(a.digest).files for a in record.attempts.of(student)
            ]
            number = [one["shapes.py"].split()[-1] for one in files].index(work.name.encode()) + 1
            adjust(
                record, AdjustRequest(person, pick=number, reason=f"Reason {next(self.numbers)}")
            )
            seat.picked = (work, *seat.work)

    @rule(exercise=exercises)
    def switch_between_best_and_latest(self, exercise):
        self.model.best ^= {exercise}
        self.put_counts_in_force(exercise)

    def put_counts_in_force(self, exercise):
        flags = {"counts": "best" if exercise in self.model.best else "latest"}
        change_rules(self.term, RulesRequest(out=self.folder / exercise, flags=flags), ASKING)

    @rule()
    def close_or_open(self):
        self.model.closed ^= {"more"}
        state = "closed" if self.model.closed else "open"
        wanted = OpenRequest(exercise="more", out=self.folder / "more", state=state)
        open_exercise(self.term, wanted, ASKING)

    @rule(exercise=exercises, person=people, text=st.sampled_from((b"", b"{\\rtf1 Hello}")))
    def hand_in_what_is_no_attempt(self, exercise, person, text):
        if person in self.model.listed:
            record, student = self.seat(exercise, person)
            files = [Entry("shapes.py", len(text), lambda: text)]
            with pytest.raises(Refused):
                take_upload(record, exercise_of(record), student, files, time.time())

    @rule(person=people, points=st.integers(0, 2))
    def give_a_mark(self, person, points):
        if person in self.model.listed and self.model.seat(MARKED, person).work:
            record, student = self.seat(MARKED, person)
            store_marks(record, sharing_work(record, student), Marks({"Names": points}), "ta")
            self.model.mark(person, points)

    @rule(exercise=exercises)
    def mail_the_reports(self, exercise):
        self.send_mail(self.term.record_named(exercise))

    @rule()
    def make_backup(self):
        self.start()
        back_up(self.term)
        self.saved = self.model.copy(), len(self.receipts), dict(self.downloads)
        shutil.copy(self.folder / "term.backup.sqlite3", self.folder / "saved.sqlite3")

    @rule()
    def damage_and_restore(self):
        """Staff then upload today's class list and groups again."""
        listed = self.model.listed
        groups = {p: g for p in listed if (g := self.model.seat(MARKED, p).group)}
        self.open_files.close()
        shutil.copy(self.folder / "saved.sqlite3", self.folder / "term.backup.sqlite3")
        (self.folder / "term.sqlite3").write_bytes(b"junk" * 999)
        copies.restore(self.folder, None, ASKING)
        self.start()
        self.model, self.downloads = self.saved[0].copy(), dict(self.saved[2])
        text = (self.folder / "course.toml").read_text(encoding="utf-8")
        self.write(
            "course.toml", "".join(line for line in text.splitlines(True) if "groups" not in line)
        )
        self.model.set_groups({}) if self.term.record_named(MARKED).rules.groups else None
        self.upload_list(listed, YES)
        self.upload_groups(groups)
        for exercise in EXERCISES:
            self.put_counts_in_force(exercise)
        for exercise, person, work, code in self.receipts[self.saved[1] :]:
            self.count_hand_in(exercise, person, work, is_mailed=code is None)

    @invariant()
    def all_is_as_the_model_says(self):
        self.work_the_queue()
        self.send_mail()
        for exercise in EXERCISES:
            record, scores, owners = self.term.record_named(exercise), {}, {}
            for student, result in record.results(summary=True):
                who = student.username, (student.id, student.email)
                scores[who] = result.score if result.status == "graded" else result.status
                owners[who] = record.files(student).get("shapes.py", b"").split()[-1:]
            listed = self.model.listed.items()
            assert scores == {who: self.model.score(exercise, who[0]) for who in listed}
            counting = {who: self.model.counting(exercise, who[0]) for who in listed}
            assert owners == {
                who: [work.name.encode()] if work else [] for who, work in counting.items()
            }

    @invariant()
    def nothing_hidden_is_shown_while_anyone_can_hand_in(self):
        for exercise in EXERCISES:
            is_open = any(
                self.model.can_hand_in(exercise, p, time.time()) for p in self.model.listed
            )
            record = self.term.record_named(exercise)
            for student in record.students():
                if (result := shown_to(record, student).result) and result.causes:
                    assert ("perimeter(1, 7)" in result.to_json()) != is_open

    @invariant()
    def no_receipted_work_is_lost(self):
        everyone = {student.username: student for student in self.term.people(None)}
        assert len(everyone) == len(self.term.people(None))
        for exercise, person, work, code in self.receipts:
            log = self.term.record_named(exercise).attempts
            found = [
                attempt
                for attempt in log.handed_in_by([everyone[person]])
                if work.name.encode() in log.submission(attempt.digest).files["shapes.py"]
            ]
            assert len(found) == 1 and code in (None, found[0].place)

    @invariant()
    def no_mail_went_twice(self):
        last, replies = {}, Counter()
        for message in self.server.messages[self.first_email :]:
            address, text = message["To"].addresses[0].addr_spec, text_of(message)
            if "received " in text:
                replies[address.partition("@")[0].rstrip("0123456789")] += 1
            else:
                assert last.get((address, message["Subject"].partition(":")[0])) != text
            last[address, message["Subject"].partition(":")[0]] = text
        assert not replies - Counter(person for _, person in self.replies)


@pytest.fixture(scope="module")
def course(built_toy_course, tmp_path_factory):
    course = shutil.copytree(built_toy_course, tmp_path_factory.mktemp("machine") / "course")
    more = shutil.copytree(course / "solutions/shapes", course / "solutions/more")
    (more / "exercise.toml").write_text(toy.MANIFEST.replace("Shapes", "More"), encoding="utf-8")
    return course


def test_terms_played_by_chance(course, smtp):
    graders = WarmGraders(1)
    chosen = settings(
        max_examples=int(os.environ.get("TERM_MACHINE_EXAMPLES", 4)),
        stateful_step_count=30,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    server = smtp()

    @seed(int(os.environ.get("TERM_MACHINE_SEED", 1)))
    def machine():
        return TermMachine(course, graders, server)

    try:
        run_state_machine_as_test(machine, settings=chosen)
    finally:
        Graders.close(graders)
    assert server.messages
