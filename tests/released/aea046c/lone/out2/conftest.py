"""Keeps pytest, and editors that look for tests, from running students' code."""

collect_ignore = ["students"]
