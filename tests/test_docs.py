"""The README and the manual say what the product does."""

import re
from pathlib import Path

import click
import pytest

from grader.cli import SECTIONS, main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "examples/README.md", *sorted(ROOT.glob("docs/*.md"))]
COMMANDS = [name for names in SECTIONS.values() for name in names]


def sections(page):
    """By anchor, each with its subsections. The whole page is under ""."""
    text = page.read_text(encoding="utf-8")
    outside_code = re.sub(r"(?ms)^```.*?^```", lambda code: " " * len(code[0]), text)
    headings = list(re.finditer(r"(?m)^(#+) (.*)", outside_code))
    found = {"": text}
    for index, heading in enumerate(headings):
        ends = (h.start() for h in headings[index + 1 :] if len(h[1]) <= len(heading[1]))
        anchor = re.sub(r"[^\w -]", "", heading[2]).lower().replace(" ", "-")
        found[anchor] = text[heading.start() : next(ends, None)]
    return found


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text(encoding="utf-8")):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists() and (not anchor or anchor in sections(target)), link


def command(name):
    return main.get_command(click.Context(main), name)


@pytest.mark.parametrize("name", COMMANDS)
def test_the_help_explains_every_flag(name):
    flags = [param for param in command(name).params if isinstance(param, click.Option)]
    assert flags and not [flag.opts for flag in flags if not (flag.help or flag.hidden)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_flags_that_a_page_shows_with_a_command_exist(page):
    text = page.read_text(encoding="utf-8").replace("\\\n", " ")
    for name, rest in re.findall(rf"(?:grader |`)({'|'.join(COMMANDS)}) ([^`\n]*)", text):
        known = {opt for p in command(name).params for opt in (*p.opts, *p.secondary_opts)}
        assert set(re.findall(r"--[\w-]+", rest)) <= {"--help", *known}, f"{name} {rest}"


def test_the_readme_shows_a_real_report(cli):
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    [shown] = re.findall(r"```text\n(Score: .*?)```", readme, re.DOTALL)
    work = ROOT / "examples/otto_offbyone"
    report = cli("grade", "poker_hand", work, env={"COLUMNS": "100"}).stdout
    assert report == shown and "\n  > " in shown
