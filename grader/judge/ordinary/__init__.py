"""Running ordinary pytest, unittest and doctest suites in the judge, on code in the sandbox.

They are collected anew for each student process, in a private copy of `checks/`. An audit hook
stops a test from running student code in the judge by accident.
"""
