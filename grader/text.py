"""Released names that the dataset modules of copied courses import."""

from grader.base.text import decode, one_line, plural, printable, shorten

__all__ = ["decode", "one_line", "plural", "printable", "shorten"]
