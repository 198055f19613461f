"""Assignments for ok. `reading.py` makes the draft."""
