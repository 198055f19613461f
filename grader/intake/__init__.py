"""Turns an upload into a `Submission`: the files that will be graded.

What an upload may hold, and what happens then:

- UTF-8, UTF-16, UTF-32, cp1252 or a declared encoding; any line ends: read.
- `Poker_Hand (1).py.txt`, `poker_hand-2.py`, or any other name if only that file defines what the
  exercise asks for: graded, with a note.
- Nested folders and zips, hidden files, `__MACOSX`, virtual environments, stray files: searched or
  ignored.
- The student's own modules beside the file: importable. If a name clashes, the standard library or
  the given code is used.
- Packages, `src/` and `tests/` folders, relative imports, helpers in another folder: moved to
  where the starter has them, with their imports corrected.
- Tests under another name, such as `bet_test.py`, if the required file is missing or untouched:
  the file with the most tests that imports the solution is graded.
- A Jupyter notebook, if the required file is missing or untouched: its code cells are graded.
- `!pip`, `%magic` and `get_ipython()` lines; an unused import that fails: skipped, with a note.
- Syntax or common library names from a newer Python; a module that is used, but neither allowed
  nor handed in: the checks that need it fail, and the result needs attention.
- A file that fails at import after its definitions: what it defined is graded, with a note.
- A Word, PDF, rich text or notebook file that is named `.py`: 0 points. The report says how to
  save the code.
- No required file, two different ones (not counting an untouched starter), a link, a path that
  leaves the folder, or too large: refused.
"""
