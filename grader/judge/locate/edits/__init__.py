"""The small edits that are worth trying on a piece of code."""
