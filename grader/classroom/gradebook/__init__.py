"""Grades as tables: each student's total, and the files that an LMS imports."""
