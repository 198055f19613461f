"""The program that `run_autograder` starts inside Gradescope's container."""

import sys
from pathlib import Path

from grader.base.errors import GraderError, UserError
from grader.grading.gradescope import grade_for_gradescope
from grader.text import printable

if __name__ == "__main__":
    try:
        print(grade_for_gradescope(Path.cwd(), reference_only="--prove" in sys.argv))
    except (UserError, GraderError) as error:
        sys.exit(f"Error: {printable(str(error))}")
