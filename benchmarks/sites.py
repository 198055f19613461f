"""The site: how soon a report is on screen, and how it bears a whole class at the deadline.

Chromium hands in the robot's ten solutions, timed from click to painted report; medians of 5. Then
the mixed class hands in evenly and follows the queue, with the search for the line on. One more
student loads four pages in turn, ten a second, before and meanwhile. Last, 20 receipts are timed
before and during a `batch` of that exercise.
"""

import multiprocessing
import shutil
import statistics
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

from benchmarks import robot
from benchmarks.lab import GRADER, Files, Lab, mixed_solutions, require_grade
from benchmarks.meter import Failed, environment, tree_size
from benchmarks.serving import Person, link, record_of, serving
from benchmarks.table import Row
from grader.course.course import Course
from grader.record.queue import Task

NAME = "poker_hand"
PAGE = f"/exercises/{NAME}"
_READ = ("/", PAGE, f"{PAGE}/attempts/1", f"{PAGE}/handout")


def site(lab: Lab) -> Iterator[Row]:
    exercise, term = Course.open().exercise(NAME), lab.folder()
    correct = [exercise.reference(), *exercise.correct_solutions().values()]
    size, repeats, mixed = lab.students, 1 if lab.quick else 5, mixed_solutions(exercise)
    mailed, batch = robot.measure(crowd=2, repeats=repeats), lab.mixed_class[0].usage.wall
    robot.write_roster(term, size)
    opening = [*GRADER, "open", NAME, "--out", NAME, "--roster", "roster.csv"]
    subprocess.run(opening, cwd=term, check=True, capture_output=True)
    with serving(term) as pid:
        work = [robot.own_work(correct, 2 + number) for number in range(2 * repeats)]
        shown = _in_a_browser(link(term, 0), work)
        for way, own in (("drop", shown[:repeats]), ("push", shown[repeats:])):
            ours, theirs = statistics.median(own), mailed[f"{way}, median"]
            what = f"From upload to report on screen, against the robot's mail for a {way}"
            yield Row(what, ours / theirs, "×", 1, f"{ours:.2f} s against {theirs:.2f} s")
        work = [robot.own_work(mixed, number) for number in range(size)]
        yield from _deadline(term, pid, work, size / 5, batch)
        subprocess.run([*GRADER, "term", "."], cwd=term, check=True, capture_output=True)
        for number in range(size):
            reports = term / NAME / "students" / f"s{number}"
            require_grade(reports, mixed[number % len(mixed)] in correct)
        yield _beside_a_batch(lab, term, correct, 4 * repeats)


def _deadline(
    term: Path, pid: int, work: list[Files], seconds: float, batch: float
) -> Iterator[Row]:
    students = [Person(link(term, number)) for number in range(len(work))]
    reader, sizes, scored = Person(link(term, 0)), [], 0.0

    def hand_in(number: int) -> float:
        time.sleep(max(started + number * seconds / len(work) - time.monotonic(), 0))
        receipt, wait = students[number].upload(PAGE, work[number])
        students[number].wait_for_score(receipt)
        return wait

    with (
        # In this process, the reader would also time its wait for the crowd's threads.
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as apart,
        ThreadPoolExecutor(len(work)) as threads,
        record_of(term) as record,
    ):
        idle = apart.submit(reader.time_pages, _READ, seconds / 4).result()
        started, reading = time.monotonic(), apart.submit(reader.time_pages, _READ, seconds)
        crowd = [threads.submit(hand_in, number) for number in range(len(work))]
        while not all(one.done() for one in crowd) or record.queue.count(None):
            sizes.append(tree_size(pid, with_root=True))
            time.sleep(1)
            if not scored and reading.done() and not record.queue.count(None, Task.HAND_IN):
                scored = time.monotonic() - started
    waits, ended = (
        [one.result() for one in crowd if not one.exception()],
        time.monotonic() - started,
    )
    what = f"{len(work)} hand in within {seconds:.0f} s: receipted and graded"
    detail = f"slowest receipt: {max(waits):.2f} s"
    yield Row(what, 100 * len(waits) / len(work), "%", least=100, detail=detail)
    detail = f"{scored or ended:.0f} s against {batch:.0f} s; last line: {ended:.0f} s"
    what = "Their last score, against a `batch --no-locate` of the same work"
    yield Row(what, (scored or ended) / batch, "×", 1.2, detail)
    busy, calm = (
        statistics.quantiles(one, n=20, method="inclusive")[-1] for one in (reading.result(), idle)
    )
    detail = f"{1000 * busy:.1f} ms against {1000 * calm:.1f} ms"
    yield Row("Pages meanwhile, against idle, at the 95th percentile", busy / calm, "×", 3, detail)
    yield Row("Peak memory, with the judges and student processes", max(sizes) / 1e6, "MB", 500)


def _beside_a_batch(lab: Lab, term: Path, correct: list[Files], count: int) -> Row:
    """The batch feeds the same exercise. It is stopped once the receipts have been timed."""
    student, download = Person(link(term, 0)), lab.write_class(correct[1:], lab.students)[0].parent

    def receipts(first: int) -> float:
        waits = []
        for number in range(first, first + count):
            receipt, wait = student.upload(PAGE, robot.own_work(correct[:1], number))
            student.wait_for_score(receipt)
            waits.append(wait)
        return statistics.median(waits)

    idle, command = receipts(1000), [*GRADER, "batch", NAME, str(download), "--out", NAME, "--yes"]
    with subprocess.Popen(command, cwd=term, env=environment(), stdout=subprocess.PIPE) as batch:
        assert batch.stdout
        if not any(line.startswith(b"Found") for line in batch.stdout):
            raise Failed("The batch did not start.")
        busy = receipts(2000)
        if batch.poll() is not None and not lab.quick:
            raise Failed("The batch ended before the last hand-in.")
        batch.terminate()
    what = f"A receipt during a batch of {lab.students}, against idle"
    return Row(what, busy / idle, "×", 3, f"{1000 * busy:.0f} ms against {1000 * idle:.0f} ms")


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
            while not (
                painted := page.evaluate("performance.getEntriesByType('paint')[0]?.startTime")
            ):
                time.sleep(0.02)
            times.append((page.evaluate("performance.timeOrigin") + painted - clicked) / 1000)
        return times
