"""Reading GitHub Classroom's list of commands, from autograding.json or from a workflow."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import msgspec
import yaml
from msgspec import Struct

from grader.base.errors import UserError
from grader.text import decode

_JSON = (".github/classroom/autograding.json", "autograding.json")
_ACTION = "classroom-resources/autograding-"


class Entry(Struct):
    run: str
    name: str = ""
    input: str | None = None
    output: str | None = None
    comparison: Literal["", "included", "exact", "regex"] | None = None
    points: float | None = None


@dataclass
class CommandList:
    file: str = ""
    entries: list[Entry] = field(default_factory=list)
    # The steps that run pytest, and share their points evenly among its tests.
    shared: list[Entry] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)  # the folder's other lists


class _Json(Struct):
    tests: list[Entry]


class _Inputs(Struct, rename="kebab"):
    command: str
    test_name: str = ""
    input: str = ""
    expected_output: str = ""
    comparison_method: Literal["", "contains", "exact", "regex"] = ""
    max_score: str = ""


def read_list(source: Path) -> CommandList:
    """A workflow with commands of its own is what GitHub runs, so it comes first."""
    workflows = sorted(source.glob(".github/workflows/*.y*ml"))
    paths = [path for path in workflows if _ACTION.encode() in path.read_bytes()]
    paths += filter(Path.is_file, map(source.joinpath, _JSON))
    if not paths:
        return CommandList()
    file, *others = (path.relative_to(source).as_posix() for path in paths)
    found, text = CommandList(file, unread=others), decode(paths[0].read_bytes())[0]
    try:
        if file in _JSON:
            found.entries = msgspec.json.decode(text, type=_Json, strict=False).tests
        else:
            _read_workflow(text, found)
    except (msgspec.DecodeError, yaml.YAMLError, ValueError) as error:
        advice = "Correct it."
        if "comparison" in str(error):
            advice = f"Use {'included' if file in _JSON else 'contains'}, exact or regex."
        raise UserError(f"{paths[0]} cannot be read: {error}. {advice}") from error
    return found


def _read_workflow(text: str, found: CommandList) -> None:
    document = yaml.load(text, yaml.BaseLoader)  # every input of an action is text
    jobs = msgspec.convert(document, dict[str, Any]).get("jobs", {})
    for job in msgspec.convert(jobs, dict[str, dict[str, Any]]).values():
        for step in msgspec.convert(job.get("steps", []), list[dict[str, Any]]):
            action = str(step.get("uses")).partition("@")[0]
            if not (action.startswith(_ACTION) and action.endswith("-grader")):
                continue
            is_shared = action.endswith("-python-grader")
            given = msgspec.convert(step.get("with") or {}, dict[str, str])
            given = {key: value.strip() for key, value in given.items()}
            inputs = msgspec.convert(given | ({"command": "pytest"} if is_shared else {}), _Inputs)
            if not (inputs.max_score or "0").replace(".", "", 1).isdecimal():
                raise ValueError(f"`max-score` is {inputs.max_score!r}, which is no number")
            method = inputs.comparison_method
            entry = Entry(
                *(inputs.command, inputs.test_name or str(step.get("name", ""))),
                *(inputs.input, inputs.expected_output),
                comparison="included" if method == "contains" else method,
                points=float(inputs.max_score or 0),
            )
            (found.shared if is_shared else found.entries).append(entry)
