"""Turns an upload into a `Submission`: the files that will be graded."""
