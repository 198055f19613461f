"""Grading a piece of work with ok itself, to compare with."""

import json
import re
import sys
from collections.abc import Sequence

import msgspec

from grader.author.importers.draft import Files, OwnRunner
from grader.author.importers.ok.suites import OkTest, Settings
from grader.author.importers.running import folder_of, installed, run


def own_runner(settings: Settings, files: Files, tests: Sequence[OkTest]) -> OwnRunner | None:
    """The course's own copy of ok, or else the installed one. Its settings name no server."""
    commands = [[sys.executable, "ok"]] * ("ok" in files) + [[ok] for ok in [installed("ok")] if ok]
    if not commands:
        return None
    plain = msgspec.to_builtins(settings) | {"name": "a", "endpoint": "", "protocols": ["grading"]}
    plain["tests"] = {
        pattern: kind for pattern, kind in settings.tests.items() if kind != "ok_test"
    }
    plain["tests"] |= {test.file: "ok_test" for test in tests if test.file}
    plain["default_tests"] = [test.name for test in tests if test.suites]
    files = {name: data for name, data in files.items() if not name.endswith(".ok")}
    files["a.ok"] = json.dumps(plain).encode("ascii")
    for test in (test for test in tests if test.file):  # ok lists scores by these names
        files[test.file] += f"\ntest['name'] = {test.name!r}\n".encode()

    def points(work: Files) -> dict[str, float] | None:
        for command in commands:
            with folder_of({**files, **work}) as folder:
                printed = run([*command, "--local", "--no-update", "--score"], folder)
            if "Point breakdown" in printed:
                lines = re.findall(
                    r"(?m)^ +(.*): ([\d.]+)/[\d.]+\s*$", printed.rpartition("Point breakdown")[2]
                )
                return {name: float(score) for name, score in lines}
        return None

    return points
