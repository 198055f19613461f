"""Splits an LMS's bulk download into one upload for each student.

The LMS's receipts and its test student are ignored, and so are earlier attempts that could not
count. So are `index.html`, READMEs and tables at the top level of the download. A Moodle entry is
left unmatched if its name and its number are not the same participant's. Without a roster, an id
that is unsafe as a folder name is changed, and gains a short hash.
"""
