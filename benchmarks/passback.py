"""Grades going back to an LMS that answers in 100 ms, while a student reads pages."""

import multiprocessing
import runpy
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import httpx

from benchmarks import robot
from benchmarks.lab import GRADER, Lab
from benchmarks.meter import Failed, environment
from benchmarks.serving import Person, link, record_of, serving
from benchmarks.table import Row
from grader.base.files import write_tree
from grader.classroom.sign_in import site_url
from grader.course.course import Course

NAME = "bet"
_READ = ("/", f"/exercises/{NAME}", f"/exercises/{NAME}/report", f"/exercises/{NAME}/handout")
_ANSWER_SECONDS = 0.1
_PLATFORM = Path(__file__).resolve().parents[1] / "tests/lms_platform.py"


def lti(lab: Lab) -> Iterator[Row]:
    running_lms = runpy.run_path(str(_PLATFORM))["running_lms"]
    size, term = 4 if lab.quick else 1000, lab.folder()
    seconds = size * _ANSWER_SECONDS
    with running_lms() as lms:
        lms.people = {"prof": lms.people["prof"]}
        lms.page_size, lms.delay = 50, _ANSWER_SECONDS
        for number in range(size):
            lms.add(f"s{number}", f"Invented {number}")
        _grade_class(lab, term, size, f'[site]\ninstructors = ["prof@example.edu"]\n{lms.settings}')
        with serving(term), ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as apart:
            _launch(term, lms, 0)
            _wait(term, lambda record: not record.term.stale_records())
            reader = Person(link(term, 0))
            idle = apart.submit(reader.time_pages, _READ, seconds / 4).result()
            _launch(term, lms, lms.add_link(NAME))
            started = time.monotonic()
            _wait(term, lambda record: lms.posts)
            busy = apart.submit(reader.time_pages, _READ, seconds).result()
            _wait(term, lambda record: len(lms.grades) == size)
            took, first = time.monotonic() - started, len(lms.posts)
            _wait(term, lambda record: not record.deliveries.unsent())
        with serving(term), record_of(term) as stored:
            lms.know(site_url(stored))
            _wait(term, lambda record: not record.deliveries.unsent())
    slow, calm = (statistics.quantiles(one, n=20, method="inclusive")[-1] for one in (busy, idle))
    what = f"Pages while {size:,} grades go to an LMS, against idle, at the 95th percentile"
    detail = f"{1000 * slow:.1f} ms against {1000 * calm:.1f} ms; {first:,} sent in {took:.0f} s"
    yield Row(what, slow / calm, "×", 3, detail)
    yield Row("Sent by a second run", len(lms.posts) - first, "grades", 0)


def _grade_class(lab: Lab, term: Path, size: int, settings: str) -> None:
    """All share one graded attempt, since grading is not what is measured."""
    download, work = lab.folder(), Course.open().exercise(NAME).reference()
    write_tree(download / "s0", work)
    robot.write_roster(term, size)
    (term / "course.toml").write_text(settings, encoding="utf-8")
    for command in (["open", NAME, "--roster", "roster.csv"], ["batch", NAME, str(download)]):
        whole = [*GRADER, *command, "--out", NAME]
        subprocess.run(whole, cwd=term, env=environment(), check=True, capture_output=True)
    with record_of(term) as stored, stored.transaction():
        [record] = stored.records()
        [first] = record.with_work()
        attempt = record.attempts.counting(first)
        assert attempt
        for student in record.students():
            record.attempts.share(attempt, student)
            record.recount(student)


def _launch(term: Path, lms: Any, number: int) -> None:
    with record_of(term) as record:
        lms.know(url := site_url(record))
    with httpx.Client(base_url=url, timeout=120, trust_env=False) as browser:
        asked = browser.post("/lti/login", data=lms.login("prof", number)).next_request
        assert asked
        page = browser.post("/lti/launch", data=lms.answer(asked.url.params), follow_redirects=True)
        if "Sign out" not in page.text:
            raise Failed("The launch was refused.")


def _wait(term: Path, is_done: Callable[[Any], object]) -> None:
    end = time.monotonic() + 600
    with record_of(term) as record:
        while not is_done(record.records()[0]):
            if time.monotonic() > end:
                raise Failed("The grades did not arrive.")
            time.sleep(0.5)
