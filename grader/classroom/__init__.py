"""All that people do with a term. A command and its page call the same function here.

`Term` and `Record`, which is one exercise of a term, are what those functions take.
"""

from grader.record.record import Record
from grader.record.term import Term

__all__ = ["Record", "Term"]
