"""The invented LMS files in tests/lms-samples, and downloads made from their listings."""

import json
import zipfile
from pathlib import Path
from zoneinfo import ZoneInfo

from grader.base.files import write_tree

SAMPLES = Path(__file__).parent.parent / "lms-samples"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text(encoding="utf-8"))
ZONE = ZoneInfo(EXPECTED["assignment"]["timezone"])
EXCEL = SAMPLES / "roster_excel.csv"
GRADEBOOKS = {lms: SAMPLES / about["roster"] for lms, about in EXPECTED["lms"].items()}
ZOE, TADHG, SAM, SAM2, RENEE, IMANI = (student["id"] for student in EXPECTED["students"])


def listing(name):
    """A listing's entries, each holding its own name."""
    entries = (SAMPLES / name).read_text(encoding="utf-8").splitlines()
    return {entry: entry.encode("utf-8") for entry in entries}


def unpacked(folder, files):
    write_tree(folder / "download", files)
    return folder / "download"


def zipped(folder, files):
    with zipfile.ZipFile(folder / "download.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return folder / "download.zip"


def saved(folder, text, name="roster.csv", encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name
