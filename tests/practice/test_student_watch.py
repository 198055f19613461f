"""`grader check --watch`, driven by real saves."""

import json
import os
import queue
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager

import psutil
import pytest
import toy

LOOP = toy.RIGHT.replace("return width * height", "while True: pass")


@contextmanager
def watching(folder, env=None):
    """Yields the process and `until(test)`, which waits for a result that passes the test."""
    process = subprocess.Popen(
        [sys.executable, "-m", "grader", "check", "--watch", "--json", folder],
        env=os.environ | (env or {}),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    lines = queue.Queue()
    threading.Thread(target=lambda: [lines.put(x) for x in process.stdout], daemon=True).start()

    def until(test):
        while not test(result := json.loads(lines.get(timeout=90))):
            pass
        return result

    try:
        yield process, until
        started = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
        assert process.stderr.read().strip() == b"Stopped watching."
        _, left = psutil.wait_procs(started, timeout=2)
        assert [child for child in left if child.status() != psutil.STATUS_ZOMBIE] == []
    finally:
        process.kill()


def save_as_editors_do(path, text):
    path.with_suffix(".py~").write_text(text, encoding="utf-8")
    path.with_suffix(".py~").replace(path)


@pytest.mark.parametrize("watchfiles", [True, False])
def test_it_follows_saves_through_broken_states(work, tmp_path, watchfiles):
    if not watchfiles:
        (tmp_path / "watchfiles.py").write_text("raise ImportError", encoding="utf-8")
    file, manifest = work / "shapes.py", work / "checks" / "exercise.json"
    with watching(work, {"PYTHONPATH": str(tmp_path)}) as (process, until):
        assert until(lambda result: True)["next"] == "test_area"
        judges = psutil.Process(process.pid).children()
        save_as_editors_do(file, toy.RIGHT)
        until(lambda result: result["passed"])
        assert judges and psutil.Process(process.pid).children() == judges

        file.unlink()
        until(lambda result: "has no shapes.py" in str(result.get("problem")))
        save_as_editors_do(file, "def area(:")
        until(lambda result: "SyntaxError" in str(result.get("problem")))
        kept = manifest.read_bytes()
        manifest.write_bytes(b"{")
        until(lambda result: "damaged" in result.get("error", ""))
        manifest.write_bytes(kept)
        save_as_editors_do(file, toy.RIGHT)
        until(lambda result: result["passed"])


def test_a_save_cuts_short_the_check_of_an_endless_loop(work):
    manifest = work / "checks" / "exercise.json"
    public = json.loads(manifest.read_bytes())
    public["manifest"]["limits"] |= {
        "call_seconds": 500,
        "check_seconds": 500,
        "total_seconds": 500,
    }
    manifest.write_text(json.dumps(public), encoding="utf-8")
    with watching(work) as (process, until):
        until(lambda result: True)
        [judge] = psutil.Process(process.pid).children()
        [launcher] = judge.children()
        save_as_editors_do(work / "shapes.py", LOOP)
        while not any(child.cpu_times().user > 0.1 for child in launcher.children()):
            assert process.poll() is None
            threading.Event().wait(0.05)
        save_as_editors_do(work / "shapes.py", toy.RIGHT)
        assert until(lambda result: True)["passed"]
