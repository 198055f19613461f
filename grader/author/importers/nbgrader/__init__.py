"""Assignments for nbgrader. `reading.py` makes the draft."""
