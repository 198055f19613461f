"""The grader's optional parts: whether one is installed, and the command that installs it."""

import os
import shlex
import subprocess
import sys
from importlib import metadata

from packaging.requirements import Requirement

from grader.base.installation import PACKAGE
from grader.base.tomlfile import read_toml


def needs(extra: str) -> list[Requirement]:
    """From the checkout that this copy is in, or else from what pip noted at the install."""
    if (project := PACKAGE.parent / "pyproject.toml").is_file():
        return [*map(Requirement, read_toml(project)["project"]["optional-dependencies"][extra])]
    listed = map(Requirement, metadata.requires("cards-and-dice") or ())
    return [need for need in listed if str(need.marker) == f'extra == "{extra}"']


def is_installed(extra: str) -> bool:
    try:
        return all(
            need.specifier.contains(metadata.version(need.name), prereleases=True)
            for need in needs(extra)
        )
    except metadata.PackageNotFoundError:
        return False


def install_command(extra: str) -> str:
    """It names the packages themselves, so it is right however the grader was installed."""
    python = subprocess.list2cmdline if os.name == "nt" else shlex.join
    packages = " ".join(f'"{need.name}{need.specifier}"' for need in needs(extra))
    return f"{python([sys.executable])} -m pip install {packages}"
