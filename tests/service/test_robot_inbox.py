"""What is taken from an inbox, and at what time. Nothing is graded here."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner
from msgspec.structs import replace
from toy import RIGHT, WRONG

from grader.base.errors import Refused
from grader.cli import main
from grader.course.course import Course
from grader.lms.roster.member import ClassMember
from grader.lms.roster.roster import Roster
from grader.record.opening import opened
from grader.service.inbox.items import Changed, find_items
from grader.service.inbox.polling import Inbox
from grader.service.inbox.setup import set_up

ROSTER = Roster([ClassMember("001", username="ada.l", student_id="001"), ClassMember("002")])
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="acts as several users")


class Watched:
    def __init__(self, exercise, record, inbox):
        self.exercise, self.path, self.folder = exercise, inbox, inbox / "ada.l"
        self.record = record

    def start(self, settle=0, roster=ROSTER):
        term = self.record.term
        known = {student.id: student.key for student in term.people()}
        self.students = [
            term.save_person(replace(s, key=known.get(s.id, 0))) for s in roster.students
        ]
        self.inbox = Inbox(self.path, self.record, settle)
        return self

    def collect(self):
        return self.inbox.collect(self.exercise, self.students)

    def waiting(self):
        return sorted(self.record.term.queue.heads([], None), key=lambda head: head.time)

    def files(self, queued):
        log = self.record.attempts
        return log.submission(log.get(queued.attempt).digest).files

    def take(self, roster=ROSTER):
        """What a robot that starts now finds: (arrival, source of shapes.py or refusal)."""
        self.start(roster=roster)
        while self.collect() is not None:
            pass
        found = []
        while heads := self.waiting():
            attempt = self.record.attempts.get(heads[0].attempt)
            text = attempt.refusal or self.files(heads[0])["shapes.py"].decode()
            who = self.record.term.person(attempt.by).id
            found.append(
                (SimpleNamespace(student=who, time=heads[0].time, commit=attempt.commit), text)
            )
            self.record.attempts.set_state(attempt, "graded")
            self.record.term.queue.finish(heads[0])
        return found

    def texts(self):
        return [text for _, text in self.take()]


@pytest.fixture
def watched(toy_course, tmp_path):
    exercise = Course.open(toy_course).exercise("shapes")
    list(set_up(tmp_path / "inbox", "shapes", ROSTER))
    with opened(tmp_path / "out/grader.sqlite3") as term:
        yield Watched(exercise, term.add_record("out"), tmp_path / "inbox")


def write(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def mark():
    """A time after all that was done, and before all that follows, by the disk's coarse clock."""
    time.sleep(0.02)
    moment = time.time()
    time.sleep(0.02)
    return moment


def push(work, repository, text, branch="main", **user):
    script = (
        'git init -q . && printf %s "$1" > shapes.py && echo "* export-ignore" > .gitattributes '
        "&& git add -A && git -c user.name=A -c user.email=a@example.edu commit -qm work "
        '&& git push -q "$2" "HEAD:refs/heads/$3"'
    )
    dates = dict.fromkeys(["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"], "2001-01-01T00:00:00Z")
    env = {"PATH": os.environ["PATH"], "HOME": str(work), **dates}
    command = ["sh", "-c", script, "sh", text, repository, branch]
    return subprocess.run(command, cwd=work, env=env, capture_output=True, text=True, **user)


def test_folders_go_by_id_or_username_and_strangers_are_reported(watched):
    for name in ("001", "ADA.L", "002", "who"):
        write(watched.path / name / "shapes.py", RIGHT)
    write(watched.path / "README.txt", "Hand in here.")
    assert sorted(handed.student for handed, _ in watched.take()) == ["001", "001", "002"]
    assert list(watched.inbox.problems) == ["who"]


def test_files_have_to_settle(watched):
    write(watched.folder / "shapes.py", RIGHT)
    assert watched.start(settle=3600).collect() > 3000
    assert watched.waiting() == []


@pytest.mark.skipif(sys.platform != "linux", reason="leases")
def test_a_stalled_copy_is_waited_for(watched):
    with open(watched.folder / "shapes.py", "w", encoding="utf-8") as file:
        file.write(RIGHT[:20])
        file.flush()
        assert watched.start().collect() is not None
        file.write(RIGHT[20:])
    assert watched.texts() == [RIGHT]


def test_unchanged_work_is_taken_once(watched):
    path = write(watched.folder / "shapes.py", RIGHT)
    assert watched.texts() == [RIGHT]
    path.chmod(0o600)
    path.touch()
    write(watched.folder / ".DS_Store", "")
    write(watched.folder / "shapes.py.filepart", "")
    assert watched.texts() == []
    write(path, WRONG)
    assert watched.texts() == [WRONG]


def test_the_time_is_that_of_arrival_not_of_collection(watched):
    before = mark()
    os.utime(write(watched.folder / "shapes.py", RIGHT), (0, 0))
    after = mark()
    write(watched.folder / ".DS_Store", "")
    list(set_up(watched.path, "shapes", ROSTER))
    [(handed, _)] = watched.take()
    assert before < handed.time < after


@pytest.mark.parametrize("move", ["file", "folder", "hidden file", "overwrite"])
def test_an_old_file_lends_its_time_to_nothing(watched, tmp_path, move):
    target = watched.folder / "shapes.py"
    old = {"hidden file": watched.folder / ".later", "overwrite": target}
    path = write(old.get(move, tmp_path / "old/shapes.py"), RIGHT)
    deadline = mark()
    if move == "folder":
        path.parent.rename(watched.folder / "work")
    elif move == "overwrite":
        os.utime(write(target, WRONG), (0, 0))
    else:
        path.rename(target)
    [(handed, _)] = watched.take()
    assert handed.time > deadline


def test_deleting_a_competing_file_is_a_new_submission_at_that_time(watched):
    write(watched.folder / "shapes.py", RIGHT)
    old = write(watched.folder / "old/shapes.py", WRONG)
    assert "Several different files" in watched.texts()[0]
    deadline = mark()
    shutil.rmtree(old.parent)
    [(handed, text)] = watched.take()
    assert (text, handed.time > deadline) == (RIGHT, True)


@pytest.mark.parametrize("kind", ["link", "folder link", "hard link", "pipe"])
def test_links_and_pipes_are_never_read(watched, tmp_path, kind):
    secret, target = write(tmp_path / "private/shapes.py", RIGHT), watched.folder / "shapes.py"
    {
        "link": lambda: target.symlink_to(secret),
        "folder link": lambda: (watched.folder / "work").symlink_to(secret.parent),
        "hard link": lambda: os.link(secret, target),
        "pipe": lambda: os.mkfifo(target),
    }[kind]()
    assert "is a link" in watched.texts()[0]


def test_a_linked_inbox_folder_is_reported(watched, tmp_path):
    (watched.path / "001").symlink_to(write(tmp_path / "private/shapes.py", RIGHT).parent)
    assert (watched.take(), list(watched.inbox.problems)) == ([], ["001"])


@pytest.mark.parametrize("swap", ["content", "folder"])
def test_what_changes_after_it_was_listed_is_not_read(watched, tmp_path, swap):
    path = write(watched.folder / "work/shapes.py", WRONG)
    [item] = find_items(watched.path, "ada.l", ["shapes.py"])
    mark()
    if swap == "content":
        write(path, WRONG.swapcase())
    else:
        path.parent.rename(tmp_path / "moved")
        path.parent.symlink_to(tmp_path / "moved")
    with pytest.raises(Changed):
        item.read(None)


def test_everything_handed_in_while_the_robot_is_down_keeps_its_own_time(watched, tmp_path):
    work, repository = tmp_path / "work", watched.path / "ada.l.git"
    texts, marks = [f"{RIGHT}# {n}\n" for n in range(5)], [mark()]
    for n, text in enumerate(texts):
        write(work / "shapes.py", text)
        if n in (1, 3):
            assert "Handed in commit" in push(work, repository, text).stderr
        elif n == 4:
            with zipfile.ZipFile(watched.folder / "final.zip", "w") as archive:
                archive.writestr("shapes.py", text)
        else:
            flags = ["--inbox", str(watched.path), "--student", "ada.l"]
            assert "Receipt" in CliRunner().invoke(main, ["submit", str(work), *flags]).output
        marks.append(mark())
    found = watched.take()
    assert [text for _, text in found] == texts
    assert [bool(handed.commit) for handed, _ in found] == [False, True, False, True, False]
    assert all(marks[n] < handed.time < marks[n + 1] for n, (handed, _) in enumerate(found))


def test_a_side_branch_counts_only_while_there_is_no_main(watched, tmp_path):
    (work := tmp_path / "work").mkdir()
    repository = watched.path / "ada.l.git"
    push(work, repository, WRONG, "mine")
    push(work, repository, RIGHT, "master")
    assert "Nothing was handed in" in push(work, repository, "# an experiment", "mine").stderr
    assert watched.texts() == [WRONG, RIGHT]


def test_a_copied_zip_is_no_push(watched):
    with zipfile.ZipFile(watched.path / f"ada.l.git/pushes/{'a' * 40}-1.zip", "w") as archive:
        archive.writestr("shapes.py", RIGHT)
    assert "did not come from a push" in watched.texts()[0]


@needs_root
@pytest.mark.parametrize("robot", [0, 54321], ids=["root", "instructor"])
def test_nobody_can_read_or_replace_the_work_of_another(watched, robot):
    import pwd

    ada, eve = pwd.getpwnam("daemon"), pwd.getpwnam("nobody")  # they stand in for students
    roster = Roster([ClassMember("ada", username="daemon"), ClassMember("eve", username="nobody")])

    def user(account):
        return {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}

    def can(account, script):
        done = subprocess.run(["sh", "-c", script], cwd=top, capture_output=True, **user(account))
        return done.returncode == 0

    def as_robot(action):
        os.seteuid(robot)
        try:
            return action()
        finally:
            os.seteuid(0)

    with tempfile.TemporaryDirectory() as name:
        top = Path(name)
        top.chmod(0o1777)
        watched.path, _ = top / "inbox", watched.exercise.stubs
        with pytest.MonkeyPatch.context() as patch:  # this checkout may be closed to that user
            hook = shutil.copy(Path(set_up.__code__.co_filename).with_name("pre-receive.sh"), top)
            patch.setattr("grader.service.inbox.setup.__file__", hook)
            as_robot(lambda: list(set_up(watched.path, "shapes", roster)))
        assert can(ada, "echo '# dropped' > inbox/daemon/shapes.py && mkdir work")
        if robot:
            write(top / "work/.gitconfig", f"[safe]\ndirectory = {watched.path}/daemon.git\n")
        done = push(top / "work", watched.path / "daemon.git", RIGHT, **user(ada))
        assert done.returncode == 0, done.stderr
        for attempt in (
            "cat inbox/daemon/shapes.py",
            "ls inbox/daemon",
            "echo x > inbox/daemon/other.py",
            "cat inbox/daemon.git/HEAD",
            "mv inbox/daemon inbox/gone",
            "mkdir inbox/ada",
        ):
            assert not can(eve, attempt), attempt
        for folder in ("daemon", "daemon.git/pushes"):
            [item] = as_robot(lambda f=folder: find_items(watched.path, f, ["shapes.py"]))
            assert "shapes.py" in as_robot(lambda p=item: p.read(ada.pw_uid))
        if robot:
            assert can(ada, "mkdir -m 700 inbox/daemon/work")
            [item] = as_robot(lambda: find_items(watched.path, "daemon", ["shapes.py"]))
            with pytest.raises(Refused, match="work/ cannot be read.*chmod"):
                as_robot(lambda: item.read(ada.pw_uid))
        os.chown(watched.path / "daemon/shapes.py", eve.pw_uid, -1)
        assert "belongs to another user" in watched.take(roster)[-1][1]


def test_set_up_keeps_a_folder_that_was_made_by_hand(tmp_path):
    (tmp_path / "Ada.L").mkdir()
    list(set_up(tmp_path, "shapes", ROSTER))
    names = {path.name.lower() for path in tmp_path.glob("[!.]*")}
    assert names == {"ada.l", "ada.l.git", "002", "002.git"}
    assert len(list(tmp_path.glob("[!.]*"))) == 4


@pytest.mark.parametrize("running", [True, False])
def test_a_stray_file_makes_no_new_or_later_attempt(watched, running):
    write(watched.folder / "shapes.py", RIGHT)
    deadline = mark()
    found = watched.take() if running else []
    for name, text in {"notes.txt": "", "scratch.py": "", "talk.pdf": "x" * 2_000_000}.items():
        write(watched.folder / name, text)
    [(handed, _)] = found + watched.take()
    assert handed.time < deadline


def test_a_stray_file_does_not_bring_back_a_draft(watched):
    write(watched.folder / "shapes.py", WRONG)
    mark()
    with zipfile.ZipFile(watched.folder / "final.zip", "w") as archive:
        archive.writestr("shapes.py", RIGHT)
    assert watched.texts() == [WRONG, RIGHT]
    write(watched.folder / "notes.txt", "")
    assert watched.texts() == []


def test_a_late_file_that_the_code_uses_is_late_and_one_that_it_hides_is_left_out(watched):
    write(watched.folder / "shapes.py", f"{RIGHT}import os; import helper")
    write(watched.folder / "helper.py", "open('table.txt'), open('ans' + 'wers')")
    deadline = mark()
    write(watched.folder / "table.txt", "")
    write(watched.folder / "answers", "")
    watched.start().collect()
    [handed] = watched.waiting()
    assert handed.time > deadline
    assert set(watched.files(handed)) == {"shapes.py", "helper.py", "table.txt"}
