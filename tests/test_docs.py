"""The README and the manual say what the product does."""

import re
from pathlib import Path

import pytest

from grader.cli import SECTIONS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "examples/README.md", *sorted(ROOT.glob("docs/*.md"))]
REFERENCE = ROOT / "docs/reference.md"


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


def linked_from_reference(link):
    file, _, anchor = link.partition("#")
    return sections(REFERENCE.parent / file if file else REFERENCE)[anchor]


def manual_of(command):
    """The sections headed `grader COMMAND`, and where the reference's table of commands leads.

    One that says that the command takes the "flags of [another](link)" includes that section.
    """
    reference = sections(REFERENCE)
    texts = [text for at, text in reference.items() if f"-grader-{command}-" in f"-{at}-"]
    table = reference[""].partition("\n## ")[0]
    links = re.findall(rf"\[[^]]*`{command}`[^]]*\]\((\S+?)\)", table)
    links += re.findall(r"flags\sof\s\[[^]]*\]\((\S+?)\)", "".join(texts))
    return "".join([*texts, *map(linked_from_reference, links)])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text(encoding="utf-8")):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists() and (not anchor or anchor in sections(target)), link


@pytest.mark.parametrize("command", [name for names in SECTIONS.values() for name in names])
def test_every_flag_is_in_the_manual(cli, command):
    flags = set(re.findall(r"(?m)^  (?:-\w, )?(--[\w-]+)", cli(command, "--help").stdout))
    # Whole flags: --to is not found in --token. The reference opens with those of every command.
    documented = {"--course", "--help", *re.findall(r"--[\w-]+", manual_of(command))}
    lacking = sorted(flags - documented)
    assert "--course" in flags and not lacking, f"The manual of {command} lacks {lacking}"


def test_the_readme_shows_a_real_report(cli):
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    [shown] = re.findall(r"```text\n(Score: .*?)```", readme, re.DOTALL)
    work = ROOT / "examples/otto_offbyone"
    report = cli("grade", "poker_hand", work, env={"COLUMNS": "100"}).stdout
    assert report == shown and "\n  > " in shown
