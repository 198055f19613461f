"""`python -m grader` is the `grader` command."""

import os
import sys

if __name__ == "__main__":
    # A student's own random.py or copy.py must not stand in for the real one.
    sys.path[:] = [entry for entry in sys.path if entry not in ("", os.getcwd())]
    from grader.cli import main

    main(prog_name="grader")
