"""From each LMS's download, through the real commands, to the file that it imports."""

import csv
import io

import pytest
import toy
from lms.samples import EXCEL, EXPECTED, GRADEBOOKS, IMANI, SAM, SAM2, listing, zipped

from grader.text import decode

DUE = ["--due", "2026-10-02 23:59:59", "--timezone", "America/Los_Angeles"]
# Tadhg's first attempt is wrong and his last is right; Renée is one day late.
SCORES = {"tobrella": "10", "zquinone": "10", "starrow": "10", "starrow2": "6", "r_vanderholk": "9"}


def download(folder, lms):
    files = {}
    for entry in listing(min(EXPECTED["lms"][lms]["listings"])):
        wrong = any(mark in entry for mark in ("(1)", "01-15-20", " 115 AM"))
        source = (toy.WRONG if wrong else toy.RIGHT) if entry.endswith(".py") else "text"
        files[entry.replace("poker_hand", "shapes")] = source
    return zipped(folder, files)


@pytest.mark.parametrize("lms", GRADEBOOKS)
def test_a_download_becomes_an_import(tmp_path, cli, toy_course, lms):
    out, filled, gradebook = tmp_path / "out", tmp_path / "import.csv", GRADEBOOKS[lms]
    batch = ["batch", "shapes", download(tmp_path, lms), "--out", out, "--course", toy_course]
    done = cli(*batch, "--roster", gradebook, "--roster", EXCEL, *DUE, "--jobs", "1")
    if lms == "brightspace":
        assert done.returncode == 1 and "--match 73013=STUDENT" in done.stdout
        done = cli("export", out, "--to", filled)
        assert f"in need of attention: Sam Tarrow ({SAM}, starrow); Sam Tarrow" in done.stdout
        assert len(filled.read_bytes().splitlines()) == 4
        done = cli(*batch, "--match", f"73013={SAM}", "--match", f"73014={SAM2}", "--jobs", "1")
    assert done.returncode == 0, done.stdout + done.stderr

    export = ["export", out, "--gradebook", gradebook, "--to"]
    if lms == "canvas":
        done = cli(*export, filled)
        assert (done.returncode, filled.exists()) == (2, False) and "--column" in done.stderr
        assert "would overwrite" in cli("export", out, "--to", out / "grader.sqlite3").stderr
        export[2:2] = ["--column", "Assignment 05"]
    done = cli(*export, filled)
    assert done.returncode == 0, done.stderr
    assert "Wrote 5 grades" in done.stdout and f"handed in: Imani Okwerra ({IMANI}" in done.stdout
    assert "out of 10, but the column is out of 60" in done.stderr
    text = io.StringIO(decode(filled.read_bytes())[0])
    rows = list(csv.reader(text, delimiter="\t" if lms == "blackboard" else ","))[-5:]
    who, score = {"canvas": (3, 5), "moodle": (2, 4), "blackboard": (2, 6)}.get(lms, (1, 2))
    assert {row[who].strip("#").partition("@")[0]: row[score] for row in rows} == SCORES
