"""Turns a `Submission` into a `Result`, with the checks, the style rules and the diagnosis."""
