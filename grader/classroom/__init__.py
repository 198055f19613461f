"""All that people do with a term. A command and its page call the same function here.

`Term` and `Record`, which is one exercise of a term, are what those functions take.

One attempt on the site goes this way. Work from an inbox or a download joins at step 3.

     1. `web/`: the page Hand in calls `take_upload`.
     2. `classroom/` checks the rules, and gives the receipt.
     3. `intake/` finds the files.
     4. `record/` stores it, in the ledger and in the queue.
     5. `service/`: the worker takes it from the queue.
     6. `grading/` sends it to a judge, and adds up the verdicts.
     7. `judge/` runs the checks against a process from `sandbox/`.
     8. `classroom/` makes it the work of each member of the group.
     9. `scores/` says which attempt counts, and applies the adjustments.
    10. `service/`: the watcher writes the files in OUT.

Whatever may change a score calls `score_changed`, and the files in OUT follow that.

The code uses these words, beside those that the guides explain:

- Verdict: how one check ended.
- Attempt: one time that a student handed in. Its arrival is when and how it came. One counts.
- Rules: a class's due date, rosters and percentages.
- Person: one student, under a key of our own. Their ids and addresses can change. In code, a
  `ClassMember`; `Student` is the checks' fixture.
- Allowance: what the term grants one student on one exercise: an accommodation's days, and the
  slip days left.
"""

from grader.record.record import Record
from grader.record.term import Term

__all__ = ["Record", "Term"]
