"""Course folders are their authors' files, so no migration has converted them."""

import shutil
from pathlib import Path

FIRST_RELEASE = Path(__file__).parents[1] / "released/f10029c/course"
OWN_TESTS = """import unittest

class Mine(unittest.TestCase):
    def test_mine(self):
        pass
"""


def test_tests_that_the_first_release_did_not_run_earn_no_points(cli, tmp_path):
    course = shutil.copytree(FIRST_RELEASE, tmp_path / "course")
    folder = course / "solutions/leap_years"
    (folder / "checks/test_mine.py").write_text(OWN_TESTS, encoding="utf-8")
    done = cli("grade", "leap_years", folder / "leap_years.py", "--course", course)
    assert done.stdout.startswith("Score: 10 / 10")
