"""The author's guide, followed as it is written."""

import json
import re
import shutil
import zipfile

import guides
import pytest

GUIDE = (guides.ROOT / "docs/authors.md").read_text(encoding="utf-8")
WALK = GUIDE.split("\n## ")[1]
# A paragraph that starts with a file's name, and the block below it.
FILE = re.compile(r"(?m)^`([\w/]+\.\w+)` (?:.+\n)+\n```\w+\n((?s:.*?))^```$")


@pytest.fixture(scope="module")
def desk(cli, tmp_path_factory):
    """The folder that the walk-through was followed in."""
    desk = tmp_path_factory.mktemp("desk")

    def follow(text):
        page = desk / "page.md"
        page.write_text(text, encoding="utf-8")
        guides.follow(page, cli, desk)

    editing = re.search(r"In `(.+?)`, delete `(.+?)`", WALK)
    follow(WALK[: editing.start()])
    folder = desk / editing[1]
    shutil.rmtree(folder / editing[2])
    for name, text in FILE.findall(WALK):
        (folder / name).write_text(text, encoding="utf-8")
    follow(WALK[editing.end() :])
    return desk


def grade(cli, desk, work, *flags, **sources):
    for name, source in sources.items():
        (work / f"{name}.py").write_text(source, encoding="utf-8")
    return cli("grade", "playlist", work, "--course", "my-course", *flags, cwd=desk).stdout


def test_the_bundle_holds_the_starter_and_no_answer(desk):
    with zipfile.ZipFile(desk / "playlist.zip") as bundle:
        files = {name.rpartition("/")[2]: bundle.read(name) for name in bundle.namelist()}
    assert b"raise NotImplementedError" in files["playlist.py"]
    assert (
        files["total.py"].strip() == b'"""Read song lengths in seconds, and print their total."""'
    )
    assert not {"test_hidden.py", "mistakes.toml"} & set(files)


def test_another_correct_solution_gets_full_marks(cli, desk, tmp_path):
    playlist = "def clock(seconds):\n    return '%d:%02d' % divmod(seconds, 60)\n"
    total = (
        "import playlist\n"
        "seconds = sum(int(word) for word in input().split())\n"
        "print('In all:', playlist.clock(seconds))\n"
    )
    result = json.loads(grade(cli, desk, tmp_path, "--json", playlist=playlist, total=total))
    assert result["points"] == 10


def test_the_known_mistake_is_named_in_other_code(cli, desk, tmp_path):
    playlist = "def clock(seconds):\n    return '%d:%d' % divmod(seconds, 60)\n"
    report = grade(
        cli, desk, tmp_path, playlist=playlist, total=dict(FILE.findall(WALK))["total.py"]
    )
    assert "Seconds below ten need a leading zero." in " ".join(report.split())


BET = """\
from outcome import Outcome


class Bet:
    def __init__(self, amount, outcome):
        self.amount, self.outcome = amount, outcome

    def price(self):
        return self.amount

    def winAmount(self):
        profit = self.amount * self.outcome.odds
        return self.amount + profit
"""


def test_the_checks_after_the_walk_through_run(cli, tmp_path):
    public, hidden = re.findall(r"(?ms)^```python\n(.*?)^```", GUIDE.partition("\n## Checks")[2])
    files = {
        "README.md": "# Bets\n",
        "exercise.toml": (
            'format = 1\ntitle = "Bets"\nsubmit = ["bet.py"]\ngiven = ["outcome.py"]\n'
            'imports = ["from outcome import Outcome"]\n[categories]\nBet = 4\n'
        ),
        "bet.py": BET,
        "outcome.py": "import collections\nOutcome = collections.namedtuple('O', 'name odds')\n",
        "checks/test_public.py": public,
        "checks/test_hidden.py": hidden,
    }
    folder = tmp_path / "solutions/bet"
    (folder / "checks").mkdir(parents=True)
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    (tmp_path / "bet.py").write_text(BET.replace("self.amount + profit", "profit"), "utf-8")
    done = cli("grade", "bet", tmp_path / "bet.py", "--course", tmp_path, "--json")
    assert json.loads(done.stdout)["points"] == 2
