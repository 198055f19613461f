"""The site: how soon a report is on screen, and how it bears a whole class at the deadline."""

import io
import json
import re
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

from werkzeug.datastructures import FileStorage, MultiDict
from werkzeug.test import encode_multipart

from benchmarks import robot
from benchmarks.lab import GRADER, Files, Lab, mixed_solutions, require_grade
from benchmarks.meter import Failed, environment, tree_size
from benchmarks.table import Row
from grader.course.course import Course
from grader.record.term_record import TermRecord
from grader.term.live.links import new_link

NAME = "poker_hand"
PAGE = f"/exercises/{NAME}"


def site(lab: Lab) -> Iterator[Row]:
    exercise, term = Course.open().exercise(NAME), lab.folder()
    correct = [exercise.reference(), *exercise.correct_solutions().values()]
    size, repeats = lab.students, 1 if lab.quick else 5
    mailed = robot.measure(crowd=2, repeats=repeats)
    robot.write_roster(term, size)
    with _serving(term) as pid:
        work = [robot.own_work(correct, 2 + number) for number in range(2 * repeats)]
        shown = _in_a_browser(_link(term, 0), work)
        for way, own in (("drop", shown[:repeats]), ("push", shown[repeats:])):
            ours, theirs = statistics.median(own), mailed[f"{way}, median"]
            what = f"From upload to report on screen, against the robot's mail for a {way}"
            yield Row(what, ours / theirs, "×", 1, f"{ours:.2f} s against {theirs:.2f} s")

        mixed = mixed_solutions(exercise)
        work = [robot.own_work(mixed, number + 100) for number in range(size)]
        yield from _deadline(term, pid, work, seconds=size / 5)
    for number in range(size):
        is_right = mixed[(number + 100) % len(mixed)] in correct
        require_grade(term / NAME / "students" / f"s{number}", is_right)


def _deadline(term: Path, pid: int, work: list[Files], seconds: float) -> Iterator[Row]:
    students = [_Student(_link(term, number)) for number in range(len(work))]
    reader, end = _Student(_link(term, 0)), time.monotonic() + seconds / 4
    idle = reader.time_pages(lambda: time.monotonic() < end)
    started, sizes = time.monotonic(), []
    with ThreadPoolExecutor(len(work) + 1) as threads:
        crowd = [
            threads.submit(student.hand_in, files, started + number * seconds / len(work))
            for number, (student, files) in enumerate(zip(students, work, strict=True))
        ]
        reading = threads.submit(reader.time_pages, lambda: time.monotonic() < started + seconds)
        while not all(one.done() for one in crowd):
            sizes.append(tree_size(pid, with_root=True))
            time.sleep(1)
    waits = [one.result() for one in crowd if not one.exception()]
    detail = f"slowest receipt: {max(waits):.2f} s; last report: {time.monotonic() - started:.0f} s"
    what = f"{len(work)} hand in within {seconds:.0f} s: receipted and graded"
    yield Row(what, 100 * len(waits) / len(work), "%", least=100, detail=detail)
    busy, calm = (
        statistics.quantiles(one, n=20, method="inclusive")[-1] for one in (reading.result(), idle)
    )
    detail = f"{1000 * busy:.1f} ms against {1000 * calm:.1f} ms"
    yield Row("Pages meanwhile, against idle, at the 95th percentile", busy / calm, "×", 5, detail)
    yield Row("Peak memory, with the judges and student processes", max(sizes) / 1e6, "MB", 500)


@contextmanager
def _serving(term: Path) -> Iterator[int]:
    opening = [*GRADER, "open", NAME, "--out", NAME, "--roster", "roster.csv"]
    subprocess.run(opening, cwd=term, check=True, capture_output=True)
    with subprocess.Popen(
        [*GRADER, "serve", ".", "--port", "0"],
        cwd=term,
        env=environment(),
        stdout=subprocess.PIPE,
        encoding="utf-8",
    ) as server:
        try:
            assert server.stdout
            if not any("Ctrl-C" in line for line in server.stdout):
                raise Failed("The site did not start.")
            yield server.pid
        finally:
            server.terminate()
            server.communicate()


def _link(term: Path, student: int) -> str:
    with closing(TermRecord(term)) as record:
        return new_link(record, f"s{student}@example.edu")


def _in_a_browser(link: str, work: list[Files]) -> list[float]:
    """For each hand-in, the seconds from the click until the score is drawn."""
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        raise Failed("This part needs Chromium.")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.goto(link)
        page.get_by_role("button").click()
        times = []
        for files in work:
            page.goto(link.partition("/sign-in")[0] + PAGE)
            chosen = [{"name": n, "mimeType": "text/plain", "buffer": d} for n, d in files.items()]
            page.locator("#files").set_input_files(chosen)
            time.sleep(1 if times else 4)
            clicked = page.evaluate("setTimeout(() => files.form.requestSubmit()), Date.now()")
            page.wait_for_selector("h2.score")
            painted = page.wait_for_function("performance.getEntriesByType('paint')[0]?.startTime")
            shown = page.evaluate("performance.timeOrigin") + painted.json_value()
            times.append((shown - clicked) / 1000)
        return times


class _Student:
    """Makes the requests that a browser would, at far less cost to the machine."""

    def __init__(self, link: str) -> None:
        self._address, self._cookie = urlsplit(link), ""
        self._submit(self._address.path, {})

    def hand_in(self, files: Files, when: float) -> float:
        """Wait for the report. Return the seconds that the receipt took."""
        time.sleep(max(when - time.monotonic(), 0))
        started = time.monotonic()
        receipt = self._submit(PAGE, files)
        if "Receipt <code>" not in self._ask(receipt):
            raise Failed("No receipt.")
        receipted = time.monotonic()
        while not (news := json.loads(self._ask(f"{receipt}/progress")))["done"]:
            time.sleep(news["wait"])
        if 'class="score"' not in self._ask(receipt):
            raise Failed("No report.")
        return receipted - started

    def time_pages(self, goes_on: Callable[[], bool]) -> list[float]:
        times = []
        while goes_on():
            for page in ("/", PAGE, f"{PAGE}/attempts/1", f"{PAGE}/handout"):
                time.sleep(0.1)
                started = time.perf_counter()
                self._ask(page)
                times.append(time.perf_counter() - started)
        return times

    def _submit(self, page: str, files: Files) -> str:
        [token, *_] = re.findall(r'name="csrf_token" value="([^"]+)', self._ask(page))
        uploads = [("files", FileStorage(io.BytesIO(data), name)) for name, data in files.items()]
        _, body = encode_multipart(MultiDict([("csrf_token", token), *uploads]), "border-7f3a91c4")
        return self._ask(page, body)

    def _ask(self, path: str, body: bytes | None = None) -> str:
        """A page, or the address that a form leads on to."""
        headers = {"Content-Type": "multipart/form-data; boundary=border-7f3a91c4"} if body else {}
        with closing(HTTPConnection(self._address.netloc, timeout=120)) as connection:
            method = "POST" if body else "GET"
            connection.request(method, path, body, headers | {"Cookie": self._cookie})
            response = connection.getresponse()
            text = response.read().decode("utf-8")
        if response.status != (303 if body else 200):
            raise Failed(f"{path} answered with {response.status}.")
        self._cookie = response.getheader("Set-Cookie", self._cookie).partition(";")[0]
        return response.getheader("Location", text)
