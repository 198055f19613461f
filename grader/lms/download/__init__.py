"""Splits an LMS's bulk download into one upload for each student."""
