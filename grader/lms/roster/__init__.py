"""Reads class lists, and joins several into one `Roster`.

Cells may be separated by commas, semicolons, tabs or `|`, in UTF-8, UTF-16 or cp1252. A title
above the header, and empty or repeated rows, do no harm. Ids that a spreadsheet has changed still
match (`410034`, `410034.0` or `410,034` for `00410034`), and the spelling with zeros is used if
any roster has it. A rounded id (`4.1E+05`) is an error.
"""
