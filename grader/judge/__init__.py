"""Runs an exercise's checks. The judge process holds the answers, and never runs student code.

It reads the outcomes of checks in our own form from pytest-json-report, and those of ordinary
tests from pytest's hooks. The list of checks and the maximum come from the suite. Explaining is
one of its jobs, and `explain/steps.py` lists the steps. The search for the line (`locate/`) runs
edited copies of the student's code in a student process.
"""
