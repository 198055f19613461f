"""Finding the line that is wrong, by trying small edits of the student's own code.

The edits are run in the sandbox and judged by the checks. They may hold pieces of our solutions,
so no text from those runs is ever shown: only the place and the kind of the edit.

A repair must be honest:

- It changes at most three lines, or a third of the program, unless it is one edit that borrows
  nothing, such as moving a loop.
- It leaves the student's code doing the work. It adds no `sorted`, `set` or the like unless the
  reference has one, and goes round none of the student's functions. If it adds such a call or a
  `return`, the function's loops must still matter afterwards.
- It borrows no loop with its whole body, and no case that works out a whole answer.
- Where checks pass a few plain values, it must agree with the right solutions on 40 new calls.
  Under other tests, it must do no harm on inputs near theirs.
- "One small change" is said only of checks that this change fixes alone.

The misunderstandings that can be named are: two names for one list, a list changed in its own
loop, state on the class, a mutable default, no `super().__init__`, `print` for `return`, numbers
used as text, a variable that hides a built-in function, a new list in place of the one that was
given, a loop's variable after its loop, `+=` for `append`, and `and` or `or` on whole arrays.
"""
