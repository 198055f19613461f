"""Running the tests that were imported from otter, nbgrader and ok, by those graders' rules.

Their code lies in `checks/cases/`, and runs in the judge like any ordinary test. It reaches the
student's variables and functions through the bridge, so no expected answer goes to the student.
"""
