"""Assignments for check50. `reading.py` makes the draft."""
