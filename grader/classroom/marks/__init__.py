"""Marks and comments, given one at a time or in a spreadsheet."""
