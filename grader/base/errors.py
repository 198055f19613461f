"""The errors that a user is meant to read."""


class UserError(Exception):
    """Bad input. The message names the cause and the fix; the command exits with 2."""


class GraderError(Exception):
    """A fault of the grader or of an exercise, never of a student. The command exits with 1."""


class Refused(Exception):
    """One student's upload cannot be graded. The message is fit to show to that student."""
