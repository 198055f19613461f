"""The judge: the process that holds the checks and their answers, and never runs student code."""
