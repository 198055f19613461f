"""Reading `.cs50.yml`: which files are handed in, and where the checks are."""

import ast
import contextlib
import keyword
import re
import warnings
from dataclasses import dataclass
from typing import Any

import msgspec
import yaml

from grader.base.errors import UserError
from grader.judge.ordinary.check50.checks import USUAL_FILE
from grader.text import decode

SETTINGS = re.compile(r"(.*/)?\.cs50\.ya?ml")


class _Step(msgspec.Struct, forbid_unknown_fields=True):
    """One run of a check that is written in YAML."""

    run: str
    stdin: Any = msgspec.UNSET
    stdout: Any = msgspec.UNSET
    exit: int | None = None


class _Section(msgspec.Struct):
    files: list[tuple[str, str]] | None = None  # a tag, and a name or pattern
    checks: str | dict[str, list[_Step]] = USUAL_FILE
    dependencies: list[str] | None = None


class _Loader(yaml.SafeLoader):
    pass


_Loader.add_multi_constructor("!", lambda loader, tag, node: (tag, node.value))


@dataclass(frozen=True)
class Settings:
    checks: str = USUAL_FILE  # the file, by its path in the folder of the settings
    made: bytes = b""  # its text, if the checks are written in YAML
    required: tuple[str, ...] = ()
    included: tuple[str, ...] = ()  # names and patterns
    packages: tuple[str, ...] = ()


def read_settings(name: str, data: bytes) -> Settings | None:
    """None if the file is only for other tools, such as submit50."""
    try:
        whole = yaml.load(decode(data)[0], _Loader)
        if not isinstance(whole, dict):
            raise UserError(f"{name} has no part that starts with `check50:`. Correct it.")
        if not (found := whole.get("check50")):
            return None
        section = msgspec.convert({} if found is True else found, _Section, strict=False)
    except yaml.YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", "")
        where = f", line {mark.line + 1}," if mark else ""
        raise UserError(f"{name}{where} is not valid YAML: {problem}. Correct it.") from None
    except msgspec.ValidationError as error:
        raise UserError(
            f"{name} is not as check50 needs it: {str(error).replace('`$', '`check50')}. Each of "
            "`files` needs !require, !include or !exclude, and each step of a check `- run:`."
        ) from None
    tagged: dict[str, list[str]] = {"require": [], "include": [], "exclude": []}
    for tag, pattern in section.files or ():
        if tag not in tagged:
            raise UserError(f"{name} has the tag !{tag}. Use !require, !include or !exclude.")
        tagged[tag].append(pattern.removeprefix("./"))
    checks = section.checks
    return Settings(
        checks.removeprefix("./") if isinstance(checks, str) else USUAL_FILE,
        b"" if isinstance(checks, str) else _as_python(checks).encode("utf-8"),
        *(tuple(tagged["require"]), tuple(tagged["include"]), tuple(section.dependencies or ())),
    )


def _as_python(checks: dict[str, list[_Step]]) -> str:
    """With the names that check50 gives them. No prompt is awaited, and output is literal."""
    lines = ["import check50"]
    for title, steps in checks.items():
        name = re.sub(r"\W|^(?=\d)", "_", title)
        name += "" if name.isidentifier() and not keyword.iskeyword(name) else "_"
        lines += ["", "", "@check50.check()", f"def {name}():", f"    {title!r}"]
        for step in steps:
            line = f"    check50.run({_text(step.run)!r})"
            if step.stdin is not msgspec.UNSET:
                line += f".stdin({_text(step.stdin)!r}, prompt=False)"
            if step.stdout is not msgspec.UNSET:
                line += f".stdout({_text(step.stdout)!r}, regex=False)"
            lines.append(f"{line}.exit({'' if step.exit is None else step.exit})")
    return "\n".join(lines) + "\n"


def _text(value: Any) -> str:
    """As check50 has it: a list is its lines, an empty value is "None", and escapes count."""
    text = "\n".join(map(str, value)) if isinstance(value, list) else str(value)
    with contextlib.suppress(SyntaxError, ValueError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return str(ast.literal_eval('"' + text.replace("\n", r"\n") + '"'))
    return text
