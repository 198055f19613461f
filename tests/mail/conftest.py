import pytest
from click.testing import CliRunner
from mailserver import USER, smtp  # noqa: F401
from msgspec.structs import replace

from grader.cli import main
from grader.intake.submission import Submission
from grader.lms.roster.member import ClassMember
from grader.record.attempts import Attempt, Grade, packed
from grader.record.opening import opened
from grader.scores.result import Cause, CheckResult, Person, Result
from grader.service import outbox

BLANK = Result(
    exercise="shapes",
    title="Shapes",
    student=Person(""),
    status="missing",
    points=0,
    max_points=10,
    score=0,
)


class Graded:
    """An OUT folder with the invented students s1 to s6, where sN has N points."""

    def __init__(self, out):
        self.out = out
        self.everyone = [f"s{n}@example.edu" for n in range(1, 7)]
        for n in range(1, 7):
            self.grade(f"s{n}", n)

    def grade(self, id, points, email=None, **changes):
        student = ClassMember(id, f"Zoë {id}", f"{id}@example.edu" if email is None else email)
        with opened(self.out / "grader.sqlite3") as term, term.transaction():
            record = term.record_named("out") or term.add_record("out")
            record.facts.set("_blank", BLANK)
            known = {one.id: one.key for one in term.people()}
            student = term.save_person(replace(student, key=known.get(id, 0)))
            if points is not None:
                check = CheckResult("test_area", "Area ♦", "All", "failed", points, 10, "Wrong.")
                fields = {"status": "graded", "points": points, "score": points, "checks": (check,)}
                fields["causes"] = (Cause((check.id,), 10 - points, "Wrong."),)
                result = replace(BLANK, student=student.person, **fields | changes)
                submission = Submission({"shapes.py": b""})
                attempt = record.attempts.add(Attempt(submission.digest), packed(submission))
                record.attempts.save_grade(attempt, Grade("key", (), result))
                record.attempts.share(attempt, student)
                record.recount(student)

    def mail(self, *args, env=None):
        """Runs the command in this process, which is quicker."""
        arguments = ["mail", *map(str, (self.out, *args))]
        return CliRunner().invoke(main, arguments, env=env, catch_exceptions=False)

    def send(self, server, *args, env=None):
        return self.mail("--send", "--smtp", server.url, "--from", USER, *args, env=env)


@pytest.fixture
def graded(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(outbox, "BACK_OFF", (0, 0, 0))
    return Graded(tmp_path / "out")
