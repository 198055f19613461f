"""Locating the third-party packages that a student process may import."""

import importlib.util
from collections.abc import Iterable
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

from grader.base.errors import UserError
from grader.base.files import read_tree

_COMPILED = (".so", ".pyd", ".dylib", ".dll")


@dataclass
class Packages:
    origins: dict[str, str] = field(default_factory=dict)  # module name: its file or folder
    paths: set[Path] = field(default_factory=set)


def locate(distributions: Iterable[str]) -> Packages:
    """Find installed distributions, with all that they require."""
    found, seen = Packages(), set()
    waiting = [Requirement(name).name for name in distributions]
    while waiting:
        name = waiting.pop()
        if name.lower() in seen:
            continue
        seen.add(name.lower())
        try:
            distribution = metadata.distribution(name)
        except metadata.PackageNotFoundError as error:
            raise UserError(
                f"exercise.toml: `packages` needs {name}, which is not installed. "
                f"Install it beside the grader: python -m pip install {name}"
            ) from error
        for requirement in map(Requirement, distribution.requires or ()):
            if not requirement.marker or requirement.marker.evaluate({"extra": ""}):
                waiting.append(requirement.name)
        for entry in _top_level(distribution) - {"..", "__pycache__", "grader"}:
            found.paths.add(Path(str(distribution.locate_file(entry))))
            module = entry.partition(".")[0]
            spec = importlib.util.find_spec(module) if module.isidentifier() else None
            if spec and spec.origin:
                found.origins[module] = spec.origin
                found.paths.update(map(Path, spec.submodule_search_locations or [spec.origin]))
            elif spec and module == entry:  # a package without an __init__.py
                found.origins[module] = str(distribution.locate_file(entry))
    return found


def _top_level(distribution: metadata.Distribution) -> set[str]:
    record = distribution.read_text("RECORD") or distribution.read_text("top_level.txt") or ""
    entries = {line.split(",")[0].split("/")[0] for line in record.splitlines()} - {""}
    return entries or {distribution.name.replace("-", "_").lower()}


def pure_files(packages: Packages) -> dict[str, bytes]:
    """The packages' files by their paths, without any compiled code."""
    files: dict[str, bytes] = {}
    for origin in map(Path, packages.origins.values()):
        if folder := _folder(origin):
            files |= {f"{folder.name}/{name}": data for name, data in read_tree(folder).items()}
        else:
            files[origin.name] = origin.read_bytes()
    return {name: data for name, data in files.items() if not name.endswith(_COMPILED)}


def compiled_module(packages: Packages) -> str:
    """The first module that holds machine code, or nothing."""
    for name, origin in sorted(packages.origins.items()):
        files = folder.rglob("*") if (folder := _folder(Path(origin))) else [Path(origin)]
        if any(file.name.endswith(_COMPILED) for file in files):
            return name
    return ""


def _folder(origin: Path) -> Path | None:
    """A package's. None for a single file."""
    if origin.name.startswith("__init__."):
        return origin.parent
    return origin if origin.is_dir() else None
