"""Finding the line that is wrong, by trying small edits of the student's own code.

The edits are run in the sandbox and judged by the checks. They may hold pieces of our solutions,
so no text from those runs is ever shown: only the place and the kind of the edit.
"""
