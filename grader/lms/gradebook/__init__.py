"""Writes grades as plain CSV, or into the LMS's own gradebook file."""
