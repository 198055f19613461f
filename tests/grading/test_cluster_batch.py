"""`batch --cluster`, against a real scheduler and worker processes on loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
import toy
from serving import site_in, words

import grader
from grader.base.errors import UserError
from grader.base.files import read_tree, write_tree
from grader.course.course import Course
from grader.intake.submission import Submission
from grader.judge.session.options import Options
from grader.scores.result import Person

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs the sandbox")

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
INSTALLED = Path(grader.__file__).parents[1]
SLOW = "import time\ntime.sleep(0.3)\n"


def until(condition):
    deadline = time.monotonic() + 240
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return value


class Site:
    """A scheduler, and workers that each have a folder of their own."""

    def __init__(self, folder):
        self.folder, self.processes = folder, []
        card = folder / "scheduler.json"
        self.scheduler = self.start("scheduler", "--port", "0", "--scheduler-file", card)
        until(lambda: card.exists() and card.read_bytes().endswith(b"}"))
        self.address = json.loads(card.read_bytes())["address"]

    def start(self, role, *arguments, path=INSTALLED):
        home = self.folder / str(len(self.processes))
        home.mkdir()
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *LOOPBACK, *arguments]
        environment = os.environ | {"TMPDIR": str(home), "PYTHONPATH": str(path)}
        with (home / "log").open("wb") as log:
            process = subprocess.Popen(command, cwd=home, env=environment, stderr=log)
        self.processes.append(process)
        return process

    def add_worker(self, threads=1, path=INSTALLED):
        return self.start("worker", self.address, "--no-nanny", f"--nthreads={threads}", path=path)

    def start_batch(self, course, folder):
        command = [sys.executable, "-m", "grader", "batch", "shapes", "class", "--out", "out"]
        command += ["--course", course, "--cluster", self.address]
        with (folder / "errors").open("wb") as errors:
            self.processes.append(subprocess.Popen(command, cwd=folder, stderr=errors))
        return self.processes[-1]

    def wait_for_workers(self, count):
        with distributed.Client(self.address, set_as_default=False) as client:
            until(lambda: len(client.nthreads()) == count)
            return list(client.nthreads())

    def solutions(self):
        return [
            path for folder, _, names in os.walk(self.folder) for path in names if "shapes" in path
        ]

    def close(self):
        for process in self.processes:
            process.kill()
            process.wait()


@pytest.fixture
def site(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("site"))
    yield site
    site.close()


def write_class(folder, sources):
    files = {f"s{n}/shapes.py": f"{text}# {n}\n".encode() for n, text in enumerate(sources)}
    write_tree(folder / "class", files)


def said(folder):
    return (folder / "errors").read_text(encoding="utf-8")


def points(folder):
    paths = folder.glob("out/students/*/result.json")
    results = [json.loads(path.read_bytes()) for path in paths]
    return {r["student"]["id"]: r["points"] for r in results if r["status"] == "graded"}


def test_results_equal_the_local_run_and_nothing_stays_behind(site, cli, toy_course, tmp_path):
    worker = site.add_worker(threads=2)
    dataset = "def load(path, full):\n    return path.read_text(encoding='utf-8').split()\n"
    write_tree(toy_course, {"datasets/sides.py": dataset.encode()})
    check = '''
        from grader import check

        @check(points=4, category="Perimeter", hint="Four sides.")
        def test_perimeter(student, dataset):
            """The perimeter goes all the way round."""
            student.expect(f"perimeter({dataset[0]}, 1)", 2 * int(dataset[0]) + 2)
    '''
    manifest = 'dataset = "sides"\n' + toy.MANIFEST
    toy.write_course(toy_course, {"exercise.toml": manifest, "checks/test_hidden.py": check})
    (tmp_path / "own.txt").write_text("1234", encoding="utf-8")
    write_class(tmp_path, [toy.RIGHT, toy.WRONG, "def area(:\n", "raise SystemExit('é')\n"])
    batch = ["batch", "shapes", "class", "--course", toy_course, "--dataset", "own.txt"]

    here = cli(*batch, "--out", "here", "--jobs", 1, cwd=tmp_path)
    there = cli(*batch, "--out", "out", "--cluster", site.address, cwd=tmp_path)

    assert (here.returncode, there.returncode) == (0, 0), here.stderr + there.stderr
    assert points(tmp_path) == {"s0": 10, "s1": 6, "s2": 0, "s3": 0}
    reports = read_tree(tmp_path / "out/students")
    assert reports == read_tree(tmp_path / "here/students")
    assert (tmp_path / "out/grades.csv").read_bytes() == (tmp_path / "here/grades.csv").read_bytes()
    assert b"perimeter(1234, 1)" in reports["s1/report.txt"]
    assert "landlock" in json.loads(reports["s0/result.json"])["protections"]
    assert not site.solutions()
    assert not psutil.Process(worker.pid).children()


@pytest.mark.slow
def test_a_killed_worker_loses_nothing_and_a_late_one_takes_over(site, toy_course, tmp_path):
    write_class(tmp_path, [toy.RIGHT + SLOW, toy.WRONG + SLOW] * 6)
    batch = site.start_batch(toy_course, tmp_path)
    until(lambda: "Waiting for workers" in said(tmp_path))
    first = site.add_worker()
    until(lambda: points(tmp_path) and "Grading on 1 worker" in said(tmp_path))
    first.kill()
    until(lambda: said(tmp_path).count("Waiting for workers") == 2)
    assert len(points(tmp_path)) < 12
    site.add_worker()

    assert batch.wait(240) == 0, said(tmp_path)
    assert points(tmp_path) == {f"s{n}": 6 if n % 2 else 10 for n in range(12)}


@pytest.mark.slow
def test_a_killed_batch_leaves_no_solutions_on_the_workers(site, toy_course, tmp_path):
    worker = site.add_worker()
    write_class(tmp_path, [toy.RIGHT + SLOW] * 20)
    batch = site.start_batch(toy_course, tmp_path)
    until(lambda: points(tmp_path))
    assert site.solutions()
    batch.kill()
    until(lambda: not site.solutions() and not psutil.Process(worker.pid).children())


@pytest.mark.slow
def test_a_lost_scheduler_keeps_finished_grades_and_gives_no_zero(site, toy_course, tmp_path):
    site.add_worker()
    write_class(tmp_path, [toy.RIGHT + SLOW] * 20)
    batch = site.start_batch(toy_course, tmp_path)
    until(lambda: points(tmp_path))
    site.scheduler.kill()

    assert batch.wait(240) == 1
    assert f"The scheduler at {site.address} failed" in said(tmp_path)
    assert set(points(tmp_path).values()) == {10}


@pytest.mark.parametrize("late", [False, True])
def test_a_worker_of_another_version_is_refused_by_name(site, toy_course, tmp_path, late):
    other = shutil.copytree(Path(grader.__file__).parent, tmp_path / "other/grader")
    with (other / "base/installation.py").open("a", encoding="utf-8") as file:
        file.write('VERSION = "0.0.1"\n')
    write_class(tmp_path, [toy.RIGHT])
    if late:
        batch = site.start_batch(toy_course, tmp_path)
        until(lambda: "Waiting for workers" in said(tmp_path))
    site.add_worker(path=other.parent)
    [name] = site.wait_for_workers(1)
    if not late:
        batch = site.start_batch(toy_course, tmp_path)

    assert batch.wait(240) == 2
    assert f"Worker {name} has grader 0.0.1, not {grader.__version__};" in said(tmp_path)
    assert not points(tmp_path)


def test_work_is_drawn_only_a_little_ahead_and_an_edited_suite_is_refused(site, toy_course):
    from grader.grading.cluster.client import Cluster

    site.add_worker()
    exercise, drawn = Course.open(toy_course).exercise("shapes"), []

    def work():
        for number in range(1000):
            drawn.append(number)
            yield Submission({"shapes.py": toy.RIGHT.encode()}, ()), Person(str(number))

    with Cluster(site.address, exercise, Options()) as cluster:
        assert next(cluster.grade_all(work())).points == 10
    assert drawn == [0, 1]

    toy.write_course(toy_course, {"README.md": "Edited since.\n"})
    refusal = pytest.raises(UserError, match="Worker tcp.* copy of shapes differs")
    with Cluster(site.address, exercise, Options()) as cluster, refusal:
        cluster.check_reference()


@pytest.mark.slow
def test_no_scheduler_and_no_dask_are_explained(cli, toy_course, tmp_path):
    write_class(tmp_path, [toy.RIGHT])
    batch = ["batch", "shapes", "class", "--out", "out", "--course", toy_course, "--cluster"]
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        run = cli(*batch, f"127.0.0.1:{silent.getsockname()[1]}", cwd=tmp_path)
    assert run.returncode == 2
    assert "No Dask scheduler answers" in run.stderr

    write_tree(tmp_path, {"bare/distributed.py": b"raise ImportError"})
    run = cli(*batch, "anything", cwd=tmp_path, env={"PYTHONPATH": "bare"})
    assert run.returncode == 2
    assert '-m pip install "distributed>=' in run.stderr


def test_the_site_grades_on_a_cluster(site, cli, toy_course):
    with site_in(cli, toy_course, toy_course) as served:
        ann = served.prepare().start("--cluster", site.address).person("ann")
        receipt = ann.upload(toy.WRONG)
        assert "in the queue" in words(receipt)  # there is no worker yet
        site.add_worker()
        assert "only two sides" in words(ann.follow(receipt))
