"""A course as its author wrote it: exercises, starters, known mistakes and settings."""

from grader.course.course import Course

__all__ = ["Course"]
