"""How soon the robot answers. Run `python benchmarks/robot.py`; it needs aiosmtpd and git.

A real robot with its default settings grades invented students and mails a server on loopback.
No two submissions are the same, and at the end each student must have full points.
"""

import argparse
import email
import email.policy
import queue
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

from aiosmtpd.controller import Controller

from grader.base.files import write_tree
from grader.course.course import Course
from grader.scores.result import Result


class _Mailbox:
    def __init__(self) -> None:
        self.queue: queue.Queue[tuple[float, bytes]] = queue.Queue()

    async def handle_DATA(self, server: Any, session: Any, envelope: Any) -> str:
        self.queue.put((time.monotonic(), envelope.content))
        return "250 OK"

    def wait(self, count: int, since: float) -> float:
        """The seconds from `since` to the last of `count` reports."""
        for _ in range(count):
            arrived, content = self.queue.get(timeout=300)
            subject = email.message_from_bytes(content, policy=email.policy.default)["Subject"]
            assert "/" in subject, f"not a report: {subject}"
        return arrived - since


def own_work(solutions: list[dict[str, bytes]], number: int) -> dict[str, bytes]:
    """The solutions in turn, each with a comment of its own, so that no grade is reused."""
    files = solutions[number % len(solutions)]
    mark = f"# Invented student {number}\n".encode()
    return {file: data + mark * file.endswith(".py") for file, data in files.items()}


def write_roster(folder: Path, size: int) -> None:
    rows = "".join(f"s{n},Invented {n},s{n}@example.edu\n" for n in range(size))
    (folder / "roster.csv").write_text(f"Username,Name,Email\n{rows}", encoding="utf-8")


def measure(
    name: str = "poker_hand", crowd: int = 100, repeats: int = 5, course: Path | None = None
) -> dict[str, float]:
    """Seconds to the mail: of a dropped file and a push, when idle, and of a crowd's last."""
    exercise = Course.open(course).exercise(name)
    work = partial(own_work, [exercise.reference(), *exercise.correct_solutions().values()])
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    mailbox = _Mailbox()
    server = Controller(mailbox, "127.0.0.1", port, server_hostname="localhost")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_roster(folder, crowd)
        command = [sys.executable, "-m", "grader", "robot", name, "--course", str(exercise.course)]
        command += ["--inbox", "inbox", "--roster", "roster.csv"]
        subprocess.run([*command, "--setup"], cwd=folder, check=True, capture_output=True)
        command += ["--no-locate"]
        command += ["--out", "out", "--smtp", f"smtp://127.0.0.1:{port}", "--from", "a@example.edu"]
        server.start()
        log = folder / "log"
        with log.open("wb") as output:
            robot = subprocess.Popen(command, cwd=folder, stdout=output)
        try:
            while b"Watching" not in log.read_bytes():
                assert robot.poll() is None, "the robot did not start"
                time.sleep(0.1)
            drops, pushes = [], []
            for number in range(repeats):
                time.sleep(1)
                started = time.monotonic()
                write_tree(folder / "inbox/s0", work(crowd + number))
                drops.append(mailbox.wait(1, started))
                _commit(folder / "clone", work(crowd + repeats + number))
                time.sleep(1)
                started = time.monotonic()
                _git(folder / "clone", "push", "../inbox/s0.git", "HEAD:refs/heads/main")
                pushes.append(mailbox.wait(1, started))
            started = time.monotonic()
            for number in range(crowd):
                write_tree(folder / f"inbox/s{number}", work(number))
            crowd_seconds = mailbox.wait(crowd, started)
        finally:
            robot.terminate()
            robot.wait()
            server.stop()
        for path in folder.glob("out/students/*/result.json"):
            assert Result.from_json(path.read_bytes()).points == exercise.max_points, path
    return {
        "drop, median": statistics.median(drops),
        "drop, slowest": max(drops),
        "push, median": statistics.median(pushes),
        "push, slowest": max(pushes),
        f"{crowd} at once": crowd_seconds,
    }


def _commit(clone: Path, files: dict[str, bytes]) -> None:
    write_tree(clone, files)
    _git(clone, "init")
    _git(clone, "add", ".")
    _git(
        clone, "-c", "user.name=Invented", "-c", "user.email=s@example.edu", "commit", "-m", "Work"
    )


def _git(clone: Path, *arguments: str) -> None:
    subprocess.run(["git", *arguments], cwd=clone, check=True, capture_output=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", nargs="?", default="poker_hand", metavar="EXERCISE")
    parser.add_argument("--crowd", type=int, default=100)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--course", type=Path)
    for figure, seconds in measure(**vars(parser.parse_args())).items():
        print(f"{figure:<16}{seconds:6.2f} s")
