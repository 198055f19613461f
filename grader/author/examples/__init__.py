"""Tests for a folder with only a solution: it answers the examples that the instructor lists."""
