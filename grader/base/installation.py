"""This copy of the grader: its version, and the folder that it is in."""

from pathlib import Path

VERSION = "0.1.0"
PACKAGE = Path(__file__).resolve().parents[1]
