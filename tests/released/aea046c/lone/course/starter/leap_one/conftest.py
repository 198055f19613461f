"""Lets pytest, and your editor's test button, run the checks in `checks/`."""

from importlib.util import find_spec
from pathlib import Path


def pytest_configure(config):
    if find_spec("grader"):
        from grader.practice.plain_pytest import register

        register(config, Path(__file__).parent)
