"""The README and the manual say what the product does."""

import re
from pathlib import Path

import pytest

from grader.cli import SECTIONS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "examples/README.md", *sorted(ROOT.glob("docs/*.md"))]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text(encoding="utf-8")):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists() and (not anchor or anchor in anchors(target)), link


@pytest.mark.parametrize("command", [name for names in SECTIONS.values() for name in names])
def test_every_flag_is_in_the_manual(cli, command):
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    flags = set(re.findall(r"(?m)^  (?:-\w, )?(--[\w-]+)", cli(command, "--help").stdout))
    documented = set(re.findall(r"--[\w-]+", manual))  # whole flags: --to is not found in --token
    assert "--course" in flags and flags - documented == set()


def test_the_readme_shows_a_real_report(cli):
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    [shown] = re.findall(r"```text\n(Score: .*?)```", readme, re.DOTALL)
    work = ROOT / "examples/otto_offbyone"
    report = cli("grade", "poker_hand", work, env={"COLUMNS": "100"}).stdout
    assert report == shown and "\n  > " in shown
