"""Assignments for otter. `reading.py` makes the draft."""
